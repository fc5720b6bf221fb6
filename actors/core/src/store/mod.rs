//! The [`Store`] trait, through which visitors' unlocks and last positions are kept. Two simple stores are here too:
//! the default one, in memory, and [`NoStore`], which keeps nothing.

mod store_actor;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use enfilade_messages::Result;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;
pub(crate) use store_actor::StoreActor;

/// Somewhere to keep progress. A world goes by the URL that it was opened with, or on a server by the name of its room.
/// Calls may block: they are made in jobs, outside the tick.
///
/// ```
/// # use enfilade_core as enfilade_actors;
/// use enfilade_actors::{Options, Store};
/// use enfilade_messages::{Result, id::VisitorId, passage::Saved};
///
/// /// Keeps what visitors unlock, and starts each at the spawn every time.
/// struct Kiosk<S>(S);
///
/// impl<S: Store> Store for Kiosk<S> {
///     fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
///         let mut saved = self.0.recall(world, visitor)?;
///         saved.bookmark = None;
///         Ok(saved)
///     }
///
///     fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
///         self.0.keep(world, visitor, saved)
///     }
/// }
///
/// # let database = enfilade_core::NoStore;
/// let options = Options::default().with_store(Some(std::sync::Arc::new(Kiosk(database))));
/// ```
pub trait Store: Send + Sync {
    /// A visitor's progress in a world; the default if they have none.
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved>;

    /// Adds to a visitor's unlocks and visits, which are never taken away, and moves their bookmark if there is one.
    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()>;

    /// Does [`keep`](Self::keep) for many records. A store that can write them faster together should override it.
    fn keep_all(&self, records: &[(&str, VisitorId, &Saved)]) -> Result<()> {
        records.iter().try_for_each(|&(world, visitor, saved)| self.keep(world, visitor, saved))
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

/// The store of a runtime that is given none. It keeps progress in memory, by world and visitor.
#[derive(Default)]
pub(crate) struct DefaultStore(Mutex<BTreeMap<(String, VisitorId), Saved>>);

impl Store for DefaultStore {
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
        let progress = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(progress.get(&(world.to_owned(), visitor)).cloned().unwrap_or_default())
    }

    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        let mut progress = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = progress.entry((world.to_owned(), visitor)).or_default();
        *kept = kept.merged_with(saved);
        Ok(())
    }
}
