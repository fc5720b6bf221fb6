//! Enfilade's simulation: the actors, and the scheduler that runs and supervises them.
//!
//! This crate starts no thread, opens no file or socket, and needs no async runtime. It reads no clock either, except
//! for the time limit on Lua scripts. An executor decides where actors' turns and slow jobs run.
//! [`InlineRuntime`] runs them all on the calling thread, and so works wherever Rust does:
//!
//! ```
//! use enfilade_core::{InlineRuntime, Options};
//! use enfilade_messages::command::Command;
//! use enfilade_messages::definition::Target;
//! use enfilade_messages::id::VisitorId;
//!
//! let mut runtime = InlineRuntime::start(Options::default())?;
//! runtime.link().send(Command::Join(VisitorId(0)));
//! runtime.open(Target::new("demo"))?;
//! runtime.step()?;
//! assert!(runtime.link().snapshot().visitor(VisitorId(0)).unwrap().current.grounded);
//! runtime.shut_down()?;
//! # Ok::<(), enfilade_messages::Problem>(())
//! ```
//!
//! Most hosts want `enfilade-actors` instead. Its `Runtime` runs the same actors in parallel on ractor, loads in the
//! background, notices hangs and keeps a log.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

pub mod agent;
mod audit;
mod behaviours;
pub mod client;
pub mod component;
#[doc(hidden)]
pub mod executor;
mod faults;
pub mod host;
mod jobs;
#[doc(hidden)]
pub mod journal;
mod kernel;
mod ledger;
mod loading;
mod options;
mod physics;
mod physics_actor;
mod publisher;
mod role;
mod route_follower;
mod runtime;
#[cfg(test)]
mod scenario;
mod scheduler;
mod space;
mod store;
mod streamer;
mod transitions;
mod world;

pub use journal::{Divergence, Playback, Replay};
pub use loading::PlacePool;
pub use options::{Options, Pace};
pub use physics::Navigator;
pub use publisher::state_hash;
pub use route_follower::RouteFollower;
pub use runtime::{Events, InlineRuntime, Link};
pub use store::{NoStore, Store};

#[doc(hidden)]
pub use self::{
    ledger::guest::MAX_CLIENT_INPUTS,
    role::Role,
    runtime::{LedgerInput, OpenRequest, Output, stopped},
    scheduler::Scheduler,
};
