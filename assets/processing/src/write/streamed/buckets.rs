//! Sorts a capture's splats into regions without holding them all.

use std::ops::Range;

use enfilade_assets::format::{Batch, Capture};
use enfilade_messages::Result;
use enfilade_messages::splat::{Splat, sh_count};
use glam::{Quat, Vec3};

use super::partition::Partition;
use super::spool::Spool;

/// A region's splats are put aside once they take this many bytes.
const BLOCK_BYTES: usize = 64 << 10;
/// How many floats a splat takes, without its harmonics.
const SPLAT_FLOATS: usize = 14;

pub(super) struct Buckets {
    spool: Spool,
    sh_degree: u8,
    buckets: Vec<Bucket>,
}

#[derive(Clone, Default)]
struct Bucket {
    count: usize,
    blocks: Vec<Range<u64>>,
    /// The splats that follow those of the blocks.
    pending: Vec<f32>,
}

impl Buckets {
    /// Decodes a capture, and tells `progress` how many splats each batch had.
    pub(super) fn fill(
        capture: &Capture,
        partition: &Partition,
        mut spool: Spool,
        mut progress: impl FnMut(usize) -> Result<()>,
    ) -> Result<Self> {
        let mut buckets = vec![Bucket::default(); partition.areas.len()];
        capture.decode(|batch| {
            for (splat, sh) in batch.iter() {
                let bucket = &mut buckets[partition.region_of(splat.position)];
                bucket.count += 1;
                bucket.pending.extend([splat.position, splat.scale, splat.dc].map(|it| it.to_array()).as_flattened());
                bucket.pending.extend(splat.rotation.to_array());
                bucket.pending.push(splat.opacity);
                bucket.pending.extend_from_slice(bytemuck::cast_slice(sh));
                if size_of_val(&*bucket.pending) >= BLOCK_BYTES {
                    bucket.blocks.push(spool.append(bytemuck::cast_slice(&bucket.pending))?);
                    bucket.pending.clear();
                }
            }
            progress(batch.splats().len())
        })?;
        Ok(Self { spool, sh_degree: capture.header.sh_degree, buckets })
    }

    /// How many splats each region has.
    pub(super) fn counts(&self) -> Vec<usize> {
        self.buckets.iter().map(|bucket| bucket.count).collect()
    }

    /// Takes a region's splats out, in the capture's order.
    pub(super) fn take(&mut self, region: usize) -> Result<Batch> {
        let Bucket { count, blocks, pending } = std::mem::take(&mut self.buckets[region]);
        let mut batch = Batch::with_capacity(self.sh_degree, count)?;
        let mut add = |floats: &[f32]| {
            for row in floats.chunks_exact(SPLAT_FLOATS + 3 * sh_count(self.sh_degree)) {
                let [position, scale, dc] = [0, 3, 6].map(|start| Vec3::from_slice(&row[start..]));
                let splat = Splat { position, scale, dc, rotation: Quat::from_slice(&row[9..]), opacity: row[13] };
                batch.push(splat).copy_from_slice(bytemuck::cast_slice(&row[SPLAT_FLOATS..]));
            }
        };
        for block in blocks {
            add(&bytemuck::pod_collect_to_vec(&self.spool.read(block)?));
        }
        add(&pending);
        Ok(batch)
    }
}
