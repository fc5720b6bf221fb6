//! A log holds what was known of each asset, but not what is drawn or played. For viewing, that is loaded again.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::furnishing::SceneState;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::snapshot::Snapshot;

/// Each loaded space with all of its assets.
#[derive(Default)]
pub(super) struct PlaybackAssets(BTreeMap<SpaceKey, SceneState>);

impl PlaybackAssets {
    /// A snapshot's scene states, with today's assets in place of those that had loaded by then.
    pub(super) fn load_assets(
        &mut self,
        snapshot: &Snapshot,
        library: &Library,
    ) -> BTreeMap<SpaceKey, Arc<SceneState>> {
        self.0.retain(|key, _| snapshot.spaces.iter().any(|space| space.key == *key));
        let dressed = snapshot.spaces.iter().filter_map(|space| {
            let mut scene_state = SceneState::clone(snapshot.scene_states.get(&space.key)?);
            for (id, asset) in scene_state.assets.iter_mut().filter(|(_, asset)| asset.is_ok()) {
                let all = self.0.entry(space.key.clone()).or_insert_with(|| library.furnish(space.place.object_defs()));
                all.assets.get(id).into_iter().for_each(|fresh| *asset = fresh.clone());
            }
            Some((space.key.clone(), Arc::new(scene_state)))
        });
        dressed.collect()
    }
}
