//! The supervision tree: each running actor, with its mailbox, its supervisor and its statistics. Mail is posted
//! through it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::id::ActorPath;
use enfilade_messages::protocol::ChildEvent;
use enfilade_messages::vitals::Vitals;

use super::pending_turn::PendingTurn;
use crate::executor::{ActorHandle, Executor};
use crate::faults::Injection;
use crate::kernel::{ActorRunner, DynLogic, DynMailbox, Envelope, Incarnation};

/// For how many wall ticks the deepest queue and the slowest turn are remembered.
const PEAK_WINDOW_WALL_TICKS: u64 = 120;

/// The scheduler's record of one running actor.
pub(super) struct ActorNode {
    pub incarnation: Incarnation,
    pub mailbox: Box<dyn DynMailbox>,
    pub supervisor: Option<ActorPath>,
    /// The children, in the order that they were first started. A failed child keeps its place until it is stopped.
    pub children: Vec<ActorPath>,
    /// The turn that the actor has been given and has not finished. If there is one between rounds, the actor is late.
    pub pending_turn: Option<PendingTurn>,
    /// A fault to inject into the actor's next turn. The actor takes that turn even if it has no mail.
    pub injection: Option<Injection>,
    /// An injected fault drops the actor's mail until this wall tick.
    pub drop_mail_until: u64,
    /// Whether the actor is being stopped on purpose. If so, its supervisor is not told how it ends.
    pub is_stopping: bool,
    /// Whether the actor has panicked in this round, and has not yet been removed from the tree.
    pub has_panicked: bool,
    pub handle: Box<dyn ActorHandle>,
    /// An exponential moving average of the durations of turns.
    mean_turn: Duration,
    slowest_turn: Peak<Duration>,
    /// The most messages in one turn.
    deepest: Peak<usize>,
}

/// The largest recent value of a statistic.
#[derive(Default)]
struct Peak<T> {
    value: T,
    /// When the value was seen.
    wall_tick: u64,
}

impl<T: PartialOrd> Peak<T> {
    /// Takes `value` as the peak if it is at least as large, or if the old peak has expired.
    fn update(&mut self, value: T, wall_tick: u64) {
        if value >= self.value || wall_tick - self.wall_tick > PEAK_WINDOW_WALL_TICKS {
            *self = Self { value, wall_tick };
        }
    }
}

impl ActorNode {
    /// Updates the statistics after a turn that handled `depth` messages.
    pub(super) fn note_turn(&mut self, depth: usize, duration: Duration, wall_tick: u64) {
        self.mean_turn = if self.mean_turn.is_zero() { duration } else { (self.mean_turn * 15 + duration) / 16 };
        self.slowest_turn.update(duration, wall_tick);
        self.deepest.update(depth, wall_tick);
    }
}

#[derive(Default)]
pub(super) struct ActorTree {
    pub nodes: BTreeMap<ActorPath, ActorNode>,
    /// The actors that are to have a turn in the next round.
    pub ready: BTreeSet<ActorPath>,
    /// How often each actor has been restarted. The key is the name alone, so a count spans generations.
    pub restarts: BTreeMap<Arc<str>, u32>,
}

impl ActorTree {
    /// Whether an actor is running, and is not in the middle of a turn.
    pub(super) fn is_idle(&self, path: &ActorPath) -> bool {
        self.nodes.get(path).is_some_and(|node| node.pending_turn.is_none())
    }

    /// Puts a message in its recipient's mailbox, for the next round. It is dropped if no actor is at that path.
    pub(super) fn post(&mut self, envelope: Envelope, from: &ActorPath) {
        let Some(node) = self.nodes.get_mut(&envelope.to) else {
            return tracing::debug!(%from, to = %envelope.to, "mail for nobody");
        };
        self.ready.insert(envelope.to.clone());
        envelope.post(&mut *node.mailbox, from);
    }

    /// Puts an event about a child in its supervisor's mailbox, for the next round.
    pub(super) fn report(&mut self, supervisor: &ActorPath, event: ChildEvent) {
        if let Some(node) = self.nodes.get_mut(supervisor) {
            node.mailbox.report(event);
            self.ready.insert(supervisor.clone());
        }
    }

    /// Spawns an actor at a path that is free.
    pub(super) async fn spawn_actor(
        &mut self,
        executor: &mut dyn Executor,
        path: ActorPath,
        logic: Box<dyn DynLogic>,
        supervisor: Option<ActorPath>,
    ) {
        let incarnation = Incarnation::new(path.clone());
        let mailbox = logic.new_mailbox();
        let handle = executor.start_actor(ActorRunner::new(path.clone(), logic)).await;
        // A restarted child is in its parent's list already, and keeps its place there.
        if let Some(parent) = supervisor.as_ref().and_then(|supervisor| self.nodes.get_mut(supervisor))
            && !parent.children.contains(&path)
        {
            parent.children.push(path.clone());
        }
        let node = ActorNode {
            incarnation,
            mailbox,
            supervisor,
            children: Vec::new(),
            pending_turn: None,
            injection: None,
            drop_mail_until: 0,
            is_stopping: false,
            has_panicked: false,
            handle,
            mean_turn: Duration::ZERO,
            slowest_turn: Default::default(),
            deepest: Default::default(),
        };
        self.nodes.insert(path, node);
    }

    /// Removes an actor from the tree, and returns its node. Its children must have been ended first.
    pub(super) fn remove_actor(&mut self, path: &ActorPath) -> Option<ActorNode> {
        self.ready.remove(path);
        self.nodes.remove(path)
    }

    pub(super) fn remove_child(&mut self, supervisor: &ActorPath, child: &ActorPath) {
        if let Some(node) = self.nodes.get_mut(supervisor) {
            node.children.retain(|other| other != child);
        }
    }

    /// The statistics of `root` and all its descendants, in depth-first order.
    pub(super) fn vitals(&mut self, root: ActorPath, wall_tick: u64) -> Vec<Vitals> {
        let mut all = Vec::with_capacity(self.nodes.len());
        let mut pending = vec![(root, 0)];
        while let Some((path, level)) = pending.pop() {
            let Some(node) = self.nodes.get_mut(&path) else { continue };
            pending.extend(node.children.iter().rev().map(|child| (child.clone(), level + 1)));
            let mut vitals = Vitals::new(path, level);
            vitals.queued = node.mailbox.depth();
            vitals.deepest = node.deepest.value;
            vitals.mean_turn = node.mean_turn;
            vitals.slowest_turn = node.slowest_turn.value;
            vitals.restarts = self.restarts.get(&vitals.actor.name).copied().unwrap_or(0);
            vitals.behind = node.pending_turn.as_ref().map(|pending_turn| wall_tick - pending_turn.wall_tick);
            all.push(vitals);
        }
        all
    }
}

impl Drop for ActorTree {
    /// Ending the incarnations cancels their jobs.
    fn drop(&mut self) {
        for node in self.nodes.values() {
            node.incarnation.end();
        }
    }
}
