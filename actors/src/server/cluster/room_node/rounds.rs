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
use crate::server::cluster::plan::share_out;
use crate::server::cluster::{BEAT, NodeId};
use crate::server::interest_index::{ClusterView, InterestIndex};
use crate::server::room_feed::Notice;
use crate::server::sessions::cut_off;

/// The longest that anything is done without a look at the leases, which end earlier than NATS's keys by more than this.
const UNREVIEWED: Duration = Duration::from_millis(50);

impl RoomNodeTask {
    /// Keeps up with which nodes there are, which layers this one should own, and which it may.
    pub(super) fn review(&mut self, has_ticked: bool, now: Instant) {
        if !has_ticked && now - self.reviewed < UNREVIEWED {
            return;
        }
        let since = std::mem::replace(&mut self.reviewed, now);
        self.muster();
        if std::mem::take(&mut self.is_plan_stale) {
            let world_revision = self.room_feed.world_revision.load();
            let layers = Vec::from_iter(world_revision.world_source.atlas.layers().iter().map(|layer| &layer.key));
            let nodes =
                Some(self.candidates()).filter(|it| !it.is_empty()).unwrap_or_else(|| self.peers.nodes().collect());
            let plan = share_out(&self.room_feed.room, &layers, nodes, |layer| self.peers.owner(layer));
            let own = plan.into_iter().filter(|(_, node)| *node == self.peers.own && self.retirement.is_none());
            self.wanted = own.map(|(layer, _)| layer.clone()).collect();
        }
        if self.lease_manager.review(&self.wanted, &*self.bridge.broker, since..now) {
            self.layer_owner.direct(self.lease_manager.owned_layers());
            self.peers.tell_all(&PeerMessage::Owning(self.lease_manager.owned()));
        }
    }

    fn muster(&mut self) {
        let membership = self.bridge.membership.load();
        let others = membership.nodes().filter(|(_, heartbeat)| heartbeat.rooms.contains_key(&self.room_feed.room));
        let present = BTreeSet::from_iter(others.map(|(node, _)| node).chain([self.peers.own]));
        for node in self.peers.nodes().filter(|node| !present.contains(node)) {
            self.disbelieve(node);
            self.layer_owner.evict_doubted();
            self.replica_publisher.forget(node);
            self.gateway_guests.doubt(node);
            self.peers.remove(node);
        }
        for node in present {
            if self.peers.add(node) {
                self.greet(node);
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
            self.room_feed.room_services.metrics.hear(&timed.event);
            match timed.event {
                Event::ToNode { node_event } => node_event.open().into_iter().for_each(|it| self.pass_on(it)),
                event => {
                    Notice::of(event).into_iter().for_each(|notice| self.layer_owner.notify(notice, &mut self.peers))
                }
            }
        }
        let snapshot = self.room_feed.link.snapshot();
        self.layer_owner.report(&snapshot, &self.lease_manager, &mut self.peers, now);
        self.replica_publisher.paint(&snapshot, &self.lease_manager, &mut self.peers);
        if now - self.swept >= BEAT {
            self.swept = now;
            self.sweep(&snapshot, now);
        }
    }

    fn pass_on(&mut self, node_event: NodeEvent) {
        match node_event {
            NodeEvent::Attached(visitor, attachment) => self.layer_owner.note_lodged(visitor, attachment),
            NodeEvent::Redirected(visitor, redirect) => self.layer_owner.redirect(visitor, &redirect, &mut self.peers),
            NodeEvent::Disowned(layer, layer_state) => {
                self.lease_manager.note_ceded(&layer);
                layer_state.iter().for_each(|it| {
                    self.peers.tell_all(&PeerMessage::LayerHandoff(layer.clone(), NestedCbor::new(&**it)))
                });
            }
            NodeEvent::Flag(name, is_set) => {
                self.peers.tell_all(&PeerMessage::Flag(name, self.shared_state.hybrid_time(self.peers.own), is_set))
            }
        }
    }

    /// Makes up for whatever has been lost, or has changed with no word to this branch.
    fn sweep(&mut self, snapshot: &Snapshot, now: Instant) {
        self.is_plan_stale = true;
        self.layer_owner.direct(self.lease_manager.owned_layers());
        self.layer_owner.sweep(snapshot, &mut self.peers, now);
        for name in self.shared_state.flags().difference(&snapshot.flags) {
            self.layer_owner.direct(NodeCommand::Flag(name.clone(), true));
        }
        if self.bridge.is_cut_off() {
            for visitor in Vec::from_iter(self.gateway_guests.ids()) {
                self.end_session(visitor, cut_off());
            }
        }
    }

    /// Does all that this node's own notes call for, until it has none left.
    pub(super) fn settle(&mut self, now: Instant) {
        loop {
            self.gateway_guests.settle(&self.room_feed.world_revision.load().world_source.atlas, &mut self.peers, now);
            let Some(batch) = self.peers.take_own() else { return self.peer_queries.conclude(now) };
            self.hear_all(self.peers.own, batch, now);
        }
    }

    /// Puts up a scene of this node's own guests, and of what they can see.
    pub(super) fn raise(&mut self) {
        self.mailbox.sessions.store(self.gateway_guests.ids().len(), Ordering::Relaxed);
        if self.replicas.watch_from(self.gateway_guests.layers()) {
            self.peers.tell_all(&PeerMessage::Watching(self.replicas.watched.clone()));
        }
        let local = self.room_feed.link.snapshot();
        let (roster, layers) = self.shared_state.roll();
        let Some(realm) = &local.realm else { return };
        let mut snapshot = Snapshot::default();
        snapshot.tick = local.tick;
        snapshot.flags = self.shared_state.flags().clone();
        snapshot.scene_states = self
            .replicas
            .scene_states(&self.peers)
            .map(|(layer, scene_state)| (realm.key(layer), scene_state))
            .collect();
        snapshot.visitors = self.gateway_guests.views();
        snapshot.company.roster = roster;
        let spots = self.replicas.spots(&self.room_feed.interest_index.load().spots, &layers, &self.peers);
        let terms = self.peers.owners().iter().map(|(layer, &(term, _))| (layer.clone(), term)).collect();
        let world_revision = self.room_feed.world_revision.load_full();
        let visible_layers = self.replicas.visible_layers.clone();
        let interest_index = InterestIndex::new(
            Arc::new(snapshot),
            world_revision,
            spots,
            visible_layers,
            Some(ClusterView { layers, terms }),
        );
        self.room_feed.raise(interest_index, self.notices.drain(..));
    }
}
