//! The data types that Enfilade's crates share: file definitions, the commands that a host sends, and the events and
//! snapshots that it receives.
//!
//! This crate does no I/O, starts no thread and knows no other Enfilade crate. Its types are plain data, except that a
//! [`Form::Screen`](furnishing::Form::Screen) holds a live video source that another crate implements.
//!
//! A space's frame is right-handed, +Y up, in metres. Angles are degrees: yaw 0 faces +Z, yaw 90 faces +X, and
//! positive pitch looks up.
//!
//! Types that will grow are `#[non_exhaustive]`. Start from a default, and set what you need:
//!
//! ```
//! use enfilade_messages::settings::{Body, Rules};
//! use enfilade_messages::Code;
//!
//! let robot = Body::default().with_height(0.6).with_eye_height(0.5).with_step_height(0.05);
//! assert_eq!(Rules::default().with_visitor(robot).validate(), Ok(()));
//!
//! let problem = Rules::default().with_visitor(robot.with_speed(-1.0)).validate().unwrap_err();
//! assert_eq!((problem.code, problem.path.as_str()), (Code::Setting, "visitor.speed"));
//! ```
//!
//! In every Enfilade crate, what these docs show keeps working in later releases. What is `#[doc(hidden)]` is there for the
//! other crates, and may change in any.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

pub mod atlas;
pub mod command;
pub mod company;
pub mod definition;
#[doc(hidden)]
pub mod detection;
pub mod edit;
pub mod event;
pub mod fault;
#[doc(alias = "objects")]
pub mod furnishing;
pub mod geometry;
pub mod hyper;
pub mod id;
#[doc(hidden)]
pub mod log;
#[doc(hidden)]
pub mod maths;
pub mod model;
pub mod passage;
pub mod place;
pub mod problem;
#[doc(hidden)]
pub mod protocol;
pub mod realm;
pub mod settings;
pub mod snapshot;
#[doc(hidden)]
pub mod splat;
pub mod supervision;
#[cfg(feature = "transfer")]
#[doc(hidden)]
pub mod transfer;
pub mod visitor;
pub mod vitals;
#[doc(hidden)]
pub mod walkable;
#[doc(hidden)]
pub mod wire;

/// The vectors and matrices that this API is written in.
pub use glam;
#[doc(hidden)]
pub use problem::without_secrets;
pub use problem::{Code, Problem, Result};

/// How many ticks make a second of simulated time.
pub const TICKS_PER_SECOND: u32 = 60;

/// The length of a tick, in seconds.
pub const TICK_SECS: f64 = 1.0 / TICKS_PER_SECOND as f64;

/// The whole number of ticks nearest to a duration, or 0 for a negative duration.
pub fn ticks_in(secs: f64) -> u64 {
    (secs * f64::from(TICKS_PER_SECOND)).round() as u64
}
