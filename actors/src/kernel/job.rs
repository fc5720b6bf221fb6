//! Slow work, whose results come back between ticks as mail.
//!
//! Each job has a thread of its own, since it may wait for a server for as long as a watchdog lets it. What it has to
//! compute it spreads over rayon.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Watcher, is_remote};
use enfilade_messages::fault::FaultKind;
use enfilade_messages::{Code, Problem, Result};

use super::address::Address;
use super::book::{Letter, Protocol, letter};
use super::faults::Faults;
use super::tree::Life;
use crate::Store;

/// How often a fetch that a fault has stalled looks to see whether it is still wanted.
const STALL_POLL: Duration = Duration::from_millis(20);

/// Work that an actor has asked for.
pub(crate) type Work = Box<dyn FnOnce(&Job) + Send>;

/// What work does its I/O with.
#[derive(Clone)]
pub(crate) struct Tools {
    pub library: Library,
    pub store: Arc<dyn Store>,
    pub(super) faults: Faults,
}

/// What work is given to do its I/O with, and to answer through.
#[derive(Clone)]
pub(crate) struct Job {
    pub tools: Tools,
    number: u64,
    owner: Life,
    signals: flume::Sender<(u64, Signal)>,
}

enum Signal {
    Arrival(Arrival),
    /// It has begun, or with −1 ended, a wait.
    Waits(Wait, i32),
    Finished,
}

/// What a job can wait for that ticks must not.
#[derive(Clone, Copy)]
enum Wait {
    Network,
    Fault,
}

pub(super) enum Arrival {
    Letter(Letter),
    Panicked(String),
}

impl Job {
    /// Sends a message. Fails once nobody wants the work any more.
    pub(crate) fn send<M: Protocol>(&self, to: Address<M>, message: M) -> Result<()> {
        self.is_wanted()?;
        self.signal(Signal::Arrival(Arrival::Letter(letter(to, message))))
    }

    /// Fails once nobody wants the work any more.
    pub(crate) fn is_wanted(&self) -> Result<()> {
        if self.owner.has_ended() { Err(cancelled()) } else { Ok(()) }
    }

    /// Makes one attempt at a file, which an injected fault may spoil.
    pub(crate) fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        let files = &self.tools.library.files;
        match self.tools.faults.strike_fetch(url) {
            Some(FaultKind::Stall) => self.wait(Wait::Fault, || {
                loop {
                    self.is_wanted()?;
                    std::thread::sleep(STALL_POLL);
                }
            }),
            Some(_) => Err(Problem::new(Code::Interrupted, "an injected fault made the fetch fail").in_file(url)),
            None if is_remote(url) => self.wait(Wait::Network, || files.fetch(url, watcher)),
            None => files.fetch(url, watcher),
        }
    }

    fn wait(&self, wait: Wait, fetch: impl FnOnce() -> Result<Blob>) -> Result<Blob> {
        self.signal(Signal::Waits(wait, 1))?;
        let fetched = fetch();
        self.signal(Signal::Waits(wait, -1)).and(fetched)
    }

    fn signal(&self, signal: Signal) -> Result<()> {
        self.signals.send((self.number, signal)).map_err(|_| cancelled())
    }

    fn run(self, work: Work) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(&self))) {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            _ = self.signal(Signal::Arrival(Arrival::Panicked(text.unwrap_or("its job panicked").to_owned())));
        }
        _ = self.signal(Signal::Finished);
    }
}

fn cancelled() -> Problem {
    Problem::new(Code::Cancelled, "the load was cancelled")
}

/// The jobs of one runtime.
pub(super) struct Workshop {
    tools: Tools,
    begun: u64,
    /// By number, each job that has not finished: its owner, and how many of each [`Wait`] it is in.
    running: BTreeMap<u64, (Life, [i32; 2])>,
    sender: flume::Sender<(u64, Signal)>,
    signals: flume::Receiver<(u64, Signal)>,
}

impl Workshop {
    pub(super) fn new(tools: Tools) -> Self {
        let (sender, signals) = flume::bounded(256);
        Self { tools, begun: 0, running: BTreeMap::new(), sender, signals }
    }

    /// Fails if no thread can be had.
    pub(super) fn begin(&mut self, owner: Life, work: Work) -> std::io::Result<()> {
        self.begun += 1;
        let (tools, signals) = (self.tools.clone(), self.sender.clone());
        let job = Job { tools, number: self.begun, owner: owner.clone(), signals };
        std::thread::Builder::new().name("enfilade-job".to_owned()).spawn(|| job.run(work))?;
        self.running.insert(self.begun, (owner, [0; 2]));
        Ok(())
    }

    /// Whether a job is waiting for a server.
    pub(super) fn is_on_network(&self) -> bool {
        self.running.values().any(|(owner, waits)| !owner.has_ended() && waits[Wait::Network as usize] > 0)
    }

    /// The next arrival for a living actor, if one has come or, when `is_patient`, if local work is still to send one.
    pub(super) async fn next(&mut self, is_patient: bool) -> Option<(Life, Arrival)> {
        loop {
            self.running.retain(|_, (owner, _)| !owner.has_ended());
            let must_wait = is_patient && self.running.values().any(|(_, waits)| *waits == [0; 2]);
            let (number, signal) =
                if must_wait { self.signals.recv_async().await.ok()? } else { self.signals.try_recv().ok()? };
            match (self.running.get_mut(&number), signal) {
                (None, _) => {}
                (Some((owner, _)), Signal::Arrival(arrival)) => return Some((owner.clone(), arrival)),
                (Some((_, waits)), Signal::Waits(wait, change)) => waits[wait as usize] += change,
                (Some(_), Signal::Finished) => _ = self.running.remove(&number),
            }
        }
    }
}
