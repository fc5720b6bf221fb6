//! Finds which files an asset is made of, by loading it through a source that records what is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files, is_remote};
use enfilade_messages::{Code, Problem, Result};

struct RecordingFiles {
    files: Arc<dyn Files>,
    opened: Mutex<BTreeSet<String>>,
    /// Why each local file that may not be published was refused, by its URL.
    refused: Mutex<BTreeMap<String, Problem>>,
}

impl Files for RecordingFiles {
    fn open(&self, url: &str) -> Result<Blob> {
        let file = self.files.open(url).inspect_err(|problem| {
            if problem.code == Code::Refused && !is_remote(url) {
                self.refused.lock().unwrap_or_else(PoisonError::into_inner).insert(url.to_owned(), problem.clone());
            }
        })?;
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).insert(file.name().to_owned());
        Ok(file)
    }

    /// A model is shown without a texture or materials that cannot be decoded, so such a file is taken off the record.
    fn doubt(&self, url: &str) -> bool {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).remove(url);
        false
    }
}

/// Runs `read`, and returns the names of the files that it opened together with its result. If it succeeds
/// without a file that was refused, as a model does without a texture, that refusal is logged.
pub(super) fn opened_by(
    library: &Library,
    read: impl FnOnce(&Library) -> Result<()>,
) -> (BTreeSet<String>, Result<()>) {
    let recorder =
        Arc::new(RecordingFiles { files: library.files.clone(), opened: Mutex::default(), refused: Mutex::default() });
    let outcome = read(&library.clone().with_files(recorder.clone()).with_cache(None));
    if outcome.is_ok() {
        for problem in recorder.refused.lock().unwrap_or_else(PoisonError::into_inner).values() {
            tracing::warn!("{}", problem.clone().into_warning());
        }
    }
    (recorder.opened.lock().unwrap_or_else(PoisonError::into_inner).clone(), outcome)
}
