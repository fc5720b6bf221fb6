//! Running a runtime to see whether it keeps its promises.

mod audit;
#[cfg(feature = "simulation")]
mod test_kit;

pub(crate) use audit::{AuditInput, Auditor};
#[cfg(feature = "simulation")]
pub use test_kit::Simulation;
