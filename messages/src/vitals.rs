//! How a runtime's actors are doing. None of it is simulated state.

use std::time::Duration;

use serde::Serialize;

use crate::id::ActorPath;

/// One running actor. A list of them is a tree, in which each comes after its supervisor and its elder siblings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Vitals {
    /// Who it is.
    pub actor: ActorPath,
    /// How many supervisors are above it.
    pub level: usize,
    /// How many messages are waiting for it now.
    pub queued: usize,
    /// The most that it has lately been handed at once.
    pub deepest: usize,
    /// How long its turns have lately taken, on average.
    pub mean_turn: Duration,
    /// How long the slowest of them took.
    pub slowest_turn: Duration,
    /// How often an actor of this name has been restarted.
    pub restarts: u32,
    /// For how many ticks it has been over its turn; none if it is keeping up.
    pub behind: Option<u64>,
}

#[doc(hidden)]
impl Vitals {
    /// An actor that has done nothing yet.
    pub fn new(actor: ActorPath, level: usize) -> Self {
        let mean_turn = Duration::ZERO;
        let slowest_turn = Duration::ZERO;
        Self { actor, level, queued: 0, deepest: 0, mean_turn, slowest_turn, restarts: 0, behind: None }
    }
}
