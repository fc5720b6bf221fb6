//! Widens the doorways that are only just too narrow for the body.
//!
//! A captured surface is blurred, and a column is solid if any of it is, so each jamb's collider stands several
//! centimetres proud of the jamb. That alone would shut a bathroom's door.

use enfilade_messages::settings::Body;
use glam::IVec2;

use super::columns::{Columns, SpanRole};

/// How much narrower than the body a doorway's colliders may be, in metres, and still be widened.
const MAX_SHORTFALL: f32 = 0.125;
/// How much wider and taller than the body a doorway is made, in metres.
const CLEARANCE: f32 = 0.17;
/// A jamb is ragged, so the wall behind a cut is looked for in this many columns.
const WALL_SEARCH_COLUMNS: i32 = 3;

/// A strip of floor, one column wide, that runs from one obstacle to another.
struct Gap {
    first: IVec2,
    /// The step from one of the strip's columns to the next.
    across: IVec2,
    count: i32,
    level: f32,
}

/// Cuts back the jambs of each narrow doorway. The floor must have been marked, and the columns enclosed.
pub(super) fn widen(columns: &mut Columns, body: &Body) {
    let mut cuts = Vec::new();
    for first in columns.all() {
        for floor in columns.at(first).iter().filter(|span| span.role == SpanRole::Floor) {
            let gaps = [IVec2::X, IVec2::Y].map(|across| Gap::starting_at(columns, first, across, floor.top, body));
            for gap in gaps.into_iter().flatten() {
                cuts.extend(gap.columns_to_cut(columns, body).into_iter().map(|column| (column, gap.level)));
            }
        }
    }
    for (column, level) in cuts {
        columns.cut(column, level, level + body.height as f32 + CLEARANCE);
    }
}

impl Gap {
    /// The gap that begins at a column, if it is about as wide as the body.
    fn starting_at(columns: &Columns, first: IVec2, across: IVec2, level: f32, body: &Body) -> Option<Self> {
        if !blocks(columns, first - across, level, body) {
            return None;
        }
        let body_width = 2.0 * body.radius as f32;
        let most = ((body_width + CLEARANCE) / columns.cell) as i32;
        let count = (0..=most).find(|&index| blocks(columns, first + across * index, level, body))?;
        (count as f32 * columns.cell >= body_width - MAX_SHORTFALL).then_some(Self { first, across, count, level })
    }

    /// The columns of both jambs that must go. There are none unless a wall is left standing behind each.
    fn columns_to_cut(&self, columns: &Columns, body: &Body) -> Vec<IVec2> {
        let shortfall = 2.0 * body.radius as f32 + CLEARANCE - self.count as f32 * columns.cell;
        let depth = (shortfall / 2.0 / columns.cell).ceil() as i32;
        let at_depth = |depth: i32| [-1 - depth, self.count + depth].map(|index| self.first + self.across * index);
        // Furniture is not cut, since it does not reach the head. Nor is the fence at the edge of a capture.
        let is_wall = |column: IVec2| {
            let is_solid_at = |share: f32| {
                let height = self.level + share * body.height as f32;
                let spans = columns.at(column);
                spans.iter().any(|span| span.role != SpanRole::Fence && span.overlaps(height - 0.1, height + 0.1))
            };
            [0.3, 0.6, 0.9].into_iter().all(is_solid_at)
        };
        let has_wall = |side: usize| (depth..depth + WALL_SEARCH_COLUMNS).any(|depth| is_wall(at_depth(depth)[side]));
        if has_wall(0) && has_wall(1) { (0..depth).flat_map(at_depth).collect() } else { Vec::new() }
    }
}

/// Whether a column stops a body that stands at `level`.
fn blocks(columns: &Columns, column: IVec2, level: f32, body: &Body) -> bool {
    columns.is_solid(column, level + body.step_height as f32, level + body.height as f32 + CLEARANCE)
}
