//! One load, from the space that wants it down to the worker that does it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ChildNews, Message, PieceHandle};
use crate::Problem;
use crate::atlas::Atlas;
use crate::command::FrameReport;
use crate::definition::Target;
use crate::furnishing::{Order, Ware, WareId};
use crate::place::PlaceHandle;
use crate::realm::Progress;
use crate::splat::Supply;

/// What is to be loaded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Errand {
    World(Target),
    Place { map: Target, splat_budget: Option<u64> },
    Piece(Arc<Supply>),
    Ware(WareId, Order),
}

impl Errand {
    pub fn url(&self) -> &str {
        match self {
            Self::World(target) | Self::Place { map: target, .. } => &target.url,
            Self::Piece(supply) => &supply.url,
            Self::Ware(_, order) => order.url().unwrap_or_default(),
        }
    }
}

/// What an [`Errand`] brings back.
#[derive(Debug, Serialize, Deserialize)]
pub enum Goods {
    World(Box<Atlas>),
    Place(PlaceHandle),
    Piece(PieceHandle),
    Ware(WareId, Box<Ware>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum SpaceMsg {
    Load(Errand),
    /// From its watchdog or, if it had got so far before a restart, from the world.
    Loaded(Result<PlaceHandle, Problem>),
    /// From the worker that prepares its colliders for physics.
    GroundLaid,
    PhysicsUp,
    /// Every object that it waits for has loaded or failed.
    Furnished,
    Report(FrameReport),
    Child(ChildNews),
}

impl Message for SpaceMsg {
    fn of_child(news: ChildNews) -> Option<Self> {
        Some(Self::Child(news))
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
    /// A timer, set when so many signs of life had been seen.
    Check {
        signs: u64,
    },
    Child(ChildNews),
}

impl Message for WatchdogMsg {
    fn of_child(news: ChildNews) -> Option<Self> {
        Some(Self::Child(news))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Heard { news: LoadNews::Done(Goods::Place(place)), .. } => vec![place],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum LoaderMsg {
    Load(Errand),
    /// From the worker.
    Heard(LoadNews),
}

impl Message for LoaderMsg {
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Heard(LoadNews::Done(Goods::Place(place))) => vec![place],
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum LoadNews {
    /// With a file that is being fetched, if there is one.
    Progress {
        progress: Progress,
        awaited: Option<String>,
    },
    Done(Goods),
    Failed(Problem),
}
