//! Records a run's log in memory, in the format that `enfilade replay` reads.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use enfilade_core::executor::BoxFuture;
use enfilade_core::journal::{ActorCopies, Block, Journal};
use enfilade_log::{Secrets, file};
use enfilade_messages::log::{Header, LOG_FORMAT, Record, SIMULATION};
use enfilade_messages::settings::Rules;
use enfilade_messages::{Code, Problem, Result};

/// Recording stops at this size, and the log then replays as one that was cut short.
const MAX_BYTES: usize = 256 << 20;

/// Clones share the log.
#[derive(Clone)]
pub(super) struct Recording(Arc<Mutex<LogState>>);

struct LogState {
    /// The header, and the blocks so far.
    bytes: Vec<u8>,
    /// A copy of the log with its last record, until it is taken.
    completed: Vec<u8>,
    /// The checkpoint that the next block is to begin with.
    next_checkpoint: Option<Record>,
    secrets: Secrets,
    has_stopped: bool,
}

impl Recording {
    pub(super) fn start(rules: Rules) -> Option<Self> {
        let bytes = file::head(&Header { format: LOG_FORMAT, simulation: SIMULATION, rules, folder: None }).ok()?;
        let state = LogState {
            bytes,
            completed: Vec::new(),
            next_checkpoint: None,
            secrets: Secrets::default(),
            has_stopped: false,
        };
        Some(Self(Arc::new(Mutex::new(state))))
    }

    fn lock(&self) -> MutexGuard<'_, LogState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn journal(&self) -> Box<dyn Journal> {
        Box::new(self.clone())
    }

    /// The log that the last call of [`Journal::save_last_minute`] has completed.
    pub(super) fn take_log(&self) -> Vec<u8> {
        std::mem::take(&mut self.lock().completed)
    }
}

impl Journal for Recording {
    fn keeps_whole_run(&self) -> bool {
        true
    }

    fn keeps_reports(&self) -> bool {
        false
    }

    fn add(&mut self, block: Block, _: u64, next_checkpoint: Option<ActorCopies>) {
        let mut state = self.lock();
        if state.has_stopped {
            return;
        }
        let mut records = block.records;
        records.splice(..0, state.next_checkpoint.take());
        for record in &mut records {
            state.secrets.withhold(record);
        }
        match file::block(&records) {
            Ok(bytes) if state.bytes.len() + bytes.len() <= MAX_BYTES => state.bytes.extend(bytes),
            _ => state.has_stopped = true,
        }
        state.next_checkpoint = next_checkpoint.map(ActorCopies::into_checkpoint);
    }

    fn flush(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn clear_last_minute(&mut self) {}

    /// Completes a copy of the whole log so far, and goes on recording.
    fn save_last_minute(&mut self, end: Record, _: PathBuf) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let end = file::block(&[end]).map_err(|error| Problem::new(Code::Unwritable, error.to_string()))?;
            let mut state = self.lock();
            let end = if state.has_stopped { &[] } else { end.as_slice() };
            state.completed = [state.bytes.as_slice(), end].concat();
            Ok(())
        })
    }

    fn report(&mut self, _: u64, _: Record) -> BoxFuture<'_, Result<Option<PathBuf>>> {
        Box::pin(async { Ok(None) })
    }

    fn close(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }
}
