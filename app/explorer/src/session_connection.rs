//! Gives the explorer a client's session as a [`Connection`].

use enfilade_core::Link;
use enfilade_core::agent::Session;
use enfilade_core::client::{FollowAction, Follower, Recipient};
use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::Snapshot;
use glam::DVec3;

use crate::{Connection, Heading, SessionStatus};

/// A [`Connection`] over a client's session, whichever transport that has.
pub struct SessionConnection<S> {
    session: S,
    /// The client's own runtime.
    link: Link,
    follower: Option<Follower>,
}

impl<S> SessionConnection<S> {
    /// Makes a connection that follows nobody.
    pub fn new(session: S, link: Link) -> Self {
        Self { session, link, follower: None }
    }
}

impl<S: Session> Connection for SessionConnection<S> {
    fn status(&self) -> SessionStatus {
        let status = self.session.status();
        SessionStatus {
            visitor: status.visitor(),
            name: status.welcome.name.clone(),
            is_guide: status.is_guide(),
            run_factor: status.welcome.run_factor,
            is_connected: status.is_connected,
            ended: status.ended.clone(),
        }
    }

    fn send(&self, command: Command) -> bool {
        self.session.deliver(Recipient::of_command(command, &self.session.status(), &self.link.snapshot()))
    }

    fn say(&self, text: &str) -> bool {
        self.session.deliver(Recipient::of_chat(text))
    }

    fn point(&self, space: &SpaceId, at: DVec3) {
        self.session.deliver(Recipient::of_pointer(space, at));
    }

    fn followed_guide(&self) -> Option<VisitorId> {
        self.follower.as_ref().map(Follower::guide)
    }

    fn follow_next_guide(&mut self, snapshot: &Snapshot) {
        self.follower = Follower::of_next_guide(snapshot, self.followed_guide());
    }

    fn stop_following(&mut self) {
        self.follower = None;
    }

    fn heading_to_guide(&mut self, snapshot: &Snapshot) -> Option<Heading> {
        let follower = self.follower.as_mut()?;
        match follower.lead(snapshot) {
            FollowAction::Stay => {}
            FollowAction::Teleport => _ = self.session.deliver(Recipient::of_teleport_to(follower.guide())),
            FollowAction::Lost => self.follower = None,
            FollowAction::Walk { heading, is_urgent } => return Some(Heading { direction: heading, is_urgent }),
        }
        None
    }
}
