//! A log that is being watched. Seeking may have to load a place, so a thread of its own does it.

use std::ops::RangeInclusive;
use std::sync::{Arc, mpsc};

use enfilade_actors::Playback;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Problem, Result, TICKS_PER_SECOND};

use crate::output::warn;

pub(super) const SPEEDS: [f64; 5] = [0.25, 0.5, 1.0, 2.0, 8.0];
/// After so long, a seek is said to be loading, and time stops for it.
const SLOW_SEEK_SECS: f64 = 0.3;

pub(super) struct LogPlayer {
    pub ticks: RangeInclusive<u64>,
    pub events: Vec<TimedEvent>,
    pub is_playing: bool,
    pub speed: f64,
    pub failure: Option<Problem>,
    /// Where the playhead is, in ticks.
    playhead: f64,
    /// Where playing is to pause, once.
    stop: Option<u64>,
    snapshot: Arc<Snapshot>,
    /// The last tick that was sought, and for how many seconds its snapshot has been awaited, if it still is.
    sought: (Option<u64>, Option<f64>),
    wanted: Vec<ContentHash>,
    /// Whether that has changed since the last seek.
    has_new_wanted: bool,
    seeks: mpsc::SyncSender<(u64, Vec<ContentHash>)>,
    found: mpsc::Receiver<Result<Arc<Snapshot>>>,
}

impl LogPlayer {
    pub(super) fn new(mut playback: Playback, stop: Option<u64>, is_playing: bool) -> Self {
        let ticks = playback.ticks();
        let events = playback.events().to_vec();
        let (seeks, asked) = mpsc::sync_channel(1);
        let (results, found) = mpsc::sync_channel(1);
        std::thread::spawn(move || {
            for (tick, wanted) in asked {
                playback.want(wanted);
                _ = results.send(playback.seek(tick));
                warn(&playback.take_warnings());
            }
        });
        let playhead = *ticks.start() as f64;
        let snapshot = Arc::default();
        Self {
            ticks,
            events,
            is_playing,
            speed: 1.0,
            failure: None,
            playhead,
            stop,
            snapshot,
            sought: (None, None),
            wanted: Vec::new(),
            has_new_wanted: false,
            seeks,
            found,
        }
    }

    pub(super) fn tick(&self) -> u64 {
        self.playhead as u64
    }

    /// Whether the picture is behind the playhead.
    pub(super) fn is_seeking(&self) -> bool {
        self.sought != (Some(self.tick()), None) || self.has_new_wanted
    }

    /// Names the streamed pieces to load.
    pub(super) fn want(&mut self, wanted: Vec<ContentHash>) {
        self.has_new_wanted |= std::mem::replace(&mut self.wanted, wanted) != self.wanted;
    }

    pub(super) fn is_loading(&self) -> bool {
        self.sought.1.is_some_and(|secs| secs > SLOW_SEEK_SECS)
    }

    /// Moves the playhead to a tick, or as near as the log goes.
    pub(super) fn go_to(&mut self, tick: f64) {
        self.playhead = tick.clamp(*self.ticks.start() as f64, *self.ticks.end() as f64);
    }

    /// Pauses, and moves by so many ticks.
    pub(super) fn step(&mut self, ticks: i32) {
        self.is_playing = false;
        self.go_to(self.playhead.floor() + f64::from(ticks));
    }

    /// Playing from the end starts again.
    pub(super) fn set_playing(&mut self, is_playing: bool) {
        if is_playing && self.tick() == *self.ticks.end() {
            self.go_to(0.0);
        }
        self.is_playing = is_playing;
    }

    pub(super) fn advance(&mut self, secs: f64) -> Arc<Snapshot> {
        self.sought.1 = self.sought.1.map(|waited| waited + secs);
        if let Ok(found) = self.found.try_recv() {
            self.sought.1 = None;
            found.map_or_else(|problem| self.failure = Some(problem), |snapshot| self.snapshot = snapshot);
        }
        if self.is_playing && self.sought.0.is_some() && !self.is_loading() {
            let stop = self.stop.filter(|&stop| stop >= self.tick()).unwrap_or(u64::MAX).min(*self.ticks.end());
            self.go_to((self.playhead + secs * self.speed * f64::from(TICKS_PER_SECOND)).min(stop as f64));
            self.is_playing = self.tick() < stop;
            self.stop.take_if(|_| !self.is_playing);
        }
        if self.sought.1.is_none()
            && self.is_seeking()
            && self.seeks.try_send((self.tick(), self.wanted.clone())).is_ok()
        {
            self.sought = (Some(self.tick()), Some(0.0));
            self.has_new_wanted = false;
        }
        self.snapshot.clone()
    }
}
