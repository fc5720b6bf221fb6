//! Pins a bare capture's detected transform in the world's file when a change first places something in it, so that
//! later detection cannot move the capture.

use enfilade_assets::parse::CAPTURE_TRANSFORM;
use enfilade_authoring::WorldSource;
use enfilade_authoring::draft::value_at;
use enfilade_messages::definition::{Layer, Target};
use enfilade_messages::geometry::Transform;
use enfilade_messages::realm::Realm;
use enfilade_messages::{Problem, Result};
use serde_json::json;

use super::{Document, Transaction};

impl Transaction {
    /// Pins to the frame that the `live` world shows, or else to the one that is detected. A server pins for itself.
    pub(super) fn pin_captures(&mut self, live: Option<&Realm>) -> Result<()> {
        if self.is_served {
            return Ok(());
        }
        let world_source = WorldSource::open(&self.joiner.library, &Target::new(&self.world))?;
        for layer in world_source.layers_to_pin(&self.atlas) {
            let transform = match live.and_then(|realm| shown_transform(realm, layer)) {
                Some(transform) => transform,
                None => self.joiner.library.space_from_file(world_source.space_def(layer).map_err(Problem::clone)?)?,
            };
            let pointer = self.declare(&layer.key)?;
            self.change(Document::World, &layer.key, |world| {
                value_at(world, &pointer)[CAPTURE_TRANSFORM] = json!(transform);
            })?;
        }
        Ok(())
    }
}

/// The transform that a layer's capture is shown with, if it is loaded.
fn shown_transform(realm: &Realm, layer: &Layer) -> Option<Transform> {
    let place = realm.place(&layer.key)?;
    realm.atlas.is_map(layer, &place.space_def.target.url).then_some(place.transform)
}
