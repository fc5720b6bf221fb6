//! The 3D slice of a 4D space that a visitor sees and moves in.

use glam::{DMat4, DQuat, DVec2, DVec3, DVec4};
use serde::{Deserialize, Serialize};

use super::Affine4;

/// The part of a pose that only a 4D space uses. The pose's yaw and pitch are measured within this slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slice4 {
    /// The W of the feet.
    pub w: f64,
    /// The slice's rotation. The quaternion acts on X, W and Z, in that order, and so can never tilt Y.
    pub turn: DQuat,
}

impl Slice4 {
    /// The slice that is perpendicular to the W axis at `w`.
    pub fn at(w: f64) -> Self {
        Self { w, turn: DQuat::IDENTITY }
    }
}

#[doc(hidden)]
impl Slice4 {
    /// Converts a direction within the slice to a direction of the 4D space.
    pub fn lift(&self, direction: DVec3) -> DVec4 {
        self.space_from_slice(direction.extend(0.0))
    }

    /// The horizontal direction that is perpendicular to the slice.
    pub fn ana(&self) -> DVec4 {
        self.space_from_slice(DVec4::W)
    }

    /// The slice after a visitor with this yaw has turned through W. `degrees.x` turns their forward direction towards
    /// ana (a ZW turn), and `degrees.y` turns their right towards ana (an XW turn).
    #[must_use]
    pub fn turned(self, yaw: f64, degrees: DVec2) -> Self {
        let hinge = DQuat::from_rotation_y(yaw.to_radians()) * DVec3::new(-degrees.x, 0.0, -degrees.y);
        Self { turn: (self.turn * DQuat::from_scaled_axis(hinge.map(f64::to_radians))).normalize(), ..self }
    }

    /// The transform from the space to a frame in which the slice is W = 0.
    ///
    /// The X, Y and Z of `pivot` are unchanged, so a camera there needs no other change. A step within the slice
    /// changes no point's W in that frame, so no shape morphs.
    pub fn slice_from_space(&self, pivot: DVec3) -> Affine4 {
        let [x, y, z, w] = DVec4::AXES.map(|axis| self.space_from_slice(axis));
        let matrix = DMat4::from_cols(x, y, z, w).transpose();
        Affine4 { matrix, translation: pivot.extend(0.0) - matrix * pivot.extend(self.w) }
    }

    /// Whether W is in range and the rotation is normalised.
    pub(crate) fn is_plausible(&self) -> bool {
        self.w.abs() < crate::geometry::FARTHEST && self.turn.is_normalized()
    }

    fn space_from_slice(&self, DVec4 { x, y, z, w }: DVec4) -> DVec4 {
        let level = self.turn * DVec3::new(x, w, z);
        DVec4::new(level.x, y, level.z, level.y)
    }
}
