//! Fits a palette to splats' higher harmonics, by weighted k-means.
//!
//! [`bisect`] halves the worst clusters until the error is small enough, which also decides how large the palette is.
//! Lloyd's iterations then improve it, with an approximate [`search`] for each splat's nearest entry.

mod bisect;
mod search;

use std::f32::consts::PI;

use enfilade_assets::format::Batch;
use enfilade_assets::quantile;
use enfilade_messages::splat::{Splat, sh_count};
use glam::Vec3;
use rayon::prelude::*;
use search::Index;

use super::{sample, width_of};

/// Version 2 has labels of 16 bits.
const MAX_ENTRIES: usize = 1 << 16;
/// A splat counts by how much it covers, but no more than the splat at this quantile does, or the sky would take the
/// whole palette.
const HEAVIEST: f32 = 0.95;
const LEAST_WEIGHT: f32 = 1e-3;
/// A second iteration would gain less than 0.1 dB.
const LLOYD_ITERATIONS: usize = 1;

pub(super) struct Palette {
    /// Each entry's coefficients in turn.
    pub entries: Vec<Vec3>,
    /// The index of each splat's entry.
    pub labels: Vec<u16>,
}

/// Splats' harmonics, as weighted points.
struct Points<'a> {
    batch: &'a Batch,
    weights: Vec<f32>,
    dimensions: usize,
}

impl Points<'_> {
    #[inline]
    fn get(&self, index: u32) -> (&[f32], f32) {
        (bytemuck::cast_slice(self.batch.sh(index as usize)), self.weights[index as usize])
    }

    /// The weighted mean of some points, which is zero if there are none.
    fn mean(&self, members: impl Iterator<Item = u32>) -> Vec<f32> {
        let mut sums = vec![0.0; self.dimensions];
        let mut total = f64::MIN_POSITIVE;
        for (point, weight) in members.map(|member| self.get(member)) {
            total += f64::from(weight);
            for (sum, value) in sums.iter_mut().zip(point) {
                *sum += f64::from(weight * value);
            }
        }
        sums.into_iter().map(|sum: f64| (sum / total) as f32).collect()
    }
}

impl Palette {
    /// One entry of zeros, for all the splats.
    pub(super) fn blank(batch: &Batch) -> Self {
        Self { entries: vec![Vec3::ZERO; sh_count(batch.sh_degree())], labels: vec![0; batch.splats().len()] }
    }

    /// Fits about the smallest palette that changes colours by `colour_error`, as a root mean square over directions.
    pub(super) fn fit(batch: &Batch, colour_error: f32) -> Self {
        let cover = |splat: &Splat| splat.opacity * splat.scale.max_element() * width_of(splat);
        let heaviest = quantile(&mut Vec::from_iter(sample(batch.splats()).map(cover)), HEAVIEST);
        let weight = |splat| if cover(splat) < heaviest { (cover(splat) / heaviest).max(LEAST_WEIGHT) } else { 1.0 };
        let weights = Vec::from_iter(batch.splats().iter().map(weight));
        let total_weight: f64 = weights.iter().copied().map(f64::from).sum();
        let points = Points { batch, weights, dimensions: 3 * sh_count(batch.sh_degree()) };
        // The basis is orthonormal over the sphere, and a point has three channels.
        let squared_distance = 3.0 * 4.0 * PI * colour_error * colour_error;
        let mut clusters = bisect::clusters(&points, total_weight * f64::from(squared_distance), MAX_ENTRIES);
        let means = |clusters: &[Vec<u32>]| -> Vec<Vec<f32>> {
            clusters.par_iter().map(|members| points.mean(members.iter().copied())).collect()
        };
        for _ in 0..LLOYD_ITERATIONS {
            let index = Index::new(&means(&clusters));
            let search = |(own, members): (usize, &Vec<u32>)| index.nearest(&points, members, own);
            let nearest: Vec<Vec<usize>> = clusters.par_iter().enumerate().map(search).collect();
            let mut next = vec![Vec::new(); clusters.len()];
            for (&member, &cluster) in clusters.iter().flatten().zip(nearest.iter().flatten()) {
                next[cluster].push(member);
            }
            next.retain(|members| !members.is_empty());
            clusters = next;
        }
        let mut labels = vec![0; batch.splats().len()];
        for (label, members) in clusters.iter().enumerate() {
            for &member in members {
                labels[member as usize] = label as u16;
            }
        }
        Self { entries: bytemuck::cast_slice(&means(&clusters).concat()).to_vec(), labels }
    }
}

/// Sums a function of each pair of coordinates, in lanes that the compiler can vectorise.
#[inline]
fn sum_over(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let (a_chunks, a_rest) = a.as_chunks::<8>();
    let (b_chunks, b_rest) = b.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..8 {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b))).sum()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_over(a, b, |a, b| a * b)
}

fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    sum_over(a, b, |a, b| (a - b) * (a - b))
}
