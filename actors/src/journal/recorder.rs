//! The journal actor, which writes blocks, and the conductor's end of it, which gathers them.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use ciborium::Value;
use enfilade_messages::log::{Header, Record};
use enfilade_messages::{Code, Problem, Result, TICKS_PER_SECOND};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::oneshot;

use super::file::{MAGIC, write_block};

/// A crash loses at most this much of the log.
const BLOCK_TICKS: u64 = 5 * TICKS_PER_SECOND as u64;
const BLOCK_RECORDS: usize = 4096;

type Block = (Vec<Record<Value>>, oneshot::Sender<io::Result<()>>);

/// Gathers records into blocks, and keeps at most one on its way to the disk.
pub(crate) struct Recorder {
    path: PathBuf,
    journal: ActorRef<Block>,
    block: Vec<Record<Value>>,
    block_start: u64,
    in_flight: Option<oneshot::Receiver<io::Result<()>>>,
    /// After a failure the run goes on unrecorded, and the failure is reported at its end.
    failure: Option<io::Error>,
}

impl Recorder {
    pub(crate) async fn start(path: PathBuf, header: &Header) -> Result<Self> {
        let begin = |mut file: File| file.write_all(MAGIC).and_then(|()| write_block(&mut file, header)).map(|()| file);
        let file = File::create(&path).and_then(begin).map_err(|error| unwritable(&error, &path))?;
        let (journal, _) = Actor::spawn(None, Journal, file).await.expect("the journal cannot fail to start");
        Ok(Self { path, journal, block: Vec::new(), block_start: 0, in_flight: None, failure: None })
    }

    pub(crate) fn add(&mut self, record: Record<Value>) {
        self.block.push(record);
    }

    /// Blocks end only between ticks, so a log that is cut short still ends in a consistent state.
    pub(crate) async fn end_tick(&mut self, tick: u64) {
        if tick - self.block_start >= BLOCK_TICKS || self.block.len() >= BLOCK_RECORDS {
            self.block_start = tick;
            self.flush().await;
        }
    }

    pub(crate) async fn finish(mut self, end: Record<Value>) -> Result<()> {
        self.add(end);
        self.flush().await;
        self.wait().await;
        self.failure.as_ref().map_or(Ok(()), |error| Err(unwritable(error, &self.path)))
    }

    async fn flush(&mut self) {
        self.wait().await;
        let block = std::mem::take(&mut self.block);
        if self.failure.is_none() {
            let (reply, written) = oneshot::channel();
            _ = self.journal.cast((block, reply));
            self.in_flight = Some(written);
        }
    }

    async fn wait(&mut self) {
        if let Some(written) = self.in_flight.take() {
            self.failure = written.await.unwrap_or_else(|_| Err(io::Error::other("the journal has stopped"))).err();
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        _ = self.journal.drain();
    }
}

fn unwritable(error: &io::Error, path: &std::path::Path) -> Problem {
    Problem::new(Code::Unwritable, format!("the log cannot be written: {error}")).in_file(path.display())
}

struct Journal;

impl Actor for Journal {
    type Msg = Block;
    type State = File;
    type Arguments = File;

    async fn pre_start(&self, _: ActorRef<Block>, file: File) -> Result<File, ActorProcessingErr> {
        Ok(file)
    }

    async fn handle(
        &self,
        _: ActorRef<Block>,
        (records, reply): Block,
        file: &mut File,
    ) -> Result<(), ActorProcessingErr> {
        let mut file = file.try_clone()?;
        _ = reply.send(tokio::task::spawn_blocking(move || write_block(&mut file, &records)).await?);
        Ok(())
    }
}
