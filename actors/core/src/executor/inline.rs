//! The inline executor, which runs each turn and each job to its end on the calling thread, as soon as it is begun.
//!
//! Nothing is ever waited for, so no deadline passes. Injected hangs and stalls still work, since the scheduler counts
//! those in ticks, but code that really blocks stops the caller.

use std::collections::VecDeque;
use std::future::{pending, ready};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use super::{
    ActorCopy, ActorHandle, ActorRunner, BoxFuture, Executor, Incarnation, JobHandle, JobHost, JobRequest, JobSignal,
    Precision, TurnReply, TurnRequest,
};

/// Runs everything on the calling thread.
pub struct InlineExecutor;

impl Executor for InlineExecutor {
    fn start_actor(&mut self, runner: ActorRunner) -> BoxFuture<'_, Box<dyn ActorHandle>> {
        let actor: Box<dyn ActorHandle> = Box::new(InlineActor { runner, result: Mutex::default() });
        Box::pin(ready(actor))
    }

    fn start_job(&mut self, request: JobRequest) -> io::Result<Box<dyn JobHandle>> {
        let job = InlineJob::default();
        request.run(Arc::new(job.clone()));
        Ok(Box::new(job))
    }

    fn deadline(&self, _: f64, _: Precision) -> BoxFuture<'static, ()> {
        Box::pin(pending())
    }

    fn uptime(&self) -> Duration {
        Duration::ZERO
    }

    fn join_actors(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(ready(()))
    }
}

struct InlineActor {
    runner: ActorRunner,
    /// The result of the last turn, until the scheduler takes it. The mutex only makes the actor `Sync`.
    result: Mutex<Option<Result<TurnReply, String>>>,
}

impl ActorHandle for InlineActor {
    fn begin_turn(&mut self, request: TurnRequest) {
        self.result = Mutex::new(Some(self.runner.take_turn(request)));
    }

    fn poll_turn(&mut self, _: &mut Context<'_>) -> Poll<Result<TurnReply, String>> {
        Poll::Ready(lock(&self.result).take().expect("a turn has been begun"))
    }

    fn copy(&self) -> BoxFuture<'_, Option<ActorCopy>> {
        Box::pin(ready(Some(self.runner.copy())))
    }

    fn kill(self: Box<Self>) -> Option<String> {
        None
    }
}

/// The signals of a job that has run already. The job's host and its handle share them.
#[derive(Clone, Default)]
struct InlineJob(Arc<Mutex<JobRecord>>);

#[derive(Default)]
struct JobRecord {
    signals: VecDeque<JobSignal>,
    /// The job's owner, if the job has asked to wait for that owner's end. The caller cannot be blocked, so the job is
    /// made to give up, and its end is reported only once the owner has ended.
    awaited_owner: Option<Incarnation>,
}

impl JobHost for InlineJob {
    fn signal(&self, signal: JobSignal) -> bool {
        let mut record = lock(&self.0);
        let is_running = record.awaited_owner.is_none();
        if is_running {
            record.signals.push_back(signal);
        }
        is_running
    }

    fn sleep(&self, _: Duration) {}

    fn wait_for_end(&self, owner: &Incarnation) {
        lock(&self.0).awaited_owner = Some(owner.clone());
    }
}

impl JobHandle for InlineJob {
    fn try_signal(&mut self) -> Option<JobSignal> {
        let mut record = lock(&self.0);
        let is_wait_over = record.awaited_owner.as_ref().is_some_and(Incarnation::has_ended);
        record.signals.pop_front().or(is_wait_over.then_some(JobSignal::Finished))
    }

    fn signal(&mut self) -> BoxFuture<'_, Option<JobSignal>> {
        Box::pin(ready(self.try_signal()))
    }

    fn join(self: Box<Self>) {}

    fn abandon(self: Box<Self>) -> Option<String> {
        None
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
