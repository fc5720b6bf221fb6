//! Decides which files `pack` and `serve` may hand out.
//!
//! A file is published only if it is read while something in the world loads, that load succeeds, and the file lies in the
//! world's folder or in one that was allowed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_messages::definition::{Collider, ColliderKind};
use enfilade_messages::furnishing::{Furnishings, Gist, Order};
use enfilade_messages::{Code, Problem, Result};
use url::Url;

use crate::Library;
use crate::chart::files_of;
use crate::collider::unbake;
use crate::library::BUILT_IN;
use crate::source::{Archive, Blob, Files};

/// What decides, besides the world itself, which files are published.
#[derive(Clone, Debug, Default)]
pub struct PublishRules {
    /// The folders that files may be in, besides the world's own.
    pub allowed_folders: Vec<PathBuf>,
    /// The names of the components that there are. Any other is a mistake, and loads nothing.
    pub components: BTreeSet<String>,
}

/// Something in a world that is made of files.
#[derive(Clone, Copy)]
pub(crate) enum Asset<'a> {
    /// A layer's map, by its URL.
    Map(&'a str),
    Capture(&'a str),
    Collider(&'a Collider),
    /// What an object, a component, a story or a world's own file names. The kind counts only for a plain file.
    Ordered(&'a Order, FileKind),
}

/// What a file is named as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileKind {
    Picture,
    Sound,
    Subtitles,
    Script,
    /// A host's own component may want any file.
    Any,
}

/// Each order of a space, once for each kind of file that it is named as.
pub(crate) fn orders_of<'a>(
    furnishings: &'a Furnishings,
    rules: &PublishRules,
) -> impl Iterator<Item = (&'a Order, FileKind)> + use<'a> {
    let mut named = BTreeSet::new();
    let mut add = |url: &String, kind| named.extend(furnishings.files.get(url).map(|&id| (id, kind)));
    let components = furnishings.objects.iter().flat_map(|it| &it.object.components);
    for mut component in components.filter(|component| rules.components.contains(&component.name)).cloned() {
        let name = component.name.clone();
        for (key, url) in files_of(&mut component) {
            let kind = match (name.as_str(), key) {
                (_, "pictures" | "poster") => FileKind::Picture,
                (_, "sounds") | ("sound", _) => FileKind::Sound,
                ("script", _) => FileKind::Script,
                ("animate" | "body" | "detail" | "trigger", _) => continue,
                _ => FileKind::Any,
            };
            add(url, kind);
        }
    }
    for url in furnishings.voices.iter().flat_map(|voice| voice.subtitles.values()) {
        add(url, FileKind::Subtitles);
    }
    for url in furnishings.dialogues.iter().flat_map(|dialogue| &dialogue.audio) {
        add(url, FileKind::Sound);
    }
    named.extend(furnishings.objects.iter().filter_map(|object| Some((object.form?, FileKind::Any))));
    named.into_iter().map(|(id, kind)| (&furnishings.orders[id.0 as usize], kind))
}

/// A URL on the network as it is published. Its user name, which may be a token, and its password are left out, with a warning.
pub(crate) fn without_password(url: &str) -> String {
    let Some(mut parsed) =
        Url::parse(url).ok().filter(|parsed| parsed.password().is_some() || !parsed.username().is_empty())
    else {
        return url.to_owned();
    };
    _ = parsed.set_password(None);
    _ = parsed.set_username("");
    let message = "its password is not published, so visitors cannot load it; copy it into the world's folder";
    tracing::warn!("{}", Problem::new(Code::Refused, message).in_file(&parsed).excused());
    parsed.into()
}

/// A zip with only the files of its capture, if this is a zip that has others, such as the photos that it was made from.
pub(crate) fn capture_only_zip(file: &Blob) -> Result<Option<Blob>> {
    if file.head(4)? != b"PK\x03\x04" {
        return Ok(None);
    }
    let archive = Arc::new(Archive::new(file.clone())?);
    // A host's own type of object may read a zip that has no capture.
    let Ok(capture) = archive.capture() else { return Ok(None) };
    let (used, outcome) =
        Library::default().with_files(archive.clone()).opened_by(|inside| inside.open_all_of(capture));
    outcome?;
    // A zip within it, such as a bundled SOG, may have other files too. Its cleaned copy is then published alone.
    match capture_only_zip(&archive.open(capture)?)? {
        Some(inner) => Ok(Some(Blob::new(file.name(), inner.clone(), inner.size()))),
        None => archive.with_only(&used),
    }
}

/// The files of one world that may be published.
#[derive(Clone)]
pub(crate) struct Publishable(Library);

impl Publishable {
    /// `world` is the URL of the world's own file.
    pub(crate) fn new(library: &Library, world: &str, allowed: &[PathBuf]) -> Self {
        let own = Path::new(world).parent().map(|folder| Path::new(".").join(folder));
        let folders = own.iter().chain(allowed).filter_map(|folder| folder.canonicalize().ok()).collect();
        Self(library.clone().with_files(Arc::new(Confined { files: library.files.clone(), folders })))
    }

    /// The names of the files that an asset is made of, or why none of them is published.
    pub(crate) fn files_of(&self, asset: Asset<'_>) -> Result<BTreeSet<String>> {
        let (opened, outcome) = self.0.opened_by(|library| load(library, asset));
        outcome.map(|()| opened)
    }

    /// Opens a file, if it lies in a folder that may be published.
    pub(crate) fn open(&self, url: &str) -> Result<Blob> {
        self.0.files.open(url)
    }
}

fn load(library: &Library, asset: Asset<'_>) -> Result<()> {
    match asset {
        Asset::Map(url) => library.open(url).map(drop),
        Asset::Capture(url) if url.starts_with(BUILT_IN) => Ok(()),
        Asset::Capture(url) => library.open_all_of(url),
        Asset::Collider(collider) => match (collider.kind, &collider.url) {
            (ColliderKind::Model, _) => library.model(collider).map(drop),
            (ColliderKind::Splat, Some(url)) => unbake(&library.files.open(url)?).map(drop),
            _ => Ok(()),
        },
        Asset::Ordered(order @ Order::Form { .. }, _) => library.ware(order).map(drop),
        Asset::Ordered(order @ Order::File(url), kind) => {
            let wanted = match (kind, library.ware(order)?.gist) {
                (FileKind::Any, _)
                | (FileKind::Picture, Gist::Picture)
                | (FileKind::Sound, Gist::Sound(_))
                | (FileKind::Subtitles, Gist::Subtitles(_)) => return Ok(()),
                (FileKind::Script, Gist::Text(_)) if order.is_script() => return Ok(()),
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

/// A source that refuses the files on this machine that lie outside some folders, once links are followed.
struct Confined {
    files: Arc<dyn Files>,
    folders: Vec<PathBuf>,
}

impl Files for Confined {
    fn open(&self, url: &str) -> Result<Blob> {
        let file = self.files.open(url)?;
        // What has no path is on the network, or in a host's own source, which has its own rules.
        match Path::new(file.name()).canonicalize() {
            Ok(path) if !self.folders.iter().any(|folder| path.starts_with(folder)) => {
                let folder = path.parent().unwrap_or(&path).display();
                let message = format!(
                    "it is outside the world's folder, so it is not published; move it in, or give --allow {folder}"
                );
                Err(Problem::new(Code::Refused, message).in_file(url))
            }
            _ => Ok(file),
        }
    }
}
