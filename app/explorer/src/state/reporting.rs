//! Prepares the graphics device for the spaces that have loaded, and tells the runtime what the device holds.

use enfilade_messages::command::FrameReport;
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::SpaceView;
use enfilade_render::{Backend, CpuRenderer, Frame, Instance, Moment, Placed, Renderer};
use glam::{DAffine3, DVec3, UVec2};

use super::Explorer;
use crate::uploads::{is_warm, warm_up};

#[derive(Default)]
pub(super) struct Reporting {
    /// How many splats the device is good for. The first world is not asked for until there is a device.
    device_splats: Option<u64>,
    /// The last report that was sent to the runtime.
    sent: FrameReport,
}

impl Explorer {
    /// Uploads splats and meshes, and tells the runtime what is resident and what is wanted. Returns the warm-up frame
    /// if one is due.
    pub fn upload_and_report(&mut self, renderer: &mut Renderer, scene: &Frame) -> Option<Frame> {
        let warm = warm_up(renderer, &self.world.snapshot, scene);
        self.report(warm, renderer.wanted().iter().map(|piece_ref| piece_ref.key).collect());
        let warmup = self.warmup_frame(scene.camera.size).filter(|_| renderer.backend() == Backend::Gpu)?;
        let is_ready = warmup.instances.iter().all(|one| is_warm(renderer, &one.lod_tree));
        is_ready.then_some(Frame { budget: self.most_splats(), ..warmup })
    }

    /// Tells the runtime which pieces a renderer with no device wants. The runtime must not be waiting for warm-up frames.
    pub fn report_wanted(&mut self, renderer: &CpuRenderer) {
        self.report(Vec::new(), renderer.wanted().iter().map(|piece_ref| piece_ref.key).collect());
    }

    /// The first view of a world that is waiting for its warm-up frame. A neighbour needs none: by then the driver has
    /// compiled and allocated all that it will.
    fn warmup_frame(&self, size: UVec2) -> Option<Frame> {
        let live = self.world.realm().map(|realm| realm.generation);
        let SpaceView { key, place, .. } =
            self.world.snapshot.spaces.iter().find(|space| Some(space.key.generation) != live)?;
        let eye = place.spawn.position + DVec3::Y * self.settings.visitor.eye_height;
        let spaces = vec![Placed {
            space: key.id.clone(),
            place: Some(place.clone()),
            scene_from_space: DAffine3::IDENTITY,
            seen_through: None,
        }];
        let frame = Frame {
            spaces,
            ..Frame::new(
                self.camera_at(eye, place.spawn.gaze(), size).in_slice(place.spawn.slice4),
                Instance::of(place),
            )
        };
        Some(frame.with_objects(
            |_| self.world.snapshot.scene_states.get(key).map(|scene_state| &**scene_state),
            Moment { tick: 0.0, may_wait: false },
        ))
    }

    /// Notes what sort of device there is, and asks for the first world if it is the first device.
    pub fn on_device_opened(&mut self, is_discrete_gpu: bool) {
        let splats = if is_discrete_gpu { 12_000_000 } else { 4_000_000 };
        let is_first = self.reporting.device_splats.replace(splats).is_none();
        self.report(Vec::new(), Vec::new());
        if is_first {
            self.open(self.world.requested.clone());
        }
    }

    /// Tells the runtime the splat budget of the settings, and leaves the shell to open the first world.
    pub fn report_budget(&mut self) {
        self.report(Vec::new(), Vec::new());
    }

    /// The most splats that are drawn at once, when there is a device.
    pub fn most_splats(&self) -> Option<u64> {
        Some(self.settings.graphics.max_splats).filter(|&splats| splats > 0).or(self.reporting.device_splats)
    }

    /// Sends the renderer's report if it has changed. A warm space is reported in every frame until it is ready, since
    /// it may be restarted meanwhile.
    fn report(&mut self, warm: Vec<ContentHash>, wanted: Vec<ContentHash>) {
        let report = FrameReport::default().with_warm(warm).with_splat_budget(self.most_splats()).with_wanted(wanted);
        if (report != self.reporting.sent || !report.warm.is_empty()) && self.snapshot_source.report(report.clone()) {
            self.reporting.sent = report;
        }
    }
}
