//! Turns a server's messages into commands for the client's runtime, and queues them so that the runtime is not
//! flooded. To do so, it keeps track of the other visitors and the flags.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use enfilade_assets::json;
use enfilade_messages::command::Command;
use enfilade_messages::company::Member;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::Change;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::RemoteUpdate;
use enfilade_messages::wire::{
    CloseReason, FromServer, MAX_CHAT_CHARS, MAX_NAME_CHARS, QuantisedPose, View, Welcome, tidy,
};

use super::SELF;

/// The most commands that may wait here, and the most visitors in the roster. Exceeding either closes the connection.
const MAX_WAITING: usize = 1 << 18;
/// The most commands that are sent to the runtime between two of its snapshots.
const MAX_SENT_PER_SNAPSHOT: usize = 2048;

#[derive(Default)]
pub(super) struct InboundQueue {
    waiting: VecDeque<Command>,
    /// How many commands have been sent to the runtime since its last snapshot.
    sent: usize,
    /// The other visitors in the room.
    roster: BTreeMap<VisitorId, RosterEntry>,
    /// The flags that the server last said were set.
    flags: BTreeSet<String>,
    /// The poses of the other visitors who are in view.
    view: View,
    /// Whether `view` has changed since it was last sent to the runtime.
    has_new_view: bool,
    /// Whether a view has been sent since the last snapshot. Only one is, since a stepped runtime may stand still for a
    /// long time and has no use for old views.
    has_sent_view: bool,
}

struct RosterEntry {
    name: Arc<str>,
    /// The layer that the visitor was in when they joined.
    space: SpaceId,
}

impl InboundQueue {
    pub(super) fn push(&mut self, command: Command) {
        self.waiting.push_back(command);
    }

    /// Queues an event for the runtime to emit.
    pub(super) fn announce(&mut self, event: Event) {
        self.push(Command::RemoteUpdate(RemoteUpdate::Event(Box::new(event))));
    }

    /// Queues the commands for one message. An error means that the connection must be closed.
    pub(super) fn handle_message(&mut self, message: FromServer, me: &Welcome) -> Result<(), CloseReason> {
        let local_id = |id: u32| if id == me.visitor { SELF } else { VisitorId(id) };
        match message {
            FromServer::Flags(flags) => {
                let before = std::mem::replace(&mut self.flags, flags.into_iter().collect());
                let changes = before.symmetric_difference(&self.flags);
                self.waiting.extend(changes.map(|name| Command::SetFlag(name.clone(), self.flags.contains(name))));
            }
            FromServer::Progress { unlocked, visited } => {
                self.push(Command::MergeProgress(SELF, progress(unlocked, &visited).into()))
            }
            FromServer::Joined { visitor, name, is_guide, layer } => {
                let name = Arc::<str>::from(tidy(&name, MAX_NAME_CHARS));
                let space = SpaceId::from(layer.as_str());
                self.roster.insert(VisitorId(visitor), RosterEntry { name: name.clone(), space: space.clone() });
                self.push(Command::RemoteUpdate(RemoteUpdate::Joined(
                    VisitorId(visitor),
                    Member::new(name, is_guide),
                    space,
                )));
            }
            FromServer::Left { visitor, layer } => {
                self.roster.remove(&VisitorId(visitor));
                self.push(Command::RemoteUpdate(RemoteUpdate::Left(VisitorId(visitor), layer.as_str().into())));
            }
            FromServer::Crowd(crowd) => {
                self.view.apply(crowd)?;
                self.has_new_view = true;
            }
            FromServer::Said { visitor, text } => {
                let roster_name = self.roster.get(&VisitorId(visitor)).map_or("", |entry| &entry.name);
                let name = tidy(if visitor == me.visitor { &me.name } else { roster_name }, MAX_NAME_CHARS);
                self.announce(Event::VisitorSaid {
                    visitor: local_id(visitor),
                    name,
                    text: tidy(&text, MAX_CHAT_CHARS),
                });
            }
            FromServer::Pointed { visitor, layer, at } => {
                self.announce(Event::VisitorPointed {
                    visitor: local_id(visitor),
                    space: layer.as_str().into(),
                    position: at,
                });
            }
            FromServer::Refused { reason, to, needs } => {
                let to = to.as_deref().map(SpaceId::from);
                let needs = needs.and_then(|needs| needs.try_into().ok());
                self.announce(Event::TravelRefused { visitor: SELF, to, reason, needs });
            }
            FromServer::Wears { visitor, avatar } => {
                let avatar = (!avatar.is_empty()).then(|| avatar.into());
                self.push(Command::RemoteUpdate(RemoteUpdate::Wears(VisitorId(visitor), avatar)));
            }
            FromServer::SceneChanges { layer, tick, is_whole, changes } => {
                // Changes are parsed one by one, so that a kind which only a newer server knows can be skipped.
                let changes: Vec<serde_json::Value> = serde_json::from_str(&changes).unwrap_or_default();
                let changes = changes.iter().filter_map(|change| with_local_ids(json::change(change)?, local_id));
                let space = layer.as_str().into();
                let changes = changes.collect();
                self.push(Command::RemoteUpdate(RemoteUpdate::SceneChanges { space, tick, is_whole, changes }));
            }
            FromServer::Happened(event) => {
                if let Ok(tree) = event.parse()
                    && let Some(mut event) = json::event(&tree)
                    && let Some(visitor) = event.object_event_visitor()
                {
                    *visitor = SELF;
                    self.announce(event);
                }
            }
            FromServer::Throttled => self.announce(Event::SessionThrottled),
            _ => {}
        }
        if self.waiting.len().max(self.roster.len()) >= MAX_WAITING {
            return Err(CloseReason::new(
                CloseReason::FLOODED,
                "the server has said more than this client can keep up with",
            ));
        }
        Ok(())
    }

    /// Removes all other visitors when the connection is lost. The server sends them again after a reconnection.
    pub(super) fn forget_peers(&mut self) {
        for (visitor, entry) in std::mem::take(&mut self.roster) {
            self.push(Command::RemoteUpdate(RemoteUpdate::Left(visitor, entry.space)));
        }
        self.view = View::default();
        self.has_new_view = true;
    }

    /// Allows more commands to be sent. This is called when the runtime publishes a snapshot, and so has emptied its
    /// own queue, and when a mark is echoed.
    pub(super) fn reset_send_budget(&mut self) {
        self.sent = 0;
        self.has_sent_view = false;
    }

    /// Sends the runtime as many waiting commands as the budget allows, and then the latest view.
    pub(super) fn deliver(&mut self, send: &mut dyn FnMut(Command) -> bool) {
        while self.sent < MAX_SENT_PER_SNAPSHOT && self.waiting.front().is_some_and(|command| send(command.clone())) {
            self.waiting.pop_front();
            self.sent += 1;
        }
        let crowd = || {
            Command::RemoteUpdate(RemoteUpdate::Crowd(self.view.spots().iter().map(QuantisedPose::figure).collect()))
        };
        if self.has_new_view && !self.has_sent_view && send(crowd()) {
            self.has_new_view = false;
            self.has_sent_view = true;
        }
    }
}

/// Converts the visitor ids in a server's change to the client's. Other kinds of change, such as which assets are
/// loaded, are the client's own business and are dropped.
fn with_local_ids(change: Change, local_id: impl Fn(u32) -> VisitorId) -> Option<Change> {
    match change {
        Change::Prop(id, Some(mut prop)) => {
            Arc::make_mut(&mut prop).holder = prop.holder.map(|holder| local_id(holder.0));
            Some(Change::Prop(id, Some(prop)))
        }
        Change::VisitorUi(_, visitor_ui) => Some(Change::VisitorUi(SELF, visitor_ui)),
        Change::Prop(..) | Change::ObjectState(..) | Change::Sound(..) => Some(change),
        _ => None,
    }
}

pub(super) fn progress(unlocked: Vec<(String, String)>, visited: &[String]) -> Saved {
    let unlocked = unlocked.into_iter().map(|(layer, key)| WaypointId { space: layer.as_str().into(), key }).collect();
    Saved::default().with_unlocked(unlocked).with_visited(visited.iter().map(|layer| layer.as_str().into()).collect())
}
