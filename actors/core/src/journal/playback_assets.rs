//! Reloads objects' assets for playback. A log holds only a few facts about each asset, and not the models, pictures or
//! sounds that a viewer needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::furnishing::SceneState;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::snapshot::Snapshot;

/// A cache that has, for each loaded space, a scene state with all of its assets loaded.
#[derive(Default)]
pub(super) struct PlaybackAssets(BTreeMap<SpaceKey, SceneState>);

impl PlaybackAssets {
    /// Returns a snapshot's scene states, with a freshly loaded asset in place of each that had loaded at that tick.
    pub(super) fn load_assets(
        &mut self,
        snapshot: &Snapshot,
        library: &Library,
    ) -> BTreeMap<SpaceKey, Arc<SceneState>> {
        self.0.retain(|key, _| snapshot.spaces.iter().any(|space| space.key == *key));
        let mut scene_states = BTreeMap::new();
        for space in &snapshot.spaces {
            let Some(logged) = snapshot.scene_states.get(&space.key) else { continue };
            let mut scene_state = SceneState::clone(logged);
            for (id, asset) in scene_state.assets.iter_mut().filter(|(_, asset)| asset.is_ok()) {
                // A space's assets are all loaded together, when the first of them is needed.
                let loaded =
                    self.0.entry(space.key.clone()).or_insert_with(|| library.furnish(space.place.object_defs()));
                if let Some(fresh) = loaded.assets.get(id) {
                    *asset = fresh.clone();
                }
            }
            scene_states.insert(space.key.clone(), Arc::new(scene_state));
        }
        scene_states
    }
}
