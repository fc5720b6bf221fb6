//! The mail that awaits one actor. It keeps its type from the sender's outbox to the recipient's handler.

use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Delivery};
use enfilade_messages::protocol::{ChildNews, Cue, Message};
use ractor::ActorRef;
use tokio::sync::oneshot;

use super::address::{self, Address};
pub(super) use super::roles::Slot;
use super::shell::{Answer, Call, Mishap};
use super::{Seed, Terms};

/// A message with its address, ready to be posted by a sender.
pub(crate) struct Letter {
    pub to: ActorPath,
    post: Post,
}

type Post = Box<dyn FnOnce(&mut Slot, ActorPath) + Send>;

pub(super) fn letter<M: Protocol>(to: Address<M>, message: M) -> Letter {
    let post = |slot: &mut Slot, from| M::mailbox(slot).mail.push(Delivery { from, message });
    Letter { to: to.path, post: Box::new(post) }
}

impl Letter {
    pub(super) fn post(self, slot: &mut Slot, from: &ActorPath) {
        (self.post)(slot, from.clone());
    }
}

/// A message type that there can be a mailbox for.
pub(crate) trait Protocol: Message {
    fn slot(mailbox: Mailbox<Self>) -> Slot;

    fn mailbox(slot: &mut Slot) -> &mut Mailbox<Self>;
}

pub(crate) struct Mailbox<M: Message> {
    actor: ActorRef<Call<M>>,
    mail: Vec<Delivery<M>>,
}

impl<M: Message> Mailbox<M> {
    pub(super) fn new(actor: ActorRef<Call<M>>) -> Self {
        Self { actor, mail: Vec::new() }
    }
}

/// What can be done with a mailbox without knowing its protocol.
pub(super) trait Mail {
    fn depth(&self) -> usize;

    /// Tells a supervisor of a child.
    fn report(&mut self, news: ChildNews);

    /// Puts a cue in place of any mail, if the actor takes cues.
    fn cue(&mut self, cue: Cue) -> bool;

    /// Puts the mail in order of delivery, and gives it as a log has it.
    /// Unless it `is_read`, each message is left blank.
    fn sort(&mut self, is_read: bool) -> Vec<Delivery<Cbor>>;

    /// Throws one message away, and says whether the actor can do without it.
    fn lose(&mut self, index: usize) -> bool;

    /// Gives the actor all its mail. If it dies of that, the answer is dropped.
    fn hand_over(&mut self, terms: Terms, mishap: Option<Mishap>) -> oneshot::Receiver<Answer>;

    /// Asks an idle actor for a copy of itself.
    fn copy(&self) -> oneshot::Receiver<Box<dyn Seed>>;
}

impl<M: Message> Mail for Mailbox<M> {
    fn depth(&self) -> usize {
        self.mail.len()
    }

    fn report(&mut self, news: ChildNews) {
        let (ChildNews::Ended(child, _) | ChildNews::Due(child)) = &news;
        let from = child.clone();
        self.mail.extend(M::of_child(news).map(|message| Delivery { from, message }));
    }

    fn cue(&mut self, cue: Cue) -> bool {
        let cued = M::of_cue(cue).map(|message| self.mail = vec![Delivery { from: address::clock(), message }]);
        cued.is_some()
    }

    fn sort(&mut self, is_read: bool) -> Vec<Delivery<Cbor>> {
        self.mail.sort_by(|a, b| a.from.cmp(&b.from));
        let encode = |mail: &Delivery<M>| {
            let message = if is_read { Cbor::of(&mail.message) } else { Cbor(Vec::new()) };
            Delivery { from: mail.from.clone(), message }
        };
        self.mail.iter().map(encode).collect()
    }

    fn lose(&mut self, index: usize) -> bool {
        self.mail.remove(index).message.may_be_lost()
    }

    fn hand_over(&mut self, terms: Terms, mishap: Option<Mishap>) -> oneshot::Receiver<Answer> {
        let mail = self.mail.drain(..).map(|mail| mail.message).collect();
        let (reply, answer) = oneshot::channel();
        _ = self.actor.cast(Call::Turn { terms, mail, mishap, reply });
        answer
    }

    fn copy(&self) -> oneshot::Receiver<Box<dyn Seed>> {
        let (reply, copy) = oneshot::channel();
        _ = self.actor.cast(Call::Copy(reply));
        copy
    }
}
