//! Makes room behind a door in the boxes and models that a space's file lists.
//!
//! A visitor crosses when their eye does, so the front of their body is behind the door by then. What lies there is in the other
//! space as far as they can see, and must not stop them. Nothing in front of the door's mid-plane is changed.

use enfilade_messages::geometry::Bounds;
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::{SolidBox, SolidMesh};
use enfilade_messages::settings::Body;
use glam::{DAffine3, DVec3};

/// How much deeper than the body's radius a recess is, in metres.
const CLEARANCE: f64 = 0.1;
/// A surface whose normal is more upright than this is a floor or a ceiling, and is kept.
const MAX_WALL_NORMAL_Y: f64 = 0.7;

/// The space behind one door that a body needs.
pub(super) struct Recess {
    solids_from_door: DAffine3,
    /// The recess's box, in the door's frame.
    bounds: Bounds,
    step_height: f64,
}

impl Recess {
    /// The recess of a door, for colliders that are measured from `origin`.
    pub(super) fn behind(door: &Aperture, origin: DVec3, body: &Body) -> Self {
        Self {
            solids_from_door: DAffine3::from_translation(-origin) * door.space_from_own,
            bounds: Bounds {
                min: (-door.half_size).with_z(-body.radius - CLEARANCE),
                max: door.half_size.with_z(0.001),
            },
            step_height: body.step_height,
        }
    }

    /// Whether a box stops a body behind the door. A floor or a jamb, which reaches in front of the door too, does not.
    fn is_blocked_by(&self, solid: &SolidBox, box_from_door: DAffine3) -> bool {
        let on_axis = |z: f64| self.solids_from_door.transform_point3(DVec3::Z * z).as_vec3();
        let front = on_axis(self.bounds.max.z);
        let back = on_axis(self.bounds.min.z);
        let meets = |part: Bounds| {
            let Bounds { min, max } = Bounds::around(part.corners().map(|it| box_from_door.transform_point3(it)));
            min.cmplt(solid.half_size.as_dvec3()).all() && max.cmpgt(-solid.half_size.as_dvec3()).all()
        };
        let Bounds { min, max } = self.bounds;
        let above_step = Bounds { min: min + DVec3::Y * self.step_height, max };
        let in_front = Bounds { min: min.with_z(max.z), max: max + DVec3::Z * CLEARANCE };
        solid.entry(front, back).is_some_and(|share| share > 0.0) || (meets(above_step) && !meets(in_front))
    }

    /// Cuts the recess out of a box, and returns what is left. A box that is askew to the door loses a little more.
    pub(super) fn cut_box(&self, solid: SolidBox) -> Vec<SolidBox> {
        let solids_from_box = DAffine3::from_rotation_translation(solid.rotation.as_dquat(), solid.centre.as_dvec3());
        let box_from_door = solids_from_box.inverse() * self.solids_from_door;
        if !self.is_blocked_by(&solid, box_from_door) {
            return vec![solid];
        }
        let hole = Bounds::around(self.bounds.corners().map(|corner| box_from_door.transform_point3(corner)));
        let mut rest = Bounds { min: -solid.half_size.as_dvec3(), max: solid.half_size.as_dvec3() };
        let mut pieces = Vec::new();
        for axis in 0..3 {
            let mut below = rest;
            let mut above = rest;
            rest.min[axis] = rest.min[axis].max(hole.min[axis]);
            rest.max[axis] = rest.max[axis].min(hole.max[axis]);
            below.max[axis] = rest.min[axis];
            above.min[axis] = rest.max[axis];
            pieces.extend([below, above].into_iter().filter(|piece| piece.size().min_element() > 0.0));
        }
        let piece_of = |bounds: Bounds| SolidBox {
            centre: solids_from_box.transform_point3(bounds.centre()).as_vec3(),
            half_size: (bounds.size() / 2.0).as_vec3(),
            ..solid
        };
        pieces.into_iter().map(piece_of).collect()
    }

    /// Takes the recess out of a mesh's walls.
    pub(super) fn cut_mesh(&self, mesh: &mut SolidMesh) {
        let door_from_solids = self.solids_from_door.inverse();
        for triangle in std::mem::take(&mut mesh.triangles) {
            let corners = triangle.map(|index| mesh.vertices[index as usize].as_dvec3());
            let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            let corners = corners.map(|corner| door_from_solids.transform_point3(corner));
            let Bounds { min, max } = Bounds::around(corners);
            let is_apart = min.cmpge(self.bounds.max).any() || max.cmple(self.bounds.min).any();
            if is_apart || normal.normalize_or_zero().y.abs() > MAX_WALL_NORMAL_Y {
                mesh.triangles.push(triangle);
                continue;
            }
            for polygon in self.outside(corners.to_vec()) {
                let first = mesh.vertices.len() as u32;
                mesh.vertices.extend(polygon.iter().map(|&it| self.solids_from_door.transform_point3(it).as_vec3()));
                mesh.triangles.extend((2..polygon.len() as u32).map(|last| [first, first + last - 1, first + last]));
            }
        }
    }

    /// The parts of a convex polygon, in the door's frame, that are outside the recess.
    fn outside(&self, mut rest: Vec<DVec3>) -> Vec<Vec<DVec3>> {
        let mut parts = Vec::new();
        for axis in 0..3 {
            for (limit, outward) in [(self.bounds.min[axis], -1.0), (self.bounds.max[axis], 1.0)] {
                parts.push(clipped(&rest, |corner| (corner[axis] - limit) * outward));
                rest = clipped(&rest, |corner| (limit - corner[axis]) * outward);
            }
        }
        parts
    }
}

/// The part of a convex polygon whose `height` above a plane is positive.
fn clipped(polygon: &[DVec3], height: impl Fn(DVec3) -> f64) -> Vec<DVec3> {
    let mut kept = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        if height(from) > 0.0 {
            kept.push(from);
        }
        if (height(from) > 0.0) != (height(to) > 0.0) {
            kept.push(from.lerp(to, height(from) / (height(from) - height(to))));
        }
    }
    kept
}
