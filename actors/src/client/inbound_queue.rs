//! Turns what a server says into commands for a client's runtime, and lets them in no faster than it takes them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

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
use crate::Link;

/// How many commands may wait here, and how many of them are let into the runtime's queue between two snapshots.
const MAX_WAITING: usize = 1 << 18;
const MAX_SENT_PER_SNAPSHOT: usize = 2048;

#[derive(Default)]
pub(super) struct InboundQueue {
    waiting: VecDeque<Command>,
    sent: usize,
    /// Everybody else's name, and the layer that they were in when they came.
    roster: BTreeMap<VisitorId, (Arc<str>, SpaceId)>,
    flags: BTreeSet<String>,
    view: View,
    has_new_view: bool,
    /// A stepped runtime may stand still for a long time, and would have no use for a queue of crowds.
    has_sent_view: bool,
}

impl InboundQueue {
    pub(super) fn push(&mut self, command: Command) {
        self.waiting.push_back(command);
    }

    pub(super) fn announce(&mut self, event: Event) {
        self.push(Command::Hear(RemoteUpdate::Event(Box::new(event))));
    }

    pub(super) fn handle_message(&mut self, message: FromServer, me: &Welcome) -> Result<(), CloseReason> {
        let local_id = |id: u32| if id == me.visitor { SELF } else { VisitorId(id) };
        match message {
            FromServer::Flags(flags) => {
                let before = std::mem::replace(&mut self.flags, flags.into_iter().collect());
                let changes = before.symmetric_difference(&self.flags);
                self.waiting.extend(changes.map(|name| Command::SetFlag(name.clone(), self.flags.contains(name))));
            }
            FromServer::Progress { unlocked, visited } => {
                self.push(Command::Credit(SELF, progress(unlocked, &visited).into()))
            }
            FromServer::Joined { visitor, name, is_guide, layer } => {
                let name = Arc::<str>::from(tidy(&name, MAX_NAME_CHARS));
                let space = SpaceId::from(layer.as_str());
                self.roster.insert(VisitorId(visitor), (name.clone(), space.clone()));
                self.push(Command::Hear(RemoteUpdate::Joined(VisitorId(visitor), Member::new(name, is_guide), space)));
            }
            FromServer::Left { visitor, layer } => {
                self.roster.remove(&VisitorId(visitor));
                self.push(Command::Hear(RemoteUpdate::Left(VisitorId(visitor), layer.as_str().into())));
            }
            FromServer::Crowd(crowd) => {
                self.view.apply(crowd)?;
                self.has_new_view = true;
            }
            FromServer::Said { visitor, text } => {
                let theirs = self.roster.get(&VisitorId(visitor)).map_or("", |(name, _)| name);
                let name = tidy(if visitor == me.visitor { &me.name } else { theirs }, MAX_NAME_CHARS);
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
                self.push(Command::Hear(RemoteUpdate::Wears(
                    VisitorId(visitor),
                    (!avatar.is_empty()).then(|| avatar.into()),
                )));
            }
            FromServer::SceneChanges { layer, tick, is_whole, changes } => {
                // One that a later server has and this client does not know is passed over.
                let changes: Vec<serde_json::Value> = serde_json::from_str(&changes).unwrap_or_default();
                let changes = changes
                    .into_iter()
                    .filter_map(|change| with_local_ids(serde_json::from_value(change).ok()?, local_id));
                let space = layer.as_str().into();
                let changes = changes.collect();
                self.push(Command::Hear(RemoteUpdate::SceneChanges { space, tick, is_whole, changes }));
            }
            FromServer::Happened(event) => {
                if let Ok(mut event) = serde_json::from_str::<Event>(&event)
                    && let Some(visitor) = event.furnished_for()
                {
                    *visitor = SELF;
                    self.announce(event);
                }
            }
            FromServer::Throttled => self.announce(Event::SessionThrottled),
            _ => {}
        }
        match self.waiting.len().max(self.roster.len()) {
            ..MAX_WAITING => Ok(()),
            _ => Err(CloseReason::new(
                CloseReason::FLOODED,
                "the server has said more than this client can keep up with",
            )),
        }
    }

    /// Nothing is known of anybody until the server is heard from again.
    pub(super) fn forget_peers(&mut self) {
        let roster = std::mem::take(&mut self.roster).into_iter();
        self.waiting.extend(roster.map(|(visitor, (_, space))| Command::Hear(RemoteUpdate::Left(visitor, space))));
        self.view = View::default();
        self.has_new_view = true;
    }

    /// The runtime has published, and so has emptied its queue.
    pub(super) fn reset_send_budget(&mut self) {
        self.sent = 0;
        self.has_sent_view = false;
    }

    pub(super) fn deliver(&mut self, link: &Link) {
        while self.sent < MAX_SENT_PER_SNAPSHOT
            && self.waiting.front().is_some_and(|command| link.send(command.clone()))
        {
            self.waiting.pop_front();
            self.sent += 1;
        }
        let crowd =
            || Command::Hear(RemoteUpdate::Crowd(self.view.spots().iter().map(QuantisedPose::figure).collect()));
        if self.has_new_view && !self.has_sent_view && link.send(crowd()) {
            self.has_new_view = false;
            self.has_sent_view = true;
        }
    }
}

/// A server's change, in a client's names for visitors. What is loaded is for the client alone to say.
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
