//! Detects a visitor entering and leaving connectors, and crossing the seamless doors among them. This also remembers
//! the way back through a door.

use enfilade_messages::event::Event;
use enfilade_messages::geometry::Bounds;
use enfilade_messages::passage::{Aperture, Door, Presence, Via, WayBack, carry};
use enfilade_messages::protocol::{ArrivalPoint, Passage, TransitionQuery};
use glam::DVec3;

use super::TransitionCheck;

impl TransitionCheck<'_> {
    /// Updates which connectors the visitor touches, with an event for each that they walk into or out of.
    pub(super) fn update_connectors(&mut self) {
        let &TransitionQuery { visitor, ref space, .. } = self.query;
        let feet = self.feet();
        let body = self.body;
        let connectors = self.here.connectors();
        let doorway = self.standing.way_back.as_ref().map(|way_back| &way_back.door);
        let doorway = doorway.filter(|door| door.aperture.deepened_for(body).is_touched(feet, body));

        // The two sides of a doorway may have been marked some way apart, and it is one doorway all the same.
        let is_in_doorway = doorway.is_some();
        let arrived_by = doorway.and_then(|door| door.connector);
        // Once the visitor has left the doorway, the way back remains only if the file links back and they may enter.
        self.standing.way_back.take_if(|way_back| {
            !is_in_doorway && (!way_back.is_lasting || self.standing.barred.contains_key(&way_back.door.to))
        });

        let is_arriving = self.standing.is_arriving;
        let w = self.query.motion.pose.slice4.w;
        // The connector that the visitor arrived by counts as touched for as long as they stay in the doorway.
        let is_in = |index: usize, is_known: bool| {
            let connector = &connectors[index];
            let is_touched = connector.may_be_within(body.contact_radius(), feet)
                && connector.reaches(w)
                && connector.aperture().is_touched(feet, body);
            is_touched || (arrived_by == Some(index) && (is_known || is_arriving))
        };
        self.leave_connectors(|index| !is_in(index, true));
        for index in (0..connectors.len()).filter(|&index| is_in(index, false)) {
            self.standing.connectors.entry(index).or_insert_with(|| {
                // A connector that the visitor was placed in offers no portals until they have left it.
                if is_arriving {
                    return Presence::Arrived;
                }
                let space = space.clone();
                let connector = connectors[index].id.clone();
                self.events.push(Event::ConnectorEnter { visitor, space, connector });
                Presence::Entered
            });
        }
    }

    pub(super) fn leave_connectors(&mut self, has_left: impl Fn(usize) -> bool) {
        let &TransitionQuery { visitor, ref space, .. } = self.query;
        for (index, presence) in self.standing.connectors.extract_if(.., |&index, _| has_left(index)) {
            if presence == Presence::Entered {
                let connector = self.here.connectors()[index].id.clone();
                self.events.push(Event::ConnectorLeave { visitor, space: space.clone(), connector });
            }
        }
    }

    /// The passage through the first open door that the step crosses, if it crosses any.
    pub(super) fn through_door(&mut self) -> Option<Passage> {
        let &TransitionQuery { ref space, from, motion, .. } = self.query;
        let reach = from?.distance(self.feet()) + self.body.contact_radius();
        let doors = self.realm.doors_near(space, &self.standing, self.feet(), reach).filter_map(Result::ok);
        let crossed = doors.filter_map(|door| Some((door.aperture.crossing(from?, self.feet(), self.body)?, door)));
        let (_, door) = crossed.min_by(|(a, _), (b, _)| a.total_cmp(b))?;
        let arrival = carry(motion, door.there_from_here);
        self.standing.way_back = self.way_back(&door, arrival.pose.position);
        Some(Passage {
            through: door.connector.map(|index| self.here.connectors()[index].id.clone()),
            to: door.to,
            via: Via::Seamless,
            entry: ArrivalPoint::Carried(arrival),
            there_from_here: Some(door.there_from_here),
            sets_look: false,
            fades: false,
        })
    }

    /// The reverse of a door that has just been crossed, in the frame of the far space.
    fn way_back(&self, door: &Door, arrival: DVec3) -> Option<WayBack> {
        let space = &self.query.space;
        let there = self.realm.place(&door.to)?;
        let mut back = door.reversed(space.clone());
        let own_id = door.connector.map(|index| self.here.connectors()[index].id.as_str());
        let far = door.far_connector.map(|index| &there.connectors()[index]);
        let far = far.filter(|far| far.link_back(own_id, |link| self.realm.atlas.key_of(link) == space).is_some());
        if let Some(far) = far.map(|far| far.aperture()) {
            // The opening stays on the plane that was crossed, and is widened to cover the connectors of both sides.
            let offset = back.aperture.local(far.centre()).with_z(0.0);
            let own = back.aperture.half_size;
            let both = Bounds::around([-own, own, offset - far.half_size, offset + far.half_size]);
            back.aperture = Aperture { half_size: both.size() / 2.0, ..back.aperture.moved_by(both.centre()) };
        }
        // Being stood upright after a link that tilts can leave the eye behind the plane, with no way to cross it.
        let shortfall = self.body.radius.min(-back.aperture.eye_depth(arrival, self.body)).max(0.0);
        back.aperture = back.aperture.moved_by(DVec3::NEG_Z * shortfall);
        Some(WayBack { door: back, is_lasting: far.is_some() })
    }
}
