//! The journal actor, which packs and keeps blocks, and the scheduler's end of it, which gathers them.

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

/// A crash loses at most this much of the log, and a seek has at most this far to play.
const BLOCK_WALL_TICKS: u64 = 5 * TICKS_PER_SECOND as u64;
const BLOCK_BYTES: usize = 4 << 20;
/// For so long after an escalation, the next replaces its report, since the last minute still has both.
const REPORT_WALL_TICKS: u64 = 30 * TICKS_PER_SECOND as u64;
/// How many reports a folder keeps.
const MAX_REPORTS: usize = 20;

/// A copy of every actor at some tick.
pub(crate) type ActorCopies = (u64, Vec<(ActorPath, Box<dyn DynLogic>)>);

type JournalRequest = (Box<dyn FnOnce(&mut LogWriter) -> io::Result<()> + Send>, oneshot::Sender<io::Result<()>>);

/// Gathers records into blocks, and keeps at most one on its way to the journal.
pub(crate) struct Recorder {
    journal: ActorRef<JournalRequest>,
    task: JoinHandle<()>,
    in_flight: Option<oneshot::Receiver<io::Result<()>>>,
    block: Block,
    checkpoint_wall_tick: u64,
    /// Whether nothing is being kept, until the next checkpoint.
    is_suspended: bool,
    path: Option<PathBuf>,
    reports: Option<PathBuf>,
    /// The last report, and the wall tick at which it was first written.
    report: Option<(PathBuf, u64)>,
}

#[derive(Default)]
struct Block {
    wall_tick: u64,
    records: Vec<Record>,
    /// Roughly.
    bytes: usize,
}

impl Recorder {
    pub(crate) async fn start(options: &Options, root: Box<dyn DynLogic>) -> Result<Self> {
        let Options { rules, folder, record: path, reports, .. } = options;
        let root = (address::runtime().path, root);
        let header = Header { format: LOG_FORMAT, simulation: SIMULATION, rules: *rules, folder: folder.clone() };
        let log_writer =
            LogWriter::new(&header, path.as_deref()).map_err(|error| unwritable(&error, path.as_deref()))?;
        let (journal, task) = Actor::spawn(None, Journal, log_writer).await.expect("the journal cannot fail to start");
        let block = Block { records: vec![checkpoint((0, vec![root]))], ..Block::default() };
        let path = path.clone();
        let reports = reports.clone();
        Ok(Self {
            journal,
            task,
            in_flight: None,
            block,
            checkpoint_wall_tick: 0,
            is_suspended: false,
            path,
            reports,
            report: None,
        })
    }

    /// Forgets the last minute and keeps no more, unless there is a file to write. Says whether it does.
    pub(crate) fn suspend(&mut self) -> bool {
        if self.path.is_none() && !std::mem::replace(&mut self.is_suspended, true) {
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

    pub(crate) fn wants_checkpoint(&self, wall_tick: u64) -> bool {
        self.is_suspended || self.is_full(wall_tick) || wall_tick - self.checkpoint_wall_tick >= BLOCK_WALL_TICKS
    }

    /// Ends a block, and begins the next: with a checkpoint, if there is a census.
    pub(crate) async fn end_block(&mut self, wall_tick: u64, actor_states: Option<ActorCopies>) {
        if let Some(written) = self.in_flight.take()
            && written.await.is_err()
        {
            tracing::error!("the journal has stopped, so nothing more is being recorded");
        }
        self.send_block(wall_tick, actor_states);
    }

    fn send_block(&mut self, wall_tick: u64, actor_states: Option<ActorCopies>) {
        self.is_suspended &= actor_states.is_none();
        self.checkpoint_wall_tick = if actor_states.is_some() { wall_tick } else { self.checkpoint_wall_tick };
        let Block { wall_tick: first_wall_tick, records, .. } =
            std::mem::replace(&mut self.block, Block { wall_tick, ..Block::default() });
        self.in_flight = Some(self.request(move |log_writer| {
            log_writer.add(records, first_wall_tick..wall_tick);
            // It is encoded at once, since the copies keep places from being freed.
            log_writer.next_checkpoint = actor_states.map(checkpoint);
            Ok(())
        }));
    }

    fn request(
        &self,
        operation: impl FnOnce(&mut LogWriter) -> io::Result<()> + Send + 'static,
    ) -> oneshot::Receiver<io::Result<()>> {
        let (reply, done) = oneshot::channel();
        _ = self.journal.cast((Box::new(operation), reply));
        done
    }

    pub(crate) async fn save_last_minute(&mut self, wall_tick: u64, end: Record, path: PathBuf) -> Result<()> {
        self.end_block(wall_tick, None).await;
        let name = path.clone();
        await_result(self.request(move |log_writer| log_writer.write_last_minute(&end, &path)), Some(&name)).await
    }

    /// Saves the last minute among the reports, if the host keeps any, and says where.
    pub(crate) async fn report(&mut self, wall_tick: u64, end: Record) -> Result<Option<PathBuf>> {
        let Some(folder) = self.reports.as_ref().filter(|_| !self.is_suspended) else { return Ok(None) };
        std::fs::create_dir_all(folder).map_err(|error| unwritable(&error, Some(folder)))?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let fresh = (folder.join(format!("enfilade-{}-{:09}.log", now.as_secs(), now.subsec_nanos())), wall_tick);
        self.report.take_if(|(_, since)| wall_tick - *since > REPORT_WALL_TICKS);
        let path = self.report.get_or_insert(fresh).0.clone();
        let folder = folder.clone();
        self.save_last_minute(wall_tick, end, path.clone()).await?;
        delete_old_reports(&folder);
        Ok(Some(path))
    }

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
    /// If the host's tokio lasts a moment longer, even a run that was not shut down loses none of its log.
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

fn checkpoint((tick, copies): ActorCopies) -> Record {
    Record::Checkpoint { tick, actors: copies.into_iter().map(|(actor, copy)| (actor, copy.encode())).collect() }
}

async fn await_result(done: oneshot::Receiver<io::Result<()>>, path: Option<&Path>) -> Result<()> {
    let result = done.await.unwrap_or_else(|_| Err(io::Error::other("the journal has stopped")));
    result.map_err(|error| unwritable(&error, path))
}

fn unwritable(error: &io::Error, path: Option<&Path>) -> Problem {
    let problem = Problem::new(Code::Unwritable, format!("the log cannot be written: {error}"));
    problem.in_file(path.unwrap_or(Path::new("")).display())
}

/// Does each chore on a thread that ends with it. tokio's blocking pool would keep one after the runtime had gone.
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
        (operation, reply): JournalRequest,
        state: &mut Self::State,
    ) -> Result<(), ActorProcessingErr> {
        let mut log_writer = state.take().ok_or("the archive was lost")?;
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
