//! The journal actor, which compresses and writes a run's blocks outside the tick, and the scheduler's handle to it.

use std::io;
use std::path::{Path, PathBuf};

use enfilade_core::executor::BoxFuture;
use enfilade_core::journal::{ActorCopies, Block, Journal};
use enfilade_messages::log::{Header, LOG_FORMAT, Record, SIMULATION};
use enfilade_messages::{Code, Problem, Result};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::log_writer::LogWriter;
use super::reports::Reports;
use crate::Options;

type WriterOperation = Box<dyn FnOnce(&mut LogWriter) -> io::Result<()> + Send>;

/// The journal actor's message: an operation to run on the log writer, and where to send its result.
struct JournalRequest {
    operation: WriterOperation,
    reply: oneshot::Sender<io::Result<()>>,
}

/// The scheduler's handle to the journal actor.
pub(crate) struct JournalHandle {
    actor: ActorRef<JournalRequest>,
    task: JoinHandle<()>,
    /// The result of writing the last block that was sent.
    in_flight: Option<oneshot::Receiver<io::Result<()>>>,
    /// The file that the whole run is recorded to, if there is one.
    path: Option<PathBuf>,
    reports: Option<Reports>,
}

impl JournalHandle {
    /// Starts the journal actor, and creates the log's file if the run is to be recorded.
    pub(crate) async fn start(options: &Options) -> Result<Self> {
        let Options { rules, folder, record: path, reports, .. } = options;
        let header = Header { format: LOG_FORMAT, simulation: SIMULATION, rules: *rules, folder: folder.clone() };
        let signatures = options.library.files.folder_signatures().unwrap_or_default();
        let log_writer = LogWriter::new(&header, path.as_deref(), signatures)
            .map_err(|error| unwritable(&error, path.as_deref()))?;
        let (actor, task) =
            Actor::spawn(None, JournalActor, log_writer).await.expect("the journal cannot fail to start");
        Ok(Self { actor, task, in_flight: None, path: path.clone(), reports: reports.clone().map(Reports::new) })
    }

    /// Queues an operation for the journal actor. It runs whether or not the returned receiver is kept.
    fn request(
        &self,
        operation: impl FnOnce(&mut LogWriter) -> io::Result<()> + Send + 'static,
    ) -> oneshot::Receiver<io::Result<()>> {
        let (reply, done) = oneshot::channel();
        _ = self.actor.cast(JournalRequest { operation: Box::new(operation), reply });
        done
    }
}

impl Journal for JournalHandle {
    fn keeps_whole_run(&self) -> bool {
        self.path.is_some()
    }

    fn keeps_reports(&self) -> bool {
        self.reports.is_some()
    }

    fn add(&mut self, block: Block, wall_tick: u64, next_checkpoint: Option<ActorCopies>) {
        self.in_flight = Some(self.request(move |log_writer| {
            log_writer.add(block.records, block.wall_tick..wall_tick);
            // The checkpoint is encoded now, and not with its block, because the copies keep places from being freed.
            log_writer.next_checkpoint = next_checkpoint.map(ActorCopies::into_checkpoint);
            Ok(())
        }));
    }

    fn flush(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if let Some(written) = self.in_flight.take()
                && written.await.is_err()
            {
                tracing::error!("the journal has stopped, so nothing more is being recorded");
            }
        })
    }

    fn clear_last_minute(&mut self) {
        drop(self.request(LogWriter::clear_last_minute));
    }

    fn save_last_minute(&mut self, end: Record, path: PathBuf) -> BoxFuture<'_, Result<()>> {
        let destination = path.clone();
        let written = self.request(move |log_writer| log_writer.write_last_minute(&end, &destination));
        Box::pin(async move { await_result(written, Some(&path)).await })
    }

    fn report(&mut self, wall_tick: u64, end: Record) -> BoxFuture<'_, Result<Option<PathBuf>>> {
        Box::pin(async move {
            let Some(reports) = &mut self.reports else { return Ok(None) };
            let path = reports.next_path(wall_tick).map_err(|error| unwritable(&error, Some(&reports.folder)))?;
            self.save_last_minute(end, path.clone()).await?;
            if let Some(reports) = &self.reports {
                reports.delete_old();
            }
            Ok(Some(path))
        })
    }

    fn close(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            let closed = await_result(self.request(LogWriter::close), self.path.as_deref()).await;
            self.actor.stop(None);
            _ = (&mut self.task).await;
            closed
        })
    }
}

impl Drop for JournalHandle {
    /// The actor stops once it has written what it was sent, if the host's tokio runtime lasts that long.
    fn drop(&mut self) {
        _ = self.actor.drain();
    }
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
struct JournalActor;

impl Actor for JournalActor {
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
