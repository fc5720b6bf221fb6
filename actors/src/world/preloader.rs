//! Decides which neighbour to load next, and which spaces to retire.
//!
//! Spaces are kept in order of [rank](super::ranking) until the memory budget is spent. One that somebody is in or is
//! about to enter is kept whatever it takes, so a small budget costs waiting at doors, and never shuts them.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::id::SpaceId;
use enfilade_messages::place::Place;
use enfilade_messages::protocol::{PreloaderMsg, Whereabouts, WorldMsg};
use enfilade_messages::realm::{Realm, Residency};
use serde::Serialize;

use super::ranking::{Rank, rank};
use crate::kernel::{Logic, Outbox, address};

#[derive(Serialize)]
pub(super) struct Preloader {
    budget_bytes: u64,
    realm: Option<Realm>,
    visitors: Vec<Whereabouts>,
    /// What each space took when it was last loaded, and the last tick at which it had a rank.
    known: BTreeMap<SpaceId, Known>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Known {
    bytes: u64,
    wanted_at: u64,
}

impl Logic for Preloader {
    type Message = PreloaderMsg;

    fn handle(&mut self, message: PreloaderMsg, out: &mut Outbox) {
        match message {
            PreloaderMsg::Visitors(visitors) => self.visitors = visitors,
            PreloaderMsg::World(realm) => {
                if self.realm.as_ref().is_some_and(|old| old.generation != realm.generation) {
                    self.known.clear();
                }
                for (id, place) in realm.spaces.iter().filter_map(|(id, space)| Some((id, space.handle()?))) {
                    self.known.entry(id.clone()).or_default().bytes = place.get().bytes();
                }
                self.realm = Some(realm);
            }
        }
        let Some(realm) = &self.realm else { return };
        let ranks = rank(realm, &self.visitors);
        // Until somebody has arrived, there is no telling what is wanted.
        if !ranks.is_empty() {
            ranks.keys().for_each(|id| self.known.entry(id.clone()).or_default().wanted_at = out.tick());
            self.review(realm, &ranks, out);
        }
    }
}

impl Preloader {
    pub(super) fn new(budget_mb: f64) -> Self {
        let budget_bytes = (budget_mb * f64::from(1 << 20)) as u64;
        Self { budget_bytes, realm: None, visitors: Vec::new(), known: BTreeMap::new() }
    }

    fn review(&self, realm: &Realm, ranks: &BTreeMap<SpaceId, Rank>, out: &mut Outbox) {
        let is_needed = |id: &SpaceId| ranks.get(id).is_some_and(|rank| rank.steps == 0);
        let (mut spent, mut is_full, mut counted) = (0, false, Vec::<&Arc<Place>>::new());
        let (mut next, mut busy) = (None, None);
        for id in self.in_order(realm, ranks) {
            let residency = realm.spaces.get(id);
            let place = residency.and_then(Residency::handle).map(|place| place.get());
            let is_shared = place.is_some_and(|place| counted.iter().any(|other| Arc::ptr_eq(place, other)));
            let bytes = self.known.get(id).filter(|_| !is_shared).map_or(0, |known| known.bytes);
            is_full |= spent + bytes > self.budget_bytes;
            match residency {
                Some(Residency::Failed(_)) => continue,
                None if is_full && !is_needed(id) => continue,
                Some(_) if !is_needed(id) && spent + bytes > self.budget_bytes => {
                    out.send(address::world(), WorldMsg::Retire(realm.key(id)));
                    continue;
                }
                None => next = next.or(Some(id)),
                Some(residency) => busy = busy.or(residency.is_on_its_way().then_some((id, place.is_none()))),
            }
            spent += bytes;
            counted.extend(place);
        }
        match (next, busy) {
            (Some(id), None) => out.send(address::world(), WorldMsg::Load(realm.key(id))),
            // A slow or dead neighbour must not keep another door shut in somebody's face. Its download is kept.
            (Some(id), Some((busy, true))) if is_needed(id) && !is_needed(busy) => {
                out.send(address::world(), WorldMsg::Retire(realm.key(busy)));
            }
            _ => {}
        }
    }

    /// The ranked spaces, then the rest of the loaded ones, most recently wanted first. Among equally many steps away,
    /// what is loaded comes first, so that walking between two doors does not swap their far sides in and out.
    fn in_order<'a>(&self, realm: &'a Realm, ranks: &'a BTreeMap<SpaceId, Rank>) -> Vec<&'a SpaceId> {
        let mut ranked: Vec<(&SpaceId, &Rank)> = ranks.iter().collect();
        let class = |id: &SpaceId, rank: &Rank| (rank.steps, !realm.spaces.contains_key(id));
        ranked
            .sort_by(|(a, near), (b, far)| class(a, near).cmp(&class(b, far)).then(near.metres.total_cmp(&far.metres)));
        let mut rest: Vec<&SpaceId> = realm.spaces.keys().filter(|id| !ranks.contains_key(id)).collect();
        rest.sort_by_key(|id| std::cmp::Reverse(self.known.get(id).map(|known| known.wanted_at)));
        ranked.into_iter().map(|(id, _)| id).chain(rest).collect()
    }
}
