//! Connects a room's sessions to its simulation. This publishes the latest interest index to them, with notices of
//! events such as chat, and takes their commands to the runtime or, in a cluster, to the node's task for the room.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arc_swap::ArcSwap;
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::company::Member;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::{CloseReason, FromServer, UPDATES_PER_SECOND};
use serde::{Deserialize, Serialize};
use tokio::sync::{broadcast, watch};
use tokio::task::JoinHandle;

use super::RoomServices;
use super::cluster::RoomNode;
use super::interest_index::{InterestIndex, VisibilityCache, VisibleLayers, poses_of};
use super::progress::LeaseTerms;
use super::room::WorldRevision;
use crate::Link;

/// Sessions are split into this many groups, and each tick wakes one, so that a tick never waits behind all of them.
const SESSION_GROUPS: usize = (TICKS_PER_SECOND / UPDATES_PER_SECOND) as usize;
/// A session that falls further behind than this many notices misses the oldest.
const MAX_NOTICES: usize = 4096;

pub(super) struct RoomFeed {
    pub room_services: Arc<RoomServices>,
    pub room: String,
    pub link: Link,
    /// `None` unless the server is in a cluster.
    pub room_node: Option<RoomNode>,
    pub world_revision: Arc<ArcSwap<WorldRevision>>,
    pub interest_index: ArcSwap<InterestIndex>,
    pub notices: broadcast::Sender<Arc<Notice>>,
    wakeups: [watch::Sender<()>; SESSION_GROUPS],
    publish_count: AtomicUsize,
}

/// An event for sessions that no snapshot shows.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Notice {
    ToAll(FromServer),
    To(VisitorId, FromServer),
    /// The runtime has reached a mark, which has a session's number in its high half and the client's own number in its
    /// low half.
    Marked(VisitorId, u64),
    /// The cluster ends the visitor's session.
    End(VisitorId, CloseReason),
}

/// Who and where a guest is, for an admin or for a guest who follows a guide.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Presence {
    pub id: VisitorId,
    pub member: Member,
    pub layer: SpaceId,
    pub pose: Pose,
    pub unlocked: BTreeSet<WaypointId>,
}

impl RoomFeed {
    /// Returns the feed, and the task that publishes to it.
    pub(super) fn open(
        room_services: Arc<RoomServices>,
        room: String,
        link: Link,
        world_revision: Arc<ArcSwap<WorldRevision>>,
        terms: LeaseTerms,
    ) -> (Arc<Self>, JoinHandle<()>) {
        let interest_index =
            InterestIndex::new(link.snapshot(), world_revision.load_full(), Vec::new(), VisibleLayers::default(), None);
        let interest_index = ArcSwap::from_pointee(interest_index);
        let notices = broadcast::Sender::new(MAX_NOTICES);
        let (room_node, requests) = room_services.bridge.as_ref().map(|bridge| RoomNode::new(bridge)).unzip();
        let room_feed = Arc::new(Self {
            room_services,
            room,
            link,
            room_node,
            world_revision,
            interest_index,
            notices,
            wakeups: Default::default(),
            publish_count: AtomicUsize::new(0),
        });
        let task = match room_feed.room_services.bridge.clone().zip(requests) {
            Some((bridge, requests)) => RoomNode::start(bridge, room_feed.clone(), terms, requests),
            None => tokio::spawn(room_feed.clone().follow_runtime()),
        };
        (room_feed, task)
    }

    /// Publishes each of the runtime's snapshots, on a server that is not in a cluster.
    async fn follow_runtime(self: Arc<Self>) {
        let mut events = self.link.subscribe();
        let mut visibility_cache = VisibilityCache::default();
        while self.link.published().await.is_ok() {
            let events = Vec::from_iter(events.take().map(|timed| timed.event));
            let snapshot = self.link.snapshot();
            for event in &events {
                self.room_services.metrics.count_event(event);
            }
            let poses = snapshot.visitors.iter().flat_map(poses_of).collect();
            let visible_layers = visibility_cache.visible_layers(&snapshot);
            let interest_index =
                InterestIndex::new(snapshot, self.world_revision.load_full(), poses, visible_layers, None);
            self.publish(interest_index, events.into_iter().filter_map(Notice::of));
        }
    }

    /// Publishes an interest index and then its notices, and wakes the next group of sessions. The order matters: a
    /// session that has read a notice must find an index at least as new.
    pub(super) fn publish(&self, interest_index: InterestIndex, notices: impl Iterator<Item = Notice>) {
        self.interest_index.store(Arc::new(interest_index));
        for notice in notices {
            _ = self.notices.send(Arc::new(notice));
        }
        self.wakeups[self.publish_count.fetch_add(1, Ordering::Relaxed) % SESSION_GROUPS].send_replace(());
    }

    /// A receiver that changes whenever it is this session's turn to send updates.
    pub(super) fn wakeup(&self, session: u32) -> watch::Receiver<()> {
        self.wakeups[session as usize % SESSION_GROUPS].subscribe()
    }

    /// Sends a command about a guest. Like [`Link::send`], it returns false if the queue is full.
    pub(super) fn send(&self, command: Command) -> bool {
        match &self.room_node {
            Some(room_node) => room_node.send_command(command),
            None => self.link.send(command),
        }
    }

    /// Where one guest is, or all are, in order of id.
    pub(super) async fn presences(&self, only: Option<VisitorId>) -> Vec<Presence> {
        if let Some(room_node) = &self.room_node {
            return room_node.presences(only).await;
        }
        let snapshot = self.link.snapshot();
        let guests = snapshot.company.roster.iter().filter(|(id, _)| only.is_none_or(|only| only == **id));
        guests.filter_map(|(&id, member)| Some(Presence::of(snapshot.visitor(id)?, member))).collect()
    }
}

impl Presence {
    pub(super) fn of(view: &VisitorView, member: &Member) -> Self {
        let layer = view.space.id.clone();
        let unlocked = view.standing.unlocked.clone();
        Self { id: view.id, member: member.clone(), layer, pose: view.current.pose, unlocked }
    }
}

impl Notice {
    /// The notice for an event, if any client is to be told of it.
    pub(super) fn of(event: Event) -> Option<Self> {
        Some(match event {
            Event::VisitorMarked { visitor, mark } => Self::Marked(visitor, mark),
            Event::VisitorSaid { visitor, text, .. } => Self::ToAll(FromServer::Said { visitor: visitor.0, text }),
            Event::VisitorPointed { visitor, space, position } => {
                Self::ToAll(FromServer::Pointed { visitor: visitor.0, layer: space.to_string(), at: position })
            }
            Event::TravelRefused { visitor, to, reason, needs } => {
                let to = to.map(|to| to.to_string());
                let needs = needs.map(String::from);
                Self::To(visitor, FromServer::Refused { reason, to, needs })
            }
            mut other => {
                let visitor = *other.object_event_visitor()?;
                Self::To(visitor, FromServer::Happened(serde_json::to_string(&other).ok()?))
            }
        })
    }

    pub(super) fn addressee(&self) -> Option<VisitorId> {
        match *self {
            Self::ToAll(_) => None,
            Self::To(visitor, _) | Self::Marked(visitor, _) | Self::End(visitor, _) => Some(visitor),
        }
    }
}
