//! Slow work on rayon, whose results come back between ticks as mail.

use std::panic::{AssertUnwindSafe, catch_unwind};

use enfilade_assets::Library;
use enfilade_messages::{Code, Problem, Result};

use super::address::Address;
use super::book::{Letter, Protocol, letter};
use super::tree::Life;

/// Work that an actor has asked for.
pub(crate) struct Work {
    pub(super) url: Option<String>,
    pub(super) run: Box<dyn FnOnce(&Job) + Send>,
}

/// What work is given to do its I/O with, and to answer through.
#[derive(Clone)]
pub(crate) struct Job {
    pub library: Library,
    owner: Life,
    arrivals: flume::Sender<(Life, Arrival)>,
}

impl Job {
    /// Sends a message. Fails once nobody wants the work any more.
    pub(crate) fn send<M: Protocol>(&self, to: Address<M>, message: M) -> Result<()> {
        self.is_wanted()?;
        self.arrivals.send((self.owner.clone(), Arrival::Letter(letter(to, message)))).map_err(|_| cancelled())
    }

    /// Fails once nobody wants the work any more.
    pub(crate) fn is_wanted(&self) -> Result<()> {
        if self.owner.has_ended() { Err(cancelled()) } else { Ok(()) }
    }
}

fn cancelled() -> Problem {
    Problem::new(Code::Cancelled, "the load was cancelled")
}

pub(super) enum Arrival {
    Letter(Letter),
    Finished,
    Panicked(String),
}

/// The jobs of one runtime.
pub(super) struct Workshop {
    /// The owner of each job that has not finished.
    running: Vec<Life>,
    sender: flume::Sender<(Life, Arrival)>,
    arrivals: flume::Receiver<(Life, Arrival)>,
}

impl Workshop {
    pub(super) fn new() -> Self {
        let (sender, arrivals) = flume::bounded(256);
        Self { running: Vec::new(), sender, arrivals }
    }

    pub(super) fn begin(&mut self, owner: Life, work: Work, library: Library) {
        self.running.push(owner.clone());
        let job = Job { library, owner, arrivals: self.sender.clone() };
        rayon::spawn(move || {
            // Left to rayon, a panic would abort the process.
            let end = catch_unwind(AssertUnwindSafe(|| (work.run)(&job))).map_or_else(
                |panic| {
                    let text =
                        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                    Arrival::Panicked(text.unwrap_or("its job panicked").to_owned())
                },
                |()| Arrival::Finished,
            );
            _ = job.arrivals.send((job.owner, end));
        });
    }

    /// The next arrival for a living actor, if one has come or, when `is_patient`, if one is still to come.
    pub(super) async fn next(&mut self, is_patient: bool) -> Option<(Life, Arrival)> {
        loop {
            self.running.retain(|owner| !owner.has_ended());
            let must_wait = is_patient && !self.running.is_empty();
            let (owner, arrival) =
                if must_wait { self.arrivals.recv_async().await.ok()? } else { self.arrivals.try_recv().ok()? };
            if owner.has_ended() {
                continue;
            }
            if let (Arrival::Finished, Some(index)) =
                (&arrival, self.running.iter().position(|life| life.path == owner.path))
            {
                self.running.swap_remove(index);
            }
            return Some((owner, arrival));
        }
    }
}
