//! The nodes that have a room open, this one among them: what waits to be said to each, and which layers each owns.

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
    owners: BTreeMap<SpaceId, (Term, NodeId)>,
}

#[derive(Default)]
struct Peer {
    channel: Channel,
    unsent: Vec<PeerMessage>,
    last_sent: Option<Instant>,
    layers: BTreeMap<SpaceId, Term>,
}

impl Peers {
    pub(super) fn new(own: NodeId) -> Self {
        Self { own, peers: [(own, Peer::default())].into(), owners: BTreeMap::new() }
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        Vec::from_iter(self.peers.keys().copied()).into_iter()
    }

    /// Says whether it is new.
    pub(super) fn add(&mut self, node: NodeId) -> bool {
        !self.peers.contains_key(&node) && self.peers.insert(node, Peer::default()).is_none()
    }

    pub(super) fn remove(&mut self, node: NodeId) {
        self.set_layers(node, BTreeMap::new());
        self.peers.remove(&node);
    }

    pub(super) fn send(&mut self, node: NodeId, message: PeerMessage) {
        self.peers.entry(node).and_modify(|peer| peer.unsent.push(message));
    }

    pub(super) fn broadcast(&mut self, message: &PeerMessage) {
        self.peers.values_mut().for_each(|peer| peer.unsent.push(message.clone()));
    }

    /// What this node has said to itself.
    pub(super) fn take_own(&mut self) -> Option<Batch<PeerMessage>> {
        let messages = std::mem::take(&mut self.peers.get_mut(&self.own)?.unsent);
        (!messages.is_empty()).then_some(Batch { is_full_state: false, messages })
    }

    /// A line with nothing to say still beats, so that the loss of its last fragment is noticed.
    pub(super) fn flush(&mut self, bridge: &Bridge, room: &str, now: Instant) {
        for (&node, peer) in self.peers.iter_mut().filter(|(node, _)| **node != self.own) {
            if !peer.unsent.is_empty() || peer.last_sent.is_none_or(|sent| now - sent >= HEARTBEAT_INTERVAL) {
                let fragments = peer.channel.pack(&std::mem::take(&mut peer.unsent));
                fragments.into_iter().for_each(|fragment| bridge.send(node, room, fragment));
                peer.last_sent = Some(now);
            }
        }
    }

    pub(super) fn unpack(&mut self, node: NodeId, fragment: Fragment) -> Option<Delivery<PeerMessage>> {
        let peer = self.peers.get_mut(&node)?;
        let delivery = peer.channel.unpack(fragment);
        if delivery.is_reset {
            peer.unsent.clear();
        }
        Some(delivery)
    }

    /// Of two that client input a layer, the one with the later term has it; the other has yet to say that it has stopped.
    pub(super) fn set_layers(&mut self, node: NodeId, layers: BTreeMap<SpaceId, Term>) {
        self.peers.entry(node).and_modify(|peer| peer.layers = layers);
        self.owners.clear();
        for (&node, peer) in &self.peers {
            for (layer, &term) in &peer.layers {
                let owner = self.owners.entry(layer.clone()).or_insert((term, node));
                *owner = (term, node).max(*owner);
            }
        }
    }

    pub(super) fn owner(&self, layer: &SpaceId) -> Option<NodeId> {
        self.owners.get(layer).map(|&(_, node)| node)
    }

    pub(super) fn owners(&self) -> &BTreeMap<SpaceId, (Term, NodeId)> {
        &self.owners
    }
}
