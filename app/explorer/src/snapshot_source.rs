//! Where the explorer's snapshots come from and its commands go: a live runtime, or a recorded log.

use std::sync::Arc;

use enfilade_core::{Events, Link};
use enfilade_messages::Problem;
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::event::Event;
use enfilade_messages::id::VisitorId;
use enfilade_messages::snapshot::Snapshot;

use crate::world::Origin;
use crate::{Connection, LogPlayer};

/// Where the snapshots come from.
pub enum SnapshotSource {
    /// A running world. In a shared one, commands go through `remote`.
    Live {
        /// The local runtime.
        link: Link,
        /// A subscription to that runtime's events.
        events: Events,
        /// The connection to the server, if the world is shared.
        remote: Option<Box<dyn Connection>>,
    },
    /// A log that is being played.
    Recorded(Box<LogPlayer>),
}

impl SnapshotSource {
    /// Subscribes to a runtime's events, and makes it the source.
    pub fn live(link: &Link, remote: Option<Box<dyn Connection>>) -> Self {
        Self::Live { link: link.clone(), events: link.subscribe(), remote }
    }

    pub(crate) fn origin(&self) -> Origin {
        match self {
            Self::Live { remote: None, .. } => Origin::Local,
            Self::Live { .. } => Origin::Shared,
            Self::Recorded(_) => Origin::Log,
        }
    }

    pub(crate) fn link(&self) -> Option<&Link> {
        match self {
            Self::Live { link, .. } => Some(link),
            Self::Recorded(_) => None,
        }
    }

    pub(crate) fn remote(&self) -> Option<&dyn Connection> {
        match self {
            Self::Live { remote, .. } => remote.as_deref(),
            Self::Recorded(_) => None,
        }
    }

    pub(crate) fn remote_mut(&mut self) -> Option<&mut Box<dyn Connection>> {
        match self {
            Self::Live { remote, .. } => remote.as_mut(),
            Self::Recorded(_) => None,
        }
    }

    /// The guide who is being followed in a shared world.
    pub(crate) fn followed_guide(&self) -> Option<VisitorId> {
        self.remote()?.followed_guide()
    }

    /// Sends a command, and returns whether it was accepted. A log accepts none.
    pub(crate) fn send(&self, command: Command) -> bool {
        match self.remote() {
            Some(remote) => remote.send(command),
            None => self.link().is_some_and(|link| link.send(command)),
        }
    }

    /// Sends the renderer's report, and returns whether it was accepted.
    pub(crate) fn report(&mut self, report: FrameReport) -> bool {
        match self {
            Self::Live { link, .. } => link.send(Command::Report(report)),
            Self::Recorded(player) => {
                player.want(report.wanted);
                true
            }
        }
    }

    /// Returns the events since the last call and the snapshot to draw, which is taken second so that it shows their
    /// effects. `secs` is the time since the last call.
    pub(crate) fn advance(&mut self, secs: f64) -> (Vec<Event>, Arc<Snapshot>) {
        match self {
            Self::Live { link, events, .. } => (events.take().map(|timed| timed.event).collect(), link.snapshot()),
            Self::Recorded(player) => (Vec::new(), player.advance(secs)),
        }
    }

    pub(crate) fn is_paused(&self) -> bool {
        match self {
            Self::Live { link, .. } => link.is_paused(),
            Self::Recorded(player) => !player.is_playing,
        }
    }

    pub(crate) fn set_paused(&mut self, is_paused: bool) {
        match self {
            // A shared world cannot be paused.
            Self::Live { link, remote, .. } => link.set_paused(is_paused && remote.is_none()),
            Self::Recorded(player) => player.set_playing(!is_paused),
        }
    }

    /// Why there will be no more snapshots.
    pub(crate) fn failure(&self) -> Option<&Problem> {
        match self {
            Self::Live { link, .. } => link.collapse(),
            Self::Recorded(player) => player.failure.as_ref(),
        }
    }
}
