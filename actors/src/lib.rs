//! Enfilade's runtime: supervised actors that load a world, move visitors through it, and publish snapshots.
//!
//! ```
//! use enfilade_actors::{Options, Runtime};
//! use enfilade_messages::command::Command;
//! use enfilade_messages::definition::Target;
//! use enfilade_messages::id::VisitorId;
//!
//! # #[tokio::main]
//! # async fn main() -> enfilade_messages::Result<()> {
//! let runtime = Runtime::start(Options::default()).await?;
//! runtime.link().send(Command::Join(VisitorId(0)));
//! runtime.open(Target::new("demo")).await?;
//! runtime.step().await?;
//! assert!(runtime.link().snapshot().visitor(VisitorId(0)).unwrap().current.grounded);
//! runtime.shut_down().await
//! # }
//! ```
//!
//! A host adds actors of its own through [`host`] and components through [`component`], and reads recordings with
//! [`Log`]. The `http` feature adds `Web`, which opens URLs; `lua` adds scripts; `sqlite` adds `SqliteStore`; `cluster`
//! adds `MongoStore`; `server` and `client` add the modules of those names, for shared worlds; and `simulation` adds
//! `Simulation`, the test kit.
//!
//! The simulation itself is in `enfilade-core`. This crate runs it on ractor, and adds threads, files and the network.
//! It knows nothing of wgpu, winit or egui, reads from the environment only the system's proxies, certificates and
//! temporary folder, and keeps nothing global but the default provider of
//! rustls.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

#[cfg(feature = "client")]
pub mod client;
mod clock;
mod journal;
mod runtime;
#[cfg(feature = "server")]
pub mod server;
#[cfg(feature = "simulation")]
mod simulation;
#[cfg(any(feature = "client", feature = "server"))]
mod socket;
mod store;
#[cfg(any(feature = "cluster", feature = "http"))]
mod tls;
#[cfg(feature = "http")]
mod web;

#[doc(inline)]
pub use enfilade_core::{
    Divergence, Events, Link, Navigator, NoStore, Options, Pace, PlacePool, Playback, Replay, Store, component, host,
    state_hash,
};
/// Reads a log that a runtime has recorded.
///
/// ```
/// use enfilade_actors::{Log, Options, Runtime};
///
/// # #[tokio::main]
/// # async fn main() -> enfilade_messages::Result<()> {
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("run.log");
/// let runtime = Runtime::start(Options::default().with_record(Some(path.clone()))).await?;
/// runtime.step().await?;
/// runtime.shut_down().await?;
///
/// assert!(Log::open(path)?.verify(&Options::default(), None)?.complete);
/// # Ok(())
/// # }
/// ```
#[doc(inline)]
pub use enfilade_log::Log;
pub use runtime::Runtime;
#[cfg(feature = "simulation")]
pub use simulation::Simulation;
#[cfg(feature = "cluster")]
pub use store::MongoStore;
#[cfg(feature = "sqlite")]
pub use store::SqliteStore;
pub use store::{EditLogOp, MemoryStore, Registry, unlocking};
#[cfg(feature = "http")]
pub use web::{Web, WebOptions};

#[doc(hidden)]
pub use {
    enfilade_core::{Role, journal::is_of_kind},
    store::{Contents, Fence, Portable, Term},
};
