//! Applies an edit to the live world's layers and corridors.
//!
//! A space whose layer has been removed is quarantined like one that keeps crashing, so its visitors are moved out in
//! the same way.

use std::sync::Arc;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::event::Event;
use enfilade_messages::realm::{ClosedBy, Residency};

use super::World;
use crate::kernel::Outbox;

impl World {
    pub(super) fn revise(&mut self, generation: u32, revision: u32, atlas: Arc<Atlas>, out: &mut Outbox) {
        let realm =
            self.state.live.as_mut().filter(|realm| realm.generation == generation && realm.revision < revision);
        let Some(realm) = realm else { return };
        realm.revision = revision;
        // The edit may have fixed a layer that failed, so such layers can be loaded again.
        realm.spaces.retain(|_, residency| !matches!(residency, Residency::Failed(_)));
        let before = std::mem::replace(&mut realm.atlas, atlas.clone());
        let spaces = Vec::from_iter(realm.spaces.iter().map(|(id, residency)| (realm.key(id), residency.clone())));
        for (key, residency) in spaces.into_iter().filter(|(_, residency)| !residency.is_removed()) {
            let layers = before.layer(&key.id).zip(atlas.layer(&key.id));
            if let Some((old, new)) = layers.filter(|(old, new)| atlas.is_map(new, &old.map)) {
                // The layer has the same map, so it stays loaded. Setting its residency adds its linked spaces to the
                // new atlas.
                self.set_residency(&key, residency);
                if old.spawn != new.spawn {
                    self.start_space(&key, out);
                }
                continue;
            }
            // The layer has gone, or has another map.
            self.stop_space(&key, out);
            let removal = ClosedBy::removal(&key.id);
            let shut = match residency.handle() {
                Some(place) => Residency::Quarantined(place.clone(), removal),
                None => Residency::Failed(removal),
            };
            if let Some(realm) = &mut self.state.live {
                realm.spaces.insert(key.id, shut);
            }
        }
        self.clear_quarantined();
        out.emit(Event::WorldRevised { revision });
    }
}
