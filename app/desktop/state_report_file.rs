//! Writes the explorer's state reports as JSON lines, to the file that `ENFILADE_STATE_REPORTS` names. Only the
//! window's tests set that variable.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use enfilade_explorer::state_report::StateReport;
use enfilade_messages::Result;

use crate::output::unwritable;

pub(super) struct StateReportFile {
    path: PathBuf,
    file: File,
}

impl StateReportFile {
    /// Creates the file, or returns `None` if no reports are asked for.
    pub(super) fn from_environment() -> Result<Option<Self>> {
        let Some(path) = std::env::var_os("ENFILADE_STATE_REPORTS").filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        let path = PathBuf::from(path);
        let file = File::create(&path).map_err(|error| unwritable(&path, error))?;
        Ok(Some(Self { path, file }))
    }

    /// Writes one line with no buffering, so that a reader has it at once.
    pub(super) fn append(&mut self, report: &StateReport) -> Result<()> {
        let line = serde_json::to_string(report).map_err(io::Error::from);
        line.and_then(|line| self.file.write_all((line + "\n").as_bytes()))
            .map_err(|error| unwritable(&self.path, error))
    }
}
