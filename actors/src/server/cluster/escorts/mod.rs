//! A branch as a gateway: it sees to it that each of its sessions' guests is lodged with the owner of their layer, and with no other.

mod escort;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::protocol::{Claim, Licence};
use enfilade_messages::snapshot::VisitorView;
use escort::Escort;

use super::NodeId;
use super::commons::Commons;
use super::notes::{Note, Stamp, ToEscort};
use super::peers::Peers;
use crate::server::playhouse::{Notice, Presence};

pub(super) struct Escorts {
    escorts: BTreeMap<VisitorId, Escort>,
    /// Those who have been seated and are not lodged, or may be in the wrong place.
    unsettled: BTreeSet<VisitorId>,
    /// The last that was begun. No two nodes' are alike.
    stint: u64,
}

impl Escorts {
    pub(super) fn new(own: NodeId) -> Self {
        Self { escorts: BTreeMap::new(), unsettled: BTreeSet::new(), stint: own.0 }
    }

    /// A guest who is in the room already is taken over where they are, whichever node their last session was with.
    pub(super) fn seat(&mut self, visitor: VisitorId, licence: Licence, commons: &mut Commons, peers: &mut Peers) {
        let since = commons.stamp(peers.own);
        let layer = commons.listing(visitor).map(|it| it.layer.clone());
        match self.escorts.get_mut(&visitor) {
            Some(escort) => escort.renew(licence, since),
            None => _ = self.escorts.insert(visitor, Escort::new(visitor, licence, since, layer)),
        }
        self.unsettled.insert(visitor);
    }

    pub(super) fn see_off(&mut self, visitor: VisitorId, peers: &mut Peers) {
        if let Some(mut escort) = self.escorts.remove(&visitor) {
            escort.leave(peers);
            peers.tell_all(&Note::Listing(visitor, None));
        }
    }

    pub(super) fn has(&self, visitor: VisitorId) -> bool {
        self.escorts.contains_key(&visitor)
    }

    /// Whether a session that began then has taken the place of one here.
    pub(super) fn is_replaced(&self, visitor: VisitorId, since: Stamp) -> bool {
        self.escorts.get(&visitor).is_some_and(|escort| escort.since < since)
    }

    pub(super) fn claim(&mut self, visitor: VisitorId, claim: Claim, peers: &mut Peers, now: Instant) {
        self.escorts.entry(visitor).and_modify(|escort| escort.claim(claim, peers, now));
    }

    pub(super) fn dress(&mut self, visitor: VisitorId, avatar: Option<Arc<str>>, peers: &mut Peers) {
        self.escorts.entry(visitor).and_modify(|escort| escort.dress(avatar, peers));
    }

    /// Gives any notice that is for the session.
    pub(super) fn hear(&mut self, visitor: VisitorId, stint: u64, news: ToEscort, peers: &mut Peers) -> Option<Notice> {
        let escort = self.escorts.get_mut(&visitor)?;
        let notice = escort.hear(stint, news, peers);
        self.unsettled.extend((!escort.is_lodged()).then_some(visitor));
        notice
    }

    /// Whatever has lately passed between this node and another may have been lost.
    pub(super) fn doubt(&mut self, node: NodeId) {
        self.escorts.values_mut().for_each(|escort| escort.doubt(node));
        self.reconsider();
    }

    /// Layers have changed hands.
    pub(super) fn reconsider(&mut self) {
        self.unsettled = self.escorts.keys().copied().collect();
    }

    /// Lodges all who can be. Any runtime will do for finding where a newcomer starts, or where to go from a layer that is gone.
    pub(super) fn settle(&mut self, atlas: &Atlas, peers: &mut Peers, now: Instant) {
        self.unsettled.retain(|visitor| {
            let Some(escort) = self.escorts.get_mut(visitor) else { return false };
            let layer = escort.layer.as_ref();
            let is_nobodys = layer.is_none_or(|layer| atlas.layer(layer).is_none());
            let host = layer.and_then(|layer| peers.owner(layer)).or(is_nobodys.then_some(peers.own));
            if let Some(host) = host {
                self.stint = self.stint.wrapping_add(1);
                escort.lodge(host, self.stint, peers, now);
            }
            host.is_none()
        });
    }

    pub(super) fn ids(&self) -> impl ExactSizeIterator<Item = VisitorId> + '_ {
        self.escorts.keys().copied()
    }

    pub(super) fn layers(&self) -> BTreeSet<&SpaceId> {
        self.escorts.values().filter_map(|escort| escort.layer.as_ref()).collect()
    }

    pub(super) fn views(&self) -> Vec<VisitorView> {
        self.escorts.values().filter_map(|escort| escort.view().cloned()).collect()
    }

    pub(super) fn listing_notes(&self) -> impl Iterator<Item = Note> + '_ {
        self.escorts.iter().filter_map(|(&visitor, escort)| Some(Note::Listing(visitor, Some(escort.listed.clone()?))))
    }

    pub(super) fn presences(&self, only: Option<VisitorId>) -> Vec<Presence> {
        let escorts = self.escorts.values().filter_map(|it| Some((it.view()?, &it.listed.as_ref()?.member)));
        escorts
            .filter(|(view, _)| only.is_none_or(|id| id == view.id))
            .map(|(view, it)| Presence::of(view, it))
            .collect()
    }
}
