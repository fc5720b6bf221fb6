//! A turn, a change of scale and a shift.

use glam::{DAffine3, DMat4, DVec3, DVec4, Mat3, Quat, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Similarity {
    pub rotation: Quat,
    pub scale: f32,
    pub shift: Vec3,
}

impl Similarity {
    /// The one with this rotation and scale that takes `from` to `to`.
    pub(super) fn taking(from: Vec3, to: Vec3, rotation: Quat, scale: f32) -> Self {
        Self { rotation, scale, shift: to - rotation * from * scale }
    }

    /// The one that best takes the first point of each pair to the second. There is none if either side is one point.
    pub(super) fn fitting(pairs: &[[Vec3; 2]]) -> Option<Self> {
        let [from, to] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<Vec3>() / pairs.len() as f32);
        let offsets = || pairs.iter().map(|pair| [pair[0] - from, pair[1] - to]);
        let [before, after] = [0, 1].map(|side| offsets().map(|pair| pair[side].length_squared()).sum::<f32>());
        let scale = Some((after / before).sqrt()).filter(|scale| scale.is_normal())?;
        Some(Self::taking(from, to, best_rotation(offsets()), scale))
    }

    pub(super) fn of(&self, point: Vec3) -> Vec3 {
        self.rotation * point * self.scale + self.shift
    }

    pub(super) fn inverse(&self) -> Self {
        Self::taking(self.shift, Vec3::ZERO, self.rotation.inverse(), self.scale.recip())
    }

    /// This, and then `next`.
    pub(super) fn then(&self, next: &Self) -> Self {
        let rotation = (next.rotation * self.rotation).normalize();
        Self { rotation, scale: next.scale * self.scale, shift: next.of(self.shift) }
    }

    /// About how far apart the two put things that are within `radius` of `centre`, in radii.
    pub(super) fn distance(&self, other: &Self, centre: Vec3, radius: f32) -> f32 {
        let apart = self.of(centre).distance(other.of(centre)) / (radius * self.scale);
        Vec3::new(apart, self.rotation.angle_between(other.rotation), (self.scale / other.scale).ln()).length()
    }
}

impl From<Similarity> for DAffine3 {
    fn from(Similarity { rotation, scale, shift }: Similarity) -> Self {
        let rotation = rotation.as_dquat().normalize();
        Self::from_scale_rotation_translation(DVec3::splat(scale.into()), rotation, shift.as_dvec3())
    }
}

impl From<DAffine3> for Similarity {
    fn from(affine: DAffine3) -> Self {
        let (scale, rotation, shift) = affine.to_scale_rotation_translation();
        let scale = scale.abs().element_product().cbrt() as f32;
        Self { rotation: rotation.normalize().as_quat(), scale, shift: shift.as_vec3() }
    }
}

/// The rotation that best takes the first vector of each pair to the second, by Horn's method.
pub(super) fn best_rotation(pairs: impl Iterator<Item = [Vec3; 2]>) -> Quat {
    let sums = pairs.fold(Mat3::ZERO, |sums, [from, to]| sums + outer(to, from)).as_dmat3();
    let trace = sums.diagonal().element_sum();
    let twist = DVec3::new(sums.y_axis.z - sums.z_axis.y, sums.z_axis.x - sums.x_axis.z, sums.x_axis.y - sums.y_axis.x);
    let [x, y, z] = [0, 1, 2].map(|i| (sums.col(i) + sums.row(i) - DVec3::AXES[i] * trace).extend(twist[i]));
    let horn = DMat4::from_cols(x, y, z, twist.extend(trace));
    // Once no eigenvalue is negative, repeated squaring leaves only the greatest one's vector.
    let bound = horn.to_cols_array().iter().map(|value| value * value).sum::<f64>().sqrt();
    let power = (0..16).fold(horn + DMat4::from_diagonal(DVec4::splat(bound)), |power, _| {
        let power = power / power.diagonal().element_sum();
        power * power
    });
    Quat::from_vec4(power.col(power.diagonal().max_position()).normalize_or(DVec4::W).as_vec4())
}

/// `column · rowᵀ`.
pub(super) fn outer(column: Vec3, row: Vec3) -> Mat3 {
    Mat3::from_cols(column * row.x, column * row.y, column * row.z)
}

/// The sum of its squares.
pub(super) fn energy(matrix: Mat3) -> f32 {
    matrix.to_cols_array().iter().map(|value| value * value).sum()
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
            shift in uniform3(-5.0..5.0_f32),
        ) {
            let moved = Similarity { rotation: Quat::from_array(rotation).normalize(), scale, shift: shift.into() };
            let pairs = [Vec3::X, Vec3::Y * 2.0, Vec3::ONE].map(|point| [point, moved.of(point)]);
            let there_and_back = Similarity::fitting(&pairs).unwrap().then(&moved.inverse());
            prop_assert!(there_and_back.of(Vec3::NEG_Z).abs_diff_eq(Vec3::NEG_Z, 1e-3));
        }
    }
}
