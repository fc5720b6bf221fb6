//! The browser's executor. It hands each load to the page, and runs everything else inline.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use enfilade_core::executor::{
    ActorHandle, ActorRunner, BoxFuture, Executor, Incarnation, InlineExecutor, JobHandle, JobHost, JobRequest,
    JobSignal, Precision,
};

use super::load_table::LoadTable;

pub(super) struct BrowserExecutor {
    inline: InlineExecutor,
    loads: LoadTable,
}

impl BrowserExecutor {
    pub(super) fn new(loads: &LoadTable) -> Self {
        Self { inline: InlineExecutor, loads: loads.clone() }
    }
}

impl Executor for BrowserExecutor {
    fn start_actor(&mut self, runner: ActorRunner) -> BoxFuture<'_, Box<dyn ActorHandle>> {
        self.inline.start_actor(runner)
    }

    fn start_job(&mut self, request: JobRequest) -> io::Result<Box<dyn JobHandle>> {
        let (sender, signals) = flume::unbounded();
        match request.detach_load(Arc::new(SignalSender(sender))) {
            Ok(load) => {
                self.loads.start(load);
                Ok(Box::new(SignalReceiver(signals)))
            }
            Err(request) => self.inline.start_job(*request),
        }
    }

    /// No deadline passes. So a script's ticks stop for as long as a load takes, as they do for a local file, and the page
    /// notices a download that stalls.
    fn deadline(&self, secs: f64, precision: Precision) -> BoxFuture<'static, ()> {
        self.inline.deadline(secs, precision)
    }

    fn uptime(&self) -> Duration {
        self.inline.uptime()
    }

    fn join_actors(&mut self) -> BoxFuture<'_, ()> {
        // The scheduler waits for its jobs next, and has cancelled them all.
        self.loads.cancel_unwanted();
        self.inline.join_actors()
    }
}

struct SignalSender(flume::Sender<JobSignal>);

impl JobHost for SignalSender {
    fn signal(&self, signal: JobSignal) -> bool {
        self.0.send(signal).is_ok()
    }

    fn sleep(&self, _: Duration) {}

    fn wait_for_end(&self, _: &Incarnation) {}
}

struct SignalReceiver(flume::Receiver<JobSignal>);

impl JobHandle for SignalReceiver {
    fn try_signal(&mut self) -> Option<JobSignal> {
        self.0.try_recv().ok()
    }

    fn signal(&mut self) -> BoxFuture<'_, Option<JobSignal>> {
        Box::pin(async { self.0.recv_async().await.ok() })
    }

    fn join(self: Box<Self>) {}

    fn abandon(self: Box<Self>) -> Option<String> {
        None
    }
}
