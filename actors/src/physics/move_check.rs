//! Whether a guest can have made a move. No character controller runs for them: a thin rod is swept along it.

use enfilade_messages::passage::MoveRejection;
use enfilade_messages::protocol::{MoveCheck, Movement};
use enfilade_messages::visitor::{Gait, Motion};
use enfilade_messages::wire::UPDATES_PER_SECOND;

use super::CollisionWorld;

/// How far over the ground the feet can be while they rise, in metres, besides a step: a jump, and some to spare.
const MAX_RISE_METRES: f64 = 0.8;
/// Whoever turns up this near the spawn, in metres, has asked to go back to it or has fallen out of the world.
const SPAWN_RADIUS_METRES: f64 = 0.3;

/// How much of a guest's speed a move takes. Falling is free.
pub(crate) fn effort(from: &Motion, to: &Motion) -> f64 {
    let way = to.pose.point() - from.pose.point();
    way.with_y(way.y.max(0.0)).length()
}

/// Where a guest is after a move, and how they came there.
pub(super) fn check_move(
    collision_world: &CollisionWorld,
    before: Motion,
    move_check: &MoveCheck,
) -> (Motion, Movement) {
    let pose = collision_world.physics_backend().constrain_pose(move_check.motion.pose);
    let after = Motion {
        pose,
        velocity: (pose.position - before.pose.position) * f64::from(UPDATES_PER_SECOND),
        ..move_check.motion
    };
    let Some(move_rejection) = move_rejection(collision_world, &before, &after, move_check) else {
        return (after, Movement::Stepped);
    };
    let spawn = collision_world.physics_backend().spawn();
    match spawn.pose.point().distance(pose.point()) < SPAWN_RADIUS_METRES {
        true => (spawn, Movement::Rescued),
        false => (before, Movement::Refused(move_rejection)),
    }
}

fn move_rejection(
    collision_world: &CollisionWorld,
    before: &Motion,
    after: &Motion,
    MoveCheck { reach, shut, .. }: &MoveCheck,
) -> Option<MoveRejection> {
    let from = before.pose.point();
    let to = after.pose.point();
    let reach = (*reach)?;
    let body = &collision_world.body;
    let rises_from_nothing =
        || to.y > from.y && !collision_world.physics_backend().has_support(to, body.step_height + MAX_RISE_METRES);
    match () {
        () if effort(before, after) > reach => Some(MoveRejection::Speed),
        () if shut.iter().any(|door| door.crossing(from.truncate(), to.truncate(), body).is_some()) => {
            Some(MoveRejection::Wall)
        }
        () if !collision_world.place.get().walkable => None,
        () if after.gait == Gait::Fly || rises_from_nothing() => Some(MoveRejection::Flight),
        () => collision_world.physics_backend().is_path_blocked(from, to).then_some(MoveRejection::Wall),
    }
}
