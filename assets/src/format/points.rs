//! Plain point clouds, as round splats just large enough to close their surfaces.

use enfilade_messages::splat::Splat;
use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::stats::quantile;

/// About how many points are looked at to judge the spacing and the range of the colours.
pub(super) const SAMPLE: u64 = 4000;
/// The colour of a point that has none.
pub(super) const GREY: Vec3 = Vec3::splat(0.7);
/// Past this distance from the origin, an `f32` is coarser than half a millimetre.
pub(super) const FAR: f64 = 4096.0;

/// A point as a splat.
pub(super) fn splat(position: Vec3, radius: f32, colour: Vec3) -> Splat {
    Splat { position, scale: Vec3::splat(radius), rotation: Quat::IDENTITY, opacity: 1.0, dc: Splat::dc_of(colour) }
}

/// The radius for `count` points, of which these are a random `sample`.
pub(super) fn radius(sample: &[Vec3], count: usize) -> f32 {
    0.6 * spacing(sample, count)
}

/// The usual distance between neighbours among `count` points on surfaces, from a random `sample` of them.
fn spacing(sample: &[Vec3], count: usize) -> f32 {
    const NEIGHBOUR: usize = 4;
    const LONELY_POINT_SPACING: f32 = 0.02;
    if sample.len() <= NEIGHBOUR {
        return LONELY_POINT_SPACING;
    }
    let to_neighbour = |point: &Vec3| {
        let mut distances: Vec<f32> = sample.iter().map(|other| other.distance_squared(*point)).collect();
        *distances.select_nth_unstable_by(NEIGHBOUR, f32::total_cmp).1
    };
    let mut squared: Vec<f32> = sample.par_iter().step_by(8).map(to_neighbour).collect();
    let area_per_sampled_point = std::f32::consts::PI * quantile(&mut squared, 0.5) / NEIGHBOUR as f32;
    let spacing = (area_per_sampled_point * sample.len() as f32 / count as f32).sqrt();
    if spacing.is_normal() { spacing } else { LONELY_POINT_SPACING }
}
