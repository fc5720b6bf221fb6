//! Running a runtime to see whether it keeps its promises.

mod audit;
#[cfg(feature = "simulation")]
mod kit;

pub(crate) use audit::{Auditor, Evidence};
#[cfg(feature = "simulation")]
pub use kit::Simulation;
