//! Merges whichever two blobs lose least by it, again and again.
//!
//! The loss is Runnalls' bound on the divergence of a Gaussian mixture (2007), with a term for colour. A blob's shape
//! counts for more where colours vary, and the more that it stands out from them. So faint and plain splats are absorbed
//! first, and those that carry detail stay as they are for longest. The constants here and in `gaussian.rs` were fitted to
//! the pictures of three captures and the demo.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::Vec3;

use super::gaussian::Gaussian;
use crate::stats::quantile;

const LANES: usize = 16;
/// The share of the usual variance that is added to every covariance: a sheet that thickens a little looks the same.
const THICKNESS: f32 = 0.03;
/// What a squared difference of colour counts for.
const COLOUR_WEIGHT: f32 = 10.0;
/// What shape counts for: anywhere; by the variance of the colours about it; and by its own squared difference from them.
const SHAPE: [f32; 3] = [0.3, 10.0, 5.0];

/// Leaves `count` of the blobs, and returns what has been lost, as an area.
pub(super) fn reduce(gaussians: &mut Vec<Gaussian>, count: usize) -> f32 {
    let median_variance =
        quantile(&mut Vec::from_iter(gaussians.iter().map(|gaussian| gaussian.squares.element_sum() / 3.0)), 0.5);
    gaussians.iter_mut().for_each(|gaussian| gaussian.update_weight(median_variance));
    let loss =
        dispatch!(Level::new(), simd => merge(MergeTable::new(simd, gaussians, median_variance), gaussians, count));
    gaussians.retain(|gaussian| gaussian.weight > 0.0);
    gaussians.iter_mut().for_each(|gaussian| gaussian.update_splat(median_variance));
    loss * median_variance
}

/// Whatever takes a [`Simd`] token is inlined, so as to be compiled for the instructions that `dispatch!` has chosen.
/// A blob that has been absorbed is left with no weight.
#[inline(always)]
fn merge<S: Simd>(mut table: MergeTable<S>, gaussians: &mut [Gaussian], count: usize) -> f32 {
    // Each blob's best partner when it was last looked for, and how many merges had been made by then.
    let mut partners = Vec::with_capacity(gaussians.len());
    for index in 0..gaussians.len() {
        partners.push((table.find_partner(index), 0));
    }
    let mut changed = vec![0; gaussians.len()];
    let mut merges = 0;
    let mut loss = 0.0;
    while merges < gaussians.len() - count {
        let index = table.cheapest();
        let (partner, as_of) = partners[index];
        if changed[partner] <= as_of {
            merges += 1;
            loss += table.losses[index / LANES][index % LANES];
            let [kept, absorbed] = gaussians.get_disjoint_mut([index, partner]).expect("no blob is its own partner");
            kept.absorb(absorbed);
            changed[index] = merges;
            changed[partner] = merges;
            absorbed.weight = 0.0;
            table.set(index, kept);
            table.remove(partner);
        }
        partners[index] = (table.find_partner(index), merges);
    }
    loss
}

fn clamp_colour(colour: Vec3) -> Vec3 {
    colour.clamp(Vec3::ZERO, Vec3::splat(1.2))
}

/// The blobs' numbers in columns. Their usual variance is its unit of area, which keeps determinants within range.
struct MergeTable<S: Simd> {
    simd: S,
    median_variance: f32,
    mean_colour: Vec3,
    colour_variance: f32,
    groups: Vec<LaneGroup<S>>,
    /// What merging each with its best partner would lose.
    losses: Vec<f32x16<S>>,
}

#[derive(Clone, Copy)]
struct LaneGroup<S: Simd> {
    position: [f32x16<S>; 3],
    covariance: [f32x16<S>; 6],
    colour: [f32x16<S>; 3],
    weight: f32x16<S>,
    /// The logarithm of its determinant, and what each unit of change in that loses.
    log_det: f32x16<S>,
    shape_weight: f32x16<S>,
    /// Infinity where there is no blob, or else zero.
    empty_penalty: f32x16<S>,
}

impl<S: Simd> MergeTable<S> {
    #[inline(always)]
    fn new(simd: S, gaussians: &[Gaussian], median_variance: f32) -> Self {
        let total: f32 = gaussians.iter().map(|gaussian| gaussian.weight).sum();
        let shares = || gaussians.iter().map(|gaussian| (clamp_colour(gaussian.colour), gaussian.weight / total));
        let mean_colour: Vec3 = shares().map(|(colour, share)| colour * share).sum();
        let colour_variance = shares().map(|(colour, share)| colour.distance_squared(mean_colour) * share).sum();

        let zero = f32x16::splat(simd, 0.0);
        let infinity = f32x16::splat(simd, f32::INFINITY);
        let position = [zero; 3];
        let covariance = [zero; 6];
        let colour = [zero; 3];
        let empty = LaneGroup {
            position,
            covariance,
            colour,
            weight: zero,
            log_det: zero,
            shape_weight: zero,
            empty_penalty: infinity,
        };
        let groups = vec![empty; gaussians.len().div_ceil(LANES)];
        let losses = vec![infinity; gaussians.len().div_ceil(LANES)];
        let mut table = Self { simd, median_variance, mean_colour, colour_variance, groups, losses };
        for (index, gaussian) in gaussians.iter().enumerate() {
            table.set(index, gaussian);
        }
        table
    }

    #[inline(always)]
    fn set(&mut self, index: usize, gaussian: &Gaussian) {
        let group = &mut self.groups[index / LANES];
        let lane = index % LANES;
        let per_area = self.median_variance.recip();
        let colour = clamp_colour(gaussian.colour);
        let weight = (gaussian.weight * per_area).max(1e-12);
        for axis in 0..3 {
            group.position[axis][lane] = gaussian.position[axis] * per_area.sqrt();
            group.covariance[axis][lane] = gaussian.squares[axis] * per_area + THICKNESS;
            group.covariance[3 + axis][lane] = gaussian.products[axis] * per_area;
            group.colour[axis][lane] = colour[axis] * COLOUR_WEIGHT.sqrt();
        }
        let shape = SHAPE[0] + SHAPE[1] * self.colour_variance + SHAPE[2] * colour.distance_squared(self.mean_colour);
        group.weight[lane] = weight;
        group.shape_weight[lane] = weight * shape;
        group.empty_penalty[lane] = 0.0;
        group.log_det = log_det(group.covariance);
    }

    #[inline(always)]
    fn remove(&mut self, index: usize) {
        self.groups[index / LANES].empty_penalty[index % LANES] = f32::INFINITY;
        self.losses[index / LANES][index % LANES] = f32::INFINITY;
    }

    #[inline(always)]
    fn cheapest(&self) -> usize {
        let mut least = ArgMin::new(self.simd);
        for &losses in &self.losses {
            least.update(losses);
        }
        least.result().0
    }

    #[inline(always)]
    fn find_partner(&mut self, index: usize) -> usize {
        let home = index / LANES;
        let lane = index % LANES;
        let mut least = ArgMin::new(self.simd);
        let own = self.groups[home];
        self.groups[home].empty_penalty[lane] = f32::INFINITY;
        for other in &self.groups {
            // A loss that has overflowed must still be less than an absence.
            least.update(other.loss_with(&own, lane).min_precise(1e30) + other.empty_penalty);
        }
        self.groups[home].empty_penalty[lane] = 0.0;
        let (partner, loss) = least.result();
        self.losses[home][lane] = loss.max(0.0);
        partner
    }
}

impl<S: Simd> LaneGroup<S> {
    /// What merging each of these with one blob of another group would lose.
    #[inline(always)]
    fn loss_with(&self, group: &Self, lane: usize) -> f32x16<S> {
        let share = self.weight / (self.weight + group.weight[lane]);
        let mut offset = self.position;
        let mut covariance = self.covariance;
        let mut contrast = f32x16::splat(share.simd, 0.0);
        for (axis, offset) in offset.iter_mut().enumerate() {
            *offset -= group.position[axis][lane];
            let difference = self.colour[axis] - group.colour[axis][lane];
            contrast = difference.mul_add(difference, contrast);
        }
        let balance = share * (1.0 - share);
        for (entry, [row, column]) in [[0, 0], [1, 1], [2, 2], [0, 1], [1, 2], [2, 0]].into_iter().enumerate() {
            let own = group.covariance[entry][lane];
            covariance[entry] =
                (offset[row] * balance).mul_add(offset[column], (covariance[entry] - own).mul_add(share, own));
        }
        let merged = log_det(covariance);
        // Signs are dropped, or the rounding of a giant's entropy could make it seem a gain to swallow a small splat.
        let shape = self
            .shape_weight
            .mul_add((merged - self.log_det).abs(), (merged - group.log_det[lane]).abs() * group.shape_weight[lane]);
        (contrast * share).mul_add(group.weight[lane], shape)
    }
}

/// The logarithm of a covariance's determinant, to base 2.
#[inline(always)]
fn log_det<S: Simd>([xx, yy, zz, xy, yz, zx]: [f32x16<S>; 6]) -> f32x16<S> {
    let minors = xx.mul_add(yy.mul_sub(zz, yz * yz), xy * (2.0 * yz).mul_sub(zx, zz * xy));
    let bits = (-yy * zx).mul_add(zx, minors).max(1e-9).to_bits();
    let fraction = f32x16::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    // A cubic that is exact at both ends of the octave, and right to 0.001 between.
    let within = fraction.mul_add(0.156_386, -0.577_251).mul_add(fraction, 1.420_865);
    within.mul_add(fraction, (bits >> 23).cast_signed().to_float::<f32x16<S>>() - 127.0)
}

/// Finds the least of a column.
struct ArgMin<S: Simd> {
    values: f32x16<S>,
    groups: f32x16<S>,
    next_group: f32x16<S>,
}

impl<S: Simd> ArgMin<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = f32x16::splat(simd, 0.0);
        Self { values: zero + f32::INFINITY, groups: zero, next_group: zero }
    }

    #[inline(always)]
    fn update(&mut self, values: f32x16<S>) {
        let is_less = values.simd_lt(self.values);
        self.values = is_less.select(values, self.values);
        self.groups = is_less.select(self.next_group, self.groups);
        self.next_group += 1.0;
    }

    #[inline(always)]
    fn result(self) -> (usize, f32) {
        let least = self.values.reduce_min();
        let lane = self.values.simd_eq(least).to_bitmask().trailing_zeros() as usize % LANES;
        (self.groups[lane] as usize * LANES + lane, least)
    }
}
