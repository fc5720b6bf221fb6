//! What is marked on the scene itself: portals' labels, a boundary where it is touched, and a fade.

use enfilade_messages::definition::{Connector, LinkKind};
use enfilade_messages::place::{Place, Wall};
use enfilade_messages::settings::Body;
use enfilade_render::{Camera, Frame};
use glam::{DVec3, DVec4, Vec3Swizzles};

use crate::camera::CameraState;
use crate::world::WorldView;

/// A label is opaque within the first of these distances, and gone at the second.
const LABEL_OPAQUE_METRES: f64 = 5.0;
const LABEL_GONE_METRES: f64 = 13.0;
const MAX_LABEL_LINES: usize = 4;

pub(crate) struct SceneMarks<'a> {
    pub portals: Vec<PortalLabel>,
    /// The boundaries that light up where the visitor's body touches them.
    pub walls: &'a [Wall],
    pub eye: DVec3,
    pub body_radius: f64,
    /// How much of the picture a fade hides, from 0 to 1.
    pub darkness: f32,
}

pub(crate) struct PortalLabel {
    pub anchor: DVec3,
    /// The middle of the portal's base.
    pub foot: DVec3,
    pub opacity: f32,
    /// The portal's targets, from the top line to the bottom.
    pub targets: Vec<PortalTarget>,
}

pub(crate) struct PortalTarget {
    pub name: String,
    pub is_enabled: bool,
}

impl<'a> SceneMarks<'a> {
    pub(crate) fn of(world: &'a WorldView, camera: &CameraState, frame: &Frame, body: Body) -> Option<Self> {
        let (visitor, place) = world.snapshot.whereabouts(world.me)?;
        let mut portals = Vec::new();
        for (index, connector) in place.connectors().iter().enumerate() {
            if !visitor.standing.connectors.contains_key(&index) && !world.is_in_cinematic() {
                portals.extend(portal_label(world, place, connector, &frame.camera));
            }
        }
        Some(Self {
            portals,
            walls: if camera.slice4(world).turn.is_near_identity() { &place.walls } else { &[] },
            eye: visitor.current.eye(body.eye_height),
            body_radius: body.radius,
            darkness: camera.effects.darkness(),
        })
    }
}

/// A connector's label, if it is a portal that is near and not hidden.
fn portal_label(world: &WorldView, place: &Place, connector: &Connector, camera: &Camera) -> Option<PortalLabel> {
    let eye = camera.scene_from_camera.translation;
    let top = connector.transform.point() + DVec4::Y * connector.aperture().half_size.y.min(0.8);
    let (anchor, opacity) = camera.glimpse(top)?;
    let nearness =
        ((LABEL_GONE_METRES - anchor.distance(eye)) / (LABEL_GONE_METRES - LABEL_OPAQUE_METRES)).min(1.0) as f32;
    let is_ahead = (anchor - eye).dot(camera.scene_from_camera.z_axis) > 0.0;
    let links = Vec::from_iter(connector.links(LinkKind::Portal).take(MAX_LABEL_LINES));
    if !is_ahead || nearness <= 0.0 || links.is_empty() {
        return None;
    }
    // A portal may be set into a wall, so the line of sight is tested only as far as the portal's box.
    let reach = connector.aperture().half_size.xz().length();
    let eye = camera.slice_from_space.inverse() * eye.extend(0.0);
    if place.obstruction(eye, top.move_towards(eye, reach)).is_some() {
        return None;
    }
    let target =
        |link| PortalTarget { name: world.label_of(link), is_enabled: world.refusal_at(world.key_of(link)).is_none() };
    let foot = connector.aperture().centre() - DVec3::Y * connector.aperture().half_size.y;
    Some(PortalLabel { anchor, foot, opacity: nearness * opacity, targets: links.into_iter().map(target).collect() })
}
