//! Per-actor statistics. None of them is simulated state.

use std::time::Duration;

use serde::Serialize;

use crate::id::ActorPath;

/// The statistics of one running actor. In a list, each actor comes after its supervisor and its older siblings, so
/// that the list describes the supervision tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[doc(alias = "ActorStats")]
pub struct Vitals {
    /// The actor's path.
    pub actor: ActorPath,
    /// How many supervisors are above the actor.
    pub level: usize,
    /// How many messages are waiting for the actor now.
    pub queued: usize,
    /// The most messages that the actor has recently been handed in one turn.
    pub deepest: usize,
    /// The mean duration of the actor's recent turns.
    pub mean_turn: Duration,
    /// The longest duration of the actor's recent turns.
    pub slowest_turn: Duration,
    /// How often an actor of this name has been restarted.
    pub restarts: u32,
    /// For how many ticks the actor's current turn has been overdue, or `None` if it is keeping up.
    pub behind: Option<u64>,
}

#[doc(hidden)]
impl Vitals {
    /// The statistics of an actor that has done nothing yet.
    pub fn new(actor: ActorPath, level: usize) -> Self {
        let mean_turn = Duration::ZERO;
        let slowest_turn = Duration::ZERO;
        Self { actor, level, queued: 0, deepest: 0, mean_turn, slowest_turn, restarts: 0, behind: None }
    }
}
