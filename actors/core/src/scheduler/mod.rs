//! The scheduler, which runs ticks and is the only path between the actors and the outside.
//!
//! A runtime drives the scheduler through the methods in [`steps`]. Each tick has three phases:
//!
//! 1. [`Scheduler::admit_inputs`] delivers what the host has sent, and what background jobs have produced.
//! 2. [`Scheduler::run_tick`] sends the root actor its tick and fires the timers. While the clock is paused,
//!    [`Scheduler::run_wall_tick`] is called instead, and the root is sent no tick.
//! 3. [`Scheduler::publish`] commits everything since the last commit. Only then are events released to the host, and
//!    that is the point which the whole tree is rolled back to if its root fails.
//!
//! Each call posts some mail and then runs [rounds] until no mail is left. In a round, every actor that has mail takes
//! one turn, in which it handles all of that mail. What is sent in one round arrives in the next, sorted by sender, so
//! the order of messages never depends on where or how fast the [executor](crate::executor) runs the turns.
//! [`lifecycle`] starts and stops actors, and [`commit`] publishes each tick.
//!
//! There are two counts of time. A *tick* is a step of the simulation, and is what actors and logs see. A *wall tick*
//! is counted whether or not the clock is paused, and drives timers, backoffs and deadlines.

mod commit;
mod effects;
mod job_pool;
mod lifecycle;
mod pending_turn;
mod rounds;
mod steps;
mod stopwatch;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::Problem;
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::ActorPath;
use enfilade_messages::protocol::{ChildEvent, HostedMsg, Message, RuntimeMsg};
use enfilade_messages::supervision::{ActorFailure, Ending};
use job_pool::{JobOutput, JobPool};
use lifecycle::RootCheckpoint;
use rounds::STEPPED_HANG_FACTOR;
use stopwatch::Stopwatch;
use tree::ActorTree;

use crate::audit::Auditor;
use crate::executor::{BoxFuture, Executor};
use crate::faults::FaultInjector;
use crate::jobs::JobSources;
use crate::journal::{Journal, Recorder};
use crate::kernel::address::{self, Address};
use crate::kernel::{ActorCode, DynLogic, Envelope, Incarnation, envelope};
use crate::ledger::Ledger;
use crate::runtime::{LinkChannels, LinkInput, stopped};
use crate::store::DefaultStore;
use crate::{Link, Options, Output, Pace, Role};

/// What happens when a timer fires.
enum Timer {
    /// The message is delivered.
    Envelope(Envelope),
    /// The timer's owner is told that this child's backoff is over.
    Backoff(ActorPath),
}

/// An actor's request that a stepped clock run no faster than real time for a while.
struct RealTimeHold {
    /// The wall tick at which the request expires.
    until: u64,
    owner: Incarnation,
}

/// Runs one tree of actors, for a runtime.
pub struct Scheduler {
    /// The number of ticks begun so far.
    tick: u64,
    /// Like `tick`, but it also advances while the clock is paused.
    wall_tick: u64,
    pace: Pace,
    role: Role,
    /// How long a turn may take in real time before its actor counts as hung.
    hang_secs: f64,
    tree: ActorTree,
    actor_code: ActorCode,
    /// The timers by the wall tick at which they fire, each with the incarnation that set it.
    timers: BTreeMap<u64, Vec<(Incarnation, Timer)>>,
    real_time_holds: Vec<RealTimeHold>,
    /// The wall tick by which every backoff is over, and every dropped message has been sent again.
    unsteady_until: u64,
    job_pool: JobPool,
    executor: Box<dyn Executor>,
    fault_injector: FaultInjector,
    auditor: Option<Auditor>,
    recorder: Recorder,
    stopwatch: Stopwatch,
    channels: LinkChannels,
    /// Events and messages to a cluster node, which are held back until the snapshot that shows them is published.
    outputs: Vec<Output>,
    /// Whether the publisher has produced a snapshot since the last call of `publish` ended.
    has_new_snapshot: bool,
    /// Whether the last call of `publish` got a snapshot. The root is told, so that it does not run ahead of what the
    /// host has seen.
    was_published: bool,
    /// Whether the next `publish` is to write the log of the last minute to the reports folder.
    is_report_due: bool,
    /// Whether an actor has started or ended since the shared vitals were last updated.
    has_tree_changed: bool,
    root_checkpoint: RootCheckpoint,
    /// The fatal error that has stopped the runtime, if there has been one.
    collapse: Option<Problem>,
    /// Whether an orderly shutdown has begun.
    has_finished: bool,
}

impl Drop for Scheduler {
    /// Nothing supervises the scheduler. If it is dropped without a shutdown, this wakes those who wait for a snapshot.
    fn drop(&mut self) {
        if !self.has_finished {
            self.channels.shared_status.collapse.get_or_init(stopped);
            self.channels.shared_status.published.notify(usize::MAX);
        }
    }
}

impl Scheduler {
    /// Starts the root actor, and runs until the tree has come to rest. The options must have been validated.
    ///
    /// Without a `journal`, nothing is recorded. With `lag`, each output of a job is followed by a random delay of a
    /// few ticks; the test kit uses that to vary the timing of loads.
    pub fn start(
        options: Options,
        executor: Box<dyn Executor>,
        journal: Option<Box<dyn Journal>>,
        lag: Option<fastrand::Rng>,
    ) -> BoxFuture<'static, (Self, Link)> {
        let (link, channels) = Link::new();
        link.set_paused(options.start_paused);
        let root: Box<dyn DynLogic> = Box::new(Ledger::new(&options));
        let hang_secs = options.rules.supervision.hang_seconds;
        let max_job_silence_secs = options.rules.loading.watchdog_seconds.max(hang_secs * STEPPED_HANG_FACTOR);
        let actor_code = options.actor_code();
        let store = options.store.unwrap_or_else(|| Arc::new(DefaultStore::default()));
        let sources = JobSources { library: options.library, pool: options.pool, store };
        let mut scheduler = Self {
            tick: 0,
            wall_tick: 0,
            pace: options.pace,
            role: options.role,
            hang_secs,
            executor,
            recorder: Recorder::new(journal, root.copy()),
            tree: ActorTree::default(),
            actor_code,
            timers: BTreeMap::new(),
            real_time_holds: Vec::new(),
            unsteady_until: 0,
            auditor: (options.is_audited || options.chaos.is_some()).then(|| Auditor::new(options.chaos)),
            fault_injector: FaultInjector::new(options.faults, options.chaos, options.rules),
            job_pool: JobPool::new(sources, lag, max_job_silence_secs),
            stopwatch: Stopwatch::default(),
            channels,
            outputs: Vec::new(),
            has_new_snapshot: false,
            was_published: true,
            is_report_due: false,
            has_tree_changed: true,
            root_checkpoint: RootCheckpoint::new(root.copy()),
            collapse: None,
            has_finished: false,
        };
        Box::pin(async move {
            // The root gets no `Started` record, since the recorder has opened the log with a checkpoint of it.
            scheduler.tree.spawn_actor(&mut *scheduler.executor, address::runtime().path, root, None).await;
            scheduler.post(address::runtime(), RuntimeMsg::Start);
            scheduler.run_rounds().await;
            (scheduler, link)
        })
    }

    /// Delivers the host's inputs and the jobs' outputs, between ticks. With `wait_for_local_work`, this also waits for
    /// all that local jobs have yet to send, so that their speed cannot show in the simulation.
    async fn admit_inputs(&mut self, wait_for_local_work: bool) {
        // While the root is late with a turn, inputs stay in the link's queue. That queue is bounded, so the host gets
        // backpressure, where a mailbox would overflow.
        if self.tree.is_idle(&address::runtime().path) {
            // Messages that a restart of the root has undone are older than any in the queue, so they go first.
            let to_resend = std::mem::take(&mut self.root_checkpoint.host_messages_to_resend);
            let to_resend = to_resend.into_iter().map(|(name, message)| LinkInput::Tell(name, message));
            let inputs = Vec::from_iter(to_resend.chain(self.channels.inputs.drain()));
            for input in inputs {
                self.accept_input(input);
            }
        }
        self.run_rounds().await;
        self.collect_job_outputs(wait_for_local_work).await;
    }

    /// Posts one input from the host, and keeps a copy to send again if the root is rolled back.
    fn accept_input(&mut self, input: LinkInput) {
        let envelope = match input {
            LinkInput::Fault(fault) => return self.fault_injector.add(fault),
            LinkInput::Tell(name, message) => {
                self.root_checkpoint.host_messages.push((name.clone(), message.clone()));
                envelope(address::host(&name), HostedMsg::Told(message))
            }
            LinkInput::Ledger(command) => {
                self.root_checkpoint.commands.push(command.clone());
                envelope(address::runtime(), command.into())
            }
        };
        self.tree.post(envelope, &address::link());
    }

    /// Delivers the jobs' outputs one at a time. The mail that each causes is handled before the next is taken.
    async fn collect_job_outputs(&mut self, wait_for_local_work: bool) {
        while let Some((owner, output)) = self.job_pool.next(wait_for_local_work, self.wall_tick, &*self.executor).await
        {
            self.deliver_job_output(&owner, output).await;
        }
    }

    async fn deliver_job_output(&mut self, owner: &Incarnation, output: JobOutput) {
        match output {
            JobOutput::Envelope(envelope) => self.tree.post(envelope, &address::worker()),
            // A job's panic counts as a failure of the actor that started the job.
            JobOutput::Panicked(reason) => {
                self.end(&owner.path, Ending::Failed(ActorFailure::Unprovoked(reason))).await
            }
        }
        self.run_rounds().await;
    }

    /// Runs one tick of the simulation.
    async fn run_tick(&mut self) {
        self.tick += 1;
        // A root that is late with a turn misses this tick, so that ticks do not pile up in its mailbox.
        if self.tree.is_idle(&address::runtime().path) {
            self.root_checkpoint.has_ticked |= self.was_published;
            self.post(address::runtime(), RuntimeMsg::Tick { is_shown: self.was_published });
        }
        self.run_wall_tick().await;
    }

    /// Advances deadlines, faults and timers by one tick's time, and delivers all the mail that is then waiting.
    async fn run_wall_tick(&mut self) {
        self.wall_tick += 1;
        self.real_time_holds.retain(|hold| hold.until > self.wall_tick && !hold.owner.has_ended());
        // Late turns come first, so that an actor that has just caught up counts as idle when faults are dealt.
        self.poll_late_turns().await;
        self.inject_due_faults();
        for (owner, timer) in self.timers.remove(&self.wall_tick).unwrap_or_default() {
            // A timer is void once the incarnation that set it has ended.
            if owner.has_ended() {
                continue;
            }
            match timer {
                Timer::Envelope(envelope) => self.tree.post(envelope, &owner.path),
                Timer::Backoff(child) => self.tree.report(&owner.path, ChildEvent::Due(child)),
            }
        }
        self.run_rounds().await;
    }

    /// Whether no actor is late with a turn, is waiting to be restarted or is having its mail dropped.
    fn is_steady(&self) -> bool {
        self.wall_tick >= self.unsteady_until && self.tree.nodes.values().all(|node| node.pending_turn.is_none())
    }

    /// Posts a message whose sender is the clock.
    fn post<M: Message>(&mut self, to: Address<M>, message: M) {
        self.tree.post(envelope(to, message), &address::clock());
    }

    /// Queues an event for the next commit, and updates the scheduler's own state that depends on events.
    fn emit(&mut self, event: Event) {
        self.stopwatch.on_event(&event, self.tick, || self.executor.uptime());
        match &event {
            Event::VisitorSpawned { .. } => self.fault_injector.note_spawn(self.tick),
            Event::ActorEscalated { .. } => self.is_report_due = true,
            Event::ActorRestarted { actor, .. } => *self.tree.restarts.entry(actor.as_str().into()).or_default() += 1,
            _ => {}
        }
        self.outputs.push(Output::Event(TimedEvent { tick: self.tick, event }));
    }
}
