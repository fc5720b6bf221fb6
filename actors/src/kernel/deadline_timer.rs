//! Deadlines by the clock on the wall, whatever tokio's is doing.
//!
//! A handler that blocks can take tokio's timers with it, if its worker was the one driving them, and a paused clock
//! jumps to any timer as soon as all tasks wait for another thread. So one thread a runtime counts pulses instead. A
//! process that is suspended misses pulses, and no deadline passes meanwhile.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::watch;

const PULSE: Duration = Duration::from_millis(100);

pub(super) struct DeadlineTimer {
    pulses: watch::Receiver<u64>,
    /// The thread, and what it runs for as long as.
    thread: Option<(JoinHandle<()>, mpsc::Sender<()>)>,
}

impl DeadlineTimer {
    pub(super) fn start() -> std::io::Result<Self> {
        let (count, pulses) = watch::channel(0);
        let (alive, is_alive) = mpsc::channel();
        let thread = std::thread::Builder::new().name("enfilade-sentinel".to_owned()).spawn(move || {
            while is_alive.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout) {
                count.send_modify(|count| *count += 1);
            }
        })?;
        Ok(Self { pulses, thread: Some((thread, alive)) })
    }

    /// Ends no sooner than `secs` from now, and at most two pulses later.
    pub(super) fn after(&self, secs: f64) -> impl Future<Output = ()> + use<> {
        let mut pulses = self.pulses.clone();
        let last = *pulses.borrow() + 1 + (secs / PULSE.as_secs_f64()).ceil() as u64;
        async move { _ = pulses.wait_for(|&count| count >= last).await }
    }
}

impl Drop for DeadlineTimer {
    fn drop(&mut self) {
        if let Some((thread, alive)) = self.thread.take() {
            drop(alive);
            _ = thread.join();
        }
    }
}
