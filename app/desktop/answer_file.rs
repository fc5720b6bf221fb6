//! `answers.json`, which keeps the user's answers about captures between launches of the explorer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use enfilade_assets::source::{Disk, Files};
use enfilade_assets::{Answer, Library, json};
use enfilade_messages::Result;

use crate::output::{back_up, unwritable, write_in_folder};

/// The file behind a library's answers.
pub(super) struct AnswerFile {
    library: Library,
    /// The file's path. A user with no home folder has none, and their answers last until the explorer closes.
    path: Option<PathBuf>,
}

impl AnswerFile {
    pub(super) fn new(library: &Library, state_folder: Option<&Path>) -> Self {
        Self { library: library.clone(), path: state_folder.map(|folder| folder.join("answers.json")) }
    }

    /// Gives the library the answers in the file, if there is one.
    pub(super) fn load(&self) -> Result<()> {
        if let Some(path) = self.path.as_ref().filter(|path| path.exists()) {
            let answers: BTreeMap<String, Answer> = json::read(&Disk.open(&path.to_string_lossy())?)?;
            self.library.answers.replace(answers);
        }
        Ok(())
    }

    /// Changes the answer about the capture at `url`. The library has the change even if it cannot be saved.
    pub(super) fn update(&self, url: &str, change: impl FnOnce(&mut Answer)) -> Result<()> {
        let key = self.library.capture_key(url)?;
        // Another explorer may have added to the file since it was read.
        let is_damaged = self.load().is_err();
        let before = self.library.answers.to_map();
        let mut answers = before.clone();
        change(answers.entry(key).or_default());
        answers.retain(|_, answer| *answer != Answer::default());
        self.library.answers.replace(answers.clone());

        let Some(path) = self.path.as_ref().filter(|_| answers != before) else { return Ok(()) };
        if is_damaged {
            back_up(path)?;
        }
        write_in_folder(path, |out| {
            serde_json::to_writer_pretty(out, &answers).map_err(|error| unwritable(path, error))
        })
    }
}
