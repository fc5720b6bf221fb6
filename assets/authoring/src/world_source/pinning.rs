//! Keeps what a world has placed in a bare capture independent of detection.
//!
//! Detection changes between releases, and with the files beside a capture. So when the first thing is placed in a bare
//! capture, the transform in use is written to its layer as `captureTransform`. That layer is then *pinned*, and opens
//! as a space file with that transform would.

use enfilade_assets::Library;
use enfilade_assets::parse::CAPTURE_TRANSFORM;
use enfilade_assets::source::resolve;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{Layer, SpaceDef};
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};
use serde_json::{Map, Value, json};

use super::WorldSource;

impl WorldSource {
    /// The unpinned bare captures that have something placed in them now, and had nothing `before`. What was there
    /// already may be in a frame that another release detected, so such a layer stays unpinned and keeps its warning.
    pub fn layers_to_pin(&self, before: &Atlas) -> Vec<&Layer> {
        let has_first_position = |layer: &Layer| {
            let has_same_map = before.layer(&layer.key).is_some_and(|old| before.is_map(old, &layer.map));
            let had_positions = has_same_map && !before.positions_in(&layer.key).is_empty();
            !had_positions && !self.atlas.positions_in(&layer.key).is_empty()
        };
        let needs_pin = |layer: &&Layer| {
            let is_bare = self.space_def(layer).is_ok_and(|space_def| space_def.bare);
            is_bare && layer.capture_transform.is_none() && has_first_position(layer)
        };
        self.atlas.layers().iter().filter(needs_pin).collect()
    }

    /// The [warnings](pinning_warning) of all the world's layers.
    pub fn pinning_warnings(&self) -> Vec<Problem> {
        let warning = |layer| pinning_warning(&self.atlas, layer, self.space_def(layer).ok()?);
        self.atlas.layers().iter().filter_map(warning).map(|warning| warning.in_file(&self.url)).collect()
    }

    /// Adjusts an edit so that a layer keeps its pin for as long as it keeps its map, unless the edit names the pin.
    pub(super) fn with_pin_following_map(&self, edit: &Edit) -> Edit {
        let mut edit = edit.clone();
        let Subject::Layer(key) = &edit.subject else { return edit };
        let (Change::Put(fields) | Change::Patch(fields)) = &mut edit.change else { return edit };
        if let Some(layer) = self.layer(key)
            && let Some(pin) = layer.capture_transform
            && let Some(map) = fields.get("map").and_then(Value::as_str)
        {
            let is_same_map = resolve(&self.url, map).is_ok_and(|url| self.atlas.is_map(layer, &url));
            fields.entry(CAPTURE_TRANSFORM).or_insert(if is_same_map { json!(pin) } else { Value::Null });
        }
        edit
    }

    /// The edit that pins a layer to the frame that is detected for it now.
    pub(super) fn pinning_edit(&self, library: &Library, layer: &Layer) -> Result<Edit> {
        let place = library.load(self.space_def(layer).map_err(Problem::clone)?, &Body::default(), &|_, _| Ok(()))?;
        for doubt in &place.doubts {
            let advice = "`enfilade init` takes that flag, and writes a space file to use as the map";
            tracing::warn!(
                "{}; layer \"{}\" is now pinned to the guess. {advice}",
                doubt.note().in_file(&layer.map),
                layer.key
            );
        }
        let fields = Map::from_iter([(CAPTURE_TRANSFORM.to_owned(), json!(place.transform))]);
        Ok(Edit { subject: Subject::Layer(layer.key.to_string()), change: Change::Patch(fields) })
    }
}

/// The warning for a layer that needs a pin and has none, or has one that its `map` ignores.
pub fn pinning_warning(atlas: &Atlas, layer: &Layer, map: &SpaceDef) -> Option<Problem> {
    let warning = match (map.is_capture(), layer.capture_transform) {
        (true, None) if !atlas.positions_in(&layer.key).is_empty() => {
            let message = format!(
                "layer \"{}\" has a spawn, waypoints or corridors in a bare capture, so they move whenever a release \
                 detects its up or scale differently. Run `enfilade init` on the capture, with the release that they \
                 were placed with, and make that space file the map; CHANGELOG.md has other ways",
                layer.key
            );
            Problem::new(Code::Unpinned, message).at("map")
        }
        (false, Some(_)) => {
            let message = "this key is ignored, because the map is a space file, which has its own transform";
            Problem::new(Code::UnknownKey, message).at(CAPTURE_TRANSFORM)
        }
        _ => return None,
    };
    let index = atlas.layers().iter().position(|other| other.key == layer.key)?;
    let path = format!("layers[{index}].{}", warning.path);
    Some(warning.at(path))
}
