//! Decides which of one job's fetches an injected fault strikes, and truncates or corrupts the files that they return.

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use enfilade_assets::source::{Blob, ReadAt};
use enfilade_messages::fault::FaultKind;

use super::{FaultPlan, lock};

/// A corrupted file has one wrong byte in every run of this many, and all of the first run is wrong.
const GARBLED_RUN: u64 = 61;

#[derive(Clone)]
pub(crate) struct FetchFaults {
    plan: Arc<Mutex<FaultPlan>>,
    /// The fault that chaos has drawn for the job's first fetch, until it is used.
    drawn: Arc<Mutex<Option<FaultKind>>>,
    /// The URL of the first file that the job was given damaged, and the kind of damage.
    damaged: Arc<OnceLock<(String, FaultKind)>>,
}

impl FetchFaults {
    pub(super) fn new(plan: Arc<Mutex<FaultPlan>>, drawn: Option<FaultKind>) -> Self {
        Self { plan, drawn: Arc::new(Mutex::new(drawn)), damaged: Arc::default() }
    }

    /// The fault that strikes this attempt to fetch `url`, if any does. Once a file has been damaged the job will fail,
    /// so it uses up no more faults, and gets that file damaged in the same way again.
    pub(crate) fn strike(&self, url: &str) -> Option<FaultKind> {
        if let Some((damaged, how)) = self.damaged.get() {
            return (damaged == url).then_some(*how);
        }
        lock(&self.plan).fetch_fault(url).or_else(|| lock(&self.drawn).take())
    }

    /// Returns the file truncated to half its size, or corrupted.
    pub(crate) fn damage(&self, file: Blob, how: FaultKind) -> Blob {
        self.damaged.get_or_init(|| (file.name().to_owned(), how));
        match how {
            FaultKind::Truncate => Blob::new(file.name(), file.clone(), file.size() / 2),
            _ => Blob::new(file.name(), Garbled(file.clone()), file.size()),
        }
    }

    /// The URL of the first file that has been damaged.
    pub(crate) fn damaged(&self) -> Option<&str> {
        self.damaged.get().map(|(url, _)| url.as_str())
    }
}

/// A file that reads with some of its bytes inverted.
struct Garbled(Blob);

impl ReadAt for Garbled {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.read_at(offset, buffer)?;
        for (position, byte) in (offset..).zip(buffer) {
            if position < GARBLED_RUN || position.is_multiple_of(GARBLED_RUN) {
                *byte = !*byte;
            }
        }
        Ok(())
    }
}
