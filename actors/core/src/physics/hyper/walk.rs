//! The 4D character controller: places a visitor in a space, and moves them by one tick.
//!
//! The body is a column of spheres from step height to the head, held above the ground by rays. It falls along −Y,
//! whichever way props fall. It slides only within its own 3D slice unless the visitor moves along the fourth axis
//! (ana), so that touching a wall never makes the visible shapes morph.

use enfilade_messages::TICK_SECS;
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::{Gap, Ray};
use enfilade_messages::protocol::MoveStep;
use enfilade_messages::visitor::{Gait, Motion};
use glam::{DVec2, DVec3, DVec4};

use super::Hyperterrain;
use super::bodies::{penetration, sphere_heights};
use crate::physics::move_step::{self, MAX_SPEED};
use crate::physics::props::deflect;

/// The gap kept between the body and whatever it touches, in metres.
const SKIN: f64 = 0.01;
/// The tolerance for rounding errors, in metres.
const EPSILON: f64 = 1e-6;
/// The height of a jump in metres, whatever the gravity.
const JUMP_HEIGHT: f64 = 0.4;
/// The weakest gravity that acts on a visitor, in m/s². With none, a jump would never end.
const MIN_GRAVITY: f64 = 1.0;
/// The most times that the body is pushed out of a solid in one move.
const MAX_DEPENETRATIONS: usize = 4;
/// After a vertical move, a surface pushes the body out only if the part of its normal along which the body may move is
/// longer than this. A floor or a ceiling would otherwise fling the body sideways. After a horizontal move any surface
/// may push, since it need push no further than the move was long.
const MIN_LEVEL_NORMAL: f64 = 0.2;

/// The ground under a visitor.
pub(super) struct Support {
    level: f64,
    is_steep: bool,
}

impl Hyperterrain {
    pub(super) fn walk(&self, before: Motion, request: &MoveStep) -> Motion {
        let (mut pose, [forward, right, up, ana]) = move_step::look_and_speeds(before.pose, &request.intent);
        pose.slice4.turn = request.intent.turn.unwrap_or(pose.slice4.turn);
        let start = pose.point();
        let slice4 = pose.slice4;
        let wish = |within: DVec3| (slice4.lift(within) + slice4.ana() * ana) * TICK_SECS;
        let allowed =
            |wish: DVec4| move_step::clip_to_doors(request, pose.position, wish.truncate(), &self.body).extend(wish.w);
        if before.gait == Gait::Fly {
            let moved = allowed(wish(pose.gaze() * forward + pose.right() * right + DVec3::Y * up));
            return Motion {
                velocity: moved.truncate() / TICK_SECS,
                ..Motion::at(pose.moved_to(start + moved), Gait::Fly)
            };
        }

        let wanted = wish(pose.forward() * forward + pose.right() * right);
        let locked_axis = slice4.ana() * f64::from(ana == 0.0);
        let horizontal = allowed(deflect(&request.props, start, wanted, penetration, &self.body)).with_y(0.0);
        let horizontal = horizontal - locked_axis * horizontal.dot(locked_axis);
        let gravity = self.gravity.length().max(MIN_GRAVITY);
        let rise_speed = match (before.grounded, request.jump) {
            (true, true) => Some((2.0 * gravity * JUMP_HEIGHT).sqrt()),
            (true, false) => None,
            (false, _) => Some((before.velocity.y - gravity * TICK_SECS).max(-MAX_SPEED)),
        };
        // The move is split into substeps of at most half the body's radius, so that it cannot tunnel through anything.
        let longest = horizontal.length().max(rise_speed.unwrap_or(0.0).abs() * TICK_SECS);
        let substeps = (2.0 * longest / self.body.radius).ceil().max(1.0);
        let mut mover = CharacterMover {
            terrain: self,
            feet: start,
            rise_speed,
            locked_axis,
            collided: horizontal.distance(wanted) > EPSILON,
        };
        for _ in 0..substeps as u32 {
            mover.advance(horizontal / substeps, TICK_SECS / substeps);
        }

        let CharacterMover { feet, rise_speed, collided, .. } = mover;
        let stepped = if before.grounded && rise_speed.is_none() { feet.y - start.y } else { 0.0 };
        Motion {
            velocity: ((feet - start).truncate() / TICK_SECS).with_y(rise_speed.unwrap_or(0.0)),
            grounded: rise_speed.is_none(),
            collided,
            eye_lag: move_step::decay_eye_lag(before.eye_lag - stepped),
            ..Motion::at(pose.moved_to(feet), Gait::Walk)
        }
    }

    /// Places a visitor at `pose`, or on any floor within `depth` under it. If the body does not fit there, tries
    /// points up to 3 m away along each axis, nearest first.
    pub(super) fn place_near(&self, pose: Pose, depth: f64) -> Option<Motion> {
        const SEARCH_STEP: f64 = 0.1;
        if !self.is_walkable {
            return Some(Motion::at(pose, Gait::Fly));
        }
        let x = pose.slice4.lift(DVec3::X);
        let z = pose.slice4.lift(DVec3::Z);
        let directions = [DVec4::Y, x, -x, z, -z, pose.slice4.ana(), -pose.slice4.ana()];
        let offsets = (1..=30).flat_map(|steps| directions.map(|direction| direction * f64::from(steps) * SEARCH_STEP));
        [DVec4::ZERO].into_iter().chain(offsets).map(|offset| pose.point() + offset).find_map(|feet| {
            let ground = self.support(feet, depth);
            let feet = ground.as_ref().map_or(feet, |ground| feet.with_y(ground.level));
            let motion = Motion { grounded: ground.is_some(), ..Motion::at(pose.moved_to(feet), Gait::Walk) };
            self.deepest_overlap(feet).is_none_or(|gap| gap.width > -SKIN).then_some(motion)
        })
    }

    /// The highest ground from a step above the feet to `depth` below them.
    pub(super) fn support(&self, feet: DVec4, depth: f64) -> Option<Support> {
        let ray_height = self.body.step_height + SKIN;
        let min_normal_y = DVec2::from_angle((self.body.max_slope + 0.01).to_radians()).x;
        let ray_offsets =
            [DVec4::X, DVec4::Z, DVec4::W].into_iter().flat_map(|axis| [axis, -axis]).chain([DVec4::ZERO]);
        let probe = |ray_offset: DVec4| {
            let from = feet + ray_offset * self.body.radius / 2.0 + DVec4::Y * ray_height;
            let (distance, normal) = self.first_hit(Ray { from, way: DVec4::NEG_Y }, ray_height + depth)?;
            Some(Support { level: from.y - distance, is_steep: normal.y < min_normal_y })
        };
        ray_offsets.filter_map(probe).max_by(|a, b| a.level.total_cmp(&b.level))
    }

    /// The deepest overlap of the body, including its skin, with any solid. The gap's width is negative.
    fn deepest_overlap(&self, feet: DVec4) -> Option<Gap> {
        let near = self.near(feet, self.body.height + 2.0 * self.body.radius);
        let heights = sphere_heights(&self.body, self.body.step_height + 2.0 * SKIN);
        let gaps = near.flat_map(|solid| {
            heights.clone().map(|height| solid.gap_to_ball(feet + DVec4::Y * height, self.body.radius + SKIN))
        });
        gaps.filter(|gap| gap.width < -EPSILON).min_by(|a, b| a.width.total_cmp(&b.width))
    }
}

/// A visitor's body during the substeps of one tick.
struct CharacterMover<'a> {
    terrain: &'a Hyperterrain,
    feet: DVec4,
    /// The vertical speed; `None` while the visitor is on the ground.
    rise_speed: Option<f64>,
    /// The axis along which the body may not be pushed: ana, or zero while the visitor moves along ana.
    locked_axis: DVec4,
    collided: bool,
}

impl CharacterMover<'_> {
    /// Runs one substep: slides horizontally by `wish`, then moves vertically. If that fails, the horizontal move is
    /// dropped.
    fn advance(&mut self, wish: DVec4, secs: f64) {
        let slid = self.depenetrate(self.feet + wish, EPSILON);
        self.collided |= slid != Some(self.feet + wish);
        if slid.and_then(|feet| self.move_vertically(feet, secs)).is_none() {
            self.collided = true;
            self.move_vertically(self.feet, secs);
        }
    }

    /// Moves the body to `feet`, and then on to the ground or further through the air. Returns `None`, and changes
    /// nothing, if the ground is too steep to climb or the body does not fit on it.
    fn move_vertically(&mut self, feet: DVec4, secs: f64) -> Option<()> {
        let rise_metres = self.rise_speed.map(|speed| speed * secs);
        let depth = rise_metres.map_or(self.terrain.body.step_height, |rise_metres| -rise_metres);
        if let Some(ground) = self.terrain.support(feet, depth) {
            let is_too_steep = ground.is_steep && ground.level > feet.y + EPSILON && feet != self.feet;
            self.feet = self.depenetrate(feet.with_y(ground.level), MIN_LEVEL_NORMAL).filter(|_| !is_too_steep)?;
            self.rise_speed = None;
            return Some(());
        }
        if let Some(moved) = self.depenetrate(feet + DVec4::Y * rise_metres.unwrap_or(0.0), MIN_LEVEL_NORMAL) {
            self.feet = moved;
            self.rise_speed = self.rise_speed.or(Some(0.0));
        } else {
            // A rising body has hit a ceiling, and starts to fall. Any other is resting on something that the ground
            // rays miss.
            self.feet = feet;
            self.rise_speed = (rise_metres > Some(0.0)).then_some(0.0);
        }
        Some(())
    }

    /// Pushes the body horizontally out of all that it overlaps at `feet`, and returns its new position. Returns `None`
    /// if that fails, or would move the body by more than its radius.
    fn depenetrate(&self, mut feet: DVec4, min_level_normal: f64) -> Option<DVec4> {
        let wanted = feet;
        let body = &self.terrain.body;
        for _ in 0..MAX_DEPENETRATIONS {
            let Some(Gap { width, normal }) = self.terrain.deepest_overlap(feet) else {
                return (feet.distance(wanted) <= body.radius).then_some(feet);
            };
            let direction = Some(normal.with_y(0.0) - self.locked_axis * normal.dot(self.locked_axis))
                .filter(|direction| direction.length() > min_level_normal)?;
            feet += direction * (EPSILON - width) / direction.length_squared();
        }
        None
    }
}
