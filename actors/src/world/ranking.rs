//! Which spaces visitors may want next.

use std::collections::BTreeMap;

use enfilade_messages::definition::LinkKind;
use enfilade_messages::id::SpaceId;
use enfilade_messages::protocol::Whereabouts;
use enfilade_messages::realm::{Realm, Residency, SIGHT_DOORS};

/// Someone this near a passage is about to use it, in metres.
const AT_HAND: f64 = 2.5;

/// How soon a space may be wanted. Less is sooner.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Rank {
    /// How many passages away it is; 0 if somebody is in it, waits for it, or is at its door.
    pub steps: u32,
    /// From a visitor to the first of them.
    pub metres: f64,
}

/// The spaces that visitors are in, their neighbours, and those that can be seen through seamless doors.
pub(super) fn rank(realm: &Realm, visitors: &[Whereabouts]) -> BTreeMap<SpaceId, Rank> {
    let mut ranking = Ranking { realm, ranks: BTreeMap::new() };
    for Whereabouts { space, position, behind, awaited } in visitors {
        if space.generation != realm.generation {
            continue;
        }
        for (name, metres) in [(Some(&space.id), -2.0), (awaited.as_ref(), -1.0), (behind.as_ref(), 0.0)] {
            name.into_iter().for_each(|name| ranking.note(name, Rank { steps: 0, metres }));
        }
        let next_door = |metres| Rank { steps: u32::from(metres > AT_HAND), metres };
        for corridor in &realm.atlas.corridors {
            for (from, bounds, to) in corridor.ends().map(|is_exit| corridor.way(is_exit)) {
                if *from == space.id {
                    ranking.note(to, next_door(bounds.distance_to(*position)));
                }
            }
        }
        for connector in realm.place(&space.id).iter().flat_map(|place| place.connectors()) {
            let metres = connector.aperture().distance_to(*position);
            for link in &connector.connector_info.to {
                ranking.note(&link.space_id, next_door(metres));
                if link.kind == LinkKind::Seamless {
                    ranking.look_on(&link.space_id, Rank { steps: 2, metres });
                }
            }
        }
    }
    ranking.ranks
}

struct Ranking<'a> {
    realm: &'a Realm,
    ranks: BTreeMap<SpaceId, Rank>,
}

impl Ranking<'_> {
    fn note(&mut self, name: &SpaceId, rank: Rank) {
        if let Some(layer) = self.realm.atlas.layer(name) {
            let best = self.ranks.entry(layer.key.clone()).or_insert(rank);
            *best = if rank < *best { rank } else { *best };
        }
    }

    /// Ranks what is seen through the doors of the space `name`.
    fn look_on(&mut self, name: &SpaceId, rank: Rank) {
        let realm = self.realm;
        let place = realm.atlas.layer(name).and_then(|layer| realm.spaces.get(&layer.key)).and_then(Residency::handle);
        let connectors = place.iter().filter(|_| rank.steps <= SIGHT_DOORS).flat_map(|place| place.get().connectors());
        for link in connectors.flat_map(|connector| connector.links(LinkKind::Seamless)) {
            self.note(&link.space_id, rank);
            self.look_on(&link.space_id, Rank { steps: rank.steps + 1, ..rank });
        }
    }
}
