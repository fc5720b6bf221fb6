//! Keeps visitors' unlocks and last positions from one visit to the next.

mod keeper;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use enfilade_messages::Result;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;
pub(crate) use keeper::Keeper;
#[cfg(feature = "sqlite")]
pub use sqlite::SqliteStore;

/// Somewhere to keep progress. A world goes by the URL that it was opened with. Calls may block: a runtime makes them
/// one at a time, off its actors' threads.
pub trait Store: Send + Sync {
    /// A visitor's progress in a world; the default if they have none.
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved>;

    /// Adds to a visitor's unlocks and visits, which are never taken away, and moves their bookmark if there is one.
    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()>;
}

/// Keeps progress for as long as it lives.
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<BTreeMap<(String, VisitorId), Saved>>);

impl Store for MemoryStore {
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
        let records = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(records.get(&(world.to_owned(), visitor)).cloned().unwrap_or_default())
    }

    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        let mut records = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let record = records.entry((world.to_owned(), visitor)).or_default();
        record.unlocked.extend(saved.unlocked.iter().cloned());
        record.visited.extend(saved.visited.iter().cloned());
        record.bookmark = saved.bookmark.clone().or(record.bookmark.take());
        Ok(())
    }
}

/// Keeps nothing, so that every visit to a world is the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoStore;

impl Store for NoStore {
    fn recall(&self, _: &str, _: VisitorId) -> Result<Saved> {
        Ok(Saved::default())
    }

    fn keep(&self, _: &str, _: VisitorId, _: &Saved) -> Result<()> {
        Ok(())
    }
}
