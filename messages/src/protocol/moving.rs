//! A tick of one visitor: the ledger asks physics for a stride, then `transitions` for a transition result on it.
//!
//! It repeats each question until it is answered. Questions are numbered, and one is answered only once.

use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use super::Message;
use crate::event::Event;
use crate::furnishing::Prop;
use crate::geometry::Pose;
use crate::id::{SpaceId, VisitorId};
use crate::passage::{Aperture, MoveRejection, Request, Standing, Via};
use crate::place::PlaceHandle;
use crate::realm::{Realm, Residency};
use crate::snapshot::Flags;
use crate::visitor::{Gait, Intent, Motion};

#[derive(Debug, Serialize, Deserialize)]
pub enum PhysicsMsg {
    Start,
    Admit { visitor: VisitorId, epoch: u32, entry: Entry },
    Release(VisitorId),
    Step(Vec<MoveStep>),
    Try(Vec<MoveCheck>),
}

impl Message for PhysicsMsg {
    fn may_be_lost(&self) -> bool {
        matches!(self, Self::Admit { .. } | Self::Step(_) | Self::Try(_))
    }
}

/// How a visitor comes into a physics world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    /// At the layer's spawn.
    Spawn,
    /// At this pose or, on foot, the nearest place to it where they fit.
    Near(Pose, Gait),
    /// On the floor under this pose.
    Onto(Pose),
    /// In mid-stride, from another space whose floor may not quite agree.
    Carried(Motion),
    /// Exactly as they were.
    Resume(Motion),
}

/// One visitor's input for one tick.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveStep {
    pub visitor: VisitorId,
    pub epoch: u32,
    pub serial: u32,
    pub intent: Intent,
    pub jump: bool,
    /// The doors that are solid for them.
    pub shut: Vec<Aperture>,
    /// The props that may be in their way.
    pub props: Vec<Prop>,
}

/// A guest's move, in place of a stride.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveCheck {
    pub visitor: VisitorId,
    pub epoch: u32,
    pub serial: u32,
    pub motion: Motion,
    /// How far they may have gone, in metres; none if they are taken at their word.
    pub reach: Option<f64>,
    pub shut: Vec<Aperture>,
}

/// What physics made of a visitor.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Moved {
    pub visitor: VisitorId,
    pub epoch: u32,
    pub motion: Motion,
    pub how: Movement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Movement {
    Admitted,
    Stepped,
    /// Stepped, fell out of the world, and was put back.
    Rescued,
    /// Stayed where they were, since their move was no fair one.
    Refused(MoveRejection),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum TransitionsMsg {
    World(Realm, Flags),
    Residency(SpaceId, Residency),
    /// The ledger's record of a visitor, at the start of an epoch or after a restart.
    Seat(VisitorId, Box<Standing>),
    Unseat(VisitorId),
    #[serde(rename = "Sighted")]
    Query(Vec<TransitionQuery>),
    Asked(Box<TransitionQuery>, Request),
}

impl Message for TransitionsMsg {
    fn may_be_lost(&self) -> bool {
        matches!(self, Self::Query(_) | Self::Asked(..))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::World(realm, _) => realm.handles().collect(),
            Self::Residency(_, residency) => Vec::from_iter(residency.handle_mut()),
            _ => Vec::new(),
        }
    }
}

/// A visitor's last move.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TransitionQuery {
    pub visitor: VisitorId,
    pub serial: u32,
    pub space: SpaceId,
    /// Where the feet came from; none if they were set down.
    pub from: Option<DVec3>,
    pub motion: Motion,
}

/// What `transitions` made of a [`TransitionQuery`]. The ledger writes all of it or, if it has asked again since, none.
#[derive(Debug, Serialize, Deserialize)]
pub struct TransitionResult {
    pub visitor: VisitorId,
    pub serial: u32,
    pub standing: Standing,
    pub events: Vec<Event>,
    pub passage: Option<Passage>,
}

/// The one hand-off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub to: SpaceId,
    pub via: Via,
    /// The id of the connector, or the key of the corridor or waypoint.
    pub through: Option<String>,
    pub entry: Entry,
    /// How the two frames lie to each other, if the walk goes on unbroken.
    pub there_from_here: Option<DAffine3>,
    /// Whether it says where to look.
    pub sets_look: bool,
    pub fades: bool,
}
