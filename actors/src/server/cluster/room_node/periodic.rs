//! What a branch does unasked, each time that it wakes or its runtime ticks.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use enfilade_messages::event::Event;
use enfilade_messages::protocol::{NestedCbor, NodeCommand, NodeEvent};
use enfilade_messages::snapshot::Snapshot;

use super::RoomNodeTask;
use crate::Events;
use crate::server::cluster::messages::PeerMessage;
use crate::server::cluster::placement::assign_layers;
use crate::server::cluster::{HEARTBEAT_INTERVAL, NodeId};
use crate::server::interest_index::{ClusterView, InterestIndex};
use crate::server::room_feed::Notice;
use crate::server::sessions::cut_off;

/// The longest that anything is done without a look at the leases, which end earlier than NATS's keys by more than this.
const MAX_REVIEW_GAP: Duration = Duration::from_millis(50);

impl RoomNodeTask {
    /// Keeps up with which nodes there are, which layers this one should own, and which it may.
    pub(super) fn review(&mut self, has_ticked: bool, now: Instant) {
        if !has_ticked && now - self.reviewed_at < MAX_REVIEW_GAP {
            return;
        }
        let since = std::mem::replace(&mut self.reviewed_at, now);
        self.update_peers();
        if std::mem::take(&mut self.is_placement_stale) {
            let world_revision = self.room_feed.world_revision.load();
            let layers = Vec::from_iter(world_revision.world_source.atlas.layers().iter().map(|layer| &layer.key));
            let nodes =
                Some(self.candidates()).filter(|it| !it.is_empty()).unwrap_or_else(|| self.peers.nodes().collect());
            let placement = assign_layers(&self.room_feed.room, &layers, nodes, |layer| self.peers.owner(layer));
            let own = placement.into_iter().filter(|(_, node)| *node == self.peers.own && self.retirement.is_none());
            self.wanted = own.map(|(layer, _)| layer.clone()).collect();
        }
        if self.lease_manager.review(&self.wanted, &*self.bridge.broker, since..now) {
            self.layer_owner.enqueue(self.lease_manager.take_ownership_command());
            self.peers.broadcast(&PeerMessage::Owning(self.lease_manager.owned()));
        }
    }

    fn update_peers(&mut self) {
        let membership = self.bridge.membership.load();
        let others = membership.nodes().filter(|(_, heartbeat)| heartbeat.rooms.contains_key(&self.room_feed.room));
        let present = BTreeSet::from_iter(others.map(|(node, _)| node).chain([self.peers.own]));
        for node in self.peers.nodes().filter(|node| !present.contains(node)) {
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

    /// The nodes that have this room open, and are not draining.
    fn candidates(&self) -> Vec<NodeId> {
        let membership = self.bridge.membership.load();
        let others = membership.nodes().filter(|(node, heartbeat)| {
            *node != self.peers.own && !heartbeat.is_draining && heartbeat.rooms.contains_key(&self.room_feed.room)
        });
        let own = (self.retirement.is_none() && !self.bridge.is_draining()).then_some(self.peers.own);
        others.map(|(node, _)| node).chain(own).collect()
    }

    /// Tells the gateways what has come of a tick.
    pub(super) fn report(&mut self, events: &mut Events, now: Instant) {
        for timed in events.take() {
            self.room_feed.room_services.metrics.count_event(&timed.event);
            match timed.event {
                Event::ToNode { node_event } => node_event.open().into_iter().for_each(|it| self.handle_node_event(it)),
                event => {
                    Notice::of(event).into_iter().for_each(|notice| self.layer_owner.notify(notice, &mut self.peers))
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
                layer_state.iter().for_each(|it| {
                    self.peers.broadcast(&PeerMessage::LayerHandoff(layer.clone(), NestedCbor::new(&**it)))
                });
            }
            NodeEvent::Flag(name, is_set) => {
                self.peers.broadcast(&PeerMessage::Flag(name, self.shared_state.hybrid_time(self.peers.own), is_set))
            }
        }
    }

    /// Makes up for whatever has been lost, or has changed with no word to this branch.
    fn reconcile(&mut self, snapshot: &Snapshot, now: Instant) {
        self.is_placement_stale = true;
        self.layer_owner.enqueue(self.lease_manager.take_ownership_command());
        self.layer_owner.reconcile(snapshot, &mut self.peers, now);
        for name in self.shared_state.flags().difference(&snapshot.flags) {
            self.layer_owner.enqueue(NodeCommand::Flag(name.clone(), true));
        }
        if self.bridge.is_cut_off() {
            for visitor in Vec::from_iter(self.gateway.ids()) {
                self.end_session(visitor, cut_off());
            }
        }
    }

    /// Does all that this node's own notes call for, until it has none left.
    pub(super) fn drain_own_messages(&mut self, now: Instant) {
        loop {
            self.gateway.attach_pending(&self.room_feed.world_revision.load().world_source.atlas, &mut self.peers, now);
            let Some(batch) = self.peers.take_own() else { return self.peer_queries.finish_ready(now) };
            self.receive_batch(self.peers.own, batch, now);
        }
    }

    /// Puts up a scene of this node's own guests, and of what they can see.
    pub(super) fn publish(&mut self) {
        self.mailbox.sessions.store(self.gateway.ids().len(), Ordering::Relaxed);
        if self.replicas.watch_from(self.gateway.layers()) {
            self.peers.broadcast(&PeerMessage::Watching(self.replicas.watched.clone()));
        }
        let local = self.room_feed.link.snapshot();
        let (roster, layers) = self.shared_state.roster_and_layers();
        let Some(realm) = &local.realm else { return };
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
        let terms = self.peers.owners().iter().map(|(layer, &(term, _))| (layer.clone(), term)).collect();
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
