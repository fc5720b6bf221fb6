//! The [`Logic`] trait, which every actor implements as a plain state machine, and its type-erased form. That form
//! takes turns, copies and encodes the state, and makes the checksums that a log is verified by.

use enfilade_messages::Result;
use enfilade_messages::id::VisitorId;
use enfilade_messages::log::{Cbor, Delivery};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::Message;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Outbox;
use super::mailbox::{DynMailbox, Mail, Mailbox};

/// A function that attaches a loaded place to a handle that was read from a log.
pub(crate) type Relink<'a> = &'a mut dyn FnMut(&mut PlaceHandle) -> Result<()>;

/// A subsystem's state machine. It must read no clock, file, socket or random source, so that the same mail always has
/// the same effects. Its serialised form must be its whole state, since a replay begins from that.
pub(crate) trait Logic: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    type Message: Message;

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
fn take_turn<L: Logic>(logic: &mut L, mail: Vec<L::Message>, out: &mut Outbox) -> Vec<u32> {
    let count = mail.len();
    tracing::trace!(depth = count, "handling mail");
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

/// A [`Logic`] of any type. The runner, the scheduler and a replay are written once, against this.
pub(crate) trait DynLogic: Send + Sync {
    /// An empty mailbox for this logic's messages.
    fn new_mailbox(&self) -> Box<dyn DynMailbox>;

    /// Takes a turn, as [`take_turn`] does. Panics if the mail did not come from [`Self::new_mailbox`].
    fn take_turn(&mut self, mail: Mail, out: &mut Outbox) -> Vec<u32>;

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
    fn new_mailbox(&self) -> Box<dyn DynMailbox> {
        Box::new(Mailbox::<L::Message>::default())
    }

    fn take_turn(&mut self, mail: Mail, out: &mut Outbox) -> Vec<u32> {
        take_turn(self, *mail.downcast().expect("a mailbox holds its own actor's messages"), out)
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
        // The outbox encodes with the same writer, so the two share their serialisers' code.
        let mut bytes = Vec::new();
        postcard::to_io(self, &mut bytes).expect("state is plain data");
        crc32fast::hash(&bytes)
    }

    fn bodies(&self) -> Vec<VisitorId> {
        self.visitors()
    }
}
