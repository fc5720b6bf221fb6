//! Enfilade's vocabulary: what is defined in files, what a host may ask, and what it is told.
//!
//! Everything here is plain data. This crate does no I/O, starts no thread and knows no other Enfilade crate.
//!
//! A space's frame is right-handed, +Y up, in metres. Angles are degrees: yaw 0 faces +Z, yaw 90 faces +X, and
//! positive pitch looks up.

pub mod atlas;
pub mod command;
pub mod company;
pub mod definition;
pub mod edit;
pub mod event;
pub mod fault;
pub mod furnishing;
pub mod geometry;
pub mod hyper;
pub mod id;
pub mod log;
pub mod model;
pub mod passage;
pub mod place;
pub mod problem;
#[doc(hidden)]
pub mod protocol;
pub mod realm;
pub mod settings;
pub mod snapshot;
pub mod splat;
pub mod supervision;
pub mod visitor;
pub mod vitals;
pub mod walkable;
pub mod wire;

pub use problem::{Code, Problem, Result};

/// How many ticks make a second of simulated time.
pub const TICKS_PER_SECOND: u32 = 60;

/// The length of a tick.
pub const TICK_SECS: f64 = 1.0 / TICKS_PER_SECOND as f64;

/// The whole number of ticks nearest to a duration; none for a negative one.
pub fn ticks_in(secs: f64) -> u64 {
    (secs * f64::from(TICKS_PER_SECOND)).round() as u64
}
