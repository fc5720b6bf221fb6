//! Builds the `Frame` that the renderer draws under the interface: the camera, the spaces, avatars and visual effects.

use enfilade_messages::TICK_SECS;
use enfilade_messages::command::FrameReport;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::ContentHash;
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::{SpaceView, VisitorView};
use enfilade_messages::visitor::Look;
use enfilade_render::{Avatar, Backend, Camera, Frame, Instance, Moment, Placed, Renderer, Reveal};
use glam::{DAffine3, DVec3, UVec2, Vec3, Vec3Swizzles};

use super::Explorer;
use crate::controls::Action;
use crate::question::ScaleQuestion;
use crate::rig::Mount;
use crate::uploads::{is_warm, warm_up};

const BACKGROUND: Vec3 = Vec3::new(0.055, 0.052, 0.06);
/// The longest side that splats are drawn at, in pixels.
const MAX_SIDE: u32 = 8192;
const REVEAL_SECS: f64 = 3.0;
const FADE_SECS: f64 = 0.5;
/// The least vertical field of view while a person is shown for scale, so that they fit in a small room. In degrees.
const SCALE_QUESTION_FOV: f32 = 80.0;
/// Half the side of the box that is kept under a cutaway, in metres.
const CUT_REACH: f64 = 2000.0;
/// Where a third-person camera is from the eyes, in eye heights: to the right, up and back.
const BEHIND: DVec3 = DVec3::new(0.4, 0.05, 1.9);

/// The reveal and the fade. They run on wall time and never touch the simulation.
#[derive(Default)]
pub(crate) struct Effects {
    reveal: Option<RevealWave>,
    fade_secs_left: f64,
}

/// The wave that uncovers a capture when a world opens.
#[derive(Clone, Copy)]
struct RevealWave {
    /// The wave's centre, in the frame of the first space.
    centre: DVec3,
    /// About the radius of that space, in metres.
    size: f64,
    elapsed_secs: f64,
}

impl Effects {
    pub(super) fn reveal(&mut self, place: Option<&Place>, centre: DVec3) {
        self.reveal = place.map(|place| {
            let centre = if place.walkable { centre } else { place.bulk.centre() };
            let size = (place.bulk.size().xz().length() / 2.0).clamp(0.5, 15.0);
            RevealWave { centre, size, elapsed_secs: 0.0 }
        });
    }

    pub(super) fn fade_in(&mut self) {
        self.reveal = None;
        self.fade_secs_left = FADE_SECS;
    }

    pub(super) fn advance(&mut self, secs: f64) {
        self.fade_secs_left = (self.fade_secs_left - secs).max(0.0);
        if let Some(wave) = &mut self.reveal {
            wave.elapsed_secs += secs;
        }
        self.reveal.take_if(|wave| wave.elapsed_secs >= REVEAL_SECS);
    }

    pub(super) fn is_playing(&self) -> bool {
        self.reveal.is_some() || self.fade_secs_left > 0.0
    }

    /// How much of the picture a fade hides, from 0 to 1.
    pub(crate) fn darkness(&self) -> f32 {
        (self.fade_secs_left / FADE_SECS).powi(2) as f32
    }
}

impl Explorer {
    pub(super) fn eye(&self) -> Option<DVec3> {
        let metre = self.scale_question().map_or(1.0, ScaleQuestion::likeliest_metre);
        Some(self.rig.eye(self.visitor()?, self.snapshot.tick, self.settings.visitor.eye_height * metre))
    }

    /// The position of the visitor's own eyes, wherever the camera is.
    pub(super) fn visitor_eye(&self) -> Option<DVec3> {
        Some(self.rig.visitor_eye(self.visitor()?, self.snapshot.tick, self.settings.visitor.eye_height))
    }

    /// Where the camera is and which way it looks, before it is drawn back to see the visitor.
    pub fn viewpoint(&self) -> (DVec3, DVec3) {
        let shot = self.snapshot.shot(self.me, self.rig.moment()).filter(|_| self.rig.mount == Mount::Visitor);
        match shot {
            Some(shot) => (shot.position, shot.target - shot.position),
            None => (self.eye().unwrap_or_default(), self.rig.gaze()),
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
        let camera = self.sliced(self.camera(eye, gaze, size));
        let (Some(realm), Some(visitor), Some(place)) = (self.realm(), self.visitor(), self.place()) else {
            return Frame { background: BACKGROUND, ..Frame::new(camera, None) };
        };
        let frame = match (self.panels.adjustment, self.rig.mount) {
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
                let is_own_view = mount == Mount::Visitor && !self.is_in_cinematic();
                let own = (is_own_view && self.rig.is_behind).then(|| self.own_avatar(visitor, eye));
                let right = self.rig.gaze().cross(DVec3::Y).normalize_or_zero();
                let offset = (right * BEHIND.x + DVec3::Y * BEHIND.y - self.rig.gaze() * BEHIND.z) * height;
                let frame = match own {
                    Some(_) => Frame::drawn_back(realm, space, &visitor.standing, camera, offset),
                    None if is_own_view => {
                        self.devices.hands.add_to_frame(Frame::within(realm, space, &visitor.standing, camera))
                    }
                    None => Frame::within(realm, space, &visitor.standing, camera),
                };
                let everybody = self.avatar_loader.people(&self.snapshot, self.me, height).chain(own.flatten());
                let everybody = everybody.chain(self.person_for_scale(visitor, eye));
                let moment = Moment { tick: self.rig.moment(), may_wait: false };
                frame.with_objects(|space| self.snapshot.scene_state(space), moment).with_avatars(
                    realm,
                    everybody,
                    self.snapshot.tick as f64 * TICK_SECS,
                )
            }
        };
        let mut frame = self.overlay().map_or(frame, |instances| Frame::new(camera, instances));
        if let Some(height) = self.rig.cut.filter(|_| self.mode() == Action::Orbit || self.is_editing()) {
            let centre = place.spawn.position + DVec3::Y * (height - CUT_REACH);
            let kept = DAffine3::from_translation(centre) * DAffine3::from_scale(DVec3::splat(CUT_REACH));
            for instance in &mut frame.instances {
                instance.scene_from_clip.get_or_insert(kept);
            }
        }
        let reveal = self.effects.reveal.map(|wave| Reveal {
            centre: visitor.placement.inverse().transform_point3(wave.centre),
            radius: wave_radius(wave.size, wave.elapsed_secs),
        });
        Frame { reveal, background: BACKGROUND, streamed: self.snapshot.streamed.clone(), ..frame }
    }

    /// The visitor's avatar for the third-person view. It is posed from the camera, so that it does not lag behind.
    fn own_avatar(&self, visitor: &VisitorView, eye: DVec3) -> Option<Avatar> {
        let eye_height = self.settings.visitor.eye_height;
        let Look { yaw, pitch } = self.rig.look;
        let (id, is_guide) = match self.snapshot_source.remote().map(|remote| remote.status()) {
            Some(status) => (status.visitor, status.is_guide),
            None => (visitor.id, self.snapshot.company.roster.get(&visitor.id).is_some_and(|member| member.is_guide)),
        };
        let pose = Pose { position: eye - DVec3::Y * eye_height, yaw, pitch, slice4: self.slice4() };
        let listed = &self.realm()?.atlas.avatars;
        let is_alone = self.snapshot_source.remote().is_none();
        let url = self.launch.avatar.as_ref().and_then(|chosen| listed.get(chosen).or(is_alone.then_some(chosen)));
        let model = url.and_then(|url| self.avatar_loader.model(url));
        let mut figure = visitor.figures().next()?;
        figure.visitor = id;
        figure.pose = pose;
        Some(Avatar { figure, is_guide, eye_height, model })
    }

    /// Uploads splats and meshes, and tells the runtime what is resident and what is wanted. Returns the warm-up frame
    /// if one is due.
    pub fn upload_and_report(&mut self, renderer: &mut Renderer, scene: &Frame) -> Option<Frame> {
        let warm = warm_up(renderer, &self.snapshot, scene);
        self.report(warm, renderer.wanted().iter().map(|piece_ref| piece_ref.key).collect());
        let warmup = self.warmup_frame(scene.camera.size).filter(|_| renderer.backend() == Backend::Gpu)?;
        let is_ready = warmup.instances.iter().all(|one| is_warm(renderer, &one.lod_tree));
        is_ready.then_some(Frame { budget: self.most_splats(), ..warmup })
    }

    /// The first view of a world that is waiting for its warm-up frame. A neighbour needs none: by then the driver has
    /// compiled and allocated all that it will.
    fn warmup_frame(&self, size: UVec2) -> Option<Frame> {
        let live = self.realm().map(|realm| realm.generation);
        let SpaceView { key, place, .. } =
            self.snapshot.spaces.iter().find(|space| Some(space.key.generation) != live)?;
        let eye = place.spawn.position + DVec3::Y * self.settings.visitor.eye_height;
        let spaces = vec![Placed {
            space: key.id.clone(),
            place: Some(place.clone()),
            scene_from_space: DAffine3::IDENTITY,
            seen_through: None,
        }];
        let frame = Frame {
            spaces,
            ..Frame::new(self.camera(eye, place.spawn.gaze(), size).in_slice(place.spawn.slice4), Instance::of(place))
        };
        Some(frame.with_objects(
            |_| self.snapshot.scene_states.get(key).map(|scene_state| &**scene_state),
            Moment { tick: 0.0, may_wait: false },
        ))
    }

    /// Notes what sort of device there is, and asks for the first world if it is the first device.
    pub fn on_device_opened(&mut self, is_discrete_gpu: bool) {
        let splats = if is_discrete_gpu { 12_000_000 } else { 4_000_000 };
        let is_first = self.device_splats.replace(splats).is_none();
        self.report(Vec::new(), Vec::new());
        if is_first {
            self.open(self.target.clone());
        }
    }

    /// The most splats that are drawn at once, when there is a device.
    pub fn most_splats(&self) -> Option<u64> {
        Some(self.settings.graphics.max_splats).filter(|&splats| splats > 0).or(self.device_splats)
    }

    /// Sends the renderer's report if it has changed. A warm space is reported in every frame until it is ready, since
    /// it may be restarted meanwhile.
    fn report(&mut self, warm: Vec<ContentHash>, wanted: Vec<ContentHash>) {
        let report = FrameReport::default().with_warm(warm).with_splat_budget(self.most_splats()).with_wanted(wanted);
        if (report != self.reported || !report.warm.is_empty()) && self.snapshot_source.report(report.clone()) {
            self.reported = report;
        }
    }

    fn camera(&self, eye: DVec3, gaze: DVec3, size: UVec2) -> Camera {
        let least_fov = if self.scale_question().is_some() { SCALE_QUESTION_FOV } else { 0.0 };
        let fov = self.settings.graphics.fov.max(least_fov);
        Camera { near: self.rig.near(), ..Camera::looking(eye, gaze, DVec3::Y, fov, size) }
    }
}

/// The reveal wave's radius. The wave quickly leaves the unseen floor underfoot, crosses the space in about half its
/// time, and then runs out to the sky.
fn wave_radius(size: f64, secs: f64) -> f32 {
    let time = secs / REVEAL_SECS;
    (size * time.sqrt() / (1.0 - time.powi(3)).powi(2)).min(1e9) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wave_shows_in_a_small_room_within_a_second_and_has_passed_its_top_shelf_in_two() {
        assert!(wave_radius(2.0, 1.0) > 1.2 && wave_radius(2.0, 2.0) > 3.0);
        assert!(wave_radius(2.0, REVEAL_SECS - 0.01) > 1000.0);
    }
}
