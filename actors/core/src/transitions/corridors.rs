//! Corridors are boxes that take whoever walks into them to another layer. This file decides those passages, and the
//! mirrors that show a visitor at a corridor's other end.

use enfilade_messages::definition::{Corridor, CorridorStyle};
use enfilade_messages::event::Event;
use enfilade_messages::geometry::Bounds;
use enfilade_messages::passage::{Mirror, Reason, Refusal, Request, Via, carry};
use enfilade_messages::protocol::{ArrivalPoint, Passage, TransitionQuery};
use enfilade_messages::ticks_in;
use glam::{DAffine3, DVec3};

use super::TransitionCheck;

/// How far under a box the feet may be and still count as in it: a captured floor is never quite where it is typed.
const FLOOR_SLACK_METRES: f64 = 0.1;

impl TransitionCheck<'_> {
    /// The passage through a corridor whose box the step has entered, if there is one.
    ///
    /// A corridor is tried once each time that its box is entered, so a refusal is reported once. If it is refused only
    /// because the far side is loading, it is tried again for as long as the visitor stays in the box.
    pub(super) fn through_corridor(&mut self) -> Option<Passage> {
        let &TransitionQuery { visitor, ref space, from, .. } = self.query;
        let feet = self.feet();
        let awaited = self.standing.waiting.take_if(|(request, _)| matches!(request, Request::Corridor(..)));
        for corridor in &self.realm.atlas.corridors {
            for is_exit in corridor.ends().filter(|&is_exit| corridor.way(is_exit).0 == space) {
                let (_, bounds, to) = corridor.way(is_exit);
                let bounds = with_floor_slack(bounds);
                let request = || Request::Corridor(corridor.key.clone(), is_exit);
                let has_entered = from.is_some_and(|from| !bounds.contains(from) && bounds.meets(from, feet));
                let is_awaited =
                    bounds.contains(feet) && awaited.as_ref().is_some_and(|(awaited, _)| *awaited == request());
                if !has_entered && !is_awaited {
                    continue;
                }
                let Refusal { reason, needs } = match self.take_corridor(corridor, is_exit) {
                    Ok(passage) => return Some(passage),
                    Err(refusal) => refusal,
                };
                if reason == Reason::Loading {
                    self.standing.waiting = Some((request(), to.clone()));
                }
                if has_entered || reason != Reason::Loading {
                    self.events.push(Event::CorridorRefused { visitor, corridor: corridor.key.clone(), reason, needs });
                }
            }
        }
        None
    }

    /// Gives the visitor a mirror for as long as they are at either end of a corridor with `mirror_players`, whether or
    /// not the corridor leads anywhere from that end.
    pub(super) fn update_mirror(&mut self) {
        let &TransitionQuery { visitor, ref space, .. } = self.query;
        let feet = self.feet();
        let mirroring = self.realm.atlas.corridors.iter().filter(|corridor| corridor.mirror_players);
        let mut ends =
            mirroring.flat_map(|corridor| [false, true].map(|end| (corridor.way(end), corridor.way(!end).1)));
        let end = ends.find(|&((here, bounds, _), _)| here == space && with_floor_slack(bounds).contains(feet));
        let mirror = end.map(|((_, near, there), far)| Mirror { space: there.clone(), offset: far.min - near.min });
        if mirror != self.standing.mirror {
            let old = std::mem::replace(&mut self.standing.mirror, mirror.clone());
            if let Some(Mirror { space, .. }) = old {
                self.events.push(Event::MirrorHidden { visitor, space });
            }
            if let Some(Mirror { space, .. }) = mirror {
                self.events.push(Event::MirrorShown { visitor, space });
            }
        }
    }

    /// Makes the passage and starts the cooldown, unless the corridor is refused. `is_exit` means that it is taken in
    /// reverse.
    fn take_corridor(&mut self, corridor: &Corridor, is_exit: bool) -> Result<Passage, Refusal> {
        let atlas = &self.realm.atlas;
        let motion = self.query.motion;
        let (_, near_box, to) = corridor.way(is_exit);
        let (_, far_box, _) = corridor.way(!is_exit);
        if let Some(unmet) = atlas.unmet(&corridor.requirements, &self.standing, self.flags) {
            return Err(unmet.into());
        }
        if self.standing.cooldowns.get(&corridor.key).is_some_and(|&until| self.tick < until) {
            return Err(Reason::Cooldown.into());
        }
        self.realm.way_into(to, &self.standing)?;
        let until = self.tick + ticks_in(f64::from(corridor.cooldown_millis) / 1000.0);
        self.standing.cooldowns.insert(corridor.key.clone(), until);
        self.standing.way_back = None;

        // A corridor's yaw and pitch are in the exit's frame, so they do not apply on the way back.
        let yaw = corridor.yaw.filter(|_| !is_exit);
        let pitch = corridor.pitch.filter(|_| !is_exit);
        let there_from_here = DAffine3::from_translation(far_box.min - near_box.min);
        let turn = yaw.map_or(0.0, |yaw| yaw - motion.pose.yaw);
        // The velocity turns with the visitor, but the position keeps its offset within the box.
        let mut arrival = carry(motion, DAffine3::from_rotation_y(turn.to_radians()));
        arrival.pose.position = there_from_here.transform_point3(motion.pose.position);
        arrival.pose.yaw = yaw.unwrap_or(motion.pose.yaw);
        arrival.pose.pitch = pitch.map_or(motion.pose.pitch, |pitch| pitch.clamp(-90.0, 90.0));
        Ok(Passage {
            to: to.clone(),
            via: Via::Corridor,
            through: Some(corridor.key.clone()),
            entry: ArrivalPoint::Carried(arrival),
            there_from_here: Some(there_from_here),
            sets_look: yaw.or(pitch).is_some(),
            fades: corridor.style != CorridorStyle::Seamless,
        })
    }
}

fn with_floor_slack(bounds: Bounds) -> Bounds {
    Bounds { min: bounds.min - DVec3::Y * FLOOR_SLACK_METRES, ..bounds }
}
