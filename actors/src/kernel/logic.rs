//! What a subsystem is, and all that it can do.

use ciborium::Value;
use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::Message;
use enfilade_messages::{Code, Problem, Result};
use ractor::{Actor, ActorCell};
use serde::Serialize;

use super::address::Address;
use super::book::{Book, Letter, Protocol, letter};
use super::job::{Job, Work};
use super::shell::Shell;

type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A subsystem. It reads no clock, file, socket or random source, so the same mail always has the same effects.
/// What it serialises is hashed into the log as its state.
pub(crate) trait Logic: Serialize + Send + Sync + 'static {
    type Message: Protocol;

    fn handle(&mut self, message: Self::Message, out: &mut Outbox);
}

/// Something that an actor has asked for.
pub(crate) enum Effect {
    Send(Letter),
    SendAfter(u64, Letter),
    Start(ActorPath, Box<dyn Seed>),
    Stop(ActorPath),
    Offload(Work),
    KeepTime(u64),
    Emit(Event),
    Escalate(String),
}

/// Collects an actor's effects during one turn.
pub(crate) struct Outbox {
    tick: u64,
    effects: Vec<Effect>,
    /// A serialised account of the effects, when they are being recorded or verified.
    account: Option<Vec<u8>>,
}

impl Outbox {
    pub(crate) fn new(tick: u64, is_accounted: bool) -> Self {
        Self { tick, effects: Vec::new(), account: is_accounted.then(Vec::new) }
    }

    /// The number of ticks begun so far.
    pub(crate) fn tick(&self) -> u64 {
        self.tick
    }

    /// Delivers a message in the next round. It is lost if nobody is at the address.
    pub(crate) fn send<M: Protocol>(&mut self, to: Address<M>, message: M) {
        self.account(("send", &to.path, &message));
        self.effects.push(Effect::Send(letter(to, message)));
    }

    /// Delivers a message at the start of a later tick, unless the sender has ended by then. Timers run on while a
    /// real-time clock is held.
    pub(crate) fn send_after<M: Protocol>(&mut self, ticks: u64, to: Address<M>, message: M) {
        self.account(("after", ticks, &to.path, &message));
        self.effects.push(Effect::SendAfter(ticks.max(1), letter(to, message)));
    }

    /// Starts a child, in place of any actor at its address.
    pub(crate) fn start<L: Logic>(&mut self, at: Address<L::Message>, logic: L) {
        self.account(("start", &at.path, &logic));
        self.effects.push(Effect::Start(at.path, Box::new(logic)));
    }

    /// Stops a child, and all below it.
    pub(crate) fn stop<M>(&mut self, child: Address<M>) {
        self.account(("stop", &child.path));
        self.effects.push(Effect::Stop(child.path));
    }

    /// Runs slow work on a thread of its own. It is cancelled if this actor ends.
    pub(crate) fn offload(&mut self, work: impl FnOnce(&Job) + Send + 'static) {
        self.account("offload");
        self.effects.push(Effect::Offload(Box::new(work)));
    }

    /// Holds a stepped clock to real time for so many ticks, because a server is being given time to recover.
    pub(crate) fn keep_time(&mut self, ticks: u64) {
        self.account(("keep time", ticks));
        self.effects.push(Effect::KeepTime(ticks));
    }

    /// Tells the host.
    pub(crate) fn emit(&mut self, event: Event) {
        self.account(("emit", &event));
        self.effects.push(Effect::Emit(event));
    }

    /// Fails, so that this actor's own supervisor must decide.
    pub(crate) fn escalate(&mut self, reason: String) {
        self.account(("escalate", &reason));
        self.effects.push(Effect::Escalate(reason));
    }

    /// The effects, and their hash if they were accounted for.
    pub(crate) fn close(self) -> (Vec<Effect>, u32) {
        (self.effects, self.account.map_or(0, |account| short_hash(&account)))
    }

    fn account(&mut self, entry: impl Serialize) {
        self.account =
            self.account.take().map(|account| postcard::to_extend(&entry, account).expect("messages are plain data"));
    }
}

pub(super) fn hash_of(state: &impl Serialize) -> u32 {
    short_hash(&postcard::to_stdvec(state).expect("state is plain data"))
}

fn short_hash(bytes: &[u8]) -> u32 {
    let [a, b, c, d, ..] = *blake3::hash(bytes).as_bytes();
    u32::from_le_bytes([a, b, c, d])
}

/// A [`Logic`] that has not been started yet, whatever its type.
pub(crate) trait Seed: Send {
    /// Spawns it under `warden`, and enters it in the book.
    fn spawn(self: Box<Self>, path: ActorPath, book: &mut Book, warden: ActorCell) -> BoxFuture<'_, ActorCell>;

    /// Keeps it as it is, to be fed from a log.
    fn into_replayed(self: Box<Self>) -> Box<dyn Replayed>;
}

impl<L: Logic> Seed for L {
    fn spawn(self: Box<Self>, path: ActorPath, book: &mut Book, warden: ActorCell) -> BoxFuture<'_, ActorCell> {
        Box::pin(async move {
            // Unnamed, since ractor's names are global to the process.
            let spawned = Actor::spawn_linked(None, Shell::new(path.clone()), *self, warden).await;
            let (actor, _) = spawned.expect("a shell cannot fail to start while its warden lives");
            book.enter(path, actor.clone());
            actor.get_cell()
        })
    }

    fn into_replayed(self: Box<Self>) -> Box<dyn Replayed> {
        self
    }
}

/// A [`Logic`] that takes its mail from a log, whatever its type.
pub(crate) trait Replayed {
    fn feed(
        &mut self,
        message: &Value,
        relink: &mut dyn FnMut(&mut PlaceHandle) -> Result<()>,
        out: &mut Outbox,
    ) -> Result<()>;

    fn state_hash(&self) -> u32;
}

impl<L: Logic> Replayed for L {
    fn feed(
        &mut self,
        message: &Value,
        relink: &mut dyn FnMut(&mut PlaceHandle) -> Result<()>,
        out: &mut Outbox,
    ) -> Result<()> {
        let mut message: L::Message = message
            .deserialized()
            .map_err(|error| Problem::new(Code::BadLog, format!("a message is not understood: {error}")))?;
        message.handles().into_iter().try_for_each(relink)?;
        self.handle(message, out);
        Ok(())
    }

    fn state_hash(&self) -> u32 {
        hash_of(self)
    }
}
