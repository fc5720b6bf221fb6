//! Decimates a capture: makes versions with fewer splats from cuts through its LOD tree.

use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use enfilade_assets::format::{Batch, Capture, Header, Rows};
use enfilade_messages::Result;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{LodTree, Piece, Splat, SplatCloud};
use glam::Vec3;

/// Each level has at most the whole capture's splats divided by one of these.
const DIVISORS: [u64; 3] = [2, 8, 32];
/// A level with fewer splats is not worth a file.
const LEAST_SPLATS: u64 = 10_000;

/// Returns the versions with a half, an eighth and a thirty-second of the splats, less any that would be tiny.
pub fn levels(lod_tree: &LodTree) -> impl Iterator<Item = Capture> {
    let budgets =
        DIVISORS.into_iter().map(|divisor| lod_tree.splats / divisor).filter(|&budget| budget >= LEAST_SPLATS);
    budgets.filter_map(|budget| {
        let cut = Cut::within(lod_tree, budget);
        let cloud = lod_tree.clouds().next()?;
        let header =
            Header { filter: cloud.filter, origin: cloud.origin, ..Header::new("merged", cut.len(), cloud.sh_degree) };
        Some(Capture::generated(header, cut))
    })
}

/// Limits a splat's opacity to what a file holds. A splat above that is widened, to keep the radius at which it is half
/// opaque.
pub(crate) fn with_opacity_at_most(splat: Splat, opacity: f32) -> Splat {
    if splat.opacity <= opacity {
        return splat;
    }
    let growth = ((1.0 + splat.opacity.portable_log2()) / (1.0 + opacity.portable_log2())).sqrt();
    let is_widened = splat.scale.cmpgt(Vec3::splat(splat.scale.min_element()));
    Splat { scale: Vec3::select(is_widened, splat.scale * growth, splat.scale), opacity, ..splat }
}

/// The chunks of a cut through the LOD tree, in the order of their rows.
struct Cut(Vec<CutChunk>);

struct CutChunk {
    cloud: Arc<SplatCloud>,
    /// The chunk's index in `cloud`.
    chunk: usize,
    /// The row of the cut that follows the chunk's last.
    end: usize,
}

impl Cut {
    /// Replaces the coarsest node with its children, again and again, for as long as those fit in the budget.
    fn within(LodTree { nodes, pieces, .. }: &LodTree, budget: u64) -> Self {
        let mut open = BinaryHeap::from([(0, 0)]);
        let mut kept = Vec::new();
        let mut splats = u64::from(nodes[0].splats);
        while let Some((_, index)) = open.pop() {
            let children = nodes[index].children.clone().map(|child| child as usize);
            let child_splats = children.clone().map(|child| u64::from(nodes[child].splats)).sum::<u64>();
            let refined_splats = splats + child_splats - u64::from(nodes[index].splats);
            if children.len() > 0 && refined_splats <= budget {
                splats = refined_splats;
                // Floats that are not negative sort as their bits do.
                open.extend(children.map(|child| (nodes[child].coarseness.to_bits(), child)));
            } else {
                kept.push(&nodes[index]);
            }
        }
        let mut chunks = Vec::new();
        let mut end = 0;
        for node in kept {
            let Piece::Held(cloud) = &pieces[node.piece as usize] else { continue };
            for chunk in cloud.chunks_of(node.parts.clone()) {
                end += cloud.chunks[chunk].count as usize;
                chunks.push(CutChunk { cloud: cloud.clone(), chunk, end });
            }
        }
        Self(chunks)
    }
}

impl Rows for Cut {
    fn len(&self) -> usize {
        self.0.last().map_or(0, |chunk| chunk.end)
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for row in rows {
            let CutChunk { cloud, chunk, end } = &self.0[self.0.partition_point(|chunk| chunk.end <= row)];
            let chunk = &cloud.chunks[*chunk];
            let index = chunk.range().end - (end - row);
            let splat = cloud.splats[index].unpack(chunk.position_of(&cloud.splats[index]));
            let sh = batch.push(with_opacity_at_most(splat, 1.0));
            for (slot, coefficient) in sh.iter_mut().zip(cloud.sh_of(index)) {
                *slot = coefficient;
            }
        }
        Ok(())
    }
}
