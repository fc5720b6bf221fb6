//! The messages about guests, who are visitors moved by remote clients: the input that a server's runtime validates,
//! and the updates that a runtime receives from the network.

use serde::{Deserialize, Serialize};

use crate::company::{Figure, Member};
use crate::definition::WaypointId;
use crate::event::Event;
use crate::furnishing::{Act, Change};
use crate::id::{SpaceId, VisitorId};
use crate::passage::Request;
use crate::settings::Body;
use crate::visitor::Motion;

/// A guest's identity and movement limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuestProfile {
    pub member: Member,
    pub body: Body,
    /// How many times faster than walking speed the guest may move.
    pub run_factor: f64,
}

impl GuestProfile {
    /// The guest's speed limit, in metres a second. A guide is exempt.
    pub fn top_speed(&self) -> f64 {
        self.body.speed * self.run_factor
    }
}

/// One input from a guest's client. A guest's inputs are validated in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ClientInput {
    /// A move. It is ignored unless `correction` shows that the client knew of the latest correction.
    Move {
        correction: u32,
        space: SpaceId,
        motion: Motion,
    },
    Travel(Request),
    Act(Act),
    /// An admin has unlocked a waypoint for the guest.
    Grant(WaypointId),
    /// A barrier, which is answered by [`Event::VisitorMarked`] once all earlier input has been processed.
    Mark(u64),
}

/// State that a runtime receives from the network and publishes, but does not simulate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RemoteUpdate {
    Joined(VisitorId, Member, SpaceId),
    Left(VisitorId, SpaceId),
    /// The poses of all the visitors in sight.
    Crowd(Vec<Figure>),
    Event(Box<Event>),
    /// The changes to a layer's objects up to this tick of the server's: since the last update or, if `is_whole`, since
    /// the layer was loaded.
    #[serde(rename = "Furniture")]
    SceneChanges {
        space: SpaceId,
        tick: u64,
        is_whole: bool,
        changes: Vec<Change>,
    },
    /// A visitor has chosen one of the world's avatars, or the default one.
    Wears(VisitorId, Option<std::sync::Arc<str>>),
}
