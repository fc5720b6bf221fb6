//! Handles what a node's task for one room receives: requests from this node's sessions and API, and messages from
//! other nodes. This also sends the full state to a node that is new, or has missed a message.

use std::collections::BTreeMap;
use std::time::Instant;

use enfilade_messages::command::Command;
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::{ClientInput, NestedCbor, NodeCommand, RemoteUpdate};
use enfilade_messages::wire::CloseReason;

use super::{NodeRequest, NodeStatus, RoomNodeTask};
use crate::server::cluster::NodeId;
use crate::server::cluster::channel::{Batch, Delivery, Fragment};
use crate::server::cluster::messages::{PeerMessage, SessionCommand, ToLayerOwner};
use crate::server::room_feed::Notice;
use crate::server::sessions::{dismissed, replaced};

impl RoomNodeTask {
    pub(super) fn handle_request(&mut self, request: NodeRequest, now: Instant) {
        match request {
            NodeRequest::Command(command) => self.route_command(command, now),
            NodeRequest::Dismiss(visitor) => {
                self.peers.broadcast(&PeerMessage::SessionCommand(visitor, SessionCommand::Dismiss))
            }
            NodeRequest::Presences(only, reply) => self.peer_queries.begin(only, reply, &mut self.peers, now),
            NodeRequest::Nodes(reply) => _ = reply.send(self.nodes()),
            NodeRequest::Retire(reply) => {
                self.retirement = Some(reply);
                self.is_placement_stale = true;
            }
        }
    }

    /// Sends a command to wherever it must go in a cluster. A single server would give it straight to its runtime.
    fn route_command(&mut self, command: Command, now: Instant) {
        let peers = &mut self.peers;
        // `Unlock` and `Travel` may be for a guest of any node, so they are broadcast for the guest's gateway to pick
        // up.
        let mut send_to_gateway = |visitor, input| {
            let command = SessionCommand::ClientInput(NestedCbor::new(&input));
            peers.broadcast(&PeerMessage::SessionCommand(visitor, command));
        };
        match command {
            Command::Unlock(visitor, waypoint) => send_to_gateway(visitor, ClientInput::Grant(waypoint)),
            Command::Travel(visitor, request) => send_to_gateway(visitor, ClientInput::Travel(request)),
            Command::AdmitGuest(visitor, guest_profile) => {
                self.gateway.add(visitor, *guest_profile, &mut self.shared_state, peers)
            }
            Command::Leave(visitor) => self.gateway.remove(visitor, peers),
            Command::ClientInput(visitor, client_input) => self.gateway.send_input(visitor, client_input, peers, now),
            Command::RemoteUpdate(RemoteUpdate::Wears(visitor, avatar)) => {
                self.gateway.set_avatar(visitor, avatar, peers)
            }
            Command::RemoteUpdate(RemoteUpdate::Event(event)) => {
                if let Some(notice) = Notice::of(*event.clone()) {
                    peers.broadcast(&PeerMessage::Announcement(notice));
                }
                self.room_feed.link.send(Command::RemoteUpdate(RemoteUpdate::Event(event)));
            }
            other => _ = self.room_feed.link.send(other),
        }
    }

    /// Describes every live node for the dashboard, in order of name.
    fn nodes(&self) -> Vec<NodeStatus> {
        let membership = self.bridge.membership.load();
        let owners = self.peers.owners();
        let nodes = membership.nodes().map(|(node, heartbeat)| {
            let is_self = node == self.peers.own;
            let owned = owners.iter().filter(|(_, owner)| owner.node == node).map(|(layer, _)| layer.clone());
            let layers = if is_self { self.lease_manager.owned().into_keys().collect() } else { owned.collect() };
            let id = format!("{:x}", node.0);
            let name = heartbeat.name.clone();
            let room_status = heartbeat.rooms.get(&self.room_feed.room);
            let own = self.mailbox.room_status();
            let sessions = room_status.map_or(0, |status| status.sessions);
            let differs = !is_self && room_status.is_some_and(|status| status.world != own.world);
            NodeStatus { id, name, is_self, is_draining: heartbeat.is_draining, differs, sessions, layers }
        });
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        nodes
    }

    pub(super) fn unpack(&mut self, from: NodeId, fragment: Fragment, now: Instant) {
        let Some(Delivery { is_reset, batch }) = self.peers.unpack(from, fragment) else { return };
        if is_reset {
            tracing::debug!(room = self.room_feed.room, "the line to another node has been opened anew");
            self.send_full_state(from);
        }
        if let Some(batch) = batch {
            self.receive_batch(from, batch, now);
        }
    }

    /// Queues this node's full state for a peer that is new, or whose channel has been reset.
    pub(super) fn send_full_state(&mut self, node: NodeId) {
        // The peer's replicas start again from nothing, once it says what it watches.
        self.replica_publisher.forget(node);
        // Guests whose layers the peer still owns are attached again before the flush, and so are part of the same
        // batch.
        self.gateway.detach_from(node);
        self.peers.send(node, PeerMessage::Owning(self.lease_manager.owned()));
        self.peers.send(node, PeerMessage::Watching(self.replicas.watched.clone()));
        for message in self.gateway.presence_messages().chain(self.shared_state.flag_messages()) {
            self.peers.send(node, message);
        }
    }

    /// Forgets a peer's layers, presences and replicas. Its guests are only marked as unconfirmed, so that those whom
    /// it attaches again never leave the runtime.
    pub(super) fn forget_peer_state(&mut self, node: NodeId) {
        self.peers.set_layers(node, BTreeMap::new());
        self.shared_state.forget(node);
        self.replicas.forget(node);
        self.layer_owner.mark_unconfirmed(node);
        self.is_placement_stale = true;
    }

    /// Applies a batch. A full state replaces all that the peer sent before, so its guests that are not in it are
    /// evicted.
    pub(super) fn receive_batch(
        &mut self,
        from: NodeId,
        Batch { is_full_state, messages }: Batch<PeerMessage>,
        now: Instant,
    ) {
        if is_full_state {
            self.forget_peer_state(from);
        }
        for message in messages {
            self.receive(from, message, now);
        }
        if is_full_state {
            self.layer_owner.evict_unconfirmed();
        }
    }

    fn receive(&mut self, from: NodeId, message: PeerMessage, now: Instant) {
        let peers = &mut self.peers;
        match message {
            // An attachment is ignored if the visitor has begun a later session on any node.
            PeerMessage::ToLayerOwner(visitor, ToLayerOwner::Attach(since, _))
                if self.shared_state.guest_presence(visitor).is_some_and(|latest| latest.since > since) => {}
            PeerMessage::ToLayerOwner(visitor, message) => _ = self.layer_owner.receive(from, visitor, message, now),
            PeerMessage::ToGateway(visitor, attachment, news) => {
                self.notices.extend(self.gateway.receive(visitor, attachment, news, peers))
            }
            PeerMessage::SessionCommand(visitor, SessionCommand::ClientInput(client_input)) => {
                if let Some(input) = client_input.open() {
                    self.gateway.send_input(visitor, input, peers, now);
                }
            }
            PeerMessage::SessionCommand(visitor, SessionCommand::Dismiss) => self.end_session(visitor, dismissed()),
            PeerMessage::Watching(layers) => self.replica_publisher.set_watched(from, layers, peers),
            PeerMessage::Replica(layer, delta) => {
                self.replicas.apply(from, layer, delta, self.room_feed.link.snapshot().tick)
            }
            PeerMessage::Owning(layers) => {
                self.lease_manager.drop_handoffs(&layers);
                peers.set_layers(from, layers);
                self.gateway.recheck_all();
                self.is_placement_stale = true;
            }
            PeerMessage::LayerHandoff(layer, layer_state) => self.lease_manager.keep_handoff(layer, layer_state),
            PeerMessage::GuestPresence(visitor, presence) => {
                // A visitor has one session in the whole cluster, so a later one elsewhere ends the one here.
                if presence.as_ref().is_some_and(|presence| self.gateway.is_replaced(visitor, presence.since)) {
                    self.end_session(visitor, replaced());
                }
                self.shared_state.set_presence(visitor, from, presence);
            }
            PeerMessage::Flag(name, hybrid_time, is_set) => {
                if self.shared_state.set_flag(&name, hybrid_time, is_set) {
                    self.layer_owner.enqueue(NodeCommand::Flag(name, is_set));
                }
            }
            PeerMessage::Announcement(notice) => self.notices.push(notice),
            PeerMessage::PeerQuery(number, only) => {
                peers.send(from, PeerMessage::Answer(number, NestedCbor::new(&self.gateway.presences(only))))
            }
            PeerMessage::Answer(number, presences) => {
                self.peer_queries.record_answer(number, from, presences.open().unwrap_or_default())
            }
        }
    }

    /// Removes a guest and closes their session, if this node is their gateway.
    pub(super) fn end_session(&mut self, visitor: VisitorId, close_reason: CloseReason) {
        if self.gateway.has(visitor) {
            self.gateway.remove(visitor, &mut self.peers);
            self.notices.push(Notice::End(visitor, close_reason));
        }
    }
}
