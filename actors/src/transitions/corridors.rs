//! Boxes that take whoever walks into them to another layer.

use enfilade_messages::definition::CorridorStyle;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::Bounds;
use enfilade_messages::passage::{Reason, Refusal, Request, Via, carry};
use enfilade_messages::protocol::{Entry, Passage, Sighting};
use enfilade_messages::ticks_in;
use glam::{DAffine3, DVec3};

use super::Hearing;

/// How far under a box the feet may be and still count as in it: a captured floor is never quite where it is typed.
const FLOOR_SLACK: f64 = 0.1;

impl Hearing<'_> {
    /// A corridor is tried once for each time that its box is entered, so a refusal is told once. One that is refused
    /// only because the far side is loading goes when that is ready, if the visitor is still in the box.
    pub(super) fn through_corridor(&mut self) -> Option<Passage> {
        let (&Sighting { visitor, ref space, from, .. }, feet) = (self.sighting, self.feet());
        let were_in = std::mem::take(&mut self.standing.corridors);
        let awaited = self.standing.waiting.take_if(|(request, _)| matches!(request, Request::Corridor(..)));
        for (index, corridor) in self.realm.atlas.corridors.iter().enumerate() {
            for is_exit in corridor.ends().filter(|&is_exit| corridor.way(is_exit).0 == space) {
                let (_, bounds, to) = corridor.way(is_exit);
                let bounds = Bounds { min: bounds.min - DVec3::Y * FLOOR_SLACK, ..bounds };
                let (request, is_in) = (Request::Corridor(index, is_exit), bounds.contains(feet));
                self.standing.corridors.extend(is_in.then_some((index, is_exit)));
                let has_entered =
                    !were_in.contains(&(index, is_exit)) && from.is_some_and(|from| bounds.meets(from, feet));
                let is_awaited = is_in && awaited.as_ref().is_some_and(|(awaited, _)| *awaited == request);
                if !has_entered && !is_awaited {
                    continue;
                }
                let Refusal { reason, needs } = match self.take_corridor(index, is_exit) {
                    Ok(passage) => return Some(passage),
                    Err(refusal) => refusal,
                };
                if reason == Reason::Loading {
                    self.standing.waiting = Some((request, to.clone()));
                }
                if has_entered || reason != Reason::Loading {
                    self.events.push(Event::CorridorRefused { visitor, corridor: corridor.key.clone(), reason, needs });
                }
            }
        }
        None
    }

    fn take_corridor(&mut self, index: usize, is_exit: bool) -> Result<Passage, Refusal> {
        let (atlas, motion) = (&self.realm.atlas, self.sighting.motion);
        let corridor = &atlas.corridors[index];
        let ((_, near_box, to), (_, far_box, _)) = (corridor.way(is_exit), corridor.way(!is_exit));
        atlas.unmet(&corridor.requirements, &self.standing, self.flags).map_or(Ok(()), Err)?;
        if self.standing.cooldowns.get(&index).is_some_and(|&until| self.tick < until) {
            return Err(Reason::Cooldown.into());
        }
        self.realm.way_into(to, &self.standing)?;
        self.standing.cooldowns.insert(index, self.tick + ticks_in(f64::from(corridor.cooldown_millis) / 1000.0));
        self.standing.way_back = None;

        // They are written for the exit's frame, so they say nothing of the way back.
        let [yaw, pitch] = [corridor.yaw, corridor.pitch].map(|degrees| degrees.filter(|_| !is_exit));
        let there_from_here = DAffine3::from_translation(far_box.min - near_box.min);
        let turn = yaw.map_or(0.0, |yaw| yaw - motion.pose.yaw);
        let mut arrival = carry(motion, DAffine3::from_rotation_y(turn.to_radians()));
        arrival.pose.position = there_from_here.transform_point3(motion.pose.position);
        arrival.pose.yaw = yaw.unwrap_or(motion.pose.yaw);
        arrival.pose.pitch = pitch.map_or(motion.pose.pitch, |pitch| pitch.clamp(-90.0, 90.0));
        Ok(Passage {
            to: to.clone(),
            via: Via::Corridor,
            through: Some(corridor.key.clone()),
            entry: Entry::Carried(arrival),
            there_from_here: Some(there_from_here),
            sets_look: yaw.or(pitch).is_some(),
            fades: corridor.style != CorridorStyle::Seamless,
        })
    }
}
