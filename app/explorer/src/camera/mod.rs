//! The camera's state: its rig, its effects, and its 3D slice through a 4D space.

mod effects;
mod rig;

use effects::Effects;
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::Slice4;
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::{Gait, Intent, Look};
use enfilade_render::Camera;
use glam::{DQuat, DVec2, DVec3, DVec4};
pub(crate) use rig::{Mount, Rig};

use crate::input::{Action, MouseButton};
use crate::world::WorldView;

/// How far a drag across the height of the window turns or pans the camera.
pub(crate) const TURN_DEGREES: f64 = 160.0;
pub(crate) const PAN_METRES: f64 = 6.0;
/// How far a notch of the wheel moves a free camera.
const NOTCH_METRES: f64 = 0.4;

#[derive(Default)]
pub(crate) struct CameraState {
    pub rig: Rig,
    pub effects: Effects,
    /// How far a pinch has narrowed the view, as a power of two.
    pub zoom: f32,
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

    /// Turns the slice if the user `wants_slice` and the space is 4D, and otherwise the camera.
    pub(crate) fn turn_either(&mut self, world: &WorldView, degrees: DVec2, wants_slice: bool) {
        if !wants_slice || !world.has_w() {
            self.turn(world, degrees);
        } else if !world.is_in_cinematic() && (!world.is_watching_log() || self.rig.mount != Mount::Visitor) {
            self.rig.turn_slice(degrees * DVec2::new(1.0, -1.0));
        }
    }

    /// Turns or pans by a drag to the right and down, in heights of the window.
    pub(crate) fn drag(&mut self, world: &WorldView, button: MouseButton, across: DVec2) {
        let is_left = button == MouseButton::Left;
        if is_left || (world.has_w() && self.mode(world) != Action::Orbit) {
            self.turn_either(world, across * TURN_DEGREES, !is_left);
        } else {
            self.rig.shift(DVec3::new(-across.x, across.y, 0.0) * PAN_METRES);
        }
    }

    /// Moves the slice if it `may_slice`, or else a free camera or an orbit, by notches of the wheel.
    pub(crate) fn scroll(&mut self, notches: f64, may_slice: bool) {
        match self.rig.mount {
            Mount::Orbit { .. } => self.rig.zoom(notches),
            _ if may_slice => self.rig.shift_slice(notches),
            Mount::Free { .. } => self.rig.shift(DVec3::Z * NOTCH_METRES * notches),
            Mount::Visitor => {}
        }
    }

    /// The intent to go at a velocity, looking where the camera does. It is to stand still while the camera is away.
    pub(crate) fn intent(&self, world: &WorldView, velocity: DVec4) -> Intent {
        let Some(seen) = self.seen.as_ref().filter(|_| self.rig.mount == Mount::Visitor) else {
            return Intent::default();
        };
        Intent::default()
            .with_right(velocity.x)
            .with_up(velocity.y)
            .with_forward(velocity.z)
            .with_ana(velocity.w)
            .with_look(Some(self.rig.look))
            .with_turn(world.has_w().then_some(self.rig.slice_turn))
            .with_as_of(Some(seen.frames))
    }

    pub(crate) fn straighten(&mut self) {
        self.rig.slice_turn = DQuat::IDENTITY;
        self.rig.slice_offset = 0.0;
    }

    /// Gives a camera the current slice. The slice turns about the visitor, wherever the camera is.
    pub(crate) fn sliced(&self, world: &WorldView, camera: Camera, eye_height: f64) -> Camera {
        let eye = world.visitor().map(|visitor| self.rig.visitor_eye(visitor, world.snapshot.tick, eye_height));
        let mut slice_from_space = self.slice4(world).slice_from_space(eye.unwrap_or_default());
        slice_from_space.translation.w -= self.rig.slice_offset * f64::from(world.has_w());
        Camera { slice_from_space, sees_ghosts: true, ..camera }
    }

    /// Turns as the simulation has turned the visitor since `before`, and rejoins them after a fade.
    pub(crate) fn follow(&mut self, before: &VisitorView, visitor: &VisitorView) {
        self.rig.look.yaw += visitor.turned - before.turned;
        self.rig.slice_turn = visitor.current.pose.slice4.turn;
        if before.arrivals != visitor.arrivals {
            self.rig.look = Look { yaw: visitor.arrival.yaw, pitch: visitor.arrival.pitch };
        }
        if before.fades != visitor.fades {
            self.effects.fade_in();
            self.rig.mount = Mount::Visitor;
        }
        if before.space != visitor.space {
            self.rig.slice_offset = 0.0;
        }
    }

    /// Does what a key asks of the camera while a log is playing. A free camera starts at `eye`.
    pub(crate) fn act_in_log(&mut self, world: &WorldView, action: Action, eye: Option<DVec3>) {
        match (action, world.place()) {
            (Action::Orbit | Action::FreeCamera, _) if self.mode(world) == action => self.rig.mount = Mount::Visitor,
            (Action::Walk, _) => self.rig.mount = Mount::Visitor,
            (Action::Orbit, Some(place)) => self.rig.orbit(place.bulk),
            (Action::FreeCamera, _) => self.rig.mount = eye.map_or(Mount::Visitor, |eye| Mount::Free { eye }),
            (Action::ThirdPerson, _) => self.rig.is_behind ^= true,
            _ => {}
        }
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

/// Where the camera looks when a world opens with the visitor at this pose.
pub fn first_look(place: &Place, arrival: Pose) -> Look {
    // A capture that ends just over one's head is best seen looking a little down.
    let is_low = place.walkable && place.splats.is_some() && place.bulk.max.y - arrival.position.y < 2.4;
    Look { yaw: arrival.yaw, pitch: if is_low && arrival.pitch == 0.0 { -12.0 } else { arrival.pitch } }
}
