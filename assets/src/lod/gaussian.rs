//! A Gaussian that stands for one splat or for many, with their weighted mean and covariance.

use enfilade_messages::splat::{Splat, sh_count};
use glam::{Mat3, Quat, Vec3, Vec3Swizzles};

/// A level is shown when its splats are a pixel or two wide, and the screen's filter then widens them all by about this
/// share of their usual variance. Weighing them without it would lose the small, bright ones, and so darken the level.
const BLUR: f32 = 0.07;
/// Layers hide each other, so together they block less light than their sum. A merged splat's opacity is therefore
/// damped, at this rate, once it passes this threshold.
const SATURATION_RATE: f32 = 0.15;
const SATURATION_THRESHOLD: f32 = 0.7;

#[derive(Clone)]
pub(super) struct Gaussian {
    pub position: Vec3,
    /// The covariance's xx, yy and zz.
    pub squares: Vec3,
    /// The covariance's xy, yz and zx.
    pub products: Vec3,
    /// The Gaussian's opacity times its area.
    pub weight: f32,
    pub colour: Vec3,
    sh: [Vec3; sh_count(3)],
    /// The splat that the Gaussian is drawn as. It is out of date while `is_splat_stale` is set.
    pub splat: Splat,
    is_splat_stale: bool,
    /// The splat's opacity before damping. Damping an already damped value at each level would leave holes in walls.
    opacity: f32,
}

impl Gaussian {
    pub(super) fn new(splat: Splat, harmonics: impl Iterator<Item = Vec3>) -> Self {
        let Mat3 { x_axis, y_axis, z_axis } = splat.axes();
        let mut sh = [Vec3::ZERO; sh_count(3)];
        for (slot, coefficient) in sh.iter_mut().zip(harmonics) {
            *slot = coefficient;
        }
        let squares = x_axis * x_axis + y_axis * y_axis + z_axis * z_axis;
        let products = x_axis * x_axis.yzx() + y_axis * y_axis.yzx() + z_axis * z_axis.yzx();
        Self {
            position: splat.position,
            squares,
            products,
            weight: 0.0,
            colour: splat.colour(),
            sh,
            splat,
            is_splat_stale: false,
            opacity: splat.opacity,
        }
    }

    /// Sets the weight for merging with neighbours of this median variance. Call this before [`Self::absorb`].
    pub(super) fn update_weight(&mut self, median_variance: f32) {
        self.weight = (self.opacity * area(self.splat.scale, median_variance)).max(1e-20);
    }

    /// Merges `other` into this Gaussian by moment matching. Call [`Self::update_splat`] after the last merge.
    pub(super) fn absorb(&mut self, other: &Self) {
        let share = other.weight / (self.weight + other.weight);
        let offset = other.position - self.position;
        let spread = offset * share * (1.0 - share);
        self.squares = self.squares.lerp(other.squares, share) + spread * offset;
        self.products = self.products.lerp(other.products, share) + spread * offset.yzx();
        self.position += offset * share;
        self.weight += other.weight;
        self.colour = self.colour.lerp(other.colour, share);
        for (own, other) in self.sh.iter_mut().zip(other.sh) {
            *own = own.lerp(other, share);
        }
        self.is_splat_stale = true;
    }

    /// Brings the splat up to date. Where layers have been merged, its opacity may pass 1, which gives it an opaque
    /// core.
    pub(super) fn update_splat(&mut self, median_variance: f32) {
        if std::mem::take(&mut self.is_splat_stale) {
            let (variances, rotation) = principal_axes(self.squares, self.products);
            let scale = variances.clamp(Vec3::splat(1e-12), Vec3::splat(1e8)).map(f32::sqrt);
            self.opacity = self.weight / area(scale, median_variance);
            let opacity = self.opacity / (1.0 + SATURATION_RATE * (self.opacity - SATURATION_THRESHOLD).max(0.0));
            self.splat = Splat { position: self.position, scale, rotation, opacity, dc: Splat::dc_of(self.colour) };
        }
    }

    pub(super) fn sh(&self, degree: u8) -> &[Vec3] {
        &self.sh[..sh_count(degree)]
    }
}

/// A number in proportion to an ellipsoid's projected area, averaged over all directions.
fn area(scale: Vec3, median_variance: f32) -> f32 {
    let variances = scale * scale + BLUR * median_variance;
    variances.dot(variances.yzx()).sqrt()
}

/// The eigenvalues of a covariance, and the rotation that takes X, Y and Z to their axes, by Jacobi's method.
fn principal_axes(mut squares: Vec3, mut products: Vec3) -> (Vec3, Quat) {
    let mut rotation = Quat::IDENTITY;
    for [p, q, r] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]].into_iter().cycle().take(15) {
        // `products[p]` is of axes p and q, and a turn about r makes it zero.
        let product = products[p];
        let gap = 0.5 * (squares[p] - squares[q]);
        if product.abs() <= 1e-5 * (squares[p] * squares[q]).abs().sqrt() {
            continue;
        }
        let tan = (product / (gap + (gap * gap + product * product).sqrt().copysign(gap))).clamp(-1.0, 1.0);
        let cos = (1.0 + tan * tan).sqrt().recip();
        let sin = tan * cos;
        let half_cos = (0.5 + 0.5 * cos).sqrt();
        (squares[p], squares[q], products[p]) = (squares[p] + tan * product, squares[q] - tan * product, 0.0);
        (products[r], products[q]) = (cos * products[r] + sin * products[q], cos * products[q] - sin * products[r]);
        rotation *= Quat::from_vec4((Vec3::AXES[r] * (0.5 * sin / half_cos)).extend(half_cos));
    }
    (squares, rotation.normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_splat_merged_with_itself_is_the_same_shape_and_twice_as_opaque() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0;
        for case in 0..2000 {
            let scale = if case % 10 == 0 { Vec3::splat(0.02) } else { (vector() * 2.0 - 4.0).exp() };
            let rotation = Quat::from_scaled_axis(vector() * 3.0);
            let splat = Splat { position: vector(), scale, rotation, opacity: 0.3, dc: vector() };
            let mut gaussian = Gaussian::new(splat, std::iter::empty());
            gaussian.update_weight(0.0);
            gaussian.absorb(&gaussian.clone());
            gaussian.update_splat(0.0);
            let merged = gaussian.splat;
            let covariance = |splat: Splat| splat.axes() * splat.axes().transpose();
            assert!(covariance(merged).abs_diff_eq(covariance(splat), 1e-4 * scale.length_squared()), "case {case}");
            assert!((merged.opacity - 0.6).abs() < 0.002 && merged.dc.abs_diff_eq(splat.dc, 1e-5), "case {case}");
        }
    }
}
