//! Frame-rate control: feeds the `Governor` the user's settings, the clock, and the best available measure of a frame's
//! cost.

use std::time::Duration;

use enfilade_render::{Backend, Frame, Governor, Gpu, wgpu};
use glam::UVec2;

use crate::Explorer;

/// The share of a frame's time that a GPU may spend on splats. The rest is for the interface and the compositor.
const DEVICE_SHARE: f32 = 0.85;
/// Splats that take less of a late frame than this are not what makes it late.
const MIN_SPLAT_SHARE: f32 = 0.33;
/// The cost reported for a frame that is just on time, as a share of the time allowed.
const ON_TIME: f32 = 0.9;
/// The cost reported for a frame with a little time to spare, which makes the governor try more.
const EARLY: f32 = 0.79;
/// How often a higher quality is tried when vsync hides how much time is to spare.
const FRAMES_PER_PROBE: u32 = 120;
/// After so many frames in a row with no timestamp, the device is taken to give none.
const MAX_UNTIMED_FRAMES: u32 = 30;

/// Sets each frame's splat budget and resolution. Pass each frame through [`Self::govern`], and record what it cost.
pub struct Pacer {
    governor: Governor,
    cost_source: CostSource,
    default_fps: f32,
    /// The display's refresh rate, or infinity if it is unknown.
    refresh_fps: f32,
    /// Whether frames wait for the display.
    has_vsync: bool,
    frames: u32,
    untimed_frames: u32,
    /// The resolution that the governor last chose for the splats.
    pub resolution: UVec2,
}

/// How a frame's cost is measured.
#[derive(Clone, Copy, PartialEq)]
enum CostSource {
    /// The adapter is a software one, so the whole frame is work for the CPU.
    Work,
    /// The splats are timed alone.
    Device,
    /// Only wall time is known, and it may include a wait for the display.
    Wall,
}

impl Pacer {
    /// A pacer for frames that go through a device, to a display with this refresh rate.
    pub fn new(gpu: &Gpu, backend: Backend, refresh_fps: Option<f32>) -> Self {
        let cost_source = match backend {
            _ if gpu.is_software() => CostSource::Work,
            Backend::Gpu if !gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) => CostSource::Wall,
            _ => CostSource::Device,
        };
        Self::measuring(cost_source, backend, refresh_fps)
    }

    /// A pacer for frames that are drawn with no device at all.
    pub fn without_device() -> Self {
        Self::measuring(CostSource::Work, Backend::Cpu, None)
    }

    fn measuring(cost_source: CostSource, backend: Backend, refresh_fps: Option<f32>) -> Self {
        Self {
            governor: Governor::new(None, 0),
            cost_source,
            default_fps: if cost_source == CostSource::Work || backend == Backend::Cpu { 30.0 } else { 60.0 },
            refresh_fps: refresh_fps.unwrap_or(f32::INFINITY),
            has_vsync: false,
            frames: 0,
            untimed_frames: 0,
            resolution: UVec2::ZERO,
        }
    }

    /// Returns the frame with a budget, and perhaps with fewer pixels.
    pub fn govern(&mut self, frame: Frame, explorer: &Explorer) -> Frame {
        let graphics = explorer.settings().graphics;
        self.has_vsync = graphics.vsync && self.cost_source != CostSource::Work;
        let fps = if graphics.target_fps > 0.0 { graphics.target_fps.max(0.1) } else { self.default_fps };
        let fps = if self.has_vsync { fps.min(self.refresh_fps) } else { fps };
        self.governor.frame_time = graphics.governor.then(|| Duration::from_secs_f32(fps.recip()));
        self.governor.most_splats = explorer.most_splats().unwrap_or_default();
        let frame = self.governor.govern(frame, explorer.now());
        self.resolution = frame.camera.size;
        frame
    }

    /// Tells the governor the cost of a frame in which splats were drawn anew. `splats` is their own time, if that is
    /// known, and `wall` is the whole frame's.
    pub fn record_frame(&mut self, splats: Option<Duration>, wall: Duration, splats_in_view: u64) {
        let Some(allowed) = self.governor.frame_time else { return };
        self.frames = (self.frames + 1) % FRAMES_PER_PROBE;
        self.untimed_frames = if splats.is_some() { 0 } else { self.untimed_frames.saturating_add(1) };
        if self.cost_source == CostSource::Device && self.untimed_frames > MAX_UNTIMED_FRAMES {
            self.cost_source = CostSource::Wall;
        }
        let cost = match (self.cost_source, splats) {
            (CostSource::Device, None) => return,
            (CostSource::Device, Some(splats)) => splats.div_f32(DEVICE_SHARE),
            // Drawing fewer splats would not help a frame that is late for another reason.
            (CostSource::Work, Some(splats)) if splats < wall.mul_f32(MIN_SPLAT_SHARE) => {
                wall.min(allowed.mul_f32(ON_TIME))
            }
            // Under vsync every punctual frame takes the same time, so a few are reported as early to probe for room.
            (CostSource::Wall, _) if self.has_vsync && wall < allowed.mul_f32(1.1) => {
                wall.min(allowed.mul_f32(if self.frames < 4 { EARLY } else { ON_TIME }))
            }
            _ => wall,
        };
        self.governor.note(cost, splats_in_view);
    }

    /// Whether the last frame was at full quality.
    pub fn is_settled(&self) -> bool {
        self.governor.is_settled()
    }
}
