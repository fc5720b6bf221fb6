//! The threads that the CPU back end draws on.

use enfilade_messages::{Code, Problem, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A pool of the back end's own, so that a frame never waits behind a load. WebAssembly has no threads, and so no pool.
pub(crate) struct DrawingThreads(Option<ThreadPool>);

impl DrawingThreads {
    pub(super) fn start(count: usize) -> Result<Self> {
        if cfg!(target_family = "wasm") {
            return Ok(Self(None));
        }
        match ThreadPoolBuilder::new().num_threads(count).thread_name(|_| "enfilade-draw".to_owned()).build() {
            Ok(pool) => Ok(Self(Some(pool))),
            Err(error) => Err(Problem::new(Code::Graphics, format!("threads to draw with cannot be started: {error}"))),
        }
    }

    /// Runs `work`, whose parallel iterators use these threads.
    pub(super) fn install(&self, work: impl FnOnce() + Send) {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}
