//! Cleans up a capture's spans so that they can be walked on: removes floaters, fills holes and fences the edges.

use enfilade_messages::settings::Body;
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::columns::{Columns, SIDES, Span, SpanRole};

/// Anything smaller than this every way, in metres, that touches nothing else is a floater.
const FLOATER_SIZE: f32 = 0.6;
/// The widest hole that is bridged, in metres.
const HOLE_WIDTH: f32 = 0.6;
/// How far apart in height two things may be and still count as touching, or as one surface.
const SLACK: f32 = 0.15;
/// What lies this far under a hole is a reflection or a stray, not a lower floor.
const PIT_DEPTH: f32 = 0.6;

/// Removes small things that touch nothing.
pub(super) fn remove_floaters(columns: &mut Columns) {
    let span_offsets = columns.span_offsets();
    let span_id = |column: IVec2, span: usize| columns.index(column).map_or(0, |index| span_offsets[index] + span);
    let mut seen = vec![false; span_offsets[span_offsets.len() - 1]];
    let mut floaters = Vec::new();
    for seed in columns.all().flat_map(|column| (0..columns.at(column).len()).map(move |span| (column, span))) {
        if std::mem::replace(&mut seen[span_id(seed.0, seed.1)], true) {
            continue;
        }
        // A flood fill over the eight neighbouring columns collects the spans that touch the seed, and their bounds.
        let mut members = vec![seed];
        let mut next = 0;
        let mut least = Vec3::INFINITY;
        let mut most = Vec3::NEG_INFINITY;
        while let Some(&(column, span)) = members.get(next) {
            next += 1;
            let Span { bottom, top, .. } = columns.at(column)[span];
            let centre = columns.centre(column);
            least = least.min(centre.extend(bottom));
            most = most.max(centre.extend(top));
            for beside in SIDES.into_iter().flat_map(|side| [column + side, column + side + side.perp()]) {
                for (index, other) in columns.at(beside).iter().enumerate() {
                    if other.overlaps(bottom - SLACK, top + SLACK)
                        && !std::mem::replace(&mut seen[span_id(beside, index)], true)
                    {
                        members.push((beside, index));
                    }
                }
            }
        }
        if (most - least).max_element() < FLOATER_SIZE {
            floaters.extend(members);
        }
    }
    // Spans are removed from the top down, so that the indices of the rest stay valid.
    floaters.sort_unstable_by_key(|&(_, span)| std::cmp::Reverse(span));
    for (column, span) in floaters {
        columns.at_mut(column).remove(span);
    }
}

/// Adds floor across narrow gaps in the floor.
pub(super) fn bridge_holes(columns: &mut Columns, body: &Body) {
    let all: Vec<IVec2> = columns.all().collect();
    let mut hole_fills: Vec<(IVec2, HoleFill)> =
        all.par_iter().flat_map_iter(|&column| hole_fills_from(columns, column)).collect();
    hole_fills.sort_by(|(a, low), (b, high)| a.to_array().cmp(&b.to_array()).then(low.level.total_cmp(&high.level)));
    for over_one_column in hole_fills.chunk_by(|(a, _), (b, _)| a == b) {
        let column = over_one_column[0].0;
        let fills = || over_one_column.iter().map(|(_, fill)| fill);
        // The aisle between two tables is a gap as well, and so is a narrow door. Those have a floor, over which a fill
        // would leave no headroom, and are closed in only one direction.
        let is_hole = |fill: &&HoleFill| {
            let is_crossed =
                |other: &HoleFill| other.along_x != fill.along_x && (other.level - fill.level).abs() < SLACK;
            !columns.is_solid(column, fill.level - body.height as f32 - 2.0 * SLACK, fill.level)
                || fills().any(is_crossed)
        };
        if let Some(&HoleFill { level, .. }) = fills().find(is_hole) {
            columns.insert(column, Span::new(level - 0.02, level));
        }
    }
}

/// A proposal to add floor to one column, because there is a surface at `level` on both sides of the column.
struct HoleFill {
    level: f32,
    along_x: bool,
}

/// Proposes fills from each surface of a column, across a gap beside it, to whatever is at that level on the far side.
fn hole_fills_from(columns: &Columns, start: IVec2) -> Vec<(IVec2, HoleFill)> {
    let longest = (HOLE_WIDTH / columns.cell) as i32 + 1;
    let mut hole_fills = Vec::new();
    for &Span { top: level, .. } in columns.at(start) {
        // The ragged edge of a door's jamb has tops too, but none that runs back from the gap.
        let is_surface = |column| columns.at(column).iter().any(|span| (span.top - level).abs() < SLACK);
        for side in SIDES.into_iter().filter(|&side| is_surface(start - side) && is_surface(start - side * 2)) {
            let end = (1..=longest).find(|&steps| columns.is_solid(start + side * steps, level - SLACK, level + SLACK));
            let hole_fill = |steps| (start + side * steps, HoleFill { level, along_x: side.x != 0 });
            hole_fills.extend((1..end.unwrap_or(0)).map(hole_fill));
        }
    }
    hole_fills
}

/// Joins spans with too little between them for anyone to get in, which makes far fewer boxes.
pub(super) fn close_gaps(columns: &mut Columns, body: &Body) {
    let gap = (0.3 * body.height) as f32;
    for column in columns.all() {
        columns.at_mut(column).dedup_by(|upper, lower| {
            let is_near = upper.bottom - lower.top < gap;
            if is_near {
                lower.top = upper.top;
            }
            is_near
        });
    }
}

/// Adds a path from `feet` towards `floor`, at the level of the feet, wherever there is nothing to stand on. A single
/// photo shows none of the floor under its camera.
pub(super) fn add_path(columns: &mut Columns, feet: Vec3, floor: Vec3, body: &Body) {
    let half_width = 3.0 * body.radius as f32;
    let step = body.step_height as f32;
    let way = if (floor.y - feet.y).abs() < step { (floor - feet).xz() } else { Vec2::ZERO };
    for column in columns.all() {
        let offset = columns.centre(column) - feet.xz();
        let along = (offset.dot(way) / way.length_squared().max(1e-6)).clamp(0.0, 1.0);
        if offset.distance(way * along) < half_width && !columns.is_solid(column, feet.y - step, feet.y + step) {
            columns.insert(column, Span::new(feet.y - 0.02, feet.y));
        }
    }
}

/// Marks as floor every span that can be walked to from `starts`. Then removes the spans well below the lowest floor,
/// which would be pits with no way out.
pub(super) fn mark_floor(columns: &mut Columns, starts: &[Vec3], body: &Body) {
    let step = body.step_height as f32;
    let height = body.height as f32;
    let Some(mut lowest) = starts.iter().map(|start| start.y).reduce(f32::min) else { return };
    let mut pending = Vec::from_iter(starts.iter().map(|start| (columns.under(start.xz()), start.y)));
    while let Some((column, from)) = pending.pop() {
        let is_next = |span: &Span| {
            span.role == SpanRole::Surface
                && (span.top - from).abs() <= step
                && !columns.is_solid(column, span.top, span.top.max(from) + 0.9 * height)
        };
        if let Some(index) = columns.at(column).iter().position(is_next) {
            let span = &mut columns.at_mut(column)[index];
            span.role = SpanRole::Floor;
            lowest = lowest.min(span.top);
            pending.extend(SIDES.map(|side| (column + side, span.top)));
        }
    }
    for column in columns.all() {
        columns.at_mut(column).retain(|span| span.top > lowest - PIT_DEPTH);
    }
}

/// Makes each column solid up to its lowest span, and an empty one solid all the way. Nobody can then go where there
/// is nothing underfoot.
pub(super) fn enclose(columns: &mut Columns) {
    const FENCE_HEIGHT: f32 = 3.0;
    let fence =
        Span { bottom: columns.min.y - 0.5, top: columns.min.y + columns.height + FENCE_HEIGHT, role: SpanRole::Fence };
    for column in columns.all() {
        let spans = columns.at_mut(column);
        match spans.first_mut() {
            Some(lowest) => lowest.bottom = fence.bottom,
            None => spans.push(fence),
        }
    }
}

#[cfg(test)]
mod tests {
    use enfilade_messages::geometry::Bounds;
    use glam::DVec3;

    use super::*;

    #[test]
    fn a_gap_between_two_ledges_is_bridged_only_if_that_leaves_headroom_under_it() {
        for (level, is_bridged) in [(0.8, false), (1.7, false), (3.0, true)] {
            let mut columns = Columns::around(Bounds { min: DVec3::ZERO, max: DVec3::ONE }, 0.05).unwrap();
            for column in columns.all() {
                let top = if (15..25).contains(&column.x) { 0.0 } else { level };
                columns.insert(column, Span::new(-0.1, top));
            }
            bridge_holes(&mut columns, &Body::default());
            assert_eq!(columns.at(IVec2::splat(20)).len() > 1, is_bridged, "at {level} m");
        }
    }
}
