//! The commands that a host sends to a runtime.

use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::atlas::Atlas;
use crate::definition::{Target, WaypointId};
use crate::furnishing::Act;
use crate::geometry::Pose;
use crate::id::{ContentHash, VisitorId};
use crate::passage::{Request, Saved};
use crate::protocol::{ClientInput, GuestProfile, RemoteUpdate};
use crate::visitor::{Gait, Intent};

/// A request from the host. A command takes effect between two ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Command {
    /// Prepares a world in the background, then moves everybody into it. If that fails, the old world stays.
    /// While one is being prepared, another request is refused.
    Open(Target),
    /// Like [`Open`](Self::Open), for a world whose file has already been read.
    OpenAtlas(Box<Atlas>),
    /// Replaces the layers and corridors of the world that was last opened, with no restart. Visitors are moved out of
    /// any layer that is gone or has a new map, so check [`Atlas::can_become`] first.
    Revise(Box<Atlas>),
    /// Cancels the world that is being prepared.
    CancelOpen,
    /// Retries the live world's failed and quarantined layers, and its streamed pieces.
    Retry,
    /// Adds a visitor, who spawns as soon as a world is ready.
    Join(VisitorId),
    /// Saves a visitor's progress, and removes them.
    Leave(VisitorId),
    /// Sets how a visitor moves from now on.
    Steer(VisitorId, Intent),
    /// Makes a visitor jump, if they are on the ground.
    Jump(VisitorId),
    /// Switches a visitor between walking and flying. A visitor who stops flying lands on the nearest floor.
    SetGait(VisitorId, Gait),
    /// Places a visitor at a pose, or on the nearest floor to it.
    Teleport(VisitorId, Pose),
    /// Asks for a visitor to be taken through a portal, to a waypoint or to a layer. If the far side must be loaded
    /// first, they go when it is ready.
    Travel(VisitorId, Request),
    /// Performs a visitor's action on the objects round them.
    Act(VisitorId, Act),
    /// Reloads the objects' assets that come from the file at this URL or, with `None`, from any file. A script keeps
    /// its `state`.
    Reload(Option<String>),
    /// Unlocks a waypoint for a visitor, wherever they are and whatever it requires.
    Unlock(VisitorId, WaypointId),
    /// Sets or clears a flag of the live world, which requirements can name.
    SetFlag(String, bool),
    /// Passes on the renderer's report of a frame.
    Report(FrameReport),
    /// Admits a guest: a visitor whose body is moved by a remote client.
    #[doc(hidden)]
    #[serde(rename = "Receive")]
    AdmitGuest(VisitorId, Box<GuestProfile>),
    /// Queues a guest's input to be validated.
    #[doc(hidden)]
    #[serde(rename = "Claim")]
    ClientInput(VisitorId, ClientInput),
    /// Merges saved progress into a visitor's own.
    #[doc(hidden)]
    #[serde(rename = "Credit")]
    MergeProgress(VisitorId, Box<Saved>),
    /// Passes on an update that came from the network.
    #[doc(hidden)]
    #[serde(rename = "Hear")]
    RemoteUpdate(RemoteUpdate),
}

/// A renderer's feedback to the runtime after a frame. A report never affects simulated state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct FrameReport {
    /// The content that can be drawn without a hitch, by the hashes that [`Place::sights`](crate::place::Place::sights)
    /// gives.
    pub warm: Vec<ContentHash>,
    /// How many splats the device can draw well. The budget picks among the levels that a space file lists, and makes
    /// captures that are loaded later get merged levels of detail (LOD). With `None`, every splat is always drawn.
    pub splat_budget: Option<u64>,
    /// The keys of the streamed pieces that the renderer wants, whether or not it has them, most urgent first.
    pub wanted: Vec<ContentHash>,
}
