//! A write-ahead list of renames, so that files which belong together are all replaced even if the process is killed
//! between two of them.
//!
//! Before the first rename, a list of them all is written to the state folder. Each command begins by carrying out any
//! list that no running process has locked.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::app_context::Folders;

/// A list of renames on the disk, which is locked for as long as this value lasts.
pub(super) struct Commit {
    path: PathBuf,
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Rename {
    from: FileState,
    to: FileState,
}

/// A file's path and stamp at one moment, which show whether it has changed since.
#[derive(PartialEq, Serialize, Deserialize)]
struct FileState {
    path: PathBuf,
    /// The file's size and modification time, if it existed.
    stamp: Option<(u64, SystemTime)>,
}

impl FileState {
    fn now(path: &Path) -> io::Result<Self> {
        let stamp = fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
        Ok(Self { path: std::path::absolute(path)?, stamp })
    }

    fn is_current(&self) -> bool {
        Self::now(&self.path).is_ok_and(|now| now == *self)
    }
}

impl Commit {
    /// Writes and locks a list of renames, each from a finished partial file to its final path.
    pub(super) fn begin<'a>(renames: impl Iterator<Item = (&'a Path, &'a Path)>) -> io::Result<Self> {
        let folder = folder().ok_or(io::ErrorKind::NotFound)?;
        let renames = renames.map(|(from, to)| Ok(Rename { from: FileState::now(from)?, to: FileState::now(to)? }));
        let list = serde_json::to_vec(&renames.collect::<io::Result<Vec<_>>>()?)?;
        fs::create_dir_all(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.as_file().lock()?;
        file.write_all(&list)?;
        file.as_file().sync_all()?;
        let (lock, path) = file.keep()?;
        Ok(Self { path, _lock: lock })
    }

    /// Deletes the list, once none of its renames is left to do.
    pub(super) fn end(self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Makes the renames that stopped processes have left. A file that has been changed since is not replaced.
pub(crate) fn finish_interrupted_writes() {
    for entry in folder().into_iter().flat_map(fs::read_dir).flatten().flatten() {
        let Some(file) = File::open(entry.path()).ok().filter(|file| file.try_lock().is_ok()) else { continue };
        // If a list is incomplete, its process was stopped before its first rename, or has yet to lock it.
        let Ok(renames) = serde_json::from_reader::<_, Vec<Rename>>(io::BufReader::new(&file)) else { continue };
        let mut is_done = true;
        // A partial file that has gone or changed was renamed already, or is another writer's by now.
        for Rename { from, to } in renames.iter().filter(|rename| rename.from.is_current()) {
            if !to.is_current() {
                _ = fs::remove_file(&from.path);
            } else if fs::rename(&from.path, &to.path).is_ok() {
                tracing::warn!("{} has now been written, for a command that was stopped", to.path.display());
            } else {
                is_done = false;
            }
        }
        if is_done {
            _ = fs::remove_file(entry.path());
        }
    }
}

fn folder() -> Option<PathBuf> {
    Some(Folders::find()?.state.join("commits"))
}
