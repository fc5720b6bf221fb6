//! Rays and axis-aligned boxes in four dimensions.

use glam::DVec4;

use super::Affine4;
use crate::geometry::Bounds;

/// A half-line in four dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The ray's origin.
    pub from: DVec4,
    /// The ray's direction: the displacement for each unit of distance along it.
    pub way: DVec4,
}

impl Ray {
    /// The ray of unit direction from one point through another, or `None` if the points are equal or not finite.
    #[doc(hidden)]
    pub fn towards(from: DVec4, to: DVec4) -> Option<Self> {
        Some(Self { from, way: (to - from).try_normalize()? })
    }

    /// The point at a distance along the ray.
    pub fn at(&self, distance: f64) -> DVec4 {
        self.from + self.way * distance
    }

    /// The ray in another frame. The direction is not normalised, so distances along the ray stay the same.
    #[must_use]
    #[doc(hidden)]
    pub fn under(&self, transform: Affine4) -> Self {
        Self { from: transform * self.from, way: transform.matrix * self.way }
    }
}

/// An axis-aligned 4D box. Any of its sides may have zero length.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    /// The box's centre.
    pub centre: DVec4,
    /// Half of each side.
    pub half_size: DVec4,
}

impl Region {
    /// Extends a 3D box by `half_depth` each way along W.
    pub fn of(bounds: Bounds, half_depth: f64) -> Self {
        Self { centre: bounds.centre().extend(0.0), half_size: (bounds.size() / 2.0).extend(half_depth) }
    }

    /// The smallest axis-aligned box that holds this one after a transform.
    #[must_use]
    pub fn under(&self, transform: Affine4) -> Self {
        Self { centre: transform * self.centre, half_size: transform.matrix.abs() * self.half_size }
    }

    /// The point of the box that is nearest to `point`.
    pub(crate) fn nearest(&self, point: DVec4) -> DVec4 {
        point.max(self.centre - self.half_size).min(self.centre + self.half_size)
    }

    /// How far a point is from the box.
    pub fn distance_to(&self, point: DVec4) -> f64 {
        self.nearest(point).distance(point)
    }

    /// The distance at which a ray enters the box, and the outward normal there. Both are zero for a ray that starts
    /// inside.
    pub fn entry(&self, &Ray { from, way }: &Ray) -> Option<(f64, DVec4)> {
        let mut enter = 0.0;
        let mut normal = DVec4::ZERO;
        let mut leave = f64::INFINITY;
        for axis in 0..4 {
            let ahead = self.centre[axis] - from[axis];
            let half = self.half_size[axis];
            let run = way[axis];
            if run == 0.0 {
                let is_in_slab = ahead.abs() <= half;
                if !is_in_slab {
                    return None;
                }
                continue;
            }
            let near = (ahead - half * run.signum()) / run;
            let far = (ahead + half * run.signum()) / run;
            if near > enter {
                enter = near;
                normal = DVec4::AXES[axis] * -run.signum();
            }
            leave = far.min(leave);
        }
        (enter <= leave && from.is_finite()).then_some((enter, normal))
    }
}
