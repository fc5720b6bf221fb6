//! The messages of the streamer, which fetches the finer levels of detail (LOD) of streamed captures.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ChildEvent, Message};
use crate::Problem;
use crate::id::{ContentHash, SpaceKey};
use crate::place::PlaceHandle;
use crate::splat::{SplatCloud, Streamed};

#[derive(Debug, Serialize, Deserialize)]
pub enum StreamerMsg {
    /// Sets the loaded spaces whose captures are streamed.
    Places(Vec<(SpaceKey, PlaceHandle)>),
    /// The keys of the pieces that the renderer's last report asked for.
    Wanted(Vec<ContentHash>),
    /// A watchdog has loaded a piece, or has given up.
    Fetched(ContentHash, Result<PieceHandle, Problem>),
    /// Retries the pieces that have failed.
    Retry,
    /// The publisher has restarted, and must be sent the pieces again.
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

/// A streamed piece as it travels between actors. No actor reads the splats, so a log leaves them out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PieceHandle {
    pub key: ContentHash,
    pub bytes: u64,
    #[serde(skip)]
    pub(crate) cloud: Option<Arc<SplatCloud>>,
}

impl PieceHandle {
    pub fn new(key: ContentHash, cloud: SplatCloud) -> Self {
        Self { key, bytes: cloud.bytes(), cloud: Some(Arc::new(cloud)) }
    }

    /// Collects the pieces' splats into the map that a snapshot holds.
    pub fn gather(pieces: &[Self]) -> Streamed {
        Arc::new(pieces.iter().filter_map(|piece| Some((piece.key, piece.cloud.clone()?))).collect())
    }
}
