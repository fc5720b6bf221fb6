//! Runs work that is too slow for the window's thread.

use std::thread::JoinHandle;

/// At most one job, on a thread of its own. The owner polls it with `finish` and never waits for it.
pub(super) struct BackgroundTask<T>(Option<JoinHandle<T>>);

impl<T> Default for BackgroundTask<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> BackgroundTask<T> {
    pub(super) fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(std::thread::Builder::new().name("enfilade-task".to_owned()).spawn(work).ok())
    }

    pub(super) fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Takes the job's result if the job has ended. A job that panicked gives none.
    pub(super) fn finish(&mut self) -> Option<T> {
        self.0.take_if(|thread| thread.is_finished())?.join().ok()
    }
}
