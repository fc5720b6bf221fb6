//! A log holds what was known of each ware, but not what is drawn or played. For viewing, that is loaded again.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::furnishing::Tableau;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::snapshot::Snapshot;

/// Each loaded space with all of its wares.
#[derive(Default)]
pub(super) struct Wardrobe(BTreeMap<SpaceKey, Tableau>);

impl Wardrobe {
    /// A snapshot's tableaux, with today's wares in place of those that had loaded by then.
    pub(super) fn dress(&mut self, snapshot: &Snapshot, library: &Library) -> BTreeMap<SpaceKey, Arc<Tableau>> {
        self.0.retain(|key, _| snapshot.spaces.iter().any(|space| space.key == *key));
        let dressed = snapshot.spaces.iter().filter_map(|space| {
            let mut tableau = Tableau::clone(snapshot.tableaux.get(&space.key)?);
            for (id, ware) in tableau.wares.iter_mut().filter(|(_, ware)| ware.is_ok()) {
                let all = self.0.entry(space.key.clone()).or_insert_with(|| library.furnish(space.place.furnishings()));
                all.wares.get(id).into_iter().for_each(|fresh| *ware = fresh.clone());
            }
            Some((space.key.clone(), Arc::new(tableau)))
        });
        dressed.collect()
    }
}
