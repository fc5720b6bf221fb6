//! The A-buffer of one tile: each pixel's transparent fragments, sorted and composited into layers.
//! `sort_fragments.wgsl` does the same on the GPU.

use glam::Vec4;

use super::tile::{MeshLayer, PIXELS};
use crate::mesh::{COPLANAR_KEYS, MIN_TRANSMITTANCE};

/// The transparent fragments of a tile. The buffers are reused from one tile to the next.
///
/// Call [`Self::clear`], then [`Self::add`] for each fragment, and then [`Self::composite`] for each pixel.
#[derive(Default)]
pub(super) struct FragmentLists {
    /// The list of each pixel. Most tiles have nothing transparent, so this is empty until a fragment is added.
    lists: Vec<List>,
    nodes: Vec<Node>,
    /// Scratch space for the fragments of the pixel that is being composited.
    sorted: Vec<ShadedFragment>,
}

/// A transparent triangle's part of one pixel.
#[derive(Clone, Copy)]
pub(super) struct ShadedFragment {
    /// The premultiplied colour.
    pub colour: Vec4,
    /// Which of the pixel's samples the fragment covers.
    pub samples: [bool; 4],
    pub key: u32,
    /// Of two coplanar fragments, the one of lower [`rank`] is in front.
    pub rank: u32,
}

#[derive(Clone, Copy)]
struct List {
    /// The index of the node that was added last.
    head: Option<u32>,
    furthest_key: u32,
    /// The share of light that all the fragments together let through at each sample.
    transmittance: Vec4,
}

struct Node {
    fragment: ShadedFragment,
    next: Option<u32>,
}

/// Ranks a triangle by its copy's index in the plan, and then by its first vertex, with later vertices in front.
pub(super) fn rank(copy: u32, first_vertex: u32) -> u32 {
    copy << 16 | !first_vertex & 0xffff
}

impl FragmentLists {
    pub(super) fn clear(&mut self) {
        self.lists.clear();
        self.nodes.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Whether a fragment with this key would be hidden by those that the pixel already has.
    pub(super) fn hides(&self, pixel: usize, key: u32) -> bool {
        self.lists.get(pixel).is_some_and(|list| {
            key > list.furthest_key + COPLANAR_KEYS && list.transmittance.max_element() < MIN_TRANSMITTANCE
        })
    }

    pub(super) fn add(&mut self, pixel: usize, fragment: ShadedFragment) {
        self.lists.resize(PIXELS, List { head: None, furthest_key: 0, transmittance: Vec4::ONE });
        let list = &mut self.lists[pixel];
        list.furthest_key = list.furthest_key.max(fragment.key);
        list.transmittance -= fragment.shares(list.transmittance) * fragment.colour.w;
        let next = list.head.replace(self.nodes.len() as u32);
        self.nodes.push(Node { fragment, next });
    }

    /// Appends a pixel's layers to `layers`, nearest first. Each has the colour of all the fragments up to its own.
    pub(super) fn composite(&mut self, pixel: usize, layers: &mut Vec<MeshLayer>) {
        self.sort(pixel);
        let mut layer = MeshLayer::default();
        let mut transmittance = Vec4::ONE;
        for fragment in &self.sorted {
            let shares = fragment.shares(transmittance);
            transmittance -= shares * fragment.colour.w;
            layer.colour += fragment.colour * (shares.element_sum() / 4.0);
            layer.key = layer.key.max(fragment.key);
            layers.push(layer);
            if transmittance.max_element() < MIN_TRANSMITTANCE {
                break;
            }
        }
    }

    /// Fills `sorted` with a pixel's fragments in order of depth, and coplanar ones in order of rank.
    fn sort(&mut self, pixel: usize) {
        let Self { lists, nodes, sorted } = self;
        let node_at = |index: Option<u32>| index.map(|index| &nodes[index as usize]);
        let list = std::iter::successors(node_at(lists[pixel].head), |node| node_at(node.next));
        sorted.clear();
        sorted.extend(list.map(|node| node.fragment));
        sorted.sort_unstable_by_key(|fragment| (fragment.key, fragment.rank));
        for index in 1..sorted.len() {
            let own = sorted[index];
            let is_outranked = |other: &&ShadedFragment| other.key + COPLANAR_KEYS >= own.key && other.rank > own.rank;
            let outranked = sorted[..index].iter().rev().take_while(is_outranked).count();
            sorted[index - outranked..=index].rotate_right(1);
        }
    }
}

impl ShadedFragment {
    /// Keeps the transmittance of the samples that the fragment covers, and gives 0 for the others.
    fn shares(&self, transmittance: Vec4) -> Vec4 {
        Vec4::select(self.samples.into(), transmittance, Vec4::ZERO)
    }
}
