//! `recent.json`, the list of worlds that have been opened, latest first. A plain `enfilade` opens the first.

use std::path::{Path, PathBuf};

use enfilade_assets::json;
use enfilade_assets::source::{Disk, Files};
use enfilade_explorer::RecentWorld;
use enfilade_messages::Result;

use crate::output::{unwritable, write_private};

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

    /// Writes the list. Only its owner may read it, since a world's URL can have a password or a signature.
    pub(super) fn write(&self, worlds: &[RecentWorld]) -> Result<()> {
        let Some(file) = &self.0 else { return Ok(()) };
        write_private(file, |out| serde_json::to_writer_pretty(out, worlds).map_err(|error| unwritable(file, error)))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_its_owner_can_read_the_list() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("recent.json");
        std::fs::write(&path, "[]").unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
        RecentFile::new(Some(folder.path())).write(&[]).unwrap();
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
