//! What a branch makes of its sessions' node requests, and of the nodes' notes.

use std::collections::BTreeMap;
use std::time::Instant;

use enfilade_messages::command::Command;
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::{ClientInput, NestedCbor, NodeCommand, RemoteUpdate};
use enfilade_messages::wire::CloseReason;

use super::{Node, NodeRequest, RoomNodeTask};
use crate::server::cluster::NodeId;
use crate::server::cluster::channel::{Batch, Delivery, Fragment};
use crate::server::cluster::messages::{OwnerCommand, PeerMessage, ToLayerOwner};
use crate::server::room_feed::Notice;
use crate::server::sessions::{dismissed, replaced};

impl RoomNodeTask {
    pub(super) fn run_node_request(&mut self, node_request: NodeRequest, now: Instant) {
        match node_request {
            NodeRequest::Command(command) => self.obey(command, now),
            NodeRequest::Dismiss(visitor) => {
                self.peers.tell_all(&PeerMessage::OwnerCommand(visitor, OwnerCommand::Dismiss))
            }
            NodeRequest::ActorStates(only, reply) => self.peer_queries.begin(only, reply, &mut self.peers, now),
            NodeRequest::Nodes(reply) => _ = reply.send(self.nodes()),
            NodeRequest::Retire(reply) => (self.retirement, self.is_plan_stale) = (Some(reply), true),
        }
    }

    fn obey(&mut self, command: Command, now: Instant) {
        let peers = &mut self.peers;
        let mut order = |visitor, client_input| {
            peers.tell_all(&PeerMessage::OwnerCommand(
                visitor,
                OwnerCommand::ClientInput(NestedCbor::new(&client_input)),
            ))
        };
        match command {
            Command::Unlock(visitor, waypoint) => order(visitor, ClientInput::Grant(waypoint)),
            Command::Travel(visitor, request) => order(visitor, ClientInput::Travel(request)),
            Command::Receive(visitor, guest_profile) => {
                self.gateway_guests.seat(visitor, *guest_profile, &mut self.shared_state, peers)
            }
            Command::Leave(visitor) => self.gateway_guests.see_off(visitor, peers),
            Command::ClientInput(visitor, client_input) => {
                self.gateway_guests.client_input(visitor, client_input, peers, now)
            }
            Command::Hear(RemoteUpdate::Wears(visitor, avatar)) => self.gateway_guests.dress(visitor, avatar, peers),
            Command::Hear(RemoteUpdate::Event(event)) => {
                Notice::of(*event.clone())
                    .into_iter()
                    .for_each(|notice| peers.tell_all(&PeerMessage::Announcement(notice)));
                self.room_feed.link.send(Command::Hear(RemoteUpdate::Event(event)));
            }
            other => _ = self.room_feed.link.send(other),
        }
    }

    fn nodes(&self) -> Vec<Node> {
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
            Node { id, name, is_self, is_draining: heartbeat.is_draining, differs, sessions, layers }
        });
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        nodes
    }

    pub(super) fn unpack(&mut self, from: NodeId, fragment: Fragment, now: Instant) {
        let Some(Delivery { is_reopened, batch }) = self.peers.unpack(from, fragment) else { return };
        if is_reopened {
            tracing::debug!(room = self.room_feed.room, "the line to another node has been opened anew");
            self.greet(from);
        }
        batch.into_iter().for_each(|batch| self.hear_all(from, batch, now));
    }

    /// Has a node told all that it should know. Its replicas follow when it says what it watches.
    pub(super) fn greet(&mut self, node: NodeId) {
        self.replica_publisher.forget(node);
        self.gateway_guests.doubt(node);
        let own =
            [PeerMessage::Owning(self.lease_manager.owned()), PeerMessage::Watching(self.replicas.watched.clone())];
        let messages =
            own.into_iter().chain(self.gateway_guests.guest_presence_notes()).chain(self.shared_state.flag_notes());
        messages.for_each(|message| self.peers.tell(node, message));
    }

    /// Forgets all that a node has said. Its guests are only in doubt.
    pub(super) fn disbelieve(&mut self, node: NodeId) {
        self.peers.set_layers(node, BTreeMap::new());
        self.shared_state.forget(node);
        self.replicas.forget(node);
        self.layer_owner.doubt(node);
        self.is_plan_stale = true;
    }

    pub(super) fn hear_all(&mut self, from: NodeId, Batch { is_whole, messages }: Batch<PeerMessage>, now: Instant) {
        if is_whole {
            self.disbelieve(from);
        }
        messages.into_iter().for_each(|message| self.hear(from, message, now));
        if is_whole {
            self.layer_owner.evict_doubted();
        }
    }

    fn hear(&mut self, from: NodeId, message: PeerMessage, now: Instant) {
        let peers = &mut self.peers;
        match message {
            PeerMessage::ToLayerOwner(visitor, ToLayerOwner::Attach(since, _))
                if self.shared_state.guest_presence(visitor).is_some_and(|latest| latest.since > since) => {}
            PeerMessage::ToLayerOwner(visitor, message) => _ = self.layer_owner.hear(from, visitor, message, now),
            PeerMessage::ToGatewayGuest(visitor, attachment, news) => {
                self.notices.extend(self.gateway_guests.hear(visitor, attachment, news, peers))
            }
            PeerMessage::OwnerCommand(visitor, OwnerCommand::ClientInput(client_input)) => {
                client_input
                    .open()
                    .into_iter()
                    .for_each(|client_input| self.gateway_guests.client_input(visitor, client_input, peers, now));
            }
            PeerMessage::OwnerCommand(visitor, OwnerCommand::Dismiss) => self.end_session(visitor, dismissed()),
            PeerMessage::Watching(layers) => self.replica_publisher.commission(from, layers, peers),
            PeerMessage::Replica(layer, replica_delta) => {
                self.replicas.paint(from, layer, replica_delta, self.room_feed.link.snapshot().tick)
            }
            PeerMessage::Owning(layers) => {
                self.lease_manager.settle_layer_states(&layers);
                peers.set_layers(from, layers);
                self.gateway_guests.reconsider();
                self.is_plan_stale = true;
            }
            PeerMessage::LayerHandoff(layer, layer_state) => self.lease_manager.keep_layer_state(layer, layer_state),
            PeerMessage::GuestPresence(visitor, guest_presence) => {
                if guest_presence
                    .as_ref()
                    .is_some_and(|guest_presence| self.gateway_guests.is_replaced(visitor, guest_presence.since))
                {
                    self.end_session(visitor, replaced());
                }
                self.shared_state.list(visitor, from, guest_presence);
            }
            PeerMessage::Flag(name, hybrid_time, is_set) => {
                if self.shared_state.set_flag(&name, hybrid_time, is_set) {
                    self.layer_owner.direct(NodeCommand::Flag(name, is_set));
                }
            }
            PeerMessage::Announcement(notice) => self.notices.push(notice),
            PeerMessage::PeerQuery(number, only) => {
                peers.tell(from, PeerMessage::Answer(number, NestedCbor::new(&self.gateway_guests.presences(only))))
            }
            PeerMessage::Answer(number, presences) => {
                self.peer_queries.hear(number, from, presences.open().unwrap_or_default())
            }
        }
    }

    pub(super) fn end_session(&mut self, visitor: VisitorId, close_reason: CloseReason) {
        if self.gateway_guests.has(visitor) {
            self.gateway_guests.see_off(visitor, &mut self.peers);
            self.notices.push(Notice::End(visitor, close_reason));
        }
    }
}
