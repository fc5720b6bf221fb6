//! Draws the explorer's frames: with WebGPU onto the worker's canvas, or with the CPU into pixels for the page.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use enfilade_explorer::{Explorer, Pacer};
use enfilade_messages::{Code, Problem, Result};
use enfilade_render::{Backend, CpuRenderer, Frame, Gpu, Renderer};
use glam::UVec2;
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::OffscreenCanvas;
use web_time::Instant;

use super::host::EngineHost;
use super::thrown;

/// A browser queues any number of frames, so a slow device would fall ever further behind.
const MAX_FRAMES_IN_FLIGHT: u32 = 2;
/// The most pixels to a point that the CPU draws, since each frame of a resting view holds up the next step.
const MAX_CPU_PIXEL_RATIO: f32 = 1.5;
/// The first frame has sides of this share, since the browser has yet to optimise the code that draws it.
const FIRST_CPU_FRAME_SCALE: f32 = 0.5;

/// All that is lost with a graphics device.
#[wasm_bindgen]
pub struct Display {
    pacer: Pacer,
    output: Output,
}

enum Output {
    Gpu(Box<GpuOutput>),
    Cpu { renderer: Box<CpuRenderer>, drawn: Option<Box<Frame>>, frames: u64 },
}

struct GpuOutput {
    gpu: Gpu,
    renderer: Renderer,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    frames_in_flight: Arc<AtomicU32>,
    /// When the last frame began, if every call since has drawn or has waited for the device.
    last_began: Option<Instant>,
}

/// What one call of [`Display::draw`] has done.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Drawing {
    /// The picture would have been the same.
    Unchanged,
    /// The device is busy, or does not have the splats yet.
    Waiting,
    /// There is a new picture.
    Drawn,
}

#[wasm_bindgen]
impl Display {
    /// A display that draws on the CPU.
    #[wasm_bindgen(js_name = onCpu)]
    pub fn on_cpu() -> Result<Self, JsValue> {
        let renderer = Box::new(CpuRenderer::new().map_err(thrown)?);
        Ok(Self { pacer: Pacer::without_device(), output: Output::Cpu { renderer, drawn: None, frames: 0 } })
    }

    /// A display that draws with WebGPU. A software adapter is slower than the CPU back end, and is refused unless it
    /// `may_be_software`.
    #[wasm_bindgen(js_name = onGpu)]
    pub async fn on_gpu(canvas: OffscreenCanvas, may_be_software: bool) -> Result<Self, JsValue> {
        let output = GpuOutput::open(canvas, may_be_software).await.map_err(thrown)?;
        // A page is not told the display's refresh rate, and no governor aims higher than this.
        let pacer = Pacer::new(&output.gpu, Backend::Gpu, Some(60.0));
        Ok(Self { pacer, output: Output::Gpu(Box::new(output)) })
    }
}

impl Display {
    /// The size to draw at, for a viewer of so many pixels, with so many to a point.
    pub(super) fn resolution(&self, explorer: &Explorer, pixels: UVec2, pixel_ratio: f32) -> UVec2 {
        match &self.output {
            Output::Gpu(output) => {
                let limit = output.gpu.device.limits().max_texture_dimension_2d;
                explorer.resolution(pixels, pixel_ratio).min(UVec2::splat(limit))
            }
            Output::Cpu { frames, .. } => {
                let share = if *frames == 0 { FIRST_CPU_FRAME_SCALE } else { 1.0 };
                let scale = share * (MAX_CPU_PIXEL_RATIO / pixel_ratio).min(1.0);
                explorer.resolution((pixels.as_vec2() * scale).as_uvec2(), pixel_ratio * scale)
            }
        }
    }

    /// Draws a scene if it would look different. After an error, the display must be replaced.
    pub(super) fn draw(&mut self, explorer: &mut Explorer, scene: &Frame, host: &EngineHost) -> Result<Drawing> {
        match &mut self.output {
            Output::Gpu(output) => output.draw(&mut self.pacer, explorer, scene),
            Output::Cpu { renderer, drawn, frames } => {
                let frame = self.pacer.govern(scene.clone(), explorer);
                if drawn.as_deref() == Some(&frame) {
                    return Ok(Drawing::Unchanged);
                }
                let began = Instant::now();
                host.show_pixels(renderer.draw(&frame).as_flattened(), frame.camera.size.x);
                self.pacer.record_frame(None, began.elapsed(), renderer.splats_in_view());
                explorer.report_wanted(renderer);
                *drawn = Some(Box::new(frame));
                *frames += 1;
                Ok(Drawing::Drawn)
            }
        }
    }

    /// Whether the last frame was at full quality.
    pub(super) fn is_settled(&self) -> bool {
        self.pacer.is_settled() && !matches!(self.output, Output::Cpu { frames: 1, .. })
    }

    /// Whether the last frame lacked a streamed piece that it wanted.
    pub(super) fn lacks_pieces(&self, scene: &Frame) -> bool {
        let wanted = match &self.output {
            Output::Gpu(output) => output.renderer.wanted(),
            Output::Cpu { renderer, .. } => renderer.wanted(),
        };
        wanted.iter().any(|piece| !scene.streamed.contains_key(&piece.key))
    }
}

impl GpuOutput {
    async fn open(canvas: OffscreenCanvas, may_be_software: bool) -> Result<Self> {
        let unavailable =
            |why: &dyn std::fmt::Display| Problem::new(Code::NoAdapter, format!("WebGPU cannot be used: {why}"));
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let preference = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = instance.request_adapter(&preference).await.map_err(|_| unavailable(&"it has no adapter"))?;
        if adapter.get_info().device_type == wgpu::DeviceType::Cpu && !may_be_software {
            return Err(unavailable(&"its adapter is a software one"));
        }
        let surface = instance
            .create_surface(wgpu::SurfaceTarget::OffscreenCanvas(canvas))
            .map_err(|error| unavailable(&error))?;
        let config =
            surface.get_default_config(&adapter, 0, 0).ok_or_else(|| unavailable(&"it cannot draw to a canvas"))?;
        let gpu = Gpu::with_limits(adapter.limits(), adapter).await?;
        let renderer = Renderer::with_backend(&gpu, Backend::Gpu)?;
        Ok(Self { gpu, renderer, surface, config, frames_in_flight: Arc::default(), last_began: None })
    }

    fn draw(&mut self, pacer: &mut Pacer, explorer: &mut Explorer, scene: &Frame) -> Result<Drawing> {
        self.gpu.health()?;
        explorer.upload_and_report(&mut self.renderer, scene);
        let own_clouds =
            explorer.snapshot().whereabouts(enfilade_explorer::ME).and_then(|(_, place)| place.splats.as_ref());
        let is_uploaded =
            own_clouds.iter().flat_map(|tree| tree.clouds()).all(|cloud| self.renderer.is_resident(cloud));
        if !is_uploaded || self.frames_in_flight.load(Ordering::Relaxed) >= MAX_FRAMES_IN_FLIGHT {
            return Ok(Drawing::Waiting);
        }
        let frame = pacer.govern(scene.clone(), explorer);
        if self.renderer.has_drawn(&frame) {
            self.last_began = None;
            return Ok(Drawing::Unchanged);
        }

        let size = scene.camera.size;
        if size != UVec2::new(self.config.width, self.config.height) {
            self.config.width = size.x;
            self.config.height = size.y;
            self.surface.configure(&self.gpu.device, &self.config);
        }
        let wgpu::CurrentSurfaceTexture::Success(texture) = self.surface.get_current_texture() else {
            return Err(Problem::new(Code::Graphics, "the canvas was lost"));
        };
        self.renderer.draw(&frame, &texture.texture.create_view(&Default::default()), self.config.format);
        self.gpu.queue.present(texture);
        let frames_in_flight = self.frames_in_flight.clone();
        frames_in_flight.fetch_add(1, Ordering::Relaxed);
        self.gpu.queue.on_submitted_work_done(move || _ = frames_in_flight.fetch_sub(1, Ordering::Relaxed));
        // Nothing here waits for the device, so a frame's wall time is the interval until the next can be drawn.
        if let Some(last_began) = self.last_began.replace(Instant::now()) {
            pacer.record_frame(self.renderer.take_time(), last_began.elapsed(), self.renderer.splats_in_view());
        }
        Ok(Drawing::Drawn)
    }
}
