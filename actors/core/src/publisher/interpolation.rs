//! Moves the figures of other visitors in a shared world smoothly, by interpolating between the server's updates of
//! their poses.

use enfilade_messages::TICK_SECS;
use enfilade_messages::company::Figure;
use enfilade_messages::geometry::Pose;
use enfilade_messages::passage::{Standing, carry};
use enfilade_messages::realm::Realm;
use enfilade_messages::visitor::{Gait, Motion};
use serde::{Deserialize, Serialize};

/// How long a figure takes to reach its latest reported pose. That is the time of two updates, so that one late update
/// causes no halt.
const INTERPOLATION_TICKS: u64 = 6;
/// A figure that is at least this far from its reported pose has been teleported, and is not interpolated.
const MAX_INTERPOLATION_METRES: f64 = 3.0;
/// The fraction of a change of speed that shows in each tick, so that limbs start and stop gently.
const SPEED_EASING: f64 = 0.2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct PeerInterpolators {
    all: Vec<PeerInterpolator>,
    /// The tick that the figures have been advanced to.
    tick: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct PeerInterpolator {
    /// The figure as it is drawn now.
    shown: Figure,
    /// The latest reported pose.
    target: Pose,
    ticks_left: u64,
}

impl PeerInterpolators {
    /// Takes the latest reported figures as the targets. A figure that is not in `crowd` is forgotten.
    pub(super) fn set_targets(&mut self, crowd: Vec<Figure>, realm: Option<&Realm>) {
        self.all = crowd.into_iter().map(|figure| self.interpolator_for(figure, realm)).collect();
    }

    /// An interpolator that leads to `figure` from where its visitor is shown now.
    fn interpolator_for(&self, figure: Figure, realm: Option<&Realm>) -> PeerInterpolator {
        let target = figure.pose;
        let distance = |pose: &Pose| pose.point().distance(target.point());
        // A visitor in a corridor has a figure at each end, so the new figure continues whichever old one is nearest.
        let same_visitor = self.all.iter().filter(|old| old.shown.visitor == figure.visitor);
        let starts = same_visitor.filter_map(|old| Some((old, pose_in_layer_of(&old.shown, &figure, realm)?)));
        let nearest = starts.min_by(|(_, a), (_, b)| distance(a).total_cmp(&distance(b)));
        match nearest.filter(|(_, pose)| distance(pose) < MAX_INTERPOLATION_METRES) {
            Some((old, pose)) => {
                // A repeated target does not restart the countdown, or the figure would never arrive.
                let ticks_left = if old.target == target { old.ticks_left } else { INTERPOLATION_TICKS };
                let mut shown = figure;
                shown.pose = pose;
                shown.speed = old.shown.speed;
                PeerInterpolator { shown, target, ticks_left }
            }
            None => PeerInterpolator { shown: figure, target, ticks_left: 0 },
        }
    }

    /// Advances the figures to `tick`, and returns them. `tick` must be no earlier than in the last call.
    pub(super) fn at(&mut self, tick: u64) -> Vec<Figure> {
        let elapsed_ticks = tick.saturating_sub(self.tick);
        self.tick = tick;
        for _ in 0..elapsed_ticks.min(INTERPOLATION_TICKS) {
            for interpolator in &mut self.all {
                interpolator.step();
            }
        }
        self.all.iter().map(|interpolator| interpolator.shown.clone()).collect()
    }
}

impl PeerInterpolator {
    /// Moves the figure one tick towards its target, by an equal share of what remains.
    fn step(&mut self) {
        let Figure { pose, speed, .. } = &mut self.shown;
        let target = self.target;
        let share = (self.ticks_left.max(1) as f64).recip();
        let before = pose.position;
        // The figure turns the short way round: by −180° to 180°.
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
        let ground_speed = (pose.position - before).with_y(0.0).length() / TICK_SECS;
        *speed += (ground_speed - *speed) * SPEED_EASING;
        // The easing never quite reaches zero by itself.
        if *speed < 0.01 {
            *speed = 0.0;
        }
    }
}

/// The pose of the `old` figure in the layer of the `new` one. If the layers differ, the pose is carried through the
/// nearest door between them, and the result is `None` if there is no such door.
fn pose_in_layer_of(old: &Figure, new: &Figure, realm: Option<&Realm>) -> Option<Pose> {
    if old.space == new.space {
        return Some(old.pose);
    }
    let default_standing = Standing::default();
    let doors = realm?.doors(&old.space, &default_standing).flatten().filter(|door| door.to == new.space);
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
