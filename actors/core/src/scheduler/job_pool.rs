//! Starts a runtime's jobs on the executor, keeps track of them, and hands their outputs to the scheduler in a
//! repeatable order.

use enfilade_messages::id::ActorPath;

use crate::executor::{Executor, JobHandle, Precision, before};
use crate::faults::FetchFaults;
use crate::jobs::{JobRequest, JobSignal, JobSources, Wait};
use crate::kernel::{Envelope, Incarnation, Job};

/// What a job passes on to the actors: a message, or the reason why it panicked.
pub(super) enum JobOutput {
    Envelope(Envelope),
    Panicked(String),
}

pub(super) struct JobPool {
    sources: JobSources,
    /// The jobs, in the order that they were started. A cancelled job stays until it has ended.
    jobs: Vec<RunningJob>,
    /// In the test kit, this draws a delay of 0 to 2 wall ticks after each output, to vary the timing of loads.
    lag: Option<fastrand::Rng>,
    /// How long the scheduler waits for a signal from a local job before ticks go on without that job.
    max_silence_secs: f64,
}

struct RunningJob {
    owner: Incarnation,
    handle: Box<dyn JobHandle>,
    /// The number of waits in progress, indexed by [`Wait`].
    waits: [u32; 2],
    /// Whether the job has been silent for so long that it is treated as waiting for a server. A host's own `Files` or
    /// `Store` may be doing just that, without saying so.
    is_silent: bool,
    /// No signal is taken from the job before this wall tick.
    lags_until: u64,
}

impl JobPool {
    pub(super) fn new(sources: JobSources, lag: Option<fastrand::Rng>, max_silence_secs: f64) -> Self {
        Self { sources, jobs: Vec::new(), lag, max_silence_secs }
    }

    /// Has the executor start a job. Fails if it cannot.
    pub(super) fn start(
        &mut self,
        executor: &mut dyn Executor,
        owner: Incarnation,
        job: Job,
        fetch_faults: FetchFaults,
        tick: u64,
    ) -> std::io::Result<()> {
        let sources = self.sources.clone();
        let handle = executor.start_job(JobRequest { job, owner: owner.clone(), sources, fetch_faults, tick })?;
        self.jobs.push(RunningJob { owner, handle, waits: [0; 2], is_silent: false, lags_until: 0 });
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
        executor: &dyn Executor,
    ) -> Option<(Incarnation, JobOutput)> {
        let mut index = 0;
        while let Some(job) = self.jobs.get_mut(index) {
            let is_wanted = !job.owner.has_ended();
            let is_working_locally = job.waits == [0; 2] && !job.is_silent;
            let signal = if is_wanted && wall_tick < job.lags_until {
                None
            } else if is_wanted && wait_for_local_work && is_working_locally {
                let mut deadline = executor.deadline(self.max_silence_secs, Precision::Coarse);
                let signal = before(&mut deadline, job.handle.signal()).await;
                job.is_silent = signal.is_none();
                signal.flatten()
            } else {
                // A cancelled job is drained too, so that it cannot block on a full channel, and so that its end is
                // seen.
                job.handle.try_signal()
            };
            if signal.is_some() {
                job.is_silent = false;
            }
            // The index moves on only when this job has nothing more to give.
            let output = match signal {
                None => {
                    index += 1;
                    continue;
                }
                Some(JobSignal::BeganWait(wait)) => {
                    job.waits[wait as usize] += 1;
                    continue;
                }
                Some(JobSignal::EndedWait(wait)) => {
                    job.waits[wait as usize] -= 1;
                    continue;
                }
                Some(JobSignal::Finished) => {
                    self.jobs.remove(index).handle.join();
                    continue;
                }
                Some(JobSignal::Sent(envelope)) => JobOutput::Envelope(envelope),
                Some(JobSignal::Panicked(reason)) => JobOutput::Panicked(reason),
            };
            if is_wanted {
                job.lags_until = self.lag.as_mut().map_or(0, |random| wall_tick + random.u64(0..3));
                return Some((job.owner.clone(), output));
            }
        }
        None
    }

    /// Waits for every job to end, and discards their outputs. The jobs must have been cancelled first.
    pub(super) async fn join_all(&mut self) {
        while let Some(job) = self.jobs.last_mut() {
            // The job stays in the list during the wait, so that `abandon` finds it if this future is dropped.
            let has_ended = matches!(job.handle.signal().await, Some(JobSignal::Finished) | None);
            if has_ended && let Some(job) = self.jobs.pop() {
                job.handle.join();
            }
        }
    }

    /// Forgets the remaining jobs, and returns the owner and the thread's name of each that is still running.
    pub(super) fn abandon(&mut self) -> Vec<(ActorPath, String)> {
        self.jobs.drain(..).filter_map(|job| Some((job.owner.path, job.handle.abandon()?))).collect()
    }
}
