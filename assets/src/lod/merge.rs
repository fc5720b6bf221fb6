//! Reduces a set of Gaussians by repeatedly merging the pair that loses least.
//!
//! The loss is Runnalls' bound on the divergence of a Gaussian mixture (2007), with a term for colour. A Gaussian's
//! shape counts for more where colours vary, and the more that it stands out from them. So faint and plain splats are
//! absorbed first, and those that carry detail stay as they are for longest. The constants here and in `gaussian.rs`
//! were fitted to the pictures of three captures and the demo.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::Vec3;

use super::gaussian::Gaussian;
use crate::stats::quantile;

const LANES: usize = 16;
/// The share of the median variance that is added to every covariance: a sheet that thickens a little looks the same.
const THICKNESS: f32 = 0.03;
/// The weight of a squared difference of colour.
const COLOUR_WEIGHT: f32 = 10.0;
/// The weight of a change of shape has three terms. The first is constant.
const SHAPE_WEIGHT: f32 = 0.3;
/// The second term grows with the variance of all the colours.
const SHAPE_WEIGHT_PER_VARIANCE: f32 = 10.0;
/// The third term grows with the squared difference between a Gaussian's colour and the mean colour.
const SHAPE_WEIGHT_PER_CONTRAST: f32 = 5.0;

/// Merges the Gaussians until `count` are left, and returns the total loss, as an area.
pub(super) fn reduce(gaussians: &mut Vec<Gaussian>, count: usize) -> f32 {
    let median_variance =
        quantile(&mut Vec::from_iter(gaussians.iter().map(|gaussian| gaussian.squares.element_sum() / 3.0)), 0.5);
    for gaussian in gaussians.iter_mut() {
        gaussian.update_weight(median_variance);
    }
    let loss =
        dispatch!(Level::new(), simd => merge(MergeTable::new(simd, gaussians, median_variance), gaussians, count));
    gaussians.retain(|gaussian| gaussian.weight > 0.0);
    for gaussian in gaussians.iter_mut() {
        gaussian.update_splat(median_variance);
    }
    loss * median_variance
}

/// Merges greedily, and leaves each absorbed Gaussian with no weight.
///
/// Every function that takes a [`Simd`] token is inlined, so that it is compiled for the instructions that `dispatch!`
/// has chosen.
#[inline(always)]
fn merge<S: Simd>(mut table: MergeTable<S>, gaussians: &mut [Gaussian], count: usize) -> f32 {
    // `partners` has each Gaussian's best partner when that was last looked for, and the count of merges at that time.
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
        // Partners are updated lazily. If the partner has changed since, the loss is stale and the pair is not merged.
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

/// The Gaussians in SIMD columns. Their median variance is the unit of area, which keeps determinants within range.
struct MergeTable<S: Simd> {
    simd: S,
    median_variance: f32,
    mean_colour: Vec3,
    colour_variance: f32,
    groups: Vec<LaneGroup<S>>,
    /// The loss of merging each Gaussian with its best partner.
    losses: Vec<f32x16<S>>,
}

#[derive(Clone, Copy)]
struct LaneGroup<S: Simd> {
    position: [f32x16<S>; 3],
    covariance: [f32x16<S>; 6],
    colour: [f32x16<S>; 3],
    weight: f32x16<S>,
    /// The logarithm of the covariance's determinant.
    log_det: f32x16<S>,
    /// The loss for each unit of change in `log_det`.
    shape_weight: f32x16<S>,
    /// Infinity in a lane that holds no Gaussian, and zero in any other.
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
        let shape = SHAPE_WEIGHT
            + SHAPE_WEIGHT_PER_VARIANCE * self.colour_variance
            + SHAPE_WEIGHT_PER_CONTRAST * colour.distance_squared(self.mean_colour);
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
        // The Gaussian's own lane is masked out during the search, so that it cannot be its own partner.
        self.groups[home].empty_penalty[lane] = f32::INFINITY;
        for other in &self.groups {
            // A loss that has overflowed must still be less than that of an empty lane.
            least.update(other.loss_with(&own, lane).min_precise(1e30) + other.empty_penalty);
        }
        self.groups[home].empty_penalty[lane] = 0.0;
        let (partner, loss) = least.result();
        self.losses[home][lane] = loss.max(0.0);
        partner
    }
}

impl<S: Simd> LaneGroup<S> {
    /// The loss of merging each Gaussian of this group with the one in `lane` of `group`.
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
        // Signs are dropped, or rounding in a huge splat's `log_det` could make absorbing a small one seem a gain.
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
    // This cubic approximates the mantissa's logarithm. It is exact at both ends of the octave, and within 0.001
    // between.
    let within = fraction.mul_add(0.156_386, -0.577_251).mul_add(fraction, 1.420_865);
    within.mul_add(fraction, (bits >> 23).cast_signed().to_float::<f32x16<S>>() - 127.0)
}

/// Finds the index and the value of the least number in a column, which is given one group at a time.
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
