//! [`StepReport`], which says how one step of an agent's script ended, and where it left the visitor.

use std::fmt;

use enfilade_messages::id::SpaceId;
use glam::DVec3;
use serde::Serialize;

use super::VisiblePeer;

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The step was carried out.
    Done,
    /// The visitor reached the point.
    Arrived,
    /// The visitor passed into another space on the way to the point.
    Crossed,
    /// The visitor did not reach the point in time.
    Timeout,
    /// There is no route to the point.
    Unreachable,
    /// The step is not possible here, or not allowed.
    Refused,
    /// The world could not be opened, or the guide has left.
    Failed,
}

impl Outcome {
    pub(super) fn of(is_done: bool) -> Self {
        if is_done { Self::Done } else { Self::Refused }
    }
}

/// How a step ended, and where it left the visitor.
#[derive(Clone, Debug, Serialize)]
pub struct StepReport {
    /// How the step ended.
    pub outcome: Outcome,
    /// The space that the visitor is in.
    pub space: SpaceId,
    /// The visitor's feet, with a W in a 4D space.
    pub position: Vec<f64>,
    /// The position in the frame of the space where the visitor was last placed, through the passages since.
    pub world: DVec3,
    /// The way that the visitor faces, in degrees.
    pub yaw: f64,
    /// Whether the visitor is on the ground.
    pub grounded: bool,
    /// Whether the visitor touched anything during the step.
    pub collided: bool,
    /// The length of the route that `goTo` found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<f64>,
    /// The visitors in sight, in a shared world.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub others: Option<Vec<VisiblePeer>>,
}

impl fmt::Display for StepReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = format!("{:?}", self.outcome).to_lowercase();
        let collision = if self.collided { ", having touched something" } else { "" };
        write!(
            f,
            "{outcome} in {} at {:.2?}, facing {:.0}{collision}",
            self.space.0.escape_debug(),
            self.position,
            self.yaw
        )
    }
}
