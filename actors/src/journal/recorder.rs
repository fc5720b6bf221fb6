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
const BLOCK_BEATS: u64 = 5 * TICKS_PER_SECOND as u64;
const BLOCK_BYTES: usize = 4 << 20;
/// For so long after an escalation, the next replaces its report, since the last minute still has both.
const REPORT_BEATS: u64 = 30 * TICKS_PER_SECOND as u64;
/// How many reports a folder keeps.
const MAX_REPORTS: usize = 20;

/// A copy of every actor at some tick.
pub(crate) type ActorStates = (u64, Vec<(ActorPath, Box<dyn DynLogic>)>);

type RecorderOp = (Box<dyn FnOnce(&mut LogWriter) -> io::Result<()> + Send>, oneshot::Sender<io::Result<()>>);

/// Gathers records into blocks, and keeps at most one on its way to the journal.
pub(crate) struct Recorder {
    journal: ActorRef<RecorderOp>,
    task: JoinHandle<()>,
    in_flight: Option<oneshot::Receiver<io::Result<()>>>,
    block: Block,
    checkpoint_beat: u64,
    /// Whether nothing is being kept, until the next checkpoint.
    is_resting: bool,
    path: Option<PathBuf>,
    reports: Option<PathBuf>,
    /// The last report, and the beat at which it was first written.
    report: Option<(PathBuf, u64)>,
}

#[derive(Default)]
struct Block {
    beat: u64,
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
            checkpoint_beat: 0,
            is_resting: false,
            path,
            reports,
            report: None,
        })
    }

    /// Forgets the last minute and keeps no more, unless there is a file to write. Says whether it does.
    pub(crate) fn rest(&mut self) -> bool {
        if self.path.is_none() && !std::mem::replace(&mut self.is_resting, true) {
            self.block = Block::default();
            drop(self.ask(LogWriter::forget));
        }
        self.is_resting
    }

    pub(crate) fn is_resting(&self) -> bool {
        self.is_resting
    }

    pub(crate) fn add(&mut self, record: Record) {
        if self.is_resting {
            return;
        }
        self.block.bytes += size_of::<Record>();
        if let Record::Turn(turn) = &record {
            self.block.bytes += turn.inbox.iter().map(|delivery| delivery.message.0.len()).sum::<usize>();
        }
        self.block.records.push(record);
    }

    pub(crate) fn is_full(&self, beat: u64) -> bool {
        beat - self.block.beat >= BLOCK_BEATS || self.block.bytes >= BLOCK_BYTES
    }

    pub(crate) fn wants_checkpoint(&self, beat: u64) -> bool {
        self.is_resting || self.is_full(beat) || beat - self.checkpoint_beat >= BLOCK_BEATS
    }

    /// Ends a block, and begins the next: with a checkpoint, if there is a census.
    pub(crate) async fn cut(&mut self, beat: u64, actor_states: Option<ActorStates>) {
        if let Some(written) = self.in_flight.take()
            && written.await.is_err()
        {
            tracing::error!("the journal has stopped, so nothing more is being recorded");
        }
        self.send_block(beat, actor_states);
    }

    fn send_block(&mut self, beat: u64, actor_states: Option<ActorStates>) {
        self.is_resting &= actor_states.is_none();
        self.checkpoint_beat = if actor_states.is_some() { beat } else { self.checkpoint_beat };
        let Block { beat: first_beat, records, .. } =
            std::mem::replace(&mut self.block, Block { beat, ..Block::default() });
        self.in_flight = Some(self.ask(move |log_writer| {
            log_writer.add(records, first_beat..beat);
            // It is encoded at once, since the copies keep places from being freed.
            log_writer.opening = actor_states.map(checkpoint);
            Ok(())
        }));
    }

    fn ask(
        &self,
        recorder_op: impl FnOnce(&mut LogWriter) -> io::Result<()> + Send + 'static,
    ) -> oneshot::Receiver<io::Result<()>> {
        let (reply, done) = oneshot::channel();
        _ = self.journal.cast((Box::new(recorder_op), reply));
        done
    }

    pub(crate) async fn save_last_minute(&mut self, beat: u64, end: Record, path: PathBuf) -> Result<()> {
        self.cut(beat, None).await;
        let name = path.clone();
        outcome(self.ask(move |log_writer| log_writer.excerpt(&end, &path)), Some(&name)).await
    }

    /// Saves the last minute among the reports, if the host keeps any, and says where.
    pub(crate) async fn report(&mut self, beat: u64, end: Record) -> Result<Option<PathBuf>> {
        let Some(folder) = self.reports.as_ref().filter(|_| !self.is_resting) else { return Ok(None) };
        std::fs::create_dir_all(folder).map_err(|error| unwritable(&error, Some(folder)))?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let fresh = (folder.join(format!("enfilade-{}-{:09}.log", now.as_secs(), now.subsec_nanos())), beat);
        self.report.take_if(|(_, since)| beat - *since > REPORT_BEATS);
        let path = self.report.get_or_insert(fresh).0.clone();
        let folder = folder.clone();
        self.save_last_minute(beat, end, path.clone()).await?;
        delete_old_reports(&folder);
        Ok(Some(path))
    }

    pub(crate) async fn finish(&mut self, beat: u64, end: Record) -> Result<()> {
        self.add(end);
        self.cut(beat, None).await;
        let closed = outcome(self.ask(LogWriter::close), self.path.as_deref()).await;
        self.journal.stop(None);
        _ = (&mut self.task).await;
        closed
    }
}

impl Drop for Recorder {
    /// If the host's tokio lasts a moment longer, even a run that was not shut down loses none of its log.
    fn drop(&mut self) {
        if self.path.is_some() {
            self.send_block(self.block.beat, None);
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

fn checkpoint((tick, copies): ActorStates) -> Record {
    Record::Checkpoint { tick, actors: copies.into_iter().map(|(actor, copy)| (actor, copy.encode())).collect() }
}

async fn outcome(done: oneshot::Receiver<io::Result<()>>, path: Option<&Path>) -> Result<()> {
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
    type Msg = RecorderOp;
    type State = Option<LogWriter>;
    type Arguments = LogWriter;

    async fn pre_start(
        &self,
        _: ActorRef<RecorderOp>,
        log_writer: LogWriter,
    ) -> Result<Self::State, ActorProcessingErr> {
        Ok(Some(log_writer))
    }

    async fn handle(
        &self,
        _: ActorRef<RecorderOp>,
        (recorder_op, reply): RecorderOp,
        state: &mut Self::State,
    ) -> Result<(), ActorProcessingErr> {
        let mut log_writer = state.take().ok_or("the archive was lost")?;
        let (sender, done) = oneshot::channel();
        let thread = std::thread::Builder::new().name("enfilade-journal".to_owned()).spawn(move || {
            _ = sender.send(recorder_op(&mut log_writer));
            log_writer
        })?;
        let result = done.await?;
        *state = thread.join().ok();
        _ = reply.send(result);
        Ok(())
    }
}
