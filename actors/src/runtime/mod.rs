//! What a host holds.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwap;
use enfilade_assets::Library;
use enfilade_messages::command::Command;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::fault::Fault;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Header, LOG_FORMAT, SIMULATION};
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};
use ractor::rpc::CallResult;
use ractor::{Actor, ActorRef, RpcReplyPort};

use crate::journal::Recorder;
use crate::kernel::Announcer;
use crate::kernel::clock::{Clock, ClockMsg};
use crate::kernel::conductor::{Conductor, Edges};
use crate::ledger::Ledger;
use crate::{MemoryStore, Store};

/// How many commands may wait for the next tick, and how many events for the host.
const QUEUE_LIMIT: usize = 4096;

/// How to start a [`Runtime`].
#[derive(Clone, Default)]
pub struct Options {
    /// The visitors' body, and patience with loads.
    pub rules: Rules,
    /// Where places come from.
    pub library: Library,
    /// Where visitors' unlocks and last positions are kept; by default, in a [`MemoryStore`] of this runtime's own.
    pub store: Option<Arc<dyn Store>>,
    /// Who decides when a tick runs.
    pub pace: Pace,
    /// Whether a real-time clock starts held; see [`Link::set_paused`].
    pub start_paused: bool,
    /// Whether a renderer will send frame reports. If so, nobody enters a space before its warm-up frame.
    pub has_renderer: bool,
    /// A file to record every message in.
    pub record: Option<PathBuf>,
    /// The folder that relative URLs start from, to be noted in the log.
    pub folder: Option<String>,
    /// Faults to inject.
    pub faults: Vec<Fault>,
}

/// Who decides when a tick runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    /// The host, with [`Runtime::step`].
    #[default]
    Stepped,
    /// The wall clock.
    RealTime,
}

/// A tree of actors on the host's tokio runtime, whose timers must be enabled. Any number may share a process.
/// Dropping it stops them, but only [`Self::shut_down`] completes a log.
pub struct Runtime {
    clock: ActorRef<ClockMsg>,
    link: Link,
}

impl Runtime {
    /// Starts a runtime with no world and no visitors.
    pub async fn start(options: Options) -> Result<Self> {
        let Options { rules, library, store, pace, start_paused, has_renderer, record, folder, faults } = options;
        rules.validate()?;
        faults.iter().try_for_each(Fault::validate)?;
        let header = Header { format: LOG_FORMAT, simulation: SIMULATION, rules, renderer: has_renderer, folder };
        let recorder = match record {
            Some(path) => Some(Recorder::start(path, &header).await?),
            None => None,
        };
        let (commands, command_receiver) = flume::bounded(QUEUE_LIMIT);
        let (event_sender, events) = flume::bounded(QUEUE_LIMIT);
        let link = Link {
            commands,
            events,
            snapshot: Arc::default(),
            collapse: Arc::default(),
            is_paused: Arc::new(start_paused.into()),
        };
        let (announcer, store) =
            (Announcer::new(event_sender), store.unwrap_or_else(|| Arc::new(MemoryStore::default())));
        let edges = Edges { commands: command_receiver, announcer, library, store, recorder, faults };
        let conductor = Conductor::new(Box::new(Ledger::new(&header, link.snapshot.clone())), edges).await;
        let (clock, _) =
            Actor::spawn(None, Clock { pace, link: link.clone() }, conductor).await.map_err(|_| stopped())?;
        Ok(Self { clock, link })
    }

    /// The way to send commands, and to read snapshots and events, from any thread.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// Carries out the commands sent so far, waits for the local work that they start, and publishes. No tick runs.
    /// A server is not waited for.
    pub async fn settle(&self) -> Result<()> {
        self.ask(ClockMsg::Settle).await
    }

    /// Settles, then runs one tick. While a download or its backoff is pending, steps keep to real time.
    pub async fn step(&self) -> Result<()> {
        self.ask(ClockMsg::Step).await
    }

    /// The faults that have not struck anything yet.
    pub async fn unfired_faults(&self) -> Result<Vec<Fault>> {
        self.ask(ClockMsg::UnfiredFaults).await
    }

    /// Every running actor, in order of name.
    pub async fn actors(&self) -> Result<Vec<ActorPath>> {
        self.ask(ClockMsg::Actors).await
    }

    /// Saves visitors' progress, stops every actor and completes the log. Fails if any of the log could not be written.
    pub async fn shut_down(self) -> Result<()> {
        self.ask(ClockMsg::Finish).await
    }

    async fn ask<T: Send + 'static>(&self, question: fn(RpcReplyPort<Result<T>>) -> ClockMsg) -> Result<T> {
        match self.clock.call(question, None).await {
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

fn stopped() -> Problem {
    Problem::new(Code::Crashed, "the runtime's clock has stopped")
}

/// A connection to a [`Runtime`] that never waits, and so suits a render thread.
#[derive(Clone)]
pub struct Link {
    commands: flume::Sender<Command>,
    events: flume::Receiver<TimedEvent>,
    snapshot: Arc<ArcSwap<Snapshot>>,
    collapse: Arc<OnceLock<Problem>>,
    is_paused: Arc<AtomicBool>,
}

impl Link {
    /// Queues a command for the next tick. Returns false, having done nothing, if 4096 are waiting already or the
    /// runtime has ended.
    pub fn send(&self, command: Command) -> bool {
        self.commands.try_send(command).is_ok()
    }

    /// The latest snapshot.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.load_full()
    }

    /// Takes the events that have not been taken yet, by this link or a clone. The latest snapshot already shows them.
    /// If more than 4096 pile up, the rest
    /// are replaced by one [`Missed`](enfilade_messages::event::Event::Missed).
    pub fn take_events(&self) -> impl Iterator<Item = TimedEvent> + '_ {
        self.events.try_iter()
    }

    /// Holds or releases a real-time clock. While it is held, commands and loads go on, but no tick runs.
    pub fn set_paused(&self, is_paused: bool) {
        self.is_paused.store(is_paused, Ordering::Relaxed);
    }

    /// Whether the real-time clock is held.
    pub fn is_paused(&self) -> bool {
        self.is_paused.load(Ordering::Relaxed)
    }

    /// Why the runtime has stopped for good, if failures have escalated all the way up.
    pub fn collapse(&self) -> Option<&Problem> {
        self.collapse.get()
    }

    pub(crate) fn note_collapse(&self, problem: &Problem) {
        self.collapse.get_or_init(|| problem.clone());
    }
}
