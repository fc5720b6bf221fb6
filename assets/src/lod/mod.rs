//! Builds a capture's levels of detail (LOD) by merging splats.
//!
//! The packer has halved the capture until each part has at most 256 splats. Those halvings are the tree: a node's splats
//! are its two children's, [merged](merge) in pairs until 256 are left. So every level together is as large again as the
//! capture, and a renderer can choose a level for each few hundred splats.

mod gaussian;
mod levels;
mod merge;

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::splat::{CHUNK_SPLATS, Chunk, Extent, LodTree, Node, PackedSplat, Piece, SplatCloud, sh_words};
use gaussian::Gaussian;
pub use levels::merged_levels;

use crate::cache::{Cacheable, Reader, Writer};
use crate::{limits, quantise};

/// Raise this with any change to what is built, since that is cached.
pub(crate) const BUILDER_VERSION: u32 = 1;

/// The indices of an LOD tree's two pieces.
const MERGED: u32 = 0;
const FINEST: u32 = 1;
/// At most this many parts are built between two reports of progress.
const PARTS_PER_REPORT: usize = 2048;

/// Every level of a capture but the finest.
pub(crate) struct MergedLods {
    nodes: Vec<Node>,
    merged: SplatCloud,
}

impl MergedLods {
    /// Builds the levels of a cloud, which must have at least two parts. The result does not depend on the number of
    /// threads.
    pub(crate) fn build(finest: &SplatCloud, progress: &dyn Fn(f32) -> Result<()>) -> Result<Self> {
        let branches = finest.parts.len() - 1;
        let words = sh_words(finest.sh_degree);
        let mut splats = limits::zeroed(branches * CHUNK_SPLATS)?;
        let mut sh = limits::zeroed(branches * CHUNK_SPLATS * words)?;
        let mut nodes = vec![Node::default(); 2 * branches + 1];
        let mut chunks = vec![Vec::new(); branches];
        let (root, descendants) = nodes.split_first_mut().expect("there is a root");
        let slots = SubtreeSlots {
            first_part: 0,
            first_branch: 0,
            nodes: descendants,
            chunks: &mut chunks,
            splats: &mut splats,
            sh: &mut sh,
        };
        *root = slots.build_with_progress(finest, &|parts| progress(parts as f32 / finest.parts.len() as f32))?.node;

        let (chunks, parts) = quantise::flatten(chunks);
        let mut merged = SplatCloud { is_merged: true, chunks, parts, splats, sh, ..*finest };
        merged.hash = quantise::hash(&merged);
        Ok(Self { nodes, merged })
    }

    /// Makes the LOD tree of these levels and the cloud that they were built from.
    pub(crate) fn over(self, finest: Arc<SplatCloud>) -> LodTree {
        let pieces = vec![Piece::Held(Arc::new(self.merged)), Piece::Held(finest.clone())];
        LodTree { nodes: self.nodes, pieces, ..finest.into() }
    }
}

impl Cacheable for MergedLods {
    fn write(&self, out: &mut Writer) -> std::io::Result<()> {
        out.value(&self.nodes).and_then(|()| self.merged.write(out))
    }

    fn read(from: &mut Reader) -> Option<Self> {
        Some(Self { nodes: from.value()?, merged: SplatCloud::read(from)? })
    }
}

/// The slices of the output that one subtree is written to.
///
/// Branches, the nodes that have children, are numbered in preorder. Branch `b` has part `b` of the merged cloud, and
/// its children are nodes `2b + 1` and `2b + 2`.
struct SubtreeSlots<'a> {
    first_part: usize,
    first_branch: usize,
    /// Each branch has two nodes here, which are its children.
    nodes: &'a mut [Node],
    chunks: &'a mut [Vec<Chunk>],
    splats: &'a mut [PackedSplat],
    sh: &'a mut [u32],
}

/// The root of a subtree, with its splats at full precision.
struct SubtreeRoot {
    node: Node,
    gaussians: Vec<Gaussian>,
}

impl<'a> SubtreeSlots<'a> {
    /// Builds large subtrees one after the other, so that this thread can report how many parts are done.
    fn build_with_progress(self, finest: &SplatCloud, report: &dyn Fn(usize) -> Result<()>) -> Result<SubtreeRoot> {
        if self.chunks.len() < PARTS_PER_REPORT {
            return report(self.first_part).map(|()| self.build(finest));
        }
        let [top, near, far] = self.split(finest);
        Ok(top.join([near.build_with_progress(finest, report)?, far.build_with_progress(finest, report)?], finest))
    }

    fn build(self, finest: &SplatCloud) -> SubtreeRoot {
        if self.chunks.is_empty() {
            return leaf(finest, self.first_part as u32);
        }
        let [top, near, far] = self.split(finest);
        top.join(rayon::join(|| near.build(finest), || far.build(finest)).into(), finest)
    }

    /// Splits the slots into those of the root, and those of each half as the packer made the halves.
    fn split(mut self, finest: &SplatCloud) -> [Self; 3] {
        let chunks =
            &finest.chunks[finest.chunks_of(self.first_part as u32..(self.first_part + self.chunks.len() + 1) as u32)];
        let near_parts =
            quantise::half_of(chunks[chunks.len() - 1].range().end - chunks[0].range().start) / CHUNK_SPLATS;
        let top = self.take(1);
        let near = self.take(near_parts - 1);
        [top, near, Self { first_part: self.first_part + near_parts, ..self }]
    }

    /// Splits off the slots of the first `branches` branches.
    fn take(&mut self, branches: usize) -> Self {
        fn front<'a, T>(items: &mut &'a mut [T], branches: usize, of: usize) -> &'a mut [T] {
            items.split_off_mut(..branches * items.len().checked_div(of).unwrap_or(0)).expect("there are as many")
        }
        let first_branch = self.first_branch;
        let of = self.chunks.len();
        self.first_branch += branches;
        Self {
            first_part: self.first_part,
            first_branch,
            nodes: front(&mut self.nodes, branches, of),
            chunks: front(&mut self.chunks, branches, of),
            splats: front(&mut self.splats, branches, of),
            sh: front(&mut self.sh, branches, of),
        }
    }

    /// Merges two children into their parent, and writes the result to these slots, which are those of one branch.
    fn join(self, [near, far]: [SubtreeRoot; 2], finest: &SplatCloud) -> SubtreeRoot {
        let mut gaussians = near.gaussians;
        let branch = self.first_branch as u32;
        gaussians.extend(far.gaussians);
        let removed = gaussians.len() - CHUNK_SPLATS;
        let loss = merge::reduce(&mut gaussians, CHUNK_SPLATS);
        let splats = Vec::from_iter(gaussians.iter().map(|gaussian| (gaussian.splat, gaussian.sh(finest.sh_degree))));
        self.chunks[0] = quantise::part(&splats, self.first_branch * CHUNK_SPLATS, self.splats, self.sh);
        let node = Node {
            extent: Extent::of(&self.chunks[0]).union(near.node.extent).union(far.node.extent),
            piece: MERGED,
            parts: branch..branch + 1,
            splats: CHUNK_SPLATS as u32,
            // A node that is cheap to refine must not stand in the way of children that need it.
            coarseness: (loss / removed as f32).max(near.node.coarseness.midpoint(far.node.coarseness)),
            children: 2 * branch + 1..2 * branch + 3,
        };
        self.nodes[0] = near.node;
        self.nodes[1] = far.node;
        SubtreeRoot { node, gaussians }
    }
}

fn leaf(finest: &SplatCloud, part: u32) -> SubtreeRoot {
    let chunks = &finest.chunks[finest.chunks_of(part..part + 1)];
    let mut gaussians = Vec::with_capacity(2 * CHUNK_SPLATS);
    let splats = chunks.iter().flat_map(|chunk| chunk.range().zip(finest.unpack(chunk)));
    gaussians.extend(splats.map(|(index, splat)| Gaussian::new(splat, finest.sh_of(index))));
    let extent = Extent::of(chunks);
    let splats = gaussians.len() as u32;
    SubtreeRoot { node: Node { extent, piece: FINEST, parts: part..part + 1, splats, ..Node::default() }, gaussians }
}
