//! Appends blocks to the file that a run is recorded to. Bytes that cannot be written, as when the disk is full, wait
//! in memory and are retried with the next block.

use enfilade_log::{Secrets, file};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Recording stops once more than this many bytes are waiting.
const MAX_BACKLOG_BYTES: usize = 256 << 20;

pub(super) struct LogFile {
    path: PathBuf,
    file: File,
    /// The bytes that have not been written yet.
    backlog: Vec<u8>,
    /// How many URLs the secrets file beside the log holds.
    secrets_written: usize,
    /// Whether the last write failed. A warning is logged only when this changes.
    is_failing: bool,
}

impl LogFile {
    pub(super) fn create(path: &Path, head: &[u8]) -> io::Result<Self> {
        let mut file = file::create(path)?;
        file.write_all(head)?;
        // Writing no secrets removes the secrets file of an earlier log at this path.
        Secrets::default().write(path)?;
        Ok(Self { path: path.to_owned(), file, backlog: Vec::new(), secrets_written: 0, is_failing: false })
    }

    /// Appends a block. This fails only if writing fails and the backlog is over its limit.
    pub(super) fn append(&mut self, block: &[u8], secrets: &Secrets) -> io::Result<()> {
        self.backlog.extend(block);
        let outcome = self.flush(secrets);
        let was_failing = std::mem::replace(&mut self.is_failing, outcome.is_err());
        match outcome {
            Err(error) if self.backlog.len() > MAX_BACKLOG_BYTES => return Err(error),
            Err(error) if !was_failing => {
                tracing::warn!("{} cannot be written, so the log waits in memory: {error}", self.path.display());
            }
            Ok(()) if was_failing => {
                tracing::warn!("{} is being written again, and lacks nothing", self.path.display())
            }
            _ => {}
        }
        Ok(())
    }

    /// Writes any new secrets, and as much of the backlog as possible. The secrets go first, so that a crash leaves no
    /// block that needs one which is missing.
    pub(super) fn flush(&mut self, secrets: &Secrets) -> io::Result<()> {
        let secrets_outcome = self.write_secrets(secrets);
        while !self.backlog.is_empty() {
            match self.file.write(&self.backlog) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => _ = self.backlog.drain(..count),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.backlog.shrink_to_fit();
        secrets_outcome
    }

    fn write_secrets(&mut self, secrets: &Secrets) -> io::Result<()> {
        // A log that goes to a pipe or a device gets no secrets file.
        if secrets.count() > self.secrets_written && self.file.metadata()?.is_file() {
            secrets.write(&self.path)?;
            self.secrets_written = secrets.count();
        }
        Ok(())
    }
}
