//! The 3D character controller: places a visitor in a space, and moves them by one tick.

use std::f32::consts::TAU;

use enfilade_messages::TICK_SECS;
use enfilade_messages::geometry::Pose;
use enfilade_messages::protocol::MoveStep;
use enfilade_messages::visitor::{Gait, Motion};
use glam::{DVec3, Vec2, Vec3};

use super::props::penetration;
use super::terrain::{ROUGHNESS, Terrain};
use crate::physics::move_step::{self, MAX_SPEED};
use crate::physics::props::deflect;

const GRAVITY: f64 = 9.81;
/// The take-off speed for a jump of 0.4 m, in metres a second. With a step on top of that, a jump reaches a bench or a
/// bed, but not a counter.
const JUMP_SPEED: f64 = 2.72;
/// Rapier's controller ignores a shorter move than this.
const MIN_MOVE_METRES: f32 = 1e-5;
/// How far a body slides in one tick off something that it cannot stand on, in metres.
const SLIP_PER_TICK: f32 = 0.02;
/// How far the feet ease in one tick over such roughness, or on to the floor beyond a door, in metres. It lengthens a
/// tick's move by 4%.
const SETTLING_PER_TICK: f64 = 0.012;
/// How far under a portal or a waypoint the floor is looked for, in metres.
const LANDING_DEPTH: f32 = 20.0;

/// Places a visitor at the spawn, flying if they cannot stand near it.
pub(super) fn spawn(terrain: &Terrain) -> Motion {
    let gait = if terrain.is_walkable { Gait::Walk } else { Gait::Fly };
    place_near(terrain, terrain.spawn, gait).unwrap_or(Motion::at(terrain.spawn, Gait::Fly))
}

/// Places a visitor at `pose` or, on foot, at the nearest point to it where the body fits. Returns `None` if there is
/// no such point within 3 m.
pub(super) fn place_near(terrain: &Terrain, pose: Pose, gait: Gait) -> Option<Motion> {
    const SEARCH_STEP: f32 = 0.1;
    if gait == Gait::Fly || !terrain.is_walkable {
        return Some(Motion::at(pose, Gait::Fly));
    }
    let wanted = (pose.position - terrain.origin).as_vec3();
    let level_under = |feet| {
        terrain.support(feet, terrain.step_height()).filter(|ground| !ground.is_fence).map(|ground| ground.level)
    };
    let standing = |feet: Vec3| Some(feet.with_y(level_under(feet)?)).filter(|&feet| terrain.is_free(feet, 0.0));
    // The candidates at one distance, counted in search steps, are rings of up to 24 points at several heights.
    let offsets_at = |distance: u8| {
        let ring = move |lift: u8| {
            let radius = distance - lift;
            let count = (6 * u16::from(radius)).clamp(1, 24);
            (0..count).map(move |index| {
                let side = Vec2::from_angle(TAU * f32::from(index) / f32::from(count)) * f32::from(radius);
                Vec3::new(side.x, lift.into(), side.y) * SEARCH_STEP
            })
        };
        (0..=distance).step_by(4).flat_map(ring)
    };
    let (offset, grounded) = match standing(wanted) {
        Some(feet) => (feet - wanted, true),
        None if terrain.is_free(wanted, 0.0) => (Vec3::ZERO, false),
        None => ((1..=30).flat_map(offsets_at).find_map(|offset| standing(wanted + offset))? - wanted, true),
    };
    Some(Motion { grounded, ..Motion::at(Pose { position: pose.position + offset.as_dvec3(), ..pose }, Gait::Walk) })
}

/// Places a visitor on the floor under `pose`, or as near to that as they fit.
pub(super) fn place_on_floor(terrain: &Terrain, pose: Pose) -> Option<Motion> {
    let above = (pose.position - terrain.origin).as_vec3();
    let floor = terrain.support(above, LANDING_DEPTH).filter(|ground| !ground.is_fence && ground.level <= above.y);
    let level = floor.map_or(pose.position.y, |ground| f64::from(ground.level) + terrain.origin.y);
    place_near(terrain, Pose { position: pose.position.with_y(level), ..pose }, Gait::Walk)
}

/// Admits a visitor who is walking in from another space. Two scans never quite agree on a floor, so the difference in
/// height becomes `hover`, which later ticks ease away.
pub(super) fn continue_walk(terrain: &Terrain, motion: Motion) -> Option<Motion> {
    let feet = (motion.pose.position - terrain.origin).as_vec3();
    let ground = terrain.support(feet, terrain.step_height());
    let on_ground = ground.filter(|_| motion.grounded).map(|ground| feet.with_y(ground.level));
    if !motion.pose.is_plausible() {
        return None;
    }
    if motion.gait == Gait::Fly {
        return Some(motion);
    }
    let must_be_moved = !terrain.is_walkable
        || ground.is_some_and(|ground| ground.is_fence)
        || !terrain.is_free(on_ground.unwrap_or(feet), -terrain.max_penetration());
    if must_be_moved {
        return place_near(terrain, motion.pose, Gait::Walk);
    }
    let hover = on_ground.map_or(0.0, |on_ground| f64::from(feet.y - on_ground.y));
    Some(Motion { grounded: on_ground.is_some(), hover, ..motion })
}

/// A visitor's motion one tick later; `None` if they have fallen out of the world.
pub(super) fn step(
    terrain: &Terrain,
    before: Motion,
    request @ MoveStep { intent, jump, props, .. }: &MoveStep,
) -> Option<Motion> {
    let (mut pose, [forward, right, up, _]) = move_step::look_and_speeds(before.pose, intent);
    let allowed = |wish| move_step::clip_to_doors(request, before.pose.position, wish, &terrain.body);
    if before.gait == Gait::Fly {
        let velocity = allowed((pose.gaze() * forward + pose.right() * right + DVec3::Y * up) * TICK_SECS) / TICK_SECS;
        return Some(Motion {
            velocity,
            ..Motion::at(Pose { position: pose.position + velocity * TICK_SECS, ..pose }, Gait::Fly)
        });
    }

    // Collisions are worked out for feet that are on the floor, without the hover.
    let start = (pose.position - DVec3::Y * before.hover - terrain.origin).as_vec3();
    let wanted = (pose.forward() * forward + pose.right() * right) * TICK_SECS;
    let wish = allowed(deflect(props, pose.point(), wanted.extend(0.0), penetration, &terrain.body).truncate());
    let is_deflected = wish != wanted;
    let wish = wish.with_y(0.0).as_vec3();
    let wish = if wish.length() < MIN_MOVE_METRES { Vec3::ZERO } else { wish };
    // `None` means that the visitor stays on the ground.
    let rise_speed = match (before.grounded, jump) {
        (true, true) => Some(JUMP_SPEED),
        (true, false) => None,
        (false, _) => Some((before.velocity.y - GRAVITY * TICK_SECS).max(-MAX_SPEED)),
    };
    let WalkResult { mut moved, mut grounded, collided, mut rise_speed, stepped, is_rough } =
        advance(terrain, start, wish, rise_speed)?;
    // A hatch that is shut holds up whoever falls into it.
    let rise = allowed(DVec3::Y * f64::from(moved.y)).y as f32;
    if !grounded && (rise - moved.y).abs() > MIN_MOVE_METRES {
        grounded = moved.y < 0.0;
        rise_speed = 0.0;
        moved.y = rise;
    }
    // A small change of height on a rough floor goes into `hover`, which shrinks a little each tick. Any other change
    // moves the feet at once, and the eyes follow through `eye_lag`.
    let eased = if is_rough && before.hover.abs() < ROUGHNESS.into() { f64::from(stepped) } else { 0.0 };
    let hover = before.hover - eased;
    let settled = hover.clamp(-SETTLING_PER_TICK, SETTLING_PER_TICK);
    pose.position += moved.as_dvec3() - DVec3::Y * (eased + settled);
    Some(Motion {
        pose,
        velocity: (moved.as_dvec3() / TICK_SECS).with_y(rise_speed),
        gait: Gait::Walk,
        grounded,
        collided: collided || is_deflected,
        hover: hover - settled,
        eye_lag: move_step::decay_eye_lag(before.eye_lag - f64::from(stepped) + eased),
    })
}

/// The outcome of one tick's move among the static colliders.
#[derive(Default)]
struct WalkResult {
    moved: Vec3,
    grounded: bool,
    collided: bool,
    rise_speed: f64,
    /// The part of the vertical move that was a sudden change of ground, which the eyes should not follow at once.
    stepped: f32,
    /// Whether `stepped` was only the roughness of a flat floor.
    is_rough: bool,
}

/// Moves the feet horizontally by `wish`, and then vertically: following the ground if `rise_speed` is `None`, or else
/// through the air. Returns `None` if they fall out of the world or land on a fence.
fn advance(terrain: &Terrain, start: Vec3, wish: Vec3, rise_speed: Option<f64>) -> Option<WalkResult> {
    if wish == Vec3::ZERO && rise_speed.is_none() {
        return Some(WalkResult { grounded: true, ..WalkResult::default() });
    }
    let (moved, collided) = if wish == Vec3::ZERO { (wish, false) } else { terrain.slide(start, wish) };
    let feet = start + moved;
    let speed = rise_speed.unwrap_or(-GRAVITY * TICK_SECS);
    let rise_metres = (speed * TICK_SECS) as f32;
    // A walker follows the ground down by up to a step. In the air, only ground within this tick's fall counts.
    let reach = if rise_speed.is_none() { terrain.step_height().max(-rise_metres) } else { -rise_metres };

    let Some(ground) = terrain.support(feet, reach) else {
        let airborne = WalkResult { collided, ..WalkResult::default() };
        let result = match terrain.sweep_vertically(feet, rise_metres) {
            None => WalkResult { moved: moved + Vec3::Y * rise_metres, rise_speed: speed, ..airborne },
            Some((allowed, _)) if rise_metres > 0.0 => WalkResult { moved: moved + Vec3::Y * allowed, ..airborne },
            // The cylinder has come down on a ledge or a bump that the ground rays miss, so it slips off.
            Some((allowed, ledge)) => {
                let away = (feet - ledge).with_y(0.0).normalize_or(Vec3::X);
                let slip = wish + away * (SLIP_PER_TICK - wish.dot(away)).max(0.0);
                WalkResult { moved: terrain.slide(start, slip).0 + Vec3::Y * allowed, ..airborne }
            }
        };
        return (feet.y > terrain.kill_y).then_some(result);
    };
    let rise = ground.level - feet.y;
    let allowed = terrain.sweep_vertically(feet, rise).map_or(rise, |(allowed, _)| allowed);
    // If the ground ahead is too steep, or has no headroom, the tick is redone without the horizontal move.
    if wish != Vec3::ZERO && rise > 0.0 && (ground.is_steep || allowed < rise) {
        return advance(terrain, start, Vec3::ZERO, rise_speed).map(|result| WalkResult { collided: true, ..result });
    }
    let stepped = if rise_speed.is_none() { allowed } else { allowed.max(0.0) };
    (!ground.is_fence).then_some(WalkResult {
        moved: moved + Vec3::Y * allowed,
        grounded: true,
        collided,
        rise_speed: 0.0,
        stepped,
        is_rough: rise_speed.is_none() && ground.is_flat && stepped.abs() < ROUGHNESS,
    })
}
