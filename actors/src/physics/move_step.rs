//! What a visitor asks of a stride, in any number of dimensions.

use enfilade_messages::geometry::Pose;
use enfilade_messages::protocol::MoveStep;
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::Intent;
use glam::{DVec3, DVec4};

/// In any direction, in metres a second.
pub(super) const MAX_SPEED: f64 = 100.0;
/// What is left each tick of the distance by which the eyes trail after a step.
const EYE_LAG_KEPT: f64 = 0.82;

/// Their pose once they have looked where they mean to; and how fast they mean to go ahead, right, up and ana.
pub(super) fn look_and_speeds(mut pose: Pose, intent: &Intent) -> (Pose, [f64; 4]) {
    if let Some(look) = intent.look {
        pose.yaw = look.yaw % 360.0;
        pose.pitch = look.pitch.clamp(-90.0, 90.0);
    }
    let speeds = DVec4::new(intent.forward, intent.right, intent.up, intent.ana);
    (pose, speeds.map(|speed| speed.clamp(-MAX_SPEED, MAX_SPEED)).into())
}

/// What the doors that are shut leave of a move. They stop even those who fly.
pub(super) fn clip_to_doors(move_step: &MoveStep, feet: DVec3, wish: DVec3, body: &Body) -> DVec3 {
    move_step.shut.iter().fold(wish, |wish, door| door.deflect(feet, wish, body))
}

/// How far the eyes trail, a tick after it was so far.
pub(super) fn decay_eye_lag(eye_lag: f64) -> f64 {
    Some((eye_lag * EYE_LAG_KEPT).clamp(-0.4, 0.4)).filter(|lag| lag.abs() >= 1e-4).unwrap_or(0.0)
}
