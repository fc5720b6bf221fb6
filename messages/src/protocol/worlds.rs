//! Which world is live, and which of its spaces are loaded.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{ChildEvent, Message};
use crate::Problem;
use crate::atlas::Atlas;
use crate::command::FrameReport;
use crate::definition::Target;
use crate::id::{SpaceId, SpaceKey, VisitorId};
use crate::passage::Bookmark;
use crate::place::PlaceHandle;
use crate::realm::{Progress, Realm, Residency};
use crate::snapshot::Opening;

/// Which world is live, and which is being prepared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorldState {
    /// How many worlds have been asked for.
    pub generation: u32,
    pub live: Option<Realm>,
    pub next: Option<Preparation>,
    pub opening: Opening,
    pub splat_budget: Option<u64>,
}

/// How far the newest generation has got.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Preparation {
    /// Its file is being read. Until it has been, it goes by `name`.
    #[serde(rename = "Charting")]
    Parsing { target: Target, name: SpaceId, resume: Option<Box<Bookmark>> },
    /// Its first space is being loaded.
    Loading { realm: Realm, first: SpaceId },
}

impl WorldState {
    /// The live world and the next, where they exist.
    pub fn realms(&self) -> impl Iterator<Item = &Realm> {
        let next = self.next.iter().filter_map(|next| match next {
            Preparation::Loading { realm, .. } => Some(realm),
            Preparation::Parsing { .. } => None,
        });
        self.live.iter().chain(next)
    }

    pub fn realms_mut(&mut self) -> impl Iterator<Item = &mut Realm> {
        let next = self.next.iter_mut().filter_map(|next| match next {
            Preparation::Loading { realm, .. } => Some(realm),
            Preparation::Parsing { .. } => None,
        });
        self.live.iter_mut().chain(next)
    }

    /// Notes a load's progress, and says whether that is news. It is not while a retry catches up.
    pub fn advance(&mut self, key: &SpaceKey, now: Progress) -> bool {
        let is_next = self.next.is_some() && key.generation == self.generation;
        let raise = |shown: &mut Progress| {
            let has_changed = now > *shown;
            *shown = if has_changed { now } else { *shown };
            has_changed
        };
        if let (true, Opening::Loading { progress, .. }) = (is_next, &mut self.opening)
            && !raise(progress)
        {
            return false;
        }
        let realm = self.realms_mut().find(|realm| realm.generation == key.generation);
        match realm.and_then(|realm| realm.spaces.get_mut(&key.id)) {
            Some(Residency::Loading { progress: before, .. }) => raise(before),
            _ => is_next,
        }
    }

    pub fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        self.realms_mut().flat_map(Realm::handles).collect()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum WorldMsg {
    Restore(Box<WorldState>),
    Open {
        generation: u32,
        target: Target,
        resume: Option<Bookmark>,
        /// If its file has been read already.
        atlas: Option<Arc<Atlas>>,
    },
    Revise {
        generation: u32,
        revision: u32,
        atlas: Arc<Atlas>,
    },
    /// Gives up this generation, whether or not it has been heard of.
    Cancel(u32),
    /// Forgets the failures of the live world's layers.
    Retry,
    /// A visitor got into this space just as it was retired.
    Reinstate(SpaceKey, PlaceHandle),
    #[serde(rename = "Charted")]
    Parsed {
        generation: u32,
        result: Result<Box<Atlas>, Problem>,
    },
    Progress(SpaceKey, Progress),
    /// An attempt has failed, and there will be another.
    #[serde(rename = "Setback")]
    AttemptFailed(SpaceKey),
    Loaded(SpaceKey, Result<PlaceHandle, Problem>),
    Ready(SpaceKey),
    Report(FrameReport),
    #[serde(rename = "Whereabouts")]
    Location(LocationUpdates),
    /// The layers that are to be loaded before any others that nobody is near.
    #[serde(rename = "Charge")]
    OwnedLayers(Vec<SpaceId>),
    /// From the preloader: the spaces to load side by side.
    Load(Vec<SpaceKey>),
    Retire(SpaceKey),
    Child(ChildEvent),
}

impl Message for WorldMsg {
    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Restore(state) => state.handles(),
            Self::Loaded(_, Ok(place)) | Self::Reinstate(_, place) => vec![place],
            _ => Vec::new(),
        }
    }
}

/// The visitors who have moved and, with no whereabouts, those who have left.
pub type LocationUpdates = Vec<(VisitorId, Option<Location>)>;

/// Roughly where a visitor is, and what they are kept waiting for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub space: SpaceKey,
    pub position: DVec3,
    /// Where the door behind them leads, while they stand in it.
    pub behind: Option<SpaceId>,
    pub awaited: Option<SpaceId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum PreloaderMsg {
    World(Realm),
    Residency(SpaceId, Residency),
    Visitors(LocationUpdates),
    #[serde(rename = "Charge")]
    OwnedLayers(Vec<SpaceId>),
}

impl Message for PreloaderMsg {
    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::World(realm) => realm.handles().collect(),
            Self::Residency(_, residency) => Vec::from_iter(residency.handle_mut()),
            Self::Visitors(_) | Self::OwnedLayers(_) => Vec::new(),
        }
    }
}
