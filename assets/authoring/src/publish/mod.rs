//! Decides which files `pack` and `serve` hand out. They decide only what those files are called.
//!
//! A file is published only if it is read while something in the world loads, that load succeeds, and the file lies in the
//! world's folder or in one that was allowed.

mod confined;
mod copies;
mod recording_files;
mod resources;
mod secrets;
mod zip;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use confined::Confined;
pub use copies::{Copies, FileCopy};
use enfilade_assets::Library;
use enfilade_assets::built_in::is_built_in;
use enfilade_assets::parse::nearest;
use enfilade_assets::source::{Blob, is_remote};
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{ColliderKind, SpaceDef};
use enfilade_messages::furnishing::{AssetInfo, AssetRequest};
use enfilade_messages::{Code, Problem, Result};
use recording_files::opened_by;
pub(crate) use resources::{FileKind, Resource};
pub(crate) use secrets::{text_without_secrets, url_without_secrets};

pub(crate) use self::zip::capture_only_zip;
use crate::world_source::whole;

/// What decides, besides the world itself, which files are published.
#[derive(Clone, Debug, Default)]
pub struct PublishRules {
    /// The folders that files may be in, besides the world's own.
    pub allowed_folders: Vec<PathBuf>,
    /// The names of the components that there are. Any other is a mistake, and loads nothing.
    pub components: BTreeSet<String>,
}

/// Who a world is published for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    /// The visitors of a packed site, who each run the world themselves.
    Site,
    /// The guests of a server, which runs the scripts for them.
    Guests,
}

/// What is published of one resource.
pub(crate) struct Decision {
    pub resource: Resource,
    /// The names of the files that it is made of, or why none of them is published.
    pub files: Result<BTreeSet<String>>,
}

/// The files of one world that may be published.
#[derive(Clone)]
pub(crate) struct Publishable {
    /// Reads only from the folders that may be published.
    library: Library,
    rules: Arc<PublishRules>,
    audience: Audience,
}

impl Publishable {
    /// `world` is the URL of the world's own file.
    pub(crate) fn new(library: &Library, world: &str, rules: &PublishRules, audience: Audience) -> Self {
        let own = Path::new(world).parent().map(|folder| Path::new(".").join(folder));
        let folders = own.iter().chain(&rules.allowed_folders).filter_map(|folder| folder.canonicalize().ok());
        let confined = Confined { files: library.files.clone(), folders: folders.collect() };
        Self { library: library.clone().with_files(Arc::new(confined)), rules: Arc::new(rules.clone()), audience }
    }

    /// Decides on everything that a world's own file names, besides its maps.
    pub(crate) fn world(&self, atlas: &Atlas) -> Vec<Decision> {
        self.decide(resources::of_world(atlas))
    }

    /// Decides on everything that a space names. It fails if the space's own file may not be published.
    pub(crate) fn space(&self, space_def: &SpaceDef) -> Result<Vec<Decision>> {
        self.library.open(&space_def.found_at)?;
        refuse_ignored_erasure(&space_def.notes, &space_def.found_at)?;
        Ok(self.decide(resources::of_space(space_def, &self.rules, self.audience)))
    }

    fn decide(&self, resources: Vec<Resource>) -> Vec<Decision> {
        resources.into_iter().map(|resource| Decision { files: self.files_of(&resource), resource }).collect()
    }

    /// The names of the files that a resource is made of now, or why none of them is published.
    pub(crate) fn files_of(&self, resource: &Resource) -> Result<BTreeSet<String>> {
        let (opened, outcome) = opened_by(&self.library, |library| load(library, resource));
        outcome?;
        for name in opened.iter().filter(|name| !is_remote(name)) {
            secrets::refuse_if_has_secret(&self.open(name)?)?;
        }
        Ok(opened)
    }

    /// The names of the files that a capture on the network is made of, which downloads them.
    pub(crate) fn files_of_remote_capture(&self, url: &str) -> Result<BTreeSet<String>> {
        let (opened, outcome) = opened_by(&self.library, |library| library.open_all_of(url));
        outcome.map(|()| opened)
    }

    /// Opens a file, if it lies in a folder that may be published.
    pub(crate) fn open(&self, url: &str) -> Result<Blob> {
        self.library.files.open(url)
    }
}

fn load(library: &Library, resource: &Resource) -> Result<()> {
    let is_on_disk = |url: &String| !is_remote(url) && !is_built_in(url);
    match resource {
        Resource::Capture(url) if !is_on_disk(url) => Ok(()),
        Resource::Capture(url) => library.open_all_of(url),
        Resource::Collider(collider) => match (collider.kind, &collider.url) {
            (ColliderKind::Model, _) => library.model(collider).map(drop),
            (ColliderKind::Splat, Some(url)) => library.baked_colliders(url).map(drop),
            _ => Ok(()),
        },
        Resource::Requested(request, _) if !whole::named_by(request).iter().any(is_on_disk) => Ok(()),
        Resource::Requested(request @ AssetRequest::Form { .. }, _) => library.asset(request).map(drop),
        Resource::Requested(AssetRequest::File(url), FileKind::Unused) => {
            let message = "it is named by a component that does not exist or does not read it, so it is not published";
            Err(Problem::new(Code::Refused, message).in_file(url))
        }
        Resource::Requested(request @ AssetRequest::File(url), kind) => {
            let wanted = match (kind, library.asset(request)?.info) {
                (FileKind::Any | FileKind::Unused, _)
                | (FileKind::Picture, AssetInfo::Picture)
                | (FileKind::Sound, AssetInfo::Sound(_))
                | (FileKind::Subtitles, AssetInfo::Subtitles(_)) => return Ok(()),
                (FileKind::Script, AssetInfo::Text(_)) if request.is_script() => return Ok(()),
                (FileKind::Picture, _) => "a picture",
                (FileKind::Sound, _) => "a sound",
                (FileKind::Subtitles, _) => "subtitles",
                (FileKind::Script, _) => "a Lua script",
            };
            let message = format!("it is named as {wanted} but is something else, so it is not published");
            Err(Problem::new(Code::Refused, message).in_file(url))
        }
    }
}

/// Fails if a file's `notes` name an `erase` or a `crop` that is ignored, because it is misspelt or at the wrong level. The
/// splats that it was to hide would be published.
pub(crate) fn refuse_ignored_erasure(notes: &[Problem], file: &str) -> Result<()> {
    const KEYS: [&str; 2] = ["erase", "crop"];
    let is_erasure = |note: &&Problem| {
        // Any part of the path counts, since a key that is ignored inside a box moves or shrinks that box.
        let is_like = |key: &str| {
            let has_stem = ["eras", "crop"].iter().any(|stem| key.to_lowercase().contains(stem));
            has_stem || (note.path.starts_with("baseLayer.splat.") && nearest(key, KEYS.into_iter()).is_some())
        };
        note.code == Code::UnknownKey && !note.path.starts_with("customLayers") && note.path.split('.').any(is_like)
    };
    let Some(note) = notes.iter().find(is_erasure) else { return Ok(()) };
    let message = "this key is ignored, so what it was to hide would be published; \
                   write \"erase\" or \"crop\" in a space file's \"baseLayer.splat\", each box with its \"position\", \"rotation\" and \"scale\"";
    Err(Problem::new(Code::Refused, message).in_file(file).at(&note.path))
}
