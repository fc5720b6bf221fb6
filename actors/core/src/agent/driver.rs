//! The traits through which the scripted agent does I/O: [`Driver`] steps a runtime and takes screenshots, and
//! [`Session`] talks to a server. This also implements `Driver` for the inline runtime.

use std::pin::Pin;
use std::sync::Arc;

use enfilade_messages::event::TimedEvent;
use enfilade_messages::furnishing::Act;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Problem, Result};

use super::{Outcome, Screenshot};
use crate::client::{Recipient, Status};
use crate::{InlineRuntime, Link};

/// A stepped runtime, and whatever else a platform offers an [`Agent`](super::Agent). An error from any method ends the
/// script.
#[expect(async_fn_in_trait, reason = "an agent stays on one thread, and a browser's futures are not `Send`")]
pub trait Driver {
    /// The runtime's link.
    fn link(&self) -> &Link;

    /// Runs one tick.
    async fn step(&mut self) -> Result<()>;

    /// Carries out the commands sent so far, and the local work that they start, without a tick.
    async fn settle(&mut self) -> Result<()>;

    /// The session with a server, if the runtime is a client's.
    fn session(&self) -> Option<&dyn Session> {
        None
    }

    /// Saves what the visitor, who has this body, sees in the latest snapshot. By default the step is refused.
    async fn screenshot(&mut self, _screenshot: &Screenshot, _body: Body) -> Result<Outcome> {
        Ok(Outcome::Refused)
    }

    /// Reads a file of tracked hands, and returns the acts that each reading causes. By default this returns `None`,
    /// and the step is refused.
    async fn read_hands(&mut self, _url: &str) -> Result<Option<Vec<TimedActs>>> {
        Ok(None)
    }

    /// Is given the new events after each step or settling, even one that failed. `ticks` counts the agent's ticks.
    fn observe(&mut self, _snapshot: &Snapshot, _events: &[TimedEvent], _ticks: u64) -> Result<()> {
        Ok(())
    }

    /// Is given the events of each tick that succeeded, after [`Self::observe`].
    fn on_tick(&mut self, _snapshot: &Snapshot, _events: &[TimedEvent]) -> Result<()> {
        Ok(())
    }

    /// Reports why an `open` step failed, after which the script goes on. By default the problem is logged.
    fn report_problem(&mut self, problem: &Problem) {
        tracing::warn!("{problem}");
    }
}

/// A handle to a [`Client`](crate::client::Client) that something else is driving.
pub trait Session {
    /// The session's current state.
    fn status(&self) -> Arc<Status>;

    /// Queues a request for its recipient, and returns whether that was done.
    fn deliver(&self, recipient: Recipient) -> bool;

    /// Waits until the server has acknowledged all that was sent before. Fails if the session ends.
    fn sync(&self) -> Pin<Box<dyn Future<Output = Result<()>> + '_>>;
}

/// The acts that one reading of tracked hands causes, which may be none.
#[derive(Clone, Debug)]
pub struct TimedActs {
    /// The time since the start of the file, in seconds.
    pub secs: f64,
    /// The acts, in order.
    pub acts: Vec<Act>,
}

impl Driver for InlineRuntime {
    fn link(&self) -> &Link {
        InlineRuntime::link(self)
    }

    async fn step(&mut self) -> Result<()> {
        InlineRuntime::step(self)
    }

    async fn settle(&mut self) -> Result<()> {
        InlineRuntime::settle(self)
    }
}
