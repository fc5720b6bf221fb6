//! Tells which world a target is, so that its edits and its visitors' progress follow it when it is moved.
//!
//! A world is recognised by its fingerprint, in which the `worldId` in its file is the strongest evidence. Opening a world
//! writes nothing in its folder, which may be read-only or under version control. Instead `worlds.json`, in the state
//! folder, has the fingerprint of each world as it was last seen, and a server's store has that of its own world.

mod fingerprint;
mod layer_rename;
mod new_id;
mod store_owner;

use std::fs;
use std::path::{Path, PathBuf};

use enfilade_assets::json;
use enfilade_assets::source::{Disk, Files, unsigned};
use enfilade_messages::{Code, Problem, Result};
use fingerprint::Fingerprint;
pub(crate) use layer_rename::LayerRename;
pub(crate) use new_id::give_id;
use serde::{Deserialize, Serialize};
pub(crate) use store_owner::StoreOwner;

use crate::identity::owner_only_options;
use crate::output::{unwritable, warn, write_in_folder};
use crate::{progress, stores};

/// How many earlier versions at one path keep a copy of their store.
const MAX_SUPERSEDED: usize = 16;

/// The identity that a world's progress and edits are stored under.
#[derive(Clone)]
pub(crate) struct WorldId {
    /// The canonical path at which the world was first seen, with a number if another had been there; or its unsigned
    /// URL.
    pub key: String,
    /// Where the world is now, if it is on this machine.
    pub path: Option<PathBuf>,
}

/// One entry of `worlds.json`.
#[derive(Serialize, Deserialize)]
struct KnownWorld {
    key: String,
    #[serde(flatten)]
    last_seen: Fingerprint,
    /// The world's fingerprint from before it was last found in another folder, or at another path.
    #[serde(default)]
    seen_before: Option<Fingerprint>,
    /// Whether the world began as a copy of another.
    #[serde(default)]
    is_copy: bool,
    /// Whether another folder or file was taken for this world. This entry then keeps a copy of the data as it was, in
    /// case the very same one turns up again.
    #[serde(default)]
    is_superseded: bool,
}

/// Finds or records the identity of the world at a URL or an absolute path. A world that is remote or cannot be read is
/// known by its unsigned URL.
pub(crate) fn identify(state: &Path, url: &str) -> Result<WorldId> {
    let Some(seen) = Fingerprint::of_local(url) else {
        return Ok(WorldId { key: unsigned(url), path: None });
    };
    let list_path = state.join("worlds.json");
    let lock = fs::create_dir_all(state).and_then(|()| owner_only_options().open(state.join("worlds.lock")));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|error| unwritable(&list_path, error))?;
    let mut known = if list_path.exists() { read(&list_path)? } else { Vec::new() };

    let path = Some(PathBuf::from(&seen.path));
    let matches = known.iter().enumerate().filter_map(|(index, world)| Some((world.match_kind(&seen)?, index)));
    // The strongest match is taken. A tie goes to an original that has gone, then to a world whose folder had this name,
    // then to any original, and lastly to the one that was opened last, since the list is in that order.
    let best = matches.max_by_key(|&(kind, index)| {
        let KnownWorld { last_seen, is_copy, .. } = &known[index];
        let is_original = kind == MatchKind::LookAlike && !is_copy;
        (kind, is_original && last_seen.has_gone(), seen.shares_folder_name(last_seen), is_original, index)
    });
    let original =
        best.filter(|&(kind, index)| known[index].is_original_in(kind)).map(|(_, index)| known[index].key.clone());
    // Contents say more than a file's name does.
    let is_exact =
        |&(_, index): &(MatchKind, usize)| !known[index].is_superseded && known[index].last_seen.has_same_layers(&seen);
    let renamed = if best.as_ref().is_some_and(is_exact) { None } else { find_renamed(&known, &seen) };
    let world = match best.filter(|_| original.is_none() && renamed.is_none()) {
        // Nothing has changed, so the list need not be written.
        Some((_, index)) if index + 1 == known.len() && known[index].last_seen == seen => {
            return Ok(WorldId { key: known[index].key.clone(), path });
        }
        // A known world keeps its key, even if it has been edited or moved.
        Some((kind, index)) => {
            let before = &known[index].last_seen;
            let is_other_folder =
                !matches!(kind, MatchKind::Renamed | MatchKind::EarlierFolder) && before.folder != seen.folder;
            if is_other_folder || kind == MatchKind::SameId || seen.replaces_lone_file(before) {
                known.push(known[index].superseded_copy(state, &known));
            }
            let KnownWorld { key, last_seen, seen_before, is_copy, .. } = known.remove(index);
            forget_oldest_copy(state, &mut known, &last_seen.path);
            let is_in_place = last_seen.folder == seen.folder && last_seen.path == seen.path;
            let seen_before = if is_in_place { seen_before } else { Some(last_seen) };
            KnownWorld { key, last_seen: seen, seen_before, is_copy, is_superseded: false }
        }
        // A renamed file's data is copied to a new key, and the old entry keeps it as it was.
        None if let Some((index, rename)) = renamed => {
            let key = unused_key(&seen.path, &known);
            let old = &mut known[index];
            copy_data(state, &old.key, &key, Some(&rename));
            // Another file that has the old name is taken for a new version of the first.
            old.is_superseded |= !Path::new(&old.last_seen.path).exists();
            KnownWorld { key, last_seen: seen, seen_before: None, is_copy: old.is_copy, is_superseded: false }
        }
        // The world is new, though it may be a copy of a known one.
        None => {
            let predecessor = known.iter().rfind(|world| world.last_seen.path == seen.path && !world.is_superseded);
            if let Some(predecessor) = predecessor.filter(|world| Some(&world.key) != original.as_ref()) {
                warn([&predecessor.replacement_warning(state).in_file(url)]);
            }
            let key = unused_key(&seen.path, &known);
            if let Some(original) = &original {
                copy_data(state, original, &key, None);
            }
            KnownWorld { key, last_seen: seen, seen_before: None, is_copy: original.is_some(), is_superseded: false }
        }
    };
    let id = WorldId { key: world.key.clone(), path };
    known.push(world);
    write_in_folder(&list_path, |out| {
        serde_json::to_writer_pretty(out, &known).map_err(|error| unwritable(&list_path, error))
    })?;
    Ok(id)
}

/// The index of the lone capture or space file that `seen` is under a new name, and how its layer was renamed.
fn find_renamed(known: &[KnownWorld], seen: &Fingerprint) -> Option<(usize, LayerRename)> {
    let matchable = known.iter().enumerate().filter(|(_, world)| world.last_seen.folder.is_some());
    let renames = matchable.filter_map(|(index, world)| Some((index, seen.rename_since(&world.last_seen)?)));
    renames.max_by_key(|(index, _)| (!known[*index].is_superseded, *index))
}

/// Deletes the store of the oldest superseded entry at a path, if there are too many. Each deployment adds one. The entry
/// stays, so that its key is not used again, but can no longer be matched.
fn forget_oldest_copy(state: &Path, known: &mut [KnownWorld], path: &str) {
    let is_copy_at_path = |world: &&mut KnownWorld| {
        world.is_superseded && world.last_seen.path == path && world.last_seen.folder.is_some()
    };
    if let Some(oldest) = known.iter_mut().rev().filter(is_copy_at_path).nth(MAX_SUPERSEDED) {
        oldest.last_seen.folder = None;
        _ = fs::remove_file(stores::default_path(state, &oldest.key));
    }
}

/// A key for a world at this path. The first is the one that release 0.1 stored that world under.
fn unused_key(path: &str, known: &[KnownWorld]) -> String {
    let mut keys = [path.to_owned()].into_iter().chain((2..).map(|number| format!("{path}#{number}")));
    keys.find(|key| known.iter().all(|world| world.key != *key)).unwrap_or_default()
}

/// Gives a copy of a world the progress and the server's store that its original has now. The copy still opens if
/// those cannot be read.
fn copy_data(state: &Path, original_key: &str, key: &str, rename: Option<&LayerRename>) {
    let outcomes =
        [progress::copy(state, original_key, key, rename), stores::copy_default(state, original_key, key, rename)];
    for problem in outcomes.into_iter().filter_map(Result::err) {
        warn([&problem.into_warning()]);
    }
}

fn read(list_path: &Path) -> Result<Vec<KnownWorld>> {
    json::read(&Disk.open(&list_path.to_string_lossy())?).map_err(|problem| {
        let remedy = "delete this file, and each world will go by the path where it was first opened";
        let message = format!("{}; {remedy}", problem.message);
        problem.with_message(message)
    })
}

/// Why a world is taken for one that was seen before, from the weakest reason to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MatchKind {
    /// The world has the `worldId` of one that has gone, under another name. If that one were still there, this would be a
    /// new world for which it was the template.
    SameId,
    /// The world has the name of another, and its `worldId` or a layer. It has been moved to another disk if that one has
    /// gone, and is otherwise a copy.
    LookAlike,
    /// The world has no name, and has the path and a layer of one that has gone.
    Replaced,
    /// The world is in the folder that another had before its present one. It has been moved back if that one has gone,
    /// and is otherwise a copy, such as the old version that a deployment has set aside.
    EarlierFolder,
    /// The world is the same file of the same folder, which has been renamed or moved.
    Renamed,
    /// The world has the path of another, and its `worldId` or its name and a layer. A deployment may keep the old version,
    /// and the new one may have been tried under another path.
    Deployed,
    /// The world is the same file of the same folder, at the same path.
    Unmoved,
}

impl KnownWorld {
    /// Whether a world that matches this one in this way is a copy of it, rather than this world itself.
    fn is_original_in(&self, kind: MatchKind) -> bool {
        matches!(kind, MatchKind::LookAlike | MatchKind::EarlierFolder) && !self.last_seen.has_gone()
    }

    fn match_kind(&self, seen: &Fingerprint) -> Option<MatchKind> {
        let last = &self.last_seen;
        let is_new_version_of = |before: &Fingerprint| seen.takes_place_of(before) && !seen.is_same_file(before);
        let has_id_or_name = seen.shares_id(last) || !seen.name.is_empty();
        if seen.has_other_id_than(last) || (self.is_superseded && !seen.is_same_file(last)) {
            None
        } else if seen.is_same_file(last) && seen.path == last.path {
            Some(MatchKind::Unmoved)
        } else if has_id_or_name && [last].into_iter().chain(&self.seen_before).any(is_new_version_of) {
            Some(MatchKind::Deployed)
        } else if seen.is_same_file(last) {
            Some(MatchKind::Renamed)
        } else if self.seen_before.as_ref().is_some_and(|before| seen.is_same_file(before)) {
            Some(MatchKind::EarlierFolder)
        } else if seen.takes_place_of(last) {
            (last.folder.is_none() || last.has_gone()).then_some(MatchKind::Replaced)
        } else if seen.resembles(last) {
            // A world with no `worldId` or name is never taken for a copy, since little else says that the two are related.
            (has_id_or_name || last.has_gone()).then_some(MatchKind::LookAlike)
        } else {
            (seen.shares_id(last) && last.has_gone()).then_some(MatchKind::SameId)
        }
    }

    /// Copies this world's data to a new entry, before another folder or file is taken for this one.
    fn superseded_copy(&self, state: &Path, known: &[Self]) -> Self {
        let key = unused_key(&format!("{}#superseded", self.last_seen.path), known);
        copy_data(state, &self.key, &key, None);
        Self { key, last_seen: self.last_seen.clone(), seen_before: None, is_copy: self.is_copy, is_superseded: true }
    }

    /// The warning for another world that has been found at this one's path.
    fn replacement_warning(&self, state: &Path) -> Problem {
        let mut message =
            "another world was at this path, and its progress and edits are kept for it and not given to this one"
                .to_owned();
        if let Some(id) = &self.last_seen.id {
            message += &format!("; its \"worldId\" is {id:?}");
        }
        let store = stores::default_path(state, &self.key);
        if store.exists() {
            message += &format!("; to serve this one with its store, give --adopt-store --store {}", store.display());
        }
        Problem::new(Code::Store, message).into_warning()
    }
}
