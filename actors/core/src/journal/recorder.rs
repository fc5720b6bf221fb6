//! Records a run. The scheduler's [`Recorder`] gathers records into blocks, and passes each block to the journal actor,
//! which compresses and writes it outside the tick.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Header, LOG_FORMAT, Record, SIMULATION};
use enfilade_messages::{Code, Problem, Result, TICKS_PER_SECOND};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::log_writer::LogWriter;
use super::secrets::Secrets;
use crate::Options;
use crate::kernel::{DynLogic, address};

/// A block ends after this long, so a crash loses at most this much of the log, and a seek plays at most this far.
const BLOCK_WALL_TICKS: u64 = 5 * TICKS_PER_SECOND as u64;
/// A block also ends when its records take this much memory.
const BLOCK_BYTES: usize = 4 << 20;
/// For this long after a report is first written, a new report overwrites it, since the last minute covers both
/// failures.
const REPORT_WALL_TICKS: u64 = 30 * TICKS_PER_SECOND as u64;
/// How many reports a folder keeps.
const MAX_REPORTS: usize = 20;

/// A copy of every actor at one tick, from which a checkpoint is encoded.
pub(crate) struct ActorCopies {
    pub tick: u64,
    pub actors: Vec<(ActorPath, Box<dyn DynLogic>)>,
}

type WriterOperation = Box<dyn FnOnce(&mut LogWriter) -> io::Result<()> + Send>;

/// The journal actor's message: an operation to run on the log writer, and where to send its result.
struct JournalRequest {
    operation: WriterOperation,
    reply: oneshot::Sender<io::Result<()>>,
}

/// Gathers records into blocks. At most one block is on its way to the journal actor, so a slow disk holds up the tick
/// rather than filling memory.
pub(crate) struct Recorder {
    journal: ActorRef<JournalRequest>,
    task: JoinHandle<()>,
    /// The result of writing the last block that was sent.
    in_flight: Option<oneshot::Receiver<io::Result<()>>>,
    /// The block that is being gathered.
    block: Block,
    /// The wall tick of the last checkpoint.
    checkpoint_wall_tick: u64,
    /// Whether records are being discarded. The next checkpoint ends a suspension.
    is_suspended: bool,
    /// The file that the whole run is recorded to, if there is one.
    path: Option<PathBuf>,
    reports_folder: Option<PathBuf>,
    last_report: Option<SavedReport>,
}

/// A log of the last minute that was written because a failure escalated.
struct SavedReport {
    path: PathBuf,
    /// When the file was first written.
    wall_tick: u64,
}

#[derive(Default)]
struct Block {
    /// When the block began.
    wall_tick: u64,
    records: Vec<Record>,
    /// An estimate of the memory that the records take.
    bytes: usize,
}

impl Recorder {
    /// Starts the journal actor, and opens the log with a checkpoint of the root at tick 0.
    pub(crate) async fn start(options: &Options, root: Box<dyn DynLogic>) -> Result<Self> {
        let Options { rules, folder, record: path, reports, .. } = options;
        let root = (address::runtime().path, root);
        let header = Header { format: LOG_FORMAT, simulation: SIMULATION, rules: *rules, folder: folder.clone() };
        let log_writer =
            LogWriter::new(&header, path.as_deref()).map_err(|error| unwritable(&error, path.as_deref()))?;
        let (journal, task) = Actor::spawn(None, Journal, log_writer).await.expect("the journal cannot fail to start");
        let first_checkpoint = checkpoint(ActorCopies { tick: 0, actors: vec![root] });
        let block = Block { records: vec![first_checkpoint], ..Block::default() };
        let path = path.clone();
        let reports_folder = reports.clone();
        Ok(Self {
            journal,
            task,
            in_flight: None,
            block,
            checkpoint_wall_tick: 0,
            is_suspended: false,
            path,
            reports_folder,
            last_report: None,
        })
    }

    /// Discards the last minute and stops recording, unless the run is recorded to a file. Returns whether recording is
    /// suspended.
    pub(crate) fn suspend(&mut self) -> bool {
        if self.path.is_none() && !self.is_suspended {
            self.is_suspended = true;
            self.block = Block::default();
            drop(self.request(LogWriter::clear_last_minute));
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
        if let Some(written) = self.in_flight.take()
            && written.await.is_err()
        {
            tracing::error!("the journal has stopped, so nothing more is being recorded");
        }
        self.send_block(wall_tick, copies);
    }

    fn send_block(&mut self, wall_tick: u64, copies: Option<ActorCopies>) {
        if copies.is_some() {
            self.is_suspended = false;
            self.checkpoint_wall_tick = wall_tick;
        }
        let block = std::mem::replace(&mut self.block, Block { wall_tick, ..Block::default() });
        self.in_flight = Some(self.request(move |log_writer| {
            log_writer.add(block.records, block.wall_tick..wall_tick);
            // The checkpoint is encoded now, and not with its block, because the copies keep places from being freed.
            log_writer.next_checkpoint = copies.map(checkpoint);
            Ok(())
        }));
    }

    /// Queues an operation for the journal actor. It runs whether or not the returned receiver is kept.
    fn request(
        &self,
        operation: impl FnOnce(&mut LogWriter) -> io::Result<()> + Send + 'static,
    ) -> oneshot::Receiver<io::Result<()>> {
        let (reply, done) = oneshot::channel();
        _ = self.journal.cast(JournalRequest { operation: Box::new(operation), reply });
        done
    }

    /// Writes the last minute to `path` as a log of its own, which `end` completes.
    pub(crate) async fn save_last_minute(&mut self, wall_tick: u64, end: Record, path: PathBuf) -> Result<()> {
        if self.is_suspended {
            let message = "a room of so many guests keeps no last minute; record it to a file instead";
            return Err(Problem::new(Code::Unwritable, message).in_file(path.display()));
        }
        self.end_block(wall_tick, None).await;
        let destination = path.clone();
        let written = self.request(move |log_writer| log_writer.write_last_minute(&end, &destination));
        await_result(written, Some(&path)).await
    }

    /// Saves the last minute in the reports folder, and returns the file's path. Returns `None` if the host has named
    /// no folder, or recording is suspended.
    pub(crate) async fn report(&mut self, wall_tick: u64, end: Record) -> Result<Option<PathBuf>> {
        let Some(folder) = self.reports_folder.as_ref().filter(|_| !self.is_suspended) else { return Ok(None) };
        std::fs::create_dir_all(folder).map_err(|error| unwritable(&error, Some(folder)))?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let new_path = folder.join(format!("enfilade-{}-{:09}.log", now.as_secs(), now.subsec_nanos()));
        // A recent report is overwritten, so that a burst of failures leaves one file.
        self.last_report.take_if(|report| wall_tick - report.wall_tick > REPORT_WALL_TICKS);
        let path = self.last_report.get_or_insert(SavedReport { path: new_path, wall_tick }).path.clone();
        let folder = folder.clone();
        self.save_last_minute(wall_tick, end, path.clone()).await?;
        delete_old_reports(&folder);
        Ok(Some(path))
    }

    /// Completes the log with `end`, and stops the journal actor. Fails if any of the log could not be written.
    pub(crate) async fn finish(&mut self, wall_tick: u64, end: Record) -> Result<()> {
        self.add(end);
        self.end_block(wall_tick, None).await;
        let closed = await_result(self.request(LogWriter::close), self.path.as_deref()).await;
        self.journal.stop(None);
        _ = (&mut self.task).await;
        closed
    }
}

impl Drop for Recorder {
    /// Sends the last block. If the host's tokio runtime lasts a moment longer, even a run that was not shut down loses
    /// none of its log.
    fn drop(&mut self) {
        if self.path.is_some() {
            self.send_block(self.block.wall_tick, None);
        }
        _ = self.journal.drain();
    }
}

/// Deletes all but the latest reports. Files that have other names are left alone.
fn delete_old_reports(folder: &Path) {
    let dated = |path: PathBuf| {
        let stamp = path.file_name()?.to_str()?.strip_prefix("enfilade-")?.strip_suffix(".log")?;
        let (secs, nanos) = stamp.split_once('-')?;
        Some(((secs.parse::<u64>().ok()?, nanos.parse::<u32>().ok()?), path))
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let reports = BTreeMap::from_iter(entries.filter_map(|entry| dated(entry.path())));
    for path in reports.values().rev().skip(MAX_REPORTS) {
        _ = std::fs::remove_file(path);
        _ = std::fs::remove_file(Secrets::path_for(path));
    }
}

fn checkpoint(copies: ActorCopies) -> Record {
    let actors = copies.actors.into_iter().map(|(actor, copy)| (actor, copy.encode())).collect();
    Record::Checkpoint { tick: copies.tick, actors }
}

async fn await_result(done: oneshot::Receiver<io::Result<()>>, path: Option<&Path>) -> Result<()> {
    let result = done.await.unwrap_or_else(|_| Err(io::Error::other("the journal has stopped")));
    result.map_err(|error| unwritable(&error, path))
}

fn unwritable(error: &io::Error, path: Option<&Path>) -> Problem {
    let problem = Problem::new(Code::Unwritable, format!("the log cannot be written: {error}"));
    problem.in_file(path.unwrap_or(Path::new("")).display())
}

/// The actor that owns the [`LogWriter`]. It runs each request on a new thread, because tokio's blocking pool would
/// keep a thread alive after the runtime had gone.
struct Journal;

impl Actor for Journal {
    type Msg = JournalRequest;
    type State = Option<LogWriter>;
    type Arguments = LogWriter;

    async fn pre_start(
        &self,
        _: ActorRef<JournalRequest>,
        log_writer: LogWriter,
    ) -> Result<Self::State, ActorProcessingErr> {
        Ok(Some(log_writer))
    }

    async fn handle(
        &self,
        _: ActorRef<JournalRequest>,
        request: JournalRequest,
        state: &mut Self::State,
    ) -> Result<(), ActorProcessingErr> {
        let JournalRequest { operation, reply } = request;
        // The writer moves to the thread, and comes back when the thread is joined.
        let mut log_writer = state.take().ok_or("the log writer was lost")?;
        let (sender, done) = oneshot::channel();
        let thread = std::thread::Builder::new().name("enfilade-journal".to_owned()).spawn(move || {
            _ = sender.send(operation(&mut log_writer));
            log_writer
        })?;
        let result = done.await?;
        *state = thread.join().ok();
        _ = reply.send(result);
        Ok(())
    }
}
