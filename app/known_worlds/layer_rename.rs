//! Rewrites stored progress and edits for a lone capture or space file that has been renamed, and its layer with it.

use enfilade_actors::Contents;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Saved;
use serde_json::Value;

/// A layer's key and its map's file name, before and after the file was renamed.
pub(crate) struct LayerRename {
    pub old_key: String,
    pub new_key: String,
    pub old_file: String,
    pub new_file: String,
}

impl LayerRename {
    /// The audit trail is left as it was, since it says what was done at the time.
    pub(crate) fn apply_to_store(&self, contents: &mut Contents) {
        for saved in contents.progress.values_mut() {
            self.apply_to_progress(saved);
        }
        for edit in contents.edits.values_mut().flatten() {
            self.apply_to_edit(edit);
        }
    }

    pub(crate) fn apply_to_progress(&self, saved: &mut Saved) {
        let unlocked = saved.unlocked.iter().map(|id| WaypointId { space: self.layer(&id.space), key: id.key.clone() });
        saved.unlocked = unlocked.collect();
        saved.visited = saved.visited.iter().map(|layer| self.layer(layer)).collect();
        if let Some(bookmark) = &mut saved.bookmark {
            bookmark.space = self.layer(&bookmark.space);
        }
    }

    fn layer(&self, layer: &SpaceId) -> SpaceId {
        if *layer.0 == self.old_key { self.new_key.as_str().into() } else { layer.clone() }
    }

    fn apply_to_edit(&self, edit: &mut Edit) {
        if let Subject::Layer(key) | Subject::Waypoint(key, _) = &mut edit.subject
            && *key == self.old_key
        {
            key.clone_from(&self.new_key);
        }
        if let Change::Create(fields) | Change::Put(fields) | Change::Patch(fields) = &mut edit.change {
            for (name, value) in fields {
                self.apply_to_field(name, value);
            }
        }
    }

    fn apply_to_field(&self, name: &str, value: &mut Value) {
        match value {
            Value::Array(elements) => {
                for element in elements {
                    self.apply_to_field(name, element);
                }
            }
            Value::Object(fields) => {
                for (name, value) in fields {
                    self.apply_to_field(name, value);
                }
            }
            Value::String(text) => match name {
                "fromLayer" | "toLayer" if *text == self.old_key => text.clone_from(&self.new_key),
                "map" if *text == self.old_file => text.clone_from(&self.new_file),
                "requirements" => {
                    if let Some(waypoint) = text.strip_prefix(&format!("waypoint:{}/", self.old_key)) {
                        *text = format!("waypoint:{}/{waypoint}", self.new_key);
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }
}
