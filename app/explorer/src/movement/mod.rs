//! The state of the visitor's movement: the eased velocity, the last intent that was sent, and any walk to a goal.

mod auto_walk;

pub(crate) use auto_walk::AutoWalk;
use auto_walk::WalkStep;
use enfilade_messages::command::Command;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::visitor::Intent;
use glam::{DVec3, DVec4};

use crate::panels::Notices;
use crate::world::WorldView;
use crate::{Connection, Heading, ME, Platform, SnapshotSource};

/// How long it takes to reach most of a new speed.
const EASING_SECS: f64 = 0.06;

#[derive(Default)]
pub(crate) struct Movement {
    /// The eased velocity in metres a second: right, up, forward and ana.
    pub velocity: DVec4,
    /// The last intent that was sent. It is `None` when the ledger may have changed it, which forces another.
    pub sent: Option<Intent>,
    pub auto_walk: Option<AutoWalk>,
}

/// The way that a route or a guide leads the visitor.
pub(crate) struct Course {
    /// A unit vector in the visitor's space.
    pub heading: DVec3,
    /// The speed, as a share of walking speed.
    pub share: f64,
}

impl Course {
    /// The course after the guide who is being followed. Any step of the visitor's own stops the following.
    pub(crate) fn after_guide(remote: &mut dyn Connection, snapshot: &Snapshot, is_stepping: bool) -> Option<Self> {
        if is_stepping {
            remote.stop_following();
        }
        let Heading { direction, is_urgent } = remote.heading_to_guide(snapshot)?;
        Some(Self { heading: direction, share: if is_urgent { remote.status().run_factor } else { 1.0 } })
    }
}

impl Movement {
    /// Brings the velocity nearer to the one that is `wanted`, over a frame of `secs`.
    pub(crate) fn ease_towards(&mut self, wanted: DVec4, secs: f64) {
        let eased = wanted.lerp(self.velocity, (-secs / EASING_SECS).exp());
        // Snapping the last of the way ends the easing, so that intents stop changing.
        self.velocity = if eased.distance(wanted) > 0.02 { eased } else { wanted };
    }

    /// Sends an intent, unless it is the one that was last sent.
    pub(crate) fn send(&mut self, intent: Intent, source: &SnapshotSource) {
        if Some(intent) != self.sent && source.send(Command::Steer(ME, intent)) {
            self.sent = Some(intent);
        }
    }

    /// Advances the walk to a goal by a frame of `secs`, and returns its course for as long as it lasts.
    pub(crate) fn advance_walk(
        &mut self,
        platform: &dyn Platform,
        world: &WorldView,
        notices: &mut Notices,
        body: Body,
        secs: f64,
    ) -> Option<Course> {
        match self.auto_walk.as_mut()?.advance(platform, world, body, secs) {
            WalkStep::Go(course) => return Some(course),
            WalkStep::Wait => return None,
            WalkStep::NoWay => notices.push(world.notice("no-way-there")),
            WalkStep::Failed(problem) => notices.push(world.problem_prompt(&problem)),
            WalkStep::Stop => {}
        }
        self.auto_walk = None;
        None
    }

    /// The end of the route being walked, if the goal is in the visitor's space.
    pub(crate) fn walk_goal(&self, world: &WorldView) -> Option<DVec3> {
        let here = &world.visitor()?.space.id;
        self.auto_walk.as_ref().filter(|walk| walk.goal_space == *here)?.route.corners().back().copied()
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.velocity != DVec4::ZERO || self.auto_walk.is_some()
    }
}
