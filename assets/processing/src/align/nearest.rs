//! Brute-force nearest-neighbour search among descriptors, sixteen at a time.
//!
//! Descriptors are bytes, so every sum here is an integer that `f32` holds exactly, and the result is the same on any
//! processor.

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use rayon::prelude::*;

use super::descriptor::{DIMENSIONS, Descriptor};

const LANES: usize = 16;
/// This many queries share each load of a block.
const BATCH: usize = 6;

/// Descriptors laid out for searching.
pub(super) struct DescriptorIndex {
    blocks: Vec<Block>,
    dimensions: usize,
}

/// Sixteen descriptors, transposed.
#[repr(align(64))]
struct Block {
    columns: [[f32; LANES]; DIMENSIONS],
    /// Half of each one's squared length, or infinity where a lane is unused.
    half_norms: [f32; LANES],
}

#[derive(Clone, Copy)]
pub(super) struct Nearest {
    pub index: usize,
    pub distance: f32,
}

impl DescriptorIndex {
    /// Indexes the first `dimensions` of each descriptor.
    pub(super) fn new(descriptors: &[Descriptor], dimensions: usize) -> Self {
        let block_of = |chunk: &[Descriptor]| {
            let mut block = Block { columns: [[0.0; LANES]; DIMENSIONS], half_norms: [f32::INFINITY; LANES] };
            for (lane, descriptor) in chunk.iter().enumerate() {
                for (column, &value) in block.columns.iter_mut().zip(descriptor) {
                    column[lane] = value.into();
                }
                block.half_norms[lane] = half_norm(&descriptor[..dimensions]);
            }
            block
        };
        Self { blocks: descriptors.chunks(LANES).map(block_of).collect(), dimensions }
    }

    /// The nearest descriptor to each query. The distance is infinite if the index is empty.
    pub(super) fn nearest(&self, queries: &[Descriptor]) -> Vec<Nearest> {
        let level = Level::new();
        let search = |batch: &[Descriptor]| {
            dispatch!(level, simd => self.search_batch(simd, batch)).into_iter().take(batch.len())
        };
        queries.par_chunks(BATCH).flat_map_iter(search).collect()
    }

    /// This is inlined so that it is compiled for the instructions that `dispatch!` has chosen.
    #[inline(always)]
    fn search_batch<S: Simd>(&self, simd: S, batch: &[Descriptor]) -> [Nearest; BATCH] {
        let query = |slot: usize| &batch[slot.min(batch.len() - 1)];
        let negated: [[f32; BATCH]; DIMENSIONS] = from_fn(|row| from_fn(|slot| -f32::from(query(slot)[row])));
        // A cost is half the squared distance, less the half of the query's squared length that all costs share.
        let mut least_costs = [f32x16::splat(simd, f32::INFINITY); BATCH];
        let mut best_blocks = [f32x16::splat(simd, 0.0); BATCH];
        for (number, block) in self.blocks.iter().enumerate() {
            let mut costs = [f32x16::from_slice(simd, &block.half_norms); BATCH];
            for (column, factors) in block.columns[..self.dimensions].iter().zip(&negated) {
                let column = f32x16::from_slice(simd, column);
                for slot in 0..BATCH {
                    costs[slot] = column.mul_add(f32x16::splat(simd, factors[slot]), costs[slot]);
                }
            }
            for slot in 0..BATCH {
                let is_nearer = costs[slot].simd_lt(least_costs[slot]);
                least_costs[slot] = is_nearer.select(costs[slot], least_costs[slot]);
                best_blocks[slot] = is_nearer.select(f32x16::splat(simd, number as f32), best_blocks[slot]);
            }
        }
        from_fn(|slot| {
            let costs = least_costs[slot];
            let lane = (0..LANES).min_by(|&one, &other| costs[one].total_cmp(&costs[other])).unwrap_or_default();
            Nearest {
                index: best_blocks[slot][lane] as usize * LANES + lane,
                distance: (2.0 * (costs[lane] + half_norm(&query(slot)[..self.dimensions]))).sqrt(),
            }
        })
    }
}

fn half_norm(values: &[u8]) -> f32 {
    values.iter().map(|&value| u32::from(value).pow(2)).sum::<u32>() as f32 / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_agrees_with_a_plain_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let all: Vec<Descriptor> = (0..60).map(|_| from_fn(|_| random.u8(..))).collect();
        let (queries, indexed) = all.split_at(7);
        for dimensions in [20, DIMENSIONS] {
            let found = DescriptorIndex::new(indexed, dimensions).nearest(queries);
            assert_eq!(found.len(), queries.len());
            for (query, found) in queries.iter().zip(found) {
                let distance = |other: &Descriptor| {
                    let squares = (0..dimensions).map(|row| u32::from(query[row].abs_diff(other[row])).pow(2));
                    (squares.sum::<u32>() as f32).sqrt()
                };
                assert_eq!(found.distance, distance(&indexed[found.index]));
                assert!(indexed.iter().all(|other| distance(other) >= found.distance));
            }
        }
    }
}
