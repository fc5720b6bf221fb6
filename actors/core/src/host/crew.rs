//! [`Crew`], the list of the host's own actors: their code, their initial states and their restart rules.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ciborium::Value;
use enfilade_messages::protocol::HostedMsg;
use enfilade_messages::supervision::{Policy, Restart};
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use super::{Actor, Address, hosted, to_value};
use crate::kernel::Outbox;

/// The type-erased code of a host's actor. It takes the actor's name, its state and a message, and returns the new
/// state.
pub(super) type Handler = fn(&Arc<str>, &Value, HostedMsg, &mut Outbox) -> Value;

/// The code of each actor, by name.
pub(crate) type Handlers = Arc<BTreeMap<Arc<str>, Handler>>;

/// The host's [`Actor`]s, and how they are supervised.
///
/// The actors start in the order that they were added, and stop in reverse. Their supervisor is at the address `crew`.
/// When it gives up on one, they are all started afresh, in the states that they were added in; and if that happens
/// twice in 30 s, the runtime [collapses](crate::Link::collapse).
#[derive(Clone, Default)]
#[doc(alias = "HostActors")]
pub struct Crew {
    roster: CrewRoster,
    handlers: Handlers,
}

/// The serialisable part of a crew, which is everything but the actors' code.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct CrewRoster {
    pub policy: Policy,
    pub members: Vec<CrewMember>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CrewMember {
    pub name: Arc<str>,
    pub restart: Restart,
    pub watch_ticks: Option<u64>,
    pub first_state: Arc<Value>,
}

impl Crew {
    /// An empty crew, whose actors will be supervised under this policy.
    pub fn new(policy: Policy) -> Self {
        Self { roster: CrewRoster { policy, members: Vec::new() }, handlers: Handlers::default() }
    }

    /// Adds an actor, under a name that no other has.
    ///
    /// # Panics
    /// If the actor's own `Serialize` fails.
    pub fn add<A: Actor>(&mut self, name: &str, restart: Restart, actor: A) -> Address<A> {
        let name = Arc::<str>::from(name);
        let first_state = Arc::new(to_value(&actor));
        self.roster.members.push(CrewMember { name: name.clone(), restart, watch_ticks: A::WATCH_TICKS, first_state });
        Arc::make_mut(&mut self.handlers).insert(name.clone(), hosted::handle::<A>);
        Address::new(name)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let Policy { restart_limit, escalations, .. } = self.roster.policy;
        if restart_limit.ticks.min(escalations.ticks) == 0 {
            return Err(Problem::new(Code::Invalid, "an allowance's period must be at least one tick"));
        }
        let mut names = BTreeSet::new();
        match self.roster.members.iter().find(|member| !names.insert(&member.name)) {
            Some(CrewMember { name, .. }) => Err(Problem::new(Code::Invalid, format!("two actors are named {name:?}"))),
            None => Ok(()),
        }
    }

    pub(crate) fn roster(&self) -> Arc<CrewRoster> {
        Arc::new(self.roster.clone())
    }

    pub(crate) fn handlers(&self) -> Handlers {
        self.handlers.clone()
    }
}
