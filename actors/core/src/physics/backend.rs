//! [`PhysicsBackend`], the trait that the 3D and 4D physics engines implement, and the types that it takes and returns.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::furnishing::{ObjectId, Prop};
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::Ray;
use enfilade_messages::protocol::{ArrivalPoint, MoveStep};
use enfilade_messages::visitor::Motion;
use glam::DVec4;

/// Moves visitors and props among a space's colliders. A back end is stateless: a [`Motion`] or a [`Prop`] holds all of
/// its own state, so that it can be checkpointed, replayed and sent to clients.
pub(crate) trait PhysicsBackend: Send + Sync {
    /// The motion of a visitor standing at the spawn.
    fn spawn(&self) -> Motion;

    /// The motion of a visitor who enters the space; `None` if they must be put at the spawn.
    fn admit(&self, entry: ArrivalPoint) -> Option<Motion>;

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
