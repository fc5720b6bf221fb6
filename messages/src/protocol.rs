//! What Enfilade's own actors say to each other: one enum for each recipient. This is not public API.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::command::{Command, FrameReport};
use crate::definition::{Blueprint, Target};
use crate::event::Stage;
use crate::geometry::Pose;
use crate::id::{ActorPath, SpaceKey, VisitorId};
use crate::place::PlaceHandle;
use crate::snapshot::{Opening, VisitorView};
use crate::visitor::{Gait, Intent, Motion};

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
    Progress(Opening),
    /// A physics actor has started, perhaps again, and has no visitors yet.
    PhysicsUp(SpaceKey),
    Moved(Vec<Moved>),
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
}

/// Which world is live, and which is being prepared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorldState {
    /// How many worlds have been asked for.
    pub generation: u32,
    pub live: Option<(SpaceKey, PlaceHandle)>,
    pub next: Option<Preparation>,
    pub opening: Opening,
}

impl WorldState {
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        let next = match &mut self.next {
            Some(Preparation::Warming(place)) => Some(place),
            _ => None,
        };
        self.live.iter_mut().map(|(_, place)| place).chain(next).collect()
    }
}

/// How far the newest generation has got.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Preparation {
    Resolving(Target),
    Loading(Box<Blueprint>),
    Warming(PlaceHandle),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum WorldMsg {
    Restore(Box<WorldState>),
    Open { generation: u32, target: Target },
    Resolved { generation: u32, result: Result<Box<Blueprint>, Problem> },
    Progress { generation: u32, stage: Stage, progress: f32 },
    Loaded { generation: u32, result: Result<PlaceHandle, Problem> },
    Ready { generation: u32 },
    Report(FrameReport),
    ChildFailed(Failure),
}

impl Message for WorldMsg {
    fn child_failed(failure: Failure) -> Option<Self> {
        Some(Self::ChildFailed(failure))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Restore(state) => state.handles(),
            Self::Loaded { result: Ok(place), .. } => vec![place],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum SpaceMsg {
    Load(Box<Blueprint>),
    Loaded(Result<PlaceHandle, Problem>),
    PhysicsUp,
    Report(FrameReport),
    ChildFailed(Failure),
}

impl Message for SpaceMsg {
    fn child_failed(failure: Failure) -> Option<Self> {
        Some(Self::ChildFailed(failure))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Loaded(Ok(place)) => vec![place],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum WatchdogMsg {
    /// Starts the next attempt.
    Attempt,
    Heard {
        attempt: u32,
        news: LoadNews,
    },
    /// A timer: time to see whether the attempt has gone quiet.
    Check {
        attempt: u32,
    },
    ChildFailed(Failure),
}

impl Message for WatchdogMsg {
    fn child_failed(failure: Failure) -> Option<Self> {
        Some(Self::ChildFailed(failure))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Heard { news: LoadNews::Done(place), .. } => vec![place],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum LoaderMsg {
    Load(Box<Blueprint>),
    /// From the worker.
    Heard(LoadNews),
}

impl Message for LoaderMsg {
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Heard(LoadNews::Done(place)) => vec![place],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum LoadNews {
    Progress { stage: Stage, progress: f32 },
    Done(PlaceHandle),
    Failed(Problem),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum PhysicsMsg {
    Furnish(PlaceHandle),
    Admit { visitor: VisitorId, epoch: u32, entry: Entry },
    Step(Vec<Stride>),
}

impl Message for PhysicsMsg {
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Furnish(place) => vec![place],
            _ => Vec::new(),
        }
    }
}

/// How a visitor comes into a physics world.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Entry {
    /// At the place's spawn.
    Spawn,
    /// At this pose or, on foot, the nearest floor to it.
    Near(Pose, Gait),
    /// Exactly as they were.
    Resume(Motion),
}

/// One visitor's input for one tick.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stride {
    pub visitor: VisitorId,
    pub epoch: u32,
    pub intent: Intent,
    pub jump: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum PublisherMsg {
    World(Box<WorldState>),
    Progress(Opening),
    Visitors(Vec<VisitorView>),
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
