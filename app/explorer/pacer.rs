//! Gives the governor the user's settings, the clock, and the best measure of a frame's cost that there is.

use std::time::{Duration, Instant};

use enfilade_render::{Backend, Frame, Governor, Gpu, Renderer};
use glam::UVec2;
use winit::window::Window;

use super::state::Explorer;

/// The share of a frame's time that a GPU may spend on splats. The rest is for the interface and the compositor.
const DEVICE_SHARE: f32 = 0.85;
/// Splats that take less of a late frame than this are not what makes it late.
const MIN_SPLAT_SHARE: f32 = 0.33;
/// What the governor takes for a frame that is just right, and for one with a little to spare, as shares of its time.
const ON_TIME: f32 = 0.9;
const EARLY: f32 = 0.79;
/// How often more is tried, when there is no telling how much time is to spare.
const FRAMES_PER_PROBE: u32 = 120;
/// After so many frames in a row with no timestamp, the device is taken to give none.
const MAX_UNTIMED_FRAMES: u32 = 30;

pub(super) struct Pacer {
    governor: Governor,
    cost_source: CostSource,
    default_fps: f32,
    /// The display's rate, if it is known; and whether frames wait for it.
    refresh_fps: f32,
    has_vsync: bool,
    started: Instant,
    frames: u32,
    untimed_frames: u32,
    /// What the splats were last to be drawn at.
    pub resolution: UVec2,
}

#[derive(Clone, Copy, PartialEq)]
enum CostSource {
    /// All of the frame is work for the CPU.
    Work,
    /// The splats are timed alone.
    Device,
    /// The frame's time may include a wait for the display.
    Wall,
}

impl Pacer {
    pub(super) fn new(gpu: &Gpu, backend: Backend, window: &Window) -> Self {
        let cost_source = match backend {
            _ if gpu.is_software() => CostSource::Work,
            Backend::Gpu if !gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) => CostSource::Wall,
            _ => CostSource::Device,
        };
        let millihertz = window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        Self {
            governor: Governor::new(None, 0),
            cost_source,
            default_fps: if cost_source == CostSource::Work || backend == Backend::Cpu { 30.0 } else { 60.0 },
            refresh_fps: millihertz.filter(|&rate| rate > 0).map_or(f32::INFINITY, |rate| rate as f32 / 1000.0),
            has_vsync: false,
            started: Instant::now(),
            frames: 0,
            untimed_frames: 0,
            resolution: UVec2::ZERO,
        }
    }

    pub(super) fn govern(&mut self, frame: Frame, explorer: &Explorer) -> Frame {
        let graphics = explorer.settings.graphics;
        self.has_vsync = graphics.vsync && self.cost_source != CostSource::Work;
        let fps = if graphics.target_fps > 0.0 { graphics.target_fps.max(0.1) } else { self.default_fps };
        let fps = if self.has_vsync { fps.min(self.refresh_fps) } else { fps };
        self.governor.frame_time = graphics.governor.then(|| Duration::from_secs_f32(fps.recip()));
        self.governor.most_splats = explorer.most_splats().unwrap_or_default();
        let frame = self.governor.govern(frame, self.started.elapsed());
        self.resolution = frame.camera.size;
        frame
    }

    /// Is told that new splats have been drawn and presented, and how long all of that took.
    pub(super) fn record_frame(&mut self, renderer: &mut Renderer, wall: Duration) {
        let (Some(allowed), splats) = (self.governor.frame_time, renderer.take_time()) else { return };
        self.frames = (self.frames + 1) % FRAMES_PER_PROBE;
        self.untimed_frames = if splats.is_some() { 0 } else { self.untimed_frames.saturating_add(1) };
        if self.cost_source == CostSource::Device && self.untimed_frames > MAX_UNTIMED_FRAMES {
            self.cost_source = CostSource::Wall;
        }
        let cost = match (self.cost_source, splats) {
            (CostSource::Device, None) => return,
            (CostSource::Device, Some(splats)) => splats.div_f32(DEVICE_SHARE),
            (CostSource::Work, Some(splats)) if splats < wall.mul_f32(MIN_SPLAT_SHARE) => {
                wall.min(allowed.mul_f32(ON_TIME))
            }
            (CostSource::Wall, _) if self.has_vsync && wall < allowed.mul_f32(1.1) => {
                wall.min(allowed.mul_f32(if self.frames < 4 { EARLY } else { ON_TIME }))
            }
            _ => wall,
        };
        self.governor.note(cost, renderer.splats_in_view());
    }

    pub(super) fn is_settled(&self) -> bool {
        self.governor.is_settled()
    }
}
