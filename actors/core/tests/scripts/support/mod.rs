//! What the tests of scripts share. Their worlds, and the readers of a run's report, are those of the product's tests.

mod folder;
#[path = "../../../../../tests/support/furnishing.rs"]
pub mod furnishing;
#[path = "../../../../../tests/support/hyperspace.rs"]
pub mod hyperspace;
#[path = "../../../../../tests/support/plan.rs"]
pub mod plan;
#[path = "../../../../../tests/support/report.rs"]
mod report;
mod run;

pub use folder::Folder;
pub use report::{events, outcomes, stops, vector};
pub use run::strict;
