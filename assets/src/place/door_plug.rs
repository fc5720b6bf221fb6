//! Measures the plug in a doorway, so that it can be hidden. A plug is a door that was scanned shut, or the wall that a
//! connector was put on.
//!
//! A connector may be far larger than its door, so much wall in it proves nothing. The doorway counts as plugged only
//! if no part of it can be seen through.

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::passage::Aperture;
use enfilade_messages::splat::SplatCloud;
use glam::{DAffine3, DVec3, Mat2, Mat3, Vec2, Vec3A, Vec3Swizzles};

use crate::stats::quantile;

/// The least and the greatest distance from the mid-plane within which a plug is looked for, in metres.
const MIN_REACH: f64 = 0.1;
const MAX_REACH: f64 = 0.5;
/// The shares of the opening's width and height that are looked through, and at how many points each way.
const SHARES: DVec3 = DVec3::new(0.7, 0.6, 0.0);
const POINTS: usize = 8;
/// How many of the points may be clear, to allow for a pane or a letter box.
const MAX_CLEAR_POINTS: usize = 3;
/// How much is hidden in front of the plug's own splats, in metres, to allow for noise.
const MARGIN: f32 = 0.02;

/// How far in front of the mid-plane the opening is filled in; 0 if it can be seen through.
pub(super) fn measure(cloud: &SplatCloud, space_from_cloud: DAffine3, aperture: &Aperture) -> f64 {
    let own_from_cloud = (aperture.space_from_own.inverse() * space_from_cloud).as_affine3a();
    let middle = (aperture.half_size * SHARES).with_z(aperture.half_size.z.clamp(MIN_REACH, MAX_REACH)).as_vec3();
    let pitch = 2.0 * middle.xy() / POINTS as f32;
    let point =
        |index: usize| (Vec2::new((index % POINTS) as f32, (index / POINTS) as f32) + 0.5) * pitch - middle.xy();
    // Each point stands for the square round it, so a splat is spread over that too.
    let blur = Mat2::from_diagonal(pitch * pitch / 12.0);
    let region = middle + (pitch / 2.0).extend(0.0);
    let mut cover = [0.0; POINTS * POINTS];
    let mut depths = Vec::new();
    for chunk in &cloud.chunks {
        let spread = own_from_cloud.matrix3.abs() * Vec3A::from(chunk.size / 2.0);
        if (own_from_cloud.transform_point3a(chunk.centre().into()).abs() - spread).cmpgt(region.into()).any() {
            continue;
        }
        for splat in cloud.unpack(chunk) {
            let position = own_from_cloud.transform_point3(splat.position);
            // What is behind the plane is never drawn in the opening.
            if position.abs().cmple(region).all() && position.z >= 0.0 {
                let axes = Mat3::from(own_from_cloud.matrix3) * splat.axes();
                let sharp = Mat2::from_mat3(axes * axes.transpose());
                let conic = (sharp + blur).inverse();
                let peak = (sharp.determinant().max(0.0) / (sharp + blur).determinant()).sqrt();
                for (index, cover) in cover.iter_mut().enumerate() {
                    let offset = point(index) - position.xy();
                    *cover += splat.opacity * peak * (-0.5 * offset.dot(conic * offset)).portable_exp();
                }
                depths.push(position.z);
            }
        }
    }
    let is_filled = cover.iter().filter(|&&cover| cover > 0.3).count() >= POINTS * POINTS - MAX_CLEAR_POINTS;
    if is_filled { (quantile(&mut depths, 0.99) + MARGIN).into() } else { 0.0 }
}
