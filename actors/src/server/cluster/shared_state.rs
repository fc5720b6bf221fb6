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
    latest_millis: u64,
    presences: BTreeMap<(VisitorId, NodeId), GuestPresence>,
    /// None when the guest presences have changed since.
    layers: Option<VisitorLayers>,
    roster: Roster,
    /// Those that have been cleared too.
    flag_times: BTreeMap<String, HybridTime>,
    flags: Flags,
}

pub(super) type VisitorLayers = Arc<BTreeMap<VisitorId, SpaceId>>;

impl SharedState {
    pub(super) fn hybrid_time(&mut self, own: NodeId) -> HybridTime {
        self.latest_millis = now_millis().max(self.latest_millis + 1);
        HybridTime(self.latest_millis, own)
    }

    pub(super) fn set_presence(&mut self, visitor: VisitorId, node: NodeId, guest_presence: Option<GuestPresence>) {
        self.latest_millis =
            guest_presence.iter().map(|guest_presence| guest_presence.since.0).fold(self.latest_millis, u64::max);
        _ = match guest_presence {
            Some(guest_presence) => self.presences.insert((visitor, node), guest_presence),
            None => self.presences.remove(&(visitor, node)),
        };
        self.layers = None;
    }

    pub(super) fn forget(&mut self, node: NodeId) {
        self.presences.retain(|&(_, other), _| other != node);
        self.layers = None;
    }

    /// That of a visitor's latest session.
    pub(super) fn guest_presence(&self, visitor: VisitorId) -> Option<&GuestPresence> {
        let all = self.presences.range((visitor, NodeId(0))..=(visitor, NodeId(u64::MAX)));
        all.map(|(_, guest_presence)| guest_presence).max_by_key(|guest_presence| guest_presence.since)
    }

    /// Everybody, and the layer that each is in. The roster is the same `Arc` until it differs.
    pub(super) fn roster_and_layers(&mut self) -> (Roster, VisitorLayers) {
        let layers = self.layers.take().unwrap_or_else(|| {
            let all = Vec::from_iter(self.presences.keys().filter_map(|&(id, _)| Some((id, self.guest_presence(id)?))));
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
        if self.flag_times.get(name).is_some_and(|known| *known >= hybrid_time) {
            return false;
        }
        self.latest_millis = self.latest_millis.max(hybrid_time.0);
        self.flag_times.insert(name.to_owned(), hybrid_time);
        let flags = Arc::make_mut(&mut self.flags);
        _ = if is_set { flags.insert(name.to_owned()) } else { flags.remove(name) };
        true
    }

    pub(super) fn flags(&self) -> &Flags {
        &self.flags
    }

    /// All that a node that knows nothing needs of the flags.
    pub(super) fn flag_messages(&self) -> impl Iterator<Item = PeerMessage> + '_ {
        self.flag_times
            .iter()
            .map(|(name, &hybrid_time)| PeerMessage::Flag(name.clone(), hybrid_time, self.flags.contains(name)))
    }
}
