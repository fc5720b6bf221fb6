//! What a running [`Job`] can use: its sources of data, and its signals to the job pool.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Watcher, is_remote};
use enfilade_messages::fault::FaultKind;
use enfilade_messages::{Code, Problem, Result};

use super::address::Address;
use super::mailbox::{Envelope, Protocol, envelope};
use super::{Incarnation, Job, describe_panic};
use crate::executor::JobHost;
use crate::faults::FetchFaults;
use crate::{PlacePool, Store};

/// The sources of data that all of a runtime's jobs share.
#[derive(Clone)]
pub(crate) struct JobSources {
    pub library: Library,
    pub pool: Option<PlacePool>,
    pub store: Arc<dyn Store>,
}

/// A job with all that it needs, apart from somewhere to run.
pub struct JobRequest {
    pub(super) job: Job,
    pub(super) owner: Incarnation,
    pub(super) sources: JobSources,
    pub(super) fetch_faults: FetchFaults,
    /// The tick in which the job was asked for.
    pub(super) tick: u64,
}

impl JobRequest {
    /// Runs the job on this thread. Its last signal is [`JobSignal::Finished`], even if it panics.
    pub fn run(self, host: Arc<dyn JobHost>) {
        let Self { job, owner, sources, fetch_faults, tick } = self;
        let _span = tracing::info_span!("job", actor = %owner.path, tick).entered();
        let context = JobContext { sources, fetch_faults, owner, host };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| job.run(&context))) {
            _ = context.signal(JobSignal::Panicked(describe_panic(&*panic)));
        }
        _ = context.signal(JobSignal::Finished);
    }
}

/// What a job tells the job pool.
pub enum JobSignal {
    /// The job has sent an actor a message.
    Sent(Envelope),
    /// The job has panicked, for this reason.
    Panicked(String),
    /// The job has begun a wait.
    BeganWait(Wait),
    /// The job has ended a wait.
    EndedWait(Wait),
    /// The job has nothing more to do.
    Finished,
}

/// A wait of unknown length. A stepped clock waits for a job's local work, but goes on ticking during these.
#[derive(Clone, Copy)]
pub enum Wait {
    Network,
    /// An injected stall.
    Fault,
}

/// The context of a running job.
#[derive(Clone)]
pub(crate) struct JobContext {
    pub sources: JobSources,
    pub fetch_faults: FetchFaults,
    owner: Incarnation,
    host: Arc<dyn JobHost>,
}

impl JobContext {
    /// Sends a message. Fails if the job has been cancelled.
    pub(crate) fn send<M: Protocol>(&self, to: Address<M>, message: M) -> Result<()> {
        self.is_wanted()?;
        self.signal(JobSignal::Sent(envelope(to, message)))
    }

    /// Fails if the job has been cancelled, which happens when its owner ends.
    pub(crate) fn is_wanted(&self) -> Result<()> {
        if self.owner.has_ended() { Err(cancelled()) } else { Ok(()) }
    }

    /// Pauses before something is tried again, if the executor can.
    pub(crate) fn sleep(&self, duration: Duration) {
        self.host.sleep(duration);
    }

    /// Makes one attempt to fetch a file. An injected fault may make the attempt stall or fail, or damage the file.
    pub(crate) fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        let fetch = || self.sources.library.files.fetch(url, watcher);
        let attempt = || if is_remote(url) { self.wait(Wait::Network, fetch) } else { fetch() };
        match self.fetch_faults.strike(url) {
            None => attempt(),
            Some(FaultKind::Stall) => self.wait(Wait::Fault, || {
                self.host.wait_for_end(&self.owner);
                Err(cancelled())
            }),
            Some(FaultKind::Fail) => {
                Err(Problem::new(Code::Interrupted, "an injected fault made the fetch fail").in_file(url))
            }
            Some(damage) => attempt().map(|file| self.fetch_faults.damage(file, damage)),
        }
    }

    /// Runs `fetch`, and tells the job pool that the job is waiting for as long as that takes.
    fn wait(&self, wait: Wait, fetch: impl FnOnce() -> Result<Blob>) -> Result<Blob> {
        self.signal(JobSignal::BeganWait(wait))?;
        let fetched = fetch();
        self.signal(JobSignal::EndedWait(wait)).and(fetched)
    }

    fn signal(&self, signal: JobSignal) -> Result<()> {
        if self.host.signal(signal) { Ok(()) } else { Err(cancelled()) }
    }
}

fn cancelled() -> Problem {
    Problem::new(Code::Cancelled, "the load was cancelled")
}
