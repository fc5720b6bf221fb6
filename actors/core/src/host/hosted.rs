//! Adapts one of the host's actors to the kernel's [`Logic`]. This keeps the actor's state as an untyped value, and
//! sends each change to its supervisors as a checkpoint.

use std::sync::Arc;

use ciborium::Value;
use enfilade_messages::protocol::{CrewMsg, HostedMsg, RuntimeMsg};
use serde::{Deserialize, Serialize};

use super::{Actor, Address, Context, Handlers, Input, to_value};
use crate::kernel::{Logic, Outbox, address};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Hosted {
    pub(super) name: Arc<str>,
    pub(super) state: Arc<Value>,
    /// Whether the state has changed in this turn, and so needs a new checkpoint.
    pub(super) has_changed: bool,
}

impl Logic for Hosted {
    type Message = HostedMsg;

    fn handle(&mut self, message: HostedMsg, out: &mut Outbox) {
        let is_stopping = matches!(message, HostedMsg::Stopping);
        let handler = out.code::<Handlers>()[&self.name];
        let state = handler(&self.name, &self.state, message, out);
        if state != *self.state && !is_stopping {
            self.state = Arc::new(state);
            self.has_changed = true;
        }
    }

    /// Sends a changed state to the crew as a checkpoint. The ledger gets one too, in case the crew itself is
    /// restarted.
    fn end_turn(&mut self, out: &mut Outbox) {
        if std::mem::take(&mut self.has_changed) {
            out.send(address::crew(), CrewMsg::Keep(self.name.clone(), self.state.clone()));
            out.send(address::runtime(), RuntimeMsg::Keep(self.name.clone(), self.state.clone()));
        }
    }
}

/// The handler for actors of type `A`: it decodes the state, lets the actor handle one input, and encodes the result.
pub(super) fn handle<A: Actor>(name: &Arc<str>, state: &Value, message: HostedMsg, out: &mut Outbox) -> Value {
    let mut actor: A = state.deserialized().expect("an actor can read the state that it has written");
    let input = match message {
        HostedMsg::Started => Input::Started,
        HostedMsg::Told(message) => Input::Message(message.deserialized().expect("a message is of its actor's type")),
        HostedMsg::Event(event) => Input::Event(event),
        HostedMsg::Visitors(visitors) => Input::Visitors(visitors),
        HostedMsg::Stopping => Input::Stopping,
    };
    actor.handle(input, &mut Context { out, me: Address::new(name.clone()) });
    to_value(&actor)
}
