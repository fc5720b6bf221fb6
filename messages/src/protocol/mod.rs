//! What Enfilade's own actors say to each other: one enum for each recipient. This is not public API.

mod cluster;
mod guests;
mod hosting;
mod loading;
mod moving;
mod objects;
mod streaming;
mod worlds;

use std::sync::Arc;

pub use cluster::{GuestHandoff, LayerState, NestedCbor, NodeCommand, NodeEvent, Redirect};
pub use guests::{ClientInput, GuestProfile, RemoteUpdate};
pub use hosting::{CrewMsg, HostedMsg, HostedStates};
pub use loading::{LoadEvent, LoadOutput, LoadRequest, LoaderMsg, SpaceMsg, WatchdogMsg};
pub use moving::{
    Entry, MoveCheck, MoveStep, Moved, Movement, Passage, PhysicsMsg, TransitionQuery, TransitionResult, TransitionsMsg,
};
pub use objects::{
    BehavioursMsg, ComponentSlot, ComponentState, Occupant, OccupantState, Phase, SceneCheckpoint, SceneDelta,
    SceneTick, VisitorAction,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use streaming::{PieceHandle, StreamerMsg};
pub use worlds::{Location, LocationUpdates, PreloaderMsg, Preparation, WorldMsg, WorldState};

use crate::Problem;
use crate::command::Command;
use crate::company::{Figure, Roster};
use crate::furnishing::{Change, SceneState};
use crate::id::{ActorPath, ContentHash, SpaceId, SpaceKey, VisitorId};
use crate::passage::Saved;
use crate::place::PlaceHandle;
use crate::realm::{Progress, Residency};
use crate::snapshot::{Flags, VisitorView};
use crate::supervision::Ending;
use crate::visitor::Motion;

/// One actor's vocabulary.
pub trait Message: Serialize + DeserializeOwned + Send + 'static {
    /// How the actor is told of its children, if it has any.
    fn of_child(_event: ChildEvent) -> Option<Self> {
        None
    }

    /// How it is told that it has started or is about to be stopped, if it wants a turn to itself then.
    fn of_lifecycle(_lifecycle: Lifecycle) -> Option<Self> {
        None
    }

    /// Whether the actor can go on without this message, because its sender repeats it until it is answered. One that
    /// loses any other can no longer be trusted, and is failed.
    fn may_be_lost(&self) -> bool {
        false
    }

    /// The handles inside, which must be relinked when the message is read from a log.
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        Vec::new()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ChildEvent {
    Ended(ActorPath, Ending),
    /// Its backoff is over.
    Due(ActorPath),
}

#[derive(Clone, Copy, Debug)]
pub enum Lifecycle {
    Start,
    Stop,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum RuntimeMsg {
    Start,
    Command(Command),
    /// Says whether the tick before was published.
    Tick {
        is_shown: bool,
    },
    /// The world's whole state. It is sent whenever it changes, except in the next two ways.
    Checkpoint(Box<WorldState>),
    /// One space of the live world has gone on with its load. Sending the whole state would make loading quadratic.
    Residency(SpaceId, Residency),
    Progress(SpaceKey, Progress),
    /// A physics actor has started, perhaps again, and has no visitors yet.
    PhysicsUp(SpaceKey),
    Moved(Vec<Moved>),
    /// A `behaviours` actor has started, perhaps again, for the furnishings with this hash.
    BehavioursUp(SpaceKey, ContentHash),
    #[serde(rename = "Behaved")]
    SceneChanged(SpaceKey, Box<SceneDelta>),
    #[serde(rename = "Ruled")]
    Decided(Box<TransitionResult>),
    /// The serials of transition queries that called for no transition result.
    Cleared(Vec<(VisitorId, u32)>),
    Recalled {
        generation: u32,
        visitor: VisitorId,
        /// None if the store could not be read. Another answer follows if it can be later.
        saved: Option<Saved>,
    },
    /// The state of one of the host's actors.
    Keep(Arc<str>, Arc<ciborium::Value>),
    /// The runtime is about to end.
    Close,
    Child(ChildEvent),
}

impl Message for RuntimeMsg {
    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }

    fn may_be_lost(&self) -> bool {
        matches!(self, Self::Tick { .. })
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Checkpoint(state) => state.handles(),
            Self::Residency(_, residency) => Vec::from_iter(residency.handle_mut()),
            _ => Vec::new(),
        }
    }
}

/// A log is viewed by playing these back, so they are part of its format.
#[derive(Debug, Serialize, Deserialize)]
pub enum PublisherMsg {
    World(Box<WorldState>),
    /// A change to one space of the live world.
    Residency(SpaceId, Residency),
    Progress(SpaceKey, Progress),
    Flags(Flags),
    Streamed(Vec<PieceHandle>),
    #[serde(rename = "Tableau")]
    SceneState(SpaceKey, Option<Box<SceneState>>),
    Changed(SpaceKey, Vec<Change>),
    Visitor(VisitorId, Option<Box<VisitorView>>),
    /// All that changes in most ticks.
    Stepped(Vec<(VisitorId, Motion)>),
    Roster(Roster),
    /// Where those in sight were last heard to be.
    Crowd(Vec<Figure>),
    /// Nothing is left to deliver.
    Publish,
}

impl Message for PublisherMsg {
    fn may_be_lost(&self) -> bool {
        matches!(self, Self::Publish)
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::World(state) => state.handles(),
            Self::Residency(_, residency) => Vec::from_iter(residency.handle_mut()),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum StoreMsg {
    Do(StoreOp),
    /// From the worker: a batch of store ops is over.
    Done(StoreOutcome),
    /// What has failed is to be tried again.
    Retry,
    /// A timer, set when the batch with this number was begun.
    Overdue(u64),
}

impl Message for StoreMsg {}

/// Something to do with one visitor's record in one world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoreOp {
    pub world: String,
    pub generation: u32,
    pub visitor: VisitorId,
    /// What to write; none to read.
    pub saved: Option<Saved>,
}

/// What came of a batch of store ops.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StoreOutcome {
    /// What each read found, in order; none for one that failed.
    pub found: Vec<Option<Saved>>,
    /// Whether the writes were made.
    pub is_written: bool,
    /// The first thing that went wrong in the last attempt.
    pub problem: Option<Problem>,
}
