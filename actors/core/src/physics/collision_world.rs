//! A space's static colliders ([`CollisionWorld`]), and the trait that the 3D and 4D physics back ends implement
//! ([`PhysicsBackend`]). This is the only place that chooses between the two.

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

/// A space's static colliders. They are built on first use and never change. Clones share them, so they can be built
/// off the actors' threads, and they outlive a crash of the physics actor.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CollisionWorld {
    pub place: PlaceHandle,
    pub body: Body,
    /// A spawn pose that overrides the place's own.
    spawn: Option<Pose>,
    #[serde(skip)]
    physics_backend: Arc<OnceLock<Box<dyn PhysicsBackend>>>,
}

impl CollisionWorld {
    pub(crate) fn new(place: PlaceHandle, body: Body, spawn: Option<Pose>) -> Self {
        Self { place, body, spawn, physics_backend: Arc::default() }
    }

    /// Builds the colliders now, so that the first query does not have to.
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

/// Moves visitors and props among a space's colliders. A back end is stateless: a [`Motion`] or a [`Prop`] holds all of
/// its own state, so that it can be checkpointed, replayed and sent to clients.
pub(crate) trait PhysicsBackend: Send + Sync {
    /// The motion of a visitor standing at the spawn.
    fn spawn(&self) -> Motion;

    /// The motion of a visitor who enters the space; `None` if they must be put at the spawn.
    fn admit(&self, entry: Entry) -> Option<Motion>;

    /// A visitor's motion one tick later; `None` if they have fallen out of the world.
    fn step(&self, before: Motion, move_step: &MoveStep) -> Option<Motion>;

    /// Removes the parts of a pose that cannot exist in this space, such as a guest's fourth coordinate in a 3D one.
    fn constrain_pose(&self, pose: Pose) -> Pose;

    /// Whether there is ground from a step above the feet to `depth` below them.
    fn has_support(&self, feet: DVec4, depth: f64) -> bool;

    /// Whether a collider blocks a short move. The swept shape is much thinner than the body, since the guest may have
    /// rounded a corner or climbed a step on the way, and their client's colliders may differ slightly.
    fn is_path_blocked(&self, from: DVec4, to: DVec4) -> bool;

    /// The distance to the first collider along a ray with a unit direction. Fences are ignored.
    fn cast_ray(&self, ray: Ray, reach: f64) -> Option<f64>;

    /// Advances the props by one tick, to `tick`.
    fn step_props(&self, props: &mut Props, pushers: &[Pusher], grips: &[Grip], tick: u64) -> SteppedProps;
}

pub(crate) type Props = BTreeMap<ObjectId, Arc<Prop>>;

/// Where a held prop is being carried to.
pub(crate) struct Grip {
    pub object: ObjectId,
    pub target: DVec4,
}

/// A visitor who may push props.
pub(crate) struct Pusher {
    pub feet: DVec4,
    pub velocity: DVec4,
}

/// What happened to the props in one tick.
#[derive(Default)]
pub(crate) struct SteppedProps {
    /// The props that have fallen out of the world, or whose state is no longer finite.
    pub lost: Vec<ObjectId>,
    pub collisions: Vec<Collision>,
}

pub(crate) struct Collision {
    pub object: ObjectId,
    /// The other prop; `None` for a static collider.
    pub other: Option<ObjectId>,
    /// How much the prop's velocity changed, in metres a second.
    pub speed: f32,
}
