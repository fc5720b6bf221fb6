//! How a visitor moves in one tick.
//!
//! The body is a column of balls from step height to the head, held above the ground by rays. It falls along −Y whichever
//! way props do. It slides only within its own slice unless it is asked to leave that, so no wall makes shapes morph.

use enfilade_messages::TICK_SECS;
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::{Gap, Ray};
use enfilade_messages::protocol::MoveStep;
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::{Gait, Motion};
use glam::{DVec2, DVec3, DVec4};

use super::Hyperterrain;
use super::bodies::penetration;
use crate::physics::move_step::{self, MAX_SPEED};
use crate::physics::props::deflect;

/// The gap kept between the body and whatever it touches, and by how much it may be less.
const SKIN: f64 = 0.01;
const EPSILON: f64 = 1e-6;
/// In metres, whatever the gravity.
const JUMP_HEIGHT: f64 = 0.4;
/// In metres a second for each second. With none, a jump would never end.
const MIN_GRAVITY: f64 = 1.0;
/// How many solids the body is pushed out of in turn.
const MAX_DEPENETRATIONS: usize = 4;
/// A surface that lies more nearly along the ways that the body may go than this cannot push it out, after it has risen or
/// sunk. After a level step any can, since that need push it no further than the step was long.
const MIN_LEVEL_NORMAL: f64 = 0.2;

/// What is underfoot.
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
        let left = allowed(deflect(&request.props, start, wanted, penetration, &self.body)).with_y(0.0);
        let left = left - locked_axis * left.dot(locked_axis);
        let gravity = self.gravity.length().max(MIN_GRAVITY);
        let rise_speed = match (before.grounded, request.jump) {
            (true, true) => Some((2.0 * gravity * JUMP_HEIGHT).sqrt()),
            (true, false) => None,
            (false, _) => Some((before.velocity.y - gravity * TICK_SECS).max(-MAX_SPEED)),
        };
        // In parts so short that it cannot pass through anything.
        let longest = left.length().max(rise_speed.unwrap_or(0.0).abs() * TICK_SECS);
        let substeps = (2.0 * longest / self.body.radius).ceil().max(1.0);
        let mut mover = CharacterMover {
            terrain: self,
            feet: start,
            rise_speed,
            locked_axis,
            collided: left.distance(wanted) > EPSILON,
        };
        (0..substeps as u32).for_each(|_| mover.advance(left / substeps, TICK_SECS / substeps));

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

    /// A visitor at `pose` or on any floor within `depth` under it; or else at the nearest place where they fit.
    pub(super) fn place_near(&self, pose: Pose, depth: f64) -> Option<Motion> {
        const SEARCH_STEP: f64 = 0.1;
        if !self.is_walkable {
            return Some(Motion::at(pose, Gait::Fly));
        }
        let ways = [DVec3::X, DVec3::Z].map(|way| pose.slice4.lift(way));
        let ways = [DVec4::Y, ways[0], -ways[0], ways[1], -ways[1], pose.slice4.ana(), -pose.slice4.ana()];
        let offsets = (1..=30).flat_map(|steps| ways.map(|way| way * f64::from(steps) * SEARCH_STEP));
        [DVec4::ZERO].into_iter().chain(offsets).map(|offset| pose.point() + offset).find_map(|feet| {
            let ground = self.support(feet, depth);
            let feet = ground.as_ref().map_or(feet, |ground| feet.with_y(ground.level));
            let motion = Motion { grounded: ground.is_some(), ..Motion::at(pose.moved_to(feet), Gait::Walk) };
            self.deepest_overlap(feet).is_none_or(|gap| gap.width > -SKIN).then_some(motion)
        })
    }

    /// The highest ground from a step above the feet to `depth` below them.
    pub(super) fn support(&self, feet: DVec4, depth: f64) -> Option<Support> {
        let hip = self.body.step_height + SKIN;
        let min_normal_y = DVec2::from_angle((self.body.max_slope + 0.01).to_radians()).x;
        let legs = [DVec4::X, DVec4::Z, DVec4::W].into_iter().flat_map(|axis| [axis, -axis]).chain([DVec4::ZERO]);
        let probe = |leg: DVec4| {
            let from = feet + leg * self.body.radius / 2.0 + DVec4::Y * hip;
            let (distance, normal) = self.first_hit(Ray { from, way: DVec4::NEG_Y }, hip + depth)?;
            Some(Support { level: from.y - distance, is_steep: normal.y < min_normal_y })
        };
        legs.filter_map(probe).max_by(|a, b| a.level.total_cmp(&b.level))
    }

    /// The narrowest gap that the body has, less its skin, if that is no gap at all.
    fn deepest_overlap(&self, feet: DVec4) -> Option<Gap> {
        let near = self.near(feet, self.body.height + 2.0 * self.body.radius);
        let balls = sphere_heights(&self.body, self.body.step_height + 2.0 * SKIN);
        let gaps = near.flat_map(|solid| {
            balls.clone().map(|height| solid.gap_to_ball(feet + DVec4::Y * height, self.body.radius + SKIN))
        });
        gaps.filter(|gap| gap.width < -EPSILON).min_by(|a, b| a.width.total_cmp(&b.width))
    }
}

/// How far above the feet the middle of each ball is, for a column that begins so far above them.
pub(super) fn sphere_heights(body: &Body, bottom: f64) -> impl Iterator<Item = f64> + Clone + use<> {
    let lowest = bottom + body.radius;
    let span = (body.height - body.radius - lowest).max(0.0);
    let gaps = (span / body.radius).ceil().clamp(1.0, 16.0);
    (0..=gaps as u32).map(move |index| lowest + span * f64::from(index) / gaps)
}

struct CharacterMover<'a> {
    terrain: &'a Hyperterrain,
    feet: DVec4,
    /// None while they stand on something.
    rise_speed: Option<f64>,
    /// The direction that they may not be pushed in, or zero.
    locked_axis: DVec4,
    collided: bool,
}

impl CharacterMover<'_> {
    fn advance(&mut self, wish: DVec4, secs: f64) {
        let slid = self.depenetrate(self.feet + wish, EPSILON);
        self.collided |= slid != Some(self.feet + wish);
        if slid.and_then(|feet| self.move_vertically(feet, secs)).is_none() {
            self.collided = true;
            self.move_vertically(self.feet, secs);
        }
    }

    /// Puts them on the ground at a place, or takes them on through the air from it; unless that is a climb too steep.
    fn move_vertically(&mut self, feet: DVec4, secs: f64) -> Option<()> {
        let rise_metres = self.rise_speed.map(|speed| speed * secs);
        if let Some(ground) =
            self.terrain.support(feet, rise_metres.map_or(self.terrain.body.step_height, |rise_metres| -rise_metres))
        {
            let is_too_steep = ground.is_steep && ground.level > feet.y + EPSILON && feet != self.feet;
            self.feet = self.depenetrate(feet.with_y(ground.level), MIN_LEVEL_NORMAL).filter(|_| !is_too_steep)?;
            self.rise_speed = None;
            return Some(());
        }
        (self.feet, self.rise_speed) =
            match self.depenetrate(feet + DVec4::Y * rise_metres.unwrap_or(0.0), MIN_LEVEL_NORMAL) {
                Some(feet) => (feet, self.rise_speed.or(Some(0.0))),
                // It is a ceiling, or something that has come up between the legs.
                None => (feet, (rise_metres > Some(0.0)).then_some(0.0)),
            };
        Some(())
    }

    /// Where the body is pushed to from here, on the level, by all that it overlaps; none if it cannot be got out.
    fn depenetrate(&self, mut feet: DVec4, min_level_normal: f64) -> Option<DVec4> {
        let wanted = feet;
        let body = &self.terrain.body;
        for _ in 0..MAX_DEPENETRATIONS {
            let Some(Gap { width, normal }) = self.terrain.deepest_overlap(feet) else {
                return (feet.distance(wanted) <= body.radius).then_some(feet);
            };
            let way = Some(normal.with_y(0.0) - self.locked_axis * normal.dot(self.locked_axis))
                .filter(|way| way.length() > min_level_normal)?;
            feet += way * (EPSILON - width) / way.length_squared();
        }
        None
    }
}
