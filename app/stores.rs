//! Opens a server's store, given the path of a SQLite file or a MongoDB URL.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_actors::{Portable, SqliteStore};
use enfilade_messages::{Code, Problem, Result};

use crate::identity::owner_only_options;
use crate::known_worlds::LayerRename;
use crate::output::{folder_of, resolve_links, unwritable};

pub(crate) struct OpenStore {
    pub store: Arc<dyn Portable>,
    /// The store's name for messages, which leaves out a URL's password.
    pub name: String,
    /// The canonical path of a SQLite file that is open for writing.
    pub file: Option<String>,
    _lock: Option<File>,
}

impl OpenStore {
    /// Opens or creates a store for writing. A SQLite file is locked against other writers.
    pub(crate) fn open_exclusive(typed: &Path) -> Result<Self> {
        match as_url(typed) {
            Some(url) => Self::at_url(url),
            None => Self::in_file(typed, lock(typed)?),
        }
    }

    /// Opens a store for reading, even while a server is using it.
    pub(crate) fn open_read_only(typed: &Path) -> Result<Self> {
        match as_url(typed) {
            Some(url) => Self::at_url(url),
            None if typed.is_file() => Ok(Self {
                store: Arc::new(SqliteStore::open_copy(typed)?),
                name: typed.display().to_string(),
                file: None,
                _lock: None,
            }),
            None => Err(Problem::new(Code::Unreadable, "there is no such store; `serve` prints where its own is")
                .in_file(typed.display())),
        }
    }

    fn in_file(path: &Path, lock: File) -> Result<Self> {
        let store = Arc::new(SqliteStore::open(path)?);
        let file = path.canonicalize().ok().map(|file| file.display().to_string());
        Ok(Self { store, name: path.display().to_string(), file, _lock: Some(lock) })
    }

    #[cfg(feature = "cluster")]
    fn at_url(url: &str) -> Result<Self> {
        let store = enfilade_actors::MongoStore::open(url)?;
        Ok(Self { name: store.to_string(), store: Arc::new(store), file: None, _lock: None })
    }

    #[cfg(not(feature = "cluster"))]
    fn at_url(_: &str) -> Result<Self> {
        Err(Problem::new(
            Code::Usage,
            "a store is the path of a SQLite file; for a MongoDB URL, build with --features cluster",
        ))
    }
}

/// The store that a server uses for the world with this key, unless it is given another.
pub(crate) fn default_path(state: &Path, key: &str) -> PathBuf {
    state.join("servers").join(format!("{}.sqlite", &blake3::hash(key.as_bytes()).to_hex()[..16]))
}

/// Copies one world's default store to another's, unless that has one already.
pub(crate) fn copy_default(state: &Path, from_key: &str, to_key: &str, rename: Option<&LayerRename>) -> Result<()> {
    let from = default_path(state, from_key);
    let to = default_path(state, to_key);
    if from.exists() && !to.exists() {
        let mut contents = OpenStore::open_read_only(&from)?.store.export()?;
        if let Some(rename) = rename {
            rename.apply_to_store(&mut contents);
        }
        OpenStore::open_exclusive(&to)?.store.import(&contents)?;
    }
    Ok(())
}

/// Returns what was typed for a store, if it is a URL and not a path.
pub(crate) fn as_url(typed: &Path) -> Option<&str> {
    typed.to_str().filter(|text| text.contains("://") || text.trim_start().starts_with("mongodb:"))
}

/// Locks a file beside a SQLite store, since two servers on one store would not see each other's edits.
fn lock(store: &Path) -> Result<File> {
    if store.is_dir() || !folder_of(store).is_dir() {
        return Err(unwritable(store, "name a file, in a folder that exists"));
    }
    let file = owner_only_options()
        .open(resolve_links(store).with_added_extension("lock"))
        .map_err(|error| unwritable(store, error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(unwritable(store, error)),
        Err(TryLockError::WouldBlock) => {
            let message = "another server is using it; stop that one, or give this one a --store of its own";
            Err(Problem::new(Code::Store, message).in_file(store.display()))
        }
    }
}
