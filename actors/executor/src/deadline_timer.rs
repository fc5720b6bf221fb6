//! A timer for deadlines in real time that does not depend on tokio's clock.
//!
//! tokio's timers cannot detect a hang. A handler that blocks stalls them if its worker was the one driving them, and a
//! paused tokio clock jumps to the next timer as soon as all tasks are waiting for another thread. So each runtime has
//! a thread that counts pulses of 100 ms instead. A suspended process misses pulses, so no deadline passes meanwhile.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::watch;

const PULSE: Duration = Duration::from_millis(100);

pub(super) struct DeadlineTimer {
    /// The number of pulses so far.
    pulses: watch::Receiver<u64>,
    /// This is `None` only while the timer is being dropped.
    thread: Option<PulseThread>,
}

struct PulseThread {
    handle: JoinHandle<()>,
    /// Nothing is ever sent. The thread exits when this is dropped.
    keep_alive: mpsc::Sender<()>,
}

impl DeadlineTimer {
    pub(super) fn start() -> std::io::Result<Self> {
        let (count, pulses) = watch::channel(0);
        let (keep_alive, shutdown) = mpsc::channel();
        let handle = std::thread::Builder::new().name("enfilade-deadline".to_owned()).spawn(move || {
            while shutdown.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout) {
                count.send_modify(|count| *count += 1);
            }
        })?;
        Ok(Self { pulses, thread: Some(PulseThread { handle, keep_alive }) })
    }

    /// Returns a future that completes no sooner than `secs` from now, and at most two pulses later than that.
    pub(super) fn after(&self, secs: f64) -> impl Future<Output = ()> + use<> {
        let mut pulses = self.pulses.clone();
        // The current pulse is partly over already, so one more is added.
        let last = *pulses.borrow() + 1 + (secs / PULSE.as_secs_f64()).ceil() as u64;
        async move { _ = pulses.wait_for(|&count| count >= last).await }
    }
}

impl Drop for DeadlineTimer {
    fn drop(&mut self) {
        if let Some(PulseThread { handle, keep_alive }) = self.thread.take() {
            drop(keep_alive);
            _ = handle.join();
        }
    }
}
