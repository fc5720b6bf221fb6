//! `recent.json`, the list of worlds that have been opened, latest first. A plain `enfilade` opens the first.

use std::path::{Path, PathBuf};

use enfilade_assets::json;
use enfilade_assets::source::{Disk, Files};
use enfilade_messages::Result;
use enfilade_messages::definition::Target;
use serde::{Deserialize, Serialize};

use crate::output::{unwritable, write_in_folder};

const MAX_WORLDS: usize = 12;

#[derive(Default)]
pub(super) struct History {
    file: Option<PathBuf>,
    pub worlds: Vec<RecentWorld>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RecentWorld {
    pub name: String,
    #[serde(flatten)]
    pub target: Target,
}

impl History {
    /// Reads the list. One that is missing or damaged counts as empty.
    pub(super) fn read(folder: Option<&Path>) -> Self {
        let file = folder.map(|folder| folder.join("recent.json"));
        let worlds = file.as_ref().and_then(|file| json::read(&Disk.open(&file.to_string_lossy()).ok()?).ok());
        Self { file, worlds: worlds.unwrap_or_default() }
    }

    /// Puts a world that has opened at the top.
    pub(super) fn record(&mut self, visit: RecentWorld) -> Result<()> {
        self.worlds.retain(|other| other.target.url != visit.target.url);
        self.worlds.insert(0, visit);
        self.worlds.truncate(MAX_WORLDS);
        let Some(file) = &self.file else { return Ok(()) };
        write_in_folder(file, |out| {
            serde_json::to_writer_pretty(out, &self.worlds).map_err(|error| unwritable(file, error))
        })
    }
}
