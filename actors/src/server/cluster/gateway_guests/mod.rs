//! A branch as a gateway: it sees to it that each of its sessions' guests is lodged with the owner of their layer, and with no other.

mod gateway_guest;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::protocol::{ClientInput, GuestProfile};
use enfilade_messages::snapshot::VisitorView;
use gateway_guest::GatewayGuest;

use super::NodeId;
use super::messages::{HybridTime, PeerMessage, ToGatewayGuest};
use super::peers::Peers;
use super::shared_state::SharedState;
use crate::server::room_feed::{Notice, Presence};

pub(super) struct GatewayGuests {
    gateway_guests: BTreeMap<VisitorId, GatewayGuest>,
    /// Those who have been seated and are not lodged, or may be in the wrong place.
    unsettled: BTreeSet<VisitorId>,
    /// The last that was begun. No two nodes' are alike.
    attachment: u64,
}

impl GatewayGuests {
    pub(super) fn new(own: NodeId) -> Self {
        Self { gateway_guests: BTreeMap::new(), unsettled: BTreeSet::new(), attachment: own.0 }
    }

    /// A guest who is in the room already is taken over where they are, whichever node their last session was with.
    pub(super) fn seat(
        &mut self,
        visitor: VisitorId,
        guest_profile: GuestProfile,
        shared_state: &mut SharedState,
        peers: &mut Peers,
    ) {
        let since = shared_state.hybrid_time(peers.own);
        let layer = shared_state.guest_presence(visitor).map(|it| it.layer.clone());
        match self.gateway_guests.get_mut(&visitor) {
            Some(gateway_guest) => gateway_guest.renew(guest_profile, since),
            None => _ = self.gateway_guests.insert(visitor, GatewayGuest::new(visitor, guest_profile, since, layer)),
        }
        self.unsettled.insert(visitor);
    }

    pub(super) fn see_off(&mut self, visitor: VisitorId, peers: &mut Peers) {
        if let Some(mut gateway_guest) = self.gateway_guests.remove(&visitor) {
            gateway_guest.leave(peers);
            peers.tell_all(&PeerMessage::GuestPresence(visitor, None));
        }
    }

    pub(super) fn has(&self, visitor: VisitorId) -> bool {
        self.gateway_guests.contains_key(&visitor)
    }

    /// Whether a session that began then has taken the place of one here.
    pub(super) fn is_replaced(&self, visitor: VisitorId, since: HybridTime) -> bool {
        self.gateway_guests.get(&visitor).is_some_and(|gateway_guest| gateway_guest.since < since)
    }

    pub(super) fn client_input(
        &mut self,
        visitor: VisitorId,
        client_input: ClientInput,
        peers: &mut Peers,
        now: Instant,
    ) {
        self.gateway_guests
            .entry(visitor)
            .and_modify(|gateway_guest| gateway_guest.client_input(client_input, peers, now));
    }

    pub(super) fn dress(&mut self, visitor: VisitorId, avatar: Option<Arc<str>>, peers: &mut Peers) {
        self.gateway_guests.entry(visitor).and_modify(|gateway_guest| gateway_guest.dress(avatar, peers));
    }

    /// Gives any notice that is for the session.
    pub(super) fn hear(
        &mut self,
        visitor: VisitorId,
        attachment: u64,
        news: ToGatewayGuest,
        peers: &mut Peers,
    ) -> Option<Notice> {
        let gateway_guest = self.gateway_guests.get_mut(&visitor)?;
        let notice = gateway_guest.hear(attachment, news, peers);
        self.unsettled.extend((!gateway_guest.is_lodged()).then_some(visitor));
        notice
    }

    /// Whatever has lately passed between this node and another may have been lost.
    pub(super) fn doubt(&mut self, node: NodeId) {
        self.gateway_guests.values_mut().for_each(|gateway_guest| gateway_guest.doubt(node));
        self.reconsider();
    }

    /// Layers have changed hands.
    pub(super) fn reconsider(&mut self) {
        self.unsettled = self.gateway_guests.keys().copied().collect();
    }

    /// Lodges all who can be. Any runtime will do for finding where a newcomer starts, or where to go from a layer that is gone.
    pub(super) fn settle(&mut self, atlas: &Atlas, peers: &mut Peers, now: Instant) {
        self.unsettled.retain(|visitor| {
            let Some(gateway_guest) = self.gateway_guests.get_mut(visitor) else { return false };
            let layer = gateway_guest.layer.as_ref();
            let is_nobodys = layer.is_none_or(|layer| atlas.layer(layer).is_none());
            let host = layer.and_then(|layer| peers.owner(layer)).or(is_nobodys.then_some(peers.own));
            if let Some(host) = host {
                self.attachment = self.attachment.wrapping_add(1);
                gateway_guest.attach(host, self.attachment, peers, now);
            }
            host.is_none()
        });
    }

    pub(super) fn ids(&self) -> impl ExactSizeIterator<Item = VisitorId> + '_ {
        self.gateway_guests.keys().copied()
    }

    pub(super) fn layers(&self) -> BTreeSet<&SpaceId> {
        self.gateway_guests.values().filter_map(|gateway_guest| gateway_guest.layer.as_ref()).collect()
    }

    pub(super) fn views(&self) -> Vec<VisitorView> {
        self.gateway_guests.values().filter_map(|gateway_guest| gateway_guest.view().cloned()).collect()
    }

    pub(super) fn guest_presence_notes(&self) -> impl Iterator<Item = PeerMessage> + '_ {
        self.gateway_guests.iter().filter_map(|(&visitor, gateway_guest)| {
            Some(PeerMessage::GuestPresence(visitor, Some(gateway_guest.listed.clone()?)))
        })
    }

    pub(super) fn presences(&self, only: Option<VisitorId>) -> Vec<Presence> {
        let gateway_guests =
            self.gateway_guests.values().filter_map(|it| Some((it.view()?, &it.listed.as_ref()?.member)));
        gateway_guests
            .filter(|(view, _)| only.is_none_or(|id| id == view.id))
            .map(|(view, it)| Presence::of(view, it))
            .collect()
    }
}
