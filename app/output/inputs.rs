//! Tracks the local files that this process has read, so that no output replaces one without a backup.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use enfilade_assets::source::{Blob, Files, FolderSignatures, Listing, Watcher, is_remote};
use enfilade_messages::Result;

static INPUTS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

fn inputs() -> MutexGuard<'static, BTreeSet<String>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the file at a canonical path has been read.
pub(super) fn contains(path: &Path) -> bool {
    path.exists() && inputs().iter().any(|input| Path::new(input).canonicalize().is_ok_and(|input| input == path))
}

/// A wrapper round a source of files, which records each local file that is opened.
pub(crate) struct InputTracker<F>(pub F);

fn record_input(file: &Blob) {
    if !is_remote(file.name()) {
        inputs().insert(file.name().to_owned());
    }
}

impl<F: Files> Files for InputTracker<F> {
    fn open(&self, url: &str) -> Result<Blob> {
        self.0.open(url).inspect(record_input)
    }

    fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        self.0.fetch(url, watcher).inspect(record_input)
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        self.0.list(folder)
    }

    fn doubt(&self, url: &str) -> bool {
        self.0.doubt(url)
    }

    fn renew(&self) {
        self.0.renew();
    }

    fn folder_signatures(&self) -> Option<FolderSignatures> {
        self.0.folder_signatures()
    }
}
