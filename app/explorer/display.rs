//! Everything that dies with a graphics device: the surface, the renderer and the interface's textures.

use std::sync::Arc;

use enfilade_messages::{Code, Problem, Result};
use enfilade_render::{Gpu, Renderer};
use glam::UVec2;
use wgpu::CurrentSurfaceTexture;
use winit::window::Window;

use super::tour::Tour;
use super::ui::{self, Readings};

/// The most splat data sent to the GPU in one frame.
const UPLOAD_BYTES: usize = 32 << 20;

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
}

impl Display {
    pub(super) fn new(instance: &wgpu::Instance, window: Arc<Window>, adapter: Option<&str>) -> Result<Self> {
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
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm]
            .into_iter()
            .find(|format| formats.contains(format));
        config.format = plain.unwrap_or(config.format);
        config.view_formats.extend(config.format.is_srgb().then(|| config.format.remove_srgb_suffix()));

        let context = egui::Context::default();
        ui::dress(&context);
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
            renderer: Renderer::new(&gpu),
            interface: egui_wgpu::Renderer::new(&gpu.device, config.format.remove_srgb_suffix(), Default::default()),
            adapter_name: gpu.adapter.get_info().name,
            is_configured: false,
            gpu,
            window,
            surface,
            config,
        })
    }

    /// Draws and presents one frame, or skips it if the surface is not to be had just now. After an error, only a new
    /// display will do.
    pub(super) fn draw(&mut self, tour: &mut Tour) -> Result<()> {
        self.gpu.health()?;
        let Some(texture) = self.acquire(tour.settings.graphics.vsync)? else { return Ok(()) };
        let size =
            tour.resolution(UVec2::new(self.config.width, self.config.height), self.window.scale_factor() as f32);
        let format = self.config.format.remove_srgb_suffix();
        let view =
            texture.texture.create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });

        self.renderer.hold(tour.snapshot.spaces.iter().filter_map(|space| space.place.splats.as_ref()), UPLOAD_BYTES);
        // Drawn first, and so drawn over: it is for the driver's sake, which compiles and allocates on first use.
        if let Some(warmup) =
            tour.warmup_frame(size).filter(|frame| frame.instances.iter().all(|i| self.renderer.is_resident(&i.cloud)))
        {
            self.renderer.draw(&warmup, &view, format);
        }
        let warming =
            tour.snapshot.spaces.iter().filter(|space| !space.ready).filter_map(|space| space.place.splats.as_ref());
        let warm: Vec<_> = warming.filter(|cloud| self.renderer.is_resident(cloud)).map(|cloud| cloud.hash).collect();
        if !warm.is_empty() {
            tour.report(warm);
        }
        let frame = tour.frame(size);
        self.renderer.draw(&frame, &view, format);

        let readings = Readings {
            adapter: &self.adapter_name,
            memory: self.renderer.memory(),
            in_view: self.renderer.splats_in_view(),
            camera: frame.camera,
        };
        let context = self.input.egui_ctx().clone();
        let output =
            context.run_ui(self.input.take_egui_input(&self.window), |root| ui::show(root.ctx(), tour, &readings));
        self.draw_interface(&context, output, &view);
        self.window.pre_present_notify();
        self.gpu.queue.present(texture);
        self.gpu.health()
    }

    fn acquire(&mut self, vsync: bool) -> Result<Option<wgpu::SurfaceTexture>> {
        let limit = self.gpu.device.limits().max_texture_dimension_2d;
        let size = self.window.inner_size();
        let size = (size.width.clamp(1, limit), size.height.clamp(1, limit));
        let mode = if vsync { wgpu::PresentMode::AutoVsync } else { wgpu::PresentMode::AutoNoVsync };
        if !self.is_configured || size != (self.config.width, self.config.height) || mode != self.config.present_mode {
            ((self.config.width, self.config.height), self.config.present_mode) = (size, mode);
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

    fn draw_interface(&mut self, context: &egui::Context, mut output: egui::FullOutput, view: &wgpu::TextureView) {
        let Gpu { device, queue, .. } = &self.gpu;
        self.input.handle_platform_output(&self.window, output.platform_output);
        let shapes = context.tessellate(output.shapes, output.pixels_per_point);
        let screen = egui_wgpu::ScreenDescriptor {
            size_in_pixels: [self.config.width, self.config.height],
            pixels_per_point: output.pixels_per_point,
        };
        for (id, changes) in output.textures_delta.set.drain().collect::<Vec<_>>() {
            changes.iter().for_each(|change| self.interface.update_texture(device, queue, id, change));
        }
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
        output.textures_delta.free.drain().collect::<Vec<_>>().iter().for_each(|id| self.interface.free_texture(id));
    }
}
