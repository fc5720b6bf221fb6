//! Tells which world a target is, so that its edits and its visitors' progress follow it when it is moved.
//!
//! Nothing is written in a world's own folder, which may be read-only or under version control. Instead `worlds.json`,
//! in the state folder, lists where each world was last seen, with its fingerprint.

mod fingerprint;

use std::fs;
use std::path::{Path, PathBuf};

use enfilade_assets::json;
use enfilade_assets::source::{Disk, Files, unsigned};
use enfilade_messages::Result;
use fingerprint::Fingerprint;
use serde::{Deserialize, Serialize};

use crate::identity::owner_only_options;
use crate::output::{unwritable, write_in_folder};

/// The identity that a world's progress and edits are stored under.
#[derive(Clone)]
pub(crate) struct WorldId {
    /// The canonical path at which the world was first seen, with a number if another had been there; or its unsigned
    /// URL.
    pub key: String,
    /// Where the world is now, if it is on this machine.
    pub path: Option<PathBuf>,
    /// The key of another world that was at that path, if this one is new there.
    pub predecessor: Option<String>,
    /// The key of the world that this one is a copy of. Its data starts as a copy of that world's.
    pub original: Option<String>,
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
    /// The key of the world that this one is a copy of.
    #[serde(default)]
    original: Option<String>,
}

/// Finds or records the identity of the world at a URL or an absolute path. A world that is remote or cannot be read is
/// known by its unsigned URL.
pub(crate) fn identify(state: &Path, url: &str) -> Result<WorldId> {
    let Some(seen) = Fingerprint::of(url) else {
        return Ok(WorldId { key: unsigned(url), path: None, predecessor: None, original: None });
    };
    let list_path = state.join("worlds.json");
    let lock = fs::create_dir_all(state).and_then(|()| owner_only_options().open(state.join("worlds.lock")));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|error| unwritable(&list_path, error))?;
    let mut known = if list_path.exists() { read(&list_path)? } else { Vec::new() };

    let path = Some(PathBuf::from(&seen.path));
    let mut predecessor = None;
    // The strongest match is taken. The list is in order of last change, so the latest entry wins a tie.
    let matches = known.iter().enumerate().filter_map(|(index, world)| Some((world.match_kind(&seen)?, index)));
    let world = match matches.max() {
        // Nothing has changed, so the list need not be written.
        Some((_, index)) if known[index].last_seen == seen => {
            let KnownWorld { key, original, .. } = known.swap_remove(index);
            return Ok(WorldId { key, path, predecessor, original });
        }
        // A known world has been edited or moved, and keeps its key.
        Some((_, index)) => {
            let KnownWorld { key, last_seen, seen_before, original } = known.remove(index);
            let is_in_place = last_seen.folder == seen.folder && last_seen.path == seen.path;
            let seen_before = if is_in_place { seen_before } else { Some(last_seen) };
            KnownWorld { key, last_seen: seen, seen_before, original }
        }
        // The world is new, though it may be a copy of a known one.
        None => {
            predecessor = known.iter().rfind(|world| world.last_seen.path == seen.path).map(|world| world.key.clone());
            let original = known.iter().rfind(|world| !seen.name.is_empty() && seen.resembles(&world.last_seen));
            // The first key for a path is the one that release 0.1 stored that world under.
            let mut keys = [seen.path.clone()].into_iter().chain((2..).map(|number| format!("{}#{number}", seen.path)));
            let key = keys.find(|key| known.iter().all(|world| world.key != *key)).unwrap_or_default();
            KnownWorld { key, last_seen: seen, seen_before: None, original: original.map(|world| world.key.clone()) }
        }
    };
    let id = WorldId { key: world.key.clone(), path, predecessor, original: world.original.clone() };
    known.push(world);
    write_in_folder(&list_path, |out| {
        serde_json::to_writer_pretty(out, &known).map_err(|error| unwritable(&list_path, error))
    })?;
    Ok(id)
}

fn read(list_path: &Path) -> Result<Vec<KnownWorld>> {
    json::read(&Disk.open(&list_path.to_string_lossy())?).map_err(|problem| {
        let remedy = "delete this file, and each world will go by the path where it was first opened";
        let message = format!("{}; {remedy}", problem.message);
        problem.with_message(message)
    })
}

/// Why a world is taken for one that was seen before, from the weakest reason to the strongest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum MatchKind {
    /// The world has the name and a layer of one that has gone, as after a move to another disk.
    Moved,
    /// The world has no name, and has the path and a layer of one that has gone.
    Replaced,
    /// The world is the same file of the same folder, which has been renamed or moved.
    Renamed,
    /// The world has the path, the name and a layer of another. A deployment may keep the old version, and the new one
    /// may have been tried under another path.
    Deployed,
    /// The world is the same file of the same folder, at the same path.
    Unmoved,
}

impl KnownWorld {
    fn match_kind(&self, seen: &Fingerprint) -> Option<MatchKind> {
        let last = &self.last_seen;
        let fingerprints = || [last].into_iter().chain(&self.seen_before);
        if seen.is_same_file(last) && seen.path == last.path {
            Some(MatchKind::Unmoved)
        } else if !seen.name.is_empty() && fingerprints().any(|before| seen.takes_place_of(before)) {
            Some(MatchKind::Deployed)
        } else if fingerprints().any(|before| seen.is_same_file(before)) {
            Some(MatchKind::Renamed)
        } else if seen.takes_place_of(last) {
            (last.folder.is_none() || last.has_gone()).then_some(MatchKind::Replaced)
        } else {
            (seen.resembles(last) && last.has_gone()).then_some(MatchKind::Moved)
        }
    }
}
