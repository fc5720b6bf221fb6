//! Removes half-written files when the process is told to stop. Signals belong to the whole process, so the set of
//! those files is global.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use enfilade_messages::{Code, Problem, Result};

use crate::background_thread;

static PARTIAL_FILES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Locks the set of half-written files. A signal does not end the process while the guard is held.
pub(super) fn partial_files() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    PARTIAL_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files that are half written, and ends the process.
pub(super) fn exit(status: i32) -> ! {
    // The lock is never released, so no other thread can begin or rename a file after this.
    let partials = partial_files();
    for path in partials.iter() {
        _ = std::fs::remove_file(path);
    }
    std::process::exit(status)
}

/// From now on, Ctrl+C and SIGTERM [end the process](exit) with the status that a shell would give.
pub(crate) fn clean_up_on_signal() -> Result<()> {
    let tokio = tokio::runtime::Builder::new_current_thread().enable_io().build().map_err(uncatchable)?;
    let stop = {
        let _entered = tokio.enter();
        stop_signal()?
    };
    background_thread::spawn("signals", move || exit(tokio.block_on(stop))).map_err(uncatchable)
}

/// Catches Ctrl+C and SIGTERM from now on. The future gives 128 plus the number of the first to come.
pub(crate) fn stop_signal() -> Result<impl Future<Output = i32> + use<>> {
    const INTERRUPTED: i32 = 130;
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        const TERMINATED: i32 = 143;
        let mut terminate = signal(SignalKind::terminate()).map_err(uncatchable)?;
        let mut interrupt = signal(SignalKind::interrupt()).map_err(uncatchable)?;
        Ok(async move {
            tokio::select! {
                _ = terminate.recv() => TERMINATED,
                _ = interrupt.recv() => INTERRUPTED,
            }
        })
    }
    #[cfg(not(unix))]
    {
        let mut interrupt = tokio::signal::windows::ctrl_c().map_err(uncatchable)?;
        Ok(async move {
            interrupt.recv().await;
            INTERRUPTED
        })
    }
}

fn uncatchable(error: std::io::Error) -> Problem {
    Problem::new(Code::Crashed, format!("no signal can be caught: {error}"))
}
