//! The finer levels of streamed captures.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ChildEvent, Message};
use crate::Problem;
use crate::id::{ContentHash, SpaceKey};
use crate::place::PlaceHandle;
use crate::splat::{SplatCloud, Streamed};

#[derive(Debug, Serialize, Deserialize)]
pub enum StreamerMsg {
    /// All the loaded spaces whose captures are streamed.
    Places(Vec<(SpaceKey, PlaceHandle)>),
    /// From a frame report.
    Wanted(Vec<ContentHash>),
    /// From its watchdog.
    Fetched(ContentHash, Result<PieceHandle, Problem>),
    Retry,
    PublisherUp,
    Child(ChildEvent),
}

impl Message for StreamerMsg {
    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        match self {
            Self::Places(places) => places.iter_mut().map(|(_, place)| place).collect(),
            _ => Vec::new(),
        }
    }
}

/// A streamed piece as it travels between actors. None of them looks at its splats, so a replay does without.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PieceHandle {
    pub key: ContentHash,
    pub bytes: u64,
    #[serde(skip)]
    cloud: Option<Arc<SplatCloud>>,
}

impl PieceHandle {
    pub fn new(key: ContentHash, cloud: SplatCloud) -> Self {
        Self { key, bytes: cloud.bytes(), cloud: Some(Arc::new(cloud)) }
    }

    /// The splats of some pieces, as a snapshot has them.
    pub fn gather(pieces: &[Self]) -> Streamed {
        Arc::new(pieces.iter().filter_map(|piece| Some((piece.key, piece.cloud.clone()?))).collect())
    }
}
