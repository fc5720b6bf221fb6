//! Draws and presents frames. `Display` owns all that is lost with a graphics device: the surface, the renderer and the
//! interface's textures.

use std::sync::Arc;
use std::time::{Duration, Instant};

use enfilade_explorer::state_report::{DrawnFrame, FrameOutcome};
use enfilade_explorer::{Explorer, Pacer, RenderStats};
use enfilade_messages::{Code, Problem, Result};
use enfilade_render::{Backend, Gpu, Renderer};
use glam::UVec2;
use wgpu::CurrentSurfaceTexture;
use winit::window::Window;

use crate::headless_renderer::RendererArgs;

/// How often to look for a change when none is expected.
const IDLE_POLL: Duration = Duration::from_millis(33);
/// How often to look for a change when one is expected.
const ACTIVE_POLL: Duration = Duration::from_millis(4);

pub(super) struct Display {
    pub gpu: Gpu,
    pub input: egui_winit::State,
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    renderer: Renderer,
    interface: egui_wgpu::Renderer,
    adapter_name: String,
    pacer: Pacer,
    /// The interface's shapes as they are on the screen.
    shown: Option<Vec<egui::epaint::ClippedShape>>,
    /// Textures that egui has finished with. The frame that frees one may still draw it, so it is freed a frame later.
    textures_to_free: Vec<egui::TextureId>,
    /// Whether the last frame was skipped.
    is_idle: bool,
    /// Whether the last frame had models and differed from the one before, so that the next is likely to differ too.
    is_animated: bool,
}

impl Display {
    pub(super) fn new(
        instance: &wgpu::Instance,
        window: Arc<Window>,
        renderer_args: &RendererArgs,
        explorer: &Explorer,
    ) -> Result<Self> {
        let adapter = renderer_args.adapter.as_deref();
        let surface = match instance.create_surface(window.clone()) {
            Ok(surface) => surface,
            // With no driver at all, this is what fails first, and the adapter's error says what to install.
            Err(error) => {
                return pollster::block_on(Gpu::open(instance, None, adapter)).and(Err(super::no_window(error)));
            }
        };
        let gpu = pollster::block_on(Gpu::open(instance, Some(&surface), adapter))?;
        let unusable = || Problem::new(Code::Graphics, "the adapter cannot present to this window");
        let mut config = surface.get_default_config(&gpu.adapter, 1, 1).ok_or_else(unusable)?;
        // Splats are blended, and the interface is drawn, in encoded values.
        let wgpu::SurfaceCapabilities { formats, usages, .. } = surface.get_capabilities(&gpu.adapter);
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm]
            .into_iter()
            .find(|format| formats.contains(format));
        config.format = plain.unwrap_or(config.format);
        config.view_formats.extend(config.format.is_srgb().then(|| config.format.remove_srgb_suffix()));

        let renderer = renderer_args
            .backend()
            .map_or_else(|| Renderer::new(&gpu), |backend| Renderer::with_backend(&gpu, backend))?;
        let mut adapter_name = gpu.adapter.get_info().name;
        if renderer.backend() == Backend::Cpu {
            config.usage |= usages & wgpu::TextureUsages::COPY_DST;
            adapter_name = format!("CPU + {adapter_name}");
        }

        let millihertz = window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
        let refresh_fps = millihertz.filter(|&rate| rate > 0).map(|rate| rate as f32 / 1000.0);
        let context = egui::Context::default();
        explorer.dress(&context);
        let max_side = gpu.device.limits().max_texture_dimension_2d as usize;
        Ok(Self {
            input: egui_winit::State::new(
                context,
                egui::ViewportId::ROOT,
                &window,
                Some(window.scale_factor() as f32),
                None,
                Some(max_side),
            ),
            pacer: Pacer::new(&gpu, renderer.backend(), refresh_fps),
            renderer,
            interface: egui_wgpu::Renderer::new(&gpu.device, config.format.remove_srgb_suffix(), Default::default()),
            adapter_name,
            shown: None,
            textures_to_free: Vec::new(),
            is_idle: false,
            is_animated: false,
            is_configured: false,
            gpu,
            window,
            surface,
            config,
        })
    }

    /// Draws and presents one frame. The frame is skipped if the surface is unavailable, or if nothing would look
    /// different and `must_present` is false. After an error, the display must be replaced.
    pub(super) fn draw(&mut self, explorer: &mut Explorer, must_present: bool) -> Result<FrameOutcome> {
        self.gpu.health()?;
        let began = Instant::now();
        let window = self.window_size();
        let size = explorer.resolution(window, self.window.scale_factor() as f32);
        let scene = explorer.frame(size);
        let warmup = explorer.upload_and_report(&mut self.renderer, &scene);
        let stats = RenderStats {
            adapter: &self.adapter_name,
            memory: self.renderer.memory(),
            in_view: self.renderer.splats_in_view(),
            resolution: self.pacer.resolution,
            scene: &scene,
        };
        let frame = self.pacer.govern(scene.clone(), explorer);
        let context = self.input.egui_ctx().clone();
        self.input.egui_input_mut().events.extend(explorer.take_key_events());
        let mut output =
            context.run_ui(self.input.take_egui_input(&self.window), |root| explorer.show(root.ctx(), &stats));
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let has_new_textures = self.update_textures(&mut output.textures_delta);

        let is_new = !self.renderer.has_drawn(&frame);
        let is_same = !is_new && warmup.is_none() && !has_new_textures && self.shown.as_ref() == Some(&output.shapes);
        self.is_animated = is_new && !frame.mesh_instances.is_empty();
        self.is_idle = is_same && !must_present && self.is_configured;
        if self.is_idle {
            // An empty submission lets pending uploads and frees go ahead.
            self.gpu.queue.submit([]);
            tracing::trace!("spared a frame");
            return Ok(FrameOutcome::Spared);
        }
        self.shown = None;
        let Some(texture) = self.acquire(window, explorer.settings().graphics.vsync)? else {
            return Ok(FrameOutcome::Unavailable);
        };
        let format = self.config.format.remove_srgb_suffix();
        let view =
            texture.texture.create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });
        if let Some(warmup) = &warmup {
            // The real frame covers this one, which only makes the driver compile and allocate ahead of need.
            self.renderer.draw(warmup, &view, format);
        }
        self.renderer.draw(&frame, &view, format);
        self.draw_interface(&context, output, &view);
        self.window.pre_present_notify();
        self.gpu.queue.present(texture);
        if is_new && warmup.is_none() {
            self.pacer.record_frame(self.renderer.take_time(), began.elapsed(), self.renderer.splats_in_view());
        }
        let splats = self.renderer.splats_in_view();
        let drawn = DrawnFrame::from(&frame);
        let space = explorer.visitor().map(|it| &it.space.id);
        tracing::trace!(splats, budget = drawn.budget, size = %drawn.size, eye = %drawn.eye, gaze = %drawn.gaze, space = space.map(tracing::field::display), "drew a frame");
        self.gpu.health()?;
        Ok(FrameOutcome::Drawn(drawn))
    }

    /// How long after the start of the last frame the next is due, if no input comes.
    pub(super) fn frame_interval(&self, explorer: &Explorer) -> Duration {
        match (explorer.needs_fast_frames() || self.is_animated || !self.pacer.is_settled(), self.is_idle) {
            (true, false) => Duration::ZERO,
            // With nothing presented, no vsync holds the loop back.
            (true, true) => ACTIVE_POLL,
            (false, _) => IDLE_POLL,
        }
    }

    fn window_size(&self) -> UVec2 {
        let size = self.window.inner_size();
        let limit = self.gpu.device.limits().max_texture_dimension_2d;
        UVec2::new(size.width, size.height).clamp(UVec2::ONE, UVec2::splat(limit))
    }

    fn acquire(&mut self, size: UVec2, vsync: bool) -> Result<Option<wgpu::SurfaceTexture>> {
        let size = (size.x, size.y);
        let mode = if vsync { wgpu::PresentMode::AutoVsync } else { wgpu::PresentMode::AutoNoVsync };
        if !self.is_configured || size != (self.config.width, self.config.height) || mode != self.config.present_mode {
            (self.config.width, self.config.height) = size;
            self.config.present_mode = mode;
            self.surface.configure(&self.gpu.device, &self.config);
            self.gpu.health()?;
            self.is_configured = true;
        }
        let (texture, is_stale) = match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture) => (Some(texture), false),
            CurrentSurfaceTexture::Suboptimal(texture) => (Some(texture), true),
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => (None, false),
            CurrentSurfaceTexture::Outdated => (None, true),
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                return self.gpu.health().and(Err(Problem::new(Code::Graphics, "the window's surface was lost")));
            }
        };
        self.is_configured = !is_stale;
        Ok(texture)
    }

    /// Applies egui's texture changes, and returns whether any texture was set.
    fn update_textures(&mut self, delta: &mut egui::TexturesDelta) -> bool {
        let Gpu { device, queue, .. } = &self.gpu;
        let has_changed = !delta.set.is_empty();
        for id in std::mem::replace(&mut self.textures_to_free, delta.free.drain().collect()) {
            self.interface.free_texture(&id);
        }
        for (id, changes) in delta.set.drain().collect::<Vec<_>>() {
            for change in changes.iter() {
                self.interface.update_texture(device, queue, id, change);
            }
        }
        has_changed
    }

    fn draw_interface(&mut self, context: &egui::Context, output: egui::FullOutput, view: &wgpu::TextureView) {
        let Gpu { device, queue, .. } = &self.gpu;
        self.shown = Some(output.shapes.clone());
        let shapes = context.tessellate(output.shapes, output.pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [self.config.width, self.config.height],
            pixels_per_point: output.pixels_per_point,
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = self.interface.update_buffers(device, queue, &mut encoder, &shapes, &screen);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("interface"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops,
            })],
            ..Default::default()
        });
        self.interface.render(&mut pass.forget_lifetime(), &shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
    }
}
