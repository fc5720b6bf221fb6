//! Takes the visitor to the space and the viewpoint that a link names.

use enfilade_explorer::{Explorer, ME};
use enfilade_messages::command::Command;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Bookmark, Request};
use serde::Deserialize;

use super::runtime::Runtime;

/// A request to travel is answered within this many ticks, even by a distant server.
const ANSWER_TICKS: u64 = 60;

#[derive(Deserialize)]
pub(super) struct Start {
    space: SpaceId,
    pose: Option<Pose>,
    /// The tick at which the visitor asked to travel there.
    #[serde(skip)]
    asked_at: Option<u64>,
}

impl Start {
    /// A bookmark at the viewpoint, with which its space is the first to load.
    pub(super) fn bookmark(&self) -> Option<Bookmark> {
        Some(Bookmark::new(self.space.clone(), None, self.pose.filter(|pose| pose.is_plausible())?))
    }

    /// Sends the next command that is needed. Returns true once the visitor has arrived, or has been refused.
    pub(super) fn advance(&mut self, explorer: &mut Explorer, runtime: &Runtime) -> bool {
        let snapshot = explorer.snapshot();
        let Some(visitor) = snapshot.visitor(ME) else { return false };
        if visitor.space.id == self.space {
            match self.bookmark().map(|bookmark| bookmark.pose) {
                Some(pose) if runtime.guest.is_some() => explorer.walk_to_viewpoint(pose),
                Some(pose) if pose.position != visitor.arrival.position => runtime.send(Command::Teleport(ME, pose)),
                _ => {}
            }
            return true;
        }
        let Some(asked_at) = self.asked_at else {
            self.asked_at = Some(snapshot.tick);
            runtime.send(Command::Travel(ME, Request::Layer(self.space.clone())));
            return false;
        };
        visitor.standing.waiting.is_none() && snapshot.tick > asked_at + ANSWER_TICKS
    }
}
