//! [`Role`], which tells the actors whether their runtime is a server, a client or neither.

use serde::{Deserialize, Serialize};

/// A runtime's part in a shared world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// The runtime is not part of a shared world.
    #[default]
    Alone,
    /// A server loads every layer that its memory budget allows, before any visitor needs it.
    Server,
    /// A client unlocks no waypoint by itself, and keeps to real time even if it is stepped.
    Client,
}
