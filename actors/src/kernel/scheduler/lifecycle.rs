//! Starts and ends actors: one at a time, children in the order that they are asked for and then in reverse.
//!
//! The root has no supervisor but the scheduler, which keeps a copy of it from each time that a snapshot is published.
//! If it fails, the whole tree is started again from that copy, and what the host has asked since is asked again.

use std::sync::Arc;
use std::thread::Thread;

use ciborium::Value;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Outcome, Record};
use enfilade_messages::protocol::{ChildEvent, Lifecycle, RuntimeMsg};
use enfilade_messages::supervision::{Ending, Policy};
use enfilade_messages::{Code, Problem};

use super::Scheduler;
use crate::kernel::mailbox::envelope;
use crate::kernel::{DynLogic, address};

/// What the root is started again from.
pub(super) struct RootCheckpoint {
    root: Box<dyn DynLogic>,
    /// What it has been sent since.
    pub commands: Vec<Command>,
    pub has_ticked: bool,
    /// What the host's actors have been told since; and what they are to be told again, once they are back.
    pub host_messages: Vec<(Arc<str>, Value)>,
    pub host_messages_to_resend: Vec<(Arc<str>, Value)>,
    /// The wall ticks of its recent restarts.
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

    pub(super) fn renew(&mut self, root: Box<dyn DynLogic>) {
        self.root = root;
        self.has_ticked = false;
        self.commands.clear();
        self.host_messages.clear();
    }
}

impl Scheduler {
    pub(super) async fn start(&mut self, actor: ActorPath, logic: Box<dyn DynLogic>, supervisor: Option<ActorPath>) {
        self.stop(&actor).await;
        self.recorder.add(Record::Started { tick: self.tick, actor: actor.clone(), state: logic.encode() });
        self.tree.spawn_actor(actor.clone(), logic, supervisor).await;
        self.has_tree_changed = true;
        self.lifecycle(&actor, Lifecycle::Start).await;
    }

    pub(super) async fn stop(&mut self, actor: &ActorPath) {
        if let Some(node) = self.tree.nodes.get_mut(actor) {
            node.is_stopping = true;
            self.lifecycle(actor, Lifecycle::Stop).await;
            self.end(actor, Ending::Stopped).await;
        }
    }

    /// Gives an actor that wants one a turn to itself, and waits for that until its deadline.
    async fn lifecycle(&mut self, actor: &ActorPath, lifecycle: Lifecycle) {
        let idle = self.tree.nodes.get_mut(actor).filter(|node| node.pending_turn.is_none() && !node.has_panicked);
        if idle.is_some_and(|node| node.mailbox.as_dyn().lifecycle(lifecycle)) {
            Box::pin(self.run_round(std::slice::from_ref(actor), true)).await;
        }
    }

    /// Ends an actor, after its children, and tells its supervisor how.
    pub(super) async fn end(&mut self, actor: &ActorPath, ending: Ending) {
        let Some(node) = self.tree.nodes.get(actor) else { return };
        node.incarnation.end();
        let children = node.children.clone();
        if let Some(reason) = ending.failure() {
            tracing::info!(%actor, tick = self.tick, reason, "an actor failed");
            self.emit(Event::ActorFailed { actor: actor.name.to_string(), reason: reason.to_owned() });
        }
        for child in children.iter().rev() {
            Box::pin(self.stop(child)).await;
        }

        let Some(mut node) = self.tree.kill_actor(actor) else { return };
        let pending_turn = node.pending_turn.take();
        match pending_turn.as_ref().and_then(|_| node.incarnation.swap_thread(None)) {
            Some(thread) => self.abandon(actor, &thread),
            None => self.tree.reap(node.task),
        }
        pending_turn.into_iter().for_each(|pending_turn| self.record_turn(actor, pending_turn, Outcome::Lost));
        self.recorder.add(Record::Ended { tick: self.tick, actor: actor.clone(), ending: ending.clone() });
        self.has_tree_changed = true;
        match node.supervisor {
            _ if node.is_stopping => {}
            Some(supervisor) => self.tree.report(&supervisor, ChildEvent::Ended(actor.clone(), ending)),
            None => Box::pin(self.restart_root(ending)).await,
        }
    }

    pub(super) fn abandon(&mut self, actor: &ActorPath, thread: &Thread) {
        let thread = format!("{} ({:?})", thread.name().unwrap_or("unnamed"), thread.id());
        tracing::warn!(%actor, tick = self.tick, thread, "a thread is stuck in blocking code, and has been abandoned");
        self.emit(Event::ActorAbandoned { actor: actor.name.to_string(), thread });
    }

    async fn restart_root(&mut self, ending: Ending) {
        let root = address::runtime().path;
        let restart_limit = Policy::default().restart_limit;
        let reason = ending.failure().unwrap_or_default().to_owned();
        self.root_checkpoint.restarts.retain(|&wall_tick| self.wall_tick - wall_tick < restart_limit.ticks);
        if matches!(ending, Ending::Escalated(_))
            || self.root_checkpoint.restarts.len() >= restart_limit.restarts as usize
        {
            self.is_report_due = true;
            self.collapse = Some(Problem::new(Code::Crashed, format!("the runtime gave up: {reason}")));
            return;
        }
        self.root_checkpoint.restarts.push(self.wall_tick);
        // What has been undone has not happened. That actors failed, has.
        self.events.retain(|timed| timed.event.is_supervision());
        self.start(root.clone(), self.root_checkpoint.root.copy(), None).await;
        self.emit(Event::ActorRestarted { actor: root.name.to_string(), reason });
        self.post(address::runtime(), RuntimeMsg::Start);
        if self.root_checkpoint.has_ticked {
            self.post(address::runtime(), RuntimeMsg::Tick { is_shown: true });
        }
        self.root_checkpoint.host_messages_to_resend.append(&mut self.root_checkpoint.host_messages);
        // If it has failed by itself, one of them may be why, so they get one more chance and no third.
        let commands = match ending.is_injected() {
            true => self.root_checkpoint.commands.clone(),
            false => std::mem::take(&mut self.root_checkpoint.commands),
        };
        for command in commands {
            self.tree.post(envelope(address::runtime(), RuntimeMsg::Command(command)), &address::link());
        }
    }
}
