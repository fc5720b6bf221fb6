//! What moves on the minimap: the visitor, their route, and the others in their space.

use glam::DVec3;

use crate::panels::minimap::MinimapSize;
use crate::state::Explorer;

pub(crate) struct MinimapMarks {
    pub feet: DVec3,
    pub yaw: f64,
    /// The corners that are left of the route being walked.
    pub route: Vec<DVec3>,
    pub others: Vec<DVec3>,
    /// Whether the map must leave room for the count of other visitors.
    pub is_shared: bool,
}

impl Explorer {
    /// The marks, while the minimap is shown.
    pub(crate) fn minimap_marks(&self) -> Option<MinimapMarks> {
        let me = self.world.visitor().filter(|_| self.panels.minimap.size != MinimapSize::Hidden)?;
        let others = self.world.snapshot.company.figures.iter().filter(|figure| figure.space == me.space.id);
        Some(MinimapMarks {
            feet: me.current.pose.position,
            yaw: self.camera.rig.look.yaw,
            route: self.movement.auto_walk.iter().flat_map(|walk| walk.route.corners()).copied().collect(),
            others: others.map(|figure| figure.pose.position).collect(),
            is_shared: self.is_shared(),
        })
    }

    /// The end of the route being walked, if the goal is in this space.
    pub(crate) fn walk_goal(&self) -> Option<DVec3> {
        let walk = self.movement.auto_walk.as_ref()?;
        walk.route
            .corners()
            .back()
            .copied()
            .filter(|_| self.world.visitor().is_some_and(|me| me.space.id == walk.goal_space))
    }
}
