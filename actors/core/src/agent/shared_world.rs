//! The steps of a script that need a server: speaking, pointing and following a guide. Also lists the visitors in
//! sight.

use enfilade_messages::Result;
use enfilade_messages::company::Figure;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::yaw_of;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::visitor::{Intent, Look};
use serde::Serialize;

use super::{Agent, Driver, Outcome};
use crate::client::{FollowAction, Follower, Recipient};

/// Another visitor who is in sight, as a step's report lists them.
#[derive(Clone, Debug, Serialize)]
pub struct VisiblePeer {
    visitor: VisitorId,
    name: Option<String>,
    space: SpaceId,
    position: Vec<f64>,
    yaw: f64,
    mirror: bool,
}

impl<D: Driver> Agent<D> {
    /// Lists the visitors in sight, or returns `None` if there is no server.
    pub(super) fn others(&self) -> Option<Vec<VisiblePeer>> {
        self.stepper.driver.session()?;
        let snapshot = self.stepper.snapshot();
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

    /// Sends something to the room, and waits for the server. The step is refused if there is no server, or if it
    /// throttles the message.
    pub(super) async fn send_to_room(&mut self, recipient: Recipient) -> Result<Outcome> {
        let is_sent = self.stepper.driver.session().is_some_and(|session| session.deliver(recipient));
        let events_before = self.stepper.events.len();
        self.stepper.sync().await?;
        let is_throttled =
            self.stepper.events[events_before..].iter().any(|timed| timed.event == Event::SessionThrottled);
        Ok(Outcome::of(is_sent && !is_throttled))
    }

    pub(super) async fn follow_guide(&mut self, ticks: u64) -> Result<Outcome> {
        let follower = Follower::of_next_guide(&self.stepper.snapshot(), None);
        let Some(mut follower) = follower.filter(|_| self.stepper.driver.session().is_some()) else {
            return Ok(Outcome::Refused);
        };
        for _ in 0..ticks {
            let session = self.stepper.driver.session().expect("a driver keeps its session");
            let mut intent = Intent::default();
            match follower.lead(&self.stepper.snapshot()) {
                FollowAction::Lost => return Ok(Outcome::Failed),
                FollowAction::Stay => {}
                FollowAction::Teleport => _ = session.deliver(Recipient::of_teleport_to(follower.guide())),
                FollowAction::Walk { heading, is_urgent } => {
                    intent.forward =
                        self.body.speed * if is_urgent { session.status().welcome.run_factor } else { 1.0 };
                    intent.look = Some(Look { yaw: yaw_of(heading), pitch: 0.0 });
                }
            }
            self.steer(intent).await?;
        }
        Ok(Outcome::Done)
    }
}
