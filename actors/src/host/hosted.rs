//! Makes a subsystem of one of the host's actors.

use std::sync::Arc;

use ciborium::Value;
use enfilade_messages::protocol::{CrewMsg, HostedMsg, RuntimeMsg};
use serde::{Deserialize, Serialize};

use super::{Actor, Address, Context, Input, to_value};
use crate::kernel::{Logic, Outbox, address};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Hosted {
    pub(super) name: Arc<str>,
    pub(super) state: Arc<Value>,
    pub(super) has_changed: bool,
}

impl Logic for Hosted {
    type Message = HostedMsg;

    fn handle(&mut self, message: HostedMsg, out: &mut Outbox) {
        let is_last = matches!(message, HostedMsg::Stopping);
        let state = out.turn_context.handlers[&self.name](&self.name, &self.state, message, out);
        if state != *self.state && !is_last {
            self.state = Arc::new(state);
            self.has_changed = true;
        }
    }

    /// The ledger keeps a checkpoint too, for when it is the crew that is restarted.
    fn end_turn(&mut self, out: &mut Outbox) {
        if std::mem::take(&mut self.has_changed) {
            out.send(address::crew(), CrewMsg::Keep(self.name.clone(), self.state.clone()));
            out.send(address::runtime(), RuntimeMsg::Keep(self.name.clone(), self.state.clone()));
        }
    }
}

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
