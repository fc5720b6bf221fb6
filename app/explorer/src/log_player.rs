//! Plays a recorded log in the window: moves the playhead, and asks for the snapshot under it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use enfilade_messages::event::TimedEvent;
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Problem, Result, TICKS_PER_SECOND};

use crate::input::Action;

const SKIP_TICKS: i32 = 5 * TICKS_PER_SECOND as i32;
pub(crate) const SPEEDS: [f64; 5] = [0.25, 0.5, 1.0, 2.0, 8.0];
/// A seek that takes longer than this is shown as loading, and the playhead waits for it.
const SLOW_SEEK_SECS: f64 = 0.3;

/// Finds a log's snapshots. A seek may have to load a place, so it is started and then polled.
pub trait LogSeeker {
    /// Starts to seek a tick, with the `wanted` streamed pieces loaded. Returns whether the seek has started.
    fn start(&mut self, tick: u64, wanted: Vec<ContentHash>) -> bool;

    /// Takes the result of the seek in flight, if it has ended.
    fn finish(&mut self) -> Option<Result<Arc<Snapshot>>>;
}

/// The playhead of a recorded log.
pub struct LogPlayer {
    pub(crate) ticks: RangeInclusive<u64>,
    pub(crate) events: Vec<TimedEvent>,
    pub(crate) is_playing: bool,
    pub(crate) speed: f64,
    pub(crate) failure: Option<Problem>,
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
    seeker: Box<dyn LogSeeker>,
}

impl LogPlayer {
    /// Makes a player for a log that has these `ticks` and `events`. It pauses once, at the tick `stop`.
    pub fn new(
        seeker: Box<dyn LogSeeker>,
        ticks: RangeInclusive<u64>,
        events: Vec<TimedEvent>,
        stop: Option<u64>,
        is_playing: bool,
    ) -> Self {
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
            seeker,
        }
    }

    pub(crate) fn tick(&self) -> u64 {
        self.playhead as u64
    }

    /// Whether the picture is behind the playhead.
    pub(crate) fn is_seeking(&self) -> bool {
        self.sought_tick != Some(self.tick()) || self.seek_secs.is_some() || self.has_new_wanted
    }

    /// Names the streamed pieces to load.
    pub(crate) fn want(&mut self, wanted: Vec<ContentHash>) {
        self.has_new_wanted |= std::mem::replace(&mut self.wanted, wanted) != self.wanted;
    }

    pub(crate) fn is_loading(&self) -> bool {
        self.seek_secs.is_some_and(|secs| secs > SLOW_SEEK_SECS)
    }

    /// Moves the playhead to a tick, or as near as the log goes.
    pub(crate) fn go_to(&mut self, tick: f64) {
        self.playhead = tick.clamp(*self.ticks.start() as f64, *self.ticks.end() as f64);
    }

    /// Does what a key asks of the playhead, if anything.
    pub(crate) fn act(&mut self, action: Action) {
        match action {
            Action::Jump | Action::Pause => self.set_playing(!self.is_playing),
            Action::Step(ticks) => {
                self.is_playing = false;
                self.go_to(self.playhead.floor() + f64::from(ticks));
            }
            Action::Skip(times) => self.go_to(self.tick() as f64 + f64::from(times * SKIP_TICKS)),
            Action::SeekToStart => self.go_to(0.0),
            Action::SeekToEnd => self.go_to(f64::MAX),
            _ => {}
        }
    }

    /// Plays or pauses. Playing from the end starts the log again.
    pub(crate) fn set_playing(&mut self, is_playing: bool) {
        if is_playing && self.tick() == *self.ticks.end() {
            self.go_to(0.0);
        }
        self.is_playing = is_playing;
    }

    /// Moves the playhead on by `secs` of real time, seeks if need be, and returns the latest snapshot.
    pub(crate) fn advance(&mut self, secs: f64) -> Arc<Snapshot> {
        self.seek_secs = self.seek_secs.map(|waited| waited + secs);
        if let Some(found) = self.seeker.finish() {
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
        if self.seek_secs.is_none() && self.is_seeking() && self.seeker.start(self.tick(), self.wanted.clone()) {
            self.sought_tick = Some(self.tick());
            self.seek_secs = Some(0.0);
            self.has_new_wanted = false;
        }
        self.snapshot.clone()
    }
}
