//! Where bytes come from. Decoders read a [`Blob`] piece by piece, and ask [`Files`] for its siblings.

mod archive;
mod blob;
mod disk;

use std::path::Path;

pub(crate) use archive::Archive;
pub use blob::{Blob, ReadAt};
pub use disk::Disk;
use enfilade_messages::Result;

/// A way to ask for a file.
pub trait Files: Send + Sync {
    /// Opens the file at `url`.
    fn open(&self, url: &str) -> Result<Blob>;
}

/// The URL that `relative` means when it is written in the file at `base`. Either slash separates folders.
pub fn resolve(base: &str, relative: &str) -> String {
    if relative.contains("://") {
        return relative.to_owned();
    }
    let relative = relative.replace('\\', "/");
    let folder = Path::new(base).parent().unwrap_or(Path::new(""));
    folder.join(relative.trim_start_matches("./")).to_string_lossy().into_owned()
}

/// The extension of the file at `url`, in lower case.
pub(crate) fn extension(url: &str) -> String {
    Path::new(url).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
