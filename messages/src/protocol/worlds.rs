//! The messages of the world actor and its preloader, which decide which world is live and which of its spaces are
//! loaded.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{ChildEvent, Frequency, Message};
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
    /// The world's file is being read. Until then, the world is known as `name`.
    #[serde(rename = "Charting")]
    Parsing { target: Target, name: SpaceId, resume: Option<Box<Bookmark>> },
    /// The world's first space is being loaded.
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

    /// Records a load's progress, and returns whether it has risen. It does not rise while a retry catches up.
    pub fn advance(&mut self, key: &SpaceKey, now: Progress) -> bool {
        let is_next = self.next.is_some() && key.generation == self.generation;
        let raise = |shown: &mut Progress| {
            let has_risen = now > *shown;
            if has_risen {
                *shown = now;
            }
            has_risen
        };
        if is_next
            && let Opening::Loading { progress, .. } = &mut self.opening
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

/// The messages of the world actor, which opens worlds and supervises their spaces.
#[derive(Debug, Serialize, Deserialize)]
pub enum WorldMsg {
    /// The ledger's checkpoint, from which the actor starts.
    Restore(Box<WorldState>),
    Open {
        generation: u32,
        target: Target,
        resume: Option<Bookmark>,
        /// The world's atlas, if its file has already been read.
        atlas: Option<Arc<Atlas>>,
    },
    Revise {
        generation: u32,
        revision: u32,
        atlas: Arc<Atlas>,
    },
    /// Cancels this generation, whether or not its `Open` has arrived.
    Cancel(u32),
    /// Forgets the failures of the live world's layers.
    Retry,
    /// A visitor got into this space just as it was retired.
    Reinstate(SpaceKey, PlaceHandle),
    /// The world's file has been read.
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
    /// The visitors' locations, for the preloader.
    #[serde(rename = "Whereabouts")]
    Location(LocationUpdates),
    /// The layers that this runtime owns, which are loaded before any others that nobody is near.
    #[serde(rename = "Charge")]
    OwnedLayers(Vec<SpaceId>),
    /// The preloader asks for these spaces to be loaded concurrently.
    Load(Vec<SpaceKey>),
    /// The preloader asks for a space to be unloaded.
    Retire(SpaceKey),
    Child(ChildEvent),
}

impl Message for WorldMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::Location(_) => Frequency::Routine,
            Self::Progress(..) => Frequency::Unpredictable,
            _ => Frequency::Rare,
        }
    }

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

/// The visitors who have moved and, with no location, those who have left.
pub type LocationUpdates = Vec<(VisitorId, Option<Location>)>;

/// Roughly where a visitor is, and which layers they need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub space: SpaceKey,
    pub position: DVec3,
    /// The layer behind the door that the visitor came through, while they stand in the doorway.
    pub behind: Option<SpaceId>,
    /// The layer that the visitor is waiting to enter.
    pub awaited: Option<SpaceId>,
}

/// The messages of the preloader, which chooses the spaces to load and to retire.
#[derive(Debug, Serialize, Deserialize)]
pub enum PreloaderMsg {
    World(Realm),
    Residency(SpaceId, Residency),
    Visitors(LocationUpdates),
    #[serde(rename = "Charge")]
    OwnedLayers(Vec<SpaceId>),
}

impl Message for PreloaderMsg {
    fn frequency(&self) -> Frequency {
        match self {
            Self::Visitors(_) => Frequency::Routine,
            _ => Frequency::Rare,
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::World(realm) => realm.handles().collect(),
            Self::Residency(_, residency) => Vec::from_iter(residency.handle_mut()),
            Self::Visitors(_) | Self::OwnedLayers(_) => Vec::new(),
        }
    }
}
