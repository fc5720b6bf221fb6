//! The 4D compass, which shows how far along W the visitor is and how far they face along it.

use enfilade_messages::geometry::Pose;
use glam::{DVec2, DVec3};

use crate::state::Explorer;

pub(crate) struct Compass {
    /// The visitor's W, in metres.
    pub w: f64,
    /// How far ana of the visitor the slice is, in metres.
    pub slice_offset: f64,
    /// The W components of the visitor's right and forward directions.
    pub lean: DVec2,
    /// The names of the two directions along W.
    pub kata: String,
    pub ana: String,
    /// Whether the compass is at the foot of the window, because the debug overlay has the top.
    pub is_at_foot: bool,
}

impl Explorer {
    pub(crate) fn compass(&self) -> Option<Compass> {
        if !self.world.has_w() || self.world.is_in_cinematic() {
            return None;
        }
        let slice4 = self.slice4();
        let facing = Pose::new(DVec3::ZERO, self.camera.rig.look.yaw, 0.0);
        Some(Compass {
            w: slice4.w,
            slice_offset: self.camera.rig.slice_offset,
            lean: DVec2::new(slice4.lift(facing.right()).w, slice4.lift(facing.forward()).w),
            kata: self.world.locale.get("kata"),
            ana: self.world.locale.get("ana"),
            is_at_foot: self.panels.shows_debug,
        })
    }
}
