//! Runs work that is too slow for a frame, and hands back its result.

use std::sync::mpsc::{Receiver, TryRecvError, channel};

use enfilade_messages::{Code, Problem, Result};

use crate::Platform;

/// At most one job, which the platform runs. The owner polls it with `finish` and never waits for it.
pub struct BackgroundTask<T>(Option<Receiver<Result<T>>>);

impl<T> Default for BackgroundTask<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> BackgroundTask<T> {
    /// Starts a job. If the platform refuses it, `finish` gives the reason.
    pub fn start(platform: &dyn Platform, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, result) = channel();
        let job_sender = sender.clone();
        if let Err(error) = platform.spawn(Box::new(move || _ = job_sender.send(Ok(work())))) {
            _ = sender.send(Err(Problem::new(Code::Crashed, format!("a background task cannot be started: {error}"))));
        }
        Self(Some(result))
    }

    /// Whether a job has been started, and `finish` has not yet seen it end.
    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    /// Takes the job's result if the job has ended. A job that panicked, or could not be started, gives an error.
    pub fn finish(&mut self) -> Option<Result<T>> {
        let result = poll_task(self.0.as_ref()?)?;
        self.0 = None;
        Some(result)
    }
}

/// Takes a result that a background task has sent, if there is one. A task that has gone without sending has panicked.
pub fn poll_task<T>(results: &Receiver<Result<T>>) -> Option<Result<T>> {
    match results.try_recv() {
        Ok(result) => Some(result),
        Err(TryRecvError::Empty) => None,
        Err(TryRecvError::Disconnected) => {
            let message = "a background task panicked; report it, with what was printed on standard error";
            Some(Err(Problem::new(Code::Crashed, message)))
        }
    }
}
