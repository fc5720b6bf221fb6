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
//! This crate knows nothing of wgpu, winit or egui, reads no environment, and keeps nothing global.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod behaviours;
#[cfg(feature = "client")]
pub mod client;
pub mod component;
mod faults;
pub mod host;
mod journal;
mod kernel;
mod ledger;
mod physics;
mod publisher;
mod runtime;
#[cfg(feature = "server")]
pub mod server;
mod simulation;
#[cfg(any(feature = "client", feature = "server"))]
mod socket;
mod space;
mod store;
mod streamer;
#[cfg(any(feature = "cluster", feature = "http"))]
mod tls;
mod transitions;
#[cfg(feature = "http")]
mod web;
mod world;

pub use journal::{Divergence, Log, Playback, Replay};
pub use physics::Navigator;
pub use publisher::state_hash;
pub use runtime::{Events, Link, Options, Pace, Runtime};
#[cfg(feature = "simulation")]
pub use simulation::Simulation;
pub use space::PlacePool;
#[cfg(feature = "cluster")]
pub use store::MongoStore;
#[cfg(feature = "sqlite")]
pub use store::SqliteStore;
pub use store::{EditLogOp, MemoryStore, NoStore, Registry, Store, unlocking};
#[cfg(feature = "http")]
pub use web::{Web, WebOptions};

#[doc(hidden)]
pub use self::{
    journal::is_of_kind,
    runtime::Role,
    store::{Contents, Fence, Portable, Term},
};

/// The body of an `async fn` is compiled in each crate that awaits it, with all that it spawns. The large ones are
/// returned as this instead, so that they are compiled once, here.
type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
