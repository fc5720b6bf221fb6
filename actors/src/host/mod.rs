//! Actors of the host's own, supervised and journalled like the rest.
//!
//! ```
//! use enfilade_actors::host::{Actor, Context, Crew, Input, Restart};
//! use enfilade_messages::command::Command;
//! use enfilade_messages::event::Event;
//!
//! /// Unlocks the vault at the third passage that anybody takes.
//! #[derive(Default, serde::Serialize, serde::Deserialize)]
//! struct Porter {
//!     passages: u32,
//! }
//!
//! impl Actor for Porter {
//!     type Message = ();
//!     type Report = u32;
//!
//!     fn handle(&mut self, input: Input<()>, context: &mut Context<'_, Self>) {
//!         if let Input::Event(Event::SpaceChanged { .. }) = input {
//!             self.passages += 1;
//!             context.command(Command::SetFlag("vault".to_owned(), self.passages >= 3));
//!             context.report(self.passages);
//!         }
//!     }
//! }
//!
//! let mut crew = Crew::default();
//! let porter = crew.add("porter", Restart::Always, Porter::default());
//! let options = enfilade_actors::Options::default().with_crew(crew);
//! ```

mod crew;
mod host_supervisor;
mod hosted;

use std::marker::PhantomData;
use std::sync::Arc;

use ciborium::Value;
pub use crew::Crew;
pub(crate) use crew::{Handlers, Roster};
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::protocol::{HostedMsg, RuntimeMsg};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::supervision::Ending;
pub use enfilade_messages::supervision::{Policy, Restart, RestartLimit, Strategy};
pub(crate) use host_supervisor::HostSupervisor;
pub(crate) use hosted::Hosted;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::kernel::{Outbox, address};

/// A state machine that lives in a runtime, at the address `host/<name>`.
///
/// What it serialises is all that it is: it is decoded for each input and encoded afterwards, so keep it small. Each
/// new state is its checkpoint, and a restart loses only the mail and the timers that it had then.
///
/// To be replayable it must read no clock, file, socket or random source, and keep maps in a `BTreeMap`. Have the host
/// do those things, when the actor [reports](Context::report), and [tell](crate::Link::tell) it what came of them.
pub trait Actor: Serialize + DeserializeOwned + 'static {
    /// What it can be told.
    type Message: Serialize + DeserializeOwned;
    /// What it can tell the host, as JSON.
    type Report: Serialize + DeserializeOwned;
    /// How many ticks apart it is shown the [visitors](Input::Visitors), if it is.
    const WATCH_TICKS: Option<u64> = None;

    /// Takes one input. It must not wait for anything; a panic is a failure, for its supervisor to deal with.
    fn handle(&mut self, input: Input<Self::Message>, context: &mut Context<'_, Self>);
}

/// What an [`Actor`] is handed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input<Message> {
    /// It has been started or restarted. Whoever was added after it starts only when this has been handled.
    Started,
    /// From the host, from another actor or from itself.
    Message(Message),
    /// What subscribers were told in the tick before, apart from its own reports.
    Event(Event),
    /// Everybody who has spawned, every [`WATCH_TICKS`](Actor::WATCH_TICKS).
    Visitors(Vec<VisitorView>),
    /// It is about to be stopped, and whoever was added after it has been. What it changes now is not kept.
    Stopping,
}

/// All that an [`Actor`] can do. None of it is done if the turn ends in a panic, or too late.
pub struct Context<'a, A: Actor> {
    out: &'a mut Outbox,
    me: Address<A>,
}

impl<A: Actor> Context<'_, A> {
    /// The number of ticks begun so far.
    pub fn tick(&self) -> u64 {
        self.out.tick()
    }

    /// Its own address.
    pub fn address(&self) -> Address<A> {
        self.me.clone()
    }

    /// Asks the runtime for anything that the host can.
    pub fn command(&mut self, command: Command) {
        self.out.send(address::runtime(), RuntimeMsg::Command(command));
    }

    /// Sends a message to itself or to another actor, to arrive after so many ticks, and at least one. It is lost if
    /// the sender has been restarted by then, or the recipient is down.
    pub fn tell<B: Actor>(&mut self, ticks: u64, to: &Address<B>, message: B::Message) {
        self.out.send_after(ticks, address::host(&to.name), HostedMsg::Told(to_value(&message)));
    }

    /// Tells the host, by an event that [`Address::report_in`] reads.
    pub fn report(&mut self, report: A::Report) {
        let report = serde_json::to_value(report).expect("a report can be written as JSON");
        self.out.emit(Event::ActorReported { actor: self.me.to_string(), report });
    }

    /// Ends it, with no failure. Nothing that it does after this counts, nor does the state that this turn leaves.
    pub fn quit(&mut self) {
        self.out.end(Ending::Quit);
    }
}

/// The name of an [`Actor`], which outlives its restarts. It displays as faults and events have it: `host/<name>`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Address<A> {
    pub(crate) name: Arc<str>,
    #[serde(skip)]
    actor: PhantomData<fn(A)>,
}

impl<A: Actor> Address<A> {
    fn new(name: Arc<str>) -> Self {
        Self { name, actor: PhantomData }
    }

    /// What this actor has reported, if that is what the event is.
    pub fn report_in(&self, event: &Event) -> Option<A::Report> {
        match event {
            Event::ActorReported { actor, report } if *actor == self.to_string() => A::Report::deserialize(report).ok(),
            _ => None,
        }
    }
}

impl<A> Clone for Address<A> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), actor: PhantomData }
    }
}

impl<A> std::fmt::Display for Address<A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        address::host(&self.name).path.fmt(f)
    }
}

/// One of the host's values, in a form that needs none of its types.
pub(crate) fn to_value(value: &impl Serialize) -> Value {
    Value::serialized(value).expect("the host's states and messages can be serialised")
}
