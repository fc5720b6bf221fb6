//! Runs the [`Job`]s that actors ask for, on whichever thread the executor has chosen.

mod context;
mod detached;
mod load;
mod store;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use context::JobContext;
pub use context::{JobHost, JobSignal};
pub(crate) use context::{JobSources, Wait};
pub use detached::DetachedLoad;
use enfilade_messages::protocol::SpaceMsg;
pub use load::load;

use crate::faults::FetchFaults;
use crate::kernel::{Incarnation, Job, address, describe_panic};

/// A job with all that it needs, apart from somewhere to run.
pub struct JobRequest {
    pub(crate) job: Job,
    pub(crate) owner: Incarnation,
    pub(crate) sources: JobSources,
    pub(crate) fetch_faults: FetchFaults,
    /// The tick in which the job was asked for.
    pub(crate) tick: u64,
}

impl JobRequest {
    /// Runs the job on this thread. Its last signal is [`JobSignal::Finished`], even if it panics.
    pub fn run(self, host: Arc<dyn JobHost>) {
        let Self { job, owner, sources, fetch_faults, tick } = self;
        let _span = tracing::info_span!("job", actor = %owner.path, tick).entered();
        let context = JobContext { sources, fetch_faults, owner, host };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| job.run(&context))) {
            _ = context.signal(JobSignal::Panicked(describe_panic(&*panic)));
        }
        _ = context.signal(JobSignal::Finished);
    }
}

impl Job {
    fn run(self, context: &JobContext) {
        match self {
            Self::Load(job) => job.run(context),
            Self::BuildColliders { space, collision_world } => {
                collision_world.build();
                _ = context.send(address::space(&space), SpaceMsg::CollisionWorldBuilt);
            }
            Self::Store(job) => job.run(context),
        }
    }
}
