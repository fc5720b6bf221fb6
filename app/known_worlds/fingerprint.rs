//! The fingerprint by which a world is recognised again: its `worldId`, its name, hashes of its layers, and where it is.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use enfilade_assets::source::{Disk, Files, is_remote, stem, unsigned};
use enfilade_assets::{Library, json};
use enfilade_messages::definition::Target;
use enfilade_messages::{Result, without_secrets};
use serde::{Deserialize, Serialize};

use super::LayerRename;
use crate::output::folder_of;

/// How many of a world's layers are hashed.
const SAMPLED_LAYERS: usize = 64;
/// How much is hashed of each layer's file.
const SAMPLED_BYTES: u64 = 64 << 10;
/// How many entries beside a world's old folder are searched, to see if that folder has been renamed.
const MAX_SIBLINGS: usize = 4096;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// The world's path, with symbolic links followed; or its URL, without a password or a query.
    pub path: String,
    /// The world's path as it was given.
    given_path: String,
    pub folder: Option<FolderId>,
    /// The `worldId` that the world's file gives.
    #[serde(default)]
    pub id: Option<String>,
    /// The name that the world's file gives, which is empty if it gives none.
    pub name: String,
    /// For each layer's key, a hash of its capture or, if it has none, of its map.
    layers: BTreeMap<String, String>,
}

/// A folder's identity, which stays the same when it is renamed, and differs in a new folder of the same name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct FolderId {
    inode: u64,
    created: Option<SystemTime>,
}

/// The keys of a world's file, or of a lone space's, that say which it is.
#[derive(Default, Deserialize)]
struct Heading {
    #[serde(rename = "worldId")]
    id: Option<String>,
    name: Option<String>,
}

impl Fingerprint {
    /// Returns `None` unless `url` is the absolute path of a world that can be read.
    pub(super) fn of_local(url: &str) -> Option<Self> {
        Path::new(url).is_absolute().then(|| Self::of(&Library::default(), url).ok())?
    }

    /// Reads the world at a path or a URL. No map or capture is fetched from the network.
    pub(super) fn of(library: &Library, url: &str) -> Result<Self> {
        let atlas = library.atlas(&Target::new(url))?;
        let file = library.open(url)?;
        let heading = json::read::<Heading>(&file).unwrap_or_default();
        // A world whose file gives no name is called after that file or its folder.
        let is_named = atlas.name != stem(url) || heading.name.is_some();
        let layers = atlas.layers().iter().take(SAMPLED_LAYERS);
        let canonical = fs::canonicalize(url).ok().filter(|_| Path::new(url).is_absolute());
        let given_path = if is_remote(url) { without_secrets(url) } else { url.to_owned() };
        Ok(Self {
            folder: canonical.as_deref().and_then(FolderId::containing),
            id: heading.id,
            name: if is_named { atlas.name.clone() } else { String::new() },
            layers: layers.map(|layer| (layer.key.to_string(), content_hash(library, &layer.map, url))).collect(),
            path: canonical.map_or(given_path.clone(), |path| path.to_string_lossy().into_owned()),
            given_path,
        })
    }

    /// A hash of the world's name and layers, which does not depend on where it is.
    pub(super) fn digest(&self) -> String {
        let contents = serde_json::json!([self.name, self.layers]).to_string();
        blake3::hash(contents.as_bytes()).to_hex()[..32].to_owned()
    }

    pub(super) fn shares_id(&self, other: &Self) -> bool {
        self.id.is_some() && self.id == other.id
    }

    /// Whether both worlds have a `worldId`, and those differ. The two are then unrelated, whatever else they share.
    pub(super) fn has_other_id_than(&self, other: &Self) -> bool {
        self.id.is_some() && other.id.is_some() && self.id != other.id
    }

    pub(super) fn shares_path(&self, other: &Self) -> bool {
        self.path == other.path || self.given_path == other.given_path
    }

    /// Whether this world is at the path of one seen `before`, and may be a new version of it.
    pub(super) fn takes_place_of(&self, before: &Self) -> bool {
        self.shares_path(before) && self.may_be_version_of(before)
    }

    /// Whether this world has enough in common with one seen `before` to be a new version of it, given some other sign
    /// that the two are related, such as one path or one store.
    pub(super) fn may_be_version_of(&self, before: &Self) -> bool {
        let has_distinctive_names = self.has_distinctive_name() && before.has_distinctive_name();
        self.shares_id(before) || self.resembles(before) || (has_distinctive_names && self.shares_name_and_key(before))
    }

    /// Whether two worlds have the same name, or both have none, and either the same `worldId` or a layer with the same key
    /// and contents.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        self.name == other.name && (self.shares_id(other) || self.shares_layer(other))
    }

    /// Whether this world has a layer of one that had no name, and the name that that one was shown under. Such is the
    /// world file that `layer export` or the editor makes for a lone space.
    pub(super) fn is_named_after(&self, before: &Self) -> bool {
        before.name.is_empty() && self.name == stem(&before.given_path) && self.shares_layer(before)
    }

    /// How this world's only layer was renamed, if this is a lone capture or space file that was seen `before` under
    /// another file name, and that name has since gone or been given to other contents.
    pub(super) fn rename_since(&self, before: &Self) -> Option<LayerRename> {
        let (old_key, old_hash) = before.only_layer()?;
        let (new_key, new_hash) = self.only_layer()?;
        let old_file = before.file_name()?;
        let new_file = self.file_name()?;
        let is_keyed_by_file = |world: &Self, key: &str| key == stem(&world.given_path);
        // A space with an `id` and no `name` goes by that id, which counts as a name unless it is the file's stem.
        let has_same_name =
            self.name == before.name || (old_key == new_key && *old_key == self.name.clone() + &before.name);
        let is_renamed = old_file != new_file
            && old_hash == new_hash
            && has_same_name
            && (is_keyed_by_file(before, old_key) || is_keyed_by_file(self, new_key))
            && Self::of_local(&before.path).is_none_or(|now| !now.has_same_layers(before));
        is_renamed.then(|| LayerRename { old_key: old_key.clone(), new_key: new_key.clone(), old_file, new_file })
    }

    pub(super) fn has_same_layers(&self, other: &Self) -> bool {
        self.layers == other.layers
    }

    /// Whether this is a lone capture or space file that has taken the place of one with other contents.
    pub(super) fn replaces_lone_file(&self, before: &Self) -> bool {
        before.only_layer().is_some_and(|(key, _)| *key == stem(&before.given_path)) && !self.has_same_layers(before)
    }

    /// The key and the hash of the only layer.
    fn only_layer(&self) -> Option<(&String, &String)> {
        self.layers.first_key_value().filter(|_| self.layers.len() == 1)
    }

    fn file_name(&self) -> Option<String> {
        Some(Path::new(&self.given_path).file_name()?.to_str()?.to_owned())
    }

    /// Whether the two worlds' folders have the same name.
    pub(super) fn shares_folder_name(&self, other: &Self) -> bool {
        folder_of(Path::new(&self.path)).file_name() == folder_of(Path::new(&other.path)).file_name()
    }

    /// `init` names a world after its folder, so unrelated worlds often have such a name, and the same keys too.
    fn has_distinctive_name(&self) -> bool {
        !self.name.is_empty() && self.name != stem(&self.given_path)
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
            && (self.shares_id(before) || self.shares_layer(before) || self.shares_name_and_key(before))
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

/// Hashes a map's capture, or the map itself if it has none. The capture is preferred since space files are often
/// alike, and are edited more often. A file that is not on the disk is known by its URL, or by its path from the
/// `world`.
fn content_hash(library: &Library, map: &str, world: &str) -> String {
    let space = if is_remote(map) { None } else { library.space_def(&Target::new(map)).ok() };
    let capture = space.and_then(|space| space.layer.splat).map(|splat| splat.url);
    let url = capture.as_deref().unwrap_or(map);
    let mut hasher = blake3::Hasher::new();
    match Disk.open(url) {
        Ok(file) => _ = hasher.update(&file.size().to_le_bytes()).update_reader(file.take(SAMPLED_BYTES)),
        Err(_) if is_remote(url) => _ = hasher.update(unsigned(url).as_bytes()),
        Err(_) => {
            let path = Path::new(url).strip_prefix(folder_of(Path::new(world))).unwrap_or(Path::new(url));
            hasher.update(path.to_string_lossy().as_bytes());
        }
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
