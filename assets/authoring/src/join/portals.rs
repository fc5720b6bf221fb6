//! Joins spaces that share nothing, by portals to and from one of them.

use enfilade_messages::Result;
use enfilade_messages::definition::{Connector, ConnectorInfo, Link, LinkKind};
use enfilade_messages::geometry::{Scale, Transform, yaw_of};
use glam::DVec3;
use serde_json::json;

use super::{JoinedScan, Joiner};
use crate::draft::{list_at, rounded};

const ID: &str = "portal";
const SIZE: DVec3 = DVec3::new(1.0, 2.0, 0.4);
/// How far from the spawn a portal is best put, in metres.
const DISTANCE: f64 = 2.2;

impl Joiner {
    pub(super) fn add_portals(&self, hub: &JoinedScan, others: &[&JoinedScan]) -> Result<()> {
        let home = self.portal_site(hub)?;
        let mut links = Vec::new();
        let link_to = |room: &JoinedScan, site: Option<Transform>| Link {
            connector_id: site.map(|_| ID.to_owned()),
            ..Link::new(LinkKind::Portal, room.key.as_str().into())
        };
        for room in others {
            let site = self.portal_site(room)?;
            links.push(link_to(room, site));
            self.add_portal(room, site, vec![link_to(hub, home)])?;
        }
        self.add_portal(hub, home, links)
    }

    /// Finds a roomy spot for a portal, near the spawn, facing it and away from the doors. A space that cannot be
    /// walked in has none.
    fn portal_site(&self, room: &JoinedScan) -> Result<Option<Transform>> {
        let place = self.load(&room.url)?;
        let floor = self.walkable(&place);
        let spawn = place.spawn.position;
        let cost = |&point: &DVec3| {
            let is_by_a_door = place.connectors().iter().any(|door| door.aperture().distance_to(point) < 1.2);
            let cramped = [0.2, 0.5].into_iter().filter(|&reach| !floor.has_room(point, reach)).count();
            let aside = (point - spawn).normalize_or_zero().distance(place.spawn.forward());
            (point.distance(spawn) - DISTANCE).abs() + 0.3 * aside + cramped as f64 + 3.0 * f64::from(is_by_a_door)
        };
        let site = floor
            .points()
            .iter()
            .take(20_000)
            .filter(|point| point.distance(spawn) > SIZE.z + 0.1)
            .min_by_key(|point| cost(point).to_bits());
        let stand = |&site: &DVec3| {
            Transform::new(
                site + DVec3::Y * SIZE.y / 2.0,
                DVec3::Y * yaw_of(spawn - site).round(),
                Scale::PerAxis(SIZE),
            )
        };
        Ok(site.map(stand))
    }

    fn add_portal(&self, room: &JoinedScan, site: Option<Transform>, to: Vec<Link>) -> Result<()> {
        let Some(transform) = site.filter(|_| !to.is_empty()) else { return Ok(()) };
        let portal = Connector { id: ID.to_owned(), transform, connector_info: ConnectorInfo { to } };
        self.drafts.change(&room.url, |space| list_at(space, "/baseLayer/connectors").push(rounded(json!(portal), 2)))
    }
}
