//! A world that can be edited and served: the text of its file, and every layer that the text leads to.

mod manifest;
mod object_file;
mod pinning;
mod remote_spaces;
mod request_error;
mod served_capture;
mod text;
mod trimmed;
pub(crate) mod whole;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use enfilade_assets::format::is_world_file;
use enfilade_assets::source::is_remote;
use enfilade_assets::{Library, json, parse};
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{FILE_VERSION, Layer, SpaceDef, Target, Waypoint, WaypointId, WorldFile};
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Code, Problem, Result};
pub use manifest::{Manifest, Served, bake};
pub use pinning::pinning_warning;
pub use request_error::RequestError;
use serde_json::{Map, Value, json};
use text::EditMode;
pub use trimmed::TrimmedCapture;

use crate::layer_walk::LayerWalk;
use crate::publish::refuse_ignored_erasure;

/// A world as it stands after any number of edits.
#[derive(Clone, Debug)]
pub struct WorldSource {
    /// Where the world's file was found, which the URLs in its text start from.
    pub url: String,
    /// The text of the world file, with its comments. A lone space or capture gets a generated text.
    pub text: String,
    /// Whether the text came from a world file on this machine, which it can be written back to.
    pub is_file: bool,
    /// All of the world's layers: those of the text, and those that their links lead to.
    pub atlas: Atlas,
    /// Each layer's map, or why it cannot be read, by URL.
    maps: BTreeMap<String, Result<Arc<SpaceDef>>>,
}

impl WorldSource {
    /// Reads a target, and every map that it leads to. A map that cannot be read is no error here.
    pub fn open(library: &Library, target: &Target) -> Result<Self> {
        let file = library.open(&target.url)?;
        let mut maps = BTreeMap::new();
        let url = file.name().to_owned();
        let mut atlas = parse::atlas(library, &file, target)?.into_result()?.0;
        if is_world_file(&file).map_err(|problem| problem.in_file(&url))? {
            let text = json::text(&file.read_all()?)?;
            let is_file = Path::new(&url).is_file();
            return Self { url, text: String::new(), is_file, atlas, maps }.reparse(library, text);
        }
        load_maps(library, &mut atlas, &mut maps);
        let lone = Self { url, text: String::new(), is_file: false, atlas, maps };
        let layers =
            lone.atlas.layers().iter().map(|layer| json!({ "key": layer.key, "map": lone.relative(&layer.map) }));
        let world = json!({ "version": FILE_VERSION, "name": lone.atlas.name, "layers": Vec::from_iter(layers) });
        lone.reparse(library, format!("{world:#}\n"))
    }

    /// Works as [`Self::open`] does, but fails if the world's file has an `erase` or a `crop`, which it would ignore.
    pub fn open_to_publish(library: &Library, target: &Target) -> Result<Self> {
        let opened = Self::open(library, target)?;
        refuse_ignored_erasure(&opened.atlas.notes, &opened.url).map(|()| opened)
    }

    /// Makes one edit, which must leave the world valid, and pins any bare capture that the edit places something in.
    /// Also returns the edits with which [`Self::reedit`] reproduces the change.
    pub fn edit(&self, library: &Library, edit: &Edit) -> Result<(Self, Vec<Edit>), RequestError> {
        let mut edits = implied_layer_declarations(self, edit);
        edits.push(self.with_pin_following_map(edit));
        let mut after = self.reparse(library, text::edit(&self.text, &edits, EditMode::Strict)?)?;
        let mut notes = std::mem::take(&mut after.atlas.notes).into_iter();
        let is_new = |note: &Problem| self.atlas.notes.iter().all(|old| old.message != note.message);
        if let Some(note) = notes.find(|note| note.code == Code::UnknownKey && is_new(note)) {
            return Err(parse::refuse_unknown_key(note).into());
        }
        if let Subject::Layer(key) = &edit.subject
            && matches!(edit.change, Change::Remove)
            && after.has(&edit.subject)
        {
            let message = format!("a door or a portal leads to layer {key:?}; take that out of its space file first");
            return Err(Problem::new(Code::Invalid, message).into());
        }
        let is_known = |layer: &&Layer| self.atlas.layer(&layer.key).is_some_and(|old| old.map == layer.map);
        for layer in after.atlas.layers().iter().filter(|layer| !is_known(layer)) {
            let splat = after.space_def(layer).map_err(Problem::clone)?.layer.splat.as_ref();
            if let Some(splat) = splat {
                library.probe(&splat.url)?;
            }
        }
        let unpinned = after.layers_to_pin(&self.atlas).into_iter();
        let pins = unpinned.map(|layer| after.pinning_edit(library, layer)).collect::<Result<Vec<_>>>()?;
        if !pins.is_empty() {
            after = after.reedit(library, &pins)?;
            edits.extend(pins);
        }
        after.atlas.notes.clone_from(&self.atlas.notes);
        Ok((after, edits))
    }

    /// Replays edits on a file that may have changed since. Where the two differ, the edits win. An edit of something
    /// that is no longer there is skipped.
    pub fn reedit(&self, library: &Library, edits: &[Edit]) -> Result<Self> {
        self.reparse(library, text::edit(&self.text, edits, EditMode::Lenient)?)
    }

    /// Parses a new text of the world. Maps that have been read are reused, and those that failed are tried again.
    fn reparse(&self, library: &Library, text: String) -> Result<Self> {
        let mut atlas = Library::atlas_in(&self.url, &text, &self.atlas.target)?;
        let mut maps = self.maps.clone();
        maps.retain(|_, space_def| space_def.is_ok());
        load_maps(library, &mut atlas, &mut maps);
        maps.retain(|url, _| atlas.layers().iter().any(|layer| layer.map == *url));
        Ok(Self { url: self.url.clone(), text, is_file: self.is_file, atlas: atlas.declared(), maps })
    }

    /// The `worldId` that the world's file gives.
    pub(crate) fn id(&self) -> Option<String> {
        json::parse::<WorldFile>(&self.text).ok()?.id
    }

    /// What a layer's map says, or why it cannot be read. Layers share it, so it is not [pinned](SpaceDef::pinned).
    pub fn space_def(&self, layer: &Layer) -> Result<&SpaceDef, &Problem> {
        self.maps[&layer.map].as_deref()
    }

    /// A map as the text would name it.
    pub fn relative<'a>(&self, map: &'a str) -> &'a str {
        let folder = Path::new(&self.url).parent().filter(|_| !is_remote(&self.url));
        match folder.and_then(|folder| Path::new(map).strip_prefix(folder).ok()?.to_str()) {
            Some("") => ".",
            rest => rest.unwrap_or(map),
        }
    }

    /// Whether the world has this layer, waypoint or corridor.
    pub fn has(&self, subject: &Subject) -> bool {
        match subject {
            Subject::Layer(key) => self.layer(key).is_some(),
            Subject::Waypoint(layer, key) => {
                self.layer(layer).is_some_and(|layer| layer.waypoints.iter().any(|waypoint| waypoint.key == *key))
            }
            subject => self.atlas.corridors.iter().any(|corridor| corridor.key == subject.key()),
        }
    }

    /// The layer with exactly this key.
    pub fn layer(&self, key: &str) -> Option<&Layer> {
        self.atlas.layer(&key.into()).filter(|layer| *layer.key.0 == *key)
    }
}

/// The one waypoint that `<layer>/<key>`, or a key alone, means, and the pose that it sets a visitor down in.
pub fn find_waypoint(atlas: &Atlas, name: &str) -> Result<(WaypointId, Pose), RequestError> {
    let of_layer = |layer: &Layer| {
        let id = |waypoint: &Waypoint| WaypointId { space: layer.key.clone(), key: waypoint.key.clone() };
        let pose = |it: &Waypoint| Pose::new(it.position, it.yaw.unwrap_or(0.0), it.pitch.unwrap_or(0.0));
        Vec::from_iter(layer.waypoints.iter().map(|waypoint| (id(waypoint).to_string(), id(waypoint), pose(waypoint))))
    };
    let all = Vec::from_iter(atlas.layers().iter().flat_map(of_layer));
    let message = match Vec::from_iter(all.iter().filter(|(full, id, _)| full == name || id.key == name))[..] {
        [(_, id, pose)] => return Ok((id.clone(), *pose)),
        [] => format!("there is no waypoint {name:?}; {}", parse::suggest(name, all.iter().map(|(full, ..)| &**full))),
        [(one, ..), ..] => format!("several layers have a waypoint {name:?}; name one, as in {one:?}"),
    };
    Err(RequestError::NotFound(Problem::new(Code::Dangling, message)))
}

/// Reads each layer's map, unless that has been done, and adds the layers that it links to.
fn load_maps(library: &Library, atlas: &mut Atlas, maps: &mut BTreeMap<String, Result<Arc<SpaceDef>>>) {
    let mut walk = LayerWalk::default();
    while let Some(walked) = walk.step(atlas) {
        let unpinned = atlas.map_of(&walked.layer).pinned(None);
        let read = || library.space_def(&unpinned).map(Arc::new);
        if let Ok(space_def) = maps.entry(walked.layer.map.clone()).or_insert_with(read) {
            walked.discover(atlas, space_def);
        }
    }
}

/// The edits that must come first, to declare each layer that an edit is about and that so far only a link names.
fn implied_layer_declarations(world_source: &WorldSource, Edit { subject, change }: &Edit) -> Vec<Edit> {
    let named = |field: &str| match change {
        Change::Create(fields) | Change::Put(fields) | Change::Patch(fields) => fields.get(field)?.as_str(),
        _ => None,
    };
    let mut keys = match subject {
        Subject::Layer(key) | Subject::Waypoint(key, _) => vec![key.as_str()],
        _ => [named("fromLayer"), named("toLayer")].into_iter().flatten().collect(),
    };
    keys.dedup();
    let written = Library::atlas_in(&world_source.url, &world_source.text, &world_source.atlas.target).ok();
    let is_written = |key: &SpaceId| written.as_ref().is_some_and(|written| written.declares(key));
    let declare = |Layer { key, map, .. }: &Layer| Edit {
        subject: Subject::Layer(key.to_string()),
        change: Change::Create(Map::from_iter([("map".to_owned(), Value::from(world_source.relative(map)))])),
    };
    keys.into_iter()
        .filter_map(|key| world_source.layer(key))
        .filter(|layer| !is_written(&layer.key))
        .map(declare)
        .collect()
}
