//! Tells which world a target is, so that its edits and its visitors' progress follow it when it is moved.
//!
//! Nothing is written in a world's own folder, which may be read-only or under version control. Instead `worlds.json`, in
//! the state folder, lists where each world was last seen and what it can be recognised by.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use enfilade_assets::source::{Disk, Files, stem, unsigned};
use enfilade_assets::{Library, json};
use enfilade_messages::Result;
use enfilade_messages::definition::Target;
use serde::{Deserialize, Serialize};

use crate::identity::private;
use crate::output::{folder_of, unwritable, write_in_folder};

/// How many of a world's layers it is recognised by, and by how much of each one's map.
const SAMPLED_LAYERS: usize = 64;
const SAMPLED_BYTES: u64 = 64 << 10;
/// How many entries beside a world's old folder are looked through for that folder.
const MAX_SIBLINGS: usize = 4096;

/// What a world's data is stored under.
#[derive(Clone)]
pub(crate) struct WorldId {
    /// The canonical path at which it was first seen, with a number if another world had been there; or its unsigned URL.
    pub key: String,
    /// Where it is now, if it is on this machine.
    pub path: Option<PathBuf>,
    /// The key of another world that was at that path, if this one is new there.
    pub predecessor: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct KnownWorld {
    key: String,
    #[serde(flatten)]
    last_seen: Fingerprint,
    /// How it was before it was last found in another folder, or at another path.
    #[serde(default)]
    seen_before: Option<Fingerprint>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Fingerprint {
    /// Its path with symbolic links followed, and as it was given.
    path: String,
    given_path: String,
    folder: Option<FolderId>,
    /// The world's own name, which is empty if it has none.
    name: String,
    /// For each layer's key, a hash of its map.
    layers: BTreeMap<String, String>,
}

/// What stays the same when a folder is renamed, and differs in a new one of the same name.
#[derive(PartialEq, Serialize, Deserialize)]
struct FolderId {
    inode: u64,
    created: Option<SystemTime>,
}

/// The identity of the world at a URL or an absolute path. One that cannot be read goes by that.
pub(crate) fn identify(state: &Path, url: &str) -> Result<WorldId> {
    let Some(seen) = Fingerprint::of(url) else {
        return Ok(WorldId { key: unsigned(url), path: None, predecessor: None });
    };
    let list = state.join("worlds.json");
    let lock = fs::create_dir_all(state).and_then(|()| private().open(state.join("worlds.lock")));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).map_err(|error| unwritable(&list, error))?;
    let mut known = if list.exists() { read(&list)? } else { Vec::new() };

    let path = Some(PathBuf::from(&seen.path));
    let mut predecessor = None;
    // The latest is last, and wins a tie.
    let matches = known.iter().enumerate().filter_map(|(index, world)| Some((world.match_kind(&seen)?, index)));
    let (key, seen_before) = match matches.max() {
        Some((_, index)) if known[index].last_seen == seen => {
            return Ok(WorldId { key: known[index].key.clone(), path, predecessor });
        }
        Some((_, index)) => {
            let KnownWorld { key, last_seen, seen_before } = known.remove(index);
            let is_in_place = last_seen.folder == seen.folder && last_seen.path == seen.path;
            (key, if is_in_place { seen_before } else { Some(last_seen) })
        }
        None => {
            predecessor = known.iter().rfind(|world| world.last_seen.path == seen.path).map(|world| world.key.clone());
            // The first key for a path is the one that release 0.1 stored that world under.
            let mut keys = [seen.path.clone()].into_iter().chain((2..).map(|number| format!("{}#{number}", seen.path)));
            (keys.find(|key| known.iter().all(|world| world.key != *key)).unwrap_or_default(), None)
        }
    };
    known.push(KnownWorld { key: key.clone(), last_seen: seen, seen_before });
    write_in_folder(&list, |out| serde_json::to_writer_pretty(out, &known).map_err(|error| unwritable(&list, error)))?;
    Ok(WorldId { key, path, predecessor })
}

fn read(list: &Path) -> Result<Vec<KnownWorld>> {
    json::read(&Disk.open(&list.to_string_lossy())?).map_err(|problem| {
        let remedy = "delete this file, and each world will go by the path where it was first opened";
        let message = format!("{}; {remedy}", problem.message);
        problem.with_message(message)
    })
}

/// Why a world is taken for one that was seen before, from the weakest reason to the strongest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum MatchKind {
    /// It has the name and a layer of one that has gone, as after a move to another disk.
    Moved,
    /// It has no name, and has the path and a layer's key of one that has gone.
    Replaced,
    /// It is the same file of the same folder, which has been renamed or moved.
    Renamed,
    /// It has the path, the name and a layer's key of another. A deployment may keep the old version, and the new one
    /// may have been tried under another path.
    Deployed,
    /// It is the same file of the same folder, at the same path.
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
            (seen.name == last.name && seen.shares_layer(last) && last.has_gone()).then_some(MatchKind::Moved)
        }
    }
}

impl Fingerprint {
    fn of(url: &str) -> Option<Self> {
        let path = fs::canonicalize(url).ok().filter(|_| Path::new(url).is_absolute())?;
        let atlas = Library::default().atlas(&Target::new(url)).ok()?;
        // A world with no name of its own has its folder's.
        let name = if atlas.name == stem(url) { String::new() } else { atlas.name.clone() };
        let layers = atlas.layers().iter().take(SAMPLED_LAYERS).map(|layer| {
            let mut hasher = blake3::Hasher::new();
            match Disk.open(&layer.map) {
                Ok(map) => _ = hasher.update(&map.size().to_le_bytes()).update_reader(map.take(SAMPLED_BYTES)),
                Err(_) => _ = hasher.update(unsigned(&layer.map).as_bytes()),
            }
            (layer.key.to_string(), hasher.finalize().to_hex()[..16].to_owned())
        });
        Some(Self {
            folder: FolderId::around(&path),
            name,
            layers: layers.collect(),
            path: path.to_str()?.to_owned(),
            given_path: url.to_owned(),
        })
    }

    fn takes_place_of(&self, before: &Self) -> bool {
        let has_same_path = self.path == before.path || self.given_path == before.given_path;
        has_same_path && self.name == before.name && self.shares_key(before)
    }

    fn shares_key(&self, other: &Self) -> bool {
        self.layers.keys().any(|key| other.layers.contains_key(key))
    }

    fn shares_layer(&self, other: &Self) -> bool {
        self.layers.iter().any(|(key, hash)| other.layers.get(key) == Some(hash))
    }

    /// A file with another name and no layer in common is another world, which has been written over the first.
    fn is_same_file(&self, before: &Self) -> bool {
        self.folder.is_some()
            && self.folder == before.folder
            && Path::new(&self.path).file_name() == Path::new(&before.path).file_name()
            && (self.shares_layer(before) || (self.name == before.name && self.shares_key(before)))
    }

    /// Whether it is neither in its place, nor in a folder that has only been renamed. Otherwise a look-alike is a copy.
    fn has_gone(&self) -> bool {
        let path = Path::new(&self.path);
        let siblings = folder_of(folder_of(path)).read_dir().into_iter().flatten().flatten().take(MAX_SIBLINGS);
        let mut places = siblings.map(|folder| folder.path().join(path.file_name().unwrap_or_default()));
        let is_there = |place: &Path| place.exists() && FolderId::around(place) == self.folder;
        !is_there(path) && (self.folder.is_none() || !places.any(|place| is_there(&place)))
    }
}

impl FolderId {
    /// None on a file system that gives nothing to tell folders by.
    fn around(file: &Path) -> Option<Self> {
        let folder = fs::metadata(folder_of(file)).ok()?;
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&folder);
        #[cfg(not(unix))]
        let inode = 0;
        let created = folder.created().ok();
        (inode != 0 || created.is_some()).then_some(Self { inode, created })
    }
}
