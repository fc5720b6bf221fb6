//! Writes a streamed set in a folder, so that the folder has a whole set at every moment.
//!
//! Members are named by their contents, so new ones go in beside the old. The index is replaced last.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::Path;

use enfilade_assets::format::SOG_GENERATOR;
use enfilade_messages::Result;
use enfilade_processing::write::streamed::{StreamedSet, is_member_name};
use enfilade_processing::write::{Converted, SOG_FILE_NAMES};
use serde_json::Value;

use super::{PendingFile, folder_of, inputs, unwritable, write_in_folder};

/// Writes the set that `encode` makes, with its index at `path`. Then removes the members of the set that it replaces,
/// if Enfilade wrote that and it was no input.
pub(crate) fn write_streamed_set(path: &Path, encode: impl FnOnce() -> Result<StreamedSet>) -> Result<Converted> {
    let folder = folder_of(path);
    let is_new_folder = !folder.exists();
    fs::create_dir_all(folder).map_err(|error| unwritable(path, error))?;
    let written = replace(path, encode);
    if written.is_err() && is_new_folder {
        _ = fs::remove_dir(folder);
    }
    written
}

fn replace(path: &Path, encode: impl FnOnce() -> Result<StreamedSet>) -> Result<Converted> {
    let folder = folder_of(path);
    // The index is begun first, since its lock keeps a second writer out.
    let mut index = PendingFile::create(path)?;
    let mut set = encode()?;
    set.write_members(|name, bytes| {
        let path = folder.join(name);
        write_in_folder(&path, |out| out.write_all(bytes).map_err(|error| unwritable(&path, error)))
    })?;
    let old_index = if path.is_file() && !is_input(path) { fs::read(path).unwrap_or_default() } else { Vec::new() };
    index.write_all(set.index.as_bytes()).map_err(|error| unwritable(path, error))?;
    index.finish()?;
    for stale in own_members(&old_index).difference(&own_members(set.index.as_bytes())) {
        remove_member(folder_of(&folder.join(stale)));
    }
    Ok(set.converted)
}

fn is_input(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| inputs::contains(&path))
}

/// The members that an index lists, if Enfilade wrote it and named them.
fn own_members(index: &[u8]) -> BTreeSet<String> {
    let index: Value = serde_json::from_slice(index).unwrap_or_default();
    let names = index["filenames"].as_array().filter(|_| index["asset"]["generator"] == SOG_GENERATOR);
    let names = names.into_iter().flatten().filter_map(Value::as_str);
    names.filter(|name| is_member_name(name)).map(str::to_owned).collect()
}

/// Removes a member's own files, and its folder unless that has others. What stays does no harm to the new set.
fn remove_member(folder: &Path) {
    if folder.is_symlink() {
        return;
    }
    for path in SOG_FILE_NAMES.map(|name| folder.join(name)).iter().filter(|path| !is_input(path)) {
        _ = fs::remove_file(path);
    }
    _ = fs::remove_dir(folder);
}
