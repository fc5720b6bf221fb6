//! The actors that load a world's file, a place, a streamed piece or an asset, and the cache of loaded places. Whoever
//! needs something loaded starts a [`Watchdog`], which starts a [`Loader`] for each attempt.

mod loader;
mod pool;
mod watchdog;

pub(crate) use loader::Loader;
pub use pool::PlacePool;
pub(crate) use watchdog::Watchdog;
