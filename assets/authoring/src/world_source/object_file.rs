//! Serves a file that an object uses. The file may change while the server runs, so each version is checked before it
//! is published.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use enfilade_assets::source::Blob;
use enfilade_messages::{Code, Problem, Result};

use crate::publish::{Publishable, Resource, capture_only_zip};

/// One of the files that a resource is made of.
pub struct ObjectFile {
    name: String,
    resource: Arc<Resource>,
    publishable: Publishable,
    latest: Mutex<Checked>,
}

/// The result of checking one version of a file.
struct Checked {
    version: Option<Version>,
    /// The file to hand out in place of the original, if any, or why the file is refused.
    outcome: Result<Option<Blob>>,
}

#[derive(PartialEq)]
struct Version {
    path: PathBuf,
    size: u64,
    modified: SystemTime,
}

impl ObjectFile {
    /// Takes a file that has just been found fit to publish.
    pub(super) fn new(name: &str, resource: Arc<Resource>, publishable: &Publishable) -> Self {
        let outcome = publishable.open(name).and_then(|file| capture_only_zip(&file));
        let latest = Checked { version: Version::of(name), outcome }.into();
        Self { name: name.to_owned(), resource, publishable: publishable.clone(), latest }
    }

    /// The file's path, or its name in a host's own source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Opens the file as it is now. If the file has changed, its resource is first loaded again.
    pub fn open(&self) -> Result<Blob> {
        let file = self.publishable.open(&self.name)?;
        let version = Version::of(&self.name);
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if latest.version != version {
            *latest = Checked { version, outcome: self.check(&file) };
        }
        Ok(latest.outcome.clone()?.unwrap_or(file))
    }

    fn check(&self, file: &Blob) -> Result<Option<Blob>> {
        if self.publishable.files_of(&self.resource)?.contains(&self.name) {
            return capture_only_zip(file);
        }
        Err(Problem::new(Code::Refused, "it no longer loads, so it is not published").in_file(&self.name))
    }
}

impl Version {
    /// Returns `None` for a file that is not on the disk.
    fn of(name: &str) -> Option<Self> {
        let path = Path::new(name).canonicalize().ok()?;
        let metadata = path.metadata().ok()?;
        Some(Self { path, size: metadata.len(), modified: metadata.modified().ok()? })
    }
}

impl std::fmt::Debug for ObjectFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}
