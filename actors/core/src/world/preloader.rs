//! The `preloader` actor decides which space to load next, and which spaces to unload.
//!
//! Spaces are kept in order of [rank](super::ranking) until the memory budget is spent. One that somebody is in or is
//! about to enter is kept even over budget, so a small budget causes waits at doors but never shuts them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::id::SpaceId;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{PreloaderMsg, WorldMsg};
use enfilade_messages::realm::{Realm, Residency};
use serde::{Deserialize, Serialize};

use super::VisitorLocations;
use super::ranking::{Rank, rank};
use crate::kernel::{Logic, Outbox, address};

/// How much nearer one door must be than another for its load to preempt the other's.
const PREEMPT_MARGIN_METRES: f64 = 0.4;
/// A server loads the layers that nobody is near in about so many batches. Each tick costs a little for every layer, so
/// loading them one at a time would take a time that is quadratic in their number.
const BATCHES: usize = 64;
/// The most memory that a batch may take, assuming that each of its layers is as large as the largest so far.
const BATCH_BYTES: u64 = 64 << 20;

type Ranks = BTreeMap<SpaceId, Rank>;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Preloader {
    budget_bytes: u64,
    /// Whether every layer is to be loaded, as on a server. The layers that somebody is near still come first.
    is_eager: bool,
    realm: Option<Realm>,
    visitors: VisitorLocations,
    /// In a cluster, the layers that this node owns. A guest may be redirected to any of them at any time.
    #[serde(rename = "charge")]
    owned_layers: Vec<SpaceId>,
    #[serde(rename = "known")]
    usage: BTreeMap<SpaceId, SpaceUsage>,
    /// Whether a batch is loading, and nothing has happened since that could change what is wanted.
    is_batch_undisturbed: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct SpaceUsage {
    /// The memory that the space took when it was last loaded.
    bytes: u64,
    /// The last tick at which the space had a rank.
    wanted_at: u64,
}

impl Logic for Preloader {
    type Message = PreloaderMsg;

    fn handle(&mut self, message: PreloaderMsg, _: &mut Outbox) {
        self.is_batch_undisturbed &= matches!(message, PreloaderMsg::Residency(..));
        match message {
            PreloaderMsg::Residency(id, residency) => {
                if let Some(place) = residency.handle() {
                    self.usage.entry(id.clone()).or_default().bytes = place.get().bytes();
                }
                if let Some(realm) = &mut self.realm {
                    realm.set_residency(id, residency);
                }
            }
            PreloaderMsg::Visitors(updates) => self.visitors.update(updates),
            PreloaderMsg::OwnedLayers(layers) => self.owned_layers = layers,
            PreloaderMsg::World(realm) => {
                if self.realm.as_ref().is_some_and(|old| old.generation != realm.generation) {
                    self.usage.clear();
                }
                for (id, place) in realm.spaces.iter().filter_map(|(id, space)| Some((id, space.handle()?))) {
                    self.usage.entry(id.clone()).or_default().bytes = place.get().bytes();
                }
                self.realm = Some(realm);
            }
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        let Some(realm) = &self.realm else { return };
        // Ranking visits every layer, so it is skipped while a batch loads undisturbed, and once everything is loaded.
        let is_busy = realm.spaces.values().any(Residency::blocks_loads);
        self.is_batch_undisturbed &= is_busy;
        let is_all_loaded = || realm.atlas.layers().iter().all(|layer| realm.spaces.contains_key(&layer.key));
        let fits = || self.usage.values().map(|usage| usage.bytes).sum::<u64>() <= self.budget_bytes;
        if self.is_batch_undisturbed || (self.is_eager && !is_busy && is_all_loaded() && fits()) {
            return;
        }
        let mut ranks = rank(realm, self.visitors.0.values());
        if self.is_eager {
            // A newcomer may spawn in the main layer at any time.
            ranks.insert(realm.atlas.main.clone(), Rank { steps: 0, metres: 0.0 });
            for layer in self.owned_layers.iter().filter(|layer| realm.atlas.layer(layer).is_some()) {
                ranks.entry(layer.clone()).or_insert(Rank { steps: 1, metres: f64::MAX });
            }
            for layer in realm.atlas.layers() {
                ranks.entry(layer.key.clone()).or_insert(Rank::LAST);
            }
        }
        // Until somebody has arrived, there is no telling what is wanted.
        if ranks.is_empty() {
            return;
        }
        for id in ranks.keys() {
            self.usage.entry(id.clone()).or_default().wanted_at = out.tick();
        }
        let kept = self.enforce_budget(realm, &ranks, out);
        let missing = Vec::from_iter(kept.iter().copied().filter(|id| !realm.spaces.contains_key(id)));
        match missing.first() {
            // Spaces that may be needed soon are loaded one at a time, and the rest in batches.
            Some(next) if ranks[next] != Rank::LAST => load_next(realm, &ranks, &kept, next, out),
            Some(_) if !is_busy => {
                let batch = missing.iter().take(self.batch_size(realm)).map(|id| realm.key(id));
                out.send(address::world(), WorldMsg::Load(batch.collect()));
                self.is_batch_undisturbed = true;
            }
            _ => self.is_batch_undisturbed = self.is_eager && is_busy,
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        self.realm.iter_mut().flat_map(Realm::handles).collect()
    }
}

impl Preloader {
    pub(super) fn new(budget_mb: f64, is_eager: bool, visitors: VisitorLocations, owned_layers: Vec<SpaceId>) -> Self {
        let budget_bytes = (budget_mb * f64::from(1 << 20)) as u64;
        Self {
            budget_bytes,
            is_eager,
            realm: None,
            visitors,
            owned_layers,
            usage: BTreeMap::new(),
            is_batch_undisturbed: false,
        }
    }

    /// How many layers to load at once. A batch is no larger than what is loaded already, since that is all that its
    /// size can be estimated from.
    fn batch_size(&self, realm: &Realm) -> usize {
        let sizes = self.usage.values().map(|usage| usage.bytes);
        let free_bytes = self.budget_bytes.saturating_sub(sizes.clone().sum()).min(BATCH_BYTES);
        let fitting = free_bytes / sizes.max().unwrap_or(0).max(1);
        (realm.atlas.layers().len() / BATCHES).min(realm.spaces.len()).min(fitting as usize).max(1)
    }

    /// Retires the spaces that do not fit the budget, and lists by priority those that are kept, loaded or not.
    fn enforce_budget<'a>(&self, realm: &'a Realm, ranks: &'a Ranks, out: &mut Outbox) -> Vec<&'a SpaceId> {
        let mut kept = Vec::new();
        let mut spent_bytes = 0;
        let mut counted = BTreeSet::new();
        // Once one space has not fitted, no more are loaded to find out whether they would.
        let mut is_full = false;
        for id in self.by_priority(realm, ranks) {
            let residency = realm.spaces.get(id);
            // Layers with the same map share one place, whose memory is counted once.
            let is_counted =
                residency.and_then(Residency::handle).is_some_and(|place| !counted.insert(Arc::as_ptr(place.get())));
            let bytes = self.usage.get(id).filter(|_| !is_counted).map_or(0, |usage| usage.bytes);
            let fits = spent_bytes + bytes <= self.budget_bytes;
            let is_needed = ranks.get(id).is_some_and(|rank| rank.steps == 0);
            is_full |= !fits;
            match residency {
                Some(Residency::Quarantined(..) | Residency::Failed(_)) => {}
                Some(_) if !fits && !is_needed => out.send(address::world(), WorldMsg::Retire(realm.key(id))),
                None if is_full && !is_needed => {}
                _ => {
                    spent_bytes += bytes;
                    kept.push(id);
                }
            }
        }
        kept
    }

    /// The ranked spaces, then the rest of the loaded ones, most recently wanted first. Among equally many steps away,
    /// what is loaded comes first, so that walking between two doors does not swap their far sides in and out.
    fn by_priority<'a>(&self, realm: &'a Realm, ranks: &'a Ranks) -> Vec<&'a SpaceId> {
        let mut ranked: Vec<(&SpaceId, &Rank)> = ranks.iter().collect();
        let class = |id: &SpaceId, rank: &Rank| (rank.steps, !realm.spaces.contains_key(id));
        ranked.sort_by(|(a, a_rank), (b, b_rank)| {
            class(a, a_rank).cmp(&class(b, b_rank)).then(a_rank.metres.total_cmp(&b_rank.metres))
        });
        let mut rest: Vec<&SpaceId> = realm.spaces.keys().filter(|id| !ranks.contains_key(id)).collect();
        rest.sort_by_key(|id| std::cmp::Reverse(self.usage.get(id).map(|usage| usage.wanted_at)));
        ranked.into_iter().map(|(id, _)| id).chain(rest).collect()
    }
}

/// Loads `next` if none of the `kept` spaces is loading. If a less urgent one is, that load is cancelled to make way.
fn load_next(realm: &Realm, ranks: &Ranks, kept: &[&SpaceId], next: &SpaceId, out: &mut Outbox) {
    let busy = kept.iter().filter_map(|&id| Some((id, realm.spaces.get(id)?))).find(|(_, space)| space.blocks_loads());
    // A slow or stalled load must not keep a visitor waiting at another door. Its partial download stays in the cache.
    let should_preempt = |busy| {
        let next = ranks[next];
        let busy = ranks.get(busy);
        next.steps == 0 && busy.is_none_or(|busy| busy.steps > 0 || next.metres + PREEMPT_MARGIN_METRES < busy.metres)
    };
    match busy {
        None => out.send(address::world(), WorldMsg::Load(vec![realm.key(next)])),
        Some((id, Residency::Loading { .. })) if should_preempt(id) => {
            out.send(address::world(), WorldMsg::Retire(realm.key(id)))
        }
        Some(_) => {}
    }
}
