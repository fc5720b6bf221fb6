//! Builds the `Frame` that the renderer draws under the interface: the camera, the spaces, avatars and visual effects.

use enfilade_messages::TICK_SECS;
use enfilade_messages::geometry::Pose;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Look;
use enfilade_render::{Avatar, Camera, Frame, Instance, Moment};
use glam::{DAffine3, DVec3, UVec2, Vec3};

use super::Explorer;
use crate::HAS_TOOLS;
use crate::camera::Mount;
use crate::input::Action;
use crate::panels::question::ScaleQuestion;

const BACKGROUND: Vec3 = Vec3::new(0.055, 0.052, 0.06);
/// The longest side that splats are drawn at, in pixels.
const MAX_SIDE: u32 = 8192;
/// The least vertical field of view while a person is shown for scale, so that they fit in a small room. In degrees.
const SCALE_QUESTION_FOV: f32 = 80.0;
/// How many times more an upright screen may show from top to bottom.
const MAX_WIDENING: f32 = 1.6;
/// Half the side of the box that is kept under a cutaway, in metres.
const CUT_REACH: f64 = 2000.0;
/// Where a third-person camera is from the eyes, in eye heights: to the right, up and back.
const BEHIND: DVec3 = DVec3::new(0.4, 0.05, 1.9);

impl Explorer {
    pub(super) fn eye(&self) -> Option<DVec3> {
        let metre = self.panels.scale_question().map_or(1.0, ScaleQuestion::likeliest_metre);
        let eye_height = self.settings.visitor.eye_height * metre;
        Some(self.camera.rig.eye(self.world.visitor()?, self.world.snapshot.tick, eye_height))
    }

    /// Where the camera is and which way it looks, before it is drawn back to see the visitor.
    pub fn viewpoint(&self) -> (DVec3, DVec3) {
        let shot = self.world.snapshot.shot(self.world.me, self.camera.rig.moment());
        match shot.filter(|_| self.camera.rig.mount == Mount::Visitor) {
            Some(shot) => (shot.position, shot.target - shot.position),
            None => (self.eye().unwrap_or_default(), self.camera.rig.gaze()),
        }
    }

    /// The size to draw splats at, in a window of this many pixels and this many to a point.
    pub fn resolution(&self, window: UVec2, pixel_ratio: f32) -> UVec2 {
        let graphics = self.settings.graphics;
        let scale = graphics.render_scale * (graphics.max_pixel_ratio / pixel_ratio).min(1.0);
        (window.as_vec2() * scale).as_uvec2().clamp(UVec2::ONE, UVec2::splat(MAX_SIDE))
    }

    /// The scene to draw, at this size in pixels.
    pub fn frame(&self, size: UVec2) -> Frame {
        let (eye, gaze) = self.viewpoint();
        let camera = self.camera.sliced(&self.world, self.camera_at(eye, gaze, size), self.settings.visitor.eye_height);
        let (Some(realm), Some(visitor), Some(place)) = (self.world.realm(), self.world.visitor(), self.world.place())
        else {
            return Frame { background: BACKGROUND, ..Frame::new(camera, None) };
        };
        let frame = match (self.panels.adjustment, self.camera.rig.mount) {
            (Some(adjustment), mount) => {
                // The pivot is chosen so that the same things stay in view, and the floor stays under the feet.
                let (pivot, height) = match mount {
                    Mount::Orbit { focus, .. } => (focus, 0.0),
                    _ => (eye, self.settings.visitor.eye_height),
                };
                let preview = adjustment.preview(place, pivot, height);
                Frame::new(camera, place.splats.clone().map(|cloud| Instance::new(cloud, preview)))
            }
            (None, mount) => {
                let space = &visitor.space.id;
                let height = self.settings.visitor.eye_height;
                let is_own_view = mount == Mount::Visitor && !self.world.is_in_cinematic();
                let own = (is_own_view && self.camera.rig.is_behind).then(|| self.own_avatar(visitor, eye));
                let right = self.camera.rig.gaze().cross(DVec3::Y).normalize_or_zero();
                let offset = (right * BEHIND.x + DVec3::Y * BEHIND.y - self.camera.rig.gaze() * BEHIND.z) * height;
                let frame = match own {
                    Some(_) => Frame::drawn_back(realm, space, &visitor.standing, camera, offset),
                    None if is_own_view => {
                        self.input.hands.add_to_frame(Frame::within(realm, space, &visitor.standing, camera))
                    }
                    None => Frame::within(realm, space, &visitor.standing, camera),
                };
                let everybody =
                    self.avatar_loader.people(&self.world.snapshot, self.world.me, height).chain(own.flatten());
                let everybody = everybody.chain(self.panels.scale_question().map(|it| it.person(visitor, eye, height)));
                let moment = Moment { tick: self.camera.rig.moment(), may_wait: false };
                frame.with_objects(|space| self.world.snapshot.scene_state(space), moment).with_avatars(
                    realm,
                    everybody,
                    self.world.snapshot.tick as f64 * TICK_SECS,
                )
            }
        };
        let overlay = self.editor.as_ref().filter(|_| HAS_TOOLS).and_then(|editor| editor.overlay(realm, place));
        let mut frame = overlay.map_or(frame, |instances| Frame::new(camera, instances));
        if let Some(height) = self.camera.rig.cut.filter(|_| self.mode() == Action::Orbit || self.is_editing()) {
            let centre = place.spawn.position + DVec3::Y * (height - CUT_REACH);
            let kept = DAffine3::from_translation(centre) * DAffine3::from_scale(DVec3::splat(CUT_REACH));
            for instance in &mut frame.instances {
                instance.scene_from_clip.get_or_insert(kept);
            }
        }
        let reveal = self.camera.effects.reveal_around(visitor);
        Frame { reveal, background: BACKGROUND, streamed: self.world.snapshot.streamed.clone(), ..frame }
    }

    /// The visitor's avatar for the third-person view. It is posed from the camera, so that it does not lag behind.
    fn own_avatar(&self, visitor: &VisitorView, eye: DVec3) -> Option<Avatar> {
        let eye_height = self.settings.visitor.eye_height;
        let Look { yaw, pitch } = self.camera.rig.look;
        let (id, is_guide) = match self.snapshot_source.remote().map(|remote| remote.status()) {
            Some(status) => (status.visitor, status.is_guide),
            None => {
                (visitor.id, self.world.snapshot.company.roster.get(&visitor.id).is_some_and(|member| member.is_guide))
            }
        };
        let pose = Pose { position: eye - DVec3::Y * eye_height, yaw, pitch, slice4: self.slice4() };
        let listed = &self.world.realm()?.atlas.avatars;
        let is_alone = !self.world.is_shared();
        let url = self.launch.avatar.as_ref().and_then(|chosen| listed.get(chosen).or(is_alone.then_some(chosen)));
        let model = url.and_then(|url| self.avatar_loader.model(url));
        let mut figure = visitor.figures().next()?;
        figure.visitor = id;
        figure.pose = pose;
        Some(Avatar { figure, is_guide, eye_height, model })
    }

    pub(super) fn camera_at(&self, eye: DVec3, gaze: DVec3, size: UVec2) -> Camera {
        let least_fov = if self.panels.scale_question().is_some() { SCALE_QUESTION_FOV } else { 0.0 };
        let fov = vertical_fov(self.settings.graphics.fov.max(least_fov), self.camera.zoom, size);
        Camera { near: self.camera.rig.near(), ..Camera::looking(eye, gaze, DVec3::Y, fov, size) }
    }
}

/// The vertical field of view, in degrees. On an upright screen it is wider than the `setting`, so that more than a
/// slit of the room is seen.
fn vertical_fov(setting: f32, zoom: f32, size: UVec2) -> f32 {
    let widening = (size.y as f32 / size.x as f32).max(1.0).sqrt().min(MAX_WIDENING);
    let scale = widening / zoom.exp2();
    if scale == 1.0 { setting } else { 2.0 * (scale * (setting / 2.0).to_radians().tan()).atan().to_degrees() }
}
