//! The serialised forms of poses and transforms, in which the fourth dimension only adds numbers to the same lists.

use glam::DQuat;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Scale;
use crate::hyper::{Angles, Point};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "a pose such as {\"position\": [0, 0, 0], \"yaw\": 90}")]
#[schemars(inline)]
pub(super) struct Pose {
    /// The feet.
    position: Point,
    /// Degrees: 0 faces +Z and 90 faces +X.
    yaw: f64,
    /// Degrees above the horizon.
    pitch: f64,
    /// Only a log has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    turn: Option<DQuat>,
}

impl From<Pose> for super::Pose {
    fn from(Pose { position, yaw, pitch, turn }: Pose) -> Self {
        let mut pose = Self::new(position, yaw, pitch);
        pose.slice4.turn = turn.unwrap_or_default();
        pose
    }
}

impl From<super::Pose> for Pose {
    fn from(pose @ super::Pose { yaw, pitch, slice4, .. }: super::Pose) -> Self {
        Self {
            position: pose.point().into(),
            yaw,
            pitch,
            turn: (slice4.turn != DQuat::IDENTITY).then_some(slice4.turn),
        }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "a transform such as {\"position\": [0, 1, 0], \"scale\": 2}")]
#[schemars(inline)]
pub(super) struct Transform {
    /// The translation.
    position: Point,
    /// Degrees about X, Y and Z; and perhaps then in the planes XW, YW and ZW.
    rotation: Angles,
    /// The scale.
    scale: Scale,
}

impl From<Transform> for super::Transform {
    fn from(Transform { position, rotation, scale }: Transform) -> Self {
        Self::new(position, rotation, scale)
    }
}

impl From<super::Transform> for Transform {
    fn from(transform: super::Transform) -> Self {
        Self { position: transform.point().into(), rotation: transform.angles(), scale: transform.scale }
    }
}
