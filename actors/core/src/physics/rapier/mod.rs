//! The physics back end for 3D spaces, built on rapier. This file implements the back end's trait by calling the
//! modules beside it.

mod props;
mod route;
mod terrain;
mod walk;

use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::{Ray, Slice4};
use enfilade_messages::protocol::{ArrivalPoint, MoveStep};
use enfilade_messages::visitor::Motion;
use glam::{DVec4, Vec3};
pub use route::Navigator;
pub(super) use terrain::Terrain;

use super::backend::{Grip, PhysicsBackend, Props, Pusher, SteppedProps};

impl Terrain {
    /// Converts a point from the space's frame to rapier's, which is relative to the colliders' origin.
    fn to_local(&self, point: DVec4) -> Vec3 {
        (point.truncate() - self.origin).as_vec3()
    }
}

impl PhysicsBackend for Terrain {
    fn spawn(&self) -> Motion {
        let motion = walk::spawn(self);
        Motion { pose: self.constrain_pose(motion.pose), ..motion }
    }

    fn admit(&self, entry: ArrivalPoint) -> Option<Motion> {
        let motion = match entry {
            ArrivalPoint::Spawn => None,
            ArrivalPoint::Near(pose, gait) => walk::place_near(self, pose, gait),
            ArrivalPoint::Onto(pose) => walk::place_on_floor(self, pose),
            ArrivalPoint::Carried(motion) => walk::continue_walk(self, motion),
            ArrivalPoint::Resume(motion) => Some(motion),
        };
        motion.map(|motion| Motion { pose: self.constrain_pose(motion.pose), ..motion })
    }

    fn step(&self, before: Motion, move_step: &MoveStep) -> Option<Motion> {
        walk::step(self, before, move_step)
    }

    fn constrain_pose(&self, pose: Pose) -> Pose {
        Pose { slice4: Slice4::default(), ..pose }
    }

    fn has_support(&self, feet: DVec4, depth: f64) -> bool {
        self.support(self.to_local(feet), depth as f32).is_some()
    }

    fn is_path_blocked(&self, from: DVec4, to: DVec4) -> bool {
        self.blocks_thin_capsule(self.to_local(from), self.to_local(to))
    }

    fn cast_ray(&self, Ray { from, way }: Ray, reach: f64) -> Option<f64> {
        let way = way.truncate().as_vec3();
        if way == Vec3::ZERO {
            return None;
        }
        self.first_hit(self.to_local(from), way, reach as f32).map(f64::from)
    }

    fn step_props(&self, props: &mut Props, pushers: &[Pusher], grips: &[Grip], tick: u64) -> SteppedProps {
        props::step_props(self, props, pushers, grips, tick)
    }
}
