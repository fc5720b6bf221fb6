//! A server's store, by what is typed for it: the path of a SQLite file, or a MongoDB URL.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;

use enfilade_actors::{Portable, SqliteStore};
use enfilade_messages::{Code, Problem, Result};

use crate::identity::owner_only_options;
use crate::output::{folder_of, resolve_links, unwritable};

pub(crate) struct OpenStore {
    pub store: Arc<dyn Portable>,
    /// What it can be called in print, where a URL's password must not be.
    pub name: String,
    _lock: Option<File>,
}

impl OpenStore {
    /// Opens it to be written, or makes it. No other process may then do so with a file.
    pub(crate) fn open_exclusive(typed: &Path) -> Result<Self> {
        as_url(typed).map_or_else(|| Self::in_file(typed, lock(typed)?), Self::at_url)
    }

    /// Opens it to be read, even while a server has it.
    pub(crate) fn open_read_only(typed: &Path) -> Result<Self> {
        match as_url(typed) {
            Some(url) => Self::at_url(url),
            None if typed.is_file() => Ok(Self {
                store: Arc::new(SqliteStore::open_copy(typed)?),
                name: typed.display().to_string(),
                _lock: None,
            }),
            None => Err(Problem::new(Code::Unreadable, "there is no such store; `serve` prints where its own is")
                .in_file(typed.display())),
        }
    }

    fn in_file(path: &Path, lock: File) -> Result<Self> {
        Ok(Self { store: Arc::new(SqliteStore::open(path)?), name: path.display().to_string(), _lock: Some(lock) })
    }

    #[cfg(feature = "cluster")]
    fn at_url(url: &str) -> Result<Self> {
        let store = enfilade_actors::MongoStore::open(url)?;
        Ok(Self { name: store.to_string(), store: Arc::new(store), _lock: None })
    }

    #[cfg(not(feature = "cluster"))]
    fn at_url(_: &str) -> Result<Self> {
        Err(Problem::new(
            Code::Usage,
            "a store is the path of a SQLite file; for a MongoDB URL, build with --features cluster",
        ))
    }
}

pub(crate) fn as_url(typed: &Path) -> Option<&str> {
    typed.to_str().filter(|text| text.contains("://") || text.trim_start().starts_with("mongodb:"))
}

/// Two servers on one file would not hear of each other's edits.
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
