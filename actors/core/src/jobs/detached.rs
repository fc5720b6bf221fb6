//! A load that an executor has taken out of its job, to run where this memory cannot be reached, as in a Web Worker.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::protocol::{LoadEvent, LoadOutput, LoadRequest, LoaderMsg};
use enfilade_messages::realm::Progress;
use enfilade_messages::settings::Body;

use super::{JobContext, JobHost, JobRequest, JobSignal};
use crate::kernel::address::{self, Load};
use crate::kernel::{Job, LoadJob};

/// A load that is run elsewhere, by [`load`](super::load()). Faults in fetches are not injected into it. Dropping this
/// ends its job.
pub struct DetachedLoad {
    /// What to load.
    pub request: LoadRequest,
    /// The body to make colliders for.
    pub body: Body,
    load: Load,
    context: JobContext,
}

impl JobRequest {
    /// Takes the load out of this job. Any other kind of job is given back.
    pub fn detach_load(self, host: Arc<dyn JobHost>) -> Result<DetachedLoad, Box<Self>> {
        let Job::Load(LoadJob { load, request, body }) = self.job else { return Err(Box::new(self)) };
        let context = JobContext { sources: self.sources, fetch_faults: self.fetch_faults, owner: self.owner, host };
        Ok(DetachedLoad { request, body, load, context })
    }
}

impl DetachedLoad {
    /// Whether the actor that asked for the load is still waiting for it.
    pub fn is_wanted(&self) -> bool {
        self.context.is_wanted().is_ok()
    }

    /// Tells the loader how far the load has got, which also counts as a heartbeat.
    pub fn report(&self, progress: Progress) {
        self.send_event(LoadEvent::Progress { progress, awaited: None });
    }

    /// Gives the loader the result.
    pub fn finish(self, result: Result<LoadOutput>) {
        self.send_event(result.map_or_else(LoadEvent::Failed, LoadEvent::Done));
    }

    fn send_event(&self, event: LoadEvent) {
        // This fails only if the load is no longer wanted.
        _ = self.context.send(address::loader(&self.load), LoaderMsg::Heard(event));
    }
}

impl Drop for DetachedLoad {
    fn drop(&mut self) {
        _ = self.context.signal(JobSignal::Finished);
    }
}
