//! Opens a capture's file only once, however many readers ask for it. A host's source may read the whole file each
//! time.

use std::sync::{Arc, OnceLock};

use enfilade_messages::Result;

use crate::Library;
use crate::source::{Blob, Files, Listing};

struct MemoisingFiles {
    url: String,
    file: OnceLock<Result<Blob>>,
    source: Arc<dyn Files>,
}

impl Files for MemoisingFiles {
    fn open(&self, url: &str) -> Result<Blob> {
        let open = || self.source.open(url);
        if url == self.url { self.file.get_or_init(open).clone() } else { open() }
    }

    fn expect(&self, url: &str) {
        self.source.expect(url);
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        self.source.list(folder)
    }
}

impl Library {
    /// Returns a copy of the library that keeps the file at `url` open once it has been asked for.
    pub(crate) fn keeping_open(&self, url: &str) -> Self {
        let files = MemoisingFiles { url: url.to_owned(), file: OnceLock::new(), source: self.files.clone() };
        Self { files: Arc::new(files), ..self.clone() }
    }
}
