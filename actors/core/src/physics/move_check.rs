//! Checks a move that a guest's client reports, without simulating it: for speed, shut doors, flight and walls. A bad
//! move is refused, unless it ends at the spawn, when it is taken as a respawn.

use enfilade_messages::passage::MoveRejection;
use enfilade_messages::protocol::{MoveCheck, Movement};
use enfilade_messages::visitor::{Gait, Motion};
use enfilade_messages::wire::UPDATES_PER_SECOND;

use super::collision_world::CollisionWorld;

/// How far above the ground, beyond a step, the feet may be while they rise. It allows for a jump, with a margin.
const MAX_RISE_METRES: f64 = 0.8;
/// A rejected move that ends this near the spawn is taken as a respawn: the guest asked for one, or fell out of the
/// world.
const SPAWN_RADIUS_METRES: f64 = 0.3;

/// The distance of a move that counts against a guest's speed limit, in metres. Downward movement is free.
pub(crate) fn limited_distance(from: &Motion, to: &Motion) -> f64 {
    let offset = to.pose.point() - from.pose.point();
    offset.with_y(offset.y.max(0.0)).length()
}

/// Returns the guest's motion after a move, and whether the move was accepted, refused or taken as a respawn.
pub(crate) fn check_move(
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
    let Some(rejection) = find_rejection(collision_world, &before, &after, move_check) else {
        return (after, Movement::Stepped);
    };
    let spawn = collision_world.physics_backend().spawn();
    if spawn.pose.point().distance(pose.point()) < SPAWN_RADIUS_METRES {
        (spawn, Movement::Rescued)
    } else {
        (before, Movement::Refused(rejection))
    }
}

/// The first rule that a move breaks, if any.
fn find_rejection(
    collision_world: &CollisionWorld,
    before: &Motion,
    after: &Motion,
    MoveCheck { reach, shut, .. }: &MoveCheck,
) -> Option<MoveRejection> {
    let from = before.pose.point();
    let to = after.pose.point();
    // A move with no limit on its distance is trusted, and is not checked at all.
    let reach = (*reach)?;
    let body = &collision_world.body;
    if limited_distance(before, after) > reach {
        return Some(MoveRejection::Speed);
    }
    if shut.iter().any(|door| door.crossing(from.truncate(), to.truncate(), body).is_some()) {
        return Some(MoveRejection::Wall);
    }
    // Everybody flies in a space with no floor, and colliders do not stop those who fly.
    if !collision_world.place.get().walkable {
        return None;
    }
    let backend = collision_world.physics_backend();
    let rises_unsupported = || to.y > from.y && !backend.has_support(to, body.step_height + MAX_RISE_METRES);
    if after.gait == Gait::Fly || rises_unsupported() {
        return Some(MoveRejection::Flight);
    }
    backend.is_path_blocked(from, to).then_some(MoveRejection::Wall)
}
