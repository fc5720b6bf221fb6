//! Runs ticks, and is the actors' one way to and from the outside.
//!
//! The clock calls [`Scheduler::admit`], then [`Scheduler::tick`] or [`Scheduler::beat`], then
//! [`Scheduler::publish`]. Publishing commits all that has happened since the last time: only then are events let out,
//! and that is the point which the whole tree goes back to if its root fails.

mod lifecycle;
mod publishing;
mod rounds;

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::ActorPath;
use enfilade_messages::protocol::{ChildEvent, HostedMsg, RuntimeMsg};
use enfilade_messages::supervision::Ending;
use enfilade_messages::{Code, Problem, Result};
use lifecycle::RootCheckpoint;
pub(super) use rounds::PendingTurn;
use rounds::STEPPED_PATIENCE;
use tokio::sync::broadcast;

use super::DynLogic;
use super::address::{self, Address};
use super::deadline_timer::DeadlineTimer;
use super::incarnation::Incarnation;
use super::job::Arrival;
use super::job_pool::JobPool;
use super::mailbox::{Envelope, Protocol, envelope};
use super::stopwatch::Stopwatch;
use super::tree::Tree;
use crate::component::Repertoire;
use crate::faults::FaultInjector;
use crate::host::Handlers;
use crate::journal::Recorder;
use crate::ledger::Ledger;
use crate::runtime::{Input, SharedStatus, stopped};
use crate::simulation::Auditor;
use crate::{MemoryStore, Options, Pace, Role};

/// A scheduler's connections to its [`Link`](crate::Link).
pub(crate) struct Edges {
    pub inputs: flume::Receiver<Input>,
    pub events: broadcast::Sender<TimedEvent>,
    pub shared_status: Arc<SharedStatus>,
}

enum Timer {
    Envelope(Envelope),
    Backoff(ActorPath),
}

pub(crate) struct Scheduler {
    tick: u64,
    /// What timers count: ticks, and the ticks that a held clock has let go by.
    beat: u64,
    pace: Pace,
    role: Role,
    hang_secs: f64,
    tree: Tree,
    handlers: Handlers,
    repertoire: Repertoire,
    timers: BTreeMap<u64, Vec<(Incarnation, Timer)>>,
    /// Until when a stepped clock keeps to real time, and for whom.
    real_time: Vec<(u64, Incarnation)>,
    /// The beat by which every backoff is over, and every lost message has been sent again.
    unsteady_until: u64,
    job_pool: JobPool,
    deadline_timer: DeadlineTimer,
    fault_injector: FaultInjector,
    auditor: Option<Auditor>,
    recorder: Recorder,
    stopwatch: Stopwatch,
    edges: Edges,
    /// Held back until the snapshot that shows them has been published.
    events: Vec<TimedEvent>,
    /// Whether a snapshot has come since publishing was last tried, and whether one had then.
    has_snapshot: bool,
    is_shown: bool,
    /// Whether the last minute is to be written out, and whether the vitals on the board are out of date.
    owes_report: bool,
    has_tree_changed: bool,
    root_checkpoint: RootCheckpoint,
    /// Why nothing runs any more.
    collapse: Option<Problem>,
    has_finished: bool,
}

impl Drop for Scheduler {
    /// Nothing supervises the clock, so if it ends early, those who wait for it must be told.
    fn drop(&mut self) {
        if !self.has_finished {
            self.edges.shared_status.collapse.get_or_init(stopped);
            self.edges.shared_status.published.notify_waiters();
        }
    }
}

impl Scheduler {
    /// With `lag`, local work takes a number of ticks that is drawn from it.
    pub(crate) async fn new(options: Options, lag: Option<fastrand::Rng>, edges: Edges) -> Result<Self> {
        let no_thread = |error| Problem::new(Code::Crashed, format!("a thread cannot be started: {error}"));
        let root: Box<dyn DynLogic> = Box::new(Ledger::new(&options));
        let mut scheduler = Self {
            tick: 0,
            beat: 0,
            pace: options.pace,
            role: options.role,
            hang_secs: options.rules.supervision.hang_seconds,
            deadline_timer: DeadlineTimer::start().map_err(no_thread)?,
            recorder: Recorder::start(&options, root.copy()).await?,
            tree: Tree::new().await,
            handlers: options.crew.handlers(),
            repertoire: options.repertoire,
            timers: BTreeMap::new(),
            real_time: Vec::new(),
            unsteady_until: 0,
            auditor: (options.is_audited || options.chaos.is_some()).then(|| Auditor::new(options.chaos)),
            fault_injector: FaultInjector::new(options.faults, options.chaos, options.rules),
            job_pool: JobPool::new(
                options.library,
                options.pool,
                options.store.unwrap_or_else(|| Arc::new(MemoryStore::default())),
                lag,
                options.rules.loading.watchdog_seconds.max(options.rules.supervision.hang_seconds * STEPPED_PATIENCE),
            ),
            stopwatch: Stopwatch::default(),
            edges,
            events: Vec::new(),
            has_snapshot: false,
            is_shown: true,
            owes_report: false,
            has_tree_changed: true,
            root_checkpoint: RootCheckpoint::new(root.copy()),
            collapse: None,
            has_finished: false,
        };
        scheduler.tree.spawn_actor(address::runtime().path, root, None).await;
        scheduler.post(address::runtime(), RuntimeMsg::Start);
        scheduler.run_rounds().await;
        Ok(scheduler)
    }

    /// Lets in what has come from the edges, between ticks. When `is_patient`, that includes all that local work
    /// is still to say, so that how long it takes cannot show in the simulation.
    pub(crate) async fn admit(&mut self, is_patient: bool) {
        // While the root is behind, they wait where there is a bound on them.
        if self.tree.is_idle(&address::runtime().path) {
            let untold =
                std::mem::take(&mut self.root_checkpoint.untold).into_iter().map(|(to, what)| Input::Tell(to, what));
            let inputs = Vec::from_iter(untold.chain(self.edges.inputs.drain()));
            inputs.into_iter().for_each(|input| self.take_in(input));
        }
        self.run_rounds().await;
        self.collect(is_patient).await;
    }

    fn take_in(&mut self, input: Input) {
        let envelope = match input {
            Input::Fault(fault) => return self.fault_injector.add(fault),
            Input::Tell(name, message) => {
                self.root_checkpoint.told.push((name.clone(), message.clone()));
                envelope(address::host(&name), HostedMsg::Told(message))
            }
            Input::Command(command) => {
                self.root_checkpoint.commands.push(command.clone());
                envelope(address::runtime(), RuntimeMsg::Command(command))
            }
        };
        self.tree.post(envelope, &address::link());
    }

    /// Lets in what jobs have to say.
    pub(crate) async fn collect(&mut self, is_patient: bool) {
        while let Some((owner, arrival)) = self.job_pool.next(is_patient, self.beat, &self.deadline_timer).await {
            self.receive(&owner, arrival).await;
        }
    }

    async fn receive(&mut self, owner: &Incarnation, arrival: Arrival) {
        match arrival {
            Arrival::Envelope(envelope) => self.tree.post(envelope, &address::worker()),
            Arrival::Panicked(reason) => self.end(&owner.path, Ending::Failed(reason)).await,
        }
        self.run_rounds().await;
    }

    /// Runs one tick.
    pub(crate) async fn tick(&mut self) {
        self.tick += 1;
        if self.tree.is_idle(&address::runtime().path) {
            self.root_checkpoint.has_ticked |= self.is_shown;
            self.post(address::runtime(), RuntimeMsg::Tick { is_shown: self.is_shown });
        }
        self.beat().await;
    }

    /// Lets the time of a tick pass for timers, faults and deadlines alone.
    pub(crate) async fn beat(&mut self) {
        self.beat += 1;
        self.real_time.retain(|(until, owner)| *until > self.beat && !owner.has_ended());
        self.catch_up().await;
        self.strike();
        for (owner, timer) in self.timers.remove(&self.beat).unwrap_or_default() {
            match timer {
                _ if owner.has_ended() => {}
                Timer::Envelope(envelope) => self.tree.post(envelope, &owner.path),
                Timer::Backoff(child) => self.tree.report(&owner.path, ChildEvent::Due(child)),
            }
        }
        self.run_rounds().await;
    }

    /// Whether something is waiting for a server, whose time is real.
    pub(crate) fn waits_for_network(&self) -> bool {
        self.role == Role::Client || !self.real_time.is_empty() || self.job_pool.is_on_network()
    }

    pub(crate) fn fault_injector(&self) -> &FaultInjector {
        &self.fault_injector
    }

    /// Whether nobody is behind, awaits a restart or is losing mail.
    fn is_steady(&self) -> bool {
        self.beat >= self.unsteady_until && self.tree.nodes.values().all(|node| node.pending_turn.is_none())
    }

    fn post<M: Protocol>(&mut self, to: Address<M>, message: M) {
        self.tree.post(envelope(to, message), &address::clock());
    }

    fn emit(&mut self, event: Event) {
        self.stopwatch.hear(&event, self.tick);
        match &event {
            Event::VisitorSpawned { .. } => self.fault_injector.note_spawn(self.tick),
            Event::ActorEscalated { .. } => self.owes_report = true,
            Event::ActorRestarted { actor, .. } => *self.tree.restarts.entry(actor.as_str().into()).or_default() += 1,
            _ => {}
        }
        self.events.push(TimedEvent { tick: self.tick, event });
    }
}
