//! The way out for events.

use std::collections::BTreeMap;
use std::time::Instant;

use enfilade_messages::event::{Event, Stage, TimedEvent};
use enfilade_messages::id::SpaceId;

/// Sends events to the host without ever waiting for it, and logs how long each stage of each load took.
pub(crate) struct Announcer {
    events: flume::Sender<TimedEvent>,
    missed: u64,
    stages: BTreeMap<SpaceId, (Stage, Instant)>,
}

impl Announcer {
    pub(crate) fn new(events: flume::Sender<TimedEvent>) -> Self {
        Self { events, missed: 0, stages: BTreeMap::new() }
    }

    pub(super) fn announce(&mut self, timed: TimedEvent) {
        let tick = timed.tick;
        if self.missed > 0
            && self.events.try_send(TimedEvent { tick, event: Event::Missed { count: self.missed } }).is_ok()
        {
            self.missed = 0;
        }
        if self.missed > 0 || self.events.try_send(timed).is_err() {
            self.missed += 1;
        }
    }

    pub(super) fn time(&mut self, event: &Event) {
        match event {
            Event::SpaceProgress { space, stage, .. } => {
                let (before, since) = self.stages.entry(space.clone()).or_insert((*stage, Instant::now()));
                if before != stage {
                    tracing::info!(space = &*space.0, stage = ?before, millis = since.elapsed().as_millis(), "a stage ended");
                    (*before, *since) = (*stage, Instant::now());
                }
            }
            Event::SpaceInitialized { space }
            | Event::SpaceRetired { space }
            | Event::SpaceError { space, will_retry: false, .. } => _ = self.stages.remove(space),
            _ => {}
        }
    }
}
