//! Ranks spaces by how soon a visitor may need them, for the preloader.

use std::collections::BTreeMap;

use enfilade_messages::definition::LinkKind;
use enfilade_messages::id::SpaceId;
use enfilade_messages::protocol::Location;
use enfilade_messages::realm::{Realm, SIGHT_DOORS};

/// A visitor who is this near a passage is about to use it.
const NEAR_METRES: f64 = 2.5;
/// How much further that reaches once the far side is loaded, so that pacing about does not load it again and again.
const HYSTERESIS_METRES: f64 = 1.5;

/// How soon a space may be wanted. Less is sooner.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Rank {
    /// How many passages away the space is. It is 0 if somebody is in the space, waits for it, or is at its door.
    pub steps: u32,
    /// The distance from a visitor to the first of those passages. It is negative if they are in the space or wait for
    /// it.
    pub metres: f64,
}

impl Rank {
    /// The rank of a layer that is loaded only because a server loads them all.
    pub(super) const LAST: Self = Self { steps: u32::MAX, metres: 0.0 };
}

/// Ranks the spaces that visitors are in, their neighbours, and those that can be seen through seamless doors.
pub(super) fn rank<'a>(realm: &Realm, visitors: impl Iterator<Item = &'a Location>) -> BTreeMap<SpaceId, Rank> {
    let mut ranking = Ranking { realm, ranks: BTreeMap::new() };
    for Location { space, position, behind, awaited } in visitors {
        if space.generation != realm.generation {
            continue;
        }
        // These made-up distances put the visitor's own space first, then the one that they wait for, and then the one
        // that they have just left.
        ranking.rank_neighbour(&space.id, -2.0);
        if let Some(awaited) = awaited {
            ranking.rank_neighbour(awaited, -1.0);
        }
        if let Some(behind) = behind {
            ranking.rank_neighbour(behind, 0.0);
        }
        if realm.problem(&space.id).is_some()
            && let Some(fallback) = fallback_layer(realm)
        {
            ranking.rank_neighbour(fallback, -1.0);
        }
        let ways = realm.atlas.corridors.iter().flat_map(|corridor| corridor.ends().map(|end| corridor.way(end)));
        for (_, bounds, to) in ways.filter(|(from, ..)| **from == space.id) {
            ranking.rank_neighbour(to, bounds.distance_to(*position));
        }
        for connector in realm.place(&space.id).iter().flat_map(|place| place.connectors()) {
            let metres = connector.aperture().distance_to(*position);
            for link in &connector.connector_info.to {
                ranking.rank_neighbour(realm.atlas.key_of(link), metres);
                if link.kind == LinkKind::Seamless {
                    ranking.rank_visible(realm.atlas.key_of(link), Rank { steps: 2, metres });
                }
            }
        }
    }
    ranking.ranks
}

/// A layer without requirements, to which anybody can be evacuated from a quarantined space.
fn fallback_layer(realm: &Realm) -> Option<&SpaceId> {
    let layers = realm.atlas.layer(&realm.atlas.main).into_iter().chain(realm.atlas.layers());
    layers
        .filter(|layer| layer.requirements.is_empty())
        .map(|layer| &layer.key)
        .find(|key| realm.problem(key).is_none())
}

struct Ranking<'a> {
    realm: &'a Realm,
    ranks: BTreeMap<SpaceId, Rank>,
}

impl Ranking<'_> {
    fn rank_neighbour(&mut self, key: &SpaceId, metres: f64) {
        let reach = if self.realm.spaces.contains_key(key) { NEAR_METRES + HYSTERESIS_METRES } else { NEAR_METRES };
        self.keep_best(key, Rank { steps: u32::from(metres > reach), metres });
    }

    fn keep_best(&mut self, key: &SpaceId, rank: Rank) {
        if let Some(layer) = self.realm.atlas.layer(key)
            && self.ranks.get(&layer.key).is_none_or(|best| rank < *best)
        {
            self.ranks.insert(layer.key.clone(), rank);
        }
    }

    /// Ranks the spaces that can be seen through a space's doors, up to [`SIGHT_DOORS`] deep.
    fn rank_visible(&mut self, key: &SpaceId, rank: Rank) {
        for beyond in self.realm.seen_from(key) {
            self.keep_best(beyond, rank);
            if rank.steps < SIGHT_DOORS {
                self.rank_visible(beyond, Rank { steps: rank.steps + 1, ..rank });
            }
        }
    }
}
