//! Slow work, whose results come back between ticks as mail.
//!
//! Each job has a thread of its own, since it may wait for a server for as long as a watchdog lets it. What it has to
//! compute it spreads over rayon.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Watcher, is_remote};
use enfilade_messages::fault::FaultKind;
use enfilade_messages::{Code, Problem, Result};

use super::address::Address;
use super::incarnation::{Incarnation, describe};
use super::mailbox::{Envelope, Protocol, envelope};
use crate::faults::FetchFaults;
use crate::{PlacePool, Store};

/// How often a fetch that a fault has stalled looks to see whether it is still wanted.
const STALL_POLL: Duration = Duration::from_millis(20);

/// Work that an actor has asked for.
pub(crate) type Work = Box<dyn FnOnce(&Job) + Send>;

/// What work is given to do its I/O with, and to answer through.
#[derive(Clone)]
pub(crate) struct Job {
    pub library: Library,
    pub pool: Option<PlacePool>,
    pub store: Arc<dyn Store>,
    pub fetch_faults: FetchFaults,
    pub(super) owner: Incarnation,
    pub(super) signals: flume::Sender<JobSignal>,
}

pub(super) enum JobSignal {
    Output(JobOutput),
    /// It has begun, or with −1 ended, a wait.
    Waits(Wait, i32),
    Finished,
}

/// What a job can wait for that ticks must not.
#[derive(Clone, Copy)]
pub(super) enum Wait {
    Network,
    Fault,
}

pub(super) enum JobOutput {
    Envelope(Envelope),
    Panicked(String),
}

impl Job {
    /// Sends a message. Fails once nobody wants the work any more.
    pub(crate) fn send<M: Protocol>(&self, to: Address<M>, message: M) -> Result<()> {
        self.is_wanted()?;
        self.signal(JobSignal::Output(JobOutput::Envelope(envelope(to, message))))
    }

    /// Fails once nobody wants the work any more.
    pub(crate) fn is_wanted(&self) -> Result<()> {
        if self.owner.has_ended() { Err(cancelled()) } else { Ok(()) }
    }

    /// Makes one attempt at a file, which an injected fault may spoil.
    pub(crate) fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        let attempt = || self.library.files.fetch(url, watcher);
        let attempt = || if is_remote(url) { self.wait(Wait::Network, attempt) } else { attempt() };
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

    fn wait(&self, wait: Wait, fetch: impl FnOnce() -> Result<Blob>) -> Result<Blob> {
        self.signal(JobSignal::Waits(wait, 1))?;
        let fetched = fetch();
        self.signal(JobSignal::Waits(wait, -1)).and(fetched)
    }

    fn signal(&self, signal: JobSignal) -> Result<()> {
        self.signals.send(signal).map_err(|_| cancelled())
    }

    pub(super) fn run(self, work: Work) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(&self))) {
            _ = self.signal(JobSignal::Output(JobOutput::Panicked(describe(&*panic))));
        }
        _ = self.signal(JobSignal::Finished);
    }
}

fn cancelled() -> Problem {
    Problem::new(Code::Cancelled, "the load was cancelled")
}
