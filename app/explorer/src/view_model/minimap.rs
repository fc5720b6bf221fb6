//! What moves on the minimap: the visitor, their route, and the others in their space.

use glam::DVec3;

use crate::camera::Rig;
use crate::movement::Movement;
use crate::panels::minimap::{Minimap, MinimapSize};
use crate::world::WorldView;

pub(crate) struct MinimapMarks {
    pub feet: DVec3,
    pub yaw: f64,
    /// The corners that are left of the route being walked.
    pub route: Vec<DVec3>,
    pub others: Vec<DVec3>,
    /// Whether the map must leave room for the count of other visitors.
    pub is_shared: bool,
}

impl MinimapMarks {
    /// The marks, while the minimap is shown.
    pub(crate) fn of(world: &WorldView, minimap: &Minimap, rig: &Rig, movement: &Movement) -> Option<Self> {
        let me = world.visitor().filter(|_| minimap.size != MinimapSize::Hidden)?;
        let others = world.snapshot.company.figures.iter().filter(|figure| figure.space == me.space.id);
        Some(Self {
            feet: me.current.pose.position,
            yaw: rig.look.yaw,
            route: movement.auto_walk.iter().flat_map(|walk| walk.route.corners()).copied().collect(),
            others: others.map(|figure| figure.pose.position).collect(),
            is_shared: world.is_shared(),
        })
    }
}
