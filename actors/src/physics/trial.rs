//! Whether a guest can have made a move. No character controller runs for them: a thin rod is swept along it.

use enfilade_messages::passage::Foul;
use enfilade_messages::protocol::{Movement, Trial};
use enfilade_messages::visitor::{Gait, Motion};
use enfilade_messages::wire::UPDATES_PER_SECOND;

use super::terrain::Terrain;
use super::walk;

/// How far over the ground the feet can be while they rise, in metres, besides a step: a jump, and some to spare.
const HIGHEST_RISE: f32 = 0.8;
/// Whoever turns up this near the spawn, in metres, has asked to go back to it or has fallen out of the world.
const AT_SPAWN: f64 = 0.3;

/// How much of a guest's speed a move takes. Falling is free.
pub(crate) fn effort(from: &Motion, to: &Motion) -> f64 {
    let way = to.pose.position - from.pose.position;
    way.with_y(way.y.max(0.0)).length()
}

/// Where a guest is after a move, and how they came there.
pub(super) fn judge(terrain: &Terrain, before: Motion, trial: &Trial) -> (Motion, Movement) {
    let Some(foul) = foul(terrain, &before, trial) else {
        let velocity = (trial.motion.pose.position - before.pose.position) * f64::from(UPDATES_PER_SECOND);
        return (Motion { velocity, ..trial.motion }, Movement::Stepped);
    };
    let spawn = walk::spawn(terrain);
    match spawn.pose.position.distance(trial.motion.pose.position) < AT_SPAWN {
        true => (spawn, Movement::Rescued),
        false => (before, Movement::Refused(foul)),
    }
}

fn foul(terrain: &Terrain, before: &Motion, Trial { motion, reach, shut, .. }: &Trial) -> Option<Foul> {
    let (from, to, reach) = (before.pose.position, motion.pose.position, (*reach)?);
    let [start, end] = [from, to].map(|feet| (feet - terrain.origin).as_vec3());
    let rises_from_nothing = || end.y > start.y && terrain.support(end, terrain.step_height() + HIGHEST_RISE).is_none();
    match () {
        () if effort(before, motion) > reach => Some(Foul::Speed),
        () if shut.iter().any(|door| door.crossing(from, to, &terrain.body).is_some()) => Some(Foul::Wall),
        () if !terrain.is_walkable => None,
        () if motion.gait == Gait::Fly || rises_from_nothing() => Some(Foul::Flight),
        () => terrain.is_in_the_way(start, end).then_some(Foul::Wall),
    }
}
