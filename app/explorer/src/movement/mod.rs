//! The state of the visitor's movement: the eased velocity, the last intent that was sent, and any walk to a goal.

mod auto_walk;

pub(crate) use auto_walk::{AutoWalk, WalkStep};
use enfilade_messages::visitor::Intent;
use glam::DVec4;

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

impl Movement {
    /// Brings the velocity nearer to the one that is `wanted`, over a frame of `secs`.
    pub(crate) fn ease_towards(&mut self, wanted: DVec4, secs: f64) {
        let eased = wanted.lerp(self.velocity, (-secs / EASING_SECS).exp());
        // Snapping the last of the way ends the easing, so that intents stop changing.
        self.velocity = if eased.distance(wanted) > 0.02 { eased } else { wanted };
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.velocity != DVec4::ZERO || self.auto_walk.is_some()
    }
}
