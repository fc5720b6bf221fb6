//! A visitor's movement input, and their simulated motion.

use derive_setters::Setters;
use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::geometry::Pose;

/// A visitor's movement input. An intent applies until the next one replaces it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
#[doc(alias = "MovementInput")]
pub struct Intent {
    /// The forward speed, in metres a second.
    pub forward: f64,
    /// The speed to the right, in metres a second.
    pub right: f64,
    /// The upward speed when flying, in metres a second.
    pub up: f64,
    /// The speed along +W (ana) in a 4D space, in metres a second.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub ana: f64,
    /// Where to look; by default, the same way as before.
    pub look: Option<Look>,
    /// The rotation of the visitor's [slice](crate::hyper::Slice4) of a 4D space; by default, the same as before.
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
    /// The heading: 0 faces +Z and 90 faces +X.
    pub yaw: f64,
    /// The angle above the horizon.
    pub pitch: f64,
}

/// Whether a visitor walks or flies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "MovementMode")]
pub enum Gait {
    /// The visitor is held up by floors and stopped by walls.
    #[default]
    Walk,
    /// The visitor ignores gravity and colliders.
    Fly,
}

/// All of a visitor's simulated state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// Where the visitor stands and looks.
    pub pose: Pose,
    /// The velocity, in metres a second.
    pub velocity: DVec3,
    /// Whether the visitor walks or flies.
    pub gait: Gait,
    /// Whether the visitor is standing on something.
    pub grounded: bool,
    /// Whether the visitor hit something during the last tick.
    pub collided: bool,
    /// How far the eyes trail above (or below) their usual height, after a step.
    #[doc(hidden)]
    pub eye_lag: f64,
    /// How far the feet are above the floor, while they ease over a rough floor or a seam.
    #[doc(hidden)]
    pub hover: f64,
}

impl Motion {
    /// The motion of a visitor who is at rest at `pose`.
    #[doc(hidden)]
    pub fn at(pose: Pose, gait: Gait) -> Self {
        Self { pose, gait, ..Self::default() }
    }

    /// The position of the eyes, which glide over steps.
    pub fn eye(&self, eye_height: f64) -> DVec3 {
        self.pose.position + DVec3::Y * (eye_height + self.eye_lag)
    }
}
