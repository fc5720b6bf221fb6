//! All that a subsystem can do.

use std::sync::Arc;

use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::supervision::Ending;
use serde::Serialize;

use super::address::Address;
use super::job::{Job, Work};
use super::mailbox::{Envelope, Protocol, envelope};
use super::{DynLogic, Logic};
use crate::component::Repertoire;
use crate::host::Handlers;

/// What is the same for every turn of a round.
#[derive(Clone)]
pub(crate) struct TurnContext {
    /// The number of ticks begun so far.
    pub tick: u64,
    /// The code of the host's actors, which cannot be part of anybody's state.
    pub handlers: Handlers,
    /// And that of objects' components.
    pub repertoire: Repertoire,
}

/// Something that an actor has asked for.
pub(crate) enum Effect {
    Send(Envelope),
    SendAfter(u64, Envelope),
    Start(ActorPath, Box<dyn DynLogic>),
    Stop(ActorPath),
    BackOff(u64, ActorPath),
    Offload(Work),
    KeepTime(u64),
    Emit(Event),
    Publish(Arc<Snapshot>),
    End(Ending),
}

/// Collects an actor's effects during one turn. None is carried out unless the turn ends well and in time, so an actor
/// that has been replaced can do no harm, however late it wakes.
pub(crate) struct Outbox {
    pub turn_context: TurnContext,
    pub effects: Vec<Effect>,
    /// A serialised account of the latest effects.
    effect_bytes: Vec<u8>,
}

impl Outbox {
    pub(crate) fn new(turn_context: TurnContext) -> Self {
        Self { turn_context, effects: Vec::new(), effect_bytes: Vec::with_capacity(512) }
    }

    /// The number of ticks begun so far.
    pub(crate) fn tick(&self) -> u64 {
        self.turn_context.tick
    }

    /// Delivers a message in the next round. It is lost if nobody is at the address.
    pub(crate) fn send<M: Protocol>(&mut self, to: Address<M>, message: M) {
        self.note_effect(("send", &to.path, &message));
        self.effects.push(Effect::Send(envelope(to, message)));
    }

    /// Delivers a message at the start of a later tick, unless the sender has ended by then. Timers run on while a
    /// real-time clock is held.
    pub(crate) fn send_after<M: Protocol>(&mut self, ticks: u64, to: Address<M>, message: M) {
        self.note_effect(("after", ticks, &to.path, &message));
        self.effects.push(Effect::SendAfter(ticks.max(1), envelope(to, message)));
    }

    /// Starts a child, in place of any actor at its address. Children start in the order that they are asked for.
    pub(crate) fn start<L: Logic>(&mut self, at: Address<L::Message>, logic: L) {
        self.note_effect(("start", &at.path, &logic));
        self.effects.push(Effect::Start(at.path, Box::new(logic)));
    }

    /// Stops a child, and all below it.
    pub(crate) fn stop(&mut self, child: ActorPath) {
        self.note_effect(("stop", &child));
        self.effects.push(Effect::Stop(child));
    }

    /// Has this actor told, after so many ticks, that a child is due to be restarted.
    pub(super) fn back_off(&mut self, ticks: u64, child: ActorPath) {
        self.note_effect(("back off", ticks, &child));
        self.effects.push(Effect::BackOff(ticks, child));
    }

    /// Runs slow work on a thread of its own. It is cancelled if this actor ends.
    pub(crate) fn offload(&mut self, work: impl FnOnce(&Job) + Send + 'static) {
        self.note_effect("offload");
        self.effects.push(Effect::Offload(Box::new(work)));
    }

    /// Holds a stepped clock to real time for so many ticks, because a server is being given time to recover.
    pub(crate) fn keep_time(&mut self, ticks: u64) {
        self.note_effect(("keep time", ticks));
        self.effects.push(Effect::KeepTime(ticks));
    }

    /// Tells the host.
    pub(crate) fn emit(&mut self, event: Event) {
        self.note_effect(("emit", &event));
        self.effects.push(Effect::Emit(event));
    }

    /// Whether the host has been told anything in this turn.
    pub(crate) fn has_emitted(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Emit(_)))
    }

    /// Replaces the snapshot.
    pub(crate) fn publish(&mut self, snapshot: Snapshot) {
        self.note_effect("publish");
        self.effects.push(Effect::Publish(Arc::new(snapshot)));
    }

    /// Ends this actor, so that its supervisor must decide. Nothing that it asks for after this is done.
    pub(crate) fn end(&mut self, ending: Ending) {
        self.note_effect(("end", &ending));
        self.effects.push(Effect::End(ending));
    }

    /// A checksum of the effects since the last.
    pub(super) fn take_checksum(&mut self) -> u32 {
        let checksum = crc32fast::hash(&self.effect_bytes);
        self.effect_bytes.clear();
        checksum
    }

    fn note_effect(&mut self, entry: impl Serialize) {
        postcard::to_io(&entry, &mut self.effect_bytes).expect("messages are plain data");
    }
}
