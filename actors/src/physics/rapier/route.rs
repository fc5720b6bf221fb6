//! Finds a way on foot: A* over a lattice that is probed as it is explored, then pulled taut.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use glam::{DVec3, IVec2, Vec2, Vec3, Vec3Swizzles};

use super::terrain::Terrain;

const SPACING: f32 = 0.1;
const STRIDE: f32 = 0.051;
/// How far a route keeps from walls, so that following it roughly is good enough.
const MARGIN: f32 = 0.02;
/// About 4,000 square metres of floor.
const MAX_EXPLORED: usize = 400_000;

/// Finds routes round obstacles and up stairs, in one place.
pub struct Navigator {
    terrain: Terrain,
}

struct Node {
    column: IVec2,
    feet: Vec3,
    travelled: f32,
    parent: usize,
}

impl Navigator {
    /// A navigator for visitors with this `body`.
    pub fn new(place: &Place, body: Body) -> Self {
        Self { terrain: Terrain::new(place, place.spawn, body) }
    }

    /// Whether a visitor set down here would fit, on the floor or above it.
    pub fn has_room(&self, feet: DVec3) -> bool {
        let feet = (feet - self.terrain.origin).as_vec3();
        let ground = self.terrain.support(feet, 0.0);
        // Brushing a wall is not being in it.
        self.terrain.is_free(ground.map_or(feet, |ground| feet.with_y(ground.level)), -self.terrain.graze())
    }

    /// The corners of a route from `from`, which is left out, to `to`; none if no route is found. Unless
    /// `is_level_given`, any floor at the target's X and Z will do.
    pub fn route(&self, from: DVec3, to: DVec3, is_level_given: bool) -> Option<Vec<DVec3>> {
        let [start, goal] = [from, to].map(|point| (point - self.terrain.origin).as_vec3());
        let path = self.search(start, goal, is_level_given)?;
        let (mut corners, mut here) = (Vec::new(), 0);
        while here + 1 < path.len() {
            let in_sight = (here + 2..path.len()).take_while(|&far| self.is_straight(path[here], path[far]));
            here = in_sight.last().unwrap_or(here + 1);
            corners.push(self.terrain.origin + path[here].as_dvec3());
        }
        Some(corners)
    }

    fn search(&self, start: Vec3, goal: Vec3, is_level_given: bool) -> Option<Vec<Vec3>> {
        let mut nodes = vec![Node { column: IVec2::ZERO, feet: start, travelled: 0.0, parent: 0 }];
        // A positive float's bits sort as it does.
        let mut frontier = BinaryHeap::from([Reverse((0_u32, 0))]);
        let mut levels_seen = BTreeMap::<[i32; 2], Vec<f32>>::new();
        while let Some(Reverse((_, index))) = frontier.pop().filter(|_| nodes.len() < MAX_EXPLORED) {
            let Node { column, feet, travelled, .. } = nodes[index];
            if feet.xz().distance(goal.xz()) <= SPACING && (!is_level_given || (feet.y - goal.y).abs() < 0.5) {
                let mut path: Vec<Vec3> = std::iter::successors(Some(index), |&at| (at > 0).then(|| nodes[at].parent))
                    .map(|at| nodes[at].feet)
                    .collect();
                path.reverse();
                path.push(goal.with_y(feet.y));
                return Some(path);
            }
            for side in (0..9).map(|index| IVec2::new(index % 3 - 1, index / 3 - 1)) {
                let seen = levels_seen.entry((column + side).into()).or_default();
                if seen.iter().any(|level| (level - feet.y).abs() < 2.0 * self.terrain.step_height() + 0.01) {
                    continue;
                }
                let plan = start.xz() + (column + side).as_vec2() * SPACING;
                if let Some(next) = self.walk(feet, plan) {
                    seen.push(next.y);
                    let travelled = travelled + next.distance(feet);
                    frontier.push(Reverse(((travelled + plan.distance(goal.xz())).to_bits(), nodes.len())));
                    nodes.push(Node { column: column + side, feet: next, travelled, parent: index });
                }
            }
        }
        None
    }

    /// Where a straight walk to a point of the plan ends, if it gets there. It goes in strides about as long as a tick's,
    /// since the body must pass each at the level that it had before it.
    fn walk(&self, from: Vec3, to: Vec2) -> Option<Vec3> {
        let strides = (from.xz().distance(to) / STRIDE).ceil();
        (1..=strides as u32).try_fold(from, |feet, stride| {
            let plan = from.xz().lerp(to, stride as f32 / strides);
            let ahead = Vec3::new(plan.x, feet.y, plan.y);
            let ground = self
                .terrain
                .support(ahead, self.terrain.step_height())
                .filter(|ground| !ground.is_steep && !ground.is_fence)?;
            // Someone who starts against a wall needs a few strides to get clear of it.
            let margin = if self.terrain.is_free(feet, MARGIN) { MARGIN } else { 0.0 };
            let next = ahead.with_y(ground.level);
            (self.terrain.is_free(ahead, margin) && (next.y <= feet.y || self.terrain.is_free(next, 0.0)))
                .then_some(next)
        })
    }

    fn is_straight(&self, from: Vec3, to: Vec3) -> bool {
        self.walk(from, to.xz()).is_some_and(|end| (end.y - to.y).abs() < 0.05)
    }
}
