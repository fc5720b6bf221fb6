//! What a server hands out of a world: the files that it names, and no others.
//!
//! A file is served as `files/<a hash of its folder>/<its name>`. So no path of the server's shows, files that are
//! side by side stay so, and a URL cannot be guessed without the key of that hash. The URLs in the world's file and in
//! its space files are rewritten to match.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use enfilade_messages::Result;
use enfilade_messages::atlas::plain_path;
use enfilade_messages::definition::{Blueprint, Collider, ColliderKind, FILE_VERSION, Layer, WorldFile};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::Edition;
use crate::format::sniff::{self, Kind};
use crate::format::sog::set::Set;
use crate::library::BUILT_IN;
use crate::source::{Blob, Files, is_remote, resolve};
use crate::write::{Output, convert};
use crate::{Library, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// A world as its guests see it.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// The text of its file, which lists every layer.
    pub world: String,
    /// What each map needs, by the map's own URL; and then by the path that it is served at, unescaped.
    maps: BTreeMap<String, Arc<Listing>>,
}

#[derive(Debug, Default)]
struct Listing {
    files: BTreeMap<String, Served>,
    /// Whether something could not be read, and so is to be looked for again.
    has_gaps: bool,
}

impl Listing {
    fn add(&mut self, family: Option<Vec<(String, Served)>>) {
        self.has_gaps |= family.is_none();
        self.files.extend(family.into_iter().flatten());
    }
}

/// Where a served file comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Served {
    /// The file at this URL, as it is.
    File(String),
    /// These bytes.
    Text(Arc<[u8]>),
    /// The capture at this URL, which is built in and so has no file until it is [baked](Library::bake).
    BuiltIn(String),
}

impl Manifest {
    /// What is served at a path, such as `files/…/hall.spz`.
    pub fn get(&self, path: &str) -> Option<&Served> {
        self.maps.values().find_map(|listing| listing.files.get(path))
    }
}

impl Library {
    /// Lists what must be served for a world. The maps that were whole in the manifest `before` are not looked through again.
    /// A file that cannot be read is left out, and a guest then fails to load it as the server does.
    pub fn manifest(&self, edition: &Edition, key: &[u8; 32], before: &Manifest) -> Manifest {
        let (atlas, clerk, mut maps) = (&edition.atlas, Clerk { library: self, key }, BTreeMap::new());
        for layer in atlas.layers().iter().filter(|layer| !is_remote(&layer.map)) {
            if let Ok(blueprint) = edition.blueprint(layer) {
                let known = before.maps.get(&layer.map).filter(|listing| !listing.has_gaps);
                let files = || known.cloned().unwrap_or_else(|| clerk.list(blueprint).into());
                maps.entry(layer.map.clone()).or_insert_with(files);
            }
        }
        let served = |layer: &Layer| Layer { map: clerk.link("files", &layer.map), ..layer.clone() };
        let world = WorldFile {
            version: Some(FILE_VERSION),
            name: Some(atlas.name.clone()),
            main: Some(atlas.main.clone()),
            layers: atlas.layers().iter().map(served).collect(),
            corridors: atlas.corridors.clone(),
            ..WorldFile::default()
        };
        Manifest { world: serde_json::json!(world).to_string(), maps }
    }

    /// A built-in capture as an SPZ file.
    pub fn bake(&self, url: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        convert(&self.capture(url)?, Output::Spz, (url, &mut bytes), |_, _| {}).map(|_| bytes)
    }
}

struct Clerk<'a> {
    library: &'a Library,
    key: &'a [u8; 32],
}

impl Clerk<'_> {
    fn list(&self, Blueprint { layer, found_at, bare, .. }: &Blueprint) -> Listing {
        let mut listing = Listing::default();
        if let (false, Ok(mut space)) = (bare, self.library.open(found_at).and_then(|file| json::read(&file))) {
            self.rewrite(&mut space, found_at);
            listing.files.insert(self.path_of(found_at), Served::Text(space.to_string().into_bytes().into()));
        }
        let levels = layer.splat.iter().flat_map(|splat| &splat.levels).map(|level| &level.url);
        for url in layer.splat.iter().map(|splat| &splat.url).chain(levels) {
            match url.starts_with(BUILT_IN) {
                true => _ = listing.files.insert(self.path_of(url), Served::BuiltIn(url.clone())),
                false => listing.add(self.family(url, |library| open_capture(library, url))),
            }
        }
        for model @ Collider { kind, url, .. } in layer.colliders.iter().flatten() {
            if let (ColliderKind::Model, Some(url)) = (kind, url) {
                listing.add(self.family(url, |library| library.model(model).map(drop)));
            }
        }
        listing
    }

    /// A file and those that reading it opens, each at the path where its own URLs lead. None is served unless it has
    /// been read as what it is meant to be.
    fn family(&self, url: &str, read: impl FnOnce(&Library) -> Result<()>) -> Option<Vec<(String, Served)>> {
        let spy = Arc::new(Spy { files: self.library.files.clone(), opened: Mutex::default() });
        if is_remote(url) {
            return Some(Vec::new());
        }
        read(&Library { files: spy.clone(), cache: None }).ok()?;
        let (head, opened) = (self.found_at(url), spy.opened.lock().unwrap_or_else(PoisonError::into_inner));
        let (folder, served_folder) = (Path::new(&head).parent(), Path::new("files").join(self.folder_of(&head)));
        let place = |name: &String| {
            let path = plain_path(served_folder.join(Path::new(name).strip_prefix(folder?).ok()?).to_str()?);
            Some((path.to_str()?.replace('\\', "/"), Served::File(name.clone())))
        };
        Some(opened.iter().filter_map(place).collect())
    }

    fn rewrite(&self, value: &mut Value, base: &str) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.rewrite(item, base)),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| match (name.as_str(), value) {
                ("url", Value::String(url)) => *url = self.link("..", &resolve(base, url).unwrap_or_default()),
                (_, value) => self.rewrite(value, base),
            }),
            _ => {}
        }
    }

    /// How a file is named from a place where `files` leads to the folder of that name.
    fn link(&self, files: &str, url: &str) -> String {
        if is_remote(url) {
            return url.to_owned();
        }
        let found = self.found_at(url);
        format!("{files}/{}/{}", self.folder_of(&found), utf8_percent_encode(name_of(&found), ESCAPED))
    }

    fn path_of(&self, url: &str) -> String {
        format!("files/{}/{}", self.folder_of(url), name_of(url))
    }

    /// A folder stands for the index file in it.
    fn found_at(&self, url: &str) -> String {
        self.library.open(url).map_or_else(|_| url.to_owned(), |file| file.name().to_owned())
    }

    fn folder_of(&self, url: &str) -> String {
        let folder = plain_path(url).parent().map(|folder| folder.to_string_lossy().into_owned());
        blake3::keyed_hash(self.key, folder.unwrap_or_default().as_bytes()).to_hex()[..32].to_owned()
    }
}

fn name_of(url: &str) -> &str {
    Path::new(url).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Opens every file that a capture is made of, and decodes none.
fn open_capture(library: &Library, url: &str) -> Result<()> {
    let file = library.files.open(url)?;
    match sniff::kind(&file)? {
        Kind::StreamedSog => {
            // One that is missing costs only its own detail.
            let Set { urls, environment, .. } = Set::read(&file)?;
            urls.iter().chain(&environment).for_each(|member| _ = library.capture(member));
            Ok(())
        }
        Kind::Sog | Kind::Gltf | Kind::Zip | Kind::Space | Kind::World => library.capture(url).map(drop),
        Kind::Ply | Kind::DotSplat | Kind::Ksplat | Kind::Spz => Ok(()),
    }
}

/// Notes what is opened.
struct Spy {
    files: Arc<dyn Files>,
    opened: Mutex<BTreeSet<String>>,
}

impl Files for Spy {
    fn open(&self, url: &str) -> Result<Blob> {
        let file = self.files.open(url)?;
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).insert(file.name().to_owned());
        Ok(file)
    }
}
