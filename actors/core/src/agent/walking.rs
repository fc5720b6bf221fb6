//! The steps of a script that move the visitor: for some ticks, straight at a point, or along a route.

use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::yaw_of;
use enfilade_messages::visitor::{Intent, Look};
use enfilade_messages::{Result, TICK_SECS, ticks_in};
use glam::{DVec3, DVec4};

use super::script::Move;
use super::{Agent, Driver, Outcome};
use crate::client::SELF;
use crate::{Navigator, RouteFollower};

/// How near the visitor must come to a point to have arrived.
const ARRIVAL_METRES: f64 = 0.15;
/// Coming this much nearer to a corner counts as progress.
const MIN_PROGRESS_METRES: f64 = 0.001;
/// A route is planned again after this many ticks with no progress.
const STALL_TICKS: u64 = 30;
/// The most routes that one step plans.
const MAX_ROUTES: u32 = 8;

impl<D: Driver> Agent<D> {
    /// Makes one move step with this intent.
    pub(super) async fn steer(&mut self, intent: Intent) -> Result<()> {
        self.stepper.send(Command::Steer(SELF, intent));
        self.stepper.tick_until_moved().await?;
        self.has_collided |= self.motion_and_place().0.collided;
        Ok(())
    }

    pub(super) async fn move_for_ticks(&mut self, Move { forward, right, ana, turn, ticks }: Move) -> Result<()> {
        for _ in 0..ticks.unwrap_or(1) {
            let pose = self.motion_and_place().0.pose;
            let look = (turn != 0.0).then_some(Look { yaw: pose.yaw + turn * TICK_SECS, pitch: pose.pitch });
            self.steer(Intent::default().with_forward(forward).with_right(right).with_ana(ana).with_look(look)).await?;
        }
        Ok(())
    }

    /// Walks straight at a point, until the visitor reaches it, changes space or runs out of ticks.
    pub(super) async fn walk_to(&mut self, point: DVec4, mut ticks_left: u64) -> Result<Outcome> {
        let outcome = self.follow(vec![point], &mut ticks_left, u64::MAX).await?;
        Ok(outcome.unwrap_or(Outcome::Timeout))
    }

    /// Walks to a goal by a route, which is planned again if the visitor gets stuck on it. Returns the outcome and the
    /// first route's length.
    pub(super) async fn go_to(
        &mut self,
        navigator: &Navigator,
        goal: DVec4,
        has_height: bool,
        timeout_ticks: Option<u64>,
    ) -> Result<(Outcome, Option<f64>)> {
        // A route keeps to the visitor's own W, and then goes straight to the goal's.
        let route_from = |start: DVec4| {
            let corners = navigator.route(start.truncate(), goal.truncate(), has_height)?;
            let last = corners.last().filter(|_| goal.w != start.w).map(|end| end.extend(goal.w));
            Some(Vec::from_iter(corners.iter().map(|corner| corner.extend(start.w)).chain(last)))
        };
        let start = self.motion_and_place().0.pose.point();
        let Some(mut route) = route_from(start) else { return Ok((Outcome::Unreachable, None)) };
        let length: f64 = std::iter::once(&start).chain(&route).zip(&route).map(|(from, to)| from.distance(*to)).sum();
        let mut ticks_left = timeout_ticks.unwrap_or(ticks_in(20.0 + 2.0 * length / self.body.speed));
        let mut routes_left = MAX_ROUTES;
        loop {
            routes_left -= 1;
            let stall_ticks = if routes_left == 0 { u64::MAX } else { STALL_TICKS };
            if let Some(outcome) = self.follow(route, &mut ticks_left, stall_ticks).await? {
                return Ok((outcome, Some(length)));
            }
            match route_from(self.motion_and_place().0.pose.point()) {
                Some(next) => route = next,
                None => return Ok((Outcome::Unreachable, Some(length))),
            }
        }
    }

    /// Walks straight at each corner in turn. Within [`ARRIVAL_METRES`] of one, the visitor goes on only for as long as
    /// they get nearer. Returns `None` if they get no nearer to a corner for `stall_ticks`.
    async fn follow(&mut self, corners: Vec<DVec4>, ticks_left: &mut u64, stall_ticks: u64) -> Result<Option<Outcome>> {
        let mut route = RouteFollower::new(corners, MIN_PROGRESS_METRES);
        let mut events_read = self.stepper.events.len();
        let mut tick = 0;
        while let Some(&corner) = route.corners().front() {
            let pose = self.motion_and_place().0.pose;
            let offset = pose.slice4.slice_from_space(DVec3::ZERO).matrix * (corner - pose.point()).with_y(0.0);
            let distance = offset.length();
            route.record_distance(distance);
            let stalled_ticks = route.stalled_ticks(tick);
            let is_over = *ticks_left == 0 || distance < MIN_PROGRESS_METRES || stalled_ticks > 0;
            if distance <= ARRIVAL_METRES && is_over {
                route.pass(1);
                continue;
            }
            if *ticks_left == 0 {
                return Ok(Some(Outcome::Timeout));
            }
            if stalled_ticks >= stall_ticks {
                return Ok(None);
            }
            tick += 1;
            *ticks_left -= 1;
            self.steer(intent_towards(offset, self.body.speed)).await?;
            let new_events = &self.stepper.events[events_read..];
            events_read = self.stepper.events.len();
            if new_events.iter().any(|timed| matches!(timed.event, Event::SpaceChanged { .. })) {
                return Ok(Some(Outcome::Crossed));
            }
        }
        Ok(Some(Outcome::Arrived))
    }
}

/// The intent that walks along `offset`, which is in the visitor's slice, for one tick and without overshooting.
fn intent_towards(offset: DVec4, max_speed: f64) -> Intent {
    let distance = offset.length();
    let speed = max_speed.min(distance / TICK_SECS);
    let offset_in_slice = offset.truncate();
    let forward = speed * (offset_in_slice.length() / distance);
    let ana = speed * (offset.w / distance);
    let look = (forward > 1e-6).then_some(Look { yaw: yaw_of(offset_in_slice), pitch: 0.0 });
    Intent::default().with_forward(forward).with_ana(ana).with_look(look)
}
