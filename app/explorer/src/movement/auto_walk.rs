//! Click-to-walk: plans a route to a clicked point, which may be beyond doors, and steers the visitor along it.

use std::collections::{BTreeSet, VecDeque};

use enfilade_core::{Navigator, RouteFollower};
use enfilade_messages::Problem;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Aperture, Standing};
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::walkable::Goal;
use glam::DVec3;

use super::Course;
use crate::world::WorldView;
use crate::{BackgroundTask, Platform};

/// How far from a point a walk may end, since a table or a wall can be clicked too.
const REACH_METRES: f64 = 1.5;
/// A corner counts as reached within this distance.
const ARRIVAL_METRES: f64 = 0.08;
/// The walk slows down within this distance of its last corner.
const SLOWING_METRES: f64 = 0.4;
/// Coming this much nearer to a corner counts as progress.
const MIN_PROGRESS_METRES: f64 = 0.01;
/// A walk that has got no nearer for so many ticks is given up.
const STALL_TICKS: u64 = 90;

pub(crate) struct AutoWalk {
    pub goal_space: SpaceId,
    goal: DVec3,
    /// The space that `route` is in. The route is planned again in each space on the way.
    route_space: Option<SpaceId>,
    planning: BackgroundTask<Option<Vec<DVec3>>>,
    pub route: RouteFollower<DVec3>,
    /// Whether the camera turns to face along the route. It stops doing so once the visitor has turned it.
    pub turns_camera: bool,
}

/// What a walk asks for in one frame.
pub(crate) enum WalkStep {
    /// The route is still being planned.
    Wait,
    /// The visitor is to take this course.
    Go(Course),
    /// There is no route to the goal.
    NoWay,
    /// The planning of the route has failed.
    Failed(Problem),
    /// The visitor has arrived, or is stuck.
    Stop,
}

impl AutoWalk {
    pub(crate) fn new(goal_space: SpaceId, goal: DVec3) -> Self {
        Self {
            goal_space,
            goal,
            route_space: None,
            turns_camera: true,
            planning: BackgroundTask::default(),
            route: follow(Vec::new()),
        }
    }

    /// Plans a route in each space that the visitor comes to, and follows it for a frame of `secs`.
    pub(crate) fn advance(&mut self, platform: &dyn Platform, world: &WorldView, body: Body, secs: f64) -> WalkStep {
        let snapshot = &world.snapshot;
        let Some((visitor, place)) = snapshot.whereabouts(world.me) else { return WalkStep::Stop };
        let here = &visitor.space.id;
        let feet = visitor.current.pose.position;
        if self.route_space.as_ref() != Some(here) {
            self.route_space = Some(here.clone());
            let place = place.clone();
            let point = self.goal;
            // This is `None` if the goal is in this space, and `Some(None)` if no door leads towards it.
            let door = (self.goal_space != *here)
                .then(|| first_door(snapshot.realm.as_ref()?, here, &self.goal_space, &visitor.standing));
            self.route = follow(Vec::new());
            self.planning = BackgroundTask::start(platform, move || {
                let navigator = Navigator::new(&place, body);
                match door {
                    None => navigator.towards(feet, point, REACH_METRES),
                    Some(door) => through(&navigator, feet, door?),
                }
            });
        }
        match self.planning.finish() {
            Some(Ok(Some(route))) => self.route = follow(route),
            Some(Ok(None)) => return WalkStep::NoWay,
            Some(Err(problem)) => return WalkStep::Failed(problem),
            None => {}
        }
        let way_to = |corner: &DVec3| (corner - feet).with_y(0.0);
        let reached = self.route.corners().iter().take_while(|corner| way_to(corner).length() < ARRIVAL_METRES).count();
        self.route.pass(reached);
        let way = self.route.corners().front().map(way_to);
        if let Some(way) = way {
            self.route.record_distance(way.length());
        }
        // A slow frame is a long stride, which must not go past a corner.
        let stride = body.speed * secs;
        let slowing =
            (2.0 * stride).max(if self.route.corners().len() == 1 { SLOWING_METRES } else { 2.0 * ARRIVAL_METRES });
        let way = way.filter(|_| self.route.stalled_ticks(snapshot.tick) < STALL_TICKS);
        match way {
            Some(way) => WalkStep::Go(Course { heading: way.normalize(), share: (way.length() / slowing).min(1.0) }),
            None if self.planning.is_running() => WalkStep::Wait,
            None => WalkStep::Stop,
        }
    }
}

fn follow(corners: Vec<DVec3>) -> RouteFollower<DVec3> {
    RouteFollower::new(corners, MIN_PROGRESS_METRES)
}

/// The first door of the route through the fewest doors, found by breadth-first search.
fn first_door(realm: &Realm, from: &SpaceId, to: &SpaceId, standing: &Standing) -> Option<Aperture> {
    let mut ways =
        VecDeque::from_iter(realm.doors_around(from, standing).flatten().map(|door| (door.to, door.aperture)));
    let mut seen = BTreeSet::from([from.clone()]);
    loop {
        match ways.pop_front()? {
            (space, first) if space == *to => return Some(first),
            (space, first) if seen.insert(space.clone()) => {
                ways.extend(realm.doors(&space, standing).flatten().map(|door| (door.to, first)));
            }
            _ => {}
        }
    }
}

/// A route up to the middle part of a door, and on past its plane.
fn through(navigator: &Navigator, from: DVec3, door: Aperture) -> Option<Vec<DVec3>> {
    let middle = Aperture { half_size: door.half_size * DVec3::new(0.5, 1.0, 0.0), ..door };
    let mut route =
        [middle, door].iter().find_map(|&aperture| navigator.approach(from, Goal { aperture, margin: 0.15 }))?;
    route.push(route.last().unwrap_or(&from) - door.inward());
    Some(route)
}
