//! Keeps what is published to the folders that it may come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_assets::source::{Blob, Files};
use enfilade_messages::{Code, Problem, Result};

/// A source that refuses the files on this machine that lie outside some folders, once links are followed.
pub(super) struct Confined {
    pub files: Arc<dyn Files>,
    pub folders: Vec<PathBuf>,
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
