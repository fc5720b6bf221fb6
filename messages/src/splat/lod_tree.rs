//! A capture at every level of detail.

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

/// A capture as a forest in which each node stands for all of its children, more coarsely. Any cut through it is the
/// whole capture, with no hole and nothing twice. A capture without levels is one node.
#[derive(Default)]
pub struct LodTree {
    /// Names the capture. It is the same whether or not levels have been merged for it.
    pub hash: ContentHash,
    /// How many splats its finest level has.
    pub splats: u64,
    /// The point of the file frame that the nodes' extents are measured from.
    pub origin: DVec3,
    /// How many of the first nodes have no parent.
    pub roots: u32,
    /// The forest.
    pub nodes: Vec<Node>,
    /// Where the nodes' splats are.
    pub pieces: Vec<Piece>,
}

impl LodTree {
    /// The clouds that it holds itself.
    pub fn clouds(&self) -> impl Iterator<Item = &Arc<SplatCloud>> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Held(cloud) => Some(cloud),
            Piece::Streamed(_) => None,
        })
    }

    /// How to fetch the rest.
    pub fn piece_refs(&self) -> impl Iterator<Item = &Arc<PieceRef>> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Held(_) => None,
            Piece::Streamed(piece_ref) => Some(piece_ref),
        })
    }

    /// How much memory the clouds that it holds take.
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
        write!(f, "Scenery({} splats, {} nodes, {})", self.splats, self.nodes.len(), self.hash)
    }
}

/// One region of a capture, at one level of detail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Holds its own splats and those of all its descendants.
    pub extent: Extent,
    /// The index of the piece that has its splats.
    pub piece: u32,
    /// Which of that piece's [parts](SplatCloud::parts) they are.
    pub parts: Range<u32>,
    /// How many they are.
    pub splats: u32,
    /// What each further splat of its children would mend, as an area in the file frame.
    pub coarseness: f32,
    /// The indices of its children. One whose piece is streamed is an only child.
    pub children: Range<u32>,
}

/// Where some splats are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// The least corner of the box round their centres.
    pub min: Vec3,
    /// The greatest.
    pub max: Vec3,
    /// The greatest standard deviation of any of them.
    pub greatest_scale: f32,
}

impl Extent {
    /// That of all the splats in some chunks.
    pub fn of(chunks: &[Chunk]) -> Self {
        chunks.iter().map(Self::from).reduce(Self::union).unwrap_or_default()
    }

    /// That of both.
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
    /// It is in memory for as long as the LOD tree is.
    Held(Arc<SplatCloud>),
    /// It is fetched when it is wanted.
    Streamed(Arc<PieceRef>),
}

/// How to fetch a streamed piece.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PieceRef {
    /// Names it.
    pub key: ContentHash,
    /// Its file.
    #[doc(hidden)]
    pub url: String,
    /// The rows of that file that each part has.
    #[doc(hidden)]
    pub runs: Vec<Range<u32>>,
    /// About how much memory it will take.
    pub bytes: u64,
}
