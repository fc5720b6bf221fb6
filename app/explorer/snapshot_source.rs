//! Where the explorer's snapshots come from: a runtime, or a log.

use std::sync::Arc;

use enfilade_actors::client::Remote;
use enfilade_actors::{Events, Link};
use enfilade_messages::Problem;
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::event::Event;
use enfilade_messages::snapshot::Snapshot;

use super::log_player::LogPlayer;

pub(super) enum SnapshotSource {
    /// In a shared world, commands go by way of its remote.
    Live(Link, Events, Option<Remote>),
    Recorded(Box<LogPlayer>),
}

impl SnapshotSource {
    pub(super) fn link(&self) -> Option<&Link> {
        match self {
            Self::Live(link, ..) => Some(link),
            Self::Recorded(_) => None,
        }
    }

    pub(super) fn remote(&self) -> Option<&Remote> {
        match self {
            Self::Live(.., remote) => remote.as_ref(),
            Self::Recorded(_) => None,
        }
    }

    /// Whether the command was taken. A log takes none.
    pub(super) fn send(&self, command: Command) -> bool {
        match self.remote() {
            Some(remote) => remote.send(command),
            None => self.link().is_some_and(|link| link.send(command)),
        }
    }

    /// Whether the report was taken.
    pub(super) fn report(&mut self, report: FrameReport) -> bool {
        match self {
            Self::Live(link, ..) => link.send(Command::Report(report)),
            Self::Recorded(player) => {
                player.want(report.wanted);
                true
            }
        }
    }

    /// The snapshot to draw once so many more seconds have gone by, and the events since the last, which it shows.
    pub(super) fn advance(&mut self, secs: f64) -> (Vec<Event>, Arc<Snapshot>) {
        match self {
            Self::Live(link, events, _) => (events.take().map(|timed| timed.event).collect(), link.snapshot()),
            Self::Recorded(player) => (Vec::new(), player.advance(secs)),
        }
    }

    pub(super) fn is_paused(&self) -> bool {
        match self {
            Self::Live(link, ..) => link.is_paused(),
            Self::Recorded(player) => !player.is_playing,
        }
    }

    pub(super) fn set_paused(&mut self, is_paused: bool) {
        match self {
            // A shared world stops for nobody.
            Self::Live(link, _, remote) => link.set_paused(is_paused && remote.is_none()),
            Self::Recorded(player) => player.set_playing(!is_paused),
        }
    }

    /// Why there will be no more snapshots.
    pub(super) fn failure(&self) -> Option<&Problem> {
        match self {
            Self::Live(link, ..) => link.collapse(),
            Self::Recorded(player) => player.failure.as_ref(),
        }
    }
}
