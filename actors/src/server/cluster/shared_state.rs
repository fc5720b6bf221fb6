//! The state of a room that every node has a full copy of: who is in it, and its flags.
//!
//! Conflicts are settled by last writer wins, with times from a hybrid logical clock.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::company::Roster;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::Flags;

use super::NodeId;
use super::messages::{GuestPresence, HybridTime, PeerMessage};
use crate::store::now_millis;

#[derive(Default)]
pub(super) struct SharedState {
    /// The clock: the latest time that this node has issued or seen.
    latest_millis: u64,
    /// Keyed by gateway too, since a visitor who reconnects can briefly have sessions on two nodes.
    presences: BTreeMap<(VisitorId, NodeId), GuestPresence>,
    /// A cache, which is `None` when the presences have changed since it and `roster` were built.
    layers: Option<VisitorLayers>,
    roster: Roster,
    /// When each flag last changed. Cleared flags stay here, so that an older message cannot set them again.
    flag_times: BTreeMap<String, HybridTime>,
    flags: Flags,
}

/// The layer that each visitor is in.
pub(super) type VisitorLayers = Arc<BTreeMap<VisitorId, SpaceId>>;

impl SharedState {
    /// Issues a time that is later than any that this node has seen.
    pub(super) fn hybrid_time(&mut self, own: NodeId) -> HybridTime {
        self.latest_millis = now_millis().max(self.latest_millis + 1);
        HybridTime(self.latest_millis, own)
    }

    /// Records that a visitor has a session on `node` or, with `None`, no longer has.
    pub(super) fn set_presence(&mut self, visitor: VisitorId, node: NodeId, presence: Option<GuestPresence>) {
        if let Some(presence) = presence {
            self.latest_millis = self.latest_millis.max(presence.since.0);
            self.presences.insert((visitor, node), presence);
        } else {
            self.presences.remove(&(visitor, node));
        }
        self.layers = None;
    }

    pub(super) fn forget(&mut self, node: NodeId) {
        self.presences.retain(|&(_, other), _| other != node);
        self.layers = None;
    }

    /// The presence of a visitor's latest session.
    pub(super) fn guest_presence(&self, visitor: VisitorId) -> Option<&GuestPresence> {
        let all = self.presences.range((visitor, NodeId(0))..=(visitor, NodeId(u64::MAX)));
        all.map(|(_, presence)| presence).max_by_key(|presence| presence.since)
    }

    /// Everybody in the room, and the layer that each is in. The roster stays the same `Arc` until it changes, so that
    /// sessions can compare it by pointer.
    pub(super) fn roster_and_layers(&mut self) -> (Roster, VisitorLayers) {
        let layers = self.layers.take().unwrap_or_else(|| {
            let all = Vec::from_iter(self.presences.keys().filter_map(|&(id, _)| Some((id, self.guest_presence(id)?))));
            let roster = BTreeMap::from_iter(all.iter().map(|(id, presence)| (*id, presence.member.clone())));
            let layers = all.iter().map(|(id, presence)| (*id, presence.layer.clone())).collect();
            if roster != *self.roster {
                self.roster = roster.into();
            }
            Arc::new(layers)
        });
        (self.roster.clone(), self.layers.insert(layers).clone())
    }

    /// Applies a change to a flag, unless one as late is known. Returns whether it was applied.
    pub(super) fn set_flag(&mut self, name: &str, hybrid_time: HybridTime, is_set: bool) -> bool {
        if self.flag_times.get(name).is_some_and(|known| *known >= hybrid_time) {
            return false;
        }
        self.latest_millis = self.latest_millis.max(hybrid_time.0);
        self.flag_times.insert(name.to_owned(), hybrid_time);
        let flags = Arc::make_mut(&mut self.flags);
        if is_set {
            flags.insert(name.to_owned());
        } else {
            flags.remove(name);
        }
        true
    }

    pub(super) fn flags(&self) -> &Flags {
        &self.flags
    }

    /// When a flag was last set or cleared, if it ever was.
    pub(super) fn flag_time(&self, name: &str) -> Option<HybridTime> {
        self.flag_times.get(name).copied()
    }

    /// The messages that tell a peer of every flag, set or cleared.
    pub(super) fn flag_messages(&self) -> impl Iterator<Item = PeerMessage> + '_ {
        self.flag_times
            .iter()
            .map(|(name, &hybrid_time)| PeerMessage::Flag(name.clone(), hybrid_time, self.flags.contains(name)))
    }
}
