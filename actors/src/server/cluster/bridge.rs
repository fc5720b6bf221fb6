//! The node's one connection to its cluster. It sends heartbeats, tracks the other nodes and their rooms by theirs, and
//! carries each room's messages to and from the broker.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Instant;

use arc_swap::ArcSwap;
use axum::body::Bytes;
use enfilade_messages::wire::{MAX_NAME_CHARS, tidy};
use enfilade_messages::{Code, Problem, Result};
use futures_util::{Stream, StreamExt};
use serde::{Deserialize, Serialize};
use tokio::time::MissedTickBehavior;

use super::channel::Fragment;
use super::membership::{Heartbeat, Membership};
use super::room_node::RoomMailbox;
use super::{Broker, HEARTBEAT_INTERVAL, NodeId, connect, digest};
use crate::server::{ServerOptions, off_thread};

/// A node's link to the broker, shared by all of its rooms.
pub(in crate::server) struct Bridge {
    pub(super) node: NodeId,
    pub(super) broker: Box<dyn Broker>,
    pub(super) membership: ArcSwap<Membership>,
    name: String,
    is_draining: AtomicBool,
    /// The open rooms, by name. A room's entry goes dead when its task ends.
    rooms: ArcSwap<BTreeMap<String, Weak<RoomMailbox>>>,
}

/// What travels through the broker, paired with the sender's id.
#[derive(Serialize, Deserialize)]
enum Message {
    #[serde(rename = "Hail")]
    Heartbeat(Heartbeat),
    /// Part of a batch for the named room.
    #[serde(rename = "Parcel")]
    Fragment(String, Fragment),
}

impl Bridge {
    /// Connects to the cluster and starts the bridge's task. Returns `None` for a server that is not in a cluster.
    pub(in crate::server) async fn start(options: &ServerOptions) -> Result<Option<Arc<Self>>> {
        let Some(url) = &options.cluster else { return Ok(None) };
        let store = options.store.clone();
        let unshared =
            || Problem::new(Code::Usage, "the nodes of a cluster must share a store; give --store a MongoDB URL");
        // The store's identity names the cluster, so nodes meet only if they share a store.
        let cluster = digest(&off_thread(move || store.fence().ok_or_else(unshared)?.identity()).await?);
        let node = NodeId(RandomState::new().hash_one(Instant::now()));
        let name = Some(tidy(&options.node_name, 2 * MAX_NAME_CHARS)).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| format!("node-{:04x}", node.0 as u16));
        let (broker, messages) = connect(url, &cluster, node).await?;
        let heartbeat = Heartbeat { name: name.clone(), ..Heartbeat::default() };
        let membership = ArcSwap::from_pointee(Membership::new(node, heartbeat, Instant::now()));
        let bridge =
            Arc::new(Self { node, broker, membership, name, is_draining: false.into(), rooms: ArcSwap::default() });
        tokio::spawn(Self::run(Arc::downgrade(&bridge), messages));
        Ok(Some(bridge))
    }

    /// Sends heartbeats and receives messages until the bridge is dropped.
    async fn run(bridge: Weak<Self>, mut messages: impl Stream<Item = Bytes> + Unpin) {
        let mut heartbeats = tokio::time::interval(HEARTBEAT_INTERVAL);
        heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            // The timer has priority, so that a flood of messages cannot make this node look dead.
            let message = tokio::select! {
                biased;
                _ = heartbeats.tick() => None,
                Some(message) = messages.next() => Some(message),
            };
            let Some(bridge) = bridge.upgrade() else { return };
            match message.map(|bytes| postcard::from_bytes(&bytes)) {
                None => bridge.send_heartbeat(),
                Some(Ok((from, message))) => bridge.receive(from, message),
                Some(Err(error)) => tracing::debug!("a message from NATS made no sense: {error}"),
            }
        }
    }

    fn receive(&self, from: NodeId, message: Message) {
        match message {
            Message::Heartbeat(heartbeat) => {
                // Only this task writes the membership, so no update is lost between the load and the store.
                let mut membership = Membership::clone(&self.membership.load());
                let is_news = membership.record(from, heartbeat, Instant::now());
                self.membership.store(membership.into());
                // A new node or room is answered at once, so that it need not wait an interval to learn of this node.
                if is_news && from != self.node {
                    self.send_heartbeat();
                }
            }
            Message::Fragment(room, fragment) => {
                if let Some(mailbox) = self.rooms.load().get(&room).and_then(Weak::upgrade) {
                    mailbox.deliver(from, fragment);
                }
            }
        }
    }

    fn send_heartbeat(&self) {
        let rooms = self.rooms.load();
        let rooms = rooms.iter().filter_map(|(room, mailbox)| Some((room.clone(), mailbox.upgrade()?.room_status())));
        let heartbeat = Heartbeat { name: self.name.clone(), is_draining: self.is_draining(), rooms: rooms.collect() };
        self.post(None, Message::Heartbeat(heartbeat));
    }

    fn post(&self, to: Option<NodeId>, message: Message) {
        self.broker.post(to, postcard::to_stdvec(&(self.node, message)).expect("it is plain data"));
    }

    pub(super) fn send(&self, to: NodeId, room: &str, fragment: Fragment) {
        self.post(Some(to), Message::Fragment(room.to_owned(), fragment));
    }

    /// Routes a room's fragments to `mailbox` until that is dropped, and announces the room to the cluster.
    pub(super) fn register(&self, room: &str, mailbox: &Arc<RoomMailbox>) {
        self.rooms.rcu(|rooms| {
            let mut rooms = BTreeMap::clone(rooms);
            rooms.retain(|_, mailbox| mailbox.strong_count() > 0);
            rooms.insert(room.to_owned(), Arc::downgrade(mailbox));
            rooms
        });
        self.send_heartbeat();
    }

    pub(in crate::server) fn is_draining(&self) -> bool {
        self.is_draining.load(Ordering::Relaxed)
    }

    pub(in crate::server) fn set_draining(&self, is_draining: bool) {
        self.is_draining.store(is_draining, Ordering::Relaxed);
        self.send_heartbeat();
    }

    pub(in crate::server) fn is_cut_off(&self) -> bool {
        self.membership.load().is_cut_off(Instant::now())
    }

    /// The rooms that anybody is in, on any node.
    pub(in crate::server) fn busy_rooms(&self) -> Vec<String> {
        let membership = self.membership.load();
        let rooms = membership.nodes().flat_map(|(_, heartbeat)| &heartbeat.rooms);
        rooms.filter(|(_, status)| status.sessions > 0).map(|(room, _)| room.clone()).collect()
    }

    /// The hashes of the worlds that the nodes have for a room.
    pub(in crate::server) fn worlds_of(&self, room: &str) -> BTreeSet<u64> {
        self.membership.load().nodes().filter_map(|(_, heartbeat)| Some(heartbeat.rooms.get(room)?.world)).collect()
    }

    /// How many bytes have come from NATS, and how many have gone to it.
    pub(in crate::server) fn traffic(&self) -> [u64; 2] {
        self.broker.traffic()
    }
}
