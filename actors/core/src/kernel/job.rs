//! Defines the kinds of job: a load, a build of colliders, and a batch for the store. A job is slow work outside the
//! tick, whose results come back between ticks as mail.
//!
//! A job is plain data, so the executor is free to choose where it runs. Heavy computation uses rayon.

use enfilade_messages::id::SpaceKey;
use enfilade_messages::protocol::{LoadRequest, StoreOp};
use enfilade_messages::settings::Body;

use super::address::Load;
use crate::physics::CollisionWorld;

/// Work that an actor has asked for.
pub(crate) enum Job {
    /// Fetches and decodes something for a loader.
    Load(LoadJob),
    /// Builds the structures with which a space's colliders are searched.
    BuildColliders { space: SpaceKey, collision_world: CollisionWorld },
    /// Reads and writes visitors' progress.
    Store(StoreJob),
}

pub(crate) struct LoadJob {
    pub load: Load,
    pub request: LoadRequest,
    pub body: Body,
}

pub(crate) struct StoreJob {
    pub ops: Vec<StoreOp>,
    /// Whether a failed batch is attempted again at once. That is pointless if the store is known to be failing.
    pub should_retry: bool,
}
