//! Finds the best place for a door in the floor that two spaces share.
//!
//! A door is a straight cut across that floor, along the walls or diagonally to them. The best cut has the floor that
//! only one space has in front of it and the floor that only the other has behind it, going by where each can be walked
//! to. It cannot be walked round, it is narrow and clear as a real doorway is, and it is far from where either scan ends.

mod floor;

use std::ops::Range;

use enfilade_messages::geometry::{Bounds, Pose, Scale, Transform};
use enfilade_messages::maths::sort_by_float;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use enfilade_messages::walkable::Walkable;
use floor::{CELL, FloorGrid, FloorPoint, Owner};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

/// A point belongs to one space alone if the other has no floor within this many metres.
const FRINGE: f64 = 0.3;
/// A cut may span this many stretches of floor, with furniture between them.
const MAX_RUNS: usize = 4;
/// In each direction, the searches from all cuts together visit at most this many cells.
const MAX_VISITS: usize = 20_000_000;
/// A cut's width is judged over this many rows on each side.
const NEAR_ROWS: i32 = 2;
/// More rows of shared floor than this on each side of a cut do not raise its score.
const AMPLE_ROWS: u32 = 7;
/// A door reaches this many metres into its jambs, its sill and its lintel.
const OVERHANG: f64 = 0.1;
/// The jambs are looked for up to this many metres beyond the floor.
const SEARCH: f64 = 1.2;

/// A place for a door.
struct DoorSite {
    /// The middle of the sill, facing into the first space.
    sill: Pose,
    width: f64,
    score: f64,
}

/// Some cells of one row, in order, and how much they look like a doorway.
struct Cut {
    cells: Vec<usize>,
    shape_score: f64,
}

/// Returns the best door's transform, in the first space's frame.
pub fn find(places: &[Place; 2], floors: &[Walkable; 2], b_from_a: DAffine3, body: &Body) -> Option<Transform> {
    let points = floor_points(places, floors, b_from_a);
    let best_along = |eighth: u8| {
        let site = best_site(&points, places[0].heading() + 45.0 * f64::from(eighth))?;
        let diagonal_penalty = 0.5 * f64::from(eighth % 2);
        Some(DoorSite { score: site.score - diagonal_penalty, ..site })
    };
    let site = (0..4).filter_map(best_along).max_by(|a, b| a.score.total_cmp(&b.score))?;
    let clearance = |from: DVec3, way: DVec3| {
        let in_a = places[0].obstruction(from, from + way);
        let in_b = places[1].obstruction(b_from_a.transform_point3(from), b_from_a.transform_point3(from + way));
        in_a.into_iter().chain(in_b).reduce(f64::min).map(|share| share * way.length())
    };
    Some(fitted(site.sill, site.width / 2.0 + body.radius, places[0].bulk, body, clearance))
}

fn floor_points(places: &[Place; 2], floors: &[Walkable; 2], b_from_a: DAffine3) -> Vec<FloorPoint> {
    let other_from_own = [b_from_a, b_from_a.inverse()];
    let first_from_own = [DAffine3::IDENTITY, b_from_a.inverse()];
    let mut points = Vec::new();
    for space in 0..2 {
        for &point in floors[space].points() {
            let in_other = other_from_own[space].transform_point3(point);
            let owner = if floors[1 - space].is_near(in_other, 0.0) {
                Owner::Both
            } else if floors[1 - space].is_near(in_other, FRINGE) {
                Owner::Fringe
            } else {
                Owner::Only(space)
            };
            points.push(FloorPoint { position: first_from_own[space].transform_point3(point), owner });
        }
        // If a space has no floor of its own, its spawn decides which side of the door is its own.
        let position = first_from_own[space].transform_point3(places[space].spawn.position);
        points.push(FloorPoint { position, owner: Owner::Only(space) });
    }
    points
}

/// The best site that faces along this yaw or against it.
fn best_site(points: &[FloorPoint], yaw: f64) -> Option<DoorSite> {
    let floor = FloorGrid::new(points, yaw);
    let totals = [0, 1].map(|space| floor.cells.iter().map(|cell| f64::from(cell.exclusive[space])).sum::<f64>());
    let mut cuts = cuts(&floor);
    sort_by_float(&mut cuts, |cut| -cut.shape_score);
    cuts.truncate(MAX_VISITS / floor.cells.len() + 1);

    let site_at = |cut: &Cut| {
        let partition = floor.partition(&cut.cells);
        let share = |side: usize, space: usize| f64::from(partition.exclusive[side][space]) / totals[space];
        let forwards = share(0, 0) + share(1, 1);
        let backwards = share(1, 0) + share(0, 1);
        // Where a scan ends aslant, the shared floor narrows to nothing, and that is no doorway.
        let [front_rows, back_rows] = partition.shared_rows;
        let margin = f64::from(front_rows.min(back_rows).min(AMPLE_ROWS)) / f64::from(AMPLE_ROWS);
        let leak_penalty = if partition.leaks { 6.0 } else { 0.0 };
        let [left, right] = [0, cut.cells.len() - 1].map(|end| floor.position(&floor.cells[cut.cells[end]]));
        let middle = left.midpoint(right).with_y(left.y.min(right.y));
        DoorSite {
            sill: Pose::new(middle, if forwards >= backwards { yaw } else { yaw + 180.0 }, 0.0),
            width: left.distance(right) + CELL,
            score: 8.0 * forwards.max(backwards) + 3.0 * margin.sqrt() + cut.shape_score - leak_penalty,
        }
    };
    let sites: Vec<DoorSite> = cuts.par_iter().map(site_at).collect();
    sites.into_iter().max_by(|a, b| a.score.total_cmp(&b.score))
}

/// Each stretch of shared floor along a row, alone and with the next few on its storey.
fn cuts(floor: &FloorGrid) -> Vec<Cut> {
    let runs = floor.shared_runs();
    let mut cuts = Vec::new();
    for (index, first) in runs.iter().enumerate() {
        let start = &floor.cells[first[0]];
        let in_row = runs[index..].iter().take_while(|run| floor.cells[run[0]].row == start.row);
        let mut cells = Vec::new();
        for run in in_row.filter(|run| floor.cells[run[0]].is_level_with(start)).take(MAX_RUNS) {
            cells.extend(run);
            cuts.push(Cut { shape_score: shape_score(floor, &cells), cells: cells.clone() });
        }
    }
    cuts
}

/// How narrow, clear and level a cut is.
fn shape_score(floor: &FloorGrid, cut: &[usize]) -> f64 {
    let [first, last] = [0, cut.len() - 1].map(|end| &floor.cells[cut[end]]);
    let columns = first.column..last.column + 1;
    let area_of = |columns: &Range<i32>| {
        let rows = first.row - NEAR_ROWS..=first.row + NEAR_ROWS;
        let cells = rows.flat_map(|row| &floor.cells[floor.cells_in(row, columns.clone())]);
        cells.filter(|cell| cell.is_shared && cell.is_level_with(first)).count() as f64 / f64::from(2 * NEAR_ROWS + 1)
    };
    let clear_share = area_of(&columns) / columns.len() as f64;
    // The floor flares on both sides of a doorway, so counting what is beside the cut finds the middle of the wall.
    let width = CELL * area_of(&(columns.start - 3..columns.end + 3)).max(columns.len() as f64);
    let rise = Bounds::around(cut.iter().map(|&index| floor.position(&floor.cells[index]))).size().y;
    1.5 * clear_share + 1.0 / (0.5 + width) - 0.4 * width - 2.0 * rise
}

/// A door on a sill that is at least `half_width` each way, and reaches the walls beside it and whatever is over it.
/// `clearance` says how far it is from a point to the first thing that is solid along a vector.
fn fitted(
    sill: Pose,
    half_width: f64,
    bulk: Bounds,
    body: &Body,
    clearance: impl Fn(DVec3, DVec3) -> Option<f64>,
) -> Transform {
    let eye = sill.position + DVec3::Y * body.eye_height;
    // A partition is thin, and the sill may be a little before it or behind.
    let nearest = |from: DVec3, way: DVec3| {
        (-4..=4).filter_map(|step| clearance(from + sill.forward() * 0.05 * f64::from(step), way)).reduce(f64::min)
    };
    let [left, right] = [-sill.right(), sill.right()].map(|way| {
        let start = (half_width - body.radius).max(0.0);
        (start + nearest(eye + way * start, way * SEARCH).unwrap_or(SEARCH)).max(half_width) + OVERHANG
    });
    let open_top = (bulk.max.y - eye.y).max(1.0);
    let height = body.eye_height + nearest(eye, DVec3::Y * open_top).unwrap_or(open_top).max(0.3) + 2.0 * OVERHANG;
    let centre = sill.position + sill.right() * (right - left) / 2.0 + DVec3::Y * (height / 2.0 - OVERHANG);
    let size = (DVec3::new(left + right, height, 0.5) * 100.0).round() / 100.0;
    Transform::new(centre, DVec3::Y * ((sill.yaw + 180.0).rem_euclid(360.0) - 180.0), Scale::PerAxis(size))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a plan whose characters are half a metre square: `a` and `b` are one space's own floor, and `.` is shared.
    fn floor_of(plan: &[&str]) -> Vec<FloorPoint> {
        let mut points = Vec::new();
        for z in 0..5 * plan.len() {
            for x in 0..5 * plan[z / 5].len() {
                let owner = match plan[z / 5].as_bytes()[x / 5] {
                    b'a' => Owner::Only(0),
                    b'b' => Owner::Only(1),
                    b'.' => Owner::Both,
                    _ => continue,
                };
                points.push(FloorPoint { position: DVec3::new(x as f64, 0.0, z as f64) * Walkable::SPACING, owner });
            }
        }
        points
    }

    #[test]
    fn a_door_cuts_only_the_branch_that_leads_to_the_other_space() {
        let points = floor_of(&[
            "aaaaaaaaaaaaaa",
            "aaaaaaaaaaaaaa",
            "..............",
            "..............",
            "...   ..   ...",
            "...   ..   ...",
            "...   ..   ...",
            "aaa   ..   aaa",
            "aaa bbbbbb aaa",
            "aaa bbbbbb aaa",
        ]);
        let DoorSite { sill, width, .. } = best_site(&points, 0.0).unwrap();
        assert!((sill.position.x - 3.45).abs() < 0.2 && (2.0..3.5).contains(&sill.position.z), "{sill:?}");
        assert!(width < 1.3 && sill.forward().z < 0.0, "{width} m wide, at {sill:?}");
    }

    #[test]
    fn a_door_spans_the_floor_on_both_sides_of_an_island() {
        let points = floor_of(&["aaaaaa", "..  ..", "..  ..", "..  ..", "..  ..", "..  ..", "bbbbbb"]);
        assert!(best_site(&points, 0.0).unwrap().width > 2.8);
    }
}
