//! A connector's box, and what it means to be in it or to pass through it.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3};
use serde::{Deserialize, Serialize};

use crate::geometry::{Bounds, Pose, Transform, yaw_of};
use crate::settings::Body;

/// An oriented box. Its mid-plane is its own z = 0, and its +Z points into the space that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aperture {
    /// From its own frame, in metres, to the space's.
    pub space_from_own: DAffine3,
    /// Half of its width, height and depth.
    pub half_size: DVec3,
}

impl Aperture {
    /// How far past the mid-plane the eye must be to have crossed, in metres. Coming back then takes twice that, so
    /// rounding cannot bounce someone who stands on the plane.
    pub(crate) const SLACK: f64 = 0.001;

    /// The unit cube under a transform.
    pub fn of(transform: &Transform) -> Self {
        Self {
            space_from_own: DAffine3::from_rotation_translation(transform.turn(), transform.position),
            half_size: transform.scale.per_axis().abs() / 2.0,
        }
    }

    /// The middle.
    pub fn centre(&self) -> DVec3 {
        self.space_from_own.translation
    }

    /// The direction into its space.
    pub fn inward(&self) -> DVec3 {
        self.space_from_own.matrix3.z_axis
    }

    /// A point of the space, in its own frame.
    pub fn local(&self, point: DVec3) -> DVec3 {
        self.space_from_own.matrix3.inverse() * (point - self.centre())
    }

    /// How far a point is from the box.
    pub fn distance_to(&self, point: DVec3) -> f64 {
        (self.local(point).abs() - self.half_size).max(DVec3::ZERO).length()
    }

    /// The same box, moved along its own axes.
    #[must_use]
    pub fn moved_by(self, offset: DVec3) -> Self {
        Self { space_from_own: self.space_from_own * DAffine3::from_translation(offset), ..self }
    }

    /// The same box, made deep enough for a body that stands on the mid-plane.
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

    fn meets_spine(&self, feet: DVec3, body: &Body, half_size: DVec3) -> bool {
        Bounds { min: -half_size, max: half_size }.meets(self.local(feet), self.local(feet + DVec3::Y * body.height))
    }

    /// How far the eye is in front of the mid-plane, with the feet here.
    pub fn eye_depth(&self, feet: DVec3, body: &Body) -> f64 {
        self.local(feet + DVec3::Y * body.eye_height).z
    }

    /// How far along a move of the feet the eye leaves the space through the opening, from 0 to 1, if it does.
    pub fn crossing(&self, from: DVec3, to: DVec3, body: &Body) -> Option<f64> {
        let [before, after] = [from, to].map(|feet| self.eye_depth(feet, body) + Self::SLACK);
        let share = (before > 0.0 && after <= 0.0).then(|| before / (before - after))?;
        self.is_faced(from.lerp(to, share), body).then_some(share)
    }

    /// What is left of a move when the opening is solid.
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

    /// From its own frame to the space's, turned to face the other way.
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

    /// Where a portal sets a visitor down: half a metre beyond the +Z face, facing away. The floor is still to be found.
    pub fn landing(&self) -> Pose {
        let position = self.centre() + self.inward() * (self.half_size.z + 0.5);
        Pose::new(position, yaw_of(self.inward()), 0.0)
    }
}
