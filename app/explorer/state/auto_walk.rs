//! Walking by oneself to a point that has been clicked, which may be beyond doors.

use std::collections::{BTreeSet, VecDeque};

use enfilade_actors::Navigator;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Aperture, Standing};
use enfilade_messages::realm::Realm;
use enfilade_messages::walkable::Goal;
use glam::DVec3;

use super::Explorer;
use crate::explorer::background_task::BackgroundTask;
use crate::explorer::controls::Action;
use crate::explorer::prompt::Prompt;

/// How far from a point a walk may end, since a table or a wall can be clicked too.
const REACH_METRES: f64 = 1.5;
/// How near a corner counts as there, and from how far the last one is slowed down for.
const ARRIVAL_METRES: f64 = 0.08;
const SLOWING_METRES: f64 = 0.4;
/// A walk that has got no nearer for so many ticks is given up.
const STALL_TICKS: u64 = 90;

pub(in crate::explorer) struct AutoWalk {
    pub goal: (SpaceId, DVec3),
    /// The space that the route is in.
    route_space: Option<SpaceId>,
    planning: BackgroundTask<Option<Vec<DVec3>>>,
    pub route: VecDeque<DVec3>,
    /// The least distance so far to the next corner, and the tick of that.
    nearest: (f64, u64),
}

impl Explorer {
    /// Sets off for what is seen in a direction.
    pub(in crate::explorer) fn walk_towards(&mut self, direction: DVec3) {
        let seen = self.realm().and_then(|realm| self.frame(glam::UVec2::splat(256)).probe(realm, direction));
        seen.into_iter().for_each(|(space, point)| self.walk_to(space, point));
    }

    pub(in crate::explorer) fn walk_to(&mut self, space: SpaceId, point: DVec3) {
        if self.mode() == Action::Walk && !self.has_w() && !self.is_in_cinematic() && !self.is_watching_log() {
            let (planning, route) = Default::default();
            self.auto_walk =
                Some(AutoWalk { goal: (space, point), route_space: None, planning, route, nearest: (f64::MAX, 0) });
        }
    }

    /// The way to go, at no more than walking speed. Any step of the visitor's own ends the auto walk.
    pub(super) fn run_auto_walk(&mut self, secs: f64) -> Option<DVec3> {
        let mut auto_walk =
            self.auto_walk.take().filter(|_| self.direction().length() == 0.0 && self.mode() == Action::Walk)?;
        let snapshot = self.snapshot.clone();
        let body = self.settings.visitor;
        let (visitor, place) = snapshot.whereabouts(self.me)?;
        let here = &visitor.space.id;
        let feet = visitor.current.pose.position;
        if auto_walk.route_space.replace(here.clone()).as_ref() != Some(here) {
            let place = place.clone();
            let (space, point) = auto_walk.goal.clone();
            let door = (space != *here).then(|| first_door(snapshot.realm.as_ref()?, here, &space, &visitor.standing));
            auto_walk.route.clear();
            auto_walk.planning = BackgroundTask::start(move || {
                let navigator = Navigator::new(&place, body);
                door.map_or_else(
                    || navigator.towards(feet, point, REACH_METRES),
                    |door| through(&navigator, feet, door?),
                )
            });
        }
        match auto_walk.planning.finish() {
            Some(Some(route)) => (auto_walk.route, auto_walk.nearest) = (route.into(), (f64::MAX, 0)),
            Some(None) => self.panels.notify(Prompt::notice(self.locale.get("no-way-there"))),
            None => {}
        }
        // A slow frame is a long stride, which must not go past a corner.
        let stride = body.speed * secs;
        while auto_walk.route.pop_front_if(|corner| (*corner - feet).with_y(0.0).length() < ARRIVAL_METRES).is_some() {
            auto_walk.nearest = (f64::MAX, 0);
        }
        let way = auto_walk.route.front().map(|corner| (corner - feet).with_y(0.0));
        if let Some(way) = way.filter(|way| way.length() < auto_walk.nearest.0 - 0.01) {
            auto_walk.nearest = (way.length(), snapshot.tick);
        }
        let slowing =
            (2.0 * stride).max(if auto_walk.route.len() == 1 { SLOWING_METRES } else { 2.0 * ARRIVAL_METRES });
        let way = way.filter(|_| snapshot.tick < auto_walk.nearest.1 + STALL_TICKS);
        self.auto_walk = Some(auto_walk).filter(|auto_walk| way.is_some() || auto_walk.planning.is_running());
        Some(self.steer_towards(way?.normalize(), secs) * (way?.length() / slowing).min(1.0))
    }
}

/// The door to leave by, on the way through fewest.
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
