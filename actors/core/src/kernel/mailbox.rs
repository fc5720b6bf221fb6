//! The queue of messages that wait for one actor. A message keeps its type all the way from the sender's outbox to the
//! recipient's handler, so it is never decoded on the way.

use std::any::Any;

use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Delivery};
use enfilade_messages::protocol::{ChildEvent, Frequency, Lifecycle, Message};

use super::address::{self, Address};

/// A message of any type with its recipient's path, ready to be posted.
pub struct Envelope {
    pub(crate) to: ActorPath,
    post: Post,
}

/// Holds a typed message, and pushes it into a mailbox under the sender's path.
type Post = Box<dyn FnOnce(&mut dyn DynMailbox, ActorPath) + Send>;

pub(crate) fn envelope<M: Message>(to: Address<M>, message: M) -> Envelope {
    let post = |mailbox: &mut dyn DynMailbox, from| {
        let mailbox = (mailbox as &mut dyn Any).downcast_mut::<Mailbox<M>>();
        mailbox.expect("a path has only one type of address").mail.push(Delivery { from, message });
    };
    Envelope { to: to.path, post: Box::new(post) }
}

impl Envelope {
    pub(crate) fn post(self, mailbox: &mut dyn DynMailbox, from: &ActorPath) {
        (self.post)(mailbox, from.clone());
    }
}

/// One turn's messages, as a `Vec` of their actor's own message type.
pub(crate) type Mail = Box<dyn Any + Send>;

pub(crate) struct Mailbox<M: Message> {
    mail: Vec<Delivery<M>>,
}

impl<M: Message> Default for Mailbox<M> {
    fn default() -> Self {
        Self { mail: Vec::new() }
    }
}

/// What can be done with a mailbox without knowing its protocol.
pub(crate) trait DynMailbox: Any + Send {
    /// The number of messages that are waiting.
    fn depth(&self) -> usize;

    /// Queues an event about a child, if the protocol has a message for that. The child counts as the sender.
    fn report(&mut self, event: ChildEvent);

    /// Replaces all waiting mail with a lifecycle message. Returns false, and changes nothing, if the protocol has
    /// none.
    fn post_lifecycle(&mut self, lifecycle: Lifecycle) -> bool;

    /// Sorts the mail by sender, keeping each sender's order, and returns a copy in the log's form. Without
    /// `encode_messages`, the messages in that copy are left empty.
    fn sort(&mut self, encode_messages: bool) -> Vec<Delivery<Cbor>>;

    /// How often messages like the one at this index are sent.
    fn frequency(&self, index: usize) -> Frequency;

    /// Removes one message, and returns whether the actor can do without it.
    fn discard(&mut self, index: usize) -> bool;

    /// Removes all the mail, for one turn.
    fn take_mail(&mut self) -> Mail;
}

impl<M: Message> DynMailbox for Mailbox<M> {
    fn depth(&self) -> usize {
        self.mail.len()
    }

    fn report(&mut self, event: ChildEvent) {
        let (ChildEvent::Ended(child, _) | ChildEvent::Due(child)) = &event;
        let from = child.clone();
        self.mail.extend(M::of_child(event).map(|message| Delivery { from, message }));
    }

    fn post_lifecycle(&mut self, lifecycle: Lifecycle) -> bool {
        let Some(message) = M::of_lifecycle(lifecycle) else { return false };
        self.mail = vec![Delivery { from: address::clock(), message }];
        true
    }

    fn sort(&mut self, encode_messages: bool) -> Vec<Delivery<Cbor>> {
        if !self.mail.is_sorted_by_key(|mail| &mail.from) {
            // This sorts only the keys, so every type of message shares its code.
            self.mail.sort_by_cached_key(|mail| mail.from.clone());
        }
        let encode = |mail: &Delivery<M>| {
            let message = if encode_messages { Cbor::of(&mail.message) } else { Cbor(Vec::new()) };
            Delivery { from: mail.from.clone(), message }
        };
        self.mail.iter().map(encode).collect()
    }

    fn frequency(&self, index: usize) -> Frequency {
        self.mail[index].message.frequency()
    }

    fn discard(&mut self, index: usize) -> bool {
        self.mail.remove(index).message.may_be_lost()
    }

    fn take_mail(&mut self) -> Mail {
        Box::new(Vec::from_iter(self.mail.drain(..).map(|mail| mail.message)))
    }
}
