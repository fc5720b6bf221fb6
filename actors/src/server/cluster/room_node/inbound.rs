//! What a branch makes of its sessions' node requests, and of the nodes' notes.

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
            NodeRequest::Retire(reply) => (self.retirement, self.is_placement_stale) = (Some(reply), true),
        }
    }

    fn route_command(&mut self, command: Command, now: Instant) {
        let peers = &mut self.peers;
        let mut order = |visitor, client_input| {
            peers.broadcast(&PeerMessage::SessionCommand(
                visitor,
                SessionCommand::ClientInput(NestedCbor::new(&client_input)),
            ))
        };
        match command {
            Command::Unlock(visitor, waypoint) => order(visitor, ClientInput::Grant(waypoint)),
            Command::Travel(visitor, request) => order(visitor, ClientInput::Travel(request)),
            Command::Receive(visitor, guest_profile) => {
                self.gateway.add(visitor, *guest_profile, &mut self.shared_state, peers)
            }
            Command::Leave(visitor) => self.gateway.remove(visitor, peers),
            Command::ClientInput(visitor, client_input) => self.gateway.client_input(visitor, client_input, peers, now),
            Command::Hear(RemoteUpdate::Wears(visitor, avatar)) => self.gateway.set_avatar(visitor, avatar, peers),
            Command::Hear(RemoteUpdate::Event(event)) => {
                Notice::of(*event.clone())
                    .into_iter()
                    .for_each(|notice| peers.broadcast(&PeerMessage::Announcement(notice)));
                self.room_feed.link.send(Command::Hear(RemoteUpdate::Event(event)));
            }
            other => _ = self.room_feed.link.send(other),
        }
    }

    fn nodes(&self) -> Vec<NodeStatus> {
        let membership = self.bridge.membership.load();
        let owners = self.peers.owners();
        let nodes = membership.nodes().map(|(node, heartbeat)| {
            let is_self = node == self.peers.own;
            let owned = owners.iter().filter(|(_, (_, owner))| *owner == node).map(|(layer, _)| layer.clone());
            let layers = if is_self { self.lease_manager.owned().into_keys().collect() } else { owned.collect() };
            let id = format!("{:x}", node.0);
            let name = heartbeat.name.clone();
            let room_status = heartbeat.rooms.get(&self.room_feed.room);
            let own = self.mailbox.room_status();
            let (sessions, differs) =
                room_status.map_or((0, false), |it| (it.sessions, !is_self && it.world != own.world));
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
        batch.into_iter().for_each(|batch| self.receive_batch(from, batch, now));
    }

    /// Has a node told all that it should know. Its replicas follow when it says what it watches.
    pub(super) fn send_full_state(&mut self, node: NodeId) {
        self.replica_publisher.forget(node);
        self.gateway.detach_from(node);
        let own =
            [PeerMessage::Owning(self.lease_manager.owned()), PeerMessage::Watching(self.replicas.watched.clone())];
        let messages = own.into_iter().chain(self.gateway.presence_messages()).chain(self.shared_state.flag_messages());
        messages.for_each(|message| self.peers.send(node, message));
    }

    /// Forgets all that a node has said. Its guests are only in doubt.
    pub(super) fn forget_peer_state(&mut self, node: NodeId) {
        self.peers.set_layers(node, BTreeMap::new());
        self.shared_state.forget(node);
        self.replicas.forget(node);
        self.layer_owner.mark_unconfirmed(node);
        self.is_placement_stale = true;
    }

    pub(super) fn receive_batch(
        &mut self,
        from: NodeId,
        Batch { is_full_state, messages }: Batch<PeerMessage>,
        now: Instant,
    ) {
        if is_full_state {
            self.forget_peer_state(from);
        }
        messages.into_iter().for_each(|message| self.receive(from, message, now));
        if is_full_state {
            self.layer_owner.evict_unconfirmed();
        }
    }

    fn receive(&mut self, from: NodeId, message: PeerMessage, now: Instant) {
        let peers = &mut self.peers;
        match message {
            PeerMessage::ToLayerOwner(visitor, ToLayerOwner::Attach(since, _))
                if self.shared_state.guest_presence(visitor).is_some_and(|latest| latest.since > since) => {}
            PeerMessage::ToLayerOwner(visitor, message) => _ = self.layer_owner.receive(from, visitor, message, now),
            PeerMessage::ToGateway(visitor, attachment, news) => {
                self.notices.extend(self.gateway.receive(visitor, attachment, news, peers))
            }
            PeerMessage::SessionCommand(visitor, SessionCommand::ClientInput(client_input)) => {
                client_input
                    .open()
                    .into_iter()
                    .for_each(|client_input| self.gateway.client_input(visitor, client_input, peers, now));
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
            PeerMessage::GuestPresence(visitor, guest_presence) => {
                if guest_presence
                    .as_ref()
                    .is_some_and(|guest_presence| self.gateway.is_replaced(visitor, guest_presence.since))
                {
                    self.end_session(visitor, replaced());
                }
                self.shared_state.set_presence(visitor, from, guest_presence);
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

    pub(super) fn end_session(&mut self, visitor: VisitorId, close_reason: CloseReason) {
        if self.gateway.has(visitor) {
            self.gateway.remove(visitor, &mut self.peers);
            self.notices.push(Notice::End(visitor, close_reason));
        }
    }
}
