//! Starts the threads on which the application does background work.

use std::io;

/// Runs `work` on a new thread that nobody joins. The name is shown by debuggers and in the message of a panic.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name(name.to_owned()).spawn(work).map(drop)
}
