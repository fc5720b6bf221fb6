//! What a visitor wants, and what has become of them.

use derive_setters::Setters;
use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::geometry::Pose;

/// How a visitor wants to move. It holds until the next one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Intent {
    /// Metres a second ahead.
    pub forward: f64,
    /// Metres a second to the right.
    pub right: f64,
    /// Metres a second upward, when flying.
    pub up: f64,
    /// Metres a second ana, in a 4D space.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub ana: f64,
    /// Where to look; by default, the same way as before.
    pub look: Option<Look>,
    /// How their [slice](crate::hyper::Slice4) of a 4D space is to be turned; by default, as before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<DQuat>,
    /// The [`frames`](crate::snapshot::VisitorView::frames) of the snapshot that `look` was worked out from. If the
    /// visitor has since been turned or taken into another frame, `look` and `turn` are out of date and are ignored.
    pub as_of: Option<u32>,
}

#[doc(hidden)]
impl Intent {
    /// Whether every number is finite, and any turn is a rotation. Other intents are ignored.
    pub fn is_finite(&self) -> bool {
        let Look { yaw, pitch } = self.look.unwrap_or_default();
        [self.forward, self.right, self.up, self.ana, yaw, pitch].into_iter().all(f64::is_finite)
            && self.turn.is_none_or(DQuat::is_normalized)
    }
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}

/// A direction of view, in degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// 0 faces +Z and 90 faces +X.
    pub yaw: f64,
    /// Above the horizon.
    pub pitch: f64,
}

/// A way of getting about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Gait {
    /// Held by floors and stopped by walls.
    #[default]
    Walk,
    /// Free of gravity and colliders.
    Fly,
}

/// All of a visitor's simulated state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// Where they are.
    pub pose: Pose,
    /// Metres a second.
    pub velocity: DVec3,
    /// How they get about.
    pub gait: Gait,
    /// Whether they are standing on something.
    pub grounded: bool,
    /// Whether something was in their way during the last tick.
    pub collided: bool,
    /// How far the eyes trail above (or below) their usual height, after a step.
    #[doc(hidden)]
    pub eye_lag: f64,
    /// How far the feet are above the floor that holds them, while they ease over a rough one or a seam.
    #[doc(hidden)]
    pub hover: f64,
}

impl Motion {
    /// At rest at `pose`.
    #[doc(hidden)]
    pub fn at(pose: Pose, gait: Gait) -> Self {
        Self { pose, gait, ..Self::default() }
    }

    /// The position of the eyes, which glide over steps.
    pub fn eye(&self, eye_height: f64) -> DVec3 {
        self.pose.position + DVec3::Y * (eye_height + self.eye_lag)
    }
}
