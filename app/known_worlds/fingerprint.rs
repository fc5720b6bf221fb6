//! The fingerprint by which a local world is recognised again: its folder's identity, its name and hashes of its
//! layers.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use enfilade_assets::source::{Disk, Files, stem, unsigned};
use enfilade_assets::{Library, json};
use enfilade_messages::definition::Target;
use serde::{Deserialize, Serialize};

use crate::output::folder_of;

/// How many of a world's layers are hashed.
const SAMPLED_LAYERS: usize = 64;
/// How much is hashed of each layer's file.
const SAMPLED_BYTES: u64 = 64 << 10;
/// How many entries beside a world's old folder are searched, to see if that folder has been renamed.
const MAX_SIBLINGS: usize = 4096;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// The world's path, with symbolic links followed.
    pub path: String,
    /// The world's path as it was given.
    given_path: String,
    pub folder: Option<FolderId>,
    /// The name that the world's file gives, which is empty if it gives none.
    pub name: String,
    /// For each layer's key, a hash of its capture or, if it has none, of its map.
    layers: BTreeMap<String, String>,
}

/// A folder's identity, which stays the same when it is renamed, and differs in a new folder of the same name.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct FolderId {
    inode: u64,
    created: Option<SystemTime>,
}

impl Fingerprint {
    /// Returns `None` unless `url` is the absolute path of a world that can be read.
    pub(super) fn of(url: &str) -> Option<Self> {
        let path = fs::canonicalize(url).ok().filter(|_| Path::new(url).is_absolute())?;
        let atlas = Library::default().atlas(&Target::new(url)).ok()?;
        // A world whose file gives no name is called after that file or its folder.
        let is_named = atlas.name != stem(url) || has_name_key(url);
        let layers = atlas.layers().iter().take(SAMPLED_LAYERS);
        Some(Self {
            folder: FolderId::containing(&path),
            name: if is_named { atlas.name.clone() } else { String::new() },
            layers: layers.map(|layer| (layer.key.to_string(), content_hash(&layer.map))).collect(),
            path: path.to_str()?.to_owned(),
            given_path: url.to_owned(),
        })
    }

    /// Whether this world is at the path of one seen `before`, and may be a new version of it.
    pub(super) fn takes_place_of(&self, before: &Self) -> bool {
        let has_same_path = self.path == before.path || self.given_path == before.given_path;
        // `init` names a world after its folder, so unrelated worlds at one path often have that name and the same
        // keys.
        let has_distinctive_name = !self.name.is_empty() && self.name != stem(&self.given_path);
        has_same_path && (self.resembles(before) || (has_distinctive_name && self.shares_name_and_key(before)))
    }

    /// Whether two worlds have the same name, or both have none, and a layer with the same key and contents.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        self.name == other.name && self.shares_layer(other)
    }

    fn shares_name_and_key(&self, other: &Self) -> bool {
        self.name == other.name && self.layers.keys().any(|key| other.layers.contains_key(key))
    }

    fn shares_layer(&self, other: &Self) -> bool {
        self.layers.iter().any(|(key, hash)| other.layers.get(key) == Some(hash))
    }

    /// Whether this world has the folder and the file name of one seen `before`. If the two have nothing else in
    /// common, this is another world that has been written over the first.
    pub(super) fn is_same_file(&self, before: &Self) -> bool {
        self.folder.is_some()
            && self.folder == before.folder
            && Path::new(&self.path).file_name() == Path::new(&before.path).file_name()
            && (self.shares_layer(before) || self.shares_name_and_key(before))
    }

    /// Whether the world is neither at its path nor in a folder that has only been renamed. Unless it has gone, a world
    /// that resembles it is a copy.
    pub(super) fn has_gone(&self) -> bool {
        let path = Path::new(&self.path);
        let siblings = folder_of(folder_of(path)).read_dir().into_iter().flatten().flatten().take(MAX_SIBLINGS);
        let mut places = siblings.map(|folder| folder.path().join(path.file_name().unwrap_or_default()));
        let is_there = |place: &Path| place.exists() && FolderId::containing(place) == self.folder;
        !is_there(path) && (self.folder.is_none() || !places.any(|place| is_there(&place)))
    }
}

impl FolderId {
    /// Identifies the folder that a file is in. Returns `None` on a file system with neither inodes nor creation times.
    fn containing(file: &Path) -> Option<Self> {
        let folder = fs::metadata(folder_of(file)).ok()?;
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&folder);
        #[cfg(not(unix))]
        let inode = 0;
        let created = folder.created().ok();
        (inode != 0 || created.is_some()).then_some(Self { inode, created })
    }
}

/// Whether a world's file gives a name of its own.
fn has_name_key(url: &str) -> bool {
    #[derive(Deserialize)]
    struct Named {
        name: Option<String>,
    }
    Disk.open(url).and_then(|file| json::read::<Named>(&file)).is_ok_and(|file| file.name.is_some())
}

/// Hashes a map's capture, or the map itself if it has none. The capture is preferred since space files are often
/// alike, and are edited more often.
fn content_hash(map: &str) -> String {
    let space = Library::default().space_def(&Target::new(map)).ok();
    let capture = space.and_then(|space| space.layer.splat).map(|splat| splat.url);
    let url = capture.as_deref().unwrap_or(map);
    let mut hasher = blake3::Hasher::new();
    match Disk.open(url) {
        Ok(file) => _ = hasher.update(&file.size().to_le_bytes()).update_reader(file.take(SAMPLED_BYTES)),
        Err(_) => _ = hasher.update(unsigned(url).as_bytes()),
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
