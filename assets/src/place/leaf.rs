//! Finds the leaf of a door that was scanned shut, or the wall that a connector was put on, so that it can be hidden.

use std::f32::consts::TAU;

use enfilade_messages::passage::Aperture;
use enfilade_messages::splat::SplatCloud;
use glam::{DAffine3, Mat3, Vec3A, Vec3Swizzles};

use crate::stats::quantile;

/// How far from the mid-plane a leaf is looked for, at least and at most, in metres.
const REACH: (f64, f64) = (0.1, 0.5);
/// What is hidden in front of the leaf's own splats, for its handle and its noise.
const MARGIN: f32 = 0.02;

/// How far in front of the mid-plane the middle of the opening is filled in; 0 if it can be seen through.
pub(super) fn measure(cloud: &SplatCloud, space_from_cloud: DAffine3, aperture: &Aperture) -> f64 {
    let own_from_cloud = (aperture.space_from_own.inverse() * space_from_cloud).as_affine3a();
    let middle = (aperture.half_size / 2.0).with_z(aperture.half_size.z.clamp(REACH.0, REACH.1)).as_vec3();
    let (mut cover, mut depths) = (0.0, Vec::new());
    for chunk in &cloud.chunks {
        let spread = own_from_cloud.matrix3.abs() * Vec3A::from(chunk.size / 2.0);
        if (own_from_cloud.transform_point3a(chunk.centre().into()).abs() - spread).cmpgt(middle.into()).any() {
            continue;
        }
        for splat in cloud.unpack(chunk) {
            let position = own_from_cloud.transform_point3(splat.position);
            if position.abs().cmple(middle).all() {
                let axes = Mat3::from(own_from_cloud.matrix3) * splat.axes();
                cover += splat.opacity * TAU * axes.row(0).cross(axes.row(1)).length();
                depths.push(position.z);
            }
        }
    }
    let is_filled = cover > (2.0 * middle.xy()).element_product();
    if is_filled { (quantile(&mut depths, 0.99) + MARGIN).max(0.0).into() } else { 0.0 }
}
