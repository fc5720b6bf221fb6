//! What every node knows of a room, whoever it has: who is in it, and its flags. Wherever two disagree, the later stamp holds.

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
    latest: u64,
    guest_presences: BTreeMap<(VisitorId, NodeId), GuestPresence>,
    /// None when the guest presences have changed since.
    layers: Option<Layers>,
    roster: Roster,
    /// Those that have been cleared too.
    hybrid_times: BTreeMap<String, HybridTime>,
    flags: Flags,
}

pub(super) type Layers = Arc<BTreeMap<VisitorId, SpaceId>>;

impl SharedState {
    pub(super) fn hybrid_time(&mut self, own: NodeId) -> HybridTime {
        self.latest = now_millis().max(self.latest + 1);
        HybridTime(self.latest, own)
    }

    pub(super) fn list(&mut self, visitor: VisitorId, node: NodeId, guest_presence: Option<GuestPresence>) {
        self.latest = guest_presence.iter().map(|guest_presence| guest_presence.since.0).fold(self.latest, u64::max);
        _ = match guest_presence {
            Some(guest_presence) => self.guest_presences.insert((visitor, node), guest_presence),
            None => self.guest_presences.remove(&(visitor, node)),
        };
        self.layers = None;
    }

    pub(super) fn forget(&mut self, node: NodeId) {
        self.guest_presences.retain(|&(_, other), _| other != node);
        self.layers = None;
    }

    /// That of a visitor's latest session.
    pub(super) fn guest_presence(&self, visitor: VisitorId) -> Option<&GuestPresence> {
        let all = self.guest_presences.range((visitor, NodeId(0))..=(visitor, NodeId(u64::MAX)));
        all.map(|(_, guest_presence)| guest_presence).max_by_key(|guest_presence| guest_presence.since)
    }

    /// Everybody, and the layer that each is in. The roster is the same `Arc` until it differs.
    pub(super) fn roll(&mut self) -> (Roster, Layers) {
        let layers = self.layers.take().unwrap_or_else(|| {
            let all =
                Vec::from_iter(self.guest_presences.keys().filter_map(|&(id, _)| Some((id, self.guest_presence(id)?))));
            let roster =
                BTreeMap::from_iter(all.iter().map(|(id, guest_presence)| (*id, guest_presence.member.clone())));
            let layers = all.iter().map(|(id, guest_presence)| (*id, guest_presence.layer.clone())).collect();
            if roster != *self.roster {
                self.roster = roster.into();
            }
            Arc::new(layers)
        });
        (self.roster.clone(), self.layers.insert(layers).clone())
    }

    /// Says whether that is the latest word on it.
    pub(super) fn set_flag(&mut self, name: &str, hybrid_time: HybridTime, is_set: bool) -> bool {
        if self.hybrid_times.get(name).is_some_and(|known| *known >= hybrid_time) {
            return false;
        }
        self.latest = self.latest.max(hybrid_time.0);
        self.hybrid_times.insert(name.to_owned(), hybrid_time);
        let flags = Arc::make_mut(&mut self.flags);
        _ = if is_set { flags.insert(name.to_owned()) } else { flags.remove(name) };
        true
    }

    pub(super) fn flags(&self) -> &Flags {
        &self.flags
    }

    /// All that a node that knows nothing needs of the flags.
    pub(super) fn flag_notes(&self) -> impl Iterator<Item = PeerMessage> + '_ {
        self.hybrid_times
            .iter()
            .map(|(name, &hybrid_time)| PeerMessage::Flag(name.clone(), hybrid_time, self.flags.contains(name)))
    }
}
