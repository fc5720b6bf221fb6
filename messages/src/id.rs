//! Identifiers for spaces, visitors, actors and content.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A space's name in events, addresses and results.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SpaceId(pub Arc<str>);

impl From<&str> for SpaceId {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for SpaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Identifies one running space. The generation tells it apart from a space of the same name in another opened world.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SpaceKey {
    /// Which opened world the space belongs to, counting from 1.
    pub generation: u32,
    /// The space's name in that world.
    pub id: SpaceId,
}

/// A visitor, numbered by the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct VisitorId(pub u32);

/// An actor's stable name, which outlives its restarts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ActorPath {
    /// The short form, such as `physics/hall`.
    pub name: Arc<str>,
    /// The generation of the world that the actor serves, or 0 for an actor that outlives worlds.
    pub generation: u32,
}

impl fmt::Display for ActorPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.generation {
            0 => write!(f, "{}", self.name),
            generation => write!(f, "{}@{generation}", self.name),
        }
    }
}

/// A 128-bit hash of some content. Displays as hexadecimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ContentHash(pub [u8; 16]);

#[doc(hidden)]
impl ContentHash {
    /// The first half of a 256-bit digest.
    pub fn of_digest(digest: &[u8; 32]) -> Self {
        Self(std::array::from_fn(|i| digest[i]))
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}
