//! The nodes that have a room open, including this one. This queues messages for each, sends them in batches, and works
//! out which node owns each layer.

use std::collections::BTreeMap;
use std::time::Instant;

use enfilade_messages::id::SpaceId;

use super::channel::{Batch, Channel, Delivery, Fragment};
use super::messages::PeerMessage;
use super::{Bridge, HEARTBEAT_INTERVAL, NodeId};
use crate::Term;

pub(super) struct Peers {
    pub own: NodeId,
    peers: BTreeMap<NodeId, Peer>,
    /// Each layer's owner, derived from what the peers have announced.
    owners: BTreeMap<SpaceId, Ownership>,
}

/// Ordered by fencing token first, so the greater of two is the more recent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ownership {
    pub term: Term,
    pub node: NodeId,
}

#[derive(Default)]
struct Peer {
    channel: Channel,
    unsent: Vec<PeerMessage>,
    last_sent: Option<Instant>,
    /// The layers that the peer last said that it owns.
    layers: BTreeMap<SpaceId, Term>,
}

impl Peers {
    pub(super) fn new(own: NodeId) -> Self {
        Self { own, peers: [(own, Peer::default())].into(), owners: BTreeMap::new() }
    }

    /// Iterates over a copy of the ids, so that the caller may add and remove peers meanwhile.
    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        Vec::from_iter(self.peers.keys().copied()).into_iter()
    }

    /// Adds a node, and returns whether it is new.
    pub(super) fn add(&mut self, node: NodeId) -> bool {
        let is_new = !self.peers.contains_key(&node);
        if is_new {
            self.peers.insert(node, Peer::default());
        }
        is_new
    }

    pub(super) fn remove(&mut self, node: NodeId) {
        self.set_layers(node, BTreeMap::new());
        self.peers.remove(&node);
    }

    /// Queues a message for a node. A message for an unknown node is dropped.
    pub(super) fn send(&mut self, node: NodeId, message: PeerMessage) {
        if let Some(peer) = self.peers.get_mut(&node) {
            peer.unsent.push(message);
        }
    }

    /// Queues a message for every node, including this one.
    pub(super) fn broadcast(&mut self, message: &PeerMessage) {
        for peer in self.peers.values_mut() {
            peer.unsent.push(message.clone());
        }
    }

    /// Takes the messages that this node has sent to itself, which never go through the broker.
    pub(super) fn take_own(&mut self) -> Option<Batch<PeerMessage>> {
        let messages = std::mem::take(&mut self.peers.get_mut(&self.own)?.unsent);
        (!messages.is_empty()).then_some(Batch { is_full_state: false, messages })
    }

    /// Sends each other node its queued messages as one batch.
    pub(super) fn flush(&mut self, bridge: &Bridge, room: &str, now: Instant) {
        for (&node, peer) in self.peers.iter_mut().filter(|(node, _)| **node != self.own) {
            // An idle channel still sends an empty batch at each interval, so that the loss of its last fragment shows
            // as a gap.
            if !peer.unsent.is_empty() || peer.last_sent.is_none_or(|sent| now - sent >= HEARTBEAT_INTERVAL) {
                for fragment in peer.channel.pack(&std::mem::take(&mut peer.unsent)) {
                    bridge.send(node, room, fragment);
                }
                peer.last_sent = Some(now);
            }
        }
    }

    /// Feeds a fragment to a node's channel. Returns `None` if the node is not a peer.
    pub(super) fn unpack(&mut self, node: NodeId, fragment: Fragment) -> Option<Delivery<PeerMessage>> {
        let peer = self.peers.get_mut(&node)?;
        let delivery = peer.channel.unpack(fragment);
        if delivery.is_reset {
            // The queued deltas are void, since the caller now sends the full state.
            peer.unsent.clear();
        }
        Some(delivery)
    }

    /// Records which layers a node says that it owns, and works out every layer's owner again.
    pub(super) fn set_layers(&mut self, node: NodeId, layers: BTreeMap<SpaceId, Term>) {
        if let Some(peer) = self.peers.get_mut(&node) {
            peer.layers = layers;
        }
        self.owners.clear();
        for (&node, peer) in &self.peers {
            for (layer, &term) in &peer.layers {
                // If two nodes claim a layer, the later fencing token wins. The other node has yet to announce that it
                // has stopped.
                let claim = Ownership { term, node };
                let owner = self.owners.entry(layer.clone()).or_insert(claim);
                *owner = claim.max(*owner);
            }
        }
    }

    pub(super) fn owner(&self, layer: &SpaceId) -> Option<NodeId> {
        self.owners.get(layer).map(|owner| owner.node)
    }

    pub(super) fn owners(&self) -> &BTreeMap<SpaceId, Ownership> {
        &self.owners
    }
}
