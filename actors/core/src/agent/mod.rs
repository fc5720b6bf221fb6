//! The scripted agent, which moves a visitor by the [`Step`]s of a script and reports how each ended.
//!
//! An [`Agent`] runs on any [`Driver`], which steps a runtime and does all I/O. Its methods are `async` so that a
//! browser can yield between ticks. They need no particular executor, and with a driver that blocks they never wait.

mod driver;
mod objects;
mod report;
mod screenshot;
mod script;
mod shared_world;
mod stepper;
mod steps;
mod summary;
mod walking;

pub use driver::{Driver, Session, TimedActs};
pub use objects::{ObjectReport, object_reports};
pub use report::{Outcome, StepReport};
pub use screenshot::{MAX_SIDE, Screenshot, check_picture_names};
pub use script::Step;
pub use shared_world::VisiblePeer;
pub use stepper::Stepper;
pub use steps::Agent;
pub use summary::summary;
