//! Fits planes to small patches of surface. A patch is the splats in one cell of a grid.
//!
//! Fitting planes to neighbourhoods, not trusting each splat's own orientation, makes round splats and plain points
//! as good as trained flat ones, and gives a plain floor the same say as a cluttered shelf of the same area.

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{DMat3, DVec3, Mat3, Vec3};
use rustc_hash::FxHashMap;

use crate::stats::quantile;

/// The plane through the splats in each cell of a grid of this `size`.
pub(super) fn fit_planes(splats: &[Splat], size: f32) -> Vec<Plane> {
    let mut cells = FxHashMap::<[i32; 3], Moments>::default();
    for splat in splats {
        let position = splat.position;
        // What is round in a splat says nothing of its surface, and no one splat may outweigh a cell.
        let scale = splat.scale.min(Vec3::splat(size / 3.0));
        let axes = Splat { scale: scale - scale.min_element(), ..*splat }.axes();
        cells.entry((position / size).floor().as_ivec3().into()).or_default().add(position, axes * axes.transpose());
    }
    let mut cells: Vec<_> = cells.into_iter().collect();
    cells.sort_unstable_by_key(|(cell, _)| *cell);

    // Floaters leave a few splats in many cells, so a cell needs a share of what the typical splat's cell has.
    let mut cell_counts: Vec<f32> =
        cells.iter().flat_map(|(_, m)| std::iter::repeat_n(m.count as f32, m.count)).collect();
    let least = (quantile(&mut cell_counts, 0.2) / 8.0).max(3.0);
    cells
        .iter()
        .filter(|(_, moments)| moments.count as f32 >= least)
        .filter_map(|(_, moments)| moments.plane())
        .collect()
}

/// The direction, of either sign, that the most `normals` share.
pub(super) fn dominant_direction(normals: &[Vec3]) -> Option<Vec3> {
    let pull = |direction: Vec3, degrees: f32| -> Vec3 {
        let edge = degrees.to_radians().portable_cos();
        let weight = |cosine: f32| (cosine.abs() - edge).max(0.0).copysign(cosine);
        normals.iter().map(|normal| normal * weight(normal.dot(direction))).sum()
    };
    let candidates = normals.iter().step_by(normals.len() / 256 + 1).map(|&normal| pull(normal, 10.0));
    let best = candidates.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?.try_normalize()?;
    Some([10.0, 7.0, 5.0, 5.0].into_iter().fold(best, |best, degrees| pull(best, degrees).normalize_or(best)))
}

/// Running sums from which a plane can be fitted.
pub(crate) struct Moments {
    count: usize,
    sum: DVec3,
    squares: DMat3,
}

impl Default for Moments {
    fn default() -> Self {
        Self { count: 0, sum: DVec3::ZERO, squares: DMat3::ZERO }
    }
}

impl FromIterator<Vec3> for Moments {
    fn from_iter<I: IntoIterator<Item = Vec3>>(points: I) -> Self {
        let mut moments = Self::default();
        for point in points {
            moments.add(point, Mat3::ZERO);
        }
        moments
    }
}

impl Moments {
    fn add(&mut self, position: Vec3, covariance: Mat3) {
        self.count += 1;
        self.sum += position.as_dvec3();
        self.squares += outer(position.as_dvec3()) + covariance.as_dmat3();
    }

    fn centre(&self) -> DVec3 {
        self.sum / self.count as f64
    }

    pub(crate) fn covariance(&self) -> DMat3 {
        self.squares / self.count as f64 - outer(self.centre())
    }

    fn plane(&self) -> Option<Plane> {
        Plane::fitting(self.covariance())
    }
}

/// A plane that was fitted to some points.
#[derive(Clone, Copy)]
pub struct Plane {
    /// A unit vector across the plane, of either sign.
    pub normal: Vec3,
    /// The variance across the plane, over the lesser variance along it: 0 if flat, 1 if a blob or a line.
    pub roughness: f32,
}

impl Plane {
    /// The plane that best fits points of this covariance.
    pub fn fitting(covariance: DMat3) -> Option<Self> {
        // The adjugate's greatest eigenvector is the covariance's least, and repeated squaring leaves only that.
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = covariance;
        let adjugate = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let trace = |matrix: DMat3| matrix.diagonal().element_sum();
        let power = (0..6).fold(adjugate, |power, _| (power / trace(power)) * (power / trace(power)));
        let normal = power.col(power.diagonal().max_position()).try_normalize()?;

        let least = normal.dot(covariance * normal);
        let sum = trace(covariance) - least;
        let product = trace(adjugate) - least * sum;
        let middle = (sum - (sum * sum - 4.0 * product).max(0.0).sqrt()) / 2.0;
        Some(Self { normal: normal.as_vec3(), roughness: (least / middle) as f32 })
    }
}

fn outer(v: DVec3) -> DMat3 {
    DMat3::from_cols(v * v.x, v * v.y, v * v.z)
}
