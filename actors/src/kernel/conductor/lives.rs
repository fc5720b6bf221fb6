//! Starts and ends actors: one at a time, children in the order that they are asked for and then in reverse.
//!
//! The root has no supervisor but the conductor, which keeps a copy of it from each time that a snapshot is published.
//! If it fails, the whole tree is started again from that copy, and what the host has asked since is asked again.

use std::sync::Arc;
use std::thread::Thread;

use ciborium::Value;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Outcome, Record};
use enfilade_messages::protocol::{ChildNews, Cue, RuntimeMsg};
use enfilade_messages::supervision::{Ending, Policy};
use enfilade_messages::{Code, Problem};

use super::Conductor;
use crate::kernel::mailbox::letter;
use crate::kernel::{Seed, address};

/// What the root is started again from.
pub(super) struct Keepsake {
    root: Box<dyn Seed>,
    /// What it has been sent since.
    pub commands: Vec<Command>,
    pub has_ticked: bool,
    /// What the host's actors have been told since; and what they are to be told again, once they are back.
    pub told: Vec<(Arc<str>, Value)>,
    pub untold: Vec<(Arc<str>, Value)>,
    /// The beats of its recent restarts.
    restarts: Vec<u64>,
}

impl Keepsake {
    pub(super) fn new(root: Box<dyn Seed>) -> Self {
        Self {
            root,
            commands: Vec::new(),
            has_ticked: false,
            told: Vec::new(),
            untold: Vec::new(),
            restarts: Vec::new(),
        }
    }

    pub(super) fn renew(&mut self, root: Box<dyn Seed>) {
        self.root = root;
        self.has_ticked = false;
        self.commands.clear();
        self.told.clear();
    }
}

impl Conductor {
    pub(super) async fn start(&mut self, actor: ActorPath, seed: Box<dyn Seed>, supervisor: Option<ActorPath>) {
        self.stop(&actor).await;
        self.recorder.add(Record::Started { tick: self.tick, actor: actor.clone(), state: seed.encode() });
        self.tree.plant(actor.clone(), seed, supervisor).await;
        self.has_tree_changed = true;
        self.cue(&actor, Cue::Start).await;
    }

    pub(super) async fn stop(&mut self, actor: &ActorPath) {
        if let Some(node) = self.tree.nodes.get_mut(actor) {
            node.is_leaving = true;
            self.cue(actor, Cue::Stop).await;
            self.end(actor, Ending::Stopped).await;
        }
    }

    /// Gives an actor that wants one a turn to itself, and waits for that until its deadline.
    async fn cue(&mut self, actor: &ActorPath, cue: Cue) {
        let idle = self.tree.nodes.get_mut(actor).filter(|node| node.flight.is_none() && !node.is_dead);
        if idle.is_some_and(|node| node.slot.open().cue(cue)) {
            Box::pin(self.run_round(std::slice::from_ref(actor), true)).await;
        }
    }

    /// Ends an actor, after its children, and tells its supervisor how.
    pub(super) async fn end(&mut self, actor: &ActorPath, ending: Ending) {
        let Some(node) = self.tree.nodes.get(actor) else { return };
        node.life.end();
        let children = node.children.clone();
        if let Some(reason) = ending.failure() {
            tracing::info!(%actor, tick = self.tick, reason, "an actor failed");
            self.emit(Event::ActorFailed { actor: actor.name.to_string(), reason: reason.to_owned() });
        }
        for child in children.iter().rev() {
            Box::pin(self.stop(child)).await;
        }

        let Some(mut node) = self.tree.fell(actor) else { return };
        let flight = node.flight.take();
        match flight.as_ref().and_then(|_| node.life.swap_thread(None)) {
            Some(thread) => self.abandon(actor, &thread),
            None => self.tree.bury(node.task),
        }
        flight.into_iter().for_each(|flight| self.record_turn(actor, flight, Outcome::Lost));
        self.recorder.add(Record::Ended { tick: self.tick, actor: actor.clone(), ending: ending.clone() });
        self.has_tree_changed = true;
        match node.supervisor {
            _ if node.is_leaving => {}
            Some(supervisor) => self.tree.report(&supervisor, ChildNews::Ended(actor.clone(), ending)),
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
        let allowance = Policy::default().allowance;
        let reason = ending.failure().unwrap_or_default().to_owned();
        self.keepsake.restarts.retain(|&beat| self.beat - beat < allowance.ticks);
        if matches!(ending, Ending::Escalated(_)) || self.keepsake.restarts.len() >= allowance.restarts as usize {
            self.owes_report = true;
            self.collapse = Some(Problem::new(Code::Crashed, format!("the runtime gave up: {reason}")));
            return;
        }
        self.keepsake.restarts.push(self.beat);
        // What has been undone has not happened. That actors failed, has.
        self.events.retain(|timed| timed.event.is_supervision());
        self.start(root.clone(), self.keepsake.root.copy(), None).await;
        self.emit(Event::ActorRestarted { actor: root.name.to_string(), reason });
        self.post(address::runtime(), RuntimeMsg::Start);
        if self.keepsake.has_ticked {
            self.post(address::runtime(), RuntimeMsg::Tick { is_shown: true });
        }
        self.keepsake.untold.append(&mut self.keepsake.told);
        // If it has failed by itself, one of them may be why, so they get one more chance and no third.
        let commands = match ending.is_injected() {
            true => self.keepsake.commands.clone(),
            false => std::mem::take(&mut self.keepsake.commands),
        };
        for command in commands {
            self.tree.post(letter(address::runtime(), RuntimeMsg::Command(command)), &address::link());
        }
    }
}
