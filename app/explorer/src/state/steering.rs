//! Steers the visitor or a free camera: by keys, by a gamepad, along a planned route, or after a guide.

use enfilade_messages::id::SpaceId;
use glam::{DVec2, DVec3, DVec4, UVec2};

use super::Explorer;
use crate::camera::Mount;
use crate::input::Action;
use crate::movement::{AutoWalk, Course};

const KEY_TURN_DEGREES_PER_SEC: f64 = 110.0;

impl Explorer {
    /// Works out the velocity from keys, a gamepad or a route. It moves a free camera, or is sent as the visitor's
    /// intent.
    pub(super) fn steer(&mut self, secs: f64) {
        self.camera.turn(&self.world, DVec2::new(-self.input.keys.turn() * KEY_TURN_DEGREES_PER_SEC * secs, 0.0));
        let max_run_factor = self.snapshot_source.remote().map_or(f64::MAX, |remote| remote.status().run_factor);
        let speed_factor =
            if self.input.is_running() { self.settings.controls.run_factor.min(max_run_factor) } else { 1.0 };
        let direction = self.direction();
        let wanted = match self.course(direction.length() > 0.0, secs) {
            Some(Course { heading, share }) => {
                let may_turn = !self.input.has_mouse
                    && !self.launch.prefers_reduced_motion
                    && self.movement.auto_walk.as_ref().is_none_or(|walk| walk.turns_camera);
                (self.camera.rig.steer_towards(heading, may_turn, secs) * share).extend(0.0)
            }
            None => direction * speed_factor,
        };
        let wanted = wanted * self.settings.visitor.speed;
        // In a log, the space bar is for pausing.
        let wanted =
            if self.world.is_watching_log() && self.input.keys.is_jumping() { wanted.with_y(0.0) } else { wanted };
        self.movement.ease_towards(wanted, secs);
        self.camera.rig.shift(self.movement.velocity.truncate() * secs);
        self.movement.send(self.camera.intent(&self.world, self.movement.velocity), &self.snapshot_source);
    }

    /// The course after a guide, or else along a route. A visitor who `is_stepping` leaves both.
    fn course(&mut self, is_stepping: bool, secs: f64) -> Option<Course> {
        if let Some(remote) = self.snapshot_source.remote_mut()
            && let Some(course) = Course::after_guide(&mut **remote, &self.world.snapshot, is_stepping)
        {
            return Some(course);
        }
        if is_stepping || self.mode() != Action::Walk {
            self.movement.auto_walk = None;
        }
        self.movement.advance_walk(&*self.platform, &self.world, &mut self.panels.notices, self.settings.visitor, secs)
    }

    /// The way that the visitor asks to go: right, up, forward and ana.
    fn direction(&self) -> DVec4 {
        let is_held_still =
            self.panels.menu.is_some() || (self.world.is_in_cinematic() && self.camera.rig.mount == Mount::Visitor);
        if is_held_still {
            return DVec4::ZERO;
        }
        self.input.direction(self.world.has_w(), self.mode() == Action::Walk)
    }

    /// Sets off for what is seen in a direction.
    pub(super) fn walk_towards(&mut self, direction: DVec3) {
        let seen = self.world.realm().and_then(|realm| self.frame(UVec2::splat(256)).probe(realm, direction));
        if let Some((space, point)) = seen {
            self.walk_to(space, point);
        }
    }

    pub(super) fn walk_to(&mut self, space: SpaceId, point: DVec3) {
        let world = &self.world;
        if self.mode() == Action::Walk && !world.has_w() && !world.is_in_cinematic() && !world.is_watching_log() {
            self.movement.auto_walk = Some(AutoWalk::new(space, point));
        }
    }

    /// Follows the next guide, or nobody after the last.
    pub(super) fn follow(&mut self) {
        let Some(remote) = self.snapshot_source.remote_mut() else { return };
        let before = remote.followed_guide();
        remote.follow_next_guide(&self.world.snapshot);
        match (remote.followed_guide(), before) {
            (None, None) => self.panels.notices.push(self.world.notice("no-guide")),
            (Some(_), _) => self.camera.rig.mount = Mount::Visitor,
            _ => {}
        }
    }
}
