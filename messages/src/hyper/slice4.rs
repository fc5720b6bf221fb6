//! Which slice of four dimensions a visitor is in.

use glam::{DMat4, DQuat, DVec2, DVec3, DVec4};
use serde::{Deserialize, Serialize};

use super::Affine4;

/// What a pose has in a 4D space besides a place in X, Y and Z, a yaw and a pitch. Those angles are within the slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Slice4 {
    /// How far ana the feet are.
    pub w: f64,
    /// How the slice is turned. It acts on X, W and Z, in that order, and so can never tilt Y.
    pub turn: DQuat,
}

impl Slice4 {
    /// Square to W, so far along it.
    pub fn at(w: f64) -> Self {
        Self { w, turn: DQuat::IDENTITY }
    }
}

#[doc(hidden)]
impl Slice4 {
    /// The direction of the space that one of the slice's own is.
    pub fn lift(&self, direction: DVec3) -> DVec4 {
        self.space_from_slice(direction.extend(0.0))
    }

    /// The level direction that is square to the slice.
    pub fn ana(&self) -> DVec4 {
        self.space_from_slice(DVec4::W)
    }

    /// The same after turning, for somebody with this yaw: ahead towards ana by `degrees.x`, which is called a turn in ZW,
    /// and their right hand towards it by `degrees.y`, which is one in XW.
    #[must_use]
    pub fn turned(self, yaw: f64, degrees: DVec2) -> Self {
        let hinge = DQuat::from_rotation_y(yaw.to_radians()) * DVec3::new(-degrees.x, 0.0, -degrees.y);
        Self { turn: (self.turn * DQuat::from_scaled_axis(hinge.map(f64::to_radians))).normalize(), ..self }
    }

    /// Takes the space to a frame in which the slice is W = 0. It leaves the X, Y and Z of `pivot` as they are, so a camera
    /// there needs no other change. A step within the slice changes no point's W in that frame, so no shape morphs.
    pub fn slice_from_space(&self, pivot: DVec3) -> Affine4 {
        let [x, y, z, w] = DVec4::AXES.map(|axis| self.space_from_slice(axis));
        let matrix = DMat4::from_cols(x, y, z, w).transpose();
        Affine4 { matrix, translation: pivot.extend(0.0) - matrix * pivot.extend(self.w) }
    }

    /// Whether its numbers can be worked with.
    pub(crate) fn is_plausible(&self) -> bool {
        self.w.abs() < crate::geometry::FARTHEST && self.turn.is_normalized()
    }

    fn space_from_slice(&self, DVec4 { x, y, z, w }: DVec4) -> DVec4 {
        let level = self.turn * DVec3::new(x, w, z);
        DVec4::new(level.x, y, level.z, level.y)
    }
}
