//! What Enfilade's own actors say to each other: one enum for each recipient. This is not public API.

mod loading;
mod moving;
mod worlds;

pub use loading::{Errand, Goods, LoadNews, LoaderMsg, SpaceMsg, WatchdogMsg};
pub use moving::{Entry, Moved, Movement, Passage, PhysicsMsg, Ruling, Sighting, Stride, TransitionsMsg};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use worlds::{PreloaderMsg, Preparation, Whereabouts, WorldMsg, WorldState};

use crate::Problem;
use crate::command::Command;
use crate::id::{ActorPath, SpaceKey, VisitorId};
use crate::passage::Saved;
use crate::place::PlaceHandle;
use crate::realm::Progress;
use crate::snapshot::{Flags, VisitorView};
use crate::visitor::Motion;

/// One actor's vocabulary.
pub trait Message: Serialize + DeserializeOwned + Send + 'static {
    /// How the actor is told that one of its children has failed, if it has any.
    fn child_failed(_failure: Failure) -> Option<Self> {
        None
    }

    /// The handles inside, which must be relinked when the message is read from a log.
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        Vec::new()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub actor: ActorPath,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum RuntimeMsg {
    Start,
    Command(Command),
    Tick,
    /// The world's whole state, sent whenever it changes.
    Checkpoint(Box<WorldState>),
    /// The one part of it that changes often.
    Progress(SpaceKey, Progress),
    /// A physics actor has started, perhaps again, and has no visitors yet.
    PhysicsUp(SpaceKey),
    Moved(Vec<Moved>),
    Ruled(Box<Ruling>),
    Recalled {
        generation: u32,
        visitor: VisitorId,
        saved: Saved,
    },
    /// The runtime is about to end.
    Close,
    ChildFailed(Failure),
}

impl Message for RuntimeMsg {
    fn child_failed(failure: Failure) -> Option<Self> {
        Some(Self::ChildFailed(failure))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Checkpoint(state) => state.handles(),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum PublisherMsg {
    World(Box<WorldState>),
    Progress(SpaceKey, Progress),
    Flags(Flags),
    Visitor(VisitorId, Option<Box<VisitorView>>),
    /// All that changes in most ticks.
    Stepped(Vec<(VisitorId, Motion)>),
    /// Nothing is left to deliver.
    Publish,
}

impl Message for PublisherMsg {
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::World(state) => state.handles(),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum StoreMsg {
    Do(Chore),
    /// From the worker: the first chore is over.
    Done(Result<Saved, Problem>),
}

impl Message for StoreMsg {}

/// Something to do with one visitor's record in one world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chore {
    pub world: String,
    pub generation: u32,
    pub visitor: VisitorId,
    /// What to write; none to read.
    pub saved: Option<Saved>,
}
