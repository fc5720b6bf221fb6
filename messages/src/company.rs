//! The other people in a shared world.

use std::collections::BTreeMap;
use std::sync::Arc;

use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::geometry::Pose;
use crate::id::{SpaceId, VisitorId};

/// The other people in a room, and the poses of those nearby.
#[derive(Clone, Debug, Default, PartialEq, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
#[doc(alias = "Peers")]
pub struct Company {
    /// The people in the room: every guest on a server, and everybody else on a client.
    pub roster: Roster,
    /// The people whom a client can see, interpolated between the server's updates.
    pub figures: Vec<Figure>,
}

impl Company {
    /// A visitor's name, if they are in the room.
    pub fn name_of(&self, visitor: VisitorId) -> Option<&str> {
        self.roster.get(&visitor).map(|member| &*member.name)
    }
}

/// The people in a room.
pub type Roster = Arc<BTreeMap<VisitorId, Member>>;

/// One person in a room.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Member {
    /// The name that the person chose. Names need not be unique.
    pub name: Arc<str>,
    /// Whether the person is a guide, who may edit, fly and be followed.
    pub is_guide: bool,
    /// The name of the world's avatar that the person is seen as, or `None` for the default figure.
    pub avatar: Option<Arc<str>>,
}

impl Member {
    /// A member with the default avatar.
    pub fn new(name: impl Into<Arc<str>>, is_guide: bool) -> Self {
        Self { name: name.into(), is_guide, avatar: None }
    }

    /// Whether two members are equal, ignoring their avatars.
    #[doc(hidden)]
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name == other.name && self.is_guide == other.is_guide
    }
}

/// Another visitor's pose, for drawing their avatar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "PeerPose")]
pub struct Figure {
    /// The visitor whom the figure shows.
    pub visitor: VisitorId,
    /// Whether the figure is a mirror: a copy shown at the other end of the corridor that the visitor is in.
    pub is_mirror: bool,
    /// The layer that the figure is seen in.
    pub space: SpaceId,
    /// The figure's pose, in its layer's frame.
    pub pose: Pose,
    /// The horizontal speed, in metres a second.
    pub speed: f64,
}

impl Figure {
    /// A figure that stands still and is not a mirror.
    pub fn new(visitor: VisitorId, space: SpaceId, pose: Pose) -> Self {
        Self { visitor, is_mirror: false, space, pose, speed: 0.0 }
    }
}
