//! A space's static colliders. This is the only place that chooses between the 3D and the 4D physics.

use std::sync::{Arc, OnceLock};

use enfilade_messages::geometry::Pose;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::settings::Body;
use serde::{Deserialize, Serialize};

use super::backend::PhysicsBackend;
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
