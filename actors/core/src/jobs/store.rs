//! The job that runs one batch of the `store` actor's reads and writes of progress, with a few quick retries.

use std::time::Duration;

use enfilade_messages::protocol::{StoreMsg, StoreOp, StoreOutcome};

use super::JobContext;
use crate::Store;
use crate::kernel::{StoreJob, address};

/// The pauses between the attempts at one batch. They keep a brief failure from reaching any visitor.
const PAUSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(200)];

impl StoreJob {
    pub(super) fn run(self, context: &JobContext) {
        let store = &*context.sources.store;
        let mut outcome = run_batch(store, &self.ops);
        for pause in PAUSES {
            if self.should_retry && outcome.problem.is_some() {
                context.sleep(pause);
                outcome = run_batch(store, &self.ops);
            }
        }
        _ = context.send(address::store(), StoreMsg::Done(outcome));
    }
}

/// Runs the writes and then the reads. The outcome has one entry in `found` for each read, in order, and the first
/// error.
fn run_batch(store: &dyn Store, ops: &[StoreOp]) -> StoreOutcome {
    let writes = ops.iter().filter_map(|op| Some((&*op.world, op.visitor, op.saved.as_ref()?)));
    let writes = Vec::from_iter(writes);
    let problem = if writes.is_empty() { None } else { store.keep_all(&writes).err() };
    let mut outcome = StoreOutcome { found: Vec::new(), is_written: problem.is_none(), problem };
    for read in ops.iter().filter(|op| op.saved.is_none()) {
        match store.recall(&read.world, read.visitor) {
            Ok(saved) => outcome.found.push(Some(saved)),
            Err(problem) => {
                outcome.problem.get_or_insert(problem);
                outcome.found.push(None);
            }
        }
    }
    outcome
}
