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

/// How near the visitor must come to a point to have arrived.
const ARRIVAL_METRES: f64 = 0.15;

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

    /// Walks straight at a point, until the visitor reaches it, changes space or runs out of ticks. Once they are
    /// within [`ARRIVAL_METRES`], they go on only for as long as they get nearer.
    pub(super) async fn walk_to(&mut self, point: DVec4, ticks_left: &mut u64) -> Result<Outcome> {
        let mut last_distance = f64::INFINITY;
        let mut events_read = self.stepper.events.len();
        loop {
            let pose = self.motion_and_place().0.pose;
            let offset = pose.slice4.slice_from_space(DVec3::ZERO).matrix * (point - pose.point()).with_y(0.0);
            let distance = offset.length();
            let is_over = *ticks_left == 0 || distance < 0.001 || last_distance - distance < 0.001;
            let is_near = distance <= ARRIVAL_METRES;
            if is_near && is_over {
                return Ok(Outcome::Arrived);
            }
            if *ticks_left == 0 {
                return Ok(Outcome::Timeout);
            }
            last_distance = distance;
            *ticks_left -= 1;
            // The last step is shortened, so that it does not overshoot.
            let speed = self.body.speed.min(distance / TICK_SECS);
            let offset_in_slice = offset.truncate();
            let forward = speed * (offset_in_slice.length() / distance);
            let ana = speed * (offset.w / distance);
            let look = (forward > 1e-6).then_some(Look { yaw: yaw_of(offset_in_slice), pitch: 0.0 });
            self.steer(Intent::default().with_forward(forward).with_ana(ana).with_look(look)).await?;
            let new_events = &self.stepper.events[events_read..];
            events_read = self.stepper.events.len();
            if new_events.iter().any(|timed| matches!(timed.event, Event::SpaceChanged { .. })) {
                return Ok(Outcome::Crossed);
            }
        }
    }

    /// Follows a route at the visitor's own W, and then goes straight to `last_w`. Returns the outcome and the route's
    /// length.
    ///
    /// This needs no [`RouteFollower`](crate::RouteFollower), which keeps a walker's progress between frames and
    /// detects a stall, because a script awaits each corner in turn and gives up only when its ticks run out.
    pub(super) async fn follow(
        &mut self,
        route: &[DVec3],
        last_w: f64,
        timeout_ticks: Option<u64>,
    ) -> Result<(Outcome, Option<f64>)> {
        let start = self.motion_and_place().0.pose.point();
        let last = route.last().filter(|_| last_w != start.w).map(|end| end.extend(last_w));
        let route = Vec::from_iter(route.iter().map(|corner| corner.extend(start.w)).chain(last));
        let length: f64 = std::iter::once(&start).chain(&route).zip(&route).map(|(from, to)| from.distance(*to)).sum();
        let mut ticks_left = timeout_ticks.unwrap_or(ticks_in(20.0 + 2.0 * length / self.body.speed));
        for &corner in &route {
            let outcome = self.walk_to(corner, &mut ticks_left).await?;
            if outcome != Outcome::Arrived {
                return Ok((outcome, Some(length)));
            }
        }
        Ok((Outcome::Arrived, Some(length)))
    }
}
