//! Private copies of files, which stay as they are whatever becomes of the originals.

use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::SystemTime;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files, FolderSignatures, Listing, Watcher};
use enfilade_messages::{Code, Problem, Result};

/// A smaller copy is kept in memory, where it needs no file descriptor.
const MAX_IN_MEMORY_BYTES: u64 = 256 << 10;
const BUFFER_BYTES: usize = 1 << 20;

/// A source that opens a file's copy for as long as anybody holds the copy, and otherwise the file itself.
pub struct Copies {
    originals: Arc<dyn Files>,
    /// Where large copies go. The system's temporary folder is often in memory, so the cache's is preferred.
    folder: PathBuf,
    by_url: Mutex<BTreeMap<String, Weak<FileCopy>>>,
}

/// A file as it was when it was copied.
pub struct FileCopy {
    /// The copy's bytes, under the original's name.
    pub blob: Blob,
    /// The hash of the bytes.
    pub hash: blake3::Hash,
    /// When the original had last been changed, if it is on this machine's disk.
    pub modified: Option<SystemTime>,
    /// The copy that this one was derived from, which is kept alive for as long as this one is.
    _source: Option<Arc<Self>>,
}

impl Copies {
    /// Starts with no copies of a library's files.
    pub fn new(library: &Library) -> Self {
        let cache = library
            .cache
            .clone()
            .filter(|cache| std::fs::create_dir_all(cache).is_ok() && tempfile::tempfile_in(cache).is_ok());
        Self {
            originals: library.files.clone(),
            folder: cache.unwrap_or_else(std::env::temp_dir),
            by_url: Mutex::default(),
        }
    }

    /// Returns the copy of the file at `url`, and makes one if there is none.
    pub(crate) fn keep(&self, url: &str) -> Result<Arc<FileCopy>> {
        if let Some(copy) = self.find(url) {
            return Ok(copy);
        }
        let copy = self.copy(self.originals.open(url)?).map_err(|error| {
            let message =
                format!("it is not published, since it cannot be copied to {}: {error}", self.folder.display());
            Problem::new(Code::Unwritable, message).in_file(url)
        })?;
        let copy = Arc::new(copy);
        self.by_url().insert(url.to_owned(), Arc::downgrade(&copy));
        Ok(copy)
    }

    fn copy(&self, original: Blob) -> io::Result<FileCopy> {
        let name = original.name().to_owned();
        let size = original.size();
        let modified = std::fs::metadata(&name).and_then(|metadata| metadata.modified()).ok();
        let blob = if size <= MAX_IN_MEMORY_BYTES {
            Blob::from_vec(&name, original.read_all().map_err(|problem| io::Error::other(problem.message))?)
        } else {
            // The file has no name, so nothing is left behind however the process ends.
            let file = tempfile::tempfile_in(&self.folder)?;
            let mut writer = BufWriter::new(&file);
            io::copy(&mut BufReader::with_capacity(BUFFER_BYTES, original), &mut writer)?;
            writer.flush()?;
            drop(writer);
            Blob::new(&name, Mutex::new(file), size)
        };
        Ok(FileCopy { modified, ..FileCopy::of(blob)? })
    }

    fn find(&self, url: &str) -> Option<Arc<FileCopy>> {
        self.by_url().get(url)?.upgrade()
    }

    /// A folder opens as the index in it, so a copy is also looked for under the name that a file was found by.
    fn prefer_copy(&self, url: &str, open: impl FnOnce() -> Result<Blob>) -> Result<Blob> {
        if let Some(copy) = self.find(url) {
            return Ok(copy.blob.clone());
        }
        let file = open()?;
        Ok(self.find(file.name()).map_or(file, |copy| copy.blob.clone()))
    }

    fn by_url(&self) -> MutexGuard<'_, BTreeMap<String, Weak<FileCopy>>> {
        self.by_url.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FileCopy {
    /// Hashes a file that nothing can change.
    pub fn of(blob: Blob) -> io::Result<Self> {
        let hash = blake3::Hasher::new().update_reader(blob.clone())?.finalize();
        Ok(Self { blob, hash, modified: None, _source: None })
    }

    /// A file that was made from this copy, to be handed out in its place.
    pub(crate) fn replaced_by(self: Arc<Self>, blob: Blob) -> Result<Self> {
        let unreadable = |error: io::Error| Problem::new(Code::Unreadable, error.to_string()).in_file(self.blob.name());
        let made = Self::of(blob).map_err(unreadable)?;
        Ok(Self { modified: self.modified, _source: Some(self), ..made })
    }
}

impl std::fmt::Debug for FileCopy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.blob.name(), self.hash)
    }
}

impl Files for Copies {
    fn open(&self, url: &str) -> Result<Blob> {
        self.prefer_copy(url, || self.originals.open(url))
    }

    fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        self.prefer_copy(url, || self.originals.fetch(url, watcher))
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        self.originals.list(folder)
    }

    fn doubt(&self, url: &str) -> bool {
        self.originals.doubt(url)
    }

    fn renew(&self) {
        self.originals.renew();
    }

    fn folder_signatures(&self) -> Option<FolderSignatures> {
        self.originals.folder_signatures()
    }
}
