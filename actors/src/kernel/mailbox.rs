//! A runtime's address book: for each protocol, who is running and what mail awaits them.

use std::collections::BTreeMap;

use ciborium::Value;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::Delivery;
use enfilade_messages::protocol::{
    Failure, LoaderMsg, Message, PhysicsMsg, PreloaderMsg, PublisherMsg, RuntimeMsg, SpaceMsg, StoreMsg,
    TransitionsMsg, WatchdogMsg, WorldMsg,
};
use ractor::ActorRef;
use tokio::sync::oneshot;

use super::address::Address;
use super::shell::{Terms, Turn, TurnResult};

/// A message with its address, ready to be posted by a sender. Its type is kept inside, not erased.
pub(crate) type Letter = Box<dyn FnOnce(&mut Book, &ActorPath) + Send>;

pub(super) fn letter<M: Protocol>(to: Address<M>, message: M) -> Letter {
    Box::new(move |book, from| M::table(book).post(&to.path, from, message))
}

/// A message type that has a table in the book.
pub(crate) trait Protocol: Message {
    fn table(book: &mut Book) -> &mut Table<Self>;
}

macro_rules! book {
    ($($table:ident: $message:ty),* $(,)?) => {
        #[derive(Default)]
        pub(crate) struct Book {
            $($table: Table<$message>,)*
        }

        impl Book {
            fn tables(&mut self) -> impl Iterator<Item = &mut dyn AnyTable> {
                [$(&mut self.$table as &mut dyn AnyTable),*].into_iter()
            }
        }

        $(impl Protocol for $message {
            fn table(book: &mut Book) -> &mut Table<Self> {
                &mut book.$table
            }
        })*
    };
}

book! {
    runtime: RuntimeMsg,
    publisher: PublisherMsg,
    world: WorldMsg,
    preloader: PreloaderMsg,
    transitions: TransitionsMsg,
    store: StoreMsg,
    spaces: SpaceMsg,
    watchdogs: WatchdogMsg,
    loaders: LoaderMsg,
    physics: PhysicsMsg,
}

/// A turn that has been handed out.
pub(super) struct Dispatched {
    pub actor: ActorPath,
    /// Its mail, when recording. It is kept here so that the log has the mail that an actor died of.
    pub inbox: Vec<Delivery<Value>>,
    pub result: oneshot::Receiver<TurnResult>,
}

impl Book {
    pub(super) fn enter<M: Protocol>(&mut self, path: ActorPath, actor: ActorRef<Turn<M>>) {
        M::table(self).0.insert(path, Mailbox { actor, mail: Vec::new(), is_doomed: false });
    }

    /// Forgets an actor and its mail.
    pub(super) fn strike_out(&mut self, path: &ActorPath) {
        self.tables().for_each(|table| table.strike_out(path));
    }

    /// Makes an actor panic in the next round, whether or not it has mail.
    pub(super) fn doom(&mut self, path: &ActorPath) {
        self.tables().for_each(|table| table.doom(path));
    }

    pub(super) fn report_failure(&mut self, supervisor: &ActorPath, failure: &Failure) {
        self.tables().for_each(|table| table.report_failure(supervisor, failure));
    }

    /// Hands a turn to every actor with mail, and lists them by path.
    pub(super) fn dispatch(&mut self, terms: Terms) -> Vec<Dispatched> {
        let mut turns = Vec::new();
        self.tables().for_each(|table| table.dispatch(terms, &mut turns));
        turns.sort_by(|a, b| a.actor.cmp(&b.actor));
        turns
    }
}

pub(crate) struct Table<M: Message>(BTreeMap<ActorPath, Mailbox<M>>);

struct Mailbox<M: Message> {
    actor: ActorRef<Turn<M>>,
    mail: Vec<Delivery<M>>,
    is_doomed: bool,
}

impl<M: Message> Default for Table<M> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<M: Message> Table<M> {
    fn post(&mut self, to: &ActorPath, from: &ActorPath, message: M) {
        match self.0.get_mut(to) {
            Some(mailbox) => mailbox.mail.push(Delivery { from: from.clone(), message }),
            None => tracing::debug!(%from, %to, "mail for nobody"),
        }
    }
}

/// What can be done with a table without knowing its protocol.
trait AnyTable {
    fn strike_out(&mut self, path: &ActorPath);
    fn doom(&mut self, path: &ActorPath);
    fn report_failure(&mut self, supervisor: &ActorPath, failure: &Failure);
    fn dispatch(&mut self, terms: Terms, turns: &mut Vec<Dispatched>);
}

impl<M: Message> AnyTable for Table<M> {
    fn strike_out(&mut self, path: &ActorPath) {
        self.0.remove(path);
    }

    fn doom(&mut self, path: &ActorPath) {
        if let Some(mailbox) = self.0.get_mut(path) {
            mailbox.is_doomed = true;
        }
    }

    fn report_failure(&mut self, supervisor: &ActorPath, failure: &Failure) {
        if let (true, Some(message)) = (self.0.contains_key(supervisor), M::child_failed(failure.clone())) {
            self.post(supervisor, &failure.actor, message);
        }
    }

    fn dispatch(&mut self, terms: Terms, turns: &mut Vec<Dispatched>) {
        for (path, mailbox) in self.0.iter_mut().filter(|(_, mailbox)| mailbox.is_doomed || !mailbox.mail.is_empty()) {
            let mut mail = std::mem::take(&mut mailbox.mail);
            mail.sort_by(|a, b| a.from.cmp(&b.from));
            let as_value = |Delivery { from, message }: &Delivery<M>| Delivery {
                from: from.clone(),
                message: Value::serialized(message).expect("messages are plain data"),
            };
            let inbox = if terms.is_recorded { mail.iter().map(as_value).collect() } else { Vec::new() };
            let (reply, result) = oneshot::channel();
            // If the actor is gone, the reply is dropped with the turn, and that is how the conductor finds out.
            _ = mailbox.actor.cast(Turn { terms, mail, is_doomed: mailbox.is_doomed, reply });
            turns.push(Dispatched { actor: path.clone(), inbox, result });
        }
    }
}
