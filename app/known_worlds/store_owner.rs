//! Records in a server's store which world it belongs to, and refuses it to any other. The record travels with the
//! store, so this needs no state folder.

use std::collections::BTreeSet;
use std::path::Path;

use enfilade_actors::{Contents, Portable};
use enfilade_assets::Library;
use enfilade_authoring::WorldSource;
use enfilade_messages::definition::Target;
use enfilade_messages::edit::{Change, Subject};
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use super::{Fingerprint, LayerRename};
use crate::stores::OpenStore;

const REMEDY: &str = "give this world a --store of its own, or add --adopt-store if it is to take this one over";

/// A world that is served with a store. Call [`Self::check`] before the server reads the store, and [`Self::record`]
/// once it has started.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoreOwner {
    world: Fingerprint,
    /// Where the store was, if it is a SQLite file. This tells the file from a copy of it.
    store_file: Option<String>,
}

impl StoreOwner {
    pub(crate) fn new(library: &Library, target: &Target, store: &OpenStore) -> Result<Self> {
        Ok(Self { world: Fingerprint::of(library, &target.url)?, store_file: store.file.clone() })
    }

    /// Fails if the store belongs to another world.
    pub(crate) fn check(&self, library: &Library, target: &Target, store: &OpenStore) -> Result<()> {
        let recorded = store.store.world()?.and_then(|text| serde_json::from_str::<Self>(&text).ok());
        if let Some(rename) = recorded.as_ref().and_then(|recorded| self.world.rename_since(&recorded.world))
            && rename.old_key != rename.new_key
        {
            let LayerRename { old_key, old_file, .. } = rename;
            let message = format!(
                "its edits and unlocks are for the layer {old_key:?}, which was named after {old_file}; \
                 give the file that name again, or serve a space file whose \"id\" is {old_key:?}"
            );
            return Err(Problem::new(Code::Store, message).in_file(&store.name));
        }
        let other_world = match recorded {
            Some(recorded) => (!self.succeeds(&recorded)).then(|| recorded.describe()),
            None => describe_unrecorded_other(library, target, store)?,
        };
        let Some(other_world) = other_world else { return Ok(()) };
        let message = format!("it belongs to another world, {other_world}; {REMEDY}");
        Err(Problem::new(Code::Store, message).in_file(&store.name))
    }

    pub(crate) fn record(&self, store: &dyn Portable) -> Result<()> {
        store.set_world(&serde_json::to_string(self).expect("it is plain data"))
    }

    /// Whether this is the `recorded` world, which may have been moved or edited since.
    fn succeeds(&self, recorded: &Self) -> bool {
        let world = &self.world;
        let before = &recorded.world;
        if world.has_other_id_than(before) {
            false
        } else if world.is_same_file(before) || world.is_named_after(before) || world.rename_since(before).is_some() {
            true
        } else if world.shares_path(before) {
            // A world that is not on the disk goes by its URL.
            world.may_be_version_of(before) || !Path::new(&world.path).is_absolute()
        } else {
            // A world that was made from a template has its `worldId`, but must not take the file that the template uses.
            let is_same_store_file = self.store_file.is_some() && self.store_file == recorded.store_file;
            let is_from_template = is_same_store_file && world.name != before.name && !before.has_gone();
            world.may_be_version_of(before) && !is_from_template
        }
    }

    fn describe(&self) -> String {
        let Fingerprint { name, path, .. } = &self.world;
        if name.is_empty() { format!("last served from {path}") } else { format!("{name:?}, last served from {path}") }
    }
}

/// Release 0.1 recorded no world. Such a store is taken for another world's if it names layers and the target has none
/// of them, and this then describes that world.
fn describe_unrecorded_other(library: &Library, target: &Target, store: &OpenStore) -> Result<Option<String>> {
    // A damaged edit is left for the server to report, or for `--forget-edits` to delete.
    let Ok(contents) = store.store.export() else { return Ok(None) };
    let keys = layers_from_file(&contents);
    let Some(first) = keys.first() else { return Ok(None) };
    let world_source = WorldSource::open(library, target)?;
    let shares_key = keys.iter().any(|key| world_source.layer(key).is_some());
    Ok((!shares_key).then(|| format!("which has a layer {first:?}")))
}

/// The keys of the layers that have been visited or edited, less those that an edit may have made or has removed.
fn layers_from_file(contents: &Contents) -> BTreeSet<&str> {
    let visited = contents.progress.values().flat_map(|saved| &saved.visited);
    let mut named = BTreeSet::from_iter(visited.map(|layer| &*layer.0));
    let mut made_or_removed = BTreeSet::new();
    for edit in contents.edits.values().flatten() {
        match (&edit.subject, &edit.change) {
            (Subject::Layer(key), Change::Patch(_)) | (Subject::Waypoint(key, _), _) => _ = named.insert(key),
            (Subject::Layer(key), _) => _ = made_or_removed.insert(key.as_str()),
            _ => {}
        }
    }
    &named - &made_or_removed
}
