//! What a subsystem is.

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

/// Puts a loaded place behind a handle that was read from a log.
pub(crate) type Relink<'a> = &'a mut dyn FnMut(&mut PlaceHandle) -> Result<()>;

/// A subsystem. It reads no clock, file, socket or random source, so the same mail always has the same effects.
/// What it serialises is its whole state: a log holds that, and a replay can begin from it.
pub(crate) trait Logic: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    type Message: Protocol;

    fn handle(&mut self, message: Self::Message, out: &mut Outbox);

    /// Is called when all of a round's mail has been handled.
    fn end_turn(&mut self, _out: &mut Outbox) {}

    /// The handles in its state, which must be relinked when that is read from a log.
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        Vec::new()
    }

    /// The visitors whose bodies it has.
    fn visitors(&self) -> Vec<VisitorId> {
        Vec::new()
    }
}

/// Hands a [`Logic`] its mail, and lists for each message a checksum of what it asked for in answer.
pub(super) fn take_turn<L: Logic>(logic: &mut L, mail: Vec<L::Message>, out: &mut Outbox) -> Vec<u32> {
    let count = mail.len();
    let handle = |(number, message)| {
        logic.handle(message, out);
        if number == count {
            logic.end_turn(out);
        }
        out.take_checksum()
    };
    (1..).zip(mail).map(handle).collect()
}

/// What a log keeps to verify one delivery by.
pub(crate) fn delivery_checksum(Delivery { from, message }: &Delivery<Cbor>, answer: u32) -> u32 {
    let mut checksum = crc32fast::Hasher::new_with_initial(answer);
    [from.name.as_bytes(), &from.generation.to_le_bytes(), &message.0].iter().for_each(|part| checksum.update(part));
    checksum.finalize()
}

/// A [`Logic`] that is not running, whatever its type: one that is about to start, a copy, or one in a replay.
pub(crate) trait DynLogic: Send + Sync {
    /// Spawns it under `shell_parent`.
    fn spawn(
        self: Box<Self>,
        incarnation: Incarnation,
        shell_parent: ActorCell,
    ) -> BoxFuture<(AnyMailbox, ActorCell, JoinHandle<()>)>;

    /// Takes a turn here and now, as [`take_turn`] does, with mail from a log.
    fn replay_turn(&mut self, inbox: &[Delivery<Cbor>], relink: Relink<'_>, out: &mut Outbox) -> Result<Vec<u32>>;

    fn relink(&mut self, relink: Relink<'_>) -> Result<()>;

    fn copy(&self) -> Box<dyn DynLogic>;

    fn encode(&self) -> Cbor;

    fn checksum(&self) -> u32;

    fn bodies(&self) -> Vec<VisitorId>;
}

impl<L: Logic> DynLogic for L {
    fn spawn(
        self: Box<Self>,
        incarnation: Incarnation,
        shell_parent: ActorCell,
    ) -> BoxFuture<(AnyMailbox, ActorCell, JoinHandle<()>)> {
        Box::pin(async move {
            // Unnamed, since ractor's names are global to the process.
            let spawned = Actor::spawn_linked(None, Shell::new(incarnation), *self, shell_parent).await;
            let (actor, task) = spawned.expect("a shell cannot fail to start while its warden lives");
            let cell = actor.get_cell();
            (L::Message::slot(Mailbox::new(actor)), cell, task)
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
