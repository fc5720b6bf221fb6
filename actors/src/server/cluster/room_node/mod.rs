//! The task that plays this node's part in one room, as both an owner and a gateway, and the handle that sends it
//! requests.
//!
//! It wakes for each tick of the room's runtime, each message from another node and each request from a session.
//! [`RoomNodeTask::run`] gives the order of its work.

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
use super::flag_reconciler::FlagReconciler;
use super::gateway::Gateway;
use super::layer_owner::LayerOwner;
use super::lease_manager::LeaseManager;
use super::membership::RoomStatus;
use super::peers::Peers;
use super::replicas::{ReplicaPublisher, Replicas};
use super::shared_state::SharedState;
use super::{Bridge, NodeId};
use crate::server::progress::LeaseTerms;
use crate::server::room::WorldRevision;
use crate::server::room_feed::{Notice, Presence, RoomFeed};

/// How many requests may be queued, and how many fragments. Beyond that a session waits, and a fragment is dropped,
/// which resets its channel.
const MAX_QUEUED: usize = 4096;

/// The handle to a room's [`RoomNodeTask`].
pub(in crate::server) struct RoomNode(flume::Sender<NodeRequest>);

/// A request to a room's task. The method of [`RoomNode`] that sends each one explains it.
pub(in crate::server) enum NodeRequest {
    Command(Command),
    Dismiss(VisitorId),
    Presences(Option<VisitorId>, oneshot::Sender<Vec<Presence>>),
    Nodes(oneshot::Sender<Vec<NodeStatus>>),
    Retire(oneshot::Sender<()>),
}

/// A node, as the API shows it to an admin.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::server) struct NodeStatus {
    id: String,
    name: String,
    is_self: bool,
    is_draining: bool,
    /// Whether the node's world differs from this node's.
    differs: bool,
    sessions: usize,
    layers: Vec<SpaceId>,
}

/// The part of a room's task that the bridge uses: to deliver fragments, and to describe the room in heartbeats.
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
    /// Makes a handle and its queue. Requests wait there until the queue is passed to [`Self::start`].
    pub(in crate::server) fn new(_: &Bridge) -> (Self, flume::Receiver<NodeRequest>) {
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
        let lease_manager = LeaseManager::new(&room_feed.room, terms);
        let room_node_task = RoomNodeTask {
            bridge,
            room_feed,
            mailbox,
            peers,
            lease_manager,
            wanted: BTreeSet::new(),
            layer_owner: LayerOwner::default(),
            replica_publisher: ReplicaPublisher::default(),
            gateway,
            replicas: Replicas::default(),
            shared_state: SharedState::default(),
            flag_reconciler: FlagReconciler::default(),
            peer_queries: PeerQueries::default(),
            notices: Vec::new(),
            retirement: None,
            is_placement_stale: true,
            reviewed_at: now,
            reconciled_at: now,
        };
        tokio::spawn(room_node_task.run(requests, fragments))
    }

    /// Queues a command that a single server would send straight to its runtime. Returns false if the queue is full.
    pub(in crate::server) fn send_command(&self, command: Command) -> bool {
        self.send(NodeRequest::Command(command))
    }

    /// Ends a visitor's session, on whichever node has it. Returns false if the queue is full.
    pub(in crate::server) fn dismiss(&self, visitor: VisitorId) -> bool {
        self.send(NodeRequest::Dismiss(visitor))
    }

    /// Asks all nodes where one visitor is, or all are.
    pub(in crate::server) async fn presences(&self, only: Option<VisitorId>) -> Vec<Presence> {
        self.ask(|reply| NodeRequest::Presences(only, reply)).await
    }

    pub(in crate::server) async fn nodes(&self) -> Vec<NodeStatus> {
        self.ask(NodeRequest::Nodes).await
    }

    /// Ends the task once it has released its layers and handed off their states. Its guests are left as they are, to
    /// be taken over when their clients connect to another node.
    pub(in crate::server) async fn retire(&self) {
        self.ask(NodeRequest::Retire).await;
    }

    /// Queues a request. Returns false, having done nothing, if the queue is full.
    fn send(&self, request: NodeRequest) -> bool {
        self.0.try_send(request).is_ok()
    }

    /// Sends a request and waits for its reply. Returns the default if the task ends without replying.
    async fn ask<T: Default>(&self, question: impl FnOnce(oneshot::Sender<T>) -> NodeRequest) -> T {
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
    /// The layers that the placement assigns to this node.
    wanted: BTreeSet<SpaceId>,
    is_placement_stale: bool,
    layer_owner: LayerOwner,
    replica_publisher: ReplicaPublisher,
    gateway: Gateway,
    replicas: Replicas,
    shared_state: SharedState,
    flag_reconciler: FlagReconciler,
    peer_queries: PeerQueries,
    /// Notices for this node's sessions, which are published after the next interest index.
    notices: Vec<Notice>,
    /// Set while the task is retiring. It is dropped when the task ends, which wakes the requester.
    retirement: Option<oneshot::Sender<()>>,
    /// When the leases were last reviewed.
    reviewed_at: Instant,
    /// When the task last reconciled its state with the runtime's.
    reconciled_at: Instant,
}

impl RoomNodeTask {
    async fn run(mut self, requests: flume::Receiver<NodeRequest>, fragments: flume::Receiver<(NodeId, Fragment)>) {
        let link = self.room_feed.link.clone();
        let mut events = link.subscribe();
        let mut published = Box::pin(link.published());
        // The runtime starts by owning no layers.
        self.layer_owner.enqueue(self.lease_manager.take_ownership_command());
        while self.retirement.is_none() || !self.lease_manager.is_empty() {
            // While the runtime's queue is full, only ticks are handled. That passes the backpressure on.
            let is_ready = !self.layer_owner.is_behind();
            let mut has_ticked = false;
            let mut first_fragment = None;
            let mut first_request = None;
            tokio::select! {
                biased;
                outcome = &mut published => match outcome {
                    Ok(()) => has_ticked = true,
                    Err(_) => return,
                },
                Ok(fragment) = fragments.recv_async(), if is_ready => first_fragment = Some(fragment),
                Ok(request) = requests.recv_async(), if is_ready => first_request = Some(request),
            }
            let now = Instant::now();
            // The process may have been frozen for longer than a lease, so the leases are checked before anything is
            // done as an owner.
            self.review(has_ticked, now);
            if is_ready {
                for (from, fragment) in first_fragment.into_iter().chain(fragments.drain()) {
                    self.unpack(from, fragment, now);
                }
                for request in first_request.into_iter().chain(requests.drain()) {
                    self.handle_request(request, now);
                }
            }
            if has_ticked {
                published.set(link.published());
                self.report(&mut events, now);
            }
            // What this node reported to itself is applied before publishing, so its own guests see this very tick.
            self.drain_own_messages(now);
            if has_ticked {
                self.publish();
            }
            // The steps above only queued their output, which now goes to the runtime, and to each peer as one batch.
            self.layer_owner.flush(&link);
            self.peers.flush(&self.bridge, &self.room_feed.room, now);
        }
    }
}
