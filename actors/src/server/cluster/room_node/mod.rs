//! One node's part in one room. It is a task that sessions, other nodes and the room's runtime all wake.

mod inbound;
mod peer_queries;
mod periodic;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use arc_swap::ArcSwap;
use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceId, VisitorId};
use peer_queries::PeerQueries;
use serde::Serialize;
use tokio::sync::oneshot;

use super::channel::Fragment;
use super::gateway::Gateway;
use super::layer_owner::LayerOwner;
use super::lease_manager::{LeaseManager, LeaseTerms};
use super::membership::RoomStatus;
use super::peers::Peers;
use super::replicas::{ReplicaPublisher, Replicas};
use super::shared_state::SharedState;
use super::{Bridge, NodeId};
use crate::server::room::WorldRevision;
use crate::server::room_feed::{Notice, Presence, RoomFeed};

/// How many node requests may wait, and how many fragments. Sessions then wait too; a fragment is lost, and its line is opened anew.
const MAX_QUEUED: usize = 4096;

/// The way to a room's branch.
pub(in crate::server) struct RoomNode(flume::Sender<NodeRequest>);

pub(in crate::server) enum NodeRequest {
    /// What a server that is alone would tell its runtime.
    Command(Command),
    Dismiss(VisitorId),
    Presences(Option<VisitorId>, oneshot::Sender<Vec<Presence>>),
    Nodes(oneshot::Sender<Vec<NodeStatus>>),
    /// Ends the branch once it has given up its layers, and bequeathed their layer states. Its guests are left as they are, to
    /// be taken over when their clients come to another node.
    Retire(oneshot::Sender<()>),
}

/// A node, as an admin is shown it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::server) struct NodeStatus {
    id: String,
    name: String,
    is_self: bool,
    is_draining: bool,
    /// Whether its world is unlike this node's.
    differs: bool,
    sessions: usize,
    layers: Vec<SpaceId>,
}

/// What the bridge knows of a branch.
pub(super) struct RoomMailbox {
    fragments: flume::Sender<(NodeId, Fragment)>,
    sessions: AtomicUsize,
    world_revision: Arc<ArcSwap<WorldRevision>>,
}

impl RoomMailbox {
    pub(super) fn deliver(&self, from: NodeId, fragment: Fragment) {
        _ = self.fragments.try_send((from, fragment));
    }

    pub(super) fn room_status(&self) -> RoomStatus {
        RoomStatus { sessions: self.sessions.load(Ordering::Relaxed), world: self.world_revision.load().digest }
    }
}

impl RoomNode {
    /// It does nothing until it is [started](Self::start).
    pub(in crate::server) fn new() -> (Self, flume::Receiver<NodeRequest>) {
        let (sender, requests) = flume::bounded(MAX_QUEUED);
        (Self(sender), requests)
    }

    pub(in crate::server) fn start(
        bridge: Arc<Bridge>,
        room_feed: Arc<RoomFeed>,
        terms: LeaseTerms,
        requests: flume::Receiver<NodeRequest>,
    ) -> tokio::task::JoinHandle<()> {
        let (sender, fragments) = flume::bounded(MAX_QUEUED);
        let now = Instant::now();
        let mailbox = Arc::new(RoomMailbox {
            fragments: sender,
            sessions: 0.into(),
            world_revision: room_feed.world_revision.clone(),
        });
        bridge.register(&room_feed.room, &mailbox);
        let peers = Peers::new(bridge.node);
        let gateway = Gateway::new(bridge.node);
        let (layer_owner, replica_publisher, replicas, shared_state, peer_queries, notices, wanted, retirement) =
            Default::default();
        let lease_manager = LeaseManager::new(&room_feed.room, terms);
        let room_node_task = RoomNodeTask {
            bridge,
            room_feed,
            mailbox,
            peers,
            lease_manager,
            wanted,
            layer_owner,
            replica_publisher,
            gateway,
            replicas,
            shared_state,
            peer_queries,
            notices,
            retirement,
            is_placement_stale: true,
            reviewed_at: now,
            reconciled_at: now,
        };
        tokio::spawn(room_node_task.run(requests, fragments))
    }

    /// Returns false, having done nothing, if too many are waiting.
    pub(in crate::server) fn send(&self, request: NodeRequest) -> bool {
        self.0.try_send(request).is_ok()
    }

    /// The default once the branch has ended.
    pub(in crate::server) async fn ask<T: Default>(
        &self,
        question: impl FnOnce(oneshot::Sender<T>) -> NodeRequest,
    ) -> T {
        let (reply, answer) = oneshot::channel();
        _ = self.0.send_async(question(reply)).await;
        answer.await.unwrap_or_default()
    }
}

struct RoomNodeTask {
    bridge: Arc<Bridge>,
    room_feed: Arc<RoomFeed>,
    mailbox: Arc<RoomMailbox>,
    peers: Peers,
    lease_manager: LeaseManager,
    /// This node's share of the plan.
    wanted: BTreeSet<SpaceId>,
    is_placement_stale: bool,
    layer_owner: LayerOwner,
    replica_publisher: ReplicaPublisher,
    gateway: Gateway,
    replicas: Replicas,
    shared_state: SharedState,
    peer_queries: PeerQueries,
    /// For this node's sessions, after the next scene.
    notices: Vec<Notice>,
    /// Whoever waits for the end, and is told by its being dropped.
    retirement: Option<oneshot::Sender<()>>,
    /// When the leases were last looked at, and when losses were last made up for.
    reviewed_at: Instant,
    reconciled_at: Instant,
}

impl RoomNodeTask {
    async fn run(mut self, requests: flume::Receiver<NodeRequest>, fragments: flume::Receiver<(NodeId, Fragment)>) {
        let link = self.room_feed.link.clone();
        let mut events = link.subscribe();
        let mut published = Box::pin(link.published());
        self.layer_owner.enqueue(self.lease_manager.take_ownership_command());
        while self.retirement.is_none() || !self.lease_manager.is_empty() {
            let is_ready = !self.layer_owner.is_behind();
            let (has_ticked, fragment, request) = tokio::select! {
                biased;
                outcome = &mut published => if outcome.is_ok() { (true, None, None) } else { return },
                Ok(fragment) = fragments.recv_async(), if is_ready => (false, Some(fragment), None),
                Ok(request) = requests.recv_async(), if is_ready => (false, None, Some(request)),
            };
            let now = Instant::now();
            // After a freeze, this must come before anything is done as an owner.
            self.review(has_ticked, now);
            if is_ready {
                fragment
                    .into_iter()
                    .chain(fragments.drain())
                    .for_each(|(from, fragment)| self.unpack(from, fragment, now));
                request.into_iter().chain(requests.drain()).for_each(|request| self.handle_request(request, now));
            }
            if has_ticked {
                published.set(link.published());
                self.report(&mut events, now);
            }
            self.drain_own_messages(now);
            if has_ticked {
                self.publish();
            }
            self.layer_owner.flush(&link);
            self.peers.flush(&self.bridge, &self.room_feed.room, now);
        }
    }
}
