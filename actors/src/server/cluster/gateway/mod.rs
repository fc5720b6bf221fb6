//! A branch as a gateway: it sees to it that each of its sessions' guests is lodged with the owner of their layer, and with no other.

mod guest;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::protocol::{ClientInput, GuestProfile};
use enfilade_messages::snapshot::VisitorView;
use guest::GatewayGuest;

use super::NodeId;
use super::messages::{HybridTime, PeerMessage, ToGateway};
use super::peers::Peers;
use super::shared_state::SharedState;
use crate::server::room_feed::{Notice, Presence};

pub(super) struct Gateway {
    guests: BTreeMap<VisitorId, GatewayGuest>,
    /// Those who have been seated and are not lodged, or may be in the wrong place.
    pending: BTreeSet<VisitorId>,
    /// The last that was begun. No two nodes' are alike.
    attachment: u64,
}

impl Gateway {
    pub(super) fn new(own: NodeId) -> Self {
        Self { guests: BTreeMap::new(), pending: BTreeSet::new(), attachment: own.0 }
    }

    /// A guest who is in the room already is taken over where they are, whichever node their last session was with.
    pub(super) fn add(
        &mut self,
        visitor: VisitorId,
        guest_profile: GuestProfile,
        shared_state: &mut SharedState,
        peers: &mut Peers,
    ) {
        let since = shared_state.hybrid_time(peers.own);
        let layer = shared_state.guest_presence(visitor).map(|it| it.layer.clone());
        match self.guests.get_mut(&visitor) {
            Some(guest) => guest.replace_session(guest_profile, since),
            None => _ = self.guests.insert(visitor, GatewayGuest::new(visitor, guest_profile, since, layer)),
        }
        self.pending.insert(visitor);
    }

    pub(super) fn remove(&mut self, visitor: VisitorId, peers: &mut Peers) {
        if let Some(mut guest) = self.guests.remove(&visitor) {
            guest.leave(peers);
            peers.broadcast(&PeerMessage::GuestPresence(visitor, None));
        }
    }

    pub(super) fn has(&self, visitor: VisitorId) -> bool {
        self.guests.contains_key(&visitor)
    }

    /// Whether a session that began then has taken the place of one here.
    pub(super) fn is_replaced(&self, visitor: VisitorId, since: HybridTime) -> bool {
        self.guests.get(&visitor).is_some_and(|guest| guest.since < since)
    }

    pub(super) fn client_input(
        &mut self,
        visitor: VisitorId,
        client_input: ClientInput,
        peers: &mut Peers,
        now: Instant,
    ) {
        self.guests.entry(visitor).and_modify(|guest| guest.client_input(client_input, peers, now));
    }

    pub(super) fn set_avatar(&mut self, visitor: VisitorId, avatar: Option<Arc<str>>, peers: &mut Peers) {
        self.guests.entry(visitor).and_modify(|guest| guest.set_avatar(avatar, peers));
    }

    /// Gives any notice that is for the session.
    pub(super) fn receive(
        &mut self,
        visitor: VisitorId,
        attachment: u64,
        message: ToGateway,
        peers: &mut Peers,
    ) -> Option<Notice> {
        let guest = self.guests.get_mut(&visitor)?;
        let notice = guest.receive(attachment, message, peers);
        self.pending.extend((!guest.is_attached()).then_some(visitor));
        notice
    }

    /// Whatever has lately passed between this node and another may have been lost.
    pub(super) fn detach_from(&mut self, node: NodeId) {
        self.guests.values_mut().for_each(|guest| guest.detach_from(node));
        self.recheck_all();
    }

    /// Layers have changed hands.
    pub(super) fn recheck_all(&mut self) {
        self.pending = self.guests.keys().copied().collect();
    }

    /// Lodges all who can be. Any runtime will do for finding where a newcomer starts, or where to go from a layer that is gone.
    pub(super) fn attach_pending(&mut self, atlas: &Atlas, peers: &mut Peers, now: Instant) {
        self.pending.retain(|visitor| {
            let Some(guest) = self.guests.get_mut(visitor) else { return false };
            let layer = guest.layer.as_ref();
            let has_no_known_layer = layer.is_none_or(|layer| atlas.layer(layer).is_none());
            let owner = layer.and_then(|layer| peers.owner(layer)).or(has_no_known_layer.then_some(peers.own));
            if let Some(owner) = owner {
                self.attachment = self.attachment.wrapping_add(1);
                guest.attach(owner, self.attachment, peers, now);
            }
            owner.is_none()
        });
    }

    pub(super) fn ids(&self) -> impl ExactSizeIterator<Item = VisitorId> + '_ {
        self.guests.keys().copied()
    }

    pub(super) fn layers(&self) -> BTreeSet<&SpaceId> {
        self.guests.values().filter_map(|guest| guest.layer.as_ref()).collect()
    }

    pub(super) fn views(&self) -> Vec<VisitorView> {
        self.guests.values().filter_map(|guest| guest.view().cloned()).collect()
    }

    pub(super) fn presence_messages(&self) -> impl Iterator<Item = PeerMessage> + '_ {
        self.guests.iter().filter_map(|(&visitor, guest)| {
            Some(PeerMessage::GuestPresence(visitor, Some(guest.published_presence.clone()?)))
        })
    }

    pub(super) fn presences(&self, only: Option<VisitorId>) -> Vec<Presence> {
        let guests = self.guests.values().filter_map(|it| Some((it.view()?, &it.published_presence.as_ref()?.member)));
        guests
            .filter(|(view, _)| only.is_none_or(|id| id == view.id))
            .map(|(view, it)| Presence::of(view, it))
            .collect()
    }
}
