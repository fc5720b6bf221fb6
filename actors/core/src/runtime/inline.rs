//! [`InlineRuntime`], which runs the actors and their jobs on the calling thread.

use std::sync::Arc;

use enfilade_messages::definition::Target;
use enfilade_messages::fault::Fault;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};
use futures_util::FutureExt;

use super::{Link, OpenRequest};
use crate::executor::{BoxFuture, InlineExecutor};
use crate::{Options, Pace, Scheduler};

/// A runtime with no thread, clock or async runtime of its own. Each call returns once its work is done, loads
/// included.
///
/// For the same commands and faults, it gives the same snapshots and events as a stepped `Runtime` of
/// `enfilade-actors`. It keeps no log, and cannot notice code that really hangs.
pub struct InlineRuntime {
    scheduler: Scheduler,
    link: Link,
}

impl InlineRuntime {
    /// Starts a runtime with no world and no visitors. Fails if the options ask for real time or for a log.
    pub fn start(options: Options) -> Result<Self> {
        options.validate()?;
        if options.pace != Pace::Stepped || options.record.is_some() || options.reports.is_some() {
            let message = "an inline runtime is stepped by its host, and writes no log or report";
            return Err(Problem::new(Code::Unsupported, message));
        }
        let (scheduler, link) = complete(Scheduler::start(options, Box::new(InlineExecutor), None, None));
        Ok(Self { scheduler, link })
    }

    /// The way to send commands, and to read snapshots and events.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// Asks for a world, and runs until it is live or has failed, in which case the old one stays. Ticks run only if
    /// there is a backoff or a restart to wait for.
    pub fn open(&mut self, target: Target) -> Result<Arc<Snapshot>> {
        let mut request = OpenRequest::for_target(&self.link, target)?;
        self.settle()?;
        loop {
            if let Some(snapshot) = request.outcome(&self.link)? {
                return Ok(snapshot);
            }
            self.step()?;
        }
    }

    /// Carries out the commands sent so far, with the loads that they start, and publishes. No tick runs.
    pub fn settle(&mut self) -> Result<()> {
        complete(self.scheduler.settle())
    }

    /// Settles, then runs one tick. Fails if the runtime has collapsed.
    pub fn step(&mut self) -> Result<()> {
        complete(self.scheduler.begin_step());
        complete(self.scheduler.end_step())
    }

    /// The faults that have not struck anything yet.
    pub fn unfired_faults(&self) -> Vec<Fault> {
        self.scheduler.unfired_faults()
    }

    /// Saves visitors' progress, and stops every actor.
    pub fn shut_down(mut self) -> Result<()> {
        complete(self.scheduler.shut_down())
    }
}

fn complete<T>(future: BoxFuture<'_, T>) -> T {
    future.now_or_never().expect("the inline executor never makes the scheduler wait")
}
