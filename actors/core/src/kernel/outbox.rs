//! The outbox, in which an actor lists the effects that it wants. It is an actor's only way to affect anything. The
//! outbox also checksums the effects, for the log.

use std::any::Any;
use std::sync::Arc;

use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::protocol::{Message, NodeEvent};
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::supervision::Ending;
use serde::Serialize;

use super::address::Address;
use super::mailbox::{Envelope, envelope};
use super::{ActorCode, DynLogic, Job, Logic};

/// The context that is the same for every turn of a round.
#[derive(Clone)]
pub(crate) struct TurnContext {
    /// The number of ticks begun so far.
    pub tick: u64,
    pub actor_code: ActorCode,
}

/// Something that an actor has asked for. The method of [`Outbox`] that makes each variant explains it.
pub(crate) enum Effect {
    Send(Envelope),
    SendAfter(u64, Envelope),
    Start(ActorPath, Box<dyn DynLogic>),
    Stop(ActorPath),
    BackOff(u64, ActorPath),
    Job(Box<Job>),
    HoldRealTime(u64),
    Emit(Event),
    NotifyNode(NodeEvent),
    Publish(Arc<Snapshot>),
    End(Ending),
}

/// Collects an actor's effects during one turn. They are applied only if the turn ends without a panic and before the
/// actor counts as hung. So an actor that has been replaced can do no harm, however late it wakes.
pub(crate) struct Outbox {
    turn_context: TurnContext,
    pub effects: Vec<Effect>,
    /// The serialised effects since the last checksum was taken. Logs hold these checksums, so the tags and the order
    /// of the values are part of the simulation's version.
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

    /// The runtime's table of code of type `T`.
    pub(crate) fn code<T: Any>(&self) -> &T {
        self.turn_context.actor_code.get()
    }

    /// Delivers a message in the next round. It is lost if nobody is at the address.
    pub(crate) fn send<M: Message>(&mut self, to: Address<M>, message: M) {
        self.note_effect(("send", &to.path, &message));
        self.effects.push(Effect::Send(envelope(to, message)));
    }

    /// Delivers a message at the start of a later tick, unless the sender has ended by then. Timers keep running while
    /// a real-time clock is paused.
    pub(crate) fn send_after<M: Message>(&mut self, ticks: u64, to: Address<M>, message: M) {
        self.note_effect(("after", ticks, &to.path, &message));
        self.effects.push(Effect::SendAfter(ticks.max(1), envelope(to, message)));
    }

    /// Starts a child, in place of any actor at its address. Children start in the order that they are asked for.
    pub(crate) fn start<L: Logic>(&mut self, at: Address<L::Message>, logic: L) {
        self.note_effect(("start", &at.path, &logic));
        self.effects.push(Effect::Start(at.path, Box::new(logic)));
    }

    /// Stops a child and all its descendants.
    pub(crate) fn stop(&mut self, child: ActorPath) {
        self.note_effect(("stop", &child));
        self.effects.push(Effect::Stop(child));
    }

    /// Asks that this actor be told, after `ticks`, that a child is due to be restarted.
    pub(crate) fn back_off(&mut self, ticks: u64, child: ActorPath) {
        self.note_effect(("back off", ticks, &child));
        self.effects.push(Effect::BackOff(ticks, child));
    }

    /// Runs slow work outside the tick. The job is cancelled if this actor ends.
    pub(crate) fn start_job(&mut self, job: Job) {
        self.note_effect("offload");
        self.effects.push(Effect::Job(Box::new(job)));
    }

    /// Holds a stepped clock to real time for `ticks`, so that a backoff really gives a server time to recover.
    pub(crate) fn hold_real_time(&mut self, ticks: u64) {
        self.note_effect(("keep time", ticks));
        self.effects.push(Effect::HoldRealTime(ticks));
    }

    /// Sends the host an event, once the next snapshot has been published.
    pub(crate) fn emit(&mut self, event: Event) {
        self.note_effect(("emit", &event));
        self.effects.push(Effect::Emit(event));
    }

    /// Sends the runtime's cluster node a message, in order with the events.
    pub(crate) fn notify_node(&mut self, event: NodeEvent) {
        self.note_effect(("notify node", &event));
        self.effects.push(Effect::NotifyNode(event));
    }

    /// Whether an event has been emitted in this turn.
    pub(crate) fn has_emitted(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Emit(_)))
    }

    /// Replaces the snapshot.
    pub(crate) fn publish(&mut self, snapshot: Snapshot) {
        self.note_effect("publish");
        self.effects.push(Effect::Publish(Arc::new(snapshot)));
    }

    /// Ends this actor, and its supervisor decides what follows. Any later effects of this turn are discarded.
    pub(crate) fn end(&mut self, ending: Ending) {
        self.note_effect(("end", &ending));
        self.effects.push(Effect::End(ending));
    }

    /// Returns a checksum of the effects that have been added since the last call.
    pub(crate) fn take_checksum(&mut self) -> u32 {
        let checksum = crc32fast::hash(&self.effect_bytes);
        self.effect_bytes.clear();
        checksum
    }

    fn note_effect(&mut self, entry: impl Serialize) {
        postcard::to_io(&entry, &mut self.effect_bytes).expect("messages are plain data");
    }
}
