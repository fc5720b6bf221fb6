//! Jobs: slow work that runs outside the tick, and whose results come back between ticks as mail.
//!
//! A job is plain data, so the executor is free to choose where it runs. A job spreads any heavy computation over rayon.

use enfilade_messages::id::SpaceKey;
use enfilade_messages::protocol::SpaceMsg;

use super::{JobContext, address};
use crate::physics::CollisionWorld;
use crate::space::LoadJob;
use crate::store::StoreJob;

/// Work that an actor has asked for.
pub(crate) enum Job {
    /// Fetches and decodes something for a loader.
    Load(LoadJob),
    /// Builds the structures with which a space's colliders are searched.
    BuildColliders { space: SpaceKey, collision_world: CollisionWorld },
    /// Reads and writes visitors' progress.
    Store(StoreJob),
}

impl Job {
    pub(super) fn run(self, context: &JobContext) {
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
