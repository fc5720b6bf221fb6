//! Times the stages of each space's load from its events, and reports the durations through `tracing`.

use std::collections::BTreeMap;
use std::time::Duration;

use enfilade_messages::event::{Event, Stage};
use enfilade_messages::id::SpaceId;

#[derive(Default)]
pub(super) struct Stopwatch {
    loads: BTreeMap<SpaceId, CurrentStage>,
}

struct CurrentStage {
    stage: Stage,
    /// The uptime at which the stage began.
    began: Duration,
}

impl Stopwatch {
    pub(super) fn on_event(&mut self, event: &Event, tick: u64, uptime: impl Fn() -> Duration) {
        match event {
            Event::SpaceProgress { space, stage, .. } => {
                let begin_stage = || CurrentStage { stage: *stage, began: uptime() };
                let current = self.loads.entry(space.clone()).or_insert_with(begin_stage);
                if current.stage != *stage {
                    let millis = (uptime() - current.began).as_millis() as u64;
                    tracing::info!(space = &*space.0, tick, stage = ?current.stage, millis, "a stage ended");
                    *current = begin_stage();
                }
            }
            Event::SpaceInitialized { space }
            | Event::SpaceRetired { space }
            | Event::SpaceError { space, will_retry: false, .. } => _ = self.loads.remove(space),
            _ => {}
        }
    }
}
