//! Jobs: slow work that runs outside the tick, and whose results come back between ticks as mail.
//!
//! Each job has a thread of its own, since it may wait for a server for as long as a watchdog allows. A job spreads any
//! heavy computation over rayon.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Watcher, is_remote};
use enfilade_messages::fault::FaultKind;
use enfilade_messages::{Code, Problem, Result};

use super::address::Address;
use super::incarnation::{Incarnation, describe_panic};
use super::mailbox::{Envelope, Protocol, envelope};
use crate::faults::FetchFaults;
use crate::{PlacePool, Store};

/// How often a fetch that a fault has stalled checks whether it has been cancelled.
const STALL_POLL: Duration = Duration::from_millis(20);

/// Work that an actor has asked for.
pub(crate) type Work = Box<dyn FnOnce(&Job) + Send>;

/// The context of a running job: its sources of data, and its channel back to the scheduler.
#[derive(Clone)]
pub(crate) struct Job {
    pub library: Library,
    pub pool: Option<PlacePool>,
    pub store: Arc<dyn Store>,
    pub fetch_faults: FetchFaults,
    pub(super) owner: Incarnation,
    pub(super) signals: flume::Sender<JobSignal>,
}

/// What a job's thread tells the job pool.
pub(super) enum JobSignal {
    Output(JobOutput),
    /// The job has begun a wait, if the number is 1, or ended one, if it is −1.
    Waits(Wait, i32),
    /// The job's thread is about to exit.
    Finished,
}

/// A wait of unknown length. A stepped clock waits for a job's local work, but goes on ticking during these.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    Network,
    /// An injected stall.
    Fault,
}

/// What a job passes on to the actors: a message, or the reason why it panicked.
pub(super) enum JobOutput {
    Envelope(Envelope),
    Panicked(String),
}

impl Job {
    /// Sends a message. Fails if the job has been cancelled.
    pub(crate) fn send<M: Protocol>(&self, to: Address<M>, message: M) -> Result<()> {
        self.is_wanted()?;
        self.signal(JobSignal::Output(JobOutput::Envelope(envelope(to, message))))
    }

    /// Fails if the job has been cancelled, which happens when its owner ends.
    pub(crate) fn is_wanted(&self) -> Result<()> {
        if self.owner.has_ended() { Err(cancelled()) } else { Ok(()) }
    }

    /// Makes one attempt to fetch a file. An injected fault may make the attempt stall or fail, or damage the file.
    pub(crate) fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        let fetch = || self.library.files.fetch(url, watcher);
        let attempt = || if is_remote(url) { self.wait(Wait::Network, fetch) } else { fetch() };
        match self.fetch_faults.strike(url) {
            None => attempt(),
            Some(FaultKind::Stall) => self.wait(Wait::Fault, || {
                loop {
                    self.is_wanted()?;
                    std::thread::sleep(STALL_POLL);
                }
            }),
            Some(FaultKind::Fail) => {
                Err(Problem::new(Code::Interrupted, "an injected fault made the fetch fail").in_file(url))
            }
            Some(damage) => attempt().map(|file| self.fetch_faults.damage(file, damage)),
        }
    }

    /// Runs `fetch`, and tells the job pool that the job is waiting for as long as that takes.
    fn wait(&self, wait: Wait, fetch: impl FnOnce() -> Result<Blob>) -> Result<Blob> {
        self.signal(JobSignal::Waits(wait, 1))?;
        let fetched = fetch();
        self.signal(JobSignal::Waits(wait, -1)).and(fetched)
    }

    fn signal(&self, signal: JobSignal) -> Result<()> {
        self.signals.send(signal).map_err(|_| cancelled())
    }

    /// The body of a job's thread.
    pub(super) fn run(self, work: Work) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(&self))) {
            _ = self.signal(JobSignal::Output(JobOutput::Panicked(describe_panic(&*panic))));
        }
        _ = self.signal(JobSignal::Finished);
    }
}

fn cancelled() -> Problem {
    Problem::new(Code::Cancelled, "the load was cancelled")
}
