//! The jobs of one runtime.

use std::sync::Arc;
use std::thread::{JoinHandle, Thread};

use enfilade_assets::Library;
use enfilade_messages::id::ActorPath;

use super::deadline_timer::DeadlineTimer;
use super::incarnation::Incarnation;
use super::job::{Job, JobOutput, JobSignal, Wait, Work};
use crate::faults::FetchFaults;
use crate::{PlacePool, Store};

/// How far a job may get ahead of the actors.
const SIGNAL_LIMIT: usize = 4096;

pub(super) struct JobPool {
    library: Library,
    pool: Option<PlacePool>,
    store: Arc<dyn Store>,
    /// In order of starting. One whose owner has ended stays until its thread has.
    jobs: Vec<RunningJob>,
    /// In a simulation, what draws the ticks that work takes.
    lag: Option<fastrand::Rng>,
    /// For how long local work may be silent before ticks go on without it.
    max_silence_secs: f64,
}

struct RunningJob {
    owner: Incarnation,
    signals: flume::Receiver<JobSignal>,
    thread: JoinHandle<()>,
    /// How many of each [`Wait`] it is in.
    waits: [i32; 2],
    /// Whether it has been silent for so long that it counts as waiting for a server, as a host's source may be.
    is_silent: bool,
    /// The wall tick before which nothing more is taken from it.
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

    /// Fails if no thread can be had.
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

    /// Lets work take no more ticks, since no more will run.
    pub(super) fn disable_lag(&mut self) {
        self.lag = None;
        self.jobs.iter_mut().for_each(|job| job.lags_until = 0);
    }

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

    /// The next arrival for a living actor, if one has come or, when `wait_for_local_work`, if local work is still to send one.
    /// Then each job is heard out before the next, so that the order does not depend on which is quicker.
    pub(super) async fn next(
        &mut self,
        wait_for_local_work: bool,
        wall_tick: u64,
        deadline_timer: &DeadlineTimer,
    ) -> Option<(Incarnation, JobOutput)> {
        let mut index = 0;
        while let Some(job) = self.jobs.get_mut(index) {
            let is_wanted = !job.owner.has_ended();
            let signal = match is_wanted {
                true if wall_tick < job.lags_until => None,
                true if wait_for_local_work && job.waits == [0; 2] && !job.is_silent => tokio::select! {
                    biased;
                    signal = job.signals.recv_async() => signal.ok(),
                    () = deadline_timer.after(self.max_silence_secs) => {
                        job.is_silent = true;
                        None
                    }
                },
                _ => job.signals.try_recv().ok(),
            };
            job.is_silent &= signal.is_none();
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

    /// Waits for every job's thread to end, once its owner has.
    pub(super) async fn clear(&mut self) {
        while let Some(job) = self.jobs.last() {
            if let Ok(JobSignal::Finished) | Err(_) = job.signals.recv_async().await {
                _ = self.jobs.pop().map(|job| job.thread.join());
            }
        }
    }

    /// Gives up on the jobs that are left, and lists those that are still running.
    pub(super) fn abandon(&mut self) -> Vec<(ActorPath, Thread)> {
        let running = self.jobs.drain(..).filter(|job| !job.thread.is_finished());
        running.map(|job| (job.owner.path, job.thread.thread().clone())).collect()
    }
}
