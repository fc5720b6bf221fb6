//! [`Runtime`], with which a host starts the actors, opens worlds, steps the clock and shuts down.

mod events;
mod link;
mod options;

use std::path::PathBuf;
use std::sync::Arc;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::fault::Fault;
use enfilade_messages::snapshot::{Opening, Snapshot};
use enfilade_messages::{Code, Problem, Result};
pub use events::Events;
pub use link::Link;
pub(crate) use link::{LinkInput, SharedStatus};
pub use options::{Options, Pace, Role};
use ractor::rpc::CallResult;
use ractor::{Actor, ActorRef, RpcReplyPort};
use tokio::task::JoinHandle;

use crate::BoxFuture;
use crate::kernel::clock::{Clock, ClockMsg};
use crate::kernel::scheduler::Scheduler;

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
            let (link, channels) = Link::new();
            let pace = options.pace;
            link.set_paused(options.start_paused);
            let scheduler = Scheduler::new(options, lag, channels).await?;
            let spawned = Actor::spawn(None, Clock { pace, link: link.clone() }, scheduler).await;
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
        self.open_by(target.url.clone(), Command::Open(target)).await
    }

    /// Like [`Self::open`], but for a world whose file has been read already.
    pub async fn open_atlas(&self, atlas: Atlas) -> Result<Arc<Snapshot>> {
        self.open_by(atlas.target.url.clone(), Command::OpenAtlas(Box::new(atlas))).await
    }

    /// Sends a command that opens the world at the URL `wanted`, and steps until the snapshot shows how that ended.
    async fn open_by(&self, wanted: String, command: Command) -> Result<Arc<Snapshot>> {
        let cancelled = |why: &str| Err(Problem::new(Code::Cancelled, why).in_file(&wanted));
        let requests_before = self.link.snapshot().requests;
        let mut events = self.link.subscribe();
        if !self.link.send(command) {
            return cancelled("the runtime takes no more commands");
        }
        if self.pace == Pace::Stepped {
            self.settle().await?;
        }
        loop {
            let snapshot = self.link.snapshot();
            if events.take().any(|timed| matches!(timed.event, Event::WorldRefused { url } if url == wanted)) {
                return cancelled("another world is being opened");
            }
            // Until the count of requests changes, the snapshot's `opening` is about an earlier request.
            if snapshot.requests != requests_before {
                // A world's generation is the number of the request that opened it.
                let live_generation = snapshot.realm.as_ref().map(|realm| realm.generation);
                match &snapshot.opening {
                    Opening::Loading { .. } => {}
                    Opening::Failed(problem) => return Err(problem.clone()),
                    Opening::Idle if live_generation == Some(snapshot.requests) => return Ok(snapshot),
                    _ => return cancelled("opening it was cancelled"),
                }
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
    /// that is stuck is [abandoned](Event::ActorAbandoned). Fails if any of the log could not be written.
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

/// The error for a request to a runtime that is no longer running.
pub(crate) fn stopped() -> Problem {
    Problem::new(Code::Crashed, "the runtime's clock has stopped")
}
