//! The context of a running job, through which it fetches files, sends messages, notices cancellation and tells the
//! scheduler that it is waiting. Faults in fetches are injected here. An executor supplies the [`JobHost`] behind it.

use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Watcher, is_remote};
use enfilade_messages::fault::FaultKind;
use enfilade_messages::protocol::Message;
use enfilade_messages::{Code, Problem, Result};

use crate::faults::FetchFaults;
use crate::kernel::address::Address;
use crate::kernel::{Envelope, Incarnation, envelope};
use crate::{PlacePool, Store};

/// The sources of data that all of a runtime's jobs share.
#[derive(Clone)]
pub(crate) struct JobSources {
    pub library: Library,
    pub pool: Option<PlacePool>,
    pub store: Arc<dyn Store>,
}

/// What a running job asks of its executor.
pub trait JobHost: Send + Sync {
    /// Passes a signal to the job's handle. Returns false if the job is to give up.
    fn signal(&self, signal: JobSignal) -> bool;

    /// Pauses the job before it tries something again.
    fn sleep(&self, duration: Duration);

    /// Holds the job until its owner has ended. No later signal reaches the handle before then.
    fn wait_for_end(&self, owner: &Incarnation);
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
pub(super) struct JobContext {
    pub sources: JobSources,
    pub fetch_faults: FetchFaults,
    pub owner: Incarnation,
    pub host: Arc<dyn JobHost>,
}

impl JobContext {
    /// Sends a message. Fails if the job has been cancelled.
    pub(super) fn send<M: Message>(&self, to: Address<M>, message: M) -> Result<()> {
        self.is_wanted()?;
        self.signal(JobSignal::Sent(envelope(to, message)))
    }

    /// Fails if the job has been cancelled, which happens when its owner ends.
    pub(super) fn is_wanted(&self) -> Result<()> {
        if self.owner.has_ended() { Err(cancelled()) } else { Ok(()) }
    }

    /// Pauses before something is tried again, if the executor can.
    pub(super) fn sleep(&self, duration: Duration) {
        self.host.sleep(duration);
    }

    /// Makes one attempt to fetch a file. An injected fault may make the attempt stall or fail, or damage the file.
    pub(super) fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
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

    pub(super) fn signal(&self, signal: JobSignal) -> Result<()> {
        if self.host.signal(signal) { Ok(()) } else { Err(cancelled()) }
    }
}

fn cancelled() -> Problem {
    Problem::new(Code::Cancelled, "the load was cancelled")
}
