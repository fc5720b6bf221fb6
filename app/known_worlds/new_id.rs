//! Chooses the `worldId` of a world file that is being created.
//!
//! A new `worldId` is a hash of the name and the captures that the world starts with, so the same scans give the same file
//! on any machine. It is never computed again, so it outlasts changes to both.

use enfilade_assets::source::{Disk, Files};
use enfilade_assets::{Library, json};
use enfilade_authoring::draft::Drafts;
use enfilade_messages::Result;
use enfilade_messages::definition::{Target, WorldFile};

use super::Fingerprint;

/// Adds a `worldId` to the newly drafted world file at `url`. The `library` must read through the `drafts`.
pub(crate) fn give_id(library: &Library, drafts: &Drafts, url: &str) -> Result<()> {
    let id = match id_of_earlier_version(library, url) {
        Some(id) => id,
        None => Fingerprint::of(library, url)?.digest(),
    };
    let mut world = drafts.tree(url)?;
    if let Some(fields) = world.as_object_mut() {
        let after_version = usize::from(fields.contains_key("version"));
        fields.shift_insert(after_version, "worldId".to_owned(), id.into());
    }
    drafts.create(url, &world);
    Ok(())
}

/// The `worldId` of the file on disk that the draft will replace, if the two have a layer's key in common.
fn id_of_earlier_version(library: &Library, url: &str) -> Option<String> {
    let earlier: WorldFile = json::read(&Disk.open(url).ok()?).ok()?;
    let drafted = library.atlas(&Target::new(url)).ok()?;
    let shares_key = earlier.layers.iter().any(|layer| drafted.layer(&layer.key).is_some());
    earlier.id.filter(|id| shares_key && !id.trim().is_empty())
}
