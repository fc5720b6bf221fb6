//! [`Navigator`] finds walking routes, the floor that can be reached, and whether a visitor fits at a point. It runs A*
//! over a grid that is probed against the colliders as it is explored, and then drops each route's needless corners.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::ControlFlow::{self, Break, Continue};

use enfilade_messages::definition::Connector;
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use enfilade_messages::walkable::{Goal, Walkable};
use glam::{DVec3, IVec2, Vec2, Vec3, Vec3Swizzles};

use super::terrain::{ROUGHNESS, SKIN, Terrain};

/// The size of a grid cell, in metres.
const SPACING: f32 = Walkable::SPACING as f32;
/// The distance between probes along a straight walk, in metres. It is about one tick's move.
const PROBE_STEP: f32 = 0.051;
/// How far a route keeps from walls, in metres, so that following it roughly is good enough.
const MARGIN: f32 = 0.02;
/// How far under a route's start the floor is looked for, in metres.
const MAX_DROP: f32 = 20.0;
/// How far a route goes out of its way to avoid a metre of climbing, so that it passes round low furniture.
const DETOUR_PER_METRE_CLIMBED: f32 = 30.0;
/// The longest such detour, in metres. It bounds the search for a route that must take stairs.
const MAX_DETOUR: f32 = 5.0;
/// No detour is looked for on the way to a goal that is further than this, in metres, since that would use up the search.
const MAX_RANGE_OF_DETOURS: f32 = 50.0;
/// The most nodes in a search, which cover about 4,000 square metres of floor.
const MAX_EXPLORED: usize = 400_000;

/// Finds routes round obstacles and up stairs, in one place.
pub struct Navigator {
    terrain: Terrain,
    doors: Vec<Aperture>,
}

struct Node {
    /// The node's grid cell, counted from the start. A cell has one node for each floor that passes through it.
    cell: IVec2,
    feet: Vec3,
    /// The length of the path from the start, in metres.
    travelled: f32,
    /// How far that path climbs, in metres, apart from roughness.
    climbed: f32,
    parent: usize,
}

struct Search {
    nodes: Vec<Node>,
    /// The index of the node at which the search succeeded. The start is node 0.
    end: Option<usize>,
}

impl Search {
    fn path(&self) -> Option<Vec<Vec3>> {
        let back = std::iter::successors(Some(self.end?), |&at| (at > 0).then(|| self.nodes[at].parent));
        let mut path = Vec::from_iter(back.map(|at| self.nodes[at].feet));
        path.reverse();
        Some(path)
    }
}

impl Navigator {
    /// A navigator for visitors with this `body`.
    pub fn new(place: &Place, body: Body) -> Self {
        let doors = place.connectors().iter().filter(|connector| connector.is_door());
        Self { terrain: Terrain::new(place, place.spawn, body), doors: doors.map(Connector::aperture).collect() }
    }

    /// Whether a visitor placed here would fit, on the floor or above it.
    pub fn has_room(&self, feet: DVec3) -> bool {
        let feet = (feet - self.terrain.origin).as_vec3();
        let ground = self.terrain.support(feet, 0.0);
        // The margin is negative, since a body that only brushes a wall can slide out of it.
        self.terrain.is_free(ground.map_or(feet, |ground| feet.with_y(ground.level)), -self.terrain.max_penetration())
    }

    /// The corners of a route from `from`, which is left out, to `to`; `None` if no route is found. Unless
    /// `is_level_given`, any floor at the target's X and Z will do. The route may lead through a door.
    pub fn route(&self, from: DVec3, to: DVec3, is_level_given: bool) -> Option<Vec<DVec3>> {
        let start = self.to_local(from);
        let goal = self.to_local(to);
        let is_there =
            |feet: Vec3| feet.xz().distance(goal.xz()) <= SPACING && (!is_level_given || (feet.y - goal.y).abs() < 0.5);
        let visit = |feet| if is_there(feet) { Break(()) } else { Continue(Some(goal)) };
        let mut path = self.explore(start, &[], visit).path()?;
        path.push(goal.with_y(path.last()?.y));
        Some(self.string_pull(&path))
    }
}

#[doc(hidden)]
impl Navigator {
    /// Like [`Self::route`], but the route ends as soon as it meets `goal`, and goes through no door.
    pub fn approach(&self, from: DVec3, goal: Goal) -> Option<Vec<DVec3>> {
        Some(self.string_pull(&self.search_for_goal(from, goal).path()?))
    }

    /// Like [`Self::approach`], but the route ends as near to `point` as it can, provided that is within `reach`.
    pub fn towards(&self, from: DVec3, point: DVec3, reach: f64) -> Option<Vec<DVec3>> {
        let Search { nodes, end } = self.search_for_goal(from, Goal::around(point, Walkable::SPACING));
        let gap = |&at: &usize| Goal::around(point, 0.0).gap(self.to_space(nodes[at].feet), &self.terrain.body);
        let nearest = || (0..nodes.len()).min_by_key(|at| gap(at).to_bits()).filter(|at| gap(at) <= reach);
        let end = end.or_else(nearest);
        Some(self.string_pull(&Search { nodes, end }.path()?))
    }

    /// Returns, for each goal, whether it is certainly unreachable from all of the starts without going through a door.
    /// If the place is too large to explore, every answer is false. No floor is explored twice, however many starts and
    /// goals there are.
    pub fn cut_off(&self, starts: &[DVec3], goals: &[Goal]) -> Vec<bool> {
        /// A goal that has not been reached, with a bounding circle for a cheap first test.
        struct UnmetGoal {
            index: usize,
            centre: DVec3,
            radius: f64,
        }

        let mut unmet = Vec::from_iter(goals.iter().enumerate().map(|(index, goal)| UnmetGoal {
            index,
            centre: goal.aperture.centre(),
            radius: goal.aperture.half_size.length() + goal.margin,
        }));
        let mut starts = Vec::from_iter(starts.iter().copied().rev());
        let mut explored = 0;
        while let Some(start) = starts.pop()
            && !unmet.is_empty()
        {
            let search = self.explore(self.to_local(start), &self.doors, |feet| {
                let feet = self.to_space(feet);
                unmet.retain(|&UnmetGoal { index, centre, radius }| {
                    centre.xz().distance_squared(feet.xz()) > radius * radius
                        || !goals[index].is_met(feet, &self.terrain.body)
                });
                unmet.last().map_or(Break(()), |goal| Continue(Some(self.to_local(goal.centre))))
            });
            explored += search.nodes.len();
            if explored >= MAX_EXPLORED {
                unmet.clear();
            }
            // A start on the floor that was just explored can reach nothing new.
            let floor = self.floor_of(&search);
            starts.retain(|&start| !floor.is_near(start, 0.0));
        }
        (0..goals.len()).map(|index| unmet.binary_search_by_key(&index, |goal| goal.index).is_ok()).collect()
    }

    /// All that can be walked to without going through a door, up to about 4,000 square metres.
    pub fn walkable(&self, from: DVec3) -> Walkable {
        self.floor_of(&self.explore(self.to_local(from), &self.doors, |_| Continue(None)))
    }

    fn floor_of(&self, search: &Search) -> Walkable {
        search.nodes.iter().map(|node| self.to_space(node.feet)).collect()
    }

    fn search_for_goal(&self, from: DVec3, goal: Goal) -> Search {
        let is_there = |feet| goal.is_met(self.to_space(feet), &self.terrain.body);
        let towards = Some(self.to_local(goal.aperture.centre()));
        self.explore(
            self.to_local(from),
            &self.doors,
            |feet| if is_there(feet) { Break(()) } else { Continue(towards) },
        )
    }

    /// Converts a point from the space's frame to the terrain's, which is relative to the colliders' origin.
    fn to_local(&self, point: DVec3) -> Vec3 {
        (point - self.terrain.origin).as_vec3()
    }

    fn to_space(&self, point: Vec3) -> DVec3 {
        self.terrain.origin + point.as_dvec3()
    }

    /// Shortens a path by skipping the points that a straight walk can bypass. Returns its corners in the space's
    /// frame, without the start.
    fn string_pull(&self, path: &[Vec3]) -> Vec<DVec3> {
        let mut corners = Vec::new();
        let mut here = 0;
        while here + 1 < path.len() {
            let in_sight = (here + 2..path.len()).take_while(|&far| self.can_bypass(&path[here..=far]));
            here = in_sight.last().unwrap_or(here + 1);
            corners.push(self.to_space(path[here]));
        }
        corners
    }

    /// Searches outwards from `start`, through none of the `doors`. `visit` is called at each node. It either ends the
    /// search there, or continues with an optional target for the A* heuristic.
    fn explore(
        &self,
        start: Vec3,
        doors: &[Aperture],
        mut visit: impl FnMut(Vec3) -> ControlFlow<(), Option<Vec3>>,
    ) -> Search {
        let start = self.terrain.support(start, MAX_DROP).map_or(start, |ground| start.with_y(ground.level));
        let mut nodes = vec![Node { cell: IVec2::ZERO, feet: start, travelled: 0.0, climbed: 0.0, parent: 0 }];
        // The frontier is keyed by the bits of each cost, since positive floats sort as their bits do.
        let mut frontier = BinaryHeap::from([Reverse((0_u32, 0))]);
        let mut levels_seen = BTreeMap::from([([0; 2], vec![start.y])]);
        while let Some(Reverse((_, index))) = frontier.pop()
            && nodes.len() < MAX_EXPLORED
        {
            let Node { cell, feet, travelled, climbed, .. } = nodes[index];
            let Continue(towards) = visit(feet) else {
                return Search { nodes, end: Some(index) };
            };
            let crosses_no_door = |next: &Vec3| {
                doors
                    .iter()
                    .all(|door| door.crossing(self.to_space(feet), self.to_space(*next), &self.terrain.body).is_none())
            };
            for direction in (0..9).map(|index| IVec2::new(index % 3 - 1, index / 3 - 1)) {
                let seen = levels_seen.entry((cell + direction).into()).or_default();
                // A cell is visited once for each floor. Heights within two steps of each other count as the same
                // floor.
                if seen.iter().any(|level| (level - feet.y).abs() < 2.0 * self.terrain.step_height() + 0.01) {
                    continue;
                }
                let xz = start.xz() + (cell + direction).as_vec2() * SPACING;
                if let Some(next) = self
                    .walk(feet, xz, MARGIN, f32::INFINITY)
                    .or_else(|| self.step_into_gap(feet, xz, direction))
                    .filter(crosses_no_door)
                {
                    seen.push(next.y);
                    let travelled = travelled + next.distance(feet);
                    let climbed = climbed + (next.y - feet.y - ROUGHNESS).max(0.0);
                    let is_in_range = towards.is_some_and(|goal| goal.distance(start) < MAX_RANGE_OF_DETOURS);
                    let detour = if is_in_range { (climbed * DETOUR_PER_METRE_CLIMBED).min(MAX_DETOUR) } else { 0.0 };
                    let cost = travelled + towards.map_or(0.0, |goal| detour + xz.distance(goal.xz()));
                    frontier.push(Reverse((cost.to_bits(), nodes.len())));
                    nodes.push(Node { cell: cell + direction, feet: next, travelled, climbed, parent: index });
                }
            }
        }
        Search { nodes, end: None }
    }

    /// Steps to the middle of a gap that is too narrow to hold a grid point with a margin to spare. `to` is the grid
    /// point that could not be walked to, and `direction` is that of the step.
    fn step_into_gap(&self, from: Vec3, to: Vec2, direction: IVec2) -> Option<Vec3> {
        const TRIES_EACH_WAY: i8 = 7;
        let across = direction.as_vec2().normalize().perp() * SPACING;
        let is_free = |xz: Vec2, margin| self.terrain.is_free(Vec3::new(xz.x, from.y, xz.y), margin);
        if is_free(to - across, MARGIN) || is_free(to + across, MARGIN) || !is_free(to, -self.terrain.max_penetration())
        {
            return None;
        }
        let tries = (-TRIES_EACH_WAY..=TRIES_EACH_WAY).map(|offset| to + across * f32::from(offset) / 10.0);
        let free = Vec::from_iter(tries.filter(|&xz| is_free(xz, SKIN)));
        self.walk(from, *free.get(free.len() / 2)?, 0.0, f32::INFINITY)
    }

    /// Where a straight walk to the X and Z of `to` ends, if it gets there with `margin` to spare and its feet never rise
    /// above `max_level`. The walk is probed in steps of about one tick's move, since the body must clear each step at
    /// the height that it had before it.
    fn walk(&self, from: Vec3, to: Vec2, margin: f32, max_level: f32) -> Option<Vec3> {
        let step_count = (from.xz().distance(to) / PROBE_STEP).ceil();
        (1..=step_count as u32).try_fold(from, |feet, step| {
            let xz = from.xz().lerp(to, step as f32 / step_count);
            let ahead = Vec3::new(xz.x, feet.y, xz.y);
            let ground = self
                .terrain
                .support(ahead, self.terrain.step_height())
                .filter(|ground| !ground.is_steep && !ground.is_fence && ground.level <= max_level)?;
            // A visitor who starts against a wall needs a few steps to get clear of it.
            let margin = if self.terrain.is_free(feet, margin) { margin } else { 0.0 };
            let next = ahead.with_y(ground.level);
            let fits = self.terrain.is_free(ahead, margin) && (next.y <= feet.y || self.terrain.is_free(next, 0.0));
            fits.then_some(next)
        })
    }

    /// Whether a straight walk joins the ends of `path`, and goes no higher than the path does.
    fn can_bypass(&self, path: &[Vec3]) -> bool {
        let &[from, .., to] = path else { return true };
        let highest = path.iter().map(|feet| feet.y).fold(from.y, f32::max);
        self.walk(from, to.xz(), MARGIN, highest + 2.0 * ROUGHNESS).is_some_and(|end| (end.y - to.y).abs() < 0.05)
    }
}
