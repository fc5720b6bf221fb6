//! The message log on disk.
//!
//! The core's blocks of records go from `journal_actor` through `log_writer` to `log_file`, in the format that `file`
//! defines. `log` reads them back, for the core to verify or play.

mod file;
mod journal_actor;
mod log;
mod log_file;
mod log_writer;
mod reports;
mod secrets;

pub(crate) use journal_actor::JournalHandle;
pub use log::Log;
