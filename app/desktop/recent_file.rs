//! `recent.json`, the list of worlds that have been opened, latest first. A plain `enfilade` opens the first.

use std::path::{Path, PathBuf};

use enfilade_assets::json;
use enfilade_assets::source::{Disk, Files};
use enfilade_explorer::RecentWorld;
use enfilade_messages::Result;

use crate::output::{unwritable, write_in_folder};

/// The file's path. With none, the list starts empty and is not stored.
pub(super) struct RecentFile(Option<PathBuf>);

impl RecentFile {
    pub(super) fn new(state_folder: Option<&Path>) -> Self {
        Self(state_folder.map(|folder| folder.join("recent.json")))
    }

    /// Reads the list. One that is missing or damaged counts as empty.
    pub(super) fn read(&self) -> Vec<RecentWorld> {
        let worlds = self.0.as_ref().and_then(|file| json::read(&Disk.open(&file.to_string_lossy()).ok()?).ok());
        worlds.unwrap_or_default()
    }

    pub(super) fn write(&self, worlds: &[RecentWorld]) -> Result<()> {
        let Some(file) = &self.0 else { return Ok(()) };
        write_in_folder(file, |out| serde_json::to_writer_pretty(out, worlds).map_err(|error| unwritable(file, error)))
    }
}
