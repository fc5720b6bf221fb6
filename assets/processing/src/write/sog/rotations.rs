//! Quantises rotations.
//!
//! An ellipsoid's axes can be named in 24 ways that all give the same shape. Choosing the way with the least rotation
//! saves over four bits a splat.

use std::f32::consts::{FRAC_PI_2, SQRT_2};
use std::sync::LazyLock;

use enfilade_messages::maths::PortableMaths;
use glam::{Quat, Vec3, Vec4};

use super::Version;
use crate::write::webp::Pixel;

/// A rotation that takes each axis to an axis.
struct Symmetry {
    rotation: Quat,
    /// The axis that each one is taken to, whatever its sign.
    axes: [usize; 3],
}

static SYMMETRIES: LazyLock<Vec<Symmetry>> = LazyLock::new(|| {
    // A cube's rotations are the quaternions with one, two or four components of equal size, and no others. The
    // second half of this list would only negate the first.
    let signs = (0..40).map(|index| Vec4::from([1, 3, 9, 27].map(|place| (index / place % 3 - 1) as f32)));
    let rotations = signs.filter(|signs| signs.length_squared() != 3.0).map(|signs| Quat::from_vec4(signs.normalize()));
    let symmetry =
        |rotation: Quat| Symmetry { rotation, axes: Vec3::AXES.map(|it| (rotation * it).abs().max_position()) };
    rotations.map(symmetry).collect()
});

/// The rotation and the scale of the same ellipsoid, with the least angle and a positive `w`.
pub(super) fn least_rotated(rotation: Quat, scale: Vec3) -> (Quat, Vec3) {
    if scale.min_element() == scale.max_element() {
        return (Quat::IDENTITY, scale);
    }
    let inverse = rotation.conjugate();
    // Floats that are not negative sort as their bits do.
    let nearest = SYMMETRIES.iter().max_by_key(|symmetry| inverse.dot(symmetry.rotation).abs().to_bits());
    let symmetry = nearest.expect("a cube has symmetries");
    let least = rotation * symmetry.rotation;
    (least * least.w.signum(), symmetry.axes.map(|axis| scale[axis]).into())
}

/// The pixel for a result of [`least_rotated`], with only every `stride`th value of each channel.
pub(super) fn quantise(rotation: Quat, version: Version, stride: u8) -> Pixel {
    let vector = rotation.xyz();
    let (offsets, alpha) = match version {
        // The largest component is `w`, for which the alpha is 252.
        Version::Two => (vector * (255.0 / SQRT_2) - 0.5, 252),
        Version::Three => {
            let half_angle = vector.length().portable_atan2(rotation.w);
            (vector.normalize_or_zero() * (127.0 * half_angle / FRAC_PI_2), 255)
        }
    };
    let stride = f32::from(stride);
    let [red, green, blue] = offsets.to_array().map(|offset| (128.0 + (offset / stride).round() * stride) as u8);
    [red, green, blue, alpha]
}
