//! The camera's state: its rig, its effects, and its 3D slice through a 4D space.

mod effects;
mod rig;

use effects::Effects;
use enfilade_messages::hyper::Slice4;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::{Gait, Look};
use enfilade_render::Camera;
use glam::{DQuat, DVec2, DVec3};
pub(crate) use rig::{DEFAULT_CUT_METRES, Mount, Rig};

use crate::input::Action;
use crate::world::WorldView;

#[derive(Default)]
pub(crate) struct CameraState {
    pub rig: Rig,
    pub effects: Effects,
    /// The visitor as of the last frame, for detecting turns, arrivals and changes of space.
    pub seen: Option<VisitorView>,
}

impl CameraState {
    /// The camera's mode, as the action that selects it: `Walk`, `Fly`, `Orbit` or `FreeCamera`.
    pub(crate) fn mode(&self, world: &WorldView) -> Action {
        match (self.rig.mount, world.visitor().map(|visitor| visitor.current.gait)) {
            (Mount::Orbit { .. }, _) => Action::Orbit,
            (Mount::Free { .. }, _) => Action::FreeCamera,
            (Mount::Visitor, Some(Gait::Fly)) => Action::Fly,
            (Mount::Visitor, _) => Action::Walk,
        }
    }

    /// Turns the camera by degrees to the right and down, unless it is looking where a log or a cinematic says.
    pub(crate) fn turn(&mut self, world: &WorldView, degrees: DVec2) {
        if !(world.is_watching_log() || world.is_in_cinematic()) || self.rig.mount != Mount::Visitor {
            self.rig.turn(degrees);
        }
    }

    /// The slice that passes through the visitor. A cinematic's is square to W.
    pub(crate) fn slice4(&self, world: &WorldView) -> Slice4 {
        let own =
            world.visitor().filter(|_| world.has_w()).map(|visitor| self.rig.slice4(visitor, world.snapshot.tick));
        let own = own.unwrap_or_default();
        if world.is_in_cinematic() && self.rig.mount == Mount::Visitor { Slice4::at(own.w) } else { own }
    }

    /// Turns the slice, by a drag of so many degrees to the right and down.
    pub(crate) fn turn_slice(&mut self, world: &WorldView, degrees: DVec2) {
        if world.has_w() && !world.is_in_cinematic() && (!world.is_watching_log() || self.rig.mount != Mount::Visitor) {
            self.rig.turn_slice(degrees * DVec2::new(1.0, -1.0));
        }
    }

    pub(crate) fn straighten(&mut self) {
        self.rig.slice_turn = DQuat::IDENTITY;
        self.rig.slice_offset = 0.0;
    }

    /// The position of the visitor's own eyes, wherever the camera is.
    pub(crate) fn visitor_eye(&self, world: &WorldView, eye_height: f64) -> Option<DVec3> {
        Some(self.rig.visitor_eye(world.visitor()?, world.snapshot.tick, eye_height))
    }

    /// Gives a camera the current slice. The slice turns about the visitor, wherever the camera is.
    pub(crate) fn sliced(&self, world: &WorldView, camera: Camera, eye_height: f64) -> Camera {
        let mut slice_from_space =
            self.slice4(world).slice_from_space(self.visitor_eye(world, eye_height).unwrap_or_default());
        slice_from_space.translation.w -= self.rig.slice_offset * f64::from(world.has_w());
        Camera { slice_from_space, sees_ghosts: true, ..camera }
    }

    /// Looks where the visitor looked. A camera that has left them keeps its place through a door, and otherwise
    /// rejoins them when they change space.
    pub(crate) fn watch_visitor(&mut self, world: &mut WorldView) {
        let snapshot = world.snapshot.clone();
        let Some(visitor) = snapshot.visitor(world.me).or(snapshot.visitors.first()) else { return };
        world.me = visitor.id;
        let before = self.seen.replace(visitor.clone()).filter(|before| before.space != visitor.space);
        match (before, &mut self.rig.mount) {
            (Some(before), Mount::Free { eye }) if (before.id, before.arrivals) == (visitor.id, visitor.arrivals) => {
                *eye = (visitor.placement.inverse() * before.placement).transform_point3(*eye);
                self.rig.look.yaw += visitor.turned - before.turned;
            }
            (Some(_), mount) => *mount = Mount::Visitor,
            (None, _) => {}
        }
        if self.rig.mount == Mount::Visitor {
            self.rig.look = Look { yaw: visitor.current.pose.yaw, pitch: visitor.current.pose.pitch };
            self.rig.slice_turn = visitor.current.pose.slice4.turn;
        }
    }
}
