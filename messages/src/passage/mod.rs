//! Passages from one space to another: their geometry, a visitor's state in them, and the reasons for refusing one.
//!
//! Physics, the `transitions` actor and the renderer all ask the same doors, so what is seen through an opening is
//! what is walked into.

mod aperture;
mod bookmark;
mod door;
mod standing;

pub use bookmark::{Bookmark, BookmarkFrame};
use serde::{Deserialize, Serialize};
pub use standing::{Request, Saved, Standing, Teleport};

use crate::definition::Requirement;

#[doc(hidden)]
pub use self::{
    aperture::Aperture,
    door::{Door, carry},
    standing::{Mirror, Presence, WayBack},
};

/// The kinds of passage. The order of the variants is part of the network protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Via {
    /// A seamless connector.
    Seamless,
    /// A portal.
    Portal,
    /// A corridor.
    Corridor,
    /// A warp to a waypoint.
    Waypoint,
    /// A jump to a listed layer.
    Layer,
    /// A move out of a space that has been quarantined.
    Quarantine,
    /// A move out of a layer that an edit has removed.
    Removal,
    /// A move to a guide, or a move made by an admin.
    #[serde(rename = "summons")]
    Teleport,
    /// A server has moved its guest back to the position that it has for them.
    #[default]
    Correction,
}

/// Why a server rejected a guest's move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MoveRejection {
    /// The move was too fast.
    Speed,
    /// The move went through something solid, or through a shut door.
    Wall,
    /// The guest flew, or rose without support.
    Flight,
    /// The move was in a layer that the guest is not in.
    Layer,
}

impl MoveRejection {
    /// The word for it in events and on the wire.
    #[doc(hidden)]
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Speed => "speed",
            Self::Wall => "wall",
            Self::Flight => "flight",
            Self::Layer => "layer",
        }
    }
}

/// Why a passage is refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Refusal {
    /// The kind of reason.
    pub reason: Reason,
    /// The first requirement that is not met, if that is the reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Requirement>,
}

/// The reasons for refusing a passage. The order of the variants is part of the network protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reason {
    /// The far side is not ready yet.
    Loading,
    /// The far side could not be loaded, or has been quarantined.
    Failed,
    /// A requirement is not met.
    Requirement,
    /// The corridor was used too recently.
    Cooldown,
    /// The waypoint has not been unlocked.
    Locked,
    /// No such passage leads from here.
    Unknown,
}

impl From<Reason> for Refusal {
    fn from(reason: Reason) -> Self {
        Self { reason, needs: None }
    }
}

impl From<&Requirement> for Refusal {
    fn from(needs: &Requirement) -> Self {
        Self { reason: Reason::Requirement, needs: Some(needs.clone()) }
    }
}
