//! The messages that move a visitor through one tick. The ledger asks physics for a move, and then asks `transitions`
//! whether that move triggers anything.
//!
//! The ledger repeats each request until it is answered. Requests have serial numbers, so each is answered only once. A
//! visitor's epoch numbers their admissions to physics, so that answers about an earlier one can be discarded.

use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use super::{Frequency, Message};
use crate::event::Event;
use crate::furnishing::Prop;
use crate::geometry::Pose;
use crate::id::{SpaceId, VisitorId};
use crate::passage::{Aperture, MoveRejection, Request, Standing, Via};
use crate::place::PlaceHandle;
use crate::realm::{Realm, Residency};
use crate::snapshot::Flags;
use crate::visitor::{Gait, Intent, Motion};

/// The messages of a space's physics actor.
#[derive(Debug, Serialize, Deserialize)]
pub enum PhysicsMsg {
    Start,
    Admit {
        visitor: VisitorId,
        epoch: u32,
        entry: ArrivalPoint,
    },
    /// Removes a visitor from the physics world.
    Release(VisitorId),
    /// Moves visitors by one tick.
    Step(Vec<MoveStep>),
    /// Validates guests' moves.
    Try(Vec<MoveCheck>),
}

impl Message for PhysicsMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::Step(_) => Frequency::Routine,
            _ => Frequency::Rare,
        }
    }

    fn may_be_lost(&self) -> bool {
        matches!(self, Self::Admit { .. } | Self::Step(_) | Self::Try(_))
    }
}

/// Where a visitor is placed on being admitted to a physics world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArrivalPoint {
    /// At the layer's spawn.
    Spawn,
    /// At this pose or, on foot, the nearest place to it where they fit.
    Near(Pose, Gait),
    /// On the floor under this pose.
    Onto(Pose),
    /// In mid-move, from another space whose floor may be at a slightly different height.
    Carried(Motion),
    /// In exactly this earlier state.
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
    /// The doors that are solid for this visitor.
    pub shut: Vec<Aperture>,
    /// The props that may be in the visitor's way.
    pub props: Vec<Prop>,
}

/// A guest's move to validate, which takes the place of a [`MoveStep`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveCheck {
    pub visitor: VisitorId,
    pub epoch: u32,
    pub serial: u32,
    pub motion: Motion,
    /// The furthest that the guest may have moved, in metres, or `None` if they are trusted.
    pub reach: Option<f64>,
    /// The doors that are solid for this guest.
    pub shut: Vec<Aperture>,
}

/// Physics's answer about one visitor.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Moved {
    pub visitor: VisitorId,
    pub epoch: u32,
    pub motion: Motion,
    pub how: Movement,
}

/// What physics did with a visitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Movement {
    Admitted,
    Stepped,
    /// The visitor stepped, fell out of the world, and was put back.
    Rescued,
    /// The guest's move was rejected, so they stayed where they were.
    Refused(MoveRejection),
}

/// The messages of the `transitions` actor, which decides on doors, portals, corridors and waypoints.
#[derive(Debug, Serialize, Deserialize)]
pub enum TransitionsMsg {
    World(Realm, Flags),
    Residency(SpaceId, Residency),
    /// Sets a visitor's state from the ledger's record, at the start of an epoch or after a restart.
    #[serde(rename = "Seat")]
    SetStanding(VisitorId, Box<Standing>),
    /// Forgets a visitor.
    #[serde(rename = "Unseat")]
    RemoveVisitor(VisitorId),
    /// Asks what each of these moves triggers.
    #[serde(rename = "Sighted")]
    Query(Vec<TransitionQuery>),
    /// Asks for a visitor's request to travel to be decided.
    Asked(Box<TransitionQuery>, Request),
}

impl Message for TransitionsMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::Query(_) => Frequency::Routine,
            _ => Frequency::Rare,
        }
    }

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

/// A visitor's last move, to be checked for transitions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TransitionQuery {
    pub visitor: VisitorId,
    pub serial: u32,
    pub space: SpaceId,
    /// Where the feet came from, or `None` if the visitor was placed here.
    pub from: Option<DVec3>,
    pub motion: Motion,
}

/// The answer to a [`TransitionQuery`]. The ledger applies all of it or, if it has sent a newer query since, none.
#[derive(Debug, Serialize, Deserialize)]
pub struct TransitionResult {
    pub visitor: VisitorId,
    pub serial: u32,
    pub standing: Standing,
    pub events: Vec<Event>,
    pub passage: Option<Passage>,
}

/// A visitor's move from one space to another. Doors, portals, corridors and warps all take this one form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub to: SpaceId,
    pub via: Via,
    /// The id of the connector, or the key of the corridor or waypoint.
    pub through: Option<String>,
    pub entry: ArrivalPoint,
    /// The transform between the two spaces' frames, if the walk goes on unbroken.
    pub there_from_here: Option<DAffine3>,
    /// Whether the passage sets the visitor's view direction.
    pub sets_look: bool,
    /// Whether the far side fades in.
    pub fades: bool,
}
