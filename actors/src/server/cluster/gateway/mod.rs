//! A node's role as a gateway: it keeps each guest whose socket it holds attached to the owner of their layer, and to
//! no other node. It routes input and replies between the two.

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
    /// The guests who are unattached, or who may be attached to the wrong node.
    pending: BTreeSet<VisitorId>,
    /// The latest attachment id. Ids count up from the node's random id, so two nodes' ids are all but sure to differ.
    last_attachment: u64,
}

impl Gateway {
    pub(super) fn new(own: NodeId) -> Self {
        Self { guests: BTreeMap::new(), pending: BTreeSet::new(), last_attachment: own.0 }
    }

    /// Adds the guest of a new session. A guest who is in the room already is taken over where they are, whichever node
    /// had their last session.
    pub(super) fn add(
        &mut self,
        visitor: VisitorId,
        guest_profile: GuestProfile,
        shared_state: &mut SharedState,
        peers: &mut Peers,
    ) {
        let since = shared_state.hybrid_time(peers.own);
        let layer = shared_state.guest_presence(visitor).map(|presence| presence.layer.clone());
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

    /// Whether this node has a session for the visitor that began before `since`.
    pub(super) fn is_replaced(&self, visitor: VisitorId, since: HybridTime) -> bool {
        self.guests.get(&visitor).is_some_and(|guest| guest.since < since)
    }

    pub(super) fn send_input(
        &mut self,
        visitor: VisitorId,
        client_input: ClientInput,
        peers: &mut Peers,
        now: Instant,
    ) {
        if let Some(guest) = self.guests.get_mut(&visitor) {
            guest.send_input(client_input, peers, now);
        }
    }

    pub(super) fn set_avatar(&mut self, visitor: VisitorId, avatar: Option<Arc<str>>, peers: &mut Peers) {
        if let Some(guest) = self.guests.get_mut(&visitor) {
            guest.set_avatar(avatar, peers);
        }
    }

    /// Applies an owner's message about a guest, and returns any notice in it for their session.
    pub(super) fn receive(
        &mut self,
        visitor: VisitorId,
        attachment: u64,
        message: ToGateway,
        peers: &mut Peers,
    ) -> Option<Notice> {
        let guest = self.guests.get_mut(&visitor)?;
        let notice = guest.receive(attachment, message, peers);
        if !guest.is_attached() {
            self.pending.insert(visitor);
        }
        notice
    }

    /// Ends every attachment to `node`, because messages to or from it may have been lost.
    pub(super) fn detach_from(&mut self, node: NodeId) {
        for guest in self.guests.values_mut() {
            guest.detach_from(node);
        }
        self.recheck_all();
    }

    /// Has the next [`Self::attach_pending`] check every guest, as is needed when layers change owners.
    pub(super) fn recheck_all(&mut self) {
        self.pending = self.guests.keys().copied().collect();
    }

    /// Attaches each pending guest to the owner of their layer. A guest whose layer has no owner just now stays
    /// pending.
    pub(super) fn attach_pending(&mut self, atlas: &Atlas, peers: &mut Peers, now: Instant) {
        self.pending.retain(|visitor| {
            let Some(guest) = self.guests.get_mut(visitor) else { return false };
            let layer = guest.layer.as_ref();
            // Any runtime can find where a newcomer starts, or where to go from a layer that has been removed, so this
            // node's is used. It redirects the guest if that place is another node's.
            let has_no_known_layer = layer.is_none_or(|layer| atlas.layer(layer).is_none());
            let owner = layer.and_then(|layer| peers.owner(layer)).or(has_no_known_layer.then_some(peers.own));
            if let Some(owner) = owner {
                self.last_attachment = self.last_attachment.wrapping_add(1);
                guest.attach(owner, self.last_attachment, peers, now);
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

    /// The messages that tell a peer of all of this node's guests.
    pub(super) fn presence_messages(&self) -> impl Iterator<Item = PeerMessage> + '_ {
        self.guests.iter().filter_map(|(&visitor, guest)| {
            Some(PeerMessage::GuestPresence(visitor, Some(guest.published_presence.clone()?)))
        })
    }

    /// Where one of this node's guests is, or all are.
    pub(super) fn presences(&self, only: Option<VisitorId>) -> Vec<Presence> {
        self.guests
            .values()
            .filter_map(|guest| Some((guest.view()?, &guest.published_presence.as_ref()?.member)))
            .filter(|(view, _)| only.is_none_or(|id| id == view.id))
            .map(|(view, member)| Presence::of(view, member))
            .collect()
    }
}
