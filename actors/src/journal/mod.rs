//! The message log: every turn of every actor, so that a run can be checked by running it again.

mod file;
mod recorder;
mod replay;

pub use file::LogReader;
pub(crate) use recorder::Recorder;
pub use replay::{Divergence, Replay, replay};
