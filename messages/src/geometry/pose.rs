//! Where someone stands and looks.

use glam::{DVec2, DVec3, DVec4};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FARTHEST, written};
use crate::hyper::{Point, Slice4};

/// Where someone stands and looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "written::Pose", into = "written::Pose")]
pub struct Pose {
    /// The feet.
    pub position: DVec3,
    /// Degrees: 0 faces +Z and 90 faces +X.
    pub yaw: f64,
    /// Degrees above the horizon.
    pub pitch: f64,
    /// In a 4D space, the slice that they are in.
    #[serde(rename = "fourth")]
    pub slice4: Slice4,
}

impl Pose {
    /// A pose with the feet at a 3D or 4D point, in a slice that is not rotated through W.
    pub fn new(feet: impl Into<Point>, yaw: f64, pitch: f64) -> Self {
        let feet = feet.into();
        Self { position: feet.xyz(), yaw, pitch, slice4: Slice4::at(feet.0.w) }
    }

    /// The position of the feet in four dimensions.
    pub fn point(&self) -> DVec4 {
        self.position.extend(self.slice4.w)
    }

    /// This pose, with the feet moved to `feet`.
    #[must_use]
    #[doc(hidden)]
    pub fn moved_to(self, feet: DVec4) -> Self {
        Self { position: feet.truncate(), slice4: Slice4 { w: feet.w, ..self.slice4 }, ..self }
    }

    /// Whether the angles are finite and the position is within [`FARTHEST`] of the origin.
    #[doc(hidden)]
    pub fn is_plausible(&self) -> bool {
        self.position.length() < FARTHEST && (self.yaw + self.pitch).is_finite() && self.slice4.is_plausible()
    }

    /// The horizontal unit vector that the pose faces along.
    pub fn forward(&self) -> DVec3 {
        let turn = DVec2::from_angle(self.yaw.to_radians());
        DVec3::new(turn.y, 0.0, turn.x)
    }

    /// The horizontal unit vector to the right.
    pub fn right(&self) -> DVec3 {
        self.forward().cross(DVec3::Y)
    }

    /// The unit vector of the view direction, including pitch.
    pub fn gaze(&self) -> DVec3 {
        let tilt = DVec2::from_angle(self.pitch.to_radians());
        self.forward() * tilt.x + DVec3::Y * tilt.y
    }
}

/// The yaw that faces along `direction`.
pub fn yaw_of(direction: DVec3) -> f64 {
    DVec2::new(direction.z, direction.x).to_angle().to_degrees()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yaw_ninety_faces_x() {
        let pose = Pose { yaw: 90.0, ..Pose::default() };
        assert!(pose.forward().abs_diff_eq(DVec3::X, 1e-12));
        assert!(pose.right().abs_diff_eq(DVec3::Z, 1e-12));
        assert_eq!(yaw_of(DVec3::X), 90.0);
    }
}
