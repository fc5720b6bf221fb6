//! Faults in the fetches of one job.

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use enfilade_assets::source::{Blob, ReadAt};
use enfilade_messages::fault::FaultKind;

use super::{FaultPlan, lock};

/// A corrupted file has one wrong byte in every run of so many, and all of the first run is wrong.
const GARBLED_RUN: u64 = 61;

#[derive(Clone)]
pub(crate) struct FetchFaults {
    plan: Arc<Mutex<FaultPlan>>,
    /// What chaos has drawn for the job's first fetch.
    drawn: Arc<Mutex<Option<FaultKind>>>,
    damaged: Arc<OnceLock<(String, FaultKind)>>,
}

impl FetchFaults {
    pub(super) fn new(plan: Arc<Mutex<FaultPlan>>, drawn: Option<FaultKind>) -> Self {
        Self { plan, drawn: Arc::new(Mutex::new(drawn)), damaged: Arc::default() }
    }

    /// How this attempt at `url` is spoilt, if it is. A job that is doomed already uses up no more faults.
    pub(crate) fn strike(&self, url: &str) -> Option<FaultKind> {
        if let Some((damaged, how)) = self.damaged.get() {
            return (damaged == url).then_some(*how);
        }
        lock(&self.plan).fetch_fault(url).or_else(|| lock(&self.drawn).take())
    }

    /// The file as it is after being truncated or corrupted.
    pub(crate) fn damage(&self, file: Blob, how: FaultKind) -> Blob {
        self.damaged.get_or_init(|| (file.name().to_owned(), how));
        match how {
            FaultKind::Truncate => Blob::new(file.name(), file.clone(), file.size() / 2),
            _ => Blob::new(file.name(), Garbled(file.clone()), file.size()),
        }
    }

    /// The first file that has been damaged.
    pub(crate) fn damaged(&self) -> Option<&str> {
        self.damaged.get().map(|(url, _)| url.as_str())
    }
}

struct Garbled(Blob);

impl ReadAt for Garbled {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read_at(offset, buffer)?;
        let hit = (offset..).zip(buffer).filter(|(at, _)| *at < GARBLED_RUN || at.is_multiple_of(GARBLED_RUN));
        hit.for_each(|(_, byte)| *byte = !*byte);
        Ok(())
    }
}
