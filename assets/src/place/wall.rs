//! Builds the walls of a space's boundaries, and their colliders.

use enfilade_messages::definition::BaseLayer;
use enfilade_messages::geometry::{Bounds, yaw_of};
use enfilade_messages::maths::sort_by_float;
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::{SolidBox, Wall};
use enfilade_messages::settings::Body;
use glam::{DQuat, DVec2, DVec3};

const THICKNESS: f64 = 0.02;
/// How far a wall goes down from its top, at least, so that it holds on ground that falls away.
const DEPTH: f64 = 40.0;

/// Builds the sides of every boundary, with a gap wherever a doorway lies on one. Heights are measured from `floor`.
pub(super) fn build(layer: &BaseLayer, floor: f64, body: &Body) -> Vec<Wall> {
    let doorways = layer.connectors.iter().filter(|connector| connector.is_doorway());
    let doorways: Vec<Aperture> = doorways.map(|connector| connector.aperture().deepened_for(body)).collect();
    let mut walls = Vec::new();
    for boundary in &layer.boundaries {
        for [from, to] in boundary.sides() {
            let mut gaps: Vec<(f64, f64)> = doorways.iter().filter_map(|doorway| gap(doorway, from, to)).collect();
            sort_by_float(&mut gaps, |gap| gap.0);
            let mut start = 0.0;
            for (enter, leave) in gaps.into_iter().chain([(1.0, 1.0)]) {
                let ends = [start, enter].map(|share| from.lerp(to, share));
                if start < enter {
                    walls.push(Wall { ends, top: floor + boundary.height });
                }
                start = leave.max(start);
            }
        }
    }
    walls
}

/// The part of a side that runs across a doorway, as two shares of its length. A side that runs through the doorway
/// lengthways is its jamb, and has no gap.
fn gap(doorway: &Aperture, from: DVec2, to: DVec2) -> Option<(f64, f64)> {
    let [from, to] = [from, to].map(|end| doorway.local(DVec3::new(end.x, doorway.centre().y, end.y)));
    let is_across = (to - from).x.abs() > (to - from).z.abs();
    Bounds { min: -doorway.half_size, max: doorway.half_size }.clip(from, to).filter(|_| is_across)
}

pub(super) fn solid(wall: &Wall, origin: DVec3) -> SolidBox {
    let [from, to] = wall.ends.map(|end| DVec3::new(end.x, 0.0, end.y));
    let height = DEPTH.max(wall.top - origin.y + DEPTH / 2.0);
    SolidBox {
        centre: (from.midpoint(to).with_y(wall.top - height / 2.0) - origin).as_vec3(),
        half_size: DVec3::new(THICKNESS, height, from.distance(to) + THICKNESS).as_vec3() / 2.0,
        rotation: DQuat::from_rotation_y(yaw_of(to - from).to_radians()).as_quat(),
        is_fence: false,
    }
}
