//! Finds the best place for a door in what two spaces share.
//!
//! A door must span all the floor that they share, or it could be walked round. So that floor is cut into slices, in
//! each direction that follows the walls and in those between. The best slice has what only one space has before it and
//! what only the other has behind it. It is narrow, as a real doorway is, with no furniture in it, and far from where
//! either scan ends.

use std::collections::BTreeMap;

use enfilade_messages::geometry::{Bounds, Pose, Scale, Transform};
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use enfilade_messages::walkable::Walkable;
use glam::{DAffine3, DMat3, DVec3};

/// How thick a slice is, in metres: enough that a lattice at any angle leaves no gaps in it.
const SLICE: f64 = 0.15;
/// How many slices each way count as a door's surroundings, and as all that is seen of the other scan from it.
const NEAR: i32 = 2;
const FAR: i32 = 7;
/// How far a door reaches into its jambs, its sill and its lintel, and how far aside those are looked for, in metres.
const OVERHANG: f64 = 0.1;
const SEARCH: f64 = 1.2;

/// The floors of two spaces, in the first one's frame.
struct Ground {
    shared: Vec<DVec3>,
    /// What each has that the other has not; or else its spawn.
    own: [Vec<DVec3>; 2],
}

/// The door, in the first space's frame.
pub(super) fn find(places: &[Place; 2], floors: &[Walkable; 2], b_from_a: DAffine3, body: &Body) -> Option<Transform> {
    let (to_other, to_first) = ([b_from_a, b_from_a.inverse()], [DAffine3::IDENTITY, b_from_a.inverse()]);
    let is_in_other =
        |side: usize, point, reach| floors[1 - side].is_near(to_other[side].transform_point3(point), reach);
    let own = [0, 1].map(|side| {
        let points = floors[side].points().iter().copied().filter(|&point| !is_in_other(side, point, 0.3));
        points.chain([places[side].spawn.position]).map(|point| to_first[side].transform_point3(point)).collect()
    });
    let ground = Ground {
        shared: floors[0].points().iter().copied().filter(|&point| is_in_other(0, point, 0.0)).collect(),
        own,
    };
    let candidates = (0..8).filter_map(|eighth| {
        let yaw = places[0].heading() + 45.0 * f64::from(eighth);
        let (worth, sill, width) = ground.best_slice(yaw)?;
        Some((worth - 0.5 * f64::from(eighth % 2), Pose::new(sill, yaw, 0.0), width))
    });
    let (_, sill, width) = candidates.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let clearance = |from: DVec3, way: DVec3| {
        let share_in = |side: usize| {
            let [from, to] = [from, from + way].map(|point| to_first[side].inverse().transform_point3(point));
            places[side].obstruction(from, to)
        };
        [0, 1].into_iter().filter_map(share_in).reduce(f64::min).map(|share| share * way.length())
    };
    Some(fitted(sill, width / 2.0 + body.radius, places[0].bulk, body, clearance))
}

impl Ground {
    /// Of the slices whose normal has this yaw, the best one's worth, the middle of its floor, and its width.
    fn best_slice(&self, yaw: f64) -> Option<(f64, DVec3, f64)> {
        let turn = DMat3::from_rotation_y(yaw.to_radians());
        let mut slices = BTreeMap::<i32, Vec<DVec3>>::new();
        let origin = *self.shared.first()?;
        let local = |point: &DVec3| turn.mul_transpose_vec3(point - origin);
        self.shared
            .iter()
            .map(local)
            .for_each(|point| slices.entry((point.z / SLICE).round() as i32).or_default().push(point));
        let depths = self.own.each_ref().map(|points| Vec::from_iter(points.iter().map(|point| local(point).z)));
        let spans =
            BTreeMap::from_iter(slices.iter().map(|(&index, points)| (index, Bounds::around(points.iter().copied()))));
        let judge = |(&index, span): (&i32, &Bounds)| {
            let (depth, width) = (f64::from(index) * SLICE, span.size().x + Walkable::SPACING);
            let share = |side: usize, sign: f64| {
                depths[side].iter().filter(|&&other| (other - depth) * sign > 0.0).count() as f64
                    / depths[side].len() as f64
            };
            let around = Vec::from_iter(spans.range(index - NEAR..=index + NEAR));
            let widths: f64 = around.iter().map(|(_, span)| span.size().x + Walkable::SPACING).sum();
            let area =
                around.iter().map(|(index, _)| slices[index].len()).sum::<usize>() as f64 * Walkable::SPACING.powi(2);
            // Where a scan ends aslant, the shared floor narrows to nothing, and that is no doorway.
            let room = [index - FAR..index, index + 1..index + 1 + FAR].map(|side| spans.range(side).count());
            let worth = 4.0 * (share(0, 1.0) + share(1, -1.0))
                + 3.0 * room[0].min(room[1]) as f64 / f64::from(FAR)
                + 1.5 * (area / (widths * SLICE)).min(1.0)
                + 1.0 / (0.5 + widths / around.len() as f64)
                - 2.0 * span.size().y;
            (worth, origin + turn * span.centre().with_y(span.min.y).with_z(depth), width)
        };
        spans.iter().map(judge).max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// A door on a sill, at least so wide each way, that reaches the walls beside it and whatever is over it. `clearance`
/// says how far it is from a point to the first thing that is solid along a vector.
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
