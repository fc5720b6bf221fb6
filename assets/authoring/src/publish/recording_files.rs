//! Finds which files an asset is made of, by loading it through a source that records what is opened.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use enfilade_messages::Result;

use super::{Blob, Files};
use crate::Library;
use crate::format::sniff::{self, Kind};
use crate::format::sog::set::Set;

struct RecordingFiles {
    files: Arc<dyn Files>,
    opened: Mutex<BTreeSet<String>>,
}

impl Files for RecordingFiles {
    fn open(&self, url: &str) -> Result<Blob> {
        let file = self.files.open(url)?;
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).insert(file.name().to_owned());
        Ok(file)
    }

    /// A model is shown without a texture or materials that cannot be decoded, so such a file is taken off the record.
    fn doubt(&self, url: &str) -> bool {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).remove(url);
        false
    }
}

impl Library {
    /// Runs `read`, and returns the names of the files that it opened together with its result.
    pub(crate) fn opened_by(&self, read: impl FnOnce(&Self) -> Result<()>) -> (BTreeSet<String>, Result<()>) {
        let recorder = Arc::new(RecordingFiles { files: self.files.clone(), opened: Mutex::default() });
        let outcome = read(&Self { files: recorder.clone(), cache: None, ..self.clone() });
        (recorder.opened.lock().unwrap_or_else(PoisonError::into_inner).clone(), outcome)
    }

    /// Opens every file that a capture is made of, and decodes none.
    pub(crate) fn open_all_of(&self, url: &str) -> Result<()> {
        let file = self.files.open(url)?;
        match sniff::kind(&file)? {
            Kind::StreamedSog => {
                // A missing member loses only its own detail, so its error is ignored.
                let Set { urls, environment, .. } = Set::read(&file)?;
                for member in urls.iter().chain(&environment) {
                    _ = self.capture(member);
                }
                Ok(())
            }
            Kind::Capture(format) if !format.has_siblings => Ok(()),
            Kind::Capture(_) | Kind::Zip | Kind::Space | Kind::World | Kind::Fabrik | Kind::Rust4d => {
                self.capture(url).map(drop)
            }
        }
    }
}
