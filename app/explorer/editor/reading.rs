//! What the editor's papers say.

use std::collections::{BTreeMap, BTreeSet};

use enfilade_assets::Library;
use enfilade_assets::draft::Drafts;
use enfilade_assets::source::is_remote;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::Target;
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Problem, Result};
use serde_json::Value;

use super::Sheet;

pub(in crate::explorer) struct Reading {
    /// The name of the world's file.
    pub world: String,
    pub is_served: bool,
    pub atlas: Atlas,
    /// The name of each layer's space file, if it has one on this machine.
    spaces: BTreeMap<SpaceId, String>,
    /// Each of those files, by name.
    pub trees: BTreeMap<String, Value>,
    /// The other files on this machine that the layers are made from.
    pub captures: BTreeSet<String>,
    /// Warnings, and why any map cannot be read.
    pub problems: Vec<Problem>,
}

impl Reading {
    /// The `library` must read through the `drafts`. A served world's maps are the server's to read.
    pub(super) fn of(library: &Library, drafts: &Drafts, world: &str, is_served: bool) -> Result<Self> {
        let target = Target::new(world);
        let trees = [(world.to_owned(), drafts.tree(world)?)].into();
        let atlas = Library::atlas_in(world, &drafts.text(world)?, &target)?;
        let spaces = BTreeMap::new();
        let captures = BTreeSet::new();
        let problems = atlas.notes.clone();
        let mut reading = Self { world: world.to_owned(), is_served, atlas, spaces, trees, captures, problems };
        if is_served {
            return Ok(reading);
        }
        let edition = library.edition(&target)?;
        for layer in edition.atlas.layers() {
            let blueprint = edition.blueprint(layer);
            reading.problems.extend(blueprint.map_or_else(|problem| vec![problem.clone()], |it| it.notes.clone()));
            let capture = blueprint.ok().and_then(|blueprint| blueprint.layer.splat.as_ref());
            reading.captures.extend(capture.map(|splat| splat.url.clone()));
            let file = blueprint
                .ok()
                .filter(|it| !it.bare && !is_remote(&it.found_at))
                .map(|it| Drafts::name_of(&it.found_at));
            match file
                .and_then(|file| Some((drafts.tree(&file).ok().filter(|tree| tree.get("baseLayer").is_some())?, file)))
            {
                Some((tree, file)) => {
                    reading.spaces.insert(layer.key.clone(), file.clone());
                    reading.trees.insert(file, tree);
                }
                None => _ = reading.captures.insert(layer.map.clone()),
            }
        }
        reading.problems.extend(edition.pinning_warnings());
        reading.captures.retain(|url| !is_remote(url));
        Ok(Self { atlas: edition.atlas, ..reading })
    }

    pub(super) fn tree(&self, sheet: Sheet, layer: &SpaceId) -> Option<&Value> {
        self.trees.get(if sheet == Sheet::World { &self.world } else { self.spaces.get(layer)? })
    }
}
