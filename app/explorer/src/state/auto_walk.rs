//! Click-to-walk: plans a route to a clicked point, which may be beyond doors, and steers the visitor along it.

use std::collections::{BTreeSet, VecDeque};

use enfilade_actors::Navigator;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Aperture, Standing};
use enfilade_messages::realm::Realm;
use enfilade_messages::walkable::Goal;
use glam::DVec3;

use super::Explorer;
use crate::background_task::BackgroundTask;
use crate::controls::Action;
use crate::prompt::Prompt;

/// How far from a point a walk may end, since a table or a wall can be clicked too.
const REACH_METRES: f64 = 1.5;
/// A corner counts as reached within this distance.
const ARRIVAL_METRES: f64 = 0.08;
/// The walk slows down within this distance of its last corner.
const SLOWING_METRES: f64 = 0.4;
/// A walk that has got no nearer for so many ticks is given up.
const STALL_TICKS: u64 = 90;

pub(crate) struct AutoWalk {
    pub goal_space: SpaceId,
    goal: DVec3,
    /// The space that `route` is in. The route is planned again in each space on the way.
    route_space: Option<SpaceId>,
    planning: BackgroundTask<Option<Vec<DVec3>>>,
    pub route: VecDeque<DVec3>,
    /// The least distance so far to the next corner, and the tick at which it was reached.
    nearest_metres: f64,
    nearest_tick: u64,
}

impl AutoWalk {
    fn reset_progress(&mut self) {
        self.nearest_metres = f64::MAX;
        self.nearest_tick = 0;
    }
}

impl Explorer {
    /// Sets off for what is seen in a direction.
    pub(crate) fn walk_towards(&mut self, direction: DVec3) {
        let seen = self.realm().and_then(|realm| self.frame(glam::UVec2::splat(256)).probe(realm, direction));
        if let Some((space, point)) = seen {
            self.walk_to(space, point);
        }
    }

    pub(crate) fn walk_to(&mut self, space: SpaceId, point: DVec3) {
        if self.mode() == Action::Walk && !self.has_w() && !self.is_in_cinematic() && !self.is_watching_log() {
            self.auto_walk = Some(AutoWalk {
                goal_space: space,
                goal: point,
                route_space: None,
                planning: BackgroundTask::default(),
                route: VecDeque::new(),
                nearest_metres: f64::MAX,
                nearest_tick: 0,
            });
        }
    }

    /// Advances the walk, and returns the way to go as shares of walking speed. Any step of the visitor's own ends the
    /// walk.
    pub(super) fn run_auto_walk(&mut self, secs: f64) -> Option<DVec3> {
        let mut walk =
            self.auto_walk.take().filter(|_| self.direction().length() == 0.0 && self.mode() == Action::Walk)?;
        let snapshot = self.snapshot.clone();
        let body = self.settings.visitor;
        let (visitor, place) = snapshot.whereabouts(self.me)?;
        let here = &visitor.space.id;
        let feet = visitor.current.pose.position;
        if walk.route_space.as_ref() != Some(here) {
            walk.route_space = Some(here.clone());
            let place = place.clone();
            let point = walk.goal;
            // This is `None` if the goal is in this space, and `Some(None)` if no door leads towards it.
            let door = (walk.goal_space != *here)
                .then(|| first_door(snapshot.realm.as_ref()?, here, &walk.goal_space, &visitor.standing));
            walk.route.clear();
            walk.planning = BackgroundTask::start(&*self.platform, move || {
                let navigator = Navigator::new(&place, body);
                match door {
                    None => navigator.towards(feet, point, REACH_METRES),
                    Some(door) => through(&navigator, feet, door?),
                }
            });
        }
        match walk.planning.finish() {
            Some(Some(route)) => {
                walk.route = route.into();
                walk.reset_progress();
            }
            Some(None) => self.panels.notify(Prompt::notice(self.locale.get("no-way-there"))),
            None => {}
        }
        while walk.route.pop_front_if(|corner| (*corner - feet).with_y(0.0).length() < ARRIVAL_METRES).is_some() {
            walk.reset_progress();
        }
        let way = walk.route.front().map(|corner| (corner - feet).with_y(0.0));
        if let Some(way) = way.filter(|way| way.length() < walk.nearest_metres - 0.01) {
            walk.nearest_metres = way.length();
            walk.nearest_tick = snapshot.tick;
        }
        // A slow frame is a long stride, which must not go past a corner.
        let stride = body.speed * secs;
        let slowing = (2.0 * stride).max(if walk.route.len() == 1 { SLOWING_METRES } else { 2.0 * ARRIVAL_METRES });
        let way = way.filter(|_| snapshot.tick < walk.nearest_tick + STALL_TICKS);
        if way.is_some() || walk.planning.is_running() {
            self.auto_walk = Some(walk);
        }
        let way = way?;
        Some(self.steer_towards(way.normalize(), secs) * (way.length() / slowing).min(1.0))
    }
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
