//! Ray casts through a frame's doorways, against its spaces' colliders.

use enfilade_messages::hyper::Point;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Standing;
use enfilade_messages::realm::Realm;
use glam::{DAffine3, DVec3};

use crate::{Camera, Frame, Placed};

/// How far a point may be inside a collider and still count as seen. A capture's colliders protrude from its surfaces.
const SLACK: f64 = 0.3;
/// How far a camera is kept from what is behind it.
const CLEARANCE: f64 = 0.25;
const FURTHEST_POINTED: f64 = 200.0;

#[doc(hidden)]
impl Frame {
    /// Where in the scene a point of some space can be seen, if it can.
    pub fn locate(&self, realm: &Realm, space: &SpaceId, point: impl Into<Point>) -> Option<DVec3> {
        let eye = self.camera.scene_from_camera.translation;
        let point = point.into();
        self.spaces.iter().filter(|placed| placed.space == *space).find_map(|placed| {
            let point =
                if placed.slice(&self.camera).is_some() { self.camera.glimpse(point.0)?.0 } else { point.xyz() };
            let at = placed.scene_from_space.transform_point3(point);
            let (reached, end) = self.cast(realm, at)?;
            let is_seen = end.distance(at) < SLACK && (reached == placed || at.distance(eye) < SLACK || end != at);
            is_seen.then_some(at)
        })
    }

    /// The first collider that the camera sees in a direction of the scene: its space, and the point in that space's
    /// frame.
    pub fn probe(&self, realm: &Realm, direction: DVec3) -> Option<(SpaceId, DVec3)> {
        let far = self.camera.scene_from_camera.translation + direction * FURTHEST_POINTED;
        let (placed, end) = self.cast(realm, far).filter(|(_, end)| *end != far)?;
        Some((placed.space.clone(), placed.scene_from_space.inverse().transform_point3(end)))
    }

    /// Like [`Self::within`], with the camera pulled back by `offset`, or as far as there is room. If the camera goes
    /// back through a door, the scene is still in the frame of `space`.
    pub fn drawn_back(realm: &Realm, space: &SpaceId, standing: &Standing, camera: Camera, offset: DVec3) -> Self {
        let eye = camera.scene_from_camera.translation;
        let backwards = Camera::looking(eye, offset, DVec3::Y, 30.0, camera.size);
        let behind =
            Self::within(realm, space, standing, Camera { slice_from_space: camera.slice_from_space, ..backwards });
        let end = behind.cast(realm, eye + offset + offset.normalize_or_zero() * CLEARANCE).map_or(eye, |(_, end)| end);
        let eye = end.move_towards(eye, CLEARANCE);
        let camera = Camera { scene_from_camera: DAffine3 { translation: eye, ..camera.scene_from_camera }, ..camera };
        match behind.cast(realm, eye).map(|(placed, _)| placed).filter(|placed| placed.seen_through.is_some()) {
            None => Self::within(realm, space, standing, camera),
            Some(Placed { space, scene_from_space, .. }) => {
                let there =
                    Camera { scene_from_camera: scene_from_space.inverse() * camera.scene_from_camera, ..camera };
                let mut frame = Self::within(realm, space, &standing.after_teleport(), there);
                let instances = frame.instances.iter_mut().map(|instance| &mut instance.scene_from_file);
                let doorways = frame.doorways.iter_mut().map(|doorway| &mut doorway.scene_from_opening);
                let spaces = frame.spaces.iter_mut().map(|placed| &mut placed.scene_from_space);
                for placement in instances.chain(doorways).chain(spaces) {
                    *placement = *scene_from_space * *placement;
                }
                Self { camera, ..frame }
            }
        }
    }

    /// Casts a ray from the camera towards a point of the scene, and returns the space and the point of the scene where
    /// it ends: at the first collider, or else at `to`.
    fn cast(&self, realm: &Realm, to: DVec3) -> Option<(&Placed, DVec3)> {
        let mut here = self.spaces.first()?;
        let mut from = self.camera.scene_from_camera.translation;
        // Each pass finds the nearest doorway by which the ray leaves this space, and tests the colliders up to it.
        loop {
            let onward = self.spaces.iter().filter_map(|next| {
                let doorway = self
                    .doorways
                    .get(next.seen_through?)
                    .filter(|doorway| doorway.seen_through == here.seen_through)?;
                let [start, end] = [from, to].map(|point| doorway.scene_from_opening.inverse().transform_point3(point));
                let share = (start.z / (start.z - end.z)).max(0.0);
                (end.z < start.z.min(0.0) && start.lerp(end, share).abs().truncate().max_element() <= 1.0)
                    .then_some((next, share))
            });
            let exit = onward.min_by(|(_, a), (_, b)| a.total_cmp(b));
            let until = exit.map_or(to, |(_, share)| from.lerp(to, share));
            let [start, end] = [from, until].map(|point| here.scene_from_space.inverse().transform_point3(point));
            let space_from_slice = self.camera.slice_from_space.inverse();
            let [start, end] = [start, end].map(|point| {
                here.slice(&self.camera).map_or(point.extend(0.0), |_| space_from_slice * point.extend(0.0))
            });
            match (realm.place(&here.space).and_then(|place| place.obstruction(start, end)), exit) {
                (Some(share), _) => return Some((here, from.lerp(until, share))),
                (None, Some((next, _))) => {
                    here = next;
                    from = until;
                }
                (None, None) => return Some((here, to)),
            }
        }
    }
}
