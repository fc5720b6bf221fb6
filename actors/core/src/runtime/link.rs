//! [`Link`], the handle through which any thread sends a runtime commands, messages and faults, pauses its clock, and
//! reads its snapshots, events and health.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use arc_swap::{ArcSwap, ArcSwapOption};
use ciborium::Value;
use enfilade_messages::command::Command;
use enfilade_messages::fault::Fault;
use enfilade_messages::protocol::{NodeCommand, RuntimeMsg};
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::vitals::Vitals;
use enfilade_messages::{Problem, Result};

use super::{Events, Output};
use crate::host::{self, Actor, Address};

/// How many inputs may wait for the next tick, and how many events for a subscriber.
const QUEUE_LIMIT: usize = 4096;

/// An input for the root actor, from the host or from a cluster node.
#[derive(Clone)]
pub enum LedgerInput {
    /// A command from the host.
    Command(Command),
    /// A command from the cluster node that runs the runtime.
    FromNode(NodeCommand),
}

impl From<LedgerInput> for RuntimeMsg {
    fn from(input: LedgerInput) -> Self {
        match input {
            LedgerInput::Command(command) => Self::Command(command),
            LedgerInput::FromNode(command) => Self::FromNode(command),
        }
    }
}

/// What a link queues for the scheduler.
pub(crate) enum LinkInput {
    Ledger(LedgerInput),
    /// A message for the host's actor of this name.
    Tell(Arc<str>, Value),
    Fault(Fault),
}

/// The scheduler's end of the channels to its [`Link`].
pub(crate) struct LinkChannels {
    pub inputs: flume::Receiver<LinkInput>,
    pub outputs: async_broadcast::Sender<Output>,
    pub shared_status: Arc<SharedStatus>,
}

/// The state that the scheduler shares with all links. The methods of [`Link`] explain each field.
#[derive(Default)]
pub(crate) struct SharedStatus {
    pub snapshot: ArcSwap<Snapshot>,
    pub vitals: ArcSwap<Vec<Vitals>>,
    pub report: ArcSwapOption<PathBuf>,
    pub collapse: OnceLock<Problem>,
    pub is_steady: AtomicBool,
    pub is_paused: AtomicBool,
    /// How many commits there have been.
    pub commits: AtomicU64,
    /// This is notified after each commit.
    pub published: event_listener::Event,
}

/// A connection to a runtime that never blocks, and so suits a render thread. Clone it freely.
#[derive(Clone)]
#[doc(alias = "RuntimeHandle")]
pub struct Link {
    inputs: flume::Sender<LinkInput>,
    /// This receiver is never read, and only makes subscriptions. Holding a sender instead would keep subscriptions
    /// open after the runtime had ended.
    events: async_broadcast::InactiveReceiver<Output>,
    shared_status: Arc<SharedStatus>,
}

impl Link {
    pub(crate) fn new() -> (Self, LinkChannels) {
        let (sender, inputs) = flume::bounded(QUEUE_LIMIT);
        let (mut events, receiver) = async_broadcast::broadcast(QUEUE_LIMIT);
        events.set_overflow(true);
        let shared_status = Arc::<SharedStatus>::default();
        let link = Self { inputs: sender, events: receiver.deactivate(), shared_status: shared_status.clone() };
        (link, LinkChannels { inputs, outputs: events, shared_status })
    }

    /// Queues a command for the next tick. Returns false, having done nothing, if 4096 inputs are waiting already or
    /// the runtime has ended.
    pub fn send(&self, command: Command) -> bool {
        self.send_input(LedgerInput::Command(command))
    }

    /// Like [`Self::send`], but a cluster node can also send its own commands.
    #[doc(hidden)]
    pub fn send_input(&self, input: LedgerInput) -> bool {
        self.inputs.try_send(LinkInput::Ledger(input)).is_ok()
    }

    /// Queues a message for one of the host's own actors, as [`Self::send`] does a command.
    ///
    /// # Panics
    /// If the message's own `Serialize` fails.
    pub fn tell<A: Actor>(&self, to: &Address<A>, message: A::Message) -> bool {
        self.inputs.try_send(LinkInput::Tell(to.name.clone(), host::to_value(&message))).is_ok()
    }

    /// Queues a fault, as [`Self::send`] does a command. A fault with no `at` is armed at once, even while the clock is
    /// paused. Fails if the fault is invalid.
    pub fn inject(&self, fault: Fault) -> Result<bool> {
        fault.validate()?;
        Ok(self.inputs.try_send(LinkInput::Fault(fault)).is_ok())
    }

    /// The latest snapshot.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.shared_status.snapshot.load_full()
    }

    /// Waits for the next snapshot. Fails if the runtime has collapsed.
    pub async fn published(&self) -> Result<()> {
        let SharedStatus { commits, published, .. } = &*self.shared_status;
        let commits_before = commits.load(Ordering::Acquire);
        loop {
            // The wait is registered before the checks, so that a commit or a collapse between them cannot be missed.
            let notified = published.listen();
            if let Some(problem) = self.collapse() {
                return Err(problem.clone());
            }
            // A notification may be an old one, passed on by a waiter who was cancelled, so the count decides.
            if commits.load(Ordering::Acquire) != commits_before {
                return Ok(());
            }
            notified.await;
        }
    }

    /// The events from now on. Each subscriber gets them all.
    pub fn subscribe(&self) -> Events {
        Events::new(self.events.activate_cloned(), self.snapshot().tick)
    }

    /// The statistics of each running actor, in the order of the tree. The timings are at most ten ticks old.
    pub fn vitals(&self) -> Arc<Vec<Vitals>> {
        self.shared_status.vitals.load_full()
    }

    /// Whether every actor is keeping up. While one is hung, slow, losing mail or waiting to be restarted, a command
    /// may take some ticks to show, and a visitor who needs that actor stands still.
    pub fn is_steady(&self) -> bool {
        self.shared_status.is_steady.load(Ordering::Relaxed)
    }

    /// Pauses or resumes a real-time clock. While it is paused, commands and loads go on, but no tick runs.
    pub fn set_paused(&self, is_paused: bool) {
        self.shared_status.is_paused.store(is_paused, Ordering::Relaxed);
    }

    /// Whether the real-time clock is paused.
    pub fn is_paused(&self) -> bool {
        self.shared_status.is_paused.load(Ordering::Relaxed)
    }

    /// The log that was last written to [`Options::reports`](crate::Options::reports).
    pub fn report(&self) -> Option<Arc<PathBuf>> {
        self.shared_status.report.load_full()
    }

    /// Why the runtime has stopped for good, if failures have escalated all the way up or an audit has failed.
    pub fn collapse(&self) -> Option<&Problem> {
        self.shared_status.collapse.get()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use crate::{InlineRuntime, Options};

    #[test]
    fn a_waiter_who_is_cancelled_does_not_wake_a_later_one() {
        let mut runtime = InlineRuntime::start(Options::default()).unwrap();
        let link = runtime.link().clone();
        let mut cancelled = Box::pin(link.published());
        assert!((&mut cancelled).now_or_never().is_none());
        runtime.step().unwrap();
        let mut later = Box::pin(link.published());
        assert!((&mut later).now_or_never().is_none());
        drop(cancelled);
        assert!((&mut later).now_or_never().is_none());
        runtime.step().unwrap();
        assert_eq!(later.now_or_never(), Some(Ok(())));
    }
}
