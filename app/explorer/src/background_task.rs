//! Runs work that is too slow for a frame, and hands back its result.

use std::sync::mpsc::{Receiver, TryRecvError, channel};

use crate::Platform;

/// At most one job, which the platform runs. The owner polls it with `finish` and never waits for it.
pub struct BackgroundTask<T>(Option<Receiver<T>>);

impl<T> Default for BackgroundTask<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> BackgroundTask<T> {
    /// Starts a job. If the platform refuses it, the task is not running.
    pub fn start(platform: &dyn Platform, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, result) = channel();
        let started = platform.spawn(Box::new(move || _ = sender.send(work())));
        Self(started.is_ok().then_some(result))
    }

    /// Whether a job has been started, and `finish` has not yet seen it end.
    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Takes the job's result if the job has ended. A job that panicked gives none.
    pub fn finish(&mut self) -> Option<T> {
        match self.0.as_ref()?.try_recv() {
            Err(TryRecvError::Empty) => None,
            result => {
                self.0 = None;
                result.ok()
            }
        }
    }
}
