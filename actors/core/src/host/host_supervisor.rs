//! The `crew` actor, which supervises the host's actors and holds their checkpoints.

use std::sync::Arc;

use enfilade_messages::protocol::{ChildEvent, CrewMsg, HostedStates};
use serde::{Deserialize, Serialize};

use super::{CrewRoster, Hosted};
use crate::kernel::{Logic, Outbox, Supervisor, address};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HostSupervisor {
    roster: Arc<CrewRoster>,
    supervisor: Supervisor,
    /// The latest checkpoint of each actor whose state has changed.
    states: HostedStates,
    /// Events about children. They are handled at the end of the turn, so that no actor is restarted from a checkpoint
    /// older than one in the same mail.
    news: Vec<ChildEvent>,
}

impl Logic for HostSupervisor {
    type Message = CrewMsg;

    fn handle(&mut self, message: CrewMsg, out: &mut Outbox) {
        match message {
            CrewMsg::StartAll(states) => {
                self.states = states;
                self.start(|_| true, out);
            }
            CrewMsg::Keep(name, state) => _ = self.states.insert(name, state),
            CrewMsg::Child(event) => self.news.push(event),
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        for event in std::mem::take(&mut self.news) {
            let due = self.supervisor.on_child_event(event, out).or_escalate(out);
            self.start(|name| due.contains(&address::host(name).path), out);
        }
    }
}

impl HostSupervisor {
    pub(crate) fn new(roster: Arc<CrewRoster>) -> Self {
        Self { supervisor: Supervisor::new(roster.policy), roster, states: HostedStates::new(), news: Vec::new() }
    }

    /// Starts each actor whose name `is_due` accepts, from its checkpoint or else from its initial state.
    fn start(&mut self, is_due: impl Fn(&str) -> bool, out: &mut Outbox) {
        for member in self.roster.members.iter().filter(|member| is_due(&member.name)) {
            let state = self.states.get(&member.name).unwrap_or(&member.first_state).clone();
            let hosted = Hosted { name: member.name.clone(), state, has_changed: false };
            self.supervisor.start(address::host(&member.name), member.restart, hosted, out);
        }
    }
}
