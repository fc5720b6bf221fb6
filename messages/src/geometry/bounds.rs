//! Axis-aligned bounding boxes.

use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a box such as {\"min\": [0, 0, 0], \"max\": [1, 2, 1]}")]
pub struct Bounds {
    /// The least corner.
    #[schemars(with = "[f64; 3]")]
    pub min: DVec3,
    /// The greatest corner.
    #[schemars(with = "[f64; 3]")]
    pub max: DVec3,
}

impl Bounds {
    /// Whether `point` is inside or on the surface.
    pub fn contains(&self, point: DVec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    /// The box's centre.
    pub fn centre(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    /// The length of each side.
    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }
}

#[doc(hidden)]
impl Bounds {
    /// The unit cube round the origin, which a file's transforms place as a box.
    pub const UNIT: Self = Self { min: DVec3::splat(-0.5), max: DVec3::splat(0.5) };

    /// The edges of a box, as pairs of indices into its [corners](Self::corners).
    pub const EDGES: [[usize; 2]; 12] =
        [[0, 1], [2, 3], [4, 5], [6, 7], [0, 2], [1, 3], [4, 6], [5, 7], [0, 4], [1, 5], [2, 6], [3, 7]];

    /// The box that holds nothing.
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The least box that holds all of `points`.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::including)
    }

    /// This box, grown to hold `point`.
    #[must_use]
    pub fn including(self, point: DVec3) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    /// How far a point is from the box.
    pub fn distance_to(&self, point: DVec3) -> f64 {
        point.distance(point.max(self.min).min(self.max))
    }

    /// Whether any part of the segment between two points is in the box.
    pub fn meets(&self, from: DVec3, to: DVec3) -> bool {
        self.clip(from, to).is_some()
    }

    /// How far along the segment between two points it enters the box and leaves it, each from 0 to 1.
    pub fn clip(&self, from: DVec3, to: DVec3) -> Option<(f64, f64)> {
        (0..3).try_fold((0.0_f64, 1.0_f64), |(enter, leave), axis| {
            let start = from[axis];
            let run = to[axis] - from[axis];
            if run == 0.0 {
                return (self.min[axis]..=self.max[axis]).contains(&start).then_some((enter, leave));
            }
            let at_min = (self.min[axis] - start) / run;
            let at_max = (self.max[axis] - start) / run;
            Some((enter.max(at_min.min(at_max)), leave.min(at_min.max(at_max)))).filter(|(enter, leave)| enter <= leave)
        })
    }

    /// The corners. Bits 0, 1 and 2 of an index say whether its X, Y and Z are the greatest.
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|i| DVec3::select([i & 1 != 0, i & 2 != 0, i & 4 != 0].into(), self.max, self.min))
    }
}
