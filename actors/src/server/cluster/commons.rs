//! What every node knows of a room, whoever it has: who is in it, and its flags. Wherever two disagree, the later stamp holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::company::Roster;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::Flags;

use super::NodeId;
use super::notes::{Listing, Note, Stamp};
use crate::store::now_millis;

#[derive(Default)]
pub(super) struct Commons {
    latest: u64,
    listings: BTreeMap<(VisitorId, NodeId), Listing>,
    /// None when the listings have changed since.
    layers: Option<Layers>,
    roster: Roster,
    /// Those that have been cleared too.
    stamps: BTreeMap<String, Stamp>,
    flags: Flags,
}

pub(super) type Layers = Arc<BTreeMap<VisitorId, SpaceId>>;

impl Commons {
    pub(super) fn stamp(&mut self, own: NodeId) -> Stamp {
        self.latest = now_millis().max(self.latest + 1);
        Stamp(self.latest, own)
    }

    pub(super) fn list(&mut self, visitor: VisitorId, node: NodeId, listing: Option<Listing>) {
        self.latest = listing.iter().map(|listing| listing.since.0).fold(self.latest, u64::max);
        _ = match listing {
            Some(listing) => self.listings.insert((visitor, node), listing),
            None => self.listings.remove(&(visitor, node)),
        };
        self.layers = None;
    }

    pub(super) fn forget(&mut self, node: NodeId) {
        self.listings.retain(|&(_, other), _| other != node);
        self.layers = None;
    }

    /// That of a visitor's latest session.
    pub(super) fn listing(&self, visitor: VisitorId) -> Option<&Listing> {
        let all = self.listings.range((visitor, NodeId(0))..=(visitor, NodeId(u64::MAX)));
        all.map(|(_, listing)| listing).max_by_key(|listing| listing.since)
    }

    /// Everybody, and the layer that each is in. The roster is the same `Arc` until it differs.
    pub(super) fn roll(&mut self) -> (Roster, Layers) {
        let layers = self.layers.take().unwrap_or_else(|| {
            let all = Vec::from_iter(self.listings.keys().filter_map(|&(id, _)| Some((id, self.listing(id)?))));
            let roster = BTreeMap::from_iter(all.iter().map(|(id, listing)| (*id, listing.member.clone())));
            let layers = all.iter().map(|(id, listing)| (*id, listing.layer.clone())).collect();
            if roster != *self.roster {
                self.roster = roster.into();
            }
            Arc::new(layers)
        });
        (self.roster.clone(), self.layers.insert(layers).clone())
    }

    /// Says whether that is the latest word on it.
    pub(super) fn set_flag(&mut self, name: &str, stamp: Stamp, is_set: bool) -> bool {
        if self.stamps.get(name).is_some_and(|known| *known >= stamp) {
            return false;
        }
        self.latest = self.latest.max(stamp.0);
        self.stamps.insert(name.to_owned(), stamp);
        let flags = Arc::make_mut(&mut self.flags);
        _ = if is_set { flags.insert(name.to_owned()) } else { flags.remove(name) };
        true
    }

    pub(super) fn flags(&self) -> &Flags {
        &self.flags
    }

    /// All that a node that knows nothing needs of the flags.
    pub(super) fn flag_notes(&self) -> impl Iterator<Item = Note> + '_ {
        self.stamps.iter().map(|(name, &stamp)| Note::Flag(name.clone(), stamp, self.flags.contains(name)))
    }
}
