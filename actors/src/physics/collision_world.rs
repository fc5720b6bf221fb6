//! A space's static colliders, and the one place where it is asked how many dimensions they have.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use enfilade_messages::furnishing::{ObjectId, Prop};
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::Ray;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{Entry, MoveStep};
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::Motion;
use glam::DVec4;
use serde::{Deserialize, Serialize};

use super::hyper::Hyperterrain;
use super::rapier::Terrain;

/// Its colliders are built once by whoever asks first, and never changed. Clones share them, so they are built off the
/// actors' threads, and outlive a crash of physics.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CollisionWorld {
    pub place: PlaceHandle,
    pub body: Body,
    /// In place of the place's own.
    spawn: Option<Pose>,
    #[serde(skip)]
    physics_backend: Arc<OnceLock<Box<dyn PhysicsBackend>>>,
}

impl CollisionWorld {
    pub(crate) fn new(place: PlaceHandle, body: Body, spawn: Option<Pose>) -> Self {
        Self { place, body, spawn, physics_backend: Arc::default() }
    }

    pub(crate) fn build(&self) {
        self.physics_backend();
    }

    pub(crate) fn physics_backend(&self) -> &dyn PhysicsBackend {
        let place = self.place.get();
        let spawn = self.spawn.unwrap_or(place.spawn);
        let build = || -> Box<dyn PhysicsBackend> {
            match &place.hyperspace {
                Some(hyperspace) => Box::new(Hyperterrain::new(place, hyperspace, spawn, self.body)),
                None => Box::new(Terrain::new(place, spawn, self.body)),
            }
        };
        &**self.physics_backend.get_or_init(build)
    }
}

/// How things move among a space's colliders. It remembers nothing: a [`Motion`] and a [`Prop`] are all of their own
/// state, so that they can be checkpointed, replayed and sent to clients.
pub(crate) trait PhysicsBackend: Send + Sync {
    /// A visitor at the spawn.
    fn spawn(&self) -> Motion;

    /// A visitor who has come in; none if they can only be put at the spawn.
    fn admit(&self, entry: Entry) -> Option<Motion>;

    /// A visitor one tick later; none if they have fallen out of the world.
    fn step(&self, before: Motion, move_step: &MoveStep) -> Option<Motion>;

    /// What there can be here of a pose that a guest client inputs.
    fn constrain_pose(&self, pose: Pose) -> Pose;

    /// Whether there is ground from a step above the feet to `depth` below them.
    fn has_support(&self, feet: DVec4, depth: f64) -> bool;

    /// Whether a body cannot have gone from one place to another near it. What is swept is much thinner than the body,
    /// since that may have rounded a corner or climbed a step on the way, and among slightly different colliders.
    fn is_path_blocked(&self, from: DVec4, to: DVec4) -> bool;

    /// How far along a ray of unit length the first collider is. Fences are not there to be met.
    fn cast_ray(&self, ray: Ray, reach: f64) -> Option<f64>;

    /// Moves props on to a tick.
    fn step_props(&self, props: &mut Props, pushers: &[Pusher], grips: &[Grip], tick: u64) -> SteppedProps;
}

pub(crate) type Props = BTreeMap<ObjectId, Arc<Prop>>;

/// Where a held prop is being carried to.
pub(crate) struct Grip {
    pub object: ObjectId,
    pub target: DVec4,
}

/// A visitor, as props feel them.
pub(crate) struct Pusher {
    pub feet: DVec4,
    pub velocity: DVec4,
}

/// What has befallen props in a tick.
#[derive(Default)]
pub(crate) struct SteppedProps {
    /// Those that have fallen out of the world.
    pub lost: Vec<ObjectId>,
    pub collisions: Vec<Collision>,
}

pub(crate) struct Collision {
    pub object: ObjectId,
    /// None for a collider.
    pub other: Option<ObjectId>,
    /// By how much its velocity changed, in metres a second.
    pub speed: f32,
}
