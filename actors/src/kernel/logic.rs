//! The [`Logic`] trait, which every subsystem implements as a plain state machine, and its type-erased form.

use enfilade_messages::Result;
use enfilade_messages::id::VisitorId;
use enfilade_messages::log::{Cbor, Delivery};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::Message;
use ractor::{Actor, ActorCell};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::JoinHandle;

use super::Outbox;
use super::incarnation::Incarnation;
use super::mailbox::{AnyMailbox, Mailbox, Protocol};
use super::shell::Shell;

type BoxFuture<T> = std::pin::Pin<Box<dyn Future<Output = T> + Send>>;

/// A function that attaches a loaded place to a handle that was read from a log.
pub(crate) type Relink<'a> = &'a mut dyn FnMut(&mut PlaceHandle) -> Result<()>;

/// A subsystem's state machine. It must read no clock, file, socket or random source, so that the same mail always has
/// the same effects. Its serialised form must be its whole state, since a replay begins from that.
pub(crate) trait Logic: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    type Message: Protocol;

    fn handle(&mut self, message: Self::Message, out: &mut Outbox);

    /// Runs after the last message of each turn.
    fn end_turn(&mut self, _out: &mut Outbox) {}

    /// The place handles in the state, which must be relinked when the state is read from a log.
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        Vec::new()
    }

    /// The visitors whose bodies this actor simulates. Only physics has any, and only the auditor asks.
    fn visitors(&self) -> Vec<VisitorId> {
        Vec::new()
    }
}

/// Hands a [`Logic`] its mail, and returns for each message a checksum of the effects that it caused. The effects of
/// `end_turn` count as the last message's.
pub(super) fn take_turn<L: Logic>(logic: &mut L, mail: Vec<L::Message>, out: &mut Outbox) -> Vec<u32> {
    let count = mail.len();
    let mut checksums = Vec::with_capacity(count);
    for (index, message) in mail.into_iter().enumerate() {
        logic.handle(message, out);
        if index + 1 == count {
            logic.end_turn(out);
        }
        checksums.push(out.take_checksum());
    }
    checksums
}

/// A checksum of one message, its sender and the effects that it caused. A log keeps these as a turn's `seals`.
pub(crate) fn delivery_checksum(delivery: &Delivery<Cbor>, effects_checksum: u32) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(effects_checksum);
    hasher.update(delivery.from.name.as_bytes());
    hasher.update(&delivery.from.generation.to_le_bytes());
    hasher.update(&delivery.message.0);
    hasher.finalize()
}

/// The handles to a shell that has just been spawned.
pub(crate) struct SpawnedShell {
    pub mailbox: AnyMailbox,
    pub cell: ActorCell,
    pub task: JoinHandle<()>,
}

/// A [`Logic`] of any type, outside a shell: one that is about to start, a copy, or one in a replay.
pub(crate) trait DynLogic: Send + Sync {
    /// Spawns a shell that runs this logic, as a ractor child of `shell_parent`.
    fn spawn(self: Box<Self>, incarnation: Incarnation, shell_parent: ActorCell) -> BoxFuture<SpawnedShell>;

    /// Takes a turn on the calling thread, as [`take_turn`] does, with mail from a log.
    fn replay_turn(&mut self, inbox: &[Delivery<Cbor>], relink: Relink<'_>, out: &mut Outbox) -> Result<Vec<u32>>;

    /// Attaches loaded places to the handles in a state that was read from a log.
    fn relink(&mut self, relink: Relink<'_>) -> Result<()>;

    fn copy(&self) -> Box<dyn DynLogic>;

    fn encode(&self) -> Cbor;

    /// A checksum of the whole state.
    fn checksum(&self) -> u32;

    /// The result of [`Logic::visitors`].
    fn bodies(&self) -> Vec<VisitorId>;
}

impl<L: Logic> DynLogic for L {
    fn spawn(self: Box<Self>, incarnation: Incarnation, shell_parent: ActorCell) -> BoxFuture<SpawnedShell> {
        Box::pin(async move {
            // The actor has no ractor name, since those are global to the process.
            let spawned = Actor::spawn_linked(None, Shell::new(incarnation), *self, shell_parent).await;
            let (actor, task) = spawned.expect("a shell cannot fail to start while its parent lives");
            let cell = actor.get_cell();
            SpawnedShell { mailbox: L::Message::erase_mailbox(Mailbox::new(actor)), cell, task }
        })
    }

    fn replay_turn(&mut self, inbox: &[Delivery<Cbor>], relink: Relink<'_>, out: &mut Outbox) -> Result<Vec<u32>> {
        let mut mail: Vec<L::Message> = inbox.iter().map(|mail| mail.message.decode()).collect::<Result<_>>()?;
        mail.iter_mut().flat_map(Message::handles).try_for_each(relink)?;
        Ok(take_turn(self, mail, out))
    }

    fn relink(&mut self, relink: Relink<'_>) -> Result<()> {
        self.handles().into_iter().try_for_each(relink)
    }

    fn copy(&self) -> Box<dyn DynLogic> {
        Box::new(self.clone())
    }

    fn encode(&self) -> Cbor {
        Cbor::of(self)
    }

    fn checksum(&self) -> u32 {
        crc32fast::hash(&postcard::to_stdvec(self).expect("state is plain data"))
    }

    fn bodies(&self) -> Vec<VisitorId> {
        self.visitors()
    }
}
