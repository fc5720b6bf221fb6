//! One node's part in one room. It is a task that sessions, other nodes and the room's runtime all wake.

mod inbound;
mod peer_queries;
mod rounds;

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
use super::gateway_guests::GatewayGuests;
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
const MAX_WAITING: usize = 4096;

/// The way to a room's branch.
pub(in crate::server) struct RoomNode(flume::Sender<NodeRequest>);

pub(in crate::server) enum NodeRequest {
    /// What a server that is alone would tell its runtime.
    Command(Command),
    Dismiss(VisitorId),
    ActorStates(Option<VisitorId>, oneshot::Sender<Vec<Presence>>),
    Nodes(oneshot::Sender<Vec<Node>>),
    /// Ends the branch once it has given up its layers, and bequeathed their layer states. Its guests are left as they are, to
    /// be taken over when their clients come to another node.
    Retire(oneshot::Sender<()>),
}

/// A node, as an admin is shown it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::server) struct Node {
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
pub(super) struct Mailbox {
    fragments: flume::Sender<(NodeId, Fragment)>,
    sessions: AtomicUsize,
    world_revision: Arc<ArcSwap<WorldRevision>>,
}

impl Mailbox {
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
        let (sender, node_requests) = flume::bounded(MAX_WAITING);
        (Self(sender), node_requests)
    }

    pub(in crate::server) fn start(
        bridge: Arc<Bridge>,
        room_feed: Arc<RoomFeed>,
        terms: LeaseTerms,
        node_requests: flume::Receiver<NodeRequest>,
    ) -> tokio::task::JoinHandle<()> {
        let (sender, fragments) = flume::bounded(MAX_WAITING);
        let now = Instant::now();
        let mailbox = Arc::new(Mailbox {
            fragments: sender,
            sessions: 0.into(),
            world_revision: room_feed.world_revision.clone(),
        });
        bridge.enlist(&room_feed.room, &mailbox);
        let peers = Peers::new(bridge.node);
        let gateway_guests = GatewayGuests::new(bridge.node);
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
            gateway_guests,
            replicas,
            shared_state,
            peer_queries,
            notices,
            retirement,
            is_plan_stale: true,
            reviewed: now,
            swept: now,
        };
        tokio::spawn(room_node_task.run(node_requests, fragments))
    }

    /// Returns false, having done nothing, if too many are waiting.
    pub(in crate::server) fn send(&self, node_request: NodeRequest) -> bool {
        self.0.try_send(node_request).is_ok()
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
    mailbox: Arc<Mailbox>,
    peers: Peers,
    lease_manager: LeaseManager,
    /// This node's share of the plan.
    wanted: BTreeSet<SpaceId>,
    is_plan_stale: bool,
    layer_owner: LayerOwner,
    replica_publisher: ReplicaPublisher,
    gateway_guests: GatewayGuests,
    replicas: Replicas,
    shared_state: SharedState,
    peer_queries: PeerQueries,
    /// For this node's sessions, after the next scene.
    notices: Vec<Notice>,
    /// Whoever waits for the end, and is told by its being dropped.
    retirement: Option<oneshot::Sender<()>>,
    /// When the leases were last looked at, and when losses were last made up for.
    reviewed: Instant,
    swept: Instant,
}

impl RoomNodeTask {
    async fn run(
        mut self,
        node_requests: flume::Receiver<NodeRequest>,
        fragments: flume::Receiver<(NodeId, Fragment)>,
    ) {
        let link = self.room_feed.link.clone();
        let mut events = link.subscribe();
        let mut published = Box::pin(link.published());
        self.layer_owner.direct(self.lease_manager.owned_layers());
        while self.retirement.is_none() || !self.lease_manager.is_empty() {
            let is_ready = !self.layer_owner.is_behind();
            let (has_ticked, fragment, node_request) = tokio::select! {
                biased;
                outcome = &mut published => if outcome.is_ok() { (true, None, None) } else { return },
                Ok(fragment) = fragments.recv_async(), if is_ready => (false, Some(fragment), None),
                Ok(node_request) = node_requests.recv_async(), if is_ready => (false, None, Some(node_request)),
            };
            let now = Instant::now();
            // After a freeze, this must come before anything is done as an owner.
            self.review(has_ticked, now);
            if is_ready {
                fragment
                    .into_iter()
                    .chain(fragments.drain())
                    .for_each(|(from, fragment)| self.unpack(from, fragment, now));
                node_request
                    .into_iter()
                    .chain(node_requests.drain())
                    .for_each(|node_request| self.run_node_request(node_request, now));
            }
            if has_ticked {
                published.set(link.published());
                self.report(&mut events, now);
            }
            self.settle(now);
            if has_ticked {
                self.raise();
            }
            self.layer_owner.flush(&link);
            self.peers.flush(&self.bridge, &self.room_feed.room, now);
        }
    }
}
