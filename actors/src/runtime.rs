//! [`Runtime`], with which a host starts the actors, opens worlds, steps the clock and shuts down.

use std::path::PathBuf;
use std::sync::Arc;

use enfilade_core::executor::BoxFuture;
use enfilade_core::{OpenRequest, Scheduler, stopped};
use enfilade_executor::RactorExecutor;
use enfilade_messages::Result;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::Target;
use enfilade_messages::fault::Fault;
use enfilade_messages::snapshot::Snapshot;
use ractor::rpc::CallResult;
use ractor::{Actor, ActorRef, RpcReplyPort};
use tokio::task::JoinHandle;

use crate::clock::{Clock, ClockMsg};
use crate::journal::JournalHandle;
use crate::{Link, Options, Pace};

/// A tree of actors on the host's tokio runtime, whose timers must be enabled. Any number may share a process.
/// Dropping it stops them, but only [`Self::shut_down`] saves progress, completes a log and waits for them.
pub struct Runtime {
    clock: ActorRef<ClockMsg>,
    task: JoinHandle<()>,
    link: Link,
    pace: Pace,
}

impl Runtime {
    /// Starts a runtime with no world and no visitors.
    pub async fn start(options: Options) -> Result<Self> {
        Self::start_with_lag(options, None).await
    }

    /// Starts a runtime whose jobs are delayed by numbers of ticks that are drawn from `lag`. The test kit uses this.
    pub(crate) fn start_with_lag(options: Options, lag: Option<fastrand::Rng>) -> BoxFuture<'static, Result<Self>> {
        Box::pin(async move {
            options.validate()?;
            let pace = options.pace;
            let executor = RactorExecutor::start().await?;
            let journal = JournalHandle::start(&options).await?;
            let (scheduler, link) = Scheduler::start(options, Box::new(executor), Some(Box::new(journal)), lag).await;
            let spawned = Actor::spawn(None, Clock { pace }, scheduler).await;
            let (clock, task) = spawned.map_err(|_| stopped())?;
            Ok(Self { clock, task, link, pace })
        })
    }

    /// The way to send commands, and to read snapshots and events, from any thread.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// Asks for a world, and waits until it is live or has failed, in which case the old one stays. A stepped clock is
    /// stepped only if there is a server, a backoff or a restart to wait for.
    pub async fn open(&self, target: Target) -> Result<Arc<Snapshot>> {
        self.await_outcome(OpenRequest::for_target(&self.link, target)?).await
    }

    /// Like [`Self::open`], but for a world whose file has been read already.
    pub async fn open_atlas(&self, atlas: Atlas) -> Result<Arc<Snapshot>> {
        self.await_outcome(OpenRequest::for_atlas(&self.link, atlas)?).await
    }

    /// Steps until a request to open a world has its outcome.
    async fn await_outcome(&self, mut request: OpenRequest) -> Result<Arc<Snapshot>> {
        if self.pace == Pace::Stepped {
            self.settle().await?;
        }
        loop {
            if let Some(snapshot) = request.outcome(&self.link)? {
                return Ok(snapshot);
            }
            self.step().await?;
        }
    }

    /// Carries out the commands sent so far, waits for the local work that they start, and publishes. No tick runs
    /// meanwhile, and a server is not waited for.
    pub async fn settle(&self) -> Result<()> {
        self.ask(ClockMsg::Settle).await
    }

    /// Settles, then runs one tick. While a download or its backoff is pending, steps keep to real time. With a
    /// real-time clock, this only waits for the next snapshot. Fails if the runtime has collapsed.
    pub async fn step(&self) -> Result<()> {
        if self.pace == Pace::Stepped {
            return self.ask(ClockMsg::Step).await;
        }
        self.link.published().await
    }

    /// The faults that have not struck anything yet.
    pub async fn unfired_faults(&self) -> Result<Vec<Fault>> {
        self.ask(ClockMsg::UnfiredFaults).await
    }

    /// Writes the log of the last minute, which is held in memory whether or not the run is being recorded.
    pub async fn save_last_minute(&self, path: impl Into<PathBuf>) -> Result<()> {
        self.ask(|reply| ClockMsg::SaveLastMinute(path.into(), reply)).await
    }

    /// Saves visitors' progress, stops every actor, waits for their tasks and threads, and completes the log. A thread
    /// that is stuck is [abandoned](enfilade_messages::event::Event::ActorAbandoned). Fails if any of the log could not be written.
    pub async fn shut_down(mut self) -> Result<()> {
        let finished = self.ask(ClockMsg::Finish).await;
        _ = (&mut self.task).await;
        finished
    }

    /// Sends the clock a request, and waits for its reply.
    async fn ask<T: Send + 'static>(&self, message: impl FnOnce(RpcReplyPort<Result<T>>) -> ClockMsg) -> Result<T> {
        match self.clock.call(message, None).await {
            Ok(CallResult::Success(answer)) => answer,
            _ => Err(stopped()),
        }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.clock.kill();
    }
}
