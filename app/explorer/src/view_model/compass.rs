//! The 4D compass, which shows how far along W the visitor is and how far they face along it.

use enfilade_messages::geometry::Pose;
use glam::{DVec2, DVec3};

use crate::camera::CameraState;
use crate::panels::Panels;
use crate::world::WorldView;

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

impl Compass {
    pub(crate) fn of(world: &WorldView, camera: &CameraState, panels: &Panels) -> Option<Self> {
        if !world.has_w() || world.is_in_cinematic() {
            return None;
        }
        let slice4 = camera.slice4(world);
        let facing = Pose::new(DVec3::ZERO, camera.rig.look.yaw, 0.0);
        Some(Self {
            w: slice4.w,
            slice_offset: camera.rig.slice_offset,
            lean: DVec2::new(slice4.lift(facing.right()).w, slice4.lift(facing.forward()).w),
            kata: world.locale.get("kata"),
            ana: world.locale.get("ana"),
            is_at_foot: panels.shows_debug,
        })
    }
}
