//! The decision to restart a child. It is plain logic inside the parent, so it is journalled like any other.

use std::collections::VecDeque;

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::event::Event;
use enfilade_messages::protocol::Failure;
use serde::Serialize;

use super::Outbox;

const RESTARTS_ALLOWED: usize = 8;
const PERIOD_TICKS: u64 = 2 * TICKS_PER_SECOND as u64;

/// Allows so many restarts in a period, then passes the failure up.
#[derive(Default, Serialize)]
pub(crate) struct Supervisor {
    /// The ticks of the restarts in the last period.
    restarts: VecDeque<u64>,
}

impl Supervisor {
    /// Whether the caller should restart the child now. If not, the caller has been failed in its turn.
    #[must_use]
    pub(crate) fn allows_restart(&mut self, failure: &Failure, out: &mut Outbox) -> bool {
        let is_allowed = self.try_restart(failure, out);
        if !is_allowed {
            let (actor, reason) = (failure.actor.name.to_string(), failure.reason.clone());
            out.emit(Event::ActorEscalated { actor: actor.clone(), reason: reason.clone() });
            out.escalate(format!("{reason} in {actor}, too often"));
        }
        is_allowed
    }

    /// The same, for a child that the caller can do without.
    #[must_use]
    pub(crate) fn try_restart(&mut self, Failure { actor, reason }: &Failure, out: &mut Outbox) -> bool {
        self.restarts.retain(|&tick| out.tick() - tick < PERIOD_TICKS);
        let is_allowed = self.restarts.len() < RESTARTS_ALLOWED;
        if is_allowed {
            self.restarts.push_back(out.tick());
            out.emit(Event::ActorRestarted { actor: actor.name.to_string(), reason: reason.clone() });
        }
        is_allowed
    }
}
