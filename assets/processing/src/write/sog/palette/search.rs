//! An inverted index that finds the nearest of many centroids, or one that is almost as near.
//!
//! Centroids that are neighbours in their list make up a cell. A point is compared with every cell's mean, and then
//! with the centroids of the nearest few cells and of its own.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::{Points, dot};

const LANES: usize = 16;
/// How many cells are searched besides the point's own.
const PROBES: usize = 4;

pub(super) struct Index {
    means: Table,
    cells: Vec<Table>,
    cell_size: usize,
}

/// Vectors in groups of sixteen. A group has a row with half of each one's squared length, and then a row for each
/// dimension.
struct Table(Vec<[f32; LANES]>);

impl Index {
    pub(super) fn new(centroids: &[Vec<f32>]) -> Self {
        let cell_size = (centroids.len() / PROBES + 1).isqrt().next_multiple_of(LANES);
        let mean = |cell: &[Vec<f32>]| {
            let sum = |dimension| cell.iter().map(|centroid: &Vec<f32>| centroid[dimension]).sum::<f32>();
            Vec::from_iter((0..cell[0].len()).map(|dimension: usize| sum(dimension) / cell.len() as f32))
        };
        let means = Table::new(&Vec::from_iter(centroids.chunks(cell_size).map(mean)));
        Self { means, cells: centroids.chunks(cell_size).map(Table::new).collect(), cell_size }
    }

    /// The nearest centroid to each of the `members` of cluster `own`. None is further than that cluster's.
    pub(super) fn nearest(&self, points: &Points<'_>, members: &[u32], own: usize) -> Vec<usize> {
        dispatch!(Level::new(), simd => self.nearest_with(simd, points, members, own))
    }

    /// Every function that takes a [`Simd`] token is inlined, so that it is compiled for the chosen instructions.
    #[inline(always)]
    fn nearest_with<S: Simd>(&self, simd: S, points: &Points<'_>, members: &[u32], own: usize) -> Vec<usize> {
        let own_cell = own / self.cell_size;
        let mut nearest = Vec::with_capacity(members.len());
        for &member in members {
            let point = points.get(member).0;
            let mut probes = [(f32::INFINITY, own_cell); PROBES];
            self.means.search(simd, point, 0, &mut probes);
            let mut best = [(f32::INFINITY, own)];
            self.cells[own_cell].search(simd, point, own_cell * self.cell_size, &mut best);
            for (_, cell) in probes {
                if cell != own_cell {
                    self.cells[cell].search(simd, point, cell * self.cell_size, &mut best);
                }
            }
            nearest.push(best[0].1);
        }
        nearest
    }
}

impl Table {
    fn new(vectors: &[Vec<f32>]) -> Self {
        let mut rows = Vec::new();
        for group in vectors.chunks(LANES) {
            rows.push(std::array::from_fn(|lane| group.get(lane).map_or(f32::INFINITY, |it| dot(it, it) / 2.0)));
            for dimension in 0..group[0].len() {
                rows.push(std::array::from_fn(|lane| group.get(lane).map_or(0.0, |vector| vector[dimension])));
            }
        }
        Self(rows)
    }

    /// Updates an ascending list of the least scores, each with its vector's index counted from `first`. A score is half
    /// the squared distance to the point, less a constant.
    #[inline(always)]
    fn search<S: Simd, const N: usize>(&self, simd: S, point: &[f32], first: usize, best: &mut [(f32, usize); N]) {
        for (group, rows) in self.0.chunks_exact(point.len() + 1).enumerate() {
            // Each channel has a sum of its own, so that the additions need not wait for each other.
            let mut sums = [f32x16::splat(simd, 0.0); 3];
            for (rows, rgb) in rows[1..].as_chunks::<3>().0.iter().zip(point.as_chunks::<3>().0) {
                for channel in 0..3 {
                    sums[channel] = f32x16::from_slice(simd, &rows[channel]).mul_add(rgb[channel], sums[channel]);
                }
            }
            let scores = f32x16::from_slice(simd, &rows[0]) - (sums[0] + sums[1] + sums[2]);
            let mut lanes = scores.simd_lt(best[N - 1].0).to_bitmask();
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize % LANES;
                lanes &= lanes - 1;
                let place = best.partition_point(|&(score, _)| score <= scores[lane]);
                if place < N {
                    best.copy_within(place..N - 1, place + 1);
                    best[place] = (scores[lane], first + group * LANES + lane);
                }
            }
        }
    }
}
