//! Finds where a capture ends along the vertical: at its floor and its ceiling, if it has them.

use std::ops::Range;

use glam::{Vec3, Vec3Swizzles};

use super::layout::Placed;
use crate::stats::quantile;

/// The planes are searched for in this many bins of height, over a plan with this many cells each way.
const BINS: usize = 128;
const CELLS: usize = 24;
/// A plane must cover this share of the plan to count as a floor or a ceiling.
const LEAST_COVER: f32 = 0.06;
/// A plane must cover this share if much lies beyond it. A smaller one is then a table or a landing.
const LARGE_COVER: f32 = 0.3;

/// The large horizontal plane at one end of the vertical, or else where the points end.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub level: f32,
    /// The share of the plan that the plane covers.
    pub cover: f32,
}

/// Finds the bottom and the top of the points. Nearly all lie in the box of this `least` corner and `extent`, and most at
/// the heights of the `bulk`.
pub(super) fn find(points: &[Placed], least: Vec3, extent: Vec3, bulk: Range<f32>) -> [End; 2] {
    let profile = Profile::of(points, least, extent, bulk);
    let bottom = profile.end(-1.0, profile.bulk.start, least.y, &profile.under_clear_space);
    let top = profile.end(1.0, profile.bulk.end, least.y + extent.y, &profile.over_clear_space);
    // Nearly bare ground is found from both ends, and is only one of them.
    if top.level - bottom.level < 0.25 * extent.y {
        let opposite = |from: End, way: f32| End { level: from.level + way * extent.y, cover: 0.0 };
        let is_at_bottom = bottom.level + top.level < 2.0 * least.y + extent.y;
        return if is_at_bottom { [bottom, opposite(bottom, 1.0)] } else { [opposite(top, -1.0), top] };
    }
    [bottom, top]
}

/// Histograms of the horizontal surfaces by height, each as shares of the plan.
struct Profile<'a> {
    points: &'a [Placed],
    bulk: Range<f32>,
    /// The height that nearly all the points span.
    height: f32,
    lowest: f32,
    bin_height: f32,
    cover: [f32; BINS],
    /// The share whose tallest clear space starts at each bin.
    under_clear_space: [f32; BINS],
    /// The share whose tallest clear space ends at each bin.
    over_clear_space: [f32; BINS],
}

impl<'a> Profile<'a> {
    fn of(points: &'a [Placed], least: Vec3, extent: Vec3, bulk: Range<f32>) -> Self {
        let mut profile = Self {
            points,
            bulk,
            height: extent.y,
            lowest: least.y - 0.15 * extent.y,
            bin_height: 1.3 * extent.y / BINS as f32,
            cover: [0.0; BINS],
            under_clear_space: [0.0; BINS],
            over_clear_space: [0.0; BINS],
        };
        let mut counts = [0.0_f32; CELLS * CELLS];
        let mut surfaces = [0_u128; CELLS * CELLS];
        for point in points {
            let cell = (point.position - least).xz() / extent.xz() * CELLS as f32;
            let bin = (point.position.y - profile.lowest) / profile.bin_height;
            if cell.min_element() >= 0.0 && cell.max_element() < CELLS as f32 {
                let index = cell.y as usize * CELLS + cell.x as usize;
                counts[index] += 1.0;
                if point.is_horizontal() && (0.0..BINS as f32).contains(&bin) {
                    surfaces[index] |= 1 << bin as u32;
                }
            }
        }

        // A cell counts for more if it has more points, so that a room outweighs the view from its window.
        let total = counts.iter().map(|count| count.sqrt()).sum::<f32>().max(1.0);
        for (count, surfaces) in counts.iter().zip(surfaces) {
            profile.add_cell(surfaces, count.sqrt() / total);
        }
        profile
    }

    /// Adds a cell of the plan, with the mask of the bins in which it has a horizontal surface.
    fn add_cell(&mut self, surfaces: u128, share: f32) {
        add_blurred(&mut self.cover, surfaces, share);
        let bins = Vec::from_iter(bins_of(surfaces));
        let tallest = bins.windows(2).max_by_key(|pair| pair[1] - pair[0]);
        if let Some(&[under, over]) = tallest.filter(|pair| pair[1] - pair[0] > BINS / 8) {
            add_blurred(&mut self.under_clear_space, 1 << under >> 1, share);
            add_blurred(&mut self.over_clear_space, 1 << over << 1, share);
        }
    }

    /// The end that lies `outwards`, which is 1 for the top and −1 for the bottom.
    fn end(&self, outwards: f32, end_of_bulk: f32, end_of_points: f32, bounds_clear_space: &[f32]) -> End {
        let past = |bin: usize, level: f32| (self.level_of(bin) - level) * outwards / self.height;
        let is_eligible = |&bin: &usize| {
            let is_near_the_end = past(bin, end_of_points) > -0.45 && past(bin, end_of_bulk) > -0.03;
            let is_on_this_side = past(bin, self.bulk.start.midpoint(self.bulk.end)) > 0.0;
            (is_near_the_end && self.cover[bin] >= LEAST_COVER) || (is_on_this_side && self.cover[bin] >= LARGE_COVER)
        };
        // Of two planes of about one size, the outer is the floor or the ceiling, unless it is far out, as a canopy is.
        let rating = |bin: usize| {
            let outside = past(bin, end_of_bulk);
            let preference = (1.0 + 2.5 * outside.min(0.2 - outside)).max(0.3);
            (self.cover[bin] + 2.0 * bounds_clear_space[bin]) * preference
        };
        match (0..BINS).filter(is_eligible).max_by(|&a, &b| rating(a).total_cmp(&rating(b))) {
            Some(bin) => End { level: self.median_level_near(self.level_of(bin)), cover: self.cover[bin] },
            None => End { level: end_of_points, cover: 0.0 },
        }
    }

    fn level_of(&self, bin: usize) -> f32 {
        self.lowest + (bin as f32 + 0.5) * self.bin_height
    }

    fn median_level_near(&self, level: f32) -> f32 {
        let heights = self.points.iter().filter(|point| point.is_horizontal()).map(|point| point.position.y);
        let mut near = Vec::from_iter(heights.filter(|height| (height - level).abs() < 3.5 * self.bin_height));
        if near.is_empty() { level } else { quantile(&mut near, 0.5) }
    }
}

fn bins_of(mask: u128) -> impl Iterator<Item = usize> {
    let masks = std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)));
    masks.take_while(|&mask| mask != 0).map(|mask| mask.trailing_zeros() as usize)
}

/// Adds `share` to each bin that is in the mask or next to it, and half of that to the bins next to those.
fn add_blurred(histogram: &mut [f32], mut mask: u128, share: f32) {
    for _ in 0..2 {
        mask |= mask << 1 | mask >> 1;
        for bin in bins_of(mask) {
            histogram[bin] += 0.5 * share;
        }
    }
}
