//! Builds a frame by traversing doorways outwards from the camera's space.
//!
//! There is no global frame: a space is wherever the doors that lead to it put it. So a space may be seen twice, or be
//! larger than the building that it is in.

use std::collections::VecDeque;

use enfilade_messages::TICK_SECS;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::{Door, Standing};
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::snapshot::Snapshot;
use glam::{DAffine3, DMat4, DVec3};

use crate::portal_views::Scissor;
use crate::{Avatar, Camera, Doorway, Eyes, Frame, Instance, Moment, Placed};

/// How many doors deep the view goes, among the spaces that are loaded.
const DEEPEST: u32 = 4;
/// How far behind a door of its own space the eye may be, in metres, and still look through it. The eye is there for a
/// moment on the way through.
const LAG: f64 = 0.15;

impl Frame {
    /// What a visitor sees at a snapshot's latest tick, or what a cinematic shows them. Returns `None` until the
    /// visitor has spawned.
    pub fn seen_by(snapshot: &Snapshot, visitor: VisitorId, eyes: Eyes) -> Option<Self> {
        Self::seen_among(snapshot, visitor, eyes, Avatar::all_but(snapshot, visitor, eyes.height))
    }

    /// Like [`Self::seen_by`], with these avatars for the other visitors.
    #[doc(hidden)]
    pub fn seen_among(
        snapshot: &Snapshot,
        visitor: VisitorId,
        eyes: Eyes,
        others: impl IntoIterator<Item = Avatar>,
    ) -> Option<Self> {
        let realm = snapshot.realm.as_ref()?;
        let visitor = snapshot.visitor(visitor)?;
        let moment = Moment { tick: snapshot.tick as f64, may_wait: true };
        let (eye, gaze, slice4) = snapshot.viewpoint(visitor, eyes.height);
        let camera = Camera::looking(eye, gaze, DVec3::Y, eyes.fov_degrees, eyes.size).in_slice(slice4);
        let frame = Self::within(realm, &visitor.space.id, &visitor.standing, camera)
            .with_objects(|space| snapshot.scene_state(space), moment);
        Some(Self {
            streamed: snapshot.streamed.clone(),
            ..frame.with_avatars(realm, others, snapshot.tick as f64 * TICK_SECS)
        })
    }

    /// What a camera sees of `space` and through its doors. The camera is given in that space's frame.
    pub fn within(realm: &Realm, space: &SpaceId, standing: &Standing, camera: Camera) -> Self {
        let mut frame = Self::new(camera, None);
        // The traversal is breadth-first with the nearest doors first, so those are kept if there are too many.
        let mut pending = VecDeque::from([(space.clone(), DAffine3::IDENTITY, None, 0)]);
        while let Some((space, scene_from_space, seen_through, depth)) = pending.pop_front() {
            let place = realm.spaces.get(&space).and_then(Residency::handle).map(|place| place.get().clone());
            if let Some(instance) = place.as_deref().and_then(Instance::of) {
                let scene_from_file = scene_from_space * instance.scene_from_file;
                frame.instances.push(Instance { scene_from_file, seen_through, ..instance });
            }
            frame.spaces.push(Placed { space: space.clone(), place, scene_from_space, seen_through });
            let mut doors: Vec<Door> = match depth {
                // A door is perpendicular to W, so it cannot be drawn in a slice that is rotated through W.
                0 if camera.slice_from_space.matrix != DMat4::IDENTITY => continue,
                0 => realm.doors_around(&space, standing).flatten().collect(),
                1..DEEPEST => realm.doors(&space, standing).flatten().collect(),
                _ => continue,
            };
            let eye = scene_from_space.inverse().transform_point3(camera.scene_from_camera.translation);
            doors.sort_by(|a, b| a.aperture.distance_to(eye).total_cmp(&b.aperture.distance_to(eye)));
            for Door { aperture, to, there_from_here, door_plug_depths, .. } in doors {
                let rectangle = DAffine3::from_scale(aperture.half_size.with_z(1.0));
                let scene_from_opening = scene_from_space * aperture.space_from_own * rectangle;
                let doorway = Doorway { seen_through, scene_from_opening, door_plug_depths };
                if frame.doorways.len() < Doorway::MOST && frame.shows(&doorway) {
                    let placement = scene_from_space * there_from_here.inverse();
                    pending.push_back((to, placement, Some(frame.doorways.len()), depth + 1));
                    frame.doorways.push(doorway);
                }
            }
        }
        frame
    }

    /// Whether a doorway faces the camera, in the picture, and beyond the doorway that it is seen through.
    fn shows(&self, &Doorway { seen_through, scene_from_opening, .. }: &Doorway) -> bool {
        let eye = scene_from_opening.inverse().transform_point3(self.camera.scene_from_camera.translation);
        let is_faced = eye.z > 0.0 || (seen_through.is_none() && eye.z > -LAG && eye.x.abs() < 1.0);
        let is_past = |parent: usize| {
            let parent_from_opening = self.doorways[parent].scene_from_opening.inverse() * scene_from_opening;
            let corners = [DVec3::X + DVec3::Y, DVec3::X - DVec3::Y].into_iter().flat_map(|corner| [corner, -corner]);
            corners.into_iter().any(|corner| parent_from_opening.transform_point3(corner).z < -0.01)
        };
        let scissor =
            Scissor::of(self, seen_through).and_then(|scissor| scissor.narrowed(&self.camera, scene_from_opening));
        is_faced && seen_through.is_none_or(is_past) && scissor.is_some()
    }
}
