//! The steps that need a shared world.

use enfilade_actors::client::{FollowAction, Follower, Remote};
use enfilade_messages::Result;
use enfilade_messages::company::Figure;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::yaw_of;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::visitor::{Intent, Look};
use serde::Serialize;

use super::script_runner::{Outcome, ScriptRunner};

/// Somebody who is in sight.
#[derive(Serialize)]
pub(super) struct VisiblePeer {
    visitor: VisitorId,
    name: Option<String>,
    space: SpaceId,
    position: Vec<f64>,
    yaw: f64,
    mirror: bool,
}

impl ScriptRunner<'_> {
    pub(super) fn others(&self) -> Option<Vec<VisiblePeer>> {
        let snapshot = self.stepper.connection.as_ref().map(|_| self.stepper.snapshot())?;
        let describe = |Figure { visitor, is_mirror, space, pose, .. }| {
            let name = snapshot.company.name_of(visitor).map(str::to_owned);
            VisiblePeer {
                visitor,
                name,
                position: snapshot.coordinates(&space, pose.point()),
                space,
                yaw: pose.yaw,
                mirror: is_mirror,
            }
        };
        Some(snapshot.company.figures.iter().cloned().map(describe).collect())
    }

    /// Tells the room something, and waits to hear whether the server has let it.
    pub(super) fn send_to_room(&mut self, send: impl FnOnce(&Remote) -> bool) -> Result<Outcome> {
        let is_sent = self.stepper.connection.as_ref().is_some_and(|connection| send(&connection.remote));
        let events_before = self.stepper.events.len();
        self.stepper.sync()?;
        Ok(Outcome::of(
            is_sent && self.stepper.events[events_before..].iter().all(|timed| timed.event != Event::SessionThrottled),
        ))
    }

    pub(super) fn follow_guide(&mut self, ticks: u64) -> Result<Outcome> {
        let remote = self.stepper.connection.as_ref().map(|connection| connection.remote.clone());
        let Some((remote, mut follower)) = remote.zip(Follower::of_next_guide(&self.stepper.snapshot(), None)) else {
            return Ok(Outcome::Refused);
        };
        for _ in 0..ticks {
            let mut intent = Intent::default();
            match follower.lead(&self.stepper.snapshot()) {
                FollowAction::Lost => return Ok(Outcome::Failed),
                FollowAction::Stay => {}
                FollowAction::Teleport => _ = remote.go_to(follower.guide()),
                FollowAction::Walk { heading, is_urgent } => {
                    intent.forward = self.body.speed * if is_urgent { remote.status().welcome.run_factor } else { 1.0 };
                    intent.look = Some(Look { yaw: yaw_of(heading), pitch: 0.0 });
                }
            }
            self.steer(intent)?;
        }
        Ok(Outcome::Done)
    }
}
