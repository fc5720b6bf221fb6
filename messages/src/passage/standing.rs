//! A visitor's state in a world: their unlocked waypoints, cooldowns, touched connectors and pending travel.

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

/// The state that passages keep for one visitor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[doc(alias = "VisitorState")]
pub struct Standing {
    /// The waypoints that the visitor has unlocked, besides those that are unlocked by default.
    pub unlocked: BTreeSet<WaypointId>,
    /// The layers that the visitor has been in.
    pub visited: BTreeSet<SpaceId>,
    /// The layers that the visitor may not enter, each with the first unmet requirement.
    #[doc(hidden)]
    pub barred: BTreeMap<SpaceId, Requirement>,
    /// The connectors that the visitor is touching, by their index in the current space.
    #[doc(hidden)]
    pub connectors: BTreeMap<usize, Presence>,
    /// Where else the visitor is seen, while they are in a corridor that mirrors them.
    #[doc(hidden)]
    pub mirror: Option<Mirror>,
    /// For each corridor that the visitor has used, the tick from which they may use it again.
    #[doc(hidden)]
    pub cooldowns: BTreeMap<String, u64>,
    /// The door that the visitor came in by.
    #[doc(hidden)]
    pub way_back: Option<WayBack>,
    /// The visitor's pending request, and the layer that must load before it can be granted.
    #[doc(hidden)]
    pub waiting: Option<(Request, SpaceId)>,
    /// Whether a passage has begun, and has yet to place the visitor.
    #[doc(hidden)]
    pub is_arriving: bool,
    /// Whether the visitor was admitted while the store could not be read. While this is set, the stored position is
    /// not overwritten.
    #[doc(hidden)]
    #[serde(default)]
    pub lacks_progress: bool,
}

#[doc(hidden)]
impl Standing {
    /// The state that remains when the visitor is moved somewhere unconnected.
    #[must_use]
    pub fn after_teleport(&self) -> Self {
        let Self { unlocked, visited, cooldowns, mirror, lacks_progress, .. } = self.clone();
        Self { unlocked, visited, cooldowns, mirror, lacks_progress, is_arriving: true, ..Self::default() }
    }

    /// The portal links that the visitor's picker offers, when they are in `place`.
    pub fn portals<'a>(&self, place: &'a Place) -> impl Iterator<Item = (&'a Connector, &'a Link)> {
        let entered = self.connectors.iter().filter(|(_, presence)| **presence == Presence::Entered);
        let entered = entered.filter_map(|(&index, _)| place.connectors().get(index));
        entered.flat_map(|connector| connector.links(LinkKind::Portal).map(move |link| (connector, link)))
    }
}

/// How a visitor came to touch a connector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    /// The visitor walked into the connector, so it offers its portals.
    Entered,
    /// A passage placed the visitor in the connector, so it offers nothing until they have left it.
    Arrived,
}

/// The exact inverse of the last door crossed. It replaces the file's own link back, so that a round trip restores the
/// visitor's placement even if that link is imprecise or missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WayBack {
    /// The reversed door.
    pub door: Door,
    /// Whether the door remains after the visitor has left the doorway, which it does if the file links back too.
    pub is_lasting: bool,
}

/// A copy of a visitor that is shown at the other end of a corridor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mirror {
    /// The layer that the mirror is in.
    pub space: SpaceId,
    /// The offset from the visitor's position to the mirror's.
    pub offset: DVec3,
}

/// A request for a visitor to travel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// Travel through the portal that the visitor stands in: to this space, or to a numbered entry of the picker, such
    /// as `#2`.
    Portal(SpaceId),
    /// Travel to the waypoint with this key, or `<layer>/<key>`.
    Waypoint(String),
    /// Travel to the spawn of a layer that the menu lists for the visitor.
    Layer(SpaceId),
    /// Travel to a pose in any layer, ignoring the layer's requirements.
    #[serde(rename = "Summons")]
    Teleport(Box<Teleport>),
    /// Travel through the corridor with this key, whose box the visitor has entered. The flag is set for the exit box.
    #[doc(hidden)]
    Corridor(String, bool),
}

/// A forced move, ordered by the host or by a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Teleport {
    /// The destination layer.
    pub space: SpaceId,
    /// The destination pose. A walking visitor is placed at the nearest point where they fit.
    pub pose: Pose,
    /// Whether the visitor walks or flies on arrival.
    pub gait: Gait,
    /// The `via` to report in events.
    #[doc(hidden)]
    pub via: Via,
    /// The `through` to report in events.
    #[doc(hidden)]
    pub through: Option<String>,
}

impl Teleport {
    /// A teleport to a pose in a layer, arriving on foot.
    pub fn to(space: SpaceId, pose: Pose) -> Self {
        Self { space, pose, gait: Gait::Walk, via: Via::Teleport, through: None }
    }
}

/// A visitor's saved progress in a world, which lasts from one visit to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
#[doc(alias = "SavedProgress")]
pub struct Saved {
    /// The waypoints that the visitor has unlocked.
    pub unlocked: BTreeSet<WaypointId>,
    /// The layers that the visitor has been in.
    pub visited: BTreeSet<SpaceId>,
    /// Where the visitor last stood.
    pub bookmark: Option<Bookmark>,
}

#[doc(hidden)]
impl Saved {
    /// The progress that a store holds after saving `later` over this. Unlocks and visits accumulate, and the later
    /// bookmark wins.
    #[must_use]
    pub fn merged_with(&self, later: &Self) -> Self {
        Self {
            unlocked: &self.unlocked | &later.unlocked,
            visited: &self.visited | &later.visited,
            bookmark: later.bookmark.clone().or(self.bookmark.clone()),
        }
    }
}
