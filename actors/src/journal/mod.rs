//! Writes the message log to disk.
//!
//! The core's blocks of records go from `journal_actor` through `log_writer` to `log_file`. The crate `enfilade-log`
//! defines the format, and reads it back.

mod journal_actor;
mod log_file;
mod log_writer;
mod reports;

pub(crate) use journal_actor::JournalHandle;
