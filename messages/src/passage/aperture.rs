//! A connector's oriented box, with the tests for touching it and for crossing it.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3};
use serde::{Deserialize, Serialize};

use crate::geometry::{Bounds, Pose, Transform, yaw_of};
use crate::settings::Body;

/// An oriented box. Its mid-plane is its own z = 0, and its +Z points into the space that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aperture {
    /// The rigid transform from the box's own frame, in metres, to the space frame.
    pub space_from_own: DAffine3,
    /// Half of the box's width, height and depth.
    pub half_size: DVec3,
}

impl Aperture {
    /// How far past the mid-plane the eye must be to have crossed, in metres. Coming back then takes twice as far, so
    /// rounding cannot bounce a visitor who stands on the plane between two spaces.
    pub(crate) const SLACK: f64 = 0.001;

    /// The unit cube under a transform.
    pub fn of(transform: &Transform) -> Self {
        Self {
            space_from_own: DAffine3::from_rotation_translation(transform.turn(), transform.position),
            half_size: transform.scale.per_axis().abs() / 2.0,
        }
    }

    /// The box's centre.
    pub fn centre(&self) -> DVec3 {
        self.space_from_own.translation
    }

    /// The direction that points into the box's space.
    pub fn inward(&self) -> DVec3 {
        self.space_from_own.matrix3.z_axis
    }

    /// Converts a point from the space frame to the box's own frame.
    pub fn local(&self, point: DVec3) -> DVec3 {
        self.space_from_own.matrix3.inverse() * (point - self.centre())
    }

    /// How far a point is from the box.
    pub fn distance_to(&self, point: DVec3) -> f64 {
        (self.local(point).abs() - self.half_size).max(DVec3::ZERO).length()
    }

    /// This box, moved along its own axes.
    #[must_use]
    pub fn moved_by(self, offset: DVec3) -> Self {
        Self { space_from_own: self.space_from_own * DAffine3::from_translation(offset), ..self }
    }

    /// This box, made deep enough for a body that stands on the mid-plane.
    #[must_use]
    pub fn deepened_for(self, body: &Body) -> Self {
        Self { half_size: self.half_size.with_z(self.half_size.z.max(body.radius + 0.15)), ..self }
    }

    /// Whether a body with its feet here touches the box.
    pub fn is_touched(&self, feet: DVec3, body: &Body) -> bool {
        self.meets_spine(feet, body, self.half_size + DVec3::new(body.radius, 0.0, body.radius))
    }

    /// Whether a body with its feet here is in line with the opening, however far in front of it or behind.
    fn is_faced(&self, feet: DVec3, body: &Body) -> bool {
        self.meets_spine(feet, body, self.half_size.with_z(f64::INFINITY))
    }

    /// Whether the vertical segment from the feet to the top of the head meets a box of this half-size.
    fn meets_spine(&self, feet: DVec3, body: &Body, half_size: DVec3) -> bool {
        Bounds { min: -half_size, max: half_size }.meets(self.local(feet), self.local(feet + DVec3::Y * body.height))
    }

    /// How far the eye is in front of the mid-plane, with the feet here.
    pub fn eye_depth(&self, feet: DVec3, body: &Body) -> f64 {
        self.local(feet + DVec3::Y * body.eye_height).z
    }

    /// The fraction of a move of the feet at which the eye leaves the space through the opening, if it does.
    pub fn crossing(&self, from: DVec3, to: DVec3, body: &Body) -> Option<f64> {
        let before = self.eye_depth(from, body) + Self::SLACK;
        let after = self.eye_depth(to, body) + Self::SLACK;
        let share = (before > 0.0 && after <= 0.0).then(|| before / (before - after))?;
        self.is_faced(from.lerp(to, share), body).then_some(share)
    }

    /// Shortens the move `wish` so that it does not go through the opening, which is treated as solid.
    pub fn deflect(&self, feet: DVec3, wish: DVec3, body: &Body) -> DVec3 {
        let before = self.eye_depth(feet, body);
        let after = self.eye_depth(feet + wish, body);
        let excess = before.min(body.radius) - after;
        let wide = Self { half_size: self.half_size + DVec3::X * body.radius, ..*self };
        if before > -Self::SLACK && excess > 0.0 && wide.is_faced(feet + wish, body) {
            wish + self.inward() * excess
        } else {
            wish
        }
    }

    /// The transform to the space frame from the box's own frame turned to face the other way.
    pub fn space_from_reverse(&self) -> DAffine3 {
        self.space_from_own * DAffine3::from_rotation_y(PI)
    }

    /// The same opening as it is met from the far side, in the far side's frame.
    #[must_use]
    pub(crate) fn seen_from(&self, there_from_here: DAffine3) -> Self {
        let DAffine3 { matrix3: axes, translation } = there_from_here * self.space_from_reverse();
        let stretch = DVec3::from([0, 1, 2].map(|axis| axes.col(axis).length()));
        let matrix3 = axes * DMat3::from_diagonal(stretch.recip());
        Self { space_from_own: DAffine3 { matrix3, translation }, half_size: self.half_size * stretch }
    }

    /// The pose at which a portal places a visitor: half a metre beyond the +Z face, facing away. The caller must still
    /// find the floor.
    pub fn landing(&self) -> Pose {
        let position = self.centre() + self.inward() * (self.half_size.z + 0.5);
        Pose::new(position, yaw_of(self.inward()), 0.0)
    }
}
