//! Tools for testing a runtime: the auditor, which checks its invariants, and the deterministic test kit.

mod audit;
#[cfg(feature = "simulation")]
mod test_kit;

pub(crate) use audit::{AuditInput, Auditor};
#[cfg(feature = "simulation")]
pub use test_kit::Simulation;
