//! One load, from the space that wants it down to the worker that does it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ChildEvent, Message, PieceHandle};
use crate::Problem;
use crate::atlas::Atlas;
use crate::command::FrameReport;
use crate::definition::Target;
use crate::furnishing::{Asset, AssetId, AssetRequest};
use crate::place::PlaceHandle;
use crate::realm::Progress;
use crate::splat::PieceRef;

/// What is to be loaded.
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

/// What an [`LoadRequest`] brings back.
#[derive(Debug, Serialize, Deserialize)]
pub enum LoadOutput {
    World(Box<Atlas>),
    Place(PlaceHandle),
    Piece(PieceHandle),
    #[serde(rename = "Ware")]
    Asset(AssetId, Box<Asset>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum SpaceMsg {
    Load(LoadRequest),
    /// From its watchdog or, if it had got so far before a restart, from the world.
    Loaded(Result<PlaceHandle, Problem>),
    /// From the worker that prepares its colliders for physics.
    #[serde(rename = "GroundLaid")]
    CollisionWorldBuilt,
    PhysicsUp,
    /// Every object that it waits for has loaded or failed.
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

#[derive(Debug, Serialize, Deserialize)]
pub enum WatchdogMsg {
    /// Starts the next attempt.
    Attempt,
    Heard {
        attempt: u32,
        news: LoadEvent,
    },
    /// A timer, set when so many signs of life had been seen.
    Check {
        signs: u64,
    },
    Child(ChildEvent),
}

impl Message for WatchdogMsg {
    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Heard { news: LoadEvent::Done(LoadOutput::Place(place)), .. } => vec![place],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum LoaderMsg {
    Load(LoadRequest),
    /// From the worker.
    Heard(LoadEvent),
}

impl Message for LoaderMsg {
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Heard(LoadEvent::Done(LoadOutput::Place(place))) => vec![place],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum LoadEvent {
    /// With a file that is being fetched, if there is one.
    Progress {
        progress: Progress,
        awaited: Option<String>,
    },
    Done(LoadOutput),
    Failed(Problem),
}
