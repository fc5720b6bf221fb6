//! The physics backend of three dimensions.

mod props;
mod route;
mod terrain;
mod walk;

use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::{Ray, Slice4};
use enfilade_messages::protocol::{Entry, MoveStep};
use enfilade_messages::visitor::Motion;
use glam::{DVec4, Vec3};
pub use route::Navigator;
pub(super) use terrain::Terrain;

use super::collision_world::{Grip, PhysicsBackend, Props, Pusher, SteppedProps};

impl Terrain {
    fn local(&self, point: DVec4) -> Vec3 {
        (point.truncate() - self.origin).as_vec3()
    }
}

impl PhysicsBackend for Terrain {
    fn spawn(&self) -> Motion {
        let motion = walk::spawn(self);
        Motion { pose: self.confine(motion.pose), ..motion }
    }

    fn admit(&self, entry: Entry) -> Option<Motion> {
        let motion = match entry {
            Entry::Spawn => None,
            Entry::Near(pose, gait) => walk::set_down(self, pose, gait),
            Entry::Onto(pose) => walk::land(self, pose),
            Entry::Carried(motion) => walk::take_over(self, motion),
            Entry::Resume(motion) => Some(motion),
        };
        motion.map(|motion| Motion { pose: self.confine(motion.pose), ..motion })
    }

    fn step(&self, before: Motion, move_step: &MoveStep) -> Option<Motion> {
        walk::step(self, before, move_step)
    }

    fn confine(&self, pose: Pose) -> Pose {
        Pose { slice4: Slice4::default(), ..pose }
    }

    fn has_support(&self, feet: DVec4, depth: f64) -> bool {
        self.support(self.local(feet), depth as f32).is_some()
    }

    fn is_in_the_way(&self, from: DVec4, to: DVec4) -> bool {
        self.stops_a_rod(self.local(from), self.local(to))
    }

    fn cast(&self, Ray { from, way }: Ray, reach: f64) -> Option<f64> {
        let way = Some(way.truncate().as_vec3()).filter(|&way| way != Vec3::ZERO)?;
        self.first_along(self.local(from), way, reach as f32).map(f64::from)
    }

    fn step_props(&self, props: &mut Props, pushers: &[Pusher], grips: &[Grip], tick: u64) -> SteppedProps {
        props::step_props(self, props, pushers, grips, tick)
    }
}
