//! Starts and ends actors, one at a time. Children start in the order that they are asked for, and stop in reverse.
//!
//! The root's only supervisor is the scheduler, which copies the root's state at a commit. If the
//! root fails, the whole tree is restarted from that copy, and the host's inputs since then are sent again.
//! If the root has escalated, or has passed its restart limit, the runtime collapses instead.

use std::sync::Arc;

use ciborium::Value;
use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Outcome, Record};
use enfilade_messages::protocol::{ChildEvent, Lifecycle, RuntimeMsg};
use enfilade_messages::supervision::{ActorFailure, Ending, Policy};
use enfilade_messages::{Code, Problem};

use super::Scheduler;
use crate::LedgerInput;
use crate::kernel::{DynLogic, address, envelope};

/// A copy of the root actor from the last commit, and the inputs since then, from which the tree can be restarted.
pub(super) struct RootCheckpoint {
    root: Box<dyn DynLogic>,
    /// The commands that the host has sent since the copy was taken.
    pub commands: Vec<LedgerInput>,
    /// Whether the root has since been sent a tick that followed a published snapshot. A restart repeats that tick.
    pub has_ticked: bool,
    /// The messages that the host has since sent to its own actors, each with its recipient's name.
    pub host_messages: Vec<(Arc<str>, Value)>,
    /// Host messages that a restart has undone. `admit_inputs` sends them again, once their recipients are back.
    pub host_messages_to_resend: Vec<(Arc<str>, Value)>,
    /// The wall ticks of the root's recent restarts.
    restarts: Vec<u64>,
}

impl RootCheckpoint {
    pub(super) fn new(root: Box<dyn DynLogic>) -> Self {
        Self {
            root,
            commands: Vec::new(),
            has_ticked: false,
            host_messages: Vec::new(),
            host_messages_to_resend: Vec::new(),
            restarts: Vec::new(),
        }
    }

    /// Replaces the copy with a newer one, and forgets the inputs that the new copy already reflects.
    pub(super) fn renew(&mut self, root: Box<dyn DynLogic>) {
        self.root = root;
        self.has_ticked = false;
        self.commands.clear();
        self.host_messages.clear();
    }
}

impl Scheduler {
    /// Starts an actor, after stopping any that is at its path. `supervisor` is `None` only for the root.
    pub(super) async fn start_actor(
        &mut self,
        actor: ActorPath,
        logic: Box<dyn DynLogic>,
        supervisor: Option<ActorPath>,
    ) {
        self.stop(&actor).await;
        self.recorder.add(Record::Started { tick: self.tick, actor: actor.clone(), state: logic.encode() });
        self.tree.spawn_actor(&mut *self.executor, actor.clone(), logic, supervisor).await;
        self.has_tree_changed = true;
        self.run_lifecycle_turn(&actor, Lifecycle::Start).await;
    }

    /// Stops an actor in an orderly way, after a last turn if it wants one. Its supervisor is not told.
    pub(super) async fn stop(&mut self, actor: &ActorPath) {
        if let Some(node) = self.tree.nodes.get_mut(actor) {
            node.is_stopping = true;
            self.run_lifecycle_turn(actor, Lifecycle::Stop).await;
            self.end(actor, Ending::Stopped).await;
        }
    }

    /// Tells an actor that it has started or is about to stop, in a round of its own, if its protocol has a message for
    /// that. The turn is waited for, which keeps starts and stops in order.
    async fn run_lifecycle_turn(&mut self, actor: &ActorPath, lifecycle: Lifecycle) {
        // An actor that is late with a turn, or that has panicked, cannot take another.
        let Some(node) = self.tree.nodes.get_mut(actor) else { return };
        if node.pending_turn.is_some() || node.has_panicked {
            return;
        }
        if node.mailbox.post_lifecycle(lifecycle) {
            // This round is nested in the one whose effects are being applied. Recursive futures must be boxed.
            Box::pin(self.run_round(std::slice::from_ref(actor), true)).await;
        }
    }

    /// Ends an actor, after its children, and tells its supervisor how.
    pub(super) async fn end(&mut self, actor: &ActorPath, ending: Ending) {
        let Some(node) = self.tree.nodes.get(actor) else { return };
        // Marking the incarnation as ended comes first. That voids its timers, its jobs and its remaining effects.
        node.incarnation.end();
        let children = node.children.clone();
        if let Some(reason) = ending.failure() {
            tracing::info!(%actor, tick = self.tick, reason, "an actor failed");
            self.emit(Event::ActorFailed { actor: actor.name.to_string(), reason: reason.to_owned() });
        }
        for child in children.iter().rev() {
            Box::pin(self.stop(child)).await;
        }

        let Some(node) = self.tree.remove_actor(actor) else { return };
        if let Some(thread) = node.handle.kill() {
            self.report_abandoned(actor, thread);
        }
        if let Some(turn) = node.pending_turn {
            self.record_turn(actor, turn, Outcome::Lost);
        }
        self.recorder.add(Record::Ended { tick: self.tick, actor: actor.clone(), ending: ending.clone() });
        self.has_tree_changed = true;
        // Whoever stops an actor expects it to end, even by a failure in its last turn, and must not restart it.
        if node.is_stopping {
            return;
        }
        match node.supervisor {
            Some(supervisor) => self.tree.report(&supervisor, ChildEvent::Ended(actor.clone(), ending)),
            None => Box::pin(self.restart_root(ending)).await,
        }
    }

    /// Tells the host that a thread is stuck, and will not be waited for.
    pub(super) fn report_abandoned(&mut self, actor: &ActorPath, thread: String) {
        tracing::warn!(%actor, tick = self.tick, thread, "a thread is stuck in blocking code, and has been abandoned");
        self.emit(Event::ActorAbandoned { actor: actor.name.to_string(), thread });
    }

    /// Rolls the runtime back to its last commit after the root has ended, or else collapses it. The root's children
    /// have been stopped already, and the new root starts them again.
    async fn restart_root(&mut self, ending: Ending) {
        let root = address::runtime().path;
        let restart_limit = Policy::default().restart_limit;
        let reason = ending.failure().unwrap_or_default().to_owned();
        self.root_checkpoint.restarts.retain(|&wall_tick| self.wall_tick - wall_tick < restart_limit.ticks);
        // An escalation means that restarts lower down have not helped, and there is no supervisor above the root.
        let has_escalated = matches!(ending, Ending::Escalated(_));
        let is_over_limit = self.root_checkpoint.restarts.len() >= restart_limit.restarts as usize;
        if has_escalated || is_over_limit {
            self.is_report_due = true;
            self.collapse = Some(Problem::new(Code::Crashed, format!("the runtime gave up: {reason}")));
            return;
        }
        self.root_checkpoint.restarts.push(self.wall_tick);
        // The events since the last commit describe what is being undone, so the host must never see them. Those about
        // failures and restarts are still true.
        self.outputs.retain(|output| output.event().is_some_and(|timed| timed.event.is_supervision()));
        self.start_actor(root.clone(), self.root_checkpoint.root.copy(), None).await;
        self.emit(Event::ActorRestarted { actor: root.name.to_string(), reason });
        self.post(address::runtime(), RuntimeMsg::Start);
        if self.root_checkpoint.has_ticked {
            self.post(address::runtime(), RuntimeMsg::Tick { is_shown: true });
        }
        // The host's actors are not running again yet, so their messages must wait for the next `admit_inputs`.
        self.root_checkpoint.host_messages_to_resend.append(&mut self.root_checkpoint.host_messages);
        // If the root failed by itself, one of the commands may have caused that. They are then sent again but taken
        // out of the checkpoint, so that a poison command is retried only once.
        let commands = if matches!(ending, Ending::Failed(ActorFailure::Injected(_))) {
            self.root_checkpoint.commands.clone()
        } else {
            std::mem::take(&mut self.root_checkpoint.commands)
        };
        for command in commands {
            self.tree.post(envelope(address::runtime(), command.into()), &address::link());
        }
    }
}
