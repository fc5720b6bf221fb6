//! Records a run. The scheduler's [`Recorder`] gathers records into blocks, and passes each block to a [`Journal`],
//! which stores it outside the tick.

use std::path::PathBuf;

use enfilade_messages::id::ActorPath;
use enfilade_messages::log::Record;
use enfilade_messages::{Code, Problem, Result, TICKS_PER_SECOND};

use crate::executor::BoxFuture;
use crate::kernel::{DynLogic, address};

/// A block ends after this long, so a crash loses at most this much of the log, and a seek plays at most this far.
const BLOCK_WALL_TICKS: u64 = 5 * TICKS_PER_SECOND as u64;
/// A block also ends when its records take this much memory.
const BLOCK_BYTES: usize = 4 << 20;

/// Stores the blocks of a run's log. It keeps at least those of the last minute.
pub trait Journal: Send + Sync {
    /// Whether the whole run is being recorded to a file.
    fn keeps_whole_run(&self) -> bool;

    /// Whether the host wants reports of failures.
    fn keeps_reports(&self) -> bool;

    /// Begins to store a block that ends at this wall tick. With `next_checkpoint`, the next block is to begin with
    /// that checkpoint.
    fn add(&mut self, block: Block, wall_tick: u64, next_checkpoint: Option<ActorCopies>);

    /// Waits until the last block that was added has been stored.
    fn flush(&mut self) -> BoxFuture<'_, ()>;

    /// Forgets the blocks of the last minute.
    fn clear_last_minute(&mut self);

    /// Writes the last minute to `path` as a log of its own, which `end` completes.
    fn save_last_minute(&mut self, end: Record, path: PathBuf) -> BoxFuture<'_, Result<()>>;

    /// Saves the last minute as the report of a failure, and returns the file's path. Returns `None` if the host wants
    /// no reports.
    fn report(&mut self, wall_tick: u64, end: Record) -> BoxFuture<'_, Result<Option<PathBuf>>>;

    /// Completes the log. Fails if any of it could not be written.
    fn close(&mut self) -> BoxFuture<'_, Result<()>>;
}

/// A copy of every actor at one tick, from which a checkpoint is encoded.
pub struct ActorCopies {
    pub(crate) tick: u64,
    pub(crate) actors: Vec<(ActorPath, Box<dyn DynLogic>)>,
}

impl ActorCopies {
    /// Encodes the copies. That is slow, so a journal does it outside the tick.
    pub fn into_checkpoint(self) -> Record {
        let actors = self.actors.into_iter().map(|(actor, copy)| (actor, copy.encode())).collect();
        Record::Checkpoint { tick: self.tick, actors }
    }
}

/// The records of a few seconds.
#[derive(Default)]
pub struct Block {
    /// When the block began.
    pub wall_tick: u64,
    /// The records, in order.
    pub records: Vec<Record>,
    /// An estimate of the memory that the records take.
    bytes: usize,
}

/// Gathers records into blocks. At most one block is on its way to the journal, so a slow disk holds up the tick rather
/// than filling memory.
pub(crate) struct Recorder {
    journal: Option<Box<dyn Journal>>,
    /// The block that is being gathered.
    block: Block,
    /// The wall tick of the last checkpoint.
    checkpoint_wall_tick: u64,
    /// Whether records are being discarded. The next checkpoint ends a suspension, unless there is no journal.
    is_suspended: bool,
}

impl Recorder {
    /// Opens the log with a checkpoint of the root at tick 0.
    pub(crate) fn new(journal: Option<Box<dyn Journal>>, root: Box<dyn DynLogic>) -> Self {
        let copies = ActorCopies { tick: 0, actors: vec![(address::runtime().path, root)] };
        let block = Block { records: vec![copies.into_checkpoint()], ..Block::default() };
        Self { is_suspended: journal.is_none(), journal, block, checkpoint_wall_tick: 0 }
    }

    pub(crate) fn has_journal(&self) -> bool {
        self.journal.is_some()
    }

    /// Discards the last minute and stops recording, unless the run is recorded to a file. Returns whether recording is
    /// suspended.
    pub(crate) fn suspend(&mut self) -> bool {
        if let Some(journal) = &mut self.journal
            && !journal.keeps_whole_run()
            && !self.is_suspended
        {
            self.is_suspended = true;
            self.block = Block::default();
            journal.clear_last_minute();
        }
        self.is_suspended
    }

    pub(crate) fn is_suspended(&self) -> bool {
        self.is_suspended
    }

    pub(crate) fn add(&mut self, record: Record) {
        if self.is_suspended {
            return;
        }
        self.block.bytes += size_of::<Record>();
        if let Record::Turn(turn) = &record {
            self.block.bytes += turn.inbox.iter().map(|delivery| delivery.message.0.len()).sum::<usize>();
        }
        self.block.records.push(record);
    }

    pub(crate) fn is_full(&self, wall_tick: u64) -> bool {
        wall_tick - self.block.wall_tick >= BLOCK_WALL_TICKS || self.block.bytes >= BLOCK_BYTES
    }

    /// Whether the next block should begin now, with a checkpoint. A suspended recorder needs one in order to resume.
    pub(crate) fn wants_checkpoint(&self, wall_tick: u64) -> bool {
        self.is_suspended || self.is_full(wall_tick) || wall_tick - self.checkpoint_wall_tick >= BLOCK_WALL_TICKS
    }

    /// Ends the current block, after waiting for the one before to be written. With `copies`, the next block begins
    /// with a checkpoint of them.
    pub(crate) async fn end_block(&mut self, wall_tick: u64, copies: Option<ActorCopies>) {
        let Some(journal) = &mut self.journal else { return };
        journal.flush().await;
        if copies.is_some() {
            self.is_suspended = false;
            self.checkpoint_wall_tick = wall_tick;
        }
        let block = std::mem::replace(&mut self.block, Block { wall_tick, ..Block::default() });
        journal.add(block, wall_tick, copies);
    }

    /// Ends the current block, and returns the journal, which then has every record so far. Returns `None` if recording
    /// is suspended.
    async fn up_to_date_journal(&mut self, wall_tick: u64) -> Option<&mut Box<dyn Journal>> {
        if self.is_suspended {
            return None;
        }
        self.end_block(wall_tick, None).await;
        self.journal.as_mut()
    }

    /// Writes the last minute to `path` as a log of its own, which `end` completes.
    pub(crate) async fn save_last_minute(&mut self, wall_tick: u64, end: Record, path: PathBuf) -> Result<()> {
        let Some(journal) = self.up_to_date_journal(wall_tick).await else {
            let message = "a room of so many guests keeps no last minute; record it to a file instead";
            return Err(Problem::new(Code::Unwritable, message).in_file(path.display()));
        };
        journal.save_last_minute(end, path).await
    }

    /// Saves the last minute as the report of a failure, and returns the file's path. Returns `None` if the host wants
    /// no reports, or recording is suspended.
    pub(crate) async fn report(&mut self, wall_tick: u64, end: Record) -> Result<Option<PathBuf>> {
        if !self.journal.as_ref().is_some_and(|journal| journal.keeps_reports()) {
            return Ok(None);
        }
        let Some(journal) = self.up_to_date_journal(wall_tick).await else { return Ok(None) };
        journal.report(wall_tick, end).await
    }

    /// Completes the log with `end`. Fails if any of the log could not be written.
    pub(crate) async fn finish(&mut self, wall_tick: u64, end: Record) -> Result<()> {
        self.add(end);
        self.end_block(wall_tick, None).await;
        let Some(mut journal) = self.journal.take() else { return Ok(()) };
        journal.close().await
    }
}

impl Drop for Recorder {
    /// Passes on the last block, so that even a run that was not shut down can lose none of its log.
    fn drop(&mut self) {
        if let Some(journal) = self.journal.as_mut().filter(|journal| journal.keeps_whole_run()) {
            let wall_tick = self.block.wall_tick;
            journal.add(std::mem::take(&mut self.block), wall_tick, None);
        }
    }
}
