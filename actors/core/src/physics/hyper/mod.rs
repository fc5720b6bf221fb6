//! The physics back end for 4D spaces, which rapier does not support.
//!
//! Every collider is a [`Solid`], and the only queries are distances and ray casts. A space has few colliders, so there
//! is no broad phase: each is tested in turn.

mod bodies;
mod walk;

use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::{Hyperspace, Ray, Solid};
use enfilade_messages::place::Place;
use enfilade_messages::protocol::{ArrivalPoint, MoveStep};
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::{Gait, Motion};
use glam::DVec4;

use super::backend::{Grip, PhysicsBackend, Props, Pusher, SteppedProps};
use super::props::Doors;

/// How far under a portal or a waypoint the floor is looked for, and how far beyond the last collider a kill plane is,
/// in metres.
const DEPTH: f64 = 20.0;

pub(super) struct Hyperterrain {
    gravity: DVec4,
    solids: Vec<Solid>,
    doors: Doors,
    body: Body,
    spawn: Pose,
    is_walkable: bool,
    /// The first plane is for visitors, who always fall along −Y. The second lies along `gravity`. Props are tested
    /// against both.
    kill_planes: [KillPlane; 2],
}

/// Anything that is further than `distance` along the unit vector `direction` has fallen out of the world.
struct KillPlane {
    direction: DVec4,
    distance: f64,
}

impl Hyperterrain {
    pub(super) fn new(place: &Place, Hyperspace { gravity, solids }: &Hyperspace, spawn: Pose, body: Body) -> Self {
        let kill_planes = [DVec4::NEG_Y, gravity.normalize_or(DVec4::NEG_Y)].map(|direction| {
            // A solid's extent is ignored where it is unbounded, as a boundary's is along W.
            let reach = |solid: &Solid| Some(solid.reach(direction)).filter(|&reach| reach < 1e6).unwrap_or(0.0);
            let ends = solids.iter().map(|solid| solid.centre().dot(direction) + reach(solid));
            KillPlane { direction, distance: ends.fold(spawn.point().dot(direction), f64::max) + DEPTH }
        });
        let doors = Doors::of(place, body);
        let is_walkable = place.walkable;
        Self { gravity: *gravity, solids: solids.clone(), doors, body, spawn, is_walkable, kill_planes }
    }

    fn near(&self, point: DVec4, distance: f64) -> impl Iterator<Item = &Solid> {
        self.solids.iter().filter(move |solid| solid.may_be_within(distance, point))
    }

    /// The distance to the first solid along a ray, and the solid's normal there.
    fn first_hit(&self, ray: Ray, reach: f64) -> Option<(f64, DVec4)> {
        let entries = self.near(ray.from, reach).filter_map(|solid| solid.entry(&ray));
        entries.filter(|&(distance, _)| distance <= reach).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

impl PhysicsBackend for Hyperterrain {
    fn spawn(&self) -> Motion {
        self.admit(ArrivalPoint::Onto(self.spawn)).unwrap_or(Motion::at(self.spawn, Gait::Fly))
    }

    fn admit(&self, entry: ArrivalPoint) -> Option<Motion> {
        match entry {
            ArrivalPoint::Spawn => None,
            ArrivalPoint::Resume(motion) => Some(motion),
            ArrivalPoint::Carried(motion) if !motion.pose.is_plausible() => None,
            ArrivalPoint::Carried(motion) if motion.gait == Gait::Fly => Some(motion),
            ArrivalPoint::Carried(motion) => {
                let depth = if motion.grounded { self.body.step_height } else { 0.0 };
                let Motion { pose, gait, grounded, .. } = self.place_near(motion.pose, depth)?;
                Some(Motion { pose, gait, grounded, hover: 0.0, ..motion })
            }
            ArrivalPoint::Near(pose, Gait::Fly) => Some(Motion::at(pose, Gait::Fly)),
            ArrivalPoint::Near(pose, _) => self.place_near(pose, self.body.step_height),
            ArrivalPoint::Onto(pose) => self.place_near(pose, DEPTH),
        }
    }

    fn step(&self, before: Motion, move_step: &MoveStep) -> Option<Motion> {
        let after = self.walk(before, move_step);
        let is_in_world = after.gait == Gait::Fly || -after.pose.position.y < self.kill_planes[0].distance;
        is_in_world.then_some(after)
    }

    fn constrain_pose(&self, pose: Pose) -> Pose {
        pose
    }

    fn has_support(&self, feet: DVec4, depth: f64) -> bool {
        self.support(feet, depth).is_some()
    }

    fn is_path_blocked(&self, from: DVec4, to: DVec4) -> bool {
        let waist = DVec4::Y * self.body.height.midpoint(self.body.step_height);
        Ray::towards(from + waist, to + waist)
            .and_then(|ray| self.cast_ray(ray, from.distance(to)))
            .is_some_and(|distance| distance > 0.0)
    }

    fn cast_ray(&self, ray: Ray, reach: f64) -> Option<f64> {
        self.first_hit(ray, reach).map(|(distance, _)| distance)
    }

    fn step_props(&self, props: &mut Props, pushers: &[Pusher], grips: &[Grip], tick: u64) -> SteppedProps {
        bodies::step_props(self, props, pushers, grips, tick)
    }
}
