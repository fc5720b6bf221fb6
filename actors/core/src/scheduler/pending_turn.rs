//! The scheduler's record of a turn that an actor has not finished: its mail, when it began, and any injected fault.

use enfilade_messages::fault::FaultKind;
use enfilade_messages::log::{Cbor, Delivery};

use crate::faults::Injection;
use crate::kernel::TurnRequest;

/// A turn that an actor has been given, and whose reply the scheduler has not yet taken.
pub(super) struct PendingTurn {
    /// The wall tick in which the turn began.
    pub wall_tick: u64,
    /// The tick in which the turn began.
    pub tick: u64,
    /// The mail, encoded. The scheduler keeps this copy so that the log has it even if the actor dies of it.
    pub inbox: Vec<Delivery<Cbor>>,
    /// The fault that was injected into this turn.
    pub injection: Option<Injection>,
    /// The mail, while an injected fault keeps it from the actor. Only a delay ever lets it through.
    pub held_request: Option<TurnRequest>,
}

impl PendingTurn {
    pub(super) fn has_fault(&self, kind: FaultKind) -> bool {
        self.injection.is_some_and(|injection| injection.kind == kind)
    }
}
