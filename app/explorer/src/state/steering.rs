//! Steers the visitor or a free camera: by keys, by a gamepad, along a planned route, or after a guide.

use enfilade_messages::command::Command;
use enfilade_messages::geometry::{Pose, yaw_of};
use enfilade_messages::id::SpaceId;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Intent;
use glam::{DVec2, DVec3, DVec4};

use super::Explorer;
use crate::camera::Mount;
use crate::input::Action;
use crate::movement::{AutoWalk, WalkStep};
use crate::{Heading, ME};

const KEY_TURN_DEGREES_PER_SEC: f64 = 110.0;
/// How long a follower's view takes to come most of the way round to where they are going.
const TURN_SECS: f64 = 0.4;

impl Explorer {
    /// Works out the velocity from keys, a gamepad or a route. It moves a free camera, or is sent as the visitor's
    /// intent.
    pub(super) fn steer(&mut self, secs: f64) {
        self.camera.turn(&self.world, DVec2::new(-self.input.keys.turn() * KEY_TURN_DEGREES_PER_SEC * secs, 0.0));
        let max_run_factor = self.snapshot_source.remote().map_or(f64::MAX, |remote| remote.status().run_factor);
        let speed_factor =
            if self.input.is_running() { self.settings.controls.run_factor.min(max_run_factor) } else { 1.0 };
        let led = self.steer_follower(secs).or_else(|| self.run_auto_walk(secs));
        let wanted = led.map_or(self.direction() * speed_factor, |way| way.extend(0.0)) * self.settings.visitor.speed;
        // In a log, the space bar is for pausing.
        let wanted =
            if self.world.is_watching_log() && self.input.keys.is_jumping() { wanted.with_y(0.0) } else { wanted };
        self.movement.ease_towards(wanted, secs);
        self.camera.rig.shift(self.movement.velocity.truncate() * secs);
        let DVec4 { x: right, y: up, z: forward, w: ana } = self.movement.velocity;
        let turn = self.world.has_w().then_some(self.camera.rig.slice_turn);
        let seen = self.camera.seen.as_ref().filter(|_| self.camera.rig.mount == Mount::Visitor);
        let steering = |seen: &VisitorView| {
            Intent::default()
                .with_forward(forward)
                .with_right(right)
                .with_up(up)
                .with_ana(ana)
                .with_look(Some(self.camera.rig.look))
                .with_turn(turn)
                .with_as_of(Some(seen.frames))
        };
        let intent = seen.map(steering).unwrap_or_default();
        if Some(intent) != self.movement.sent && self.snapshot_source.send(Command::Steer(ME, intent)) {
            self.movement.sent = Some(intent);
        }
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
    pub(crate) fn walk_towards(&mut self, direction: DVec3) {
        let seen = self.world.realm().and_then(|realm| self.frame(glam::UVec2::splat(256)).probe(realm, direction));
        if let Some((space, point)) = seen {
            self.walk_to(space, point);
        }
    }

    pub(crate) fn walk_to(&mut self, space: SpaceId, point: DVec3) {
        if self.mode() == Action::Walk
            && !self.world.has_w()
            && !self.world.is_in_cinematic()
            && !self.world.is_watching_log()
        {
            self.movement.auto_walk = Some(AutoWalk::new(space, point));
        }
    }

    /// Advances the walk to a goal, and returns the way to go as shares of walking speed. Any step of the visitor's own
    /// ends the walk.
    fn run_auto_walk(&mut self, secs: f64) -> Option<DVec3> {
        if self.direction().length() > 0.0 || self.mode() != Action::Walk {
            self.movement.auto_walk = None;
        }
        match self.movement.auto_walk.as_mut()?.advance(&*self.platform, &self.world, self.settings.visitor, secs) {
            WalkStep::Go { heading, share } => return Some(self.steer_towards(heading, secs) * share),
            WalkStep::Wait => return None,
            WalkStep::NoWay => self.panels.notices.push(self.world.notice("no-way-there")),
            WalkStep::Failed(problem) => self.panels.notices.push(self.world.problem_prompt(&problem)),
            WalkStep::Stop => {}
        }
        self.movement.auto_walk = None;
        None
    }

    /// The way that a follower is to go: right, up and forward, as shares of walking speed. Any step of their own stops
    /// the following.
    fn steer_follower(&mut self, secs: f64) -> Option<DVec3> {
        let is_stepping = self.direction().length() > 0.0;
        let remote = self.snapshot_source.remote_mut()?;
        if is_stepping {
            remote.stop_following();
        }
        let Heading { direction, is_urgent } = remote.heading_to_guide(&self.world.snapshot)?;
        let speed_factor = if is_urgent { remote.status().run_factor } else { 1.0 };
        Some(self.steer_towards(direction, secs) * speed_factor)
    }

    /// Converts a heading to right, up and forward. The view turns towards the heading, unless the mouse is captured.
    fn steer_towards(&mut self, heading: DVec3, secs: f64) -> DVec3 {
        if !self.input.has_mouse {
            let turn = (yaw_of(heading) - self.camera.rig.look.yaw + 180.0).rem_euclid(360.0) - 180.0;
            self.camera.rig.look.yaw += turn * (1.0 - (-secs / TURN_SECS).exp());
        }
        let facing = Pose { yaw: self.camera.rig.look.yaw, ..Pose::default() };
        self.camera.rig.slice_turn = Default::default();
        DVec3::new(heading.dot(facing.right()), 0.0, heading.dot(facing.forward()))
    }
}
