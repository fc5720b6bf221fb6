//! Similarity transforms: a rotation, a uniform scale and a translation.

use glam::{Affine3, DAffine3, DMat4, DVec3, DVec4, Mat3, Quat, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Similarity {
    pub rotation: Quat,
    pub scale: f32,
    pub translation: Vec3,
}

impl Similarity {
    /// The similarity with this rotation and scale that takes `from` to `to`.
    pub(super) fn taking(from: Vec3, to: Vec3, rotation: Quat, scale: f32) -> Self {
        Self { rotation, scale, translation: to - rotation * from * scale }
    }

    /// The least-squares similarity from the first point of each pair to the second, unless either side is one point.
    pub(super) fn fitting(pairs: &[[Vec3; 2]]) -> Option<Self> {
        let centroid = |side: usize| pairs.iter().map(|pair| pair[side]).sum::<Vec3>() / pairs.len() as f32;
        let from = centroid(0);
        let to = centroid(1);
        let mut covariance = Mat3::ZERO;
        let mut variance_before = 0.0;
        let mut variance_after = 0.0;
        for [before, after] in pairs {
            covariance += outer(after - to, before - from);
            variance_before += before.distance_squared(from);
            variance_after += after.distance_squared(to);
        }
        let scale = (variance_after / variance_before).sqrt();
        scale.is_normal().then(|| Self::taking(from, to, nearest_rotation(covariance), scale))
    }

    pub(super) fn transform_point(&self, point: Vec3) -> Vec3 {
        self.rotation * point * self.scale + self.translation
    }

    pub(super) fn to_affine(self) -> Affine3 {
        Affine3 { matrix3: Mat3::from_quat(self.rotation) * self.scale, translation: self.translation }
    }

    pub(super) fn inverse(&self) -> Self {
        Self::taking(self.translation, Vec3::ZERO, self.rotation.inverse(), self.scale.recip())
    }

    /// The similarity that applies this one and then `next`.
    pub(super) fn then(&self, next: &Self) -> Self {
        Self {
            rotation: (next.rotation * self.rotation).normalize(),
            scale: next.scale * self.scale,
            translation: next.transform_point(self.translation),
        }
    }

    /// About how far apart two similarities put the points within a unit of `centre`, in the units of their source.
    pub(super) fn distance(&self, other: &Self, centre: Vec3) -> f32 {
        let shift = self.transform_point(centre).distance(other.transform_point(centre)) / self.scale;
        Vec3::new(shift, self.rotation.angle_between(other.rotation), (self.scale / other.scale).ln()).length()
    }
}

impl From<Similarity> for DAffine3 {
    fn from(Similarity { rotation, scale, translation }: Similarity) -> Self {
        let rotation = rotation.as_dquat().normalize();
        Self::from_scale_rotation_translation(DVec3::splat(scale.into()), rotation, translation.as_dvec3())
    }
}

impl From<DAffine3> for Similarity {
    fn from(affine: DAffine3) -> Self {
        let (scale, rotation, translation) = affine.to_scale_rotation_translation();
        Self {
            rotation: rotation.normalize().as_quat(),
            scale: scale.abs().element_product().cbrt() as f32,
            translation: translation.as_vec3(),
        }
    }
}

/// The rotation that best explains a cross-covariance `Σ to · fromᵀ`, by Horn's quaternion method.
pub(super) fn nearest_rotation(covariance: Mat3) -> Quat {
    let sums = covariance.as_dmat3();
    let trace = sums.diagonal().element_sum();
    let skew = DVec3::new(sums.y_axis.z - sums.z_axis.y, sums.z_axis.x - sums.x_axis.z, sums.x_axis.y - sums.y_axis.x);
    let [x, y, z] = [0, 1, 2].map(|i| (sums.col(i) + sums.row(i) - DVec3::AXES[i] * trace).extend(skew[i]));
    let horn = DMat4::from_cols(x, y, z, skew.extend(trace));
    // Once no eigenvalue is negative, repeated squaring leaves only the greatest one's eigenvector.
    let bound = horn.to_cols_array().iter().map(|value| value * value).sum::<f64>().sqrt();
    let mut power = horn + DMat4::from_diagonal(DVec4::splat(bound));
    for _ in 0..16 {
        power *= power.diagonal().element_sum().recip();
        power *= power;
    }
    Quat::from_vec4(power.col(power.diagonal().max_position()).normalize_or(DVec4::W).as_vec4())
}

/// The outer product `column · rowᵀ`.
#[inline]
pub(super) fn outer(column: Vec3, row: Vec3) -> Mat3 {
    Mat3::from_cols(column * row.x, column * row.y, column * row.z)
}

/// The Frobenius inner product of two matrices.
#[inline]
pub(super) fn inner(a: Mat3, b: Mat3) -> f32 {
    (a.x_axis * b.x_axis + a.y_axis * b.y_axis + a.z_axis * b.z_axis).element_sum()
}

#[cfg(test)]
mod tests {
    use proptest::array::{uniform3, uniform4};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn three_points_give_back_what_moved_them(
            rotation in uniform4(-1.0..1.0_f32),
            scale in 0.1..10.0_f32,
            translation in uniform3(-5.0..5.0_f32),
        ) {
            let rotation = Quat::from_array(rotation).normalize();
            let moved = Similarity { rotation, scale, translation: translation.into() };
            let pairs = [Vec3::X, Vec3::Y * 2.0, Vec3::ONE].map(|point| [point, moved.transform_point(point)]);
            let there_and_back = Similarity::fitting(&pairs).unwrap().then(&moved.inverse());
            prop_assert!(there_and_back.transform_point(Vec3::NEG_Z).abs_diff_eq(Vec3::NEG_Z, 1e-3));
        }
    }
}
