//! A listed folder, on disk or in a zip.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_messages::Result;

use crate::source::{Blob, Files, Listing};

/// A folder and the names in it.
#[derive(Clone)]
pub(super) struct Folder {
    files: Arc<dyn Files>,
    path: PathBuf,
    pub names: Vec<String>,
}

impl Folder {
    pub(super) fn at(files: &Arc<dyn Files>, path: &Path) -> Option<Self> {
        let Listing { folder, mut names } = files.list(path.to_str()?)?;
        names.sort();
        Some(Self { files: files.clone(), path: folder.into(), names })
    }

    /// The last part of the folder's path.
    pub(super) fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed == name)
    }

    pub(super) fn parent(&self) -> Option<Self> {
        Self::at(&self.files, self.path.parent()?)
    }

    /// The folder itself, then each one above it.
    pub(super) fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.path.ancestors().map_while(|path| Self::at(&self.files, path))
    }

    /// The folder at `path`, which is absolute or starts here.
    pub(super) fn join(&self, path: &Path) -> Option<Self> {
        Self::at(&self.files, &self.path.join(path))
    }

    pub(super) fn child(&self, name: &str) -> Option<Self> {
        if self.has(name) { self.join(Path::new(name)) } else { None }
    }

    pub(super) fn children(&self) -> impl Iterator<Item = Self> {
        self.names.iter().filter_map(|name| self.join(Path::new(name)))
    }

    /// Opens the file of this name, if there is one.
    pub(super) fn open(&self, name: &str) -> Result<Option<Blob>> {
        self.has(name).then(|| self.files.open(&self.path.join(name).to_string_lossy())).transpose()
    }

    /// Opens the JSON file of this name if it has one of `keys` near its start. That tells a tool's file, even a
    /// damaged one, from another program's file of the same name.
    pub(super) fn open_with_key(&self, name: &str, keys: &[&str]) -> Result<Option<Blob>> {
        const HEAD_BYTES: u64 = 1 << 20;
        let Some(file) = self.open(name)? else { return Ok(None) };
        let head = file.head(HEAD_BYTES)?;
        let text = enfilade_files::text::lossy(&head);
        Ok(keys.iter().any(|key| text.contains(&format!("\"{key}\""))).then_some(file))
    }
}
