//! The public API for the host's own actors, which are supervised and logged like Enfilade's: the [`Actor`] trait, and
//! its inputs, context and address.
//!
//! ```
//! # use enfilade_core as enfilade_actors;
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
pub(crate) use crew::{CrewRoster, Handlers};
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
/// An actor's serialised form is its whole state. It is decoded for each input and encoded afterwards, so keep it
/// small. Each new state is a checkpoint, so a restart loses only the mail and the timers that the actor had then.
///
/// To be replayable, an actor must read no clock, file, socket or random source, and must keep maps in a `BTreeMap`.
/// Have the host do such work when the actor [reports](Context::report), and [tell](crate::Link::tell) the actor the
/// result.
pub trait Actor: Serialize + DeserializeOwned + 'static {
    /// The messages that the actor receives.
    type Message: Serialize + DeserializeOwned;
    /// The reports that the actor sends to the host, as JSON.
    type Report: Serialize + DeserializeOwned;
    /// The interval in ticks at which the actor is sent the [visitors](Input::Visitors), or `None` for never.
    const WATCH_TICKS: Option<u64> = None;

    /// Handles one input. This must not block. A panic is a failure, which the actor's supervisor deals with.
    fn handle(&mut self, input: Input<Self::Message>, context: &mut Context<'_, Self>);
}

/// What an [`Actor`] is handed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Input<Message> {
    /// The actor has been started or restarted. The actors that were added after it start only once this is handled.
    Started,
    /// A message from the host, from another actor, or from this one.
    Message(Message),
    /// An event that subscribers were sent in the tick before. An actor is not sent its own reports.
    Event(Event),
    /// Every visitor who has spawned. This is sent every [`WATCH_TICKS`](Actor::WATCH_TICKS).
    Visitors(Vec<VisitorView>),
    /// The actor is about to be stopped, as those added after it have been. Changes to its state are no longer kept.
    Stopping,
}

/// An [`Actor`]'s only way to affect anything. Its requests are discarded if the turn panics or hangs.
pub struct Context<'a, A: Actor> {
    out: &'a mut Outbox,
    me: Address<A>,
}

impl<A: Actor> Context<'_, A> {
    /// The number of ticks begun so far.
    pub fn tick(&self) -> u64 {
        self.out.tick()
    }

    /// This actor's address.
    pub fn address(&self) -> Address<A> {
        self.me.clone()
    }

    /// Sends the runtime a command, as the host can.
    pub fn command(&mut self, command: Command) {
        self.out.send(address::runtime(), RuntimeMsg::Command(command));
    }

    /// Sends a message to this actor or another, to arrive after `ticks`, and at least one tick. The message is lost if
    /// the sender has been restarted by then, or if the recipient is down.
    pub fn tell<B: Actor>(&mut self, ticks: u64, to: &Address<B>, message: B::Message) {
        self.out.send_after(ticks, address::host(&to.name), HostedMsg::Told(to_value(&message)));
    }

    /// Sends the host a report, as an event that [`Address::report_in`] reads.
    pub fn report(&mut self, report: A::Report) {
        let report = serde_json::to_value(report).expect("a report can be written as JSON");
        self.out.emit(Event::ActorReported { actor: self.me.to_string(), report });
    }

    /// Ends this actor without a failure. Its later requests are discarded, and so is the state that this turn leaves.
    pub fn quit(&mut self) {
        self.out.end(Ending::Quit);
    }
}

/// The name of an [`Actor`], which outlives its restarts. It displays as `host/<name>`, the form that faults and events
/// use.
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

    /// The report in an event, if the event is a report from this actor.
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

/// Converts one of the host's states or messages to an untyped value, which can be logged without the host's types.
pub(crate) fn to_value(value: &impl Serialize) -> Value {
    Value::serialized(value).expect("the host's states and messages can be serialised")
}
