//! Removes the secrets from blocks of records, compresses the blocks and stores them: the last minute's in memory, and
//! all of them in a file if the run is recorded. It also saves the last minute as a log of its own.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;

use enfilade_assets::source::FolderSignatures;
use enfilade_log::{Secrets, file};
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::log::{Header, Record};

use super::log_file::LogFile;

/// The blocks in memory reach back at least this far, unless that would take more than `KEPT_BYTES`.
const KEPT_WALL_TICKS: u64 = 60 * TICKS_PER_SECOND as u64;
const KEPT_BYTES: usize = 64_000_000;

pub(super) struct LogWriter {
    /// The checkpoint that the next block is to begin with.
    pub next_checkpoint: Option<Record>,
    /// The magic bytes and the header, which every log begins with.
    head: Vec<u8>,
    /// The file, if the run is recorded. After a lasting failure this holds the error: the run goes on unrecorded, and
    /// `close` reports the error again.
    file: io::Result<Option<LogFile>>,
    secrets: Secrets,
    /// The signatures that the run's files are opened with, which are added to the secrets.
    signatures: FolderSignatures,
    /// The last minute's blocks, oldest first. The first always begins with a checkpoint.
    recent: VecDeque<PackedBlock>,
    byte_limit: usize,
}

struct PackedBlock {
    /// The wall tick at which the block begins, if it begins with a checkpoint.
    checkpoint: Option<u64>,
    bytes: Vec<u8>,
}

impl LogWriter {
    pub(super) fn new(header: &Header, path: Option<&Path>, signatures: FolderSignatures) -> io::Result<Self> {
        let head = file::head(header)?;
        Ok(Self {
            file: Ok(path.map(|path| LogFile::create(path, &head)).transpose()?),
            secrets: Secrets::default(),
            signatures,
            next_checkpoint: None,
            head,
            recent: VecDeque::new(),
            byte_limit: KEPT_BYTES,
        })
    }

    /// Stores the records of these wall ticks as one block.
    pub(super) fn add(&mut self, mut records: Vec<Record>, wall_ticks: std::ops::Range<u64>) {
        records.splice(..0, self.next_checkpoint.take());
        for record in &mut records {
            self.secrets.withhold(record);
        }
        self.secrets.keep_signatures(&self.signatures);
        let bytes = match file::block(&records) {
            Ok(bytes) => bytes,
            Err(error) => {
                // This block is lost, and a replay cannot cross a gap, so the blocks before it are useless.
                self.recent.clear();
                return self.fail(error);
            }
        };
        if let Ok(Some(file)) = &mut self.file
            && let Err(error) = file.append(&bytes, &self.secrets)
        {
            self.fail(error);
        }
        let checkpoint = matches!(records.first(), Some(Record::Checkpoint { .. })).then_some(wall_ticks.start);
        self.recent.push_back(PackedBlock { checkpoint, bytes });

        // A replay must begin at a checkpoint, so keep everything from the latest one that is at least a minute old.
        let is_old = |block: &PackedBlock| {
            block.checkpoint.is_some_and(|wall_tick| wall_ticks.end - wall_tick >= KEPT_WALL_TICKS)
        };
        let first_kept = self.recent.iter().rposition(is_old).unwrap_or(0);
        self.recent.drain(..first_kept);
        // If that is too large, drop blocks until the rest fits and again begins with a checkpoint.
        while self.recent.front().is_some_and(|first| first.checkpoint.is_none() || self.bytes() > self.byte_limit) {
            self.recent.pop_front();
        }
    }

    pub(super) fn clear_last_minute(&mut self) -> io::Result<()> {
        self.next_checkpoint = None;
        self.recent = VecDeque::new();
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.recent.iter().map(|block| block.bytes.len()).sum()
    }

    /// Stops writing the file, if one is being written, and keeps the error for `close`.
    fn fail(&mut self, error: io::Error) {
        if matches!(self.file, Ok(Some(_))) {
            tracing::error!("recording has stopped: {error}");
            self.file = Err(error);
        }
    }

    /// Writes the blocks that are in memory as a log of their own, which `end` completes.
    pub(super) fn write_last_minute(&self, end: &Record, path: &Path) -> io::Result<()> {
        let mut file = file::create(path)?;
        let end = file::block(std::slice::from_ref(end))?;
        file.write_all(&self.head)?;
        for block in &self.recent {
            file.write_all(&block.bytes)?;
        }
        file.write_all(&end)?;
        self.secrets.write(path)
    }

    /// Closes the file, and fails if any of it could not be written.
    pub(super) fn close(&mut self) -> io::Result<()> {
        match std::mem::replace(&mut self.file, Ok(None))? {
            Some(mut file) => file.flush(&self.secrets),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use enfilade_messages::log::{Cbor, LOG_FORMAT, SIMULATION};

    use super::*;

    #[test]
    fn what_is_kept_begins_with_a_checkpoint_and_is_a_minute_long_unless_that_is_too_large() {
        let header = Header { format: LOG_FORMAT, simulation: SIMULATION, rules: Default::default(), folder: None };
        for (byte_limit, first_wall_tick, blocks) in [(KEPT_BYTES, 2400, 12), (5500, 4800, 4)] {
            let mut log_writer = LogWriter::new(&header, None, FolderSignatures::default()).unwrap();
            let mut random = fastrand::Rng::with_seed(1);
            log_writer.byte_limit = byte_limit;
            for tick in (0..6000).step_by(300) {
                let noise = Record::Event { tick, event: Cbor((0..1000).map(|_| random.u8(..)).collect()) };
                log_writer.next_checkpoint = (tick % 600 == 0).then(|| Record::Checkpoint { tick, actors: Vec::new() });
                log_writer.add(vec![noise], tick..tick + 300);
            }
            assert_eq!((log_writer.recent[0].checkpoint, log_writer.recent.len()), (Some(first_wall_tick), blocks));
        }
    }
}
