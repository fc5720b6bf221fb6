//! Builds the manifest of what a server publishes of a world: the files that the world names, and no others.
//!
//! A file is served as `files/<a hash of its folder>/<its name>`. So no path of the server's shows, files that are
//! side by side stay so, and a URL cannot be guessed without the key of that hash. The URLs in the world's file and in
//! its space files are rewritten to match. A model that names files by `../` is put so many folders further down, which
//! keeps those under the hash too.
//!
//! Captures and colliders are served from [copies](Copies), since the server's own colliders were made of them. An object's
//! files are served [as they are now](ObjectFile), since they are loaded again when they change.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_assets::built_in::{self, is_built_in};
use enfilade_assets::parse::FILE_KEYS;
use enfilade_assets::source::is_remote;
use enfilade_messages::atlas::plain_path;
use enfilade_messages::definition::{BaseLayer, Layer, SpaceDef, SpaceFile};
use enfilade_messages::furnishing::AssetRequest;
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Code, Problem, Result};
use enfilade_processing::write::{Destination, Output, convert};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::object_file::ObjectFile;
use super::remote_spaces::RemoteSpaces;
use super::served_capture::ServedCapture;
use super::{TrimmedCapture, WorldSource, whole};
use crate::publish::{
    Audience, Copies, Decision, FileCopy, PublishRules, Publishable, Resource, capture_only_zip, text_without_secrets,
    url_without_secrets,
};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// A world as its guests see it.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// The text of the world file, which lists every layer.
    pub world: String,
    /// The files that each map needs, keyed by the map's URL. The world file's own are under the empty key.
    maps: BTreeMap<String, Arc<Listing>>,
    /// The space file of each layer whose map is a bare capture.
    captures: BTreeMap<SpaceId, ServedCapture>,
}

#[derive(Debug, Default)]
struct Listing {
    /// The files, keyed by the unescaped path that each is served at.
    files: BTreeMap<String, Served>,
    /// Whether something could not be read, and so is to be looked for again.
    is_incomplete: bool,
}

impl Listing {
    fn add(&mut self, copied_files: Option<Vec<(String, Served)>>) {
        self.is_incomplete |= copied_files.is_none();
        self.files.extend(copied_files.into_iter().flatten());
    }
}

/// Where a served file comes from.
#[derive(Clone, Debug)]
pub enum Served {
    /// A file that may change.
    Object(Arc<ObjectFile>),
    /// A file as it was when it was first published.
    Copy(Arc<FileCopy>),
    /// Generated text, such as a rewritten space file.
    Text(Arc<[u8]>),
    /// The URL of a built-in asset, which has no file until it is [baked](bake).
    BuiltIn(String),
    /// A capture without what its space crops or erases, and the copies that it is made from.
    Trimmed(Arc<TrimmedCapture>, Vec<Arc<FileCopy>>),
}

impl Manifest {
    /// Lists what must be served for a world. Complete listings in the manifest `before` are reused. A file that cannot
    /// be read is left out, and a guest then fails to load it as the server does. The library must read through
    /// `copies`.
    pub fn new(
        library: &Library,
        world_source: &WorldSource,
        copies: &Copies,
        rules: &PublishRules,
        key: &[u8; 32],
        before: &Self,
    ) -> Self {
        let world_folder = Path::new(&world_source.url).parent().unwrap_or(Path::new(""));
        let atlas = &world_source.atlas;
        let publishable = Publishable::new(library, &world_source.url, rules, Audience::Guests);
        let builder = ManifestBuilder {
            library,
            publishable,
            rules,
            copies,
            world_source,
            key,
            world_folder,
            remote_spaces: RemoteSpaces::of(world_source, key),
            depths: RefCell::default(),
        };
        let mut maps = BTreeMap::new();
        let is_served = |layer: &&Layer| !is_remote(&layer.map) || builder.remote_spaces.name_of(&layer.map).is_some();
        for layer in atlas.layers().iter().filter(is_served) {
            if let Ok(space_def) = world_source.space_def(layer) {
                let known = before.maps.get(&layer.map).filter(|listing| !listing.is_incomplete);
                let files = || known.cloned().unwrap_or_else(|| builder.list(space_def).into());
                maps.entry(layer.map.clone()).or_insert_with(files);
            }
        }
        let mut world = whole::world_file(atlas);
        let mut own = Listing::default();
        for decision in builder.publishable.world(atlas) {
            builder.add(decision, None, &mut own);
        }
        for (_, url) in whole::requests_in(&mut world) {
            *url = builder.link("files", url);
        }
        maps.insert(String::new(), own.into());
        let mut captures = BTreeMap::new();
        for layer in &mut world.layers {
            // A running layer keeps the frame that it was loaded in, so its guests do too.
            let known = before.captures.get(&layer.key).filter(|capture| capture.map == layer.map);
            match known.cloned().or_else(|| builder.capture(layer)) {
                Some(capture) => {
                    layer.map.clone_from(&capture.path);
                    captures.insert(layer.key.clone(), capture);
                }
                None => layer.map = builder.link("files", &layer.map),
            }
            layer.capture_transform = None;
        }
        Self { world: text_without_secrets(serde_json::json!(world).to_string(), &world_source.url), maps, captures }
    }

    /// What is served at a path, such as `files/…/hall.spz`.
    pub fn get(&self, path: &str) -> Option<&Served> {
        let capture = || self.captures.values().find(|capture| capture.path == path).map(|capture| &capture.file);
        self.maps.values().find_map(|listing| listing.files.get(path)).or_else(capture)
    }
}

/// Returns the bytes of a file of the built-in world. A capture is encoded as SPZ.
pub fn bake(library: &Library, url: &str) -> Result<Vec<u8>> {
    if let Some(file) = built_in::file(url) {
        return file.read_all();
    }
    let mut bytes = Vec::new();
    convert(&library.capture(url)?, Output::LossySpz, Destination { name: url, out: &mut bytes }, |_, _| {})
        .map(|_| bytes)
}

struct ManifestBuilder<'a> {
    library: &'a Library,
    publishable: Publishable,
    rules: &'a PublishRules,
    copies: &'a Copies,
    world_source: &'a WorldSource,
    key: &'a [u8; 32],
    /// The world's own folder. Other folders are hashed relative to it, so servers that each have a copy agree on URLs.
    world_folder: &'a Path,
    remote_spaces: RemoteSpaces,
    /// For each file that has been listed and names others by `../`: how many folders they climb.
    depths: RefCell<BTreeMap<String, usize>>,
}

impl ManifestBuilder<'_> {
    fn list(&self, space_def @ SpaceDef { target, layer, found_at, bare, .. }: &SpaceDef) -> Listing {
        let mut listing = Listing::default();
        let Some(decisions) = ok_or_warn(self.publishable.space(space_def)) else {
            return Listing { is_incomplete: true, ..listing };
        };
        for decision in decisions {
            self.add(decision, Some(layer), &mut listing);
        }
        // The space file comes last, since its links depend on where the files above have been put.
        if !bare {
            let text = text_without_secrets(serde_json::json!(self.space_file(space_def)).to_string(), found_at);
            let remote_name = self.remote_spaces.name_of(&target.url);
            let path = remote_name.map_or_else(|| self.path_of(found_at), |name| format!("files/{name}"));
            listing.files.insert(path, Served::Text(text.into_bytes().into()));
        }
        listing
    }

    /// The space file to serve for a layer, if its map is a bare capture that can be read.
    fn capture(&self, layer: &Layer) -> Option<ServedCapture> {
        let bare = self.world_source.space_def(layer).ok().filter(|space_def| space_def.bare)?;
        let capture = bare.clone().pinned(layer.capture_transform);
        ServedCapture::new(self.library, &capture, self.link("..", &layer.map), self.key).ok()
    }

    /// Lists the files of a resource, which belongs to a space's `layer` or else to the world.
    fn add(&self, Decision { resource, files }: Decision, layer: Option<&BaseLayer>, listing: &mut Listing) {
        let Some(files) = ok_or_warn(files) else { return listing.add(None) };
        match &resource {
            Resource::Capture(url) => {
                if let Some(trimmed) = layer.and_then(|layer| TrimmedCapture::of(layer, url)) {
                    let path = format!("files/{}", self.name_of_trimmed(&trimmed));
                    let copies =
                        if is_remote(url) { ok_or_warn(self.copies_of_remote(url)) } else { self.copies_of(&files) };
                    listing.add(copies.map(|copies| vec![(path, Served::Trimmed(trimmed.into(), copies))]));
                } else if is_built_in(url) {
                    listing.files.insert(self.path_of(url), Served::BuiltIn(url.clone()));
                } else {
                    listing.add(self.copied_files(url, &files));
                }
            }
            Resource::Collider(collider) => {
                listing.add(collider.url.as_ref().and_then(|url| self.copied_files(url, &files)))
            }
            Resource::Requested(request, _) => {
                self.add_requested(request, &Arc::new(resource.clone()), &files, listing)
            }
        }
    }

    /// Lists the files of an object, a component or the story, which were `opened` as its asset loaded.
    fn add_requested(
        &self,
        request: &AssetRequest,
        resource: &Arc<Resource>,
        opened: &BTreeSet<String>,
        listing: &mut Listing,
    ) {
        let mut urls = whole::named_by(request);
        urls.retain(|url| !is_remote(url));
        let built_in_urls = urls.extract_if(.., |url| is_built_in(url));
        listing.files.extend(built_in_urls.map(|url| (self.path_of(&url), Served::BuiltIn(url))));
        let Some(first) = urls.first() else { return };
        let served = |name: &str| Served::Object(ObjectFile::new(name, resource.clone(), &self.publishable).into());
        let files = Vec::from_iter(opened.iter().map(|name| (name.clone(), served(name))));
        listing.add(Some(self.place_relative_to(request.url().unwrap_or(first), files.clone())));
        let named = files.into_iter().filter(|(name, _)| urls.contains(name));
        listing.files.extend(named.map(|(name, file)| (self.path_of(&name), file)));
    }

    /// Copies of the `files` that reading the one at `url` opens, by the paths that they are served at.
    fn copied_files(&self, url: &str, files: &BTreeSet<String>) -> Option<Vec<(String, Served)>> {
        let served = |copy: Arc<FileCopy>| {
            let name = copy.blob.name().to_owned();
            let copy = match capture_only_zip(&copy.blob)? {
                Some(cleaned) => copy.replaced_by(cleaned)?.into(),
                None => copy,
            };
            Ok((name, Served::Copy(copy)))
        };
        let served_files = ok_or_warn(self.copies_of(files)?.into_iter().map(served).collect())?;
        Some(self.place_relative_to(url, served_files))
    }

    fn copies_of(&self, files: &BTreeSet<String>) -> Option<Vec<Arc<FileCopy>>> {
        ok_or_warn(files.iter().filter(|name| !is_remote(name)).map(|name| self.copies.keep(name)).collect())
    }

    /// Copies of the files of a capture on the network. Its first file is kept under `url`, since a redirect may change.
    fn copies_of_remote(&self, url: &str) -> Result<Vec<Arc<FileCopy>>> {
        let first = self.copies.keep(url)?;
        let mut others = self.publishable.files_of_remote_capture(url)?;
        others.remove(first.blob.name());
        others.iter().map(|name| self.copies.keep(name)).chain([Ok(first)]).collect()
    }

    /// The path of a trimmed capture, under `files`. Each way of trimming it has its own.
    fn name_of_trimmed(&self, trimmed: &TrimmedCapture) -> String {
        let identity = serde_json::json!([
            self.path_of(&trimmed.splat.url),
            trimmed.splat.crop,
            trimmed.splat.erase,
            trimmed.transform
        ]);
        format!("{}/capture.ply", &blake3::keyed_hash(self.key, identity.to_string().as_bytes()).to_hex()[..32])
    }

    /// Replaces each file's name with its served path, such that relative URLs in the file at `url` still lead to it.
    fn place_relative_to(&self, url: &str, files: Vec<(String, Served)>) -> Vec<(String, Served)> {
        let head = self.found_at(url);
        let folder = Path::new(&head).parent().unwrap_or(Path::new(""));
        let relative_path = |name: &str| Some(plain_path(Path::new(name).strip_prefix(folder).ok()?.to_str()?));
        let relatives =
            Vec::from_iter(files.into_iter().filter_map(|(name, file)| Some((relative_path(&name)?, file))));
        let climb = |relative: &Path| relative.components().take_while(|part| *part == Component::ParentDir).count();
        if let Some(depth @ 1..) = relatives.iter().map(|(relative, _)| climb(relative)).max() {
            self.depths.borrow_mut().insert(head.clone(), depth);
        }
        let served_folder = Path::new("files").join(self.folder_of(&head));
        let path_of = |relative: PathBuf| {
            plain_path(&served_folder.join(relative).to_string_lossy()).to_string_lossy().replace('\\', "/")
        };
        relatives.into_iter().map(|(relative, file)| (path_of(relative), file)).collect()
    }

    /// A map as its guests read it: with whatever it imports, and without its scripts, which may hold a lock's code.
    fn space_file(&self, space_def: &SpaceDef) -> SpaceFile {
        let mut space = whole::space_file(space_def);
        let mut links = BTreeMap::new();
        let components =
            space.custom_layers.iter_mut().flat_map(|layer| &mut layer.objects).flat_map(|it| &mut it.components);
        // An unknown component may be a misspelt script.
        for script in components.filter(|it| it.name == "script" || !self.rules.components.contains(&it.name)) {
            script.settings.retain(|key, _| FILE_KEYS.contains(&key.as_str()));
        }
        // A bare capture's layer has another map for guests, so a link's URL alone would not lead them to that layer.
        for link in space.base_layer.connectors.iter_mut().flat_map(|connector| &mut connector.connector_info.to) {
            if let Some(layer) = self.world_source.atlas.layer(self.world_source.atlas.key_of(link))
                && self.world_source.space_def(layer).is_ok_and(|map| map.bare)
            {
                link.space_id = layer.key.clone();
            }
        }
        for url in whole::urls_in(&mut space) {
            *url = links.entry(url.clone()).or_insert_with(|| self.link("..", url)).clone();
        }
        if let Some(own) = &space_def.layer.splat
            && let Some(served) = &mut space.base_layer.splat
        {
            let levels = own.levels.iter().zip(&mut served.levels).map(|(own, served)| (&own.url, &mut served.url));
            for (own, served) in levels.chain([(&own.url, &mut served.url)]) {
                if let Some(trimmed) = TrimmedCapture::of(&space_def.layer, own) {
                    *served = format!("../{}", self.name_of_trimmed(&trimmed));
                }
            }
        }
        space
    }

    /// Returns the URL by which guests fetch a file. `files` is the relative path to the `files` folder from the
    /// linking file.
    fn link(&self, files: &str, url: &str) -> String {
        if is_remote(url) {
            return self
                .remote_spaces
                .name_of(url)
                .map_or_else(|| url_without_secrets(url), |name| format!("{files}/{name}"));
        }
        let found = self.found_at(url);
        format!("{files}/{}/{}", self.folder_of(&found), utf8_percent_encode(name_of(&found), ESCAPED))
    }

    fn path_of(&self, url: &str) -> String {
        format!("files/{}/{}", self.folder_of(url), name_of(url))
    }

    /// Returns the name of the file that `url` opens, which for a folder is its index file.
    fn found_at(&self, url: &str) -> String {
        self.library.open(url).map_or_else(|_| url.to_owned(), |file| file.name().to_owned())
    }

    /// Returns a file's served folder: a keyed hash of its real folder, then one `/_` for each `../` that the file
    /// climbs.
    fn folder_of(&self, url: &str) -> String {
        let folder = plain_path(url).parent().map(Path::to_owned).unwrap_or_default();
        let relative =
            pathdiff::diff_paths(&folder, plain_path(&self.world_folder.to_string_lossy())).unwrap_or(folder);
        let descent = "/_".repeat(self.depths.borrow().get(url).copied().unwrap_or(0));
        // The depth is hashed too, since `../x` from one file is not `x` from the file beside it.
        let mut hasher = blake3::Hasher::new_keyed(self.key);
        hasher.update(relative.to_string_lossy().replace('\\', "/").as_bytes());
        hasher.update(descent.replace('/', "\0").as_bytes());
        format!("{}{descent}", &hasher.finalize().to_hex()[..32])
    }
}

/// Converts a result to an option, and logs a refusal or a failed write. The server itself can load a file that is not
/// published, so nothing else would tell its host.
fn ok_or_warn<T>(outcome: Result<T>) -> Option<T> {
    if let Err(problem @ Problem { code: Code::Refused | Code::Unwritable, .. }) = &outcome {
        tracing::warn!("{}", problem.clone().into_warning());
    }
    outcome.ok()
}

fn name_of(url: &str) -> &str {
    Path::new(url).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
