//! What a branch makes of its sessions' errands, and of the nodes' notes.

use std::collections::BTreeMap;
use std::time::Instant;

use enfilade_messages::command::Command;
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::{Claim, Directive, Hearsay, Sealed};
use enfilade_messages::wire::Farewell;

use super::{Errand, Node, Office};
use crate::server::cluster::NodeId;
use crate::server::cluster::line::{Batch, Delivery, Parcel};
use crate::server::cluster::notes::{Note, Order, ToWarden};
use crate::server::playhouse::Notice;
use crate::server::sessions::{dismissed, replaced};

impl Office {
    pub(super) fn run_errand(&mut self, errand: Errand, now: Instant) {
        match errand {
            Errand::Command(command) => self.obey(command, now),
            Errand::Dismiss(visitor) => self.peers.tell_all(&Note::Order(visitor, Order::Dismiss)),
            Errand::Census(only, reply) => self.inquiries.begin(only, reply, &mut self.peers, now),
            Errand::Nodes(reply) => _ = reply.send(self.nodes()),
            Errand::Retire(reply) => (self.retirement, self.is_plan_stale) = (Some(reply), true),
        }
    }

    fn obey(&mut self, command: Command, now: Instant) {
        let peers = &mut self.peers;
        let mut order = |visitor, claim| peers.tell_all(&Note::Order(visitor, Order::Claim(Sealed::new(&claim))));
        match command {
            Command::Unlock(visitor, waypoint) => order(visitor, Claim::Grant(waypoint)),
            Command::Travel(visitor, request) => order(visitor, Claim::Travel(request)),
            Command::Receive(visitor, licence) => self.escorts.seat(visitor, *licence, &mut self.commons, peers),
            Command::Leave(visitor) => self.escorts.see_off(visitor, peers),
            Command::Claim(visitor, claim) => self.escorts.claim(visitor, claim, peers, now),
            Command::Hear(Hearsay::Wears(visitor, avatar)) => self.escorts.dress(visitor, avatar, peers),
            Command::Hear(Hearsay::Event(event)) => {
                Notice::of(*event.clone()).into_iter().for_each(|notice| peers.tell_all(&Note::Announcement(notice)));
                self.playhouse.link.send(Command::Hear(Hearsay::Event(event)));
            }
            other => _ = self.playhouse.link.send(other),
        }
    }

    fn nodes(&self) -> Vec<Node> {
        let fleet = self.bridge.fleet.load();
        let owners = self.peers.owners();
        let nodes = fleet.nodes().map(|(node, hail)| {
            let is_self = node == self.peers.own;
            let owned = owners.iter().filter(|(_, (_, owner))| *owner == node).map(|(layer, _)| layer.clone());
            let layers = if is_self { self.tenure.owned().into_keys().collect() } else { owned.collect() };
            let id = format!("{:x}", node.0);
            let name = hail.name.clone();
            let billing = hail.rooms.get(&self.playhouse.room);
            let own = self.mailbox.billing();
            let (sessions, differs) = billing.map_or((0, false), |it| (it.sessions, !is_self && it.world != own.world));
            Node { id, name, is_self, is_draining: hail.is_draining, differs, sessions, layers }
        });
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        nodes
    }

    pub(super) fn unpack(&mut self, from: NodeId, parcel: Parcel, now: Instant) {
        let Some(Delivery { is_reopened, batch }) = self.peers.unpack(from, parcel) else { return };
        if is_reopened {
            tracing::debug!(room = self.playhouse.room, "the line to another node has been opened anew");
            self.greet(from);
        }
        batch.into_iter().for_each(|batch| self.hear_all(from, batch, now));
    }

    /// Has a node told all that it should know. Its pictures follow when it says what it watches.
    pub(super) fn greet(&mut self, node: NodeId) {
        self.painter.forget(node);
        self.escorts.doubt(node);
        let own = [Note::Owning(self.tenure.owned()), Note::Watching(self.gallery.watched.clone())];
        let notes = own.into_iter().chain(self.escorts.listing_notes()).chain(self.commons.flag_notes());
        notes.for_each(|note| self.peers.tell(node, note));
    }

    /// Forgets all that a node has said. Its guests are only in doubt.
    pub(super) fn disbelieve(&mut self, node: NodeId) {
        self.peers.set_layers(node, BTreeMap::new());
        self.commons.forget(node);
        self.gallery.forget(node);
        self.warden.doubt(node);
        self.is_plan_stale = true;
    }

    pub(super) fn hear_all(&mut self, from: NodeId, Batch { is_whole, notes }: Batch<Note>, now: Instant) {
        if is_whole {
            self.disbelieve(from);
        }
        notes.into_iter().for_each(|note| self.hear(from, note, now));
        if is_whole {
            self.warden.evict_doubted();
        }
    }

    fn hear(&mut self, from: NodeId, note: Note, now: Instant) {
        let peers = &mut self.peers;
        match note {
            Note::ToWarden(visitor, ToWarden::Lodge(since, _))
                if self.commons.listing(visitor).is_some_and(|latest| latest.since > since) => {}
            Note::ToWarden(visitor, note) => _ = self.warden.hear(from, visitor, note, now),
            Note::ToEscort(visitor, stint, news) => self.notices.extend(self.escorts.hear(visitor, stint, news, peers)),
            Note::Order(visitor, Order::Claim(claim)) => {
                claim.open().into_iter().for_each(|claim| self.escorts.claim(visitor, claim, peers, now));
            }
            Note::Order(visitor, Order::Dismiss) => self.end_session(visitor, dismissed()),
            Note::Watching(layers) => self.painter.commission(from, layers, peers),
            Note::Picture(layer, stroke) => {
                self.gallery.paint(from, layer, stroke, self.playhouse.link.snapshot().tick)
            }
            Note::Owning(layers) => {
                self.tenure.settle_estates(&layers);
                peers.set_layers(from, layers);
                self.escorts.reconsider();
                self.is_plan_stale = true;
            }
            Note::Bequest(layer, estate) => self.tenure.keep_estate(layer, estate),
            Note::Listing(visitor, listing) => {
                if listing.as_ref().is_some_and(|listing| self.escorts.is_replaced(visitor, listing.since)) {
                    self.end_session(visitor, replaced());
                }
                self.commons.list(visitor, from, listing);
            }
            Note::Flag(name, stamp, is_set) => {
                if self.commons.set_flag(&name, stamp, is_set) {
                    self.warden.direct(Directive::Flag(name, is_set));
                }
            }
            Note::Announcement(notice) => self.notices.push(notice),
            Note::Inquiry(number, only) => {
                peers.tell(from, Note::Answer(number, Sealed::new(&self.escorts.presences(only))))
            }
            Note::Answer(number, presences) => self.inquiries.hear(number, from, presences.open().unwrap_or_default()),
        }
    }

    pub(super) fn end_session(&mut self, visitor: VisitorId, farewell: Farewell) {
        if self.escorts.has(visitor) {
            self.escorts.see_off(visitor, &mut self.peers);
            self.notices.push(Notice::End(visitor, farewell));
        }
    }
}
