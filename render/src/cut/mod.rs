//! Level-of-detail (LOD) selection and culling, for either back end. A frame's *cut* is a set of nodes through each
//! instance's LOD tree, less what is out of view.
//!
//! All instances start at their roots and share one splat budget. The node with the greatest error on screen is
//! replaced by its children, again and again, until the budget is spent. The choice ignores which streamed pieces have
//! arrived, so the list of wanted pieces is stable. A missing node is drawn as its nearest ancestor that is present.

mod frustum;

use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use enfilade_messages::id::ContentHash;
use enfilade_messages::splat::{Chunk, LodTree, Node, Piece, PieceRef, SplatCloud};
use frustum::Frustum;

use crate::portal_views::{PortalViews, Scissor};
use crate::{Frame, Instance};

/// How much more urgent a node counts as if it was refined in the last frame, so that a level does not flicker.
const HYSTERESIS: f32 = 1.3;
/// After the first frame, nodes that were not already refined leave one part in this many of the budget free. What
/// comes and goes at the edge of the view then need not displace anything.
const SLACK: u64 = 32;
/// Under a budget, nothing is fetched to refine a level whose splats are closer than this, in square pixels.
const FINE_ENOUGH: f32 = 0.25;
/// An instance that is outside the budget is not refined once its splats are closer than this, in square pixels.
const FINE_ENOUGH_UNBUDGETED: f32 = 16.0;

/// The chunks to draw in a frame. The buffers are kept from one frame to the next.
#[derive(Default)]
pub(crate) struct Cut {
    /// The groups in order of instance and piece, which is the order of splats at equal depth.
    pub groups: Vec<DrawGroup>,
    pub visible_chunks: Vec<VisibleChunk>,
    pub splats: u64,
    /// How many more splats are in view, but past the back end's [limit](BackendLimits::most_splats).
    pub left_out: u64,
    /// The streamed pieces on the way to the cut, most urgent first.
    pub wanted: Vec<Arc<PieceRef>>,
    /// The streamed pieces of the cut itself that have not arrived.
    pub missing: Vec<Arc<PieceRef>>,
    frustums: Vec<Option<Frustum>>,
    /// The nodes of the cut that have yet to be considered for refinement, most urgent first.
    frontier: BinaryHeap<Candidate>,
    /// The nodes to draw.
    shown: Vec<ShownNode>,
    histories: Vec<RefineHistory>,
    /// The number of the current frame.
    serial: u32,
    /// Whether there is a previous frame for hysteresis to follow.
    has_past: bool,
}

/// The cloud and the instance that some visible chunks belong to.
pub(crate) struct DrawGroup {
    pub instance: usize,
    pub cloud: Arc<SplatCloud>,
    pub scissor: Scissor,
}

/// A node to draw. Sorting brings together the nodes that share a cloud.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ShownNode {
    instance: u32,
    piece: u32,
    node: u32,
}

/// A chunk that may show.
#[derive(Clone, Copy)]
pub(crate) struct VisibleChunk {
    pub group: u32,
    pub chunk: u32,
    depth: f32,
}

/// A node that may be refined. The heap compares the fields in order, so the first two set its priority.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Whether the node's children have no more splats in view than it has. Such a node goes first. If the room that it
    /// frees came late, another node could miss that room in one frame and get it in the next, and so flicker.
    is_free: bool,
    /// The node's error on screen, as the bits of a positive float, which sort as the float does.
    urgency: u32,
    instance: u32,
    node: u32,
    /// The node itself, or its nearest ancestor whose splats are available.
    stand_in: Option<u32>,
    was_refined: bool,
    /// How many splats the node's children have in view.
    finer: u64,
}

/// The serial of the frame in which each node of an LOD tree was last refined.
struct RefineHistory {
    hash: ContentHash,
    serials: Vec<u32>,
}

/// What a back end can draw.
#[derive(Clone, Copy)]
pub(crate) struct BackendLimits<'a> {
    /// Whether a cloud is resident, and so can be drawn.
    pub has: &'a dyn Fn(&SplatCloud) -> bool,
    /// Past this many splats, the furthest are left out.
    pub most_splats: u64,
}

impl BackendLimits<'_> {
    /// The CPU's limits, which allow as many splats as any GPU does. Each splat takes 40 bytes of working space, and
    /// over 100 where they crowd into a few strips.
    pub(crate) const MEMORY: Self = Self { has: &|_| true, most_splats: 1 << 26 };

    fn cloud<'a>(&self, frame: &'a Frame, piece: &'a Piece) -> Option<&'a Arc<SplatCloud>> {
        let cloud = match piece {
            Piece::Held(cloud) => cloud,
            Piece::Streamed(piece_ref) => frame.streamed.get(&piece_ref.key)?,
        };
        (self.has)(cloud).then_some(cloud)
    }
}

impl Frame {
    /// The streamed pieces that the frame still lacks in order to be drawn as finely as its budget allows.
    pub fn missing(&self) -> Vec<Arc<PieceRef>> {
        Cut::of(self).missing
    }
}

impl Cut {
    /// A frame's cut, independent of any earlier frame.
    pub(crate) fn of(frame: &Frame) -> Self {
        let mut cut = Self::default();
        cut.choose(frame, &PortalViews::of(frame), BackendLimits::MEMORY);
        cut
    }

    /// Makes the next cut depend on its frame alone.
    pub(crate) fn forget(&mut self) {
        self.serial += 1;
        self.has_past = false;
    }

    pub(crate) fn choose(&mut self, frame: &Frame, portal_views: &PortalViews, limits: BackendLimits<'_>) {
        self.update_histories(frame);
        self.frustums.clear();
        self.frustums
            .extend(frame.instances.iter().map(|one| Frustum::new(frame, portal_views, one, one.lod_tree.origin)));
        self.refine(frame, limits);
        self.has_past = true;
        self.cull_chunks(frame, portal_views, limits);
        let in_view = self.splats;
        if in_view > limits.most_splats {
            self.keep_nearest(limits.most_splats);
        }
        self.left_out = in_view - self.splats;
    }

    /// Begins a frame: keeps a history for each of its LOD trees, and drops the others.
    fn update_histories(&mut self, frame: &Frame) {
        self.serial += 1;
        let lod_trees = || frame.instances.iter().map(|instance| &*instance.lod_tree);
        self.histories.retain(|history| lod_trees().any(|lod_tree| history.is_of(lod_tree)));
        for lod_tree in lod_trees() {
            if !self.histories.iter().any(|history| history.is_of(lod_tree)) {
                self.histories
                    .push(RefineHistory { hash: lod_tree.hash, serials: vec![u32::MAX; lod_tree.nodes.len()] });
            }
        }
    }

    /// Fills `shown`, `wanted` and `missing`, by refining the most urgent node for as long as the budget allows.
    fn refine(&mut self, frame: &Frame, limits: BackendLimits<'_>) {
        let budget = frame.budget.unwrap_or(u64::MAX).min(limits.most_splats);
        let budgeted = frame.instances.iter().filter(|instance| !instance.is_outside_budget);
        let is_ample = budgeted.map(|instance| instance.lod_tree.splats).sum::<u64>() <= budget;
        self.splats = 0;
        self.shown.clear();
        self.wanted.clear();
        self.missing.clear();
        for (index, instance) in (0..).zip(&frame.instances) {
            if !instance.is_outside_budget {
                self.splats += self.in_view(&instance.lod_tree, index, 0..instance.lod_tree.roots);
            }
            self.offer(frame, limits, index, 0..instance.lod_tree.roots, None);
        }
        while let Some(Candidate { urgency, instance, node: index, stand_in, was_refined, finer, .. }) =
            self.frontier.pop()
        {
            let &Instance { ref lod_tree, is_outside_budget, .. } = &frame.instances[instance as usize];
            let node = &lod_tree.nodes[index as usize];
            let mut pieces = children_of(lod_tree, node).iter().map(|child| &lod_tree.pieces[child.piece as usize]);
            let is_worthwhile = match pieces.clone().next() {
                None => false,
                Some(_) if is_outside_budget && f32::from_bits(urgency) < FINE_ENOUGH_UNBUDGETED => false,
                // A region that the finest level lacks would be a hole in any other.
                Some(_) if children_of(lod_tree, node)[0].splats == 0 => frame.budget.is_none(),
                Some(Piece::Streamed(_)) => frame.budget.is_none() || f32::from_bits(urgency) > FINE_ENOUGH,
                Some(Piece::Held(_)) => pieces.all(|piece| limits.cloud(frame, piece).is_some()),
            };
            let refined = is_worthwhile
                .then(|| if is_outside_budget { self.splats } else { self.splats - u64::from(node.splats) + finer });
            // The roots alone may exceed the budget, so a refinement that adds no splats is always allowed.
            let allowed = if self.has_past && !was_refined && !is_ample { budget - budget / SLACK } else { budget };
            if let Some(splats) = refined.filter(|&splats| splats <= allowed.max(self.splats)) {
                self.splats = splats;
                let serial = self.serial;
                self.serials_of(lod_tree)[index as usize] = serial;
                self.offer(frame, limits, instance, node.children.clone(), stand_in);
                continue;
            }
            // The node stays in the cut, and is drawn as its stand-in.
            if let Some(shown) = stand_in {
                self.shown.push(ShownNode { instance, piece: lod_tree.nodes[shown as usize].piece, node: shown });
            }
            if stand_in != Some(index)
                && let Piece::Streamed(piece_ref) = &lod_tree.pieces[node.piece as usize]
            {
                add_once(&mut self.missing, piece_ref);
            }
        }
    }

    /// The total splats of those `nodes` that may be in view.
    fn in_view(&self, lod_tree: &LodTree, instance: u32, nodes: Range<u32>) -> u64 {
        let Some(frustum) = &self.frustums[instance as usize] else { return 0 };
        let nodes = nodes.map(|index| &lod_tree.nodes[index as usize]);
        nodes.filter(|node| frustum.depth_of(&node.extent).is_some()).map(|node| u64::from(node.splats)).sum()
    }

    /// Adds those `nodes` that may be in view to the frontier.
    fn offer(
        &mut self,
        frame: &Frame,
        limits: BackendLimits<'_>,
        instance: u32,
        nodes: Range<u32>,
        stand_in: Option<u32>,
    ) {
        let lod_tree = &frame.instances[instance as usize].lod_tree;
        let serial = self.serial;
        for index in nodes {
            let node = &lod_tree.nodes[index as usize];
            let frustum = self.frustums[instance as usize].as_ref();
            let Some(frustum) = frustum.filter(|frustum| frustum.depth_of(&node.extent).is_some()) else { continue };
            let urgency = node.coarseness * frustum.magnification(&node.extent);
            let was_refined = serial.checked_sub(self.serials_of(lod_tree)[index as usize]).is_some_and(|age| age <= 1);
            // An eye in the very middle of a box gives infinity or NaN.
            let urgency = (urgency * if was_refined { HYSTERESIS } else { 1.0 }).min(f32::MAX).to_bits();
            let piece = &lod_tree.pieces[node.piece as usize];
            if let Piece::Streamed(piece_ref) = piece {
                add_once(&mut self.wanted, piece_ref);
            }
            let stand_in = limits.cloud(frame, piece).map(|_| index).or(stand_in);
            let finer = self.in_view(lod_tree, instance, node.children.clone());
            let is_free = finer <= node.splats.into() && !node.children.is_empty();
            self.frontier.push(Candidate { is_free, urgency, instance, node: index, stand_in, was_refined, finer });
        }
    }

    fn serials_of(&mut self, lod_tree: &LodTree) -> &mut [u32] {
        &mut self
            .histories
            .iter_mut()
            .find(|history| history.is_of(lod_tree))
            .expect("each has been remembered")
            .serials
    }

    /// Lists the chunks of the shown nodes that may be in view, in one group for each instance and cloud.
    fn cull_chunks(&mut self, frame: &Frame, portal_views: &PortalViews, limits: BackendLimits<'_>) {
        self.groups.clear();
        self.visible_chunks.clear();
        self.splats = 0;
        self.shown.sort_unstable();
        for nodes in self.shown.chunk_by(|a, b| (a.instance, a.piece) == (b.instance, b.piece)) {
            let index = nodes[0].instance as usize;
            let piece = nodes[0].piece as usize;
            let instance = &frame.instances[index];
            let Some(cloud) = limits.cloud(frame, &instance.lod_tree.pieces[piece]) else { continue };
            let Some(frustum) = Frustum::new(frame, portal_views, instance, cloud.origin) else { continue };
            let parts = nodes.iter().map(|shown| instance.lod_tree.nodes[shown.node as usize].parts.clone());
            let first = self.visible_chunks.len();
            for chunk in parts.flat_map(|parts| cloud.chunks_of(parts)) {
                if let Some(depth) = frustum.depth_of(&(&cloud.chunks[chunk]).into()) {
                    self.visible_chunks.push(VisibleChunk {
                        group: self.groups.len() as u32,
                        chunk: chunk as u32,
                        depth,
                    });
                    self.splats += u64::from(cloud.chunks[chunk].count);
                }
            }
            self.visible_chunks[first..].sort_unstable_by_key(|visible| visible.chunk);
            self.groups.push(DrawGroup { instance: index, cloud: cloud.clone(), scissor: frustum.scissor });
        }
    }

    /// The chunks of each node that is to be drawn, before any is culled, with its instance and its cloud.
    pub(crate) fn unculled<'a>(
        &'a self,
        frame: &'a Frame,
    ) -> impl Iterator<Item = (&'a Instance, &'a SplatCloud, &'a [Chunk])> {
        self.shown.iter().filter_map(|&ShownNode { instance, piece, node }| {
            let instance = &frame.instances[instance as usize];
            let cloud = BackendLimits::MEMORY.cloud(frame, &instance.lod_tree.pieces[piece as usize])?;
            let parts = instance.lod_tree.nodes[node as usize].parts.clone();
            Some((instance, &**cloud, &cloud.chunks[cloud.chunks_of(parts)]))
        })
    }

    /// Drops the furthest chunks until no more than `most_splats` are left.
    fn keep_nearest(&mut self, most_splats: u64) {
        self.visible_chunks.sort_unstable_by(|a, b| a.depth.total_cmp(&b.depth));
        while self.splats > most_splats
            && let Some(visible) = self.visible_chunks.pop()
        {
            self.splats -= u64::from(self.groups[visible.group as usize].cloud.chunks[visible.chunk as usize].count);
        }
        self.visible_chunks.sort_unstable_by_key(|visible| (visible.group, visible.chunk));
    }
}

impl RefineHistory {
    fn is_of(&self, lod_tree: &LodTree) -> bool {
        self.hash == lod_tree.hash && self.serials.len() == lod_tree.nodes.len()
    }
}

fn children_of<'a>(lod_tree: &'a LodTree, node: &Node) -> &'a [Node] {
    &lod_tree.nodes[node.children.start as usize..node.children.end as usize]
}

fn add_once(list: &mut Vec<Arc<PieceRef>>, piece_ref: &Arc<PieceRef>) {
    if !list.iter().any(|other| other.key == piece_ref.key) {
        list.push(piece_ref.clone());
    }
}
