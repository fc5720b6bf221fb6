//! Runs ticks, and is the actors' one way to and from the outside.
//!
//! The clock calls [`Scheduler::admit_inputs`], then [`Scheduler::tick`] or [`Scheduler::wall_tick`], then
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
use rounds::STEPPED_HANG_FACTOR;
use tokio::sync::broadcast;

use super::DynLogic;
use super::address::{self, Address};
use super::deadline_timer::DeadlineTimer;
use super::incarnation::Incarnation;
use super::job::JobOutput;
use super::job_pool::JobPool;
use super::mailbox::{Envelope, Protocol, envelope};
use super::stopwatch::Stopwatch;
use super::tree::ActorTree;
use crate::component::Repertoire;
use crate::faults::FaultInjector;
use crate::host::Handlers;
use crate::journal::Recorder;
use crate::ledger::Ledger;
use crate::runtime::{LinkInput, SharedStatus, stopped};
use crate::simulation::Auditor;
use crate::{MemoryStore, Options, Pace, Role};

/// A scheduler's connections to its [`Link`](crate::Link).
pub(crate) struct LinkChannels {
    pub inputs: flume::Receiver<LinkInput>,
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
    wall_tick: u64,
    pace: Pace,
    role: Role,
    hang_secs: f64,
    tree: ActorTree,
    handlers: Handlers,
    repertoire: Repertoire,
    timers: BTreeMap<u64, Vec<(Incarnation, Timer)>>,
    /// Until when a stepped clock keeps to real time, and for whom.
    real_time_holds: Vec<(u64, Incarnation)>,
    /// The wall tick by which every backoff is over, and every lost message has been sent again.
    unsteady_until: u64,
    job_pool: JobPool,
    deadline_timer: DeadlineTimer,
    fault_injector: FaultInjector,
    auditor: Option<Auditor>,
    recorder: Recorder,
    stopwatch: Stopwatch,
    channels: LinkChannels,
    /// Held back until the snapshot that shows them has been published.
    events: Vec<TimedEvent>,
    /// Whether a snapshot has come since publishing was last tried, and whether one had then.
    has_new_snapshot: bool,
    is_shown: bool,
    /// Whether the last minute is to be written out, and whether the vitals on the board are out of date.
    is_report_due: bool,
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
            self.channels.shared_status.collapse.get_or_init(stopped);
            self.channels.shared_status.published.notify_waiters();
        }
    }
}

impl Scheduler {
    /// With `lag`, local work takes a number of ticks that is drawn from it.
    pub(crate) async fn new(options: Options, lag: Option<fastrand::Rng>, channels: LinkChannels) -> Result<Self> {
        let no_thread = |error| Problem::new(Code::Crashed, format!("a thread cannot be started: {error}"));
        let root: Box<dyn DynLogic> = Box::new(Ledger::new(&options));
        let mut scheduler = Self {
            tick: 0,
            wall_tick: 0,
            pace: options.pace,
            role: options.role,
            hang_secs: options.rules.supervision.hang_seconds,
            deadline_timer: DeadlineTimer::start().map_err(no_thread)?,
            recorder: Recorder::start(&options, root.copy()).await?,
            tree: ActorTree::new().await,
            handlers: options.crew.handlers(),
            repertoire: options.repertoire,
            timers: BTreeMap::new(),
            real_time_holds: Vec::new(),
            unsteady_until: 0,
            auditor: (options.is_audited || options.chaos.is_some()).then(|| Auditor::new(options.chaos)),
            fault_injector: FaultInjector::new(options.faults, options.chaos, options.rules),
            job_pool: JobPool::new(
                options.library,
                options.pool,
                options.store.unwrap_or_else(|| Arc::new(MemoryStore::default())),
                lag,
                options
                    .rules
                    .loading
                    .watchdog_seconds
                    .max(options.rules.supervision.hang_seconds * STEPPED_HANG_FACTOR),
            ),
            stopwatch: Stopwatch::default(),
            channels,
            events: Vec::new(),
            has_new_snapshot: false,
            is_shown: true,
            is_report_due: false,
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

    /// Lets in what has come from the edges, between ticks. When `wait_for_local_work`, that includes all that local work
    /// is still to say, so that how long it takes cannot show in the simulation.
    pub(crate) async fn admit_inputs(&mut self, wait_for_local_work: bool) {
        // While the root is behind, they wait where there is a bound on them.
        if self.tree.is_idle(&address::runtime().path) {
            let host_messages_to_resend = std::mem::take(&mut self.root_checkpoint.host_messages_to_resend)
                .into_iter()
                .map(|(to, what)| LinkInput::Tell(to, what));
            let inputs = Vec::from_iter(host_messages_to_resend.chain(self.channels.inputs.drain()));
            inputs.into_iter().for_each(|input| self.accept_input(input));
        }
        self.run_rounds().await;
        self.collect(wait_for_local_work).await;
    }

    fn accept_input(&mut self, input: LinkInput) {
        let envelope = match input {
            LinkInput::Fault(fault) => return self.fault_injector.add(fault),
            LinkInput::Tell(name, message) => {
                self.root_checkpoint.host_messages.push((name.clone(), message.clone()));
                envelope(address::host(&name), HostedMsg::Told(message))
            }
            LinkInput::Command(command) => {
                self.root_checkpoint.commands.push(command.clone());
                envelope(address::runtime(), RuntimeMsg::Command(command))
            }
        };
        self.tree.post(envelope, &address::link());
    }

    /// Lets in what jobs have to say.
    pub(crate) async fn collect(&mut self, wait_for_local_work: bool) {
        while let Some((owner, output)) =
            self.job_pool.next(wait_for_local_work, self.wall_tick, &self.deadline_timer).await
        {
            self.deliver_job_output(&owner, output).await;
        }
    }

    async fn deliver_job_output(&mut self, owner: &Incarnation, output: JobOutput) {
        match output {
            JobOutput::Envelope(envelope) => self.tree.post(envelope, &address::worker()),
            JobOutput::Panicked(reason) => self.end(&owner.path, Ending::Failed(reason)).await,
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
        self.wall_tick().await;
    }

    /// Lets the time of a tick pass for timers, faults and deadlines alone.
    pub(crate) async fn wall_tick(&mut self) {
        self.wall_tick += 1;
        self.real_time_holds.retain(|(until, owner)| *until > self.wall_tick && !owner.has_ended());
        self.poll_late_turns().await;
        self.inject_due_faults();
        for (owner, timer) in self.timers.remove(&self.wall_tick).unwrap_or_default() {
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
        self.role == Role::Client || !self.real_time_holds.is_empty() || self.job_pool.is_on_network()
    }

    pub(crate) fn fault_injector(&self) -> &FaultInjector {
        &self.fault_injector
    }

    /// Whether nobody is behind, awaits a restart or is losing mail.
    fn is_steady(&self) -> bool {
        self.wall_tick >= self.unsteady_until && self.tree.nodes.values().all(|node| node.pending_turn.is_none())
    }

    fn post<M: Protocol>(&mut self, to: Address<M>, message: M) {
        self.tree.post(envelope(to, message), &address::clock());
    }

    fn emit(&mut self, event: Event) {
        self.stopwatch.on_event(&event, self.tick);
        match &event {
            Event::VisitorSpawned { .. } => self.fault_injector.note_spawn(self.tick),
            Event::ActorEscalated { .. } => self.is_report_due = true,
            Event::ActorRestarted { actor, .. } => *self.tree.restarts.entry(actor.as_str().into()).or_default() += 1,
            _ => {}
        }
        self.events.push(TimedEvent { tick: self.tick, event });
    }
}
