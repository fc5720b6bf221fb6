//! Where the explorer's snapshots come from and its commands go: a live runtime, or a recorded log.

use std::sync::Arc;

use enfilade_actors::client::Remote;
use enfilade_actors::{Events, Link};
use enfilade_messages::Problem;
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::event::Event;
use enfilade_messages::snapshot::Snapshot;

use super::log_player::LogPlayer;

pub(super) enum SnapshotSource {
    /// A running world. In a shared one, commands go through `remote`.
    Live {
        link: Link,
        events: Events,
        remote: Option<Remote>,
    },
    Recorded(Box<LogPlayer>),
}

impl SnapshotSource {
    pub(super) fn live(link: &Link, remote: Option<Remote>) -> Self {
        Self::Live { link: link.clone(), events: link.subscribe(), remote }
    }

    pub(super) fn link(&self) -> Option<&Link> {
        match self {
            Self::Live { link, .. } => Some(link),
            Self::Recorded(_) => None,
        }
    }

    pub(super) fn remote(&self) -> Option<&Remote> {
        match self {
            Self::Live { remote, .. } => remote.as_ref(),
            Self::Recorded(_) => None,
        }
    }

    /// Sends a command, and returns whether it was accepted. A log accepts none.
    pub(super) fn send(&self, command: Command) -> bool {
        match self.remote() {
            Some(remote) => remote.send(command),
            None => self.link().is_some_and(|link| link.send(command)),
        }
    }

    /// Sends the renderer's report, and returns whether it was accepted.
    pub(super) fn report(&mut self, report: FrameReport) -> bool {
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
    pub(super) fn advance(&mut self, secs: f64) -> (Vec<Event>, Arc<Snapshot>) {
        match self {
            Self::Live { link, events, .. } => (events.take().map(|timed| timed.event).collect(), link.snapshot()),
            Self::Recorded(player) => (Vec::new(), player.advance(secs)),
        }
    }

    pub(super) fn is_paused(&self) -> bool {
        match self {
            Self::Live { link, .. } => link.is_paused(),
            Self::Recorded(player) => !player.is_playing,
        }
    }

    pub(super) fn set_paused(&mut self, is_paused: bool) {
        match self {
            // A shared world cannot be paused.
            Self::Live { link, remote, .. } => link.set_paused(is_paused && remote.is_none()),
            Self::Recorded(player) => player.set_playing(!is_paused),
        }
    }

    /// Why there will be no more snapshots.
    pub(super) fn failure(&self) -> Option<&Problem> {
        match self {
            Self::Live { link, .. } => link.collapse(),
            Self::Recorded(player) => player.failure.as_ref(),
        }
    }
}
