//! The messages between Enfilade's own actors, as one enum for each recipient. This is not public API.
//!
//! Variant names reach logs, and fault files match on them. A variant that is renamed must keep its serialised name.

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
    ArrivalPoint, MoveCheck, MoveStep, Moved, Movement, Passage, PhysicsMsg, TransitionQuery, TransitionResult,
    TransitionsMsg,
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

/// The message type of one actor.
pub trait Message: Serialize + DeserializeOwned + Send + 'static {
    /// Wraps an event about a child as a message, if the actor has children.
    fn of_child(_event: ChildEvent) -> Option<Self> {
        None
    }

    /// Wraps a lifecycle event as a message, if the actor wants a turn when it has started or is about to be stopped.
    fn of_lifecycle(_lifecycle: Lifecycle) -> Option<Self> {
        None
    }

    /// Whether the actor can go on without this message, because the sender repeats it until it is answered. An actor
    /// that loses any other message can no longer be trusted, and is failed.
    fn may_be_lost(&self) -> bool {
        false
    }

    /// The place handles in the message, which must be relinked when it is read from a log.
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        Vec::new()
    }

    /// How often messages like this one are sent. Chaos aims its faults at the rare ones.
    fn frequency(&self) -> Frequency {
        Frequency::Rare
    }
}

/// How often a kind of message is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frequency {
    /// It is sent only when something happens, such as a load or a passage.
    Rare,
    /// It is sent at every tick of a walk.
    Routine,
    /// How often it is sent depends on the cache and the network, so it must not cause a random draw.
    Unpredictable,
}

/// An event that a supervisor receives about one of its children.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ChildEvent {
    Ended(ActorPath, Ending),
    /// The child's backoff is over, so it can be restarted.
    Due(ActorPath),
}

/// The points in an actor's life at which it can ask for a turn.
#[derive(Clone, Copy, Debug)]
pub enum Lifecycle {
    Start,
    Stop,
}

/// The messages of the root actor, the ledger, which keeps the state that must survive other actors' restarts.
#[derive(Debug, Serialize, Deserialize)]
pub enum RuntimeMsg {
    Start,
    Command(Command),
    /// Begins a tick. `is_shown` says whether the previous tick was published.
    Tick {
        is_shown: bool,
    },
    /// The world actor's whole state. It is sent on every change, except those that `Residency` and `Progress` carry.
    Checkpoint(Box<WorldState>),
    /// One space of the live world has a new load state. Sending the whole state would make loading quadratic.
    Residency(SpaceId, Residency),
    Progress(SpaceKey, Progress),
    /// A physics actor has started, perhaps again, and has no visitors yet.
    PhysicsUp(SpaceKey),
    /// Physics has admitted, stepped or checked these visitors.
    Moved(Vec<Moved>),
    /// A `behaviours` actor has started, perhaps again, for the object definitions with this hash.
    BehavioursUp(SpaceKey, ContentHash),
    /// A `behaviours` actor has changed its space's objects.
    #[serde(rename = "Behaved")]
    SceneChanged(SpaceKey, Box<SceneDelta>),
    /// The `transitions` actor has answered a query.
    #[serde(rename = "Ruled")]
    Decided(Box<TransitionResult>),
    /// The serials of the transition queries that changed nothing, and so need no full result.
    Cleared(Vec<(VisitorId, u32)>),
    /// The store has read a visitor's saved progress.
    Recalled {
        generation: u32,
        visitor: VisitorId,
        /// `None` if the store could not be read. Another answer follows if a later read succeeds.
        saved: Option<Saved>,
    },
    /// Records the latest state of one of the host's actors.
    Keep(Arc<str>, Arc<ciborium::Value>),
    /// The runtime is about to end.
    Close,
    Child(ChildEvent),
    /// A command from the cluster node that runs this runtime.
    FromNode(NodeCommand),
}

impl Message for RuntimeMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::Tick { .. }
            | Self::Command(Command::Steer(..))
            | Self::Moved(_)
            | Self::Cleared(_)
            | Self::SceneChanged(..) => Frequency::Routine,
            Self::Progress(..) => Frequency::Unpredictable,
            _ => Frequency::Rare,
        }
    }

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

/// The messages of the publisher, which builds snapshots. A log is viewed by playing these back, so they are part of
/// its format.
#[derive(Debug, Serialize, Deserialize)]
pub enum PublisherMsg {
    World(Box<WorldState>),
    /// A change to one space of the live world.
    Residency(SpaceId, Residency),
    Progress(SpaceKey, Progress),
    Flags(Flags),
    /// All the streamed pieces that are in memory.
    Streamed(Vec<PieceHandle>),
    /// Replaces or removes the whole state of a space's objects.
    #[serde(rename = "Tableau")]
    SceneState(SpaceKey, Option<Box<SceneState>>),
    Changed(SpaceKey, Vec<Change>),
    Visitor(VisitorId, Option<Box<VisitorView>>),
    /// The visitors' new motions, which are all that changes in most ticks.
    Stepped(Vec<(VisitorId, Motion)>),
    Roster(Roster),
    /// The last reported poses of the remote visitors in sight.
    Crowd(Vec<Figure>),
    /// The tick's mail has all been delivered, so the snapshot can be published.
    Publish,
}

impl Message for PublisherMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::Stepped(_) | Self::Changed(..) | Self::Publish => Frequency::Routine,
            Self::Progress(..) => Frequency::Unpredictable,
            _ => Frequency::Rare,
        }
    }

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

/// The messages of the store actor, which loads and saves visitors' progress.
#[derive(Debug, Serialize, Deserialize)]
pub enum StoreMsg {
    /// Queues an operation.
    Do(StoreOp),
    /// The worker has finished a batch of operations.
    Done(StoreOutcome),
    /// Retries the operations that have failed.
    Retry,
    /// A timer that was set when the batch with this number began.
    Overdue(u64),
}

impl Message for StoreMsg {}

/// A read or a write of one visitor's progress in one world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoreOp {
    pub world: String,
    pub generation: u32,
    pub visitor: VisitorId,
    /// The progress to write, or `None` to read.
    pub saved: Option<Saved>,
}

/// The result of a batch of store operations.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StoreOutcome {
    /// What each read found, in order, with `None` for a read that failed.
    pub found: Vec<Option<Saved>>,
    /// Whether the writes were made.
    pub is_written: bool,
    /// The first thing that went wrong in the last attempt.
    pub problem: Option<Problem>,
}
