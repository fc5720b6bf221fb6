//! Decides the passages that a visitor asks for (portals, waypoints, listed layers and teleports), and unlocks the
//! waypoints that they come near.

use enfilade_messages::definition::{Connector, Link, WaypointId};
use enfilade_messages::event::Event;
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::Slice4;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Reason, Refusal, Request, Teleport, Via};
use enfilade_messages::protocol::{ArrivalPoint, Passage, TransitionQuery};
use glam::DVec4;

use super::TransitionCheck;

impl<'a> TransitionCheck<'a> {
    pub(super) fn unlock_waypoints(&mut self) {
        let &TransitionQuery { visitor, ref space, .. } = self.query;
        let atlas = &self.realm.atlas;
        let feet = self.query.motion.pose.point();
        for waypoint in atlas.layer(space).iter().flat_map(|layer| &layer.waypoints) {
            // The distance is measured from the nearest point of the body's axis.
            let nearest = feet + DVec4::Y * (waypoint.position.0.y - feet.y).clamp(0.0, self.body.height);
            let is_within_reach = nearest.distance(waypoint.position.0) <= waypoint.radius
                && !waypoint.unlocked_by_default
                && atlas.unmet(&waypoint.requirements, &self.standing, self.flags).is_none();
            let id = || WaypointId { space: space.clone(), key: waypoint.key.clone() };
            if is_within_reach && self.standing.unlocked.insert(id()) {
                self.events.push(Event::WaypointUnlocked { visitor, space: space.clone(), waypoint: id().key });
            }
        }
    }

    pub(super) fn emit_portal_select(&mut self, request: &Request) {
        let &TransitionQuery { visitor, ref space, .. } = self.query;
        if let Request::Portal(name) = request
            && let Some((connector, link)) = self.offered_portal(name)
        {
            let connector = connector.id.clone();
            let to = self.realm.atlas.key_of(link).clone();
            self.events.push(Event::PortalSelect { visitor, space: space.clone(), connector, to });
        }
    }

    /// Tries a new request, or else the one that waits for its far side to load.
    pub(super) fn travel(&mut self, request: Option<Request>) -> Option<Passage> {
        let awaited = self.standing.waiting.take_if(|(awaited, _)| !matches!(awaited, Request::Corridor(..)));
        let is_new = request.is_some();
        let request = request.or(awaited.map(|(awaited, _)| awaited))?;
        let route = self.route(&request);
        let to = route.as_ref().ok().map(|passage| passage.to.clone());
        // A teleport ignores the layer's requirements, but still needs the layer to be loaded.
        let way_into = |to: &SpaceId| match request {
            Request::Teleport(_) => Ok(self.realm.ready(to)?),
            _ => self.realm.way_into(to, &self.standing),
        };
        let way = to.as_ref().map_or(Ok(()), |to| way_into(to).map(drop));
        let passage = route.and_then(|passage| match way {
            Err(refusal) if passage.to != self.query.space => {
                if refusal.reason == Reason::Loading {
                    self.standing.waiting = Some((request.clone(), passage.to));
                }
                Err(refusal)
            }
            _ => Ok(passage),
        });
        match passage {
            Ok(passage) => {
                self.standing.way_back.take_if(|_| passage.to != self.query.space);
                return Some(passage);
            }
            // The request now waits in the standing, and the next check tries it again.
            Err(Refusal { reason: Reason::Loading, .. }) => {}
            // The visitor walked out of a portal while its far side was loading, which cancels the request.
            Err(Refusal { reason: Reason::Unknown, .. }) if !is_new && matches!(request, Request::Portal(_)) => {}
            Err(Refusal { reason, needs }) => {
                self.events.push(Event::TravelRefused { visitor: self.query.visitor, to, reason, needs });
            }
        }
        None
    }

    /// The passage that a request would make, whether or not the visitor may enter its layer.
    fn route(&self, request: &Request) -> Result<Passage, Refusal> {
        let atlas = &self.realm.atlas;
        let TransitionQuery { space, motion, .. } = self.query;
        let (to, via, through, entry) = match request {
            Request::Portal(name) => {
                let (connector, link) = self.offered_portal(name).ok_or(Reason::Unknown)?;
                (atlas.key_of(link).clone(), Via::Portal, Some(connector.id.clone()), self.landing(link)?)
            }
            Request::Waypoint(name) => {
                let is_meant =
                    |id: &WaypointId| id.key == *name || name.rsplit_once('/') == Some((&id.space.0, &id.key));
                let (id, waypoint) = atlas.waypoints_from(space).find(|(id, _)| is_meant(id)).ok_or(Reason::Unknown)?;
                if let Some(unmet) = atlas.unmet(&waypoint.requirements, &self.standing, self.flags) {
                    return Err(unmet.into());
                }
                if !atlas.is_unlocked(&id, &self.standing) {
                    return Err(Reason::Locked.into());
                }
                let yaw = waypoint.yaw.unwrap_or(motion.pose.yaw);
                let pitch = waypoint.pitch.unwrap_or(0.0);
                let pose = Pose::new(waypoint.position, yaw, pitch.clamp(-90.0, 90.0));
                (id.space, Via::Waypoint, Some(id.key), ArrivalPoint::Onto(pose))
            }
            Request::Layer(name) => {
                let layer = atlas.listed(&self.standing).find(|&layer| atlas.layer(name) == Some(layer));
                (layer.ok_or(Reason::Unknown)?.key.clone(), Via::Layer, None, ArrivalPoint::Spawn)
            }
            Request::Teleport(teleport) if teleport.pose.is_plausible() => {
                let Teleport { space, pose, gait, via, through, .. } = (**teleport).clone();
                (space, via, through, ArrivalPoint::Near(pose, gait))
            }
            _ => return Err(Reason::Unknown.into()),
        };
        // A server's correction should be noticed as little as possible.
        let sets_look = via != Via::Correction || to != *space;
        let fades = via != Via::Correction;
        Ok(Passage { to, via, through, entry, there_from_here: None, sets_look, fades })
    }

    /// The link that `name` picks from the visitor's picker: by its space, or by its place in the list, as in `#2`.
    fn offered_portal(&self, name: &SpaceId) -> Option<(&'a Connector, &'a Link)> {
        let number = name.0.strip_prefix('#').and_then(|digits| digits.parse::<usize>().ok());
        let named = self
            .standing
            .portals(self.here)
            .find(|(_, link)| link.space_id == *name || self.realm.atlas.key_of(link) == name);
        named.or_else(|| self.standing.portals(self.here).nth(number?.checked_sub(1)?))
    }

    /// Where a portal places the visitor: at the connector that its link names, or else at the spawn. The spawn also
    /// stands in while the far side is not loaded, since the passage is then not taken.
    fn landing(&self, link: &Link) -> Result<ArrivalPoint, Reason> {
        let there = self.realm.place(self.realm.atlas.key_of(link));
        let Some((there, id)) = there.zip(link.connector_id.as_deref()) else { return Ok(ArrivalPoint::Spawn) };
        let connector = &there.connectors()[there.connector_named(id).ok_or(Reason::Unknown)?];
        Ok(ArrivalPoint::Onto(Pose { slice4: Slice4::at(connector.transform.w), ..connector.aperture().landing() }))
    }
}
