//! Decides which files `pack` and `serve` may hand out.
//!
//! A file is published only if it is read while something in the world loads, that load succeeds, and the file lies in the
//! world's folder or in one that was allowed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_messages::definition::{Collider, ColliderKind};
use enfilade_messages::furnishing::{Gist, Order};
use enfilade_messages::{Code, Problem, Result};

use crate::Library;
use crate::collider::unbake;
use crate::library::BUILT_IN;
use crate::source::{Blob, Files};

/// Something in a world that is made of files.
#[derive(Clone, Copy)]
pub(crate) enum Asset<'a> {
    /// A layer's map, by its URL.
    Map(&'a str),
    Capture(&'a str),
    Collider(&'a Collider),
    /// What an object, a component or a story names.
    Ordered(&'a Order),
    /// What a world's own file names: a corridor's sound, or an avatar.
    OrderedByWorld(&'a Order),
}

/// The files of one world that may be published.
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
        Asset::OrderedByWorld(order @ Order::File(url)) => {
            match library.ware(order)?.gist {
                Gist::Sound(_) => Ok(()),
                _ => Err(Problem::new(Code::Refused, "it is named as a sound but is none, so it is not published")
                    .in_file(url)),
            }
        }
        Asset::Ordered(order) | Asset::OrderedByWorld(order) => library.ware(order).map(drop),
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
