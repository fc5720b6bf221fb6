//! Logs how long each stage of each load took.

use std::collections::BTreeMap;
use std::time::Instant;

use enfilade_messages::event::{Event, Stage};
use enfilade_messages::id::SpaceId;

#[derive(Default)]
pub(super) struct Stopwatch(BTreeMap<SpaceId, (Stage, Instant)>);

impl Stopwatch {
    pub(super) fn on_event(&mut self, event: &Event, tick: u64) {
        match event {
            Event::SpaceProgress { space, stage, .. } => {
                let (before, since) = self.0.entry(space.clone()).or_insert((*stage, Instant::now()));
                if before != stage {
                    let millis = since.elapsed().as_millis() as u64;
                    tracing::info!(space = &*space.0, tick, stage = ?before, millis, "a stage ended");
                    *before = *stage;
                    *since = Instant::now();
                }
            }
            Event::SpaceInitialized { space }
            | Event::SpaceRetired { space }
            | Event::SpaceError { space, will_retry: false, .. } => _ = self.0.remove(space),
            _ => {}
        }
    }
}
