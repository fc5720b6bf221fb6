//! The level-of-detail (LOD) tree of a capture, and the pieces that hold its splats.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::{Chunk, SplatCloud};
use crate::id::ContentHash;

/// The streamed pieces that have arrived, each under its [`PieceRef::key`].
pub type Streamed = Arc<BTreeMap<ContentHash, Arc<SplatCloud>>>;

/// A capture as a forest in which each node is a coarser version of all of its children. Any cut through the forest
/// covers the whole capture exactly once. A capture without levels is one node.
#[derive(Default)]
pub struct LodTree {
    /// Identifies the capture. The hash is the same whether or not coarser levels have been merged.
    pub hash: ContentHash,
    /// How many splats the finest level has.
    pub splats: u64,
    /// The point of the file frame that the nodes' extents are measured from.
    pub origin: DVec3,
    /// How many of the first nodes have no parent.
    pub roots: u32,
    /// The nodes, roots first.
    pub nodes: Vec<Node>,
    /// The pieces that hold the nodes' splats.
    pub pieces: Vec<Piece>,
}

impl LodTree {
    /// The clouds that are always in memory.
    pub fn clouds(&self) -> impl Iterator<Item = &Arc<SplatCloud>> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Held(cloud) => Some(cloud),
            Piece::Streamed(_) => None,
        })
    }

    /// The pieces that are streamed.
    pub fn piece_refs(&self) -> impl Iterator<Item = &Arc<PieceRef>> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Held(_) => None,
            Piece::Streamed(piece_ref) => Some(piece_ref),
        })
    }

    /// How much memory the tree's own clouds take.
    pub(crate) fn bytes(&self) -> u64 {
        self.clouds().map(|cloud| cloud.bytes()).sum()
    }
}

impl From<Arc<SplatCloud>> for LodTree {
    fn from(cloud: Arc<SplatCloud>) -> Self {
        let splats = cloud.splats.len() as u32;
        let parts = 0..cloud.parts.len() as u32;
        Self {
            hash: cloud.hash,
            splats: splats.into(),
            origin: cloud.origin,
            roots: 1,
            nodes: vec![Node { extent: Extent::of(&cloud.chunks), parts, splats, ..Node::default() }],
            pieces: vec![Piece::Held(cloud)],
        }
    }
}

impl fmt::Debug for LodTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LodTree({} splats, {} nodes, {})", self.splats, self.nodes.len(), self.hash)
    }
}

/// One region of a capture, at one level of detail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// The extent of the node's own splats and of all its descendants'.
    pub extent: Extent,
    /// The index of the piece that holds the node's splats.
    pub piece: u32,
    /// Which of that piece's [parts](SplatCloud::parts) hold them.
    pub parts: Range<u32>,
    /// How many splats the node has.
    pub splats: u32,
    /// The LOD error that refining the node removes for each extra splat, as an area in the file frame.
    pub coarseness: f32,
    /// The indices of the node's children. A node whose piece is streamed is an only child.
    pub children: Range<u32>,
}

/// The bounds of a set of splats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// The least corner of the box round the splats' centres.
    pub min: Vec3,
    /// The greatest corner of that box.
    pub max: Vec3,
    /// The greatest standard deviation of any of the splats.
    pub greatest_scale: f32,
}

impl Extent {
    /// The extent of all the splats in some chunks.
    pub fn of(chunks: &[Chunk]) -> Self {
        chunks.iter().map(Self::from).reduce(Self::union).unwrap_or_default()
    }

    /// The extent that covers both this one and `other`.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let greatest_scale = self.greatest_scale.max(other.greatest_scale);
        Self { min: self.min.min(other.min), max: self.max.max(other.max), greatest_scale }
    }
}

impl From<&Chunk> for Extent {
    #[inline]
    fn from(chunk: &Chunk) -> Self {
        Self { min: chunk.min, max: chunk.min + chunk.size, greatest_scale: chunk.greatest_scale }
    }
}

/// One cloud of a [`LodTree`].
#[derive(Clone, Debug)]
pub enum Piece {
    /// A piece that is in memory for as long as the tree is.
    Held(Arc<SplatCloud>),
    /// A piece that is fetched on demand.
    Streamed(Arc<PieceRef>),
}

/// How to fetch a streamed piece.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PieceRef {
    /// The key that identifies the piece.
    pub key: ContentHash,
    /// The URL of the piece's file.
    #[doc(hidden)]
    pub url: String,
    /// The rows of that file that each part has.
    #[doc(hidden)]
    pub runs: Vec<Range<u32>>,
    /// An estimate of the memory that the piece will take.
    pub bytes: u64,
}
