//! Boxes along the axes, and rays.

use glam::DVec4;

use super::Affine4;
use crate::geometry::Bounds;

/// Half of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it begins.
    pub from: DVec4,
    /// How far it goes for each unit of distance along it.
    pub way: DVec4,
}

impl Ray {
    /// The ray from one point through another, in metres; none if they are the same, or not finite.
    #[doc(hidden)]
    pub fn towards(from: DVec4, to: DVec4) -> Option<Self> {
        Some(Self { from, way: (to - from).try_normalize()? })
    }

    /// The point so far along it.
    pub fn at(&self, distance: f64) -> DVec4 {
        self.from + self.way * distance
    }

    /// The same ray in another frame. Distances along it stay as they are.
    #[must_use]
    #[doc(hidden)]
    pub fn under(&self, transform: Affine4) -> Self {
        Self { from: transform * self.from, way: transform.matrix * self.way }
    }
}

/// A box whose sides lie along the axes. Any of them may have no length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    /// The middle.
    pub centre: DVec4,
    /// Half of each side.
    pub half_size: DVec4,
}

impl Region {
    /// A box of three dimensions, that reaches so far each way along W.
    pub fn of(bounds: Bounds, half_depth: f64) -> Self {
        Self { centre: bounds.centre().extend(0.0), half_size: (bounds.size() / 2.0).extend(half_depth) }
    }

    /// The least such box round it, once it has been transformed.
    #[must_use]
    pub fn under(&self, transform: Affine4) -> Self {
        Self { centre: transform * self.centre, half_size: transform.matrix.abs() * self.half_size }
    }

    /// The point of it that is nearest to another.
    pub(crate) fn nearest(&self, point: DVec4) -> DVec4 {
        point.max(self.centre - self.half_size).min(self.centre + self.half_size)
    }

    /// How far a point is from it.
    pub fn distance_to(&self, point: DVec4) -> f64 {
        self.nearest(point).distance(point)
    }

    /// How far along a ray it begins, and its outward normal there. Both are zero for a ray that starts in it.
    pub fn entry(&self, &Ray { from, way }: &Ray) -> Option<(f64, DVec4)> {
        let mut enter = 0.0;
        let mut normal = DVec4::ZERO;
        let mut leave = f64::INFINITY;
        for axis in 0..4 {
            let ahead = self.centre[axis] - from[axis];
            let half = self.half_size[axis];
            let run = way[axis];
            if run == 0.0 {
                (ahead.abs() <= half).then_some(())?;
                continue;
            }
            let [near, far] = [-half, half].map(|side| (ahead + side * run.signum()) / run);
            if near > enter {
                enter = near;
                normal = DVec4::AXES[axis] * -run.signum();
            }
            leave = far.min(leave);
        }
        (enter <= leave && from.is_finite()).then_some((enter, normal))
    }
}
