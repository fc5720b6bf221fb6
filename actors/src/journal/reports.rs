//! Names the files in the folder of reports, and deletes the old ones. A report is the log of the last minute, which is
//! written when a failure escalates.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use enfilade_log::Secrets;
use enfilade_messages::TICKS_PER_SECOND;

/// For this long after a report is first written, a new report overwrites it, since the last minute covers both
/// failures.
const REPORT_WALL_TICKS: u64 = 30 * TICKS_PER_SECOND as u64;
/// How many reports a folder keeps.
const MAX_REPORTS: usize = 20;

pub(super) struct Reports {
    pub folder: PathBuf,
    last_report: Option<SavedReport>,
}

struct SavedReport {
    path: PathBuf,
    /// When the file was first written.
    wall_tick: u64,
}

impl Reports {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, last_report: None }
    }

    /// Creates the folder, and returns the path for a report at this wall tick.
    pub(super) fn next_path(&mut self, wall_tick: u64) -> io::Result<PathBuf> {
        std::fs::create_dir_all(&self.folder)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let new_path = self.folder.join(format!("enfilade-{}-{:09}.log", now.as_secs(), now.subsec_nanos()));
        // A recent report is overwritten, so that a burst of failures leaves one file.
        self.last_report.take_if(|report| wall_tick - report.wall_tick > REPORT_WALL_TICKS);
        Ok(self.last_report.get_or_insert(SavedReport { path: new_path, wall_tick }).path.clone())
    }

    /// Deletes all but the latest reports. Files that have other names are left alone.
    pub(super) fn delete_old(&self) {
        let dated = |path: PathBuf| {
            let stamp = path.file_name()?.to_str()?.strip_prefix("enfilade-")?.strip_suffix(".log")?;
            let (secs, nanos) = stamp.split_once('-')?;
            Some(((secs.parse::<u64>().ok()?, nanos.parse::<u32>().ok()?), path))
        };
        let entries = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let reports = BTreeMap::from_iter(entries.filter_map(|entry| dated(entry.path())));
        for path in reports.values().rev().skip(MAX_REPORTS) {
            _ = std::fs::remove_file(path);
            _ = std::fs::remove_file(Secrets::path_for(path));
        }
    }
}
