//! The recurring work of a node's task for one room: it reviews the live nodes and its leases, reports each tick to the
//! gateways, repairs what a restart has lost, and publishes the interest index to its sessions.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use enfilade_core::Output;
use enfilade_messages::protocol::{NestedCbor, NodeCommand, NodeEvent};
use enfilade_messages::snapshot::Snapshot;

use super::RoomNodeTask;
use crate::Events;
use crate::server::cluster::flag_reconciler::FlagRepair;
use crate::server::cluster::messages::PeerMessage;
use crate::server::cluster::placement::assign_layers;
use crate::server::cluster::{HEARTBEAT_INTERVAL, NodeId};
use crate::server::interest_index::{ClusterView, InterestIndex};
use crate::server::room_feed::Notice;
use crate::server::sessions::cut_off;

/// The longest that the task acts without checking its leases. A lease's safety margin is much longer.
const MAX_REVIEW_GAP: Duration = Duration::from_millis(50);

impl RoomNodeTask {
    /// Updates the set of peers, the layers that this node should own, and the layers that it holds leases for.
    pub(super) fn review(&mut self, has_ticked: bool, now: Instant) {
        if !has_ticked && now - self.reviewed_at < MAX_REVIEW_GAP {
            return;
        }
        let since = std::mem::replace(&mut self.reviewed_at, now);
        self.update_peers();
        if std::mem::take(&mut self.is_placement_stale) {
            let world_revision = self.room_feed.world_revision.load();
            let layers = Vec::from_iter(world_revision.world_source.atlas.layers().iter().map(|layer| &layer.key));
            let mut nodes = self.candidates();
            if nodes.is_empty() {
                // When every node is draining, the layers must still be owned by somebody.
                nodes = self.peers.nodes().collect();
            }
            let placement = assign_layers(&self.room_feed.room, &layers, nodes, |layer| self.peers.owner(layer));
            let own = placement.into_iter().filter(|(_, node)| *node == self.peers.own && self.retirement.is_none());
            self.wanted = own.map(|(layer, _)| layer.clone()).collect();
        }
        if self.lease_manager.review(&self.wanted, &*self.bridge.broker, since..now) {
            self.layer_owner.enqueue(self.lease_manager.take_ownership_command());
            self.peers.broadcast(&PeerMessage::Owning(self.lease_manager.owned()));
        }
    }

    /// Makes the peers match the live nodes that have this room open.
    fn update_peers(&mut self) {
        let membership = self.bridge.membership.load();
        let others = membership.nodes().filter(|(_, heartbeat)| heartbeat.rooms.contains_key(&self.room_feed.room));
        let present = BTreeSet::from_iter(others.map(|(node, _)| node).chain([self.peers.own]));
        for node in self.peers.nodes().filter(|node| !present.contains(node)) {
            // The node has died or closed the room. Its guests leave, and the guests that it simulated are detached.
            self.forget_peer_state(node);
            self.layer_owner.evict_unconfirmed();
            self.replica_publisher.forget(node);
            self.gateway.detach_from(node);
            self.peers.remove(node);
        }
        for node in present {
            if self.peers.add(node) {
                self.send_full_state(node);
            }
        }
    }

    /// The nodes that may be assigned layers: those that have this room open, and are not draining or retiring.
    fn candidates(&self) -> Vec<NodeId> {
        let membership = self.bridge.membership.load();
        let others = membership.nodes().filter(|(node, heartbeat)| {
            *node != self.peers.own && !heartbeat.is_draining && heartbeat.rooms.contains_key(&self.room_feed.room)
        });
        let own = (self.retirement.is_none() && !self.bridge.is_draining()).then_some(self.peers.own);
        others.map(|(node, _)| node).chain(own).collect()
    }

    /// Sends the results of a tick to the gateways: first the events, then the guests' views, then the replicas.
    pub(super) fn report(&mut self, events: &mut Events, now: Instant) {
        for output in events.take_outputs() {
            match output {
                Output::ToNode(node_event) => self.handle_node_event(node_event),
                Output::Event(timed) => {
                    self.room_feed.room_services.metrics.count_event(&timed.event);
                    if let Some(notice) = Notice::of(timed.event) {
                        self.layer_owner.notify(notice, &mut self.peers);
                    }
                }
            }
        }
        let snapshot = self.room_feed.link.snapshot();
        self.layer_owner.report(&snapshot, &self.lease_manager, &mut self.peers, now);
        self.replica_publisher.publish(&snapshot, &self.lease_manager, &mut self.peers);
        if now - self.reconciled_at >= HEARTBEAT_INTERVAL {
            self.reconciled_at = now;
            self.reconcile(&snapshot, now);
        }
    }

    fn handle_node_event(&mut self, node_event: NodeEvent) {
        match node_event {
            NodeEvent::Attached(visitor, attachment) => self.layer_owner.note_attached(visitor, attachment),
            NodeEvent::Redirected(visitor, redirect) => self.layer_owner.redirect(visitor, &redirect, &mut self.peers),
            NodeEvent::Disowned(layer, layer_state) => {
                self.lease_manager.note_released(&layer);
                // The next owner is not known yet, so every node gets the handoff.
                if let Some(layer_state) = layer_state {
                    self.peers.broadcast(&PeerMessage::LayerHandoff(layer, NestedCbor::new(&*layer_state)));
                }
            }
            NodeEvent::Flag(name, is_set) => self.announce_flag(name, is_set),
        }
    }

    /// Tells every node, including this one, of a change that this node's runtime has made.
    fn announce_flag(&mut self, name: String, is_set: bool) {
        self.peers.broadcast(&PeerMessage::Flag(name, self.shared_state.hybrid_time(self.peers.own), is_set));
    }

    /// Repairs what the runtime may have lost in a restart, and notices changes that nothing announces to this task.
    fn reconcile(&mut self, snapshot: &Snapshot, now: Instant) {
        // A node may have begun to drain, or an edit may have changed the layers.
        self.is_placement_stale = true;
        self.layer_owner.enqueue(self.lease_manager.take_ownership_command());
        self.layer_owner.reconcile(snapshot, &mut self.peers, now);
        for repair in self.flag_reconciler.check(&self.shared_state, &snapshot.flags) {
            match repair {
                FlagRepair::Apply { name, is_set } => self.layer_owner.enqueue(NodeCommand::Flag(name, is_set)),
                FlagRepair::Announce { name } => self.announce_flag(name, true),
            }
        }
        if self.bridge.is_cut_off() {
            for visitor in Vec::from_iter(self.gateway.ids()) {
                self.end_session(visitor, cut_off());
            }
        }
    }

    /// Attaches pending guests and applies this node's messages to itself, until neither gives rise to more.
    pub(super) fn drain_own_messages(&mut self, now: Instant) {
        loop {
            let world_revision = self.room_feed.world_revision.load();
            self.gateway.attach_pending(&world_revision.world_source.atlas, &mut self.peers, now);
            let Some(batch) = self.peers.take_own() else { break };
            self.receive_batch(self.peers.own, batch, now);
        }
        self.peer_queries.finish_ready(now);
    }

    /// Publishes an interest index of this node's own guests and what they can see, and then the queued notices.
    pub(super) fn publish(&mut self) {
        self.mailbox.sessions.store(self.gateway.ids().len(), Ordering::Relaxed);
        if self.replicas.watch_from(self.gateway.layers()) {
            self.peers.broadcast(&PeerMessage::Watching(self.replicas.watched.clone()));
        }
        let local = self.room_feed.link.snapshot();
        let (roster, layers) = self.shared_state.roster_and_layers();
        let Some(realm) = &local.realm else { return };
        // The local runtime simulates only the layers that it owns, so the sessions' snapshot is assembled from the
        // gateway's views, the replicas and the shared state.
        let mut snapshot = Snapshot::default();
        snapshot.tick = local.tick;
        snapshot.flags = self.shared_state.flags().clone();
        snapshot.scene_states = self
            .replicas
            .scene_states(&self.peers)
            .map(|(layer, scene_state)| (realm.key(layer), scene_state))
            .collect();
        snapshot.visitors = self.gateway.views();
        snapshot.company.roster = roster;
        let poses = self.replicas.poses(&self.room_feed.interest_index.load().poses, &layers, &self.peers);
        let terms = self.peers.owners().iter().map(|(layer, owner)| (layer.clone(), owner.term)).collect();
        let world_revision = self.room_feed.world_revision.load_full();
        let visible_layers = self.replicas.visible_layers.clone();
        let interest_index = InterestIndex::new(
            Arc::new(snapshot),
            world_revision,
            poses,
            visible_layers,
            Some(ClusterView { layers, terms }),
        );
        self.room_feed.publish(interest_index, self.notices.drain(..));
    }
}
