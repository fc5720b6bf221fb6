//! Plays a recorded log in the window. A seek may have to load a place, so seeks run on a thread of their own.

use std::ops::RangeInclusive;
use std::sync::{Arc, mpsc};

use enfilade_actors::Playback;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Problem, Result, TICKS_PER_SECOND};

use crate::output::warn;

pub(super) const SPEEDS: [f64; 5] = [0.25, 0.5, 1.0, 2.0, 8.0];
/// A seek that takes longer than this is shown as loading, and the playhead waits for it.
const SLOW_SEEK_SECS: f64 = 0.3;

pub(super) struct LogPlayer {
    pub ticks: RangeInclusive<u64>,
    pub events: Vec<TimedEvent>,
    pub is_playing: bool,
    pub speed: f64,
    pub failure: Option<Problem>,
    /// Where the playhead is, in ticks.
    playhead: f64,
    /// The tick at which to pause, once.
    stop: Option<u64>,
    snapshot: Arc<Snapshot>,
    /// The tick of the latest seek.
    sought_tick: Option<u64>,
    /// How long the seek in flight has taken so far. At most one seek is in flight.
    seek_secs: Option<f64>,
    /// The streamed pieces that the renderer wants.
    wanted: Vec<ContentHash>,
    /// Whether `wanted` has changed since the last seek.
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
            sought_tick: None,
            seek_secs: None,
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
        self.sought_tick != Some(self.tick()) || self.seek_secs.is_some() || self.has_new_wanted
    }

    /// Names the streamed pieces to load.
    pub(super) fn want(&mut self, wanted: Vec<ContentHash>) {
        self.has_new_wanted |= std::mem::replace(&mut self.wanted, wanted) != self.wanted;
    }

    pub(super) fn is_loading(&self) -> bool {
        self.seek_secs.is_some_and(|secs| secs > SLOW_SEEK_SECS)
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

    /// Plays or pauses. Playing from the end starts the log again.
    pub(super) fn set_playing(&mut self, is_playing: bool) {
        if is_playing && self.tick() == *self.ticks.end() {
            self.go_to(0.0);
        }
        self.is_playing = is_playing;
    }

    /// Moves the playhead on by `secs` of real time, seeks if need be, and returns the latest snapshot.
    pub(super) fn advance(&mut self, secs: f64) -> Arc<Snapshot> {
        self.seek_secs = self.seek_secs.map(|waited| waited + secs);
        if let Ok(found) = self.found.try_recv() {
            self.seek_secs = None;
            match found {
                Ok(snapshot) => self.snapshot = snapshot,
                Err(problem) => self.failure = Some(problem),
            }
        }
        if self.is_playing && self.sought_tick.is_some() && !self.is_loading() {
            let stop = self.stop.filter(|&stop| stop >= self.tick()).unwrap_or(u64::MAX).min(*self.ticks.end());
            self.go_to((self.playhead + secs * self.speed * f64::from(TICKS_PER_SECOND)).min(stop as f64));
            self.is_playing = self.tick() < stop;
            if !self.is_playing {
                self.stop = None;
            }
        }
        if self.seek_secs.is_none()
            && self.is_seeking()
            && self.seeks.try_send((self.tick(), self.wanted.clone())).is_ok()
        {
            self.sought_tick = Some(self.tick());
            self.seek_secs = Some(0.0);
            self.has_new_wanted = false;
        }
        self.snapshot.clone()
    }
}
