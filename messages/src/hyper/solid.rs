//! The colliders of a 4D space, with queries for their separation and for ray casts.

use glam::{DMat4, DVec4};
use serde::Serialize;

use super::{Affine4, Ray, Region};

/// The static physics data of a 4D space.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "transfer", derive(serde::Deserialize))]
pub struct Hyperspace {
    /// The acceleration of props, in metres a second squared.
    pub gravity: DVec4,
    /// The static colliders.
    pub solids: Vec<Solid>,
}

/// A 4D collider.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "transfer", derive(serde::Deserialize))]
pub struct Solid {
    /// The collider's shape, round its own origin.
    pub contour: SolidShape,
    /// The collider's placement, which neither scales nor mirrors.
    pub space_from_own: Affine4,
    /// The coefficient of friction.
    pub friction: f64,
    /// The coefficient of restitution: the fraction of its speed that a prop keeps in a bounce.
    pub bounce: f64,
}

/// The shape of a [`Solid`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "transfer", derive(serde::Deserialize))]
pub enum SolidShape {
    /// A ball of this radius.
    Ball(f64),
    /// A box with these half-extents.
    Box(DVec4),
    /// The half-space below Y = 0.
    Plane,
}

/// The separation between two shapes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// The distance between the shapes, or a little less. The width is negative if they overlap.
    pub width: f64,
    /// The direction in which the second shape must move to widen the gap.
    pub normal: DVec4,
}

impl Solid {
    /// The gap from this solid to a ball.
    pub fn gap_to_ball(&self, centre: DVec4, radius: f64) -> Gap {
        let point = self.own_from_space() * centre;
        let (distance, normal) = match self.contour {
            SolidShape::Plane => (point.y, DVec4::Y),
            SolidShape::Ball(own) => (point.length() - own, point.normalize_or(DVec4::Y)),
            SolidShape::Box(half) => {
                let excess = point.abs() - half;
                let outside = point - point.clamp(-half, half);
                match outside.try_normalize() {
                    Some(normal) => (outside.length(), normal),
                    None => (excess.max_element(), DVec4::AXES[excess.max_position()] * point.signum()),
                }
            }
        };
        Gap { width: distance - radius, normal: self.space_from_own.matrix * normal }
    }

    /// The gap from this solid to another. Two boxes are tested only along their eight axes, so differently rotated
    /// boxes may seem to touch a little before their edges do.
    pub fn gap_to(&self, other: &Self) -> Gap {
        let way = other.centre() - self.centre();
        let along = |normal: DVec4| Gap { width: way.dot(normal) - self.reach(normal) - other.reach(normal), normal };
        match (self.contour, other.contour) {
            (_, SolidShape::Ball(radius)) => self.gap_to_ball(other.centre(), radius),
            (SolidShape::Plane, _) => along(self.space_from_own.matrix.y_axis),
            (SolidShape::Box(_), SolidShape::Box(_)) => {
                let axes = [self, other].into_iter().flat_map(|solid| axes_of(solid.space_from_own.matrix));
                let gaps = axes.map(|axis| along(axis * way.dot(axis).signum()));
                gaps.reduce(|widest, gap| if gap.width > widest.width { gap } else { widest }).expect("a box has axes")
            }
            _ => {
                let Gap { width, normal } = other.gap_to(self);
                Gap { width, normal: -normal }
            }
        }
    }

    /// The distance at which a ray of unit direction enters the solid, and the outward normal there. Both are zero for
    /// a ray that starts inside.
    pub fn entry(&self, ray: &Ray) -> Option<(f64, DVec4)> {
        let own @ Ray { from, way } = ray.under(self.own_from_space());
        let (distance, normal) = match self.contour {
            SolidShape::Box(half_size) => Region { centre: DVec4::ZERO, half_size }.entry(&own)?,
            SolidShape::Plane if from.y <= 0.0 => (0.0, DVec4::ZERO),
            SolidShape::Plane => (way.y < 0.0).then(|| (from.y / -way.y, DVec4::Y))?,
            SolidShape::Ball(radius) if from.length() <= radius => (0.0, DVec4::ZERO),
            SolidShape::Ball(radius) => {
                let closest = -from.dot(way);
                let distance = closest - (radius * radius - own.at(closest).length_squared()).sqrt();
                (distance >= 0.0).then(|| (distance, own.at(distance) / radius))?
            }
        };
        Some((distance, self.space_from_own.matrix * normal))
    }

    /// The solid's own origin, in the space frame.
    pub fn centre(&self) -> DVec4 {
        self.space_from_own.translation
    }

    /// How far the solid extends from its centre in a direction. A plane counts as zero.
    pub fn reach(&self, direction: DVec4) -> f64 {
        match self.contour {
            SolidShape::Ball(radius) => radius,
            SolidShape::Box(half) => (self.space_from_own.matrix.transpose() * direction).abs().dot(half),
            SolidShape::Plane => 0.0,
        }
    }

    /// A cheap conservative test: returns false only if the whole solid is further than `distance` from `point`.
    pub fn may_be_within(&self, distance: f64, point: DVec4) -> bool {
        let radius = match self.contour {
            SolidShape::Ball(radius) => radius,
            SolidShape::Box(half) => half.length(),
            SolidShape::Plane => f64::INFINITY,
        };
        self.centre().distance(point) <= distance + radius
    }

    fn own_from_space(&self) -> Affine4 {
        let matrix = self.space_from_own.matrix.transpose();
        Affine4 { matrix, translation: -(matrix * self.centre()) }
    }
}

fn axes_of(matrix: DMat4) -> [DVec4; 4] {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis, matrix.w_axis]
}
