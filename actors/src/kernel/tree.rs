//! Who is running, under whom.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::id::ActorPath;
use enfilade_messages::protocol::ChildEvent;
use enfilade_messages::vitals::Vitals;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::task::JoinHandle;

use super::DynLogic;
use super::incarnation::Incarnation;
use super::mailbox::{AnyMailbox, Envelope};
use super::scheduler::PendingTurn;
use crate::faults::Injection;

/// For how many wall ticks the deepest queue and the slowest turn are remembered.
const PEAK_WINDOW_WALL_TICKS: u64 = 120;

pub(super) struct ActorNode {
    pub incarnation: Incarnation,
    pub mailbox: AnyMailbox,
    pub supervisor: Option<ActorPath>,
    /// In order of first starting. One that has failed keeps its place until it is stopped.
    pub children: Vec<ActorPath>,
    /// The turn that it has been handed and has not answered. Between rounds, it is one that has been left behind.
    pub pending_turn: Option<PendingTurn>,
    /// A fault that is to strike its next turn, which it has even with no mail.
    pub injection: Option<Injection>,
    /// The wall tick from which its mail is no longer dropped.
    pub drop_mail_until: u64,
    /// Whether it is being stopped, after which how it ends is no news to its supervisor.
    pub is_stopping: bool,
    /// Whether it has panicked in this round, and has yet to be felled.
    pub has_panicked: bool,
    pub task: JoinHandle<()>,
    cell: ActorCell,
    mean_turn: Duration,
    /// Each with the wall tick at which it was seen.
    slowest_turn: (Duration, u64),
    deepest: (usize, u64),
}

impl ActorNode {
    pub(super) fn note_turn(&mut self, depth: usize, took: Duration, wall_tick: u64) {
        fn note_peak<T: PartialOrd>(peak: &mut (T, u64), now: T, wall_tick: u64) {
            if now >= peak.0 || wall_tick - peak.1 > PEAK_WINDOW_WALL_TICKS {
                *peak = (now, wall_tick);
            }
        }
        self.mean_turn = if self.mean_turn.is_zero() { took } else { (self.mean_turn * 15 + took) / 16 };
        note_peak(&mut self.slowest_turn, took, wall_tick);
        note_peak(&mut self.deepest, depth, wall_tick);
    }
}

pub(super) struct ActorTree {
    pub nodes: BTreeMap<ActorPath, ActorNode>,
    /// Those who are to have a turn in the next round.
    pub ready: BTreeSet<ActorPath>,
    /// By name.
    pub restarts: BTreeMap<Arc<str>, u32>,
    shell_parent: ActorRef<()>,
    /// The shell parent's, and those of ended actors that may still be winding up.
    tasks: Vec<JoinHandle<()>>,
}

impl ActorTree {
    pub(super) async fn new() -> Self {
        let (shell_parent, task) = Actor::spawn(None, ShellParent, ()).await.expect("the warden cannot fail to start");
        Self {
            nodes: BTreeMap::new(),
            ready: BTreeSet::new(),
            restarts: BTreeMap::new(),
            shell_parent,
            tasks: vec![task],
        }
    }

    /// Whether an actor is running, and is not behind with a turn.
    pub(super) fn is_idle(&self, path: &ActorPath) -> bool {
        self.nodes.get(path).is_some_and(|node| node.pending_turn.is_none())
    }

    pub(super) fn post(&mut self, envelope: Envelope, from: &ActorPath) {
        let Some(node) = self.nodes.get_mut(&envelope.to) else {
            return tracing::debug!(%from, to = %envelope.to, "mail for nobody");
        };
        self.ready.insert(envelope.to.clone());
        envelope.post(&mut node.mailbox, from);
    }

    pub(super) fn report(&mut self, supervisor: &ActorPath, event: ChildEvent) {
        if let Some(node) = self.nodes.get_mut(supervisor) {
            node.mailbox.as_dyn().report(event);
            self.ready.insert(supervisor.clone());
        }
    }

    /// Spawns an actor at a path that is free.
    pub(super) async fn spawn_actor(
        &mut self,
        path: ActorPath,
        logic: Box<dyn DynLogic>,
        supervisor: Option<ActorPath>,
    ) {
        let incarnation = Incarnation::new(path.clone());
        let (mailbox, cell, task) = logic.spawn(incarnation.clone(), self.shell_parent.get_cell()).await;
        if let Some(parent) = supervisor.as_ref().and_then(|supervisor| self.nodes.get_mut(supervisor)) {
            parent.children.extend((!parent.children.contains(&path)).then(|| path.clone()));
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
            task,
            cell,
            mean_turn: Duration::ZERO,
            slowest_turn: Default::default(),
            deepest: Default::default(),
        };
        self.nodes.insert(path, node);
    }

    /// Kills an actor whose children have gone, and gives what is left of it.
    pub(super) fn kill_actor(&mut self, path: &ActorPath) -> Option<ActorNode> {
        let node = self.nodes.remove(path)?;
        node.cell.kill();
        self.ready.remove(path);
        Some(node)
    }

    pub(super) fn disown(&mut self, supervisor: &ActorPath, child: &ActorPath) {
        self.nodes.get_mut(supervisor).into_iter().for_each(|node| node.children.retain(|other| other != child));
    }

    /// Keeps the task of a felled actor, to be waited for at the end.
    pub(super) fn reap(&mut self, task: JoinHandle<()>) {
        self.tasks.retain(|task| !task.is_finished());
        self.tasks.push(task);
    }

    /// Waits for every task to end, once every actor has been felled.
    pub(super) async fn clear(&mut self) {
        self.shell_parent.kill();
        while let Some(task) = self.tasks.pop() {
            _ = task.await;
        }
    }

    /// How everybody from `root` down is doing.
    pub(super) fn vitals(&mut self, root: ActorPath, wall_tick: u64) -> Vec<Vitals> {
        let mut all = Vec::with_capacity(self.nodes.len());
        let mut pending = vec![(root, 0)];
        while let Some((path, level)) = pending.pop() {
            let Some(node) = self.nodes.get_mut(&path) else { continue };
            pending.extend(node.children.iter().rev().map(|child| (child.clone(), level + 1)));
            let mut vitals = Vitals::new(path, level);
            vitals.queued = node.mailbox.as_dyn().depth();
            vitals.deepest = node.deepest.0;
            vitals.mean_turn = node.mean_turn;
            vitals.slowest_turn = node.slowest_turn.0;
            vitals.restarts = self.restarts.get(&vitals.actor.name).copied().unwrap_or(0);
            vitals.behind = node.pending_turn.as_ref().map(|pending_turn| wall_tick - pending_turn.wall_tick);
            all.push(vitals);
        }
        all
    }
}

impl Drop for ActorTree {
    /// A ractor actor outlives its last reference, so each must be told.
    fn drop(&mut self) {
        for node in self.nodes.values() {
            node.incarnation.end();
            node.cell.kill();
        }
        self.shell_parent.kill();
    }
}

/// The ractor supervisor of every shell. It only outlives them; their own supervisors decide what follows a death.
struct ShellParent;

impl Actor for ShellParent {
    type Msg = ();
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<()>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<()>,
        _: SupervisionEvent,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        Ok(())
    }
}
