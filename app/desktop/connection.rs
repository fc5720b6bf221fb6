//! Gives the explorer a client's session as a [`Connection`].

use enfilade_actors::client::Remote;
use enfilade_core::client::{FollowAction, Follower};
use enfilade_explorer::{Connection, Heading, SessionStatus};
use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::Snapshot;
use glam::DVec3;

pub(super) struct RemoteConnection {
    remote: Remote,
    follower: Option<Follower>,
}

impl RemoteConnection {
    pub(super) fn new(remote: Remote) -> Self {
        Self { remote, follower: None }
    }
}

impl Connection for RemoteConnection {
    fn status(&self) -> SessionStatus {
        let status = self.remote.status();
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
        self.remote.send(command)
    }

    fn say(&self, text: &str) -> bool {
        self.remote.say(text)
    }

    fn point(&self, space: &SpaceId, at: DVec3) {
        self.remote.point(space, at);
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
            FollowAction::Teleport => _ = self.remote.go_to(follower.guide()),
            FollowAction::Lost => self.follower = None,
            FollowAction::Walk { heading, is_urgent } => return Some(Heading { direction: heading, is_urgent }),
        }
        None
    }
}
