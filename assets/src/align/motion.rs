//! Least squares over the seven ways in which a scan can be moved a little: three shifts, three turns, and growth.

use std::array::from_fn;

use glam::{Quat, Vec3};

use super::similarity::Similarity;

const WAYS: usize = 7;

type Row = [f64; WAYS];

/// Normal equations. Turns and growth are about a centre, and are measured by how far they move things at a radius.
pub(super) struct Motions {
    centre: Vec3,
    radius: f32,
    stiffness: [Row; WAYS],
    pull: Row,
}

impl Motions {
    /// With no equations yet, for things that are at these points.
    pub(super) fn of(points: impl ExactSizeIterator<Item = Vec3> + Clone) -> Self {
        let count = points.len().max(1) as f32;
        let centre = points.clone().sum::<Vec3>() / count;
        let radius = (points.map(|point| point.distance_squared(centre)).sum::<f32>() / count).sqrt().max(1e-6);
        Self { centre, radius, stiffness: Default::default(), pull: Default::default() }
    }

    /// How much each way moves a point along a direction.
    fn row(&self, point: Vec3, direction: Vec3) -> Row {
        let arm = (point - self.centre) / self.radius;
        let turn = arm.cross(direction);
        [direction.x, direction.y, direction.z, turn.x, turn.y, turn.z, arm.dot(direction)].map(f64::from)
    }

    /// Asks for a point to move so that its product with `direction` grows by `wanted`.
    pub(super) fn ask(&mut self, point: Vec3, direction: Vec3, wanted: f32, weight: f32) {
        let row = self.row(point, direction);
        for (index, value) in row.into_iter().map(|value| value * f64::from(weight)).enumerate() {
            self.pull[index] += value * f64::from(wanted);
            self.stiffness[index].iter_mut().zip(row).for_each(|(sum, other)| *sum += value * other);
        }
    }

    /// Notes that a point is held along a direction, as each scan has it. Their noise differs, and so cancels.
    pub(super) fn hold(&mut self, point: Vec3, directions: [Vec3; 2], weight: f32) {
        let [one, other] = directions.map(|direction| self.row(point, direction));
        for (i, sums) in self.stiffness.iter_mut().enumerate() {
            (0..WAYS).for_each(|j| sums[j] += f64::from(weight) * (one[i] * other[j] + one[j] * other[i]) / 2.0);
        }
    }

    /// The move that best does what was asked, and how far that takes things. A way that is held by much less than
    /// `inertia` is left alone.
    pub(super) fn solve(&self, inertia: f64) -> Option<(Similarity, f32)> {
        let step = solve(self.stiffness, -inertia, self.pull)?.map(|value| value as f32);
        let [shift, turn] = [0, 3].map(|first| Vec3::from_slice(&step[first..]));
        let (rotation, scale) = (Quat::from_scaled_axis(turn / self.radius), (step[6] / self.radius).exp());
        let length = step.iter().map(|value| value * value).sum::<f32>().sqrt();
        Some((Similarity::taking(self.centre, self.centre + shift, rotation, scale), length))
    }

    /// The stiffness of whichever blend of the ways is held least: the most that can be taken from all of them.
    pub(super) fn least_stiffness(&self) -> f32 {
        let halve = |(low, high): (f64, f64), _| match low.midpoint(high) {
            middle if solve(self.stiffness, middle, self.pull).is_some() => (middle, high),
            middle => (low, middle),
        };
        (0..20).fold((0.0, self.stiffness[0][0].max(0.0)), halve).0 as f32
    }
}

/// Solves `(matrix − slack · I) x = sums` by elimination, if that matrix is positive definite.
fn solve(mut matrix: [Row; WAYS], slack: f64, mut sums: Row) -> Option<Row> {
    (0..WAYS).for_each(|index| matrix[index][index] -= slack);
    for pivot in 0..WAYS {
        let row = Some(matrix[pivot]).filter(|row| row[pivot] > 0.0)?;
        for other in (0..WAYS).filter(|&other| other != pivot) {
            let factor = matrix[other][pivot] / row[pivot];
            matrix[other] = from_fn(|column| matrix[other][column] - factor * row[column]);
            sums[other] -= factor * sums[pivot];
        }
    }
    Some(from_fn(|index| sums[index] / matrix[index][index]))
}
