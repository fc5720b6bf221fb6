//! The ways from one space into another: their geometry, and why one may be shut.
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

/// The kinds of passage. Their order is part of the [wire](crate::wire) protocol.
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
    /// A move to a guide, or by an admin.
    #[serde(rename = "summons")]
    Teleport,
    /// A server has put its guest where it knows them to be.
    #[default]
    Correction,
}

/// What was wrong with a guest's move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MoveRejection {
    /// It was too fast.
    Speed,
    /// It went through something solid, or through a door that is shut.
    Wall,
    /// It was in flight, or rose with nothing to rise from.
    Flight,
    /// It was in a layer that they are not in.
    Layer,
}

/// Why a way is shut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Refusal {
    /// The kind of reason.
    pub reason: Reason,
    /// The first requirement that is not met, if that is the reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Requirement>,
}

/// The kinds of [`Refusal`]. Their order is part of the [wire](crate::wire) protocol.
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
    /// There is no such way from here.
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
