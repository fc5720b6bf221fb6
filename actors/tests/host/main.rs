//! The runtime, as a host sees it.

mod chaos;
mod crashes;
mod embedding;
mod executors;
mod faults;
mod logs;
mod quarantine;
mod runtime;
mod stores;
mod supervision;
mod support;
mod worlds;
