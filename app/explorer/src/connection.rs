//! The explorer's view of a session with a server.

use enfilade_messages::Problem;
use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::Snapshot;
use glam::DVec3;

/// A guest's connection to a shared world. No method waits for the server.
pub trait Connection {
    /// The session's current state.
    fn status(&self) -> SessionStatus;

    /// Sends a command to the server or to the local runtime. Returns false for one that a guest may not give.
    fn send(&self, command: Command) -> bool;

    /// Sends a line of chat, and returns whether it was queued.
    fn say(&self, text: &str) -> bool;

    /// Points at something, for the whole room to look at.
    fn point(&self, space: &SpaceId, at: DVec3);

    /// The guide who is being followed.
    fn followed_guide(&self) -> Option<VisitorId>;

    /// Follows the room's next guide, or nobody after the last.
    fn follow_next_guide(&mut self, snapshot: &Snapshot);

    /// Stops following a guide.
    fn stop_following(&mut self);

    /// The way to walk in this frame, to keep up with the guide who is being followed.
    fn heading_to_guide(&mut self, snapshot: &Snapshot) -> Option<Heading>;
}

/// The state of a session.
#[derive(Clone, Debug)]
pub struct SessionStatus {
    /// The id that everybody else has for the visitor.
    pub visitor: VisitorId,
    /// The name that the others see.
    pub name: String,
    /// Whether the visitor is a guide.
    pub is_guide: bool,
    /// How many times faster than walking speed the visitor may move.
    pub run_factor: f64,
    /// Whether the server is connected.
    pub is_connected: bool,
    /// Why the session ended, if it has.
    pub ended: Option<Problem>,
}

/// The way that a follower is to walk.
#[derive(Clone, Copy, Debug)]
pub struct Heading {
    /// A unit vector in the visitor's space.
    pub direction: DVec3,
    /// Whether the guide is so far ahead that it is worth running.
    pub is_urgent: bool,
}
