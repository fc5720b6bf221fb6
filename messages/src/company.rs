//! The other people in a shared world.

use std::collections::BTreeMap;
use std::sync::Arc;

use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::geometry::Pose;
use crate::id::{SpaceId, VisitorId};

/// Who else is in the room, and where the nearest of them are.
#[derive(Clone, Debug, Default, PartialEq, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Company {
    /// On a server, every guest. On a client, everybody else.
    pub roster: Roster,
    /// Those whom a client can see, as they glide between the server's updates.
    pub figures: Vec<Figure>,
}

impl Company {
    /// What a visitor is called, if they are in the room.
    pub fn name_of(&self, visitor: VisitorId) -> Option<&str> {
        self.roster.get(&visitor).map(|member| &*member.name)
    }
}

/// The people in a room.
pub type Roster = Arc<BTreeMap<VisitorId, Member>>;

/// Somebody in a room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Member {
    /// What they call themselves. Several may have one name.
    pub name: Arc<str>,
    /// Whether they may edit, fly and be followed.
    pub is_guide: bool,
    /// The name of the world's avatar that they are seen as; none for the default figure.
    pub avatar: Option<Arc<str>>,
}

impl Member {
    /// Somebody in the default figure.
    pub fn new(name: impl Into<Arc<str>>, is_guide: bool) -> Self {
        Self { name: name.into(), is_guide, avatar: None }
    }

    /// Whether only what they wear differs, if anything.
    #[doc(hidden)]
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.is_guide == other.is_guide
    }
}

/// Somebody as they are seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figure {
    /// Who it is.
    pub visitor: VisitorId,
    /// Whether it only stands in for them, at the other end of the corridor that they are in.
    pub is_mirror: bool,
    /// The layer that it is seen in.
    pub space: SpaceId,
    /// Where, in that layer's frame.
    pub pose: Pose,
    /// Metres a second over the ground.
    pub speed: f64,
}

impl Figure {
    /// Somebody who is really there, standing still.
    pub fn new(visitor: VisitorId, space: SpaceId, pose: Pose) -> Self {
        Self { visitor, is_mirror: false, space, pose, speed: 0.0 }
    }
}
