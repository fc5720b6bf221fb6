//! Movement helpers that the 3D and 4D back ends share: applying an intent's look and clamping its speeds, stopping at
//! shut doors, and smoothing the eye's height after a stair.

use enfilade_messages::geometry::Pose;
use enfilade_messages::protocol::MoveStep;
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::Intent;
use glam::{DVec3, DVec4};

/// The highest speed along any one axis, in metres a second.
pub(super) const MAX_SPEED: f64 = 100.0;
/// The share of the eye lag that remains after one tick. Eye lag is how far the camera trails the body vertically after
/// a stair.
const EYE_LAG_KEPT: f64 = 0.82;

/// Returns the pose with the intent's look applied, and the intent's clamped speeds: forward, right, up and ana.
pub(super) fn look_and_speeds(mut pose: Pose, intent: &Intent) -> (Pose, [f64; 4]) {
    if let Some(look) = intent.look {
        pose.yaw = look.yaw % 360.0;
        pose.pitch = look.pitch.clamp(-90.0, 90.0);
    }
    let speeds = DVec4::new(intent.forward, intent.right, intent.up, intent.ana);
    (pose, speeds.map(|speed| speed.clamp(-MAX_SPEED, MAX_SPEED)).into())
}

/// The part of the displacement `wish` that shut doors allow. Doors stop flying visitors too.
pub(super) fn clip_to_doors(move_step: &MoveStep, feet: DVec3, wish: DVec3, body: &Body) -> DVec3 {
    move_step.shut.iter().fold(wish, |wish, door| door.deflect(feet, wish, body))
}

/// The eye lag one tick later, in metres.
pub(super) fn decay_eye_lag(eye_lag: f64) -> f64 {
    let lag = (eye_lag * EYE_LAG_KEPT).clamp(-0.4, 0.4);
    if lag.abs() >= 1e-4 { lag } else { 0.0 }
}
