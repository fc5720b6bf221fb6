//! The scheduler's public methods, with which a runtime runs a tick, carries out commands without one, saves the last
//! minute or shuts down.
//!
//! Their futures are boxed, because the body of an `async fn` would be compiled again in each crate that awaits it.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use enfilade_messages::Result;
use enfilade_messages::fault::Fault;

use super::Scheduler;
use crate::Role;
use crate::executor::BoxFuture;

impl Scheduler {
    /// Carries out the host's inputs, waits for the local work that they start, and publishes. No tick runs.
    pub fn settle(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            self.admit_inputs(true).await;
            self.publish().await
        })
    }

    /// The first half of a stepped tick, which carries out the host's inputs and waits for local work.
    pub fn begin_step(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(self.admit_inputs(true))
    }

    /// Whether anything is waiting for a server. If so, a stepped clock must keep to real time before it ends the
    /// step, or its timeouts would expire before the server could answer.
    pub fn waits_for_network(&self) -> bool {
        self.role == Role::Client || !self.real_time_holds.is_empty() || self.job_pool.is_on_network()
    }

    /// The second half of a stepped tick, which runs the tick and publishes.
    pub fn end_step(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            self.run_tick().await;
            // A space that was restarted in this tick may need a job to build its colliders before it can finish the
            // tick.
            self.collect_job_outputs(true).await;
            self.publish().await
        })
    }

    /// One tick of a real-time clock, which waits for no job. While the clock is paused, only timers advance.
    pub fn tick_in_real_time(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            self.admit_inputs(false).await;
            if self.channels.shared_status.is_paused.load(Ordering::Relaxed) {
                self.run_wall_tick().await;
            } else {
                self.run_tick().await;
            }
            self.publish().await
        })
    }

    /// The faults that have not struck anything yet.
    pub fn unfired_faults(&self) -> Vec<Fault> {
        self.fault_injector.unfired()
    }

    /// Has the journal write the log of the last minute to a file.
    pub fn save_last_minute(&mut self, path: PathBuf) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.recorder.save_last_minute(self.wall_tick, self.end_record(), path))
    }

    /// Saves the visitors' progress, stops every actor, waits for their turns and jobs, and completes the log.
    pub fn shut_down(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(self.finish())
    }
}
