//! What a host may ask of a runtime.

use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::atlas::Atlas;
use crate::definition::{Target, WaypointId};
use crate::furnishing::Act;
use crate::geometry::Pose;
use crate::id::{ContentHash, VisitorId};
use crate::passage::{Request, Saved};
use crate::protocol::{ClientInput, GuestProfile, NodeCommand, RemoteUpdate};
use crate::visitor::{Gait, Intent};

/// A request from the host. It takes effect between two ticks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Command {
    /// Prepares a world in the background, then moves everybody into it. If that fails, the old world stays.
    /// While one is being prepared, another request is refused.
    Open(Target),
    /// The same for a world whose file has been read already.
    OpenAtlas(Box<Atlas>),
    /// Gives the world that was last asked for these layers and corridors, with no restart. Visitors are moved out of
    /// any layer that has gone, or has another map now; so first see that it [can become](Atlas::can_become) that.
    Revise(Box<Atlas>),
    /// Gives up the world that is being prepared.
    CancelOpen,
    /// Tries again the live world's layers that could not be loaded, or were quarantined, and its streamed pieces.
    Retry,
    /// Adds a visitor, who spawns as soon as a world is ready.
    Join(VisitorId),
    /// Saves a visitor's progress, and takes them away.
    Leave(VisitorId),
    /// Sets how a visitor moves from now on.
    Steer(VisitorId, Intent),
    /// Makes a visitor jump, if they are on the ground.
    Jump(VisitorId),
    /// Changes how a visitor gets about. One who stops flying lands on the nearest floor.
    SetGait(VisitorId, Gait),
    /// Sets a visitor down at a pose, or on the nearest floor to it.
    Teleport(VisitorId, Pose),
    /// Asks for a visitor to be taken through a portal, to a waypoint or to a layer. If the far side must be loaded
    /// first, they go when it is ready.
    Travel(VisitorId, Request),
    /// Has a visitor do something with the objects round them.
    Act(VisitorId, Act),
    /// Loads again whatever objects have from the file at this URL or, with none, from any. A script keeps its `state`.
    Reload(Option<String>),
    /// Gives a visitor a waypoint, wherever they are and whatever it requires.
    Unlock(VisitorId, WaypointId),
    /// Sets or clears a flag of the live world, which requirements can name.
    SetFlag(String, bool),
    /// Passes on what the renderer has to say.
    Report(FrameReport),
    #[doc(hidden)]
    Receive(VisitorId, Box<GuestProfile>),
    #[doc(hidden)]
    #[serde(rename = "Claim")]
    ClientInput(VisitorId, ClientInput),
    #[doc(hidden)]
    Credit(VisitorId, Box<Saved>),
    #[doc(hidden)]
    Hear(RemoteUpdate),
    #[doc(hidden)]
    #[serde(rename = "Direct")]
    FromNode(NodeCommand),
}

/// What a renderer has to say after a frame. It never affects simulated state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct FrameReport {
    /// What can be drawn without a hitch: captures by their LOD tree's hash, and furnishings by their inventory's.
    pub warm: Vec<ContentHash>,
    /// How many splats the device can draw well. It picks among the levels that a space file lists, and has levels of
    /// detail merged for the captures that are loaded from then on. With none, every splat is always drawn.
    pub splat_budget: Option<u64>,
    /// The keys of the streamed pieces that it wants, whether or not it has them, most urgent first.
    pub wanted: Vec<ContentHash>,
}
