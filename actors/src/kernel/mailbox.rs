//! The mail that awaits one actor. It keeps its type from the sender's outbox to the recipient's handler.

use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Delivery};
use enfilade_messages::protocol::{ChildEvent, Lifecycle, Message};
use ractor::ActorRef;
use tokio::sync::oneshot;

use super::address::{self, Address};
pub(super) use super::roles::AnyMailbox;
use super::shell::{ShellCall, TurnFault, TurnReply};
use super::{DynLogic, TurnContext};

/// A message with its address, ready to be posted by a sender.
pub(crate) struct Envelope {
    pub to: ActorPath,
    post: Post,
}

type Post = Box<dyn FnOnce(&mut AnyMailbox, ActorPath) + Send>;

pub(super) fn envelope<M: Protocol>(to: Address<M>, message: M) -> Envelope {
    let post = |slot: &mut AnyMailbox, from| M::mailbox(slot).mail.push(Delivery { from, message });
    Envelope { to: to.path, post: Box::new(post) }
}

impl Envelope {
    pub(super) fn post(self, slot: &mut AnyMailbox, from: &ActorPath) {
        (self.post)(slot, from.clone());
    }
}

/// A message type that there can be a mailbox for.
pub(crate) trait Protocol: Message {
    fn slot(mailbox: Mailbox<Self>) -> AnyMailbox;

    fn mailbox(slot: &mut AnyMailbox) -> &mut Mailbox<Self>;
}

pub(crate) struct Mailbox<M: Message> {
    actor: ActorRef<ShellCall<M>>,
    mail: Vec<Delivery<M>>,
}

impl<M: Message> Mailbox<M> {
    pub(super) fn new(actor: ActorRef<ShellCall<M>>) -> Self {
        Self { actor, mail: Vec::new() }
    }
}

/// What can be done with a mailbox without knowing its protocol.
pub(super) trait DynMailbox {
    fn depth(&self) -> usize;

    /// Tells a supervisor of a child.
    fn report(&mut self, event: ChildEvent);

    /// Puts a cue in place of any mail, if the actor takes cues.
    fn lifecycle(&mut self, lifecycle: Lifecycle) -> bool;

    /// Puts the mail in order of delivery, and gives it as a log has it.
    /// Unless it `encode_messages`, each message is left blank.
    fn sort(&mut self, encode_messages: bool) -> Vec<Delivery<Cbor>>;

    /// Throws one message away, and says whether the actor can do without it.
    fn discard(&mut self, index: usize) -> bool;

    /// Gives the actor all its mail. If it dies of that, the answer is dropped.
    fn send_turn(&mut self, turn_context: TurnContext, turn_fault: Option<TurnFault>) -> oneshot::Receiver<TurnReply>;

    /// Asks an idle actor for a copy of itself.
    fn copy(&self) -> oneshot::Receiver<Box<dyn DynLogic>>;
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

    fn lifecycle(&mut self, lifecycle: Lifecycle) -> bool {
        let cued =
            M::of_lifecycle(lifecycle).map(|message| self.mail = vec![Delivery { from: address::clock(), message }]);
        cued.is_some()
    }

    fn sort(&mut self, encode_messages: bool) -> Vec<Delivery<Cbor>> {
        self.mail.sort_by(|a, b| a.from.cmp(&b.from));
        let encode = |mail: &Delivery<M>| {
            let message = if encode_messages { Cbor::of(&mail.message) } else { Cbor(Vec::new()) };
            Delivery { from: mail.from.clone(), message }
        };
        self.mail.iter().map(encode).collect()
    }

    fn discard(&mut self, index: usize) -> bool {
        self.mail.remove(index).message.may_be_lost()
    }

    fn send_turn(&mut self, turn_context: TurnContext, turn_fault: Option<TurnFault>) -> oneshot::Receiver<TurnReply> {
        let mail = self.mail.drain(..).map(|mail| mail.message).collect();
        let (reply, answer) = oneshot::channel();
        _ = self.actor.cast(ShellCall::Turn { turn_context, mail, turn_fault, reply });
        answer
    }

    fn copy(&self) -> oneshot::Receiver<Box<dyn DynLogic>> {
        let (reply, copy) = oneshot::channel();
        _ = self.actor.cast(ShellCall::Copy(reply));
        copy
    }
}
