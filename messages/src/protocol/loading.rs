//! The messages of one load. A space starts a watchdog, which starts a loader for each attempt, and the loader runs a
//! job on a worker.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ChildEvent, Frequency, Message, PieceHandle};
use crate::Problem;
use crate::atlas::Atlas;
use crate::command::FrameReport;
use crate::definition::Target;
use crate::furnishing::{Asset, AssetId, AssetRequest};
use crate::place::PlaceHandle;
use crate::realm::Progress;
use crate::splat::PieceRef;

/// A world, space, streamed piece or asset to load.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum LoadRequest {
    World(Target),
    Place {
        map: Target,
        splat_budget: Option<u64>,
    },
    Piece(Arc<PieceRef>),
    #[serde(rename = "Ware")]
    Asset(AssetId, AssetRequest),
}

impl LoadRequest {
    pub fn url(&self) -> &str {
        match self {
            Self::World(target) | Self::Place { map: target, .. } => &target.url,
            Self::Piece(piece_ref) => &piece_ref.url,
            Self::Asset(_, request) => request.url().unwrap_or_default(),
        }
    }
}

/// The result of a successful [`LoadRequest`].
#[derive(Debug, Serialize, Deserialize)]
pub enum LoadOutput {
    World(Box<Atlas>),
    Place(PlaceHandle),
    Piece(PieceHandle),
    #[serde(rename = "Ware")]
    Asset(AssetId, Box<Asset>),
}

/// The messages of a space's actor, which loads the space and supervises its physics and behaviours.
#[derive(Debug, Serialize, Deserialize)]
pub enum SpaceMsg {
    Load(LoadRequest),
    /// The load has ended. The sender is the watchdog or, if the load had ended before a restart, the world actor.
    Loaded(Result<PlaceHandle, Problem>),
    /// A worker has prepared the space's colliders for physics.
    #[serde(rename = "GroundLaid")]
    CollisionWorldBuilt,
    /// The space's physics actor has started.
    PhysicsUp,
    /// Every awaited object has loaded or failed.
    #[serde(rename = "Furnished")]
    ObjectsLoaded,
    Report(FrameReport),
    Child(ChildEvent),
}

impl Message for SpaceMsg {
    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Loaded(Ok(place)) => vec![place],
            _ => Vec::new(),
        }
    }
}

/// The messages of a watchdog, which times out and retries one load.
#[derive(Debug, Serialize, Deserialize)]
pub enum WatchdogMsg {
    /// Starts the next attempt.
    Attempt,
    /// The loader of this attempt has reported.
    Heard {
        attempt: u32,
        #[serde(rename = "news")]
        event: LoadEvent,
    },
    /// A timer that was set when the watchdog had seen `heartbeats` signs of life. If the count is unchanged, the attempt
    /// has stalled.
    Check {
        #[serde(rename = "signs")]
        heartbeats: u64,
    },
    Child(ChildEvent),
}

impl Message for WatchdogMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::Heard { .. } | Self::Check { .. } => Frequency::Unpredictable,
            _ => Frequency::Rare,
        }
    }

    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Heard { event: LoadEvent::Done(LoadOutput::Place(place)), .. } => vec![place],
            _ => Vec::new(),
        }
    }
}

/// The messages of a loader, which runs one attempt at a load.
#[derive(Debug, Serialize, Deserialize)]
pub enum LoaderMsg {
    Load(LoadRequest),
    /// The worker has reported.
    Heard(LoadEvent),
}

impl Message for LoaderMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::Heard(LoadEvent::Progress { .. }) => Frequency::Unpredictable,
            _ => Frequency::Rare,
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Heard(LoadEvent::Done(LoadOutput::Place(place))) => vec![place],
            _ => Vec::new(),
        }
    }
}

/// A worker's report on a load.
#[derive(Debug, Serialize, Deserialize)]
pub enum LoadEvent {
    /// The load has progressed. `awaited` is the file that is being fetched, if there is one.
    Progress {
        progress: Progress,
        awaited: Option<String>,
    },
    Done(LoadOutput),
    Failed(Problem),
}
