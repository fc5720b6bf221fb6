//! What a host holds.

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

    /// With `lag`, local work takes a number of ticks that is drawn from it.
    pub(crate) async fn start_with_lag(options: Options, lag: Option<fastrand::Rng>) -> Result<Self> {
        options.validate()?;
        let (link, channels) = Link::new();
        let pace = options.pace;
        link.set_paused(options.start_paused);
        let scheduler = Scheduler::new(options, lag, channels).await?;
        let spawned = Actor::spawn(None, Clock { pace, link: link.clone() }, scheduler).await;
        let (clock, task) = spawned.map_err(|_| stopped())?;
        Ok(Self { clock, task, link, pace })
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

    /// The same for a world whose file has been read already.
    pub async fn open_atlas(&self, atlas: Atlas) -> Result<Arc<Snapshot>> {
        self.open_by(atlas.target.url.clone(), Command::OpenAtlas(Box::new(atlas))).await
    }

    async fn open_by(&self, wanted: String, command: Command) -> Result<Arc<Snapshot>> {
        let busy = |why: &str| Err(Problem::new(Code::Cancelled, why).in_file(&wanted));
        let requests = self.link.snapshot().requests;
        let mut events = self.link.subscribe();
        if !self.link.send(command) {
            return busy("the runtime takes no more commands");
        }
        if self.pace == Pace::Stepped {
            self.settle().await?;
        }
        loop {
            let snapshot = self.link.snapshot();
            if events.take().any(|timed| matches!(timed.event, Event::WorldRefused { url } if url == wanted)) {
                return busy("another world is being opened");
            }
            match (&snapshot.opening, snapshot.realm.as_ref().map(|realm| realm.generation)) {
                _ if snapshot.requests == requests => {}
                (Opening::Loading { .. }, _) => {}
                (Opening::Failed(problem), _) => return Err(problem.clone()),
                (Opening::Idle, live) if live == Some(snapshot.requests) => return Ok(snapshot),
                _ => return busy("opening it was cancelled"),
            }
            self.step().await?;
        }
    }

    /// Carries out the commands sent so far, waits for the local work that they start, and publishes. No tick runs
    /// meanwhile, and a server is not waited for.
    pub async fn settle(&self) -> Result<()> {
        self.ask(ClockMsg::Settle).await
    }

    /// Settles, then runs one tick; while a download or its backoff is pending, steps keep to real time. If the clock
    /// is a real-time one, this only waits for it. Fails if the runtime has collapsed.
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

    /// Writes the log of the last minute, which is always held in memory, whether or not the run is being recorded.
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

pub(crate) fn stopped() -> Problem {
    Problem::new(Code::Crashed, "the runtime's clock has stopped")
}
