//! Cuts a connector's box out of the colliders, whether the capture has a closed door there, a wall, or nothing.

use enfilade_messages::passage::Aperture;
use enfilade_messages::settings::Body;
use glam::{DAffine3, DVec3, IVec2};

use super::columns::{Columns, SpanRole};
use crate::stats::quantile;

/// How far in front of the box the floor is looked for, in metres.
const APPROACH: f64 = 0.6;

/// Empties the box from the floor up, and carries the floor through it. A box is placed by eye, so its own bottom is
/// used only where there is no floor near it.
pub(super) fn open(columns: &mut Columns, doorway: &Aperture, space_from_grid: DAffine3, body: &Body) {
    let cube_from_grid =
        |size: DVec3| ((doorway.space_from_own * DAffine3::from_scale(size)).inverse() * space_from_grid).as_affine3a();
    let floor_in = |columns: &Columns, (column, enter, leave): (IVec2, f32, f32)| {
        let levels = enter - body.step_height as f32..enter.midpoint(leave);
        let floors = columns.at(column).iter().filter(|span| span.role == SpanRole::Floor);
        floors.map(|span| span.top).rfind(|top| levels.contains(top))
    };
    let size = 2.0 * doorway.half_size;
    let approach = columns.through(cube_from_grid(size + DVec3::Z * 2.0 * APPROACH));
    let mut floors: Vec<f32> = approach.into_iter().filter_map(|crossing| floor_in(columns, crossing)).collect();
    let sill = (!floors.is_empty()).then(|| quantile(&mut floors, 0.5));
    for crossing @ (column, enter, leave) in columns.through(cube_from_grid(size)) {
        let bottom = floor_in(columns, crossing).or(sill).unwrap_or(enter);
        columns.cut(column, bottom, leave);
        for span in columns.at_mut(column).iter_mut().filter(|span| span.top == bottom) {
            span.role = SpanRole::Floor;
        }
    }
}
