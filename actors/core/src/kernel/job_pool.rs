//! Starts the threads of a runtime's jobs, and hands their outputs to the scheduler in a repeatable order.

use std::sync::Arc;
use std::thread::{JoinHandle, Thread};

use enfilade_assets::Library;
use enfilade_messages::id::ActorPath;

use super::deadline_timer::DeadlineTimer;
use super::incarnation::Incarnation;
use super::job::{Job, JobOutput, JobSignal, Wait, Work};
use crate::faults::FetchFaults;
use crate::{PlacePool, Store};

/// How many signals may wait in a job's channel. A job that is further ahead of the actors blocks.
const SIGNAL_LIMIT: usize = 4096;

pub(super) struct JobPool {
    library: Library,
    pool: Option<PlacePool>,
    store: Arc<dyn Store>,
    /// The jobs, in the order that they were started. A cancelled job stays until its thread has ended.
    jobs: Vec<RunningJob>,
    /// In the test kit, this draws a delay of 0 to 2 wall ticks after each output, to vary the timing of loads.
    lag: Option<fastrand::Rng>,
    /// How long the scheduler waits for a signal from a local job before ticks go on without that job.
    max_silence_secs: f64,
}

struct RunningJob {
    owner: Incarnation,
    signals: flume::Receiver<JobSignal>,
    thread: JoinHandle<()>,
    /// The number of waits in progress, indexed by [`Wait`].
    waits: [i32; 2],
    /// Whether the job has been silent for so long that it is treated as waiting for a server. A host's own `Files` or
    /// `Store` may be doing just that, without saying so.
    is_silent: bool,
    /// No signal is taken from the job before this wall tick.
    lags_until: u64,
}

impl JobPool {
    pub(super) fn new(
        library: Library,
        pool: Option<PlacePool>,
        store: Arc<dyn Store>,
        lag: Option<fastrand::Rng>,
        max_silence_secs: f64,
    ) -> Self {
        Self { library, pool, store, jobs: Vec::new(), lag, max_silence_secs }
    }

    /// Starts a job on a new thread. Fails if the thread cannot be started.
    pub(super) fn spawn(
        &mut self,
        owner: Incarnation,
        work: Work,
        fetch_faults: FetchFaults,
        tick: u64,
    ) -> std::io::Result<()> {
        let (sender, signals) = flume::bounded(SIGNAL_LIMIT);
        let library = self.library.clone();
        let pool = self.pool.clone();
        let store = self.store.clone();
        let job = Job { library, pool, store, fetch_faults, owner: owner.clone(), signals: sender };
        let span = tracing::info_span!("job", actor = %owner.path, tick);
        let run = move || span.in_scope(|| job.run(work));
        let thread = std::thread::Builder::new().name("enfilade-job".to_owned()).spawn(run)?;
        self.jobs.push(RunningJob { owner, signals, thread, waits: [0; 2], is_silent: false, lags_until: 0 });
        Ok(())
    }

    /// Removes all simulated delays. This is for shutdown, when no more ticks will run to let them pass.
    pub(super) fn disable_lag(&mut self) {
        self.lag = None;
        for job in &mut self.jobs {
            job.lags_until = 0;
        }
    }

    /// The jobs that have not been cancelled.
    fn wanted(&self) -> impl Iterator<Item = &RunningJob> {
        self.jobs.iter().filter(|job| !job.owner.has_ended())
    }

    pub(super) fn is_idle(&self) -> bool {
        self.wanted().next().is_none()
    }

    /// Whether a job is waiting for a server.
    pub(super) fn is_on_network(&self) -> bool {
        self.wanted().any(|job| job.is_silent || job.waits[Wait::Network as usize] > 0)
    }

    /// Returns the next output of a job that has not been cancelled, with the job's owner.
    ///
    /// With `wait_for_local_work`, this waits on each job in turn until it ends, waits for a server, or stays silent
    /// for too long. So the order of outputs does not depend on which job is quicker. Otherwise this only takes what
    /// has come already.
    pub(super) async fn next(
        &mut self,
        wait_for_local_work: bool,
        wall_tick: u64,
        deadline_timer: &DeadlineTimer,
    ) -> Option<(Incarnation, JobOutput)> {
        let mut index = 0;
        while let Some(job) = self.jobs.get_mut(index) {
            let is_wanted = !job.owner.has_ended();
            let is_working_locally = job.waits == [0; 2] && !job.is_silent;
            let signal = if is_wanted && wall_tick < job.lags_until {
                None
            } else if is_wanted && wait_for_local_work && is_working_locally {
                tokio::select! {
                    biased;
                    signal = job.signals.recv_async() => signal.ok(),
                    () = deadline_timer.after(self.max_silence_secs) => {
                        job.is_silent = true;
                        None
                    }
                }
            } else {
                // A cancelled job is drained too, so that it cannot block on a full channel, and so that its end is
                // seen.
                job.signals.try_recv().ok()
            };
            if signal.is_some() {
                job.is_silent = false;
            }
            // The index moves on only when this job has nothing more to give.
            match signal {
                None => index += 1,
                Some(JobSignal::Output(output)) if is_wanted => {
                    job.lags_until = self.lag.as_mut().map_or(0, |random| wall_tick + random.u64(0..3));
                    return Some((job.owner.clone(), output));
                }
                Some(JobSignal::Output(_)) => {}
                Some(JobSignal::Waits(wait, change)) => job.waits[wait as usize] += change,
                Some(JobSignal::Finished) => _ = self.jobs.remove(index).thread.join(),
            }
        }
        None
    }

    /// Waits for every job's thread to end, and discards their outputs. The jobs must have been cancelled first.
    pub(super) async fn join_all(&mut self) {
        while let Some(job) = self.jobs.last() {
            // The job stays in the list during the wait, so that `abandon` finds it if this future is dropped.
            let has_ended = matches!(job.signals.recv_async().await, Ok(JobSignal::Finished) | Err(_));
            if has_ended && let Some(job) = self.jobs.pop() {
                _ = job.thread.join();
            }
        }
    }

    /// Forgets the remaining jobs, and returns the owner and the thread of each that is still running.
    pub(super) fn abandon(&mut self) -> Vec<(ActorPath, Thread)> {
        let running = self.jobs.drain(..).filter(|job| !job.thread.is_finished());
        running.map(|job| (job.owner.path, job.thread.thread().clone())).collect()
    }
}
