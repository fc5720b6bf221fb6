//! The [`Executor`] trait, which is all that the scheduler knows of threads and real time.
//!
//! The scheduler decides what each actor is sent and in which order the effects are applied. An executor only decides
//! where the code runs. So all executors give the same results, as long as no deadline passes.

mod inline;

use std::io;
use std::pin::pin;
use std::task::{Context, Poll};
use std::time::Duration;

pub use futures_util::future::BoxFuture;
use futures_util::future::{Either, select};
pub use inline::InlineExecutor;

pub use crate::jobs::{DetachedLoad, JobHost, JobRequest, JobSignal, load};
pub use crate::kernel::{ActorCopy, ActorRunner, Incarnation, TurnReply, TurnRequest};

/// Runs actors' turns and jobs for one scheduler.
pub trait Executor: Send + Sync {
    /// Gives an actor somewhere to run.
    fn start_actor(&mut self, runner: ActorRunner) -> BoxFuture<'_, Box<dyn ActorHandle>>;

    /// Starts a job, which the executor must run with [`JobRequest::run`].
    fn start_job(&mut self, request: JobRequest) -> io::Result<Box<dyn JobHandle>>;

    /// A future that completes once this much real time has passed.
    fn deadline(&self, secs: f64, precision: Precision) -> BoxFuture<'static, ()>;

    /// The real time since the executor was made. It is used only for statistics.
    fn uptime(&self) -> Duration;

    /// Waits until no actor's code is running, apart from abandoned turns. Every actor must have been killed first.
    fn join_actors(&mut self) -> BoxFuture<'_, ()>;
}

/// How soon after its time a deadline must pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// The deadline ends a round, and so must be accurate to a fraction of a tick.
    Fine,
    /// The deadline detects a hang, and may pass a few tenths of a second late.
    Coarse,
}

/// The scheduler's handle to one incarnation of an actor. Dropping the handle kills the actor.
pub trait ActorHandle: Send + Sync {
    /// Begins a turn. The result of the previous turn must have been taken.
    fn begin_turn(&mut self, request: TurnRequest);

    /// Takes the result of the turn that was begun, if it has ended. The error describes a panic.
    fn poll_turn(&mut self, context: &mut Context<'_>) -> Poll<Result<TurnReply, String>>;

    /// A copy of the actor's state. No turn may be in progress.
    fn copy(&self) -> BoxFuture<'_, Option<ActorCopy>>;

    /// Kills the actor. If its handler is stuck in a turn, the thread is abandoned, and its name is returned.
    fn kill(self: Box<Self>) -> Option<String>;
}

/// The scheduler's handle to one job.
pub trait JobHandle: Send + Sync {
    /// The job's next signal, if one has come.
    fn try_signal(&mut self) -> Option<JobSignal>;

    /// Waits for the job's next signal. Returns `None` if there will be none.
    fn signal(&mut self) -> BoxFuture<'_, Option<JobSignal>>;

    /// Releases a job that has signalled [`JobSignal::Finished`].
    fn join(self: Box<Self>);

    /// Gives up on a job. If it is still running, the name of its thread is returned.
    fn abandon(self: Box<Self>) -> Option<String>;
}

/// Waits for a future, or returns `None` if the deadline passes first. A deadline that has passed must not be used
/// again.
pub(crate) async fn before<T>(deadline: &mut BoxFuture<'_, ()>, future: impl Future<Output = T>) -> Option<T> {
    match select(pin!(future), deadline).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}
