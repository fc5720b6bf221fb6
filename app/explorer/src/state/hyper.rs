//! The camera's 3D slice through a 4D space, which the user can turn and move.

use enfilade_messages::hyper::Slice4;
use enfilade_render::Camera;
use glam::{DQuat, DVec2};

use super::Explorer;
use crate::rig::Mount;

impl Explorer {
    pub(crate) fn has_w(&self) -> bool {
        self.place().is_some_and(|place| place.hyperspace.is_some())
    }

    /// The slice that passes through the visitor. A cinematic's is square to W.
    pub fn slice4(&self) -> Slice4 {
        let own = self.visitor().filter(|_| self.has_w()).map(|visitor| self.rig.slice4(visitor, self.snapshot.tick));
        let own = own.unwrap_or_default();
        if self.is_in_cinematic() && self.rig.mount == Mount::Visitor { Slice4::at(own.w) } else { own }
    }

    /// Turns the slice, by a drag of so many degrees to the right and down.
    pub(crate) fn turn_slice(&mut self, degrees: DVec2) {
        if self.has_w() && !self.is_in_cinematic() && (!self.is_watching_log() || self.rig.mount != Mount::Visitor) {
            self.rig.turn_slice(degrees * DVec2::new(1.0, -1.0));
        }
    }

    pub(super) fn straighten(&mut self) {
        self.rig.slice_turn = DQuat::IDENTITY;
        self.rig.slice_offset = 0.0;
    }

    /// Gives a camera the current slice. The slice turns about the visitor, wherever the camera is.
    pub(super) fn sliced(&self, camera: Camera) -> Camera {
        let mut slice_from_space = self.slice4().slice_from_space(self.visitor_eye().unwrap_or_default());
        slice_from_space.translation.w -= self.rig.slice_offset * f64::from(self.has_w());
        Camera { slice_from_space, sees_ghosts: true, ..camera }
    }
}
