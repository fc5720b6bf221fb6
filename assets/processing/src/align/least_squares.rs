//! Linear least squares over the seven degrees of freedom of a small similarity: translation, rotation and scale.

use std::array::from_fn;

use glam::{Mat3, Quat, Vec3};

use super::similarity::{Similarity, outer};

const DOF: usize = 7;
/// The index of the unknown that is the change of scale.
const SCALE: usize = 6;

/// A row of the Jacobian, padded to eight columns. The last holds the residual.
type Row = [f32; DOF + 1];

/// Rotation and scale are taken about a centre, and measured by how far they move a point at a radius from it, so that
/// all seven unknowns are lengths.
pub(super) struct NormalEquations {
    centre: Vec3,
    radius: f32,
    /// The inertia tensor of the points, for unit mass and radius.
    inertia: Mat3,
    /// The Hessian, with the right-hand side as its last column.
    augmented: [Row; DOF],
}

/// A solution of the normal equations.
pub(super) struct Step {
    pub motion: Similarity,
    /// About how far the motion moves a point.
    pub length: f32,
}

impl NormalEquations {
    /// Starts an empty system, for constraints at these points.
    pub(super) fn about(points: impl ExactSizeIterator<Item = Vec3> + Clone) -> Self {
        let count = points.len().max(1) as f32;
        let centre = points.clone().sum::<Vec3>() / count;
        let covariance = points.map(|point| outer(point - centre, point - centre)).sum::<Mat3>() * count.recip();
        let radius = covariance.diagonal().element_sum().sqrt().max(1e-6);
        let inertia = Mat3::IDENTITY - covariance * radius.powi(-2);
        Self { centre, radius, inertia, augmented: Default::default() }
    }

    /// Asks for a point to move so that its dot product with `direction` grows by `residual`.
    #[inline]
    pub(super) fn add(&mut self, point: Vec3, direction: Vec3, residual: f32, weight: f32) {
        let row = self.row(point, direction, residual);
        self.add_product(row, row, weight);
    }

    /// Records that a point is constrained along a direction, which each scan has measured. The noise of the two is
    /// independent, so it adds no stiffness on average.
    pub(super) fn add_constraint(&mut self, point: Vec3, directions: [Vec3; 2], weight: f32) {
        let [one, other] = directions.map(|direction| self.row(point, direction, 0.0));
        self.add_product(one, other, weight / 2.0);
        self.add_product(other, one, weight / 2.0);
    }

    /// Solves with Levenberg's damping, which leaves alone any motion that is constrained much less than `damping`.
    pub(super) fn solve(&self, damping: f32) -> Option<Step> {
        let solution = self.eliminate(damping)?;
        let translation = Vec3::from_slice(&solution);
        let rotation = Quat::from_scaled_axis(Vec3::from_slice(&solution[3..]) / self.radius);
        let scale = (solution[SCALE] / self.radius).exp();
        let length = solution.iter().map(|value| value * value).sum::<f32>().sqrt();
        let motion = Similarity::taking(self.centre, self.centre + translation, rotation, scale);
        (length < self.radius).then_some(Step { motion, length })
    }

    /// The stiffness of the least constrained motion, which is the Hessian's least eigenvalue relative to the mass
    /// matrix. It is found by bisection.
    pub(super) fn least_stiffness(&self) -> f32 {
        let mut low = 0.0_f32;
        let mut high = self.augmented[0][0].max(0.0);
        for _ in 0..16 {
            let middle = low.midpoint(high);
            if self.eliminate(-middle).is_some() {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }

    #[inline]
    fn row(&self, point: Vec3, direction: Vec3, residual: f32) -> Row {
        let arm = (point - self.centre) / self.radius;
        let torque = arm.cross(direction);
        [direction.x, direction.y, direction.z, torque.x, torque.y, torque.z, arm.dot(direction), residual]
    }

    #[inline]
    fn add_product(&mut self, left: Row, right: Row, weight: f32) {
        for (sums, factor) in self.augmented.iter_mut().zip(left) {
            for (sum, value) in sums.iter_mut().zip(right) {
                *sum += factor * weight * value;
            }
        }
    }

    /// Solves by Gauss–Jordan elimination with `shift` times the mass matrix added, if that matrix is positive definite.
    fn eliminate(&self, shift: f32) -> Option<[f32; DOF]> {
        let mut rows = self.augmented.map(|row| row.map(f64::from));
        for index in [0, 1, 2, SCALE] {
            rows[index][index] += f64::from(shift);
        }
        for (row, inertia) in rows[3..].iter_mut().zip(self.inertia.to_cols_array_2d()) {
            for (value, inertia) in row[3..].iter_mut().zip(inertia) {
                *value += f64::from(shift * inertia);
            }
        }
        for pivot in 0..DOF {
            let pivot_row = Some(rows[pivot]).filter(|row| row[pivot] > 0.0)?;
            for other in (0..DOF).filter(|&other| other != pivot) {
                let factor = rows[other][pivot] / pivot_row[pivot];
                rows[other] = from_fn(|column| rows[other][column] - factor * pivot_row[column]);
            }
        }
        Some(from_fn(|index| (rows[index][DOF] / rows[index][index]) as f32))
    }
}
