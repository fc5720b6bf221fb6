//! Moves the figures of a shared world smoothly, between the updates that say where they are.

use enfilade_messages::TICK_SECS;
use enfilade_messages::company::Figure;
use enfilade_messages::geometry::Pose;
use enfilade_messages::passage::{Standing, carry};
use enfilade_messages::realm::Realm;
use enfilade_messages::visitor::{Gait, Motion};
use serde::{Deserialize, Serialize};

/// How long a figure takes to get to where it was last heard to be. That is two updates, so that a late one shows no halt.
const INTERPOLATION_TICKS: u64 = 6;
/// A figure that is further off than this, in metres, has been set down there.
const MAX_INTERPOLATION_METRES: f64 = 3.0;
/// How much of a change of speed shows each tick, so that limbs start and stop gently.
const SPEED_EASING: f64 = 0.2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct PeerInterpolators {
    all: Vec<PeerInterpolator>,
    tick: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct PeerInterpolator {
    shown: Figure,
    target: Pose,
    ticks_left: u64,
}

impl PeerInterpolators {
    pub(super) fn set_targets(&mut self, crowd: Vec<Figure>, realm: Option<&Realm>) {
        let interpolator = |figure: Figure| {
            let target = figure.pose;
            let theirs = self.all.iter().filter(|old| old.shown.visitor == figure.visitor);
            let distance = |pose: &Pose| pose.point().distance(target.point());
            let starts = theirs.filter_map(|old| Some((old, pose_in_layer_of(&old.shown, &figure, realm)?)));
            let start = starts.min_by(|(_, a), (_, b)| distance(a).total_cmp(&distance(b)));
            match start.filter(|(_, pose)| distance(pose) < MAX_INTERPOLATION_METRES) {
                Some((old, pose)) => {
                    let ticks_left = if old.target == target { old.ticks_left } else { INTERPOLATION_TICKS };
                    let mut shown = figure;
                    shown.pose = pose;
                    shown.speed = old.shown.speed;
                    PeerInterpolator { shown, target, ticks_left }
                }
                None => PeerInterpolator { shown: figure, target, ticks_left: 0 },
            }
        };
        self.all = crowd.into_iter().map(interpolator).collect();
    }

    /// The figures at a tick, which is no earlier than the last.
    pub(super) fn at(&mut self, tick: u64) -> Vec<Figure> {
        let ticks = tick.saturating_sub(std::mem::replace(&mut self.tick, tick));
        (0..ticks.min(INTERPOLATION_TICKS)).for_each(|_| self.all.iter_mut().for_each(PeerInterpolator::step));
        self.all.iter().map(|interpolator| interpolator.shown.clone()).collect()
    }
}

impl PeerInterpolator {
    fn step(&mut self) {
        let Figure { pose, speed, .. } = &mut self.shown;
        let target = self.target;
        let share = (self.ticks_left.max(1) as f64).recip();
        let before = pose.position;
        let turn = (target.yaw - pose.yaw + 180.0).rem_euclid(360.0) - 180.0;
        self.ticks_left = self.ticks_left.saturating_sub(1);
        *pose = match self.ticks_left {
            0 => target,
            _ => Pose::new(
                pose.point().lerp(target.point(), share),
                pose.yaw + turn * share,
                pose.pitch + (target.pitch - pose.pitch) * share,
            ),
        };
        *speed += ((pose.position - before).with_y(0.0).length() / TICK_SECS - *speed) * SPEED_EASING;
        *speed = if *speed < 0.01 { 0.0 } else { *speed };
    }
}

/// The pose of an `old` figure in the layer of a `new` one: as it is, or through the nearest door between the two.
fn pose_in_layer_of(old: &Figure, new: &Figure, realm: Option<&Realm>) -> Option<Pose> {
    if old.space == new.space {
        return Some(old.pose);
    }
    let anybody = Standing::default();
    let doors = realm?.doors(&old.space, &anybody).flatten().filter(|door| door.to == new.space);
    let feet = old.pose.position;
    let door = doors.min_by(|a, b| a.aperture.distance_to(feet).total_cmp(&b.aperture.distance_to(feet)))?;
    Some(carry(Motion::at(old.pose, Gait::Walk), door.there_from_here).pose)
}

#[cfg(test)]
mod tests {
    use enfilade_messages::id::VisitorId;
    use glam::DVec3;

    use super::*;

    fn at(z: f64, yaw: f64) -> Vec<Figure> {
        let pose = Pose::new(DVec3::Z * z, yaw, 0.0);
        vec![Figure::new(VisitorId(1), "hall".into(), pose)]
    }

    #[test]
    fn a_walk_that_is_heard_of_unevenly_is_shown_without_a_halt_or_a_leap() {
        let mut interpolators = PeerInterpolators::default();
        let mut shown = Vec::new();
        for tick in 0..120 {
            if [0, 5, 6, 9].contains(&(tick % 12)) {
                interpolators.set_targets(at((tick / 3) as f64 * 0.125, 0.0), None);
            }
            shown.push(interpolators.at(tick + 1)[0].pose.position.z);
        }
        assert!(shown[24..].windows(2).all(|pair| (1.4..3.6).contains(&((pair[1] - pair[0]) / TICK_SECS))));
        let at_rest = (121..200).map(|tick| interpolators.at(tick)).last().unwrap();
        assert_eq!(at_rest, at(39.0 * 0.125, 0.0));
    }

    #[test]
    fn a_figure_turns_the_short_way_and_does_not_glide_from_a_warp() {
        let mut interpolators = PeerInterpolators::default();
        interpolators.set_targets(at(0.0, 350.0), None);
        interpolators.set_targets(at(0.0, 20.0), None);
        assert_eq!(interpolators.at(1)[0].pose.yaw, 355.0);
        interpolators.set_targets(at(9.0, 20.0), None);
        assert_eq!(interpolators.at(2), at(9.0, 20.0));
    }
}
