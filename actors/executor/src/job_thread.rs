//! Runs a job on a thread of its own, since the job may block for a long time, and carries its signals to the
//! scheduler.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use enfilade_core::executor::{BoxFuture, Incarnation, JobHandle, JobHost, JobRequest, JobSignal};

use super::describe_thread;

/// How many signals may wait in a job's channel. A job that is further ahead of the actors blocks.
const SIGNAL_LIMIT: usize = 4096;
/// How often a job that waits for its owner's end checks for it.
const END_POLL: Duration = Duration::from_millis(20);

pub(super) struct JobThread {
    signals: flume::Receiver<JobSignal>,
    thread: JoinHandle<()>,
}

impl JobThread {
    pub(super) fn spawn(request: JobRequest) -> io::Result<Self> {
        let (sender, signals) = flume::bounded(SIGNAL_LIMIT);
        let run = || request.run(Arc::new(ThreadHost(sender)));
        Ok(Self { signals, thread: thread::Builder::new().name("enfilade-job".to_owned()).spawn(run)? })
    }
}

impl JobHandle for JobThread {
    fn try_signal(&mut self) -> Option<JobSignal> {
        self.signals.try_recv().ok()
    }

    fn signal(&mut self) -> BoxFuture<'_, Option<JobSignal>> {
        Box::pin(async { self.signals.recv_async().await.ok() })
    }

    fn join(self: Box<Self>) {
        _ = self.thread.join();
    }

    fn abandon(self: Box<Self>) -> Option<String> {
        (!self.thread.is_finished()).then(|| describe_thread(self.thread.thread()))
    }
}

/// The job's end of the channel.
struct ThreadHost(flume::Sender<JobSignal>);

impl JobHost for ThreadHost {
    fn signal(&self, signal: JobSignal) -> bool {
        self.0.send(signal).is_ok()
    }

    fn sleep(&self, duration: Duration) {
        thread::sleep(duration);
    }

    fn wait_for_end(&self, owner: &Incarnation) {
        while !owner.has_ended() {
            thread::sleep(END_POLL);
        }
    }
}
