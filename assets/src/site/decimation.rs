//! Lighter captures, cut from a whole one's merged levels.

use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{LodTree, Piece, Splat, SplatCloud};
use glam::Vec3;

use crate::format::{Batch, Capture, Header, Rows};

/// The share of the whole that each level has at most, and the fewest splats that are worth a file.
const DIVISORS: [u64; 3] = [2, 8, 32];
const LEAST_SPLATS: u64 = 10_000;

pub(super) fn levels(lod_tree: &LodTree) -> impl Iterator<Item = Capture> {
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

/// Each chunk of a cut through the levels, with the row that it ends before.
struct Cut(Vec<(Arc<SplatCloud>, usize, usize)>);

impl Cut {
    /// Whichever node is coarsest gives way to its children, for as long as those fit.
    fn within(LodTree { nodes, pieces, .. }: &LodTree, budget: u64) -> Self {
        let mut open = BinaryHeap::from([(0, 0)]);
        let mut kept = Vec::new();
        let mut splats = u64::from(nodes[0].splats);
        while let Some((_, index)) = open.pop() {
            let children = nodes[index].children.clone().map(|child| child as usize);
            let finer = splats + children.clone().map(|child| u64::from(nodes[child].splats)).sum::<u64>();
            match finer - u64::from(nodes[index].splats) {
                finer if children.len() > 0 && finer <= budget => {
                    splats = finer;
                    open.extend(children.map(|child| (nodes[child].coarseness.to_bits(), child)));
                }
                _ => kept.push(&nodes[index]),
            }
        }
        let mut chunks = Vec::new();
        let mut end = 0;
        for node in kept {
            let Piece::Held(cloud) = &pieces[node.piece as usize] else { continue };
            for chunk in cloud.chunks_of(node.parts.clone()) {
                end += cloud.chunks[chunk].count as usize;
                chunks.push((cloud.clone(), chunk, end));
            }
        }
        Self(chunks)
    }
}

impl Rows for Cut {
    fn len(&self) -> usize {
        self.0.last().map_or(0, |&(.., end)| end)
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for row in rows {
            let (cloud, chunk, end) = &self.0[self.0.partition_point(|&(.., end)| end <= row)];
            let chunk = &cloud.chunks[*chunk];
            let index = chunk.range().end - (end - row);
            let splat = cloud.splats[index].unpack(chunk.position_of(&cloud.splats[index]));
            // A file's opacity stops at 1, so a splat that is more than opaque is widened to where it would be half so.
            let growth = (1.0 + splat.opacity.max(1.0).portable_log2()).sqrt();
            let scale = Vec3::select(
                splat.scale.cmpgt(Vec3::splat(splat.scale.min_element())),
                splat.scale * growth,
                splat.scale,
            );
            let sh = batch.push(Splat { scale, opacity: splat.opacity.min(1.0), ..splat });
            sh.iter_mut().zip(cloud.sh_of(index)).for_each(|(slot, coefficient)| *slot = coefficient);
        }
        Ok(())
    }
}
