//! Hints from a whole transform that a file declares: SPZ's coordinate system, or a glTF node's placement.

use enfilade_messages::geometry::{Scale, Transform};
use enfilade_messages::maths::PortableMaths;
use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::geodetic::ellipsoid_normal;
use super::{Hints, UpSource};
use crate::parse::SCALES;

/// Exporters round their matrices to single precision or to a few digits, so closer scales count as equal.
const SCALE_TOLERANCE: f64 = 1e-4;

impl Hints {
    /// The hints of a file whose X, Y and Z axes point along the columns of `axes`, in a frame with +Y up.
    pub(crate) fn of_axes(axes: DMat3) -> Self {
        let is_left_handed = axes.determinant() < 0.0;
        Self {
            up_source: UpSource::Exporter,
            space_from_file: is_left_handed.then(|| decompose(DAffine3::from_mat3(axes))),
            ..Self::of_format(axes.row(1))
        }
    }

    /// The hints of a glTF primitive that its nodes place in the scene, which is in metres with +Y up.
    pub(crate) fn of_gltf_node(scene_from_file: DAffine3) -> Self {
        let determinant = scene_from_file.matrix3.determinant();
        let has_usable_scale = (0..3).all(|axis| SCALES.contains(&scene_from_file.matrix3.col(axis).length()));
        let is_usable = scene_from_file.is_finite() && has_usable_scale && determinant.is_normal();
        if !is_usable || scene_from_file.abs_diff_eq(DAffine3::IDENTITY, 1e-9) {
            return Self::of_format(DVec3::Y);
        }
        let in_file = |direction: DVec3| (scene_from_file.matrix3.inverse() * direction).normalize_or(DVec3::Y);
        let space_from_file = decompose(scene_from_file);
        let scale = match space_from_file.scale {
            Scale::Uniform(scale) => scale,
            _ => determinant.abs().portable_cbrt(),
        };

        // The scene of a 3D Tiles tile is the Earth-centred frame, turned about X so that the north pole is +Y.
        let earth_from_scene = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);
        if let Some(normal) = ellipsoid_normal(earth_from_scene * scene_from_file.translation) {
            return Self::declared(in_file(earth_from_scene.transpose() * normal), scale);
        }
        Self {
            up_source: UpSource::Exporter,
            space_from_file: Some(space_from_file),
            metres_per_unit: ((scale - 1.0).abs() > SCALE_TOLERANCE).then_some(scale),
            ..Self::of_format(in_file(DVec3::Y))
        }
    }
}

/// Splits an invertible transform into scale, rotation and translation. Any shear is lost.
fn decompose(affine: DAffine3) -> Transform {
    let matrix = affine.matrix3;
    let mut factors = DVec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
    if factors.max_element() / factors.min_element() < 1.0 + SCALE_TOLERANCE {
        let is_unit = (factors.x - 1.0).abs() <= SCALE_TOLERANCE;
        factors = DVec3::splat(if is_unit { 1.0 } else { factors.x });
    }
    if matrix.determinant() < 0.0 {
        // Mirroring the axis that is most nearly reversed leaves the smallest rotation.
        let diagonal = DVec3::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z) / factors;
        factors[diagonal.min_position()] *= -1.0;
    }
    let x_axis = (matrix.x_axis / factors.x).normalize();
    let y_axis = (matrix.y_axis / factors.y).reject_from_normalized(x_axis).normalize();
    let rotation = DQuat::from_mat3(&DMat3::from_cols(x_axis, y_axis, x_axis.cross(y_axis)));
    let is_uniform = factors == DVec3::splat(factors.x);
    let scale = if is_uniform { Scale::Uniform(factors.x) } else { Scale::PerAxis(factors) };
    Transform { position: affine.translation, scale, ..Transform::default() }.with_turn(rotation)
}
