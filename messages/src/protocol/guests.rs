//! Visitors whose bodies are moved on other machines: what a server is told of them, and what a client is.

use serde::{Deserialize, Serialize};

use crate::company::{Figure, Member};
use crate::definition::WaypointId;
use crate::event::Event;
use crate::furnishing::{Act, Change};
use crate::id::{SpaceId, VisitorId};
use crate::passage::Request;
use crate::settings::Body;
use crate::visitor::Motion;

/// What a guest is let in with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuestProfile {
    pub member: Member,
    pub body: Body,
    pub run_factor: f64,
}

impl GuestProfile {
    /// Metres a second. A guide is not held to it.
    pub fn top_speed(&self) -> f64 {
        self.body.speed * self.run_factor
    }
}

/// What a guest says. A guest's client inputs are judged in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ClientInput {
    /// It is void unless it was made knowing of the latest correction.
    Move {
        correction: u32,
        space: SpaceId,
        motion: Motion,
    },
    Travel(Request),
    Act(Act),
    /// An admin has given them a waypoint.
    Grant(WaypointId),
    /// Is answered by an event.
    Mark(u64),
}

/// What a runtime learns from the network, and only passes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RemoteUpdate {
    Joined(VisitorId, Member, SpaceId),
    Left(VisitorId, SpaceId),
    /// All who are in sight.
    Crowd(Vec<Figure>),
    Event(Box<Event>),
    /// How a layer's furnishings have changed by this tick of the server's: since the last time or, if `is_whole`, ever.
    #[serde(rename = "Furniture")]
    SceneChanges {
        space: SpaceId,
        tick: u64,
        is_whole: bool,
        changes: Vec<Change>,
    },
    /// Which of the world's avatars somebody is seen as.
    Wears(VisitorId, Option<std::sync::Arc<str>>),
}
