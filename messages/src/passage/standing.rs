//! Where a visitor stands with a world: what they have found, what they are in, and what they wait for.

use std::collections::{BTreeMap, BTreeSet};

use derive_setters::Setters;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Bookmark, Door, Via};
use crate::definition::{Connector, Link, LinkKind, Requirement, WaypointId};
use crate::geometry::Pose;
use crate::id::SpaceId;
use crate::place::Place;
use crate::visitor::Gait;

/// All that passages know of one visitor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// The waypoints that they have unlocked, besides those that everybody has.
    pub unlocked: BTreeSet<WaypointId>,
    /// The layers that they have been in.
    pub visited: BTreeSet<SpaceId>,
    /// The layers that they may not enter, each with the first requirement that they lack.
    #[doc(hidden)]
    pub barred: BTreeMap<SpaceId, Requirement>,
    /// The connectors of their space that they touch, by index.
    #[doc(hidden)]
    pub connectors: BTreeMap<usize, Presence>,
    /// Where else they are seen, while they are in a corridor that mirrors them.
    #[doc(hidden)]
    pub mirror: Option<Mirror>,
    /// For each corridor that they have used, the tick from which they may use it again.
    #[doc(hidden)]
    pub cooldowns: BTreeMap<String, u64>,
    /// The door that they came in by.
    #[doc(hidden)]
    pub way_back: Option<WayBack>,
    /// What they have asked for, and the layer that it waits for.
    #[doc(hidden)]
    pub waiting: Option<(Request, SpaceId)>,
    /// Whether a passage has taken them, and has yet to set them down.
    #[doc(hidden)]
    pub is_arriving: bool,
    /// Whether they were let in while the store could not be read. The position that it has is not replaced meanwhile.
    #[doc(hidden)]
    #[serde(default)]
    pub lacks_progress: bool,
}

#[doc(hidden)]
impl Standing {
    /// What lasts of it when they are taken somewhere else altogether.
    #[must_use]
    pub fn after_teleport(&self) -> Self {
        let Self { unlocked, visited, cooldowns, mirror, lacks_progress, .. } = self.clone();
        Self { unlocked, visited, cooldowns, mirror, lacks_progress, is_arriving: true, ..Self::default() }
    }

    /// What their picker offers, when they are in `place`.
    pub fn portals<'a>(&self, place: &'a Place) -> impl Iterator<Item = (&'a Connector, &'a Link)> {
        let entered = self.connectors.iter().filter(|(_, presence)| **presence == Presence::Entered);
        let entered = entered.filter_map(|(&index, _)| place.connectors().get(index));
        entered.flat_map(|connector| connector.links(LinkKind::Portal).map(move |link| (connector, link)))
    }
}

/// How a visitor came to touch a connector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    /// They walked into it, so it offers its portals.
    Entered,
    /// A passage brought them, so it offers nothing until they have left it.
    Arrived,
}

/// The exact reverse of the last door crossed. It stands in for the file's own link back, so that going there and
/// back restores a placement however roughly that link was written, or if there is none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WayBack {
    /// The door.
    pub door: Door,
    /// Whether it is still there once they have left the doorway. It is if the file links back too.
    pub is_lasting: bool,
}

/// A stand-in for a visitor, at the other end of a corridor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mirror {
    /// The layer that it is in.
    pub space: SpaceId,
    /// What is added to the visitor's position to give its own.
    pub offset: DVec3,
}

/// A passage that has been asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// Through the portal that they stand in: to this space, or by its place in the picker, as in `#2`.
    Portal(SpaceId),
    /// To the waypoint with this key, or `<layer>/<key>`.
    Waypoint(String),
    /// To the spawn of a layer that the menu lists for them.
    Layer(SpaceId),
    /// To a pose in any layer, whatever that requires.
    #[serde(rename = "Summons")]
    Teleport(Box<Teleport>),
    /// Through a corridor whose box they have entered: its key, and whether that is the exit box.
    #[doc(hidden)]
    Corridor(String, bool),
}

/// Where a visitor is to be, by the word of the host or of a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Teleport {
    /// The layer.
    pub space: SpaceId,
    /// The pose. On foot, they are set down at the nearest place to it where they fit.
    pub pose: Pose,
    /// How they get about there.
    pub gait: Gait,
    /// What to call the passage.
    #[doc(hidden)]
    pub via: Via,
    /// What to say that it was through.
    #[doc(hidden)]
    pub through: Option<String>,
}

impl Teleport {
    /// On foot, to a pose in a layer.
    pub fn to(space: SpaceId, pose: Pose) -> Self {
        Self { space, pose, gait: Gait::Walk, via: Via::Teleport, through: None }
    }
}

/// What is kept of a visitor from one visit to a world to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Saved {
    /// The waypoints that they have unlocked.
    pub unlocked: BTreeSet<WaypointId>,
    /// The layers that they have been in.
    pub visited: BTreeSet<SpaceId>,
    /// Where they last stood.
    pub bookmark: Option<Bookmark>,
}

#[doc(hidden)]
impl Saved {
    /// What a store that has this has once it has kept `later`.
    #[must_use]
    pub fn merged_with(&self, later: &Self) -> Self {
        Self {
            unlocked: &self.unlocked | &later.unlocked,
            visited: &self.visited | &later.visited,
            bookmark: later.bookmark.clone().or(self.bookmark.clone()),
        }
    }
}
