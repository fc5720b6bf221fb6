//! The editor's documents, parsed: each file's JSON tree, the world that they define, and its problems.

use std::collections::{BTreeMap, BTreeSet};

use enfilade_assets::Library;
use enfilade_assets::source::is_remote;
use enfilade_authoring::WorldSource;
use enfilade_authoring::draft::Drafts;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::Target;
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Problem, Result};
use serde_json::Value;

use super::Document;

/// What a world's texts say.
pub struct ParsedDocuments {
    /// The name of the world's file.
    pub world: String,
    /// Whether the world is a server's.
    pub is_served: bool,
    /// The world's layers and corridors.
    pub atlas: Atlas,
    /// The name of each layer's space file, if it has one on this machine.
    spaces: BTreeMap<SpaceId, String>,
    /// The JSON trees of the world's file and the space files, by name.
    pub trees: BTreeMap<String, Value>,
    /// The other files on this machine that the layers are made from.
    pub captures: BTreeSet<String>,
    /// Warnings, and why any map cannot be read.
    pub problems: Vec<Problem>,
}

impl ParsedDocuments {
    /// Parses the world. `library` must read through `drafts`. Only the world's file is read if it is a server's.
    pub(super) fn of(library: &Library, drafts: &Drafts, world: &str, is_served: bool) -> Result<Self> {
        let target = Target::new(world);
        let trees = [(world.to_owned(), drafts.tree(world)?)].into();
        let atlas = Library::atlas_in(world, &drafts.text(world)?, &target)?;
        let spaces = BTreeMap::new();
        let captures = BTreeSet::new();
        let problems = atlas.notes.clone();
        let mut parsed = Self { world: world.to_owned(), is_served, atlas, spaces, trees, captures, problems };
        if is_served {
            return Ok(parsed);
        }
        let world_source = WorldSource::open(library, &target)?;
        for layer in world_source.atlas.layers() {
            let space_def = world_source.space_def(layer);
            parsed.problems.extend(space_def.map_or_else(|problem| vec![problem.clone()], |it| it.notes.clone()));
            let capture = space_def.ok().and_then(|space_def| space_def.layer.splat.as_ref());
            parsed.captures.extend(capture.map(|splat| splat.url.clone()));
            let file = space_def
                .ok()
                .filter(|it| !it.bare && !is_remote(&it.found_at))
                .map(|it| Drafts::name_of(&it.found_at));
            let tree = file.as_ref().and_then(|file| drafts.tree(file).ok());
            match tree.filter(|tree| tree.get("baseLayer").is_some()).zip(file) {
                Some((tree, file)) => {
                    parsed.spaces.insert(layer.key.clone(), file.clone());
                    parsed.trees.insert(file, tree);
                }
                None => _ = parsed.captures.insert(layer.map.clone()),
            }
        }
        parsed.problems.extend(world_source.pinning_warnings());
        parsed.captures.retain(|url| !is_remote(url));
        Ok(Self { atlas: world_source.atlas, ..parsed })
    }

    pub(super) fn tree(&self, document: Document, layer: &SpaceId) -> Option<&Value> {
        self.trees.get(if document == Document::World { &self.world } else { self.spaces.get(layer)? })
    }
}
