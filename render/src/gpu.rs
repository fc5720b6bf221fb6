//! The wgpu device: choosing an adapter, noticing when its device fails, and helpers for making resources.

use std::sync::{Arc, OnceLock};

use enfilade_messages::{Code, Problem, Result};

const NO_ADAPTER: &str = "no graphics adapter was found. Install your GPU's Vulkan driver or, to draw without a GPU, \
                          Mesa's: `apt install mesa-vulkan-drivers`. Pictures of splats need neither";

/// The features for blending in 32-bit floats, which are requested of a software driver. Mesa's truncates each blend
/// into half floats, which darkens the picture, and half floats save it no memory bandwidth.
const FULL_FLOATS: wgpu::Features = wgpu::Features::FLOAT32_BLENDABLE.union(wgpu::Features::FLOAT32_FILTERABLE);

fn is_software(adapter: &wgpu::Adapter) -> bool {
    adapter.get_info().device_type == wgpu::DeviceType::Cpu
}

/// A device and its queue. Clones share them.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The adapter that was chosen.
    pub adapter: wgpu::Adapter,
    /// The adapter's device.
    pub device: wgpu::Device,
    /// The device's queue.
    pub queue: wgpu::Queue,
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the best adapter that can draw splats, and present to `surface` if there is one. With a `name`, only
    /// adapters whose names contain it, in either case, are considered.
    pub async fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
        name: Option<&str>,
    ) -> Result<Self> {
        let needs = wgpu::DownlevelFlags::COMPUTE_SHADERS
            | wgpu::DownlevelFlags::INDIRECT_EXECUTION
            | wgpu::DownlevelFlags::VERTEX_STORAGE
            | wgpu::DownlevelFlags::FRAGMENT_WRITABLE_STORAGE;
        let mut adapters = instance.enumerate_adapters(wgpu::Backends::all()).await;
        adapters.retain(|adapter| {
            adapter.get_downlevel_capabilities().flags.contains(needs)
                && surface.is_none_or(|s| adapter.is_surface_supported(s))
        });
        let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
        let wanted = name.unwrap_or_default().to_lowercase();
        adapters.retain(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted));
        let best = adapters.into_iter().min_by_key(|adapter| match adapter.get_info().device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::IntegratedGpu => 1,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
            wgpu::DeviceType::Cpu => 3,
        });
        match best {
            Some(adapter) => Self::with_limits(adapter.limits(), adapter).await,
            None if names.is_empty() => Err(Problem::new(Code::NoAdapter, NO_ADAPTER)),
            None => Err(Problem::new(Code::NoAdapter, format!("no adapter is named {wanted:?}; use one of {names:?}"))),
        }
    }

    /// Opens a device with these limits, which may be lower than the adapter's.
    #[doc(hidden)]
    pub async fn with_limits(limits: wgpu::Limits, adapter: wgpu::Adapter) -> Result<Self> {
        let required_features = match is_software(&adapter) {
            true if adapter.features().contains(FULL_FLOATS) => FULL_FLOATS,
            // A software driver's timestamps are wrong.
            true => wgpu::Features::empty(),
            false => adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
        };
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("enfilade"),
            required_limits: limits,
            required_features,
            ..Default::default()
        };
        let (device, queue) = adapter
            .request_device(&descriptor)
            .await
            .map_err(|error| Problem::new(Code::Graphics, error.to_string()))?;
        let failure = Arc::new(OnceLock::new());
        let on_loss = failure.clone();
        let on_error = failure.clone();
        device.set_device_lost_callback(move |reason, message| {
            _ = on_loss.set(format!("it was lost ({reason:?}) {message}"))
        });
        // By default wgpu panics, even when it has only run out of memory.
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        Ok(Self { adapter, device, queue, failure })
    }

    /// Wraps a device that the host has opened, whose adapter must have compute shaders. The callbacks for errors and
    /// device loss stay the host's, so [`Self::health`] knows of neither.
    pub fn of_host(adapter: wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { adapter, device, queue, failure: Arc::default() }
    }

    /// Whether the driver runs on the CPU.
    pub fn is_software(&self) -> bool {
        is_software(&self.adapter)
    }

    /// Fails if the device has been lost, or has reported an error. The only remedy is to open another device.
    pub fn health(&self) -> Result<()> {
        let Some(reason) = self.failure.get() else { return Ok(()) };
        let words = Vec::from_iter(reason.split_whitespace());
        Err(Problem::new(Code::Graphics, format!("the graphics device failed: {}", words.join(" "))))
    }

    /// Blocks until all submitted work is done.
    pub fn wait(&self) -> Result<()> {
        let polled = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.health().and(polled.map(drop).map_err(|error| Problem::new(Code::Graphics, error.to_string())))
    }

    /// The format to blend splats in.
    pub(crate) fn layer_format(&self) -> wgpu::TextureFormat {
        if self.device.features().contains(FULL_FLOATS) {
            wgpu::TextureFormat::Rgba32Float
        } else {
            wgpu::TextureFormat::Rgba16Float
        }
    }

    /// Waits for submitted work, and reads a mappable buffer.
    pub(crate) fn read(&self, buffer: &wgpu::Buffer) -> Result<wgpu::BufferView> {
        buffer.map_async(wgpu::MapMode::Read, .., |_| {});
        self.wait()?;
        buffer.get_mapped_range(..).map_err(|error| Problem::new(Code::Graphics, error.to_string()))
    }

    pub(crate) fn buffer(&self, label: &str, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        // A binding may not be empty, or smaller than one element.
        let size = bytes.max(64) as u64;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(crate) fn texture(
        &self,
        label: &str,
        size: glam::UVec2,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::TextureView {
        self.device.create_texture(&flat_texture(label, size, format, usage)).create_view(&Default::default())
    }

    /// Recreates `texture` with the same format and usage, unless it already has this size.
    pub(crate) fn resize(&self, label: &str, texture: &mut wgpu::TextureView, size: glam::UVec2) {
        if size_of_view(texture) != size {
            *texture = self.texture(label, size, texture.texture().format(), texture.texture().usage());
        }
    }

    /// Replaces every texel of a texture that has four bytes to each.
    pub(crate) fn fill(&self, view: &wgpu::TextureView, texels: &[u32]) {
        let texture = view.texture();
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * texture.width()), ..Default::default() };
        self.queue.write_texture(texture.as_image_copy(), bytemuck::cast_slice(texels), layout, texture.size());
    }

    /// Binds resources to the bindings with these numbers.
    pub(crate) fn bind<const N: usize>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: [(u32, wgpu::BindingResource<'_>); N],
    ) -> wgpu::BindGroup {
        let entries = resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// Compiles the concatenation of some WGSL.
    pub(crate) fn shader(&self, label: &str, parts: &[&str]) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(parts.concat().into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(label), source })
    }

    pub(crate) fn compute(&self, module: &wgpu::ShaderModule, entry_point: &str) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: None,
            module,
            entry_point: Some(entry_point),
            // Our shaders write workgroup memory before they read it, and wgpu would have one thread clear it all.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }

    /// A pipeline from a module with one vertex and one fragment entry point, and no vertex buffers.
    pub(crate) fn raster(
        &self,
        module: &wgpu::ShaderModule,
        format: wgpu::TextureFormat,
        blend: Option<wgpu::BlendState>,
    ) -> wgpu::RenderPipeline {
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL })],
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

pub(crate) fn size_of_view(view: &wgpu::TextureView) -> glam::UVec2 {
    glam::UVec2::new(view.texture().width(), view.texture().height())
}

pub(crate) fn flat_texture(
    label: &str,
    size: glam::UVec2,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

pub(crate) const CLEAR: wgpu::LoadOp<wgpu::Color> = wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT);

pub(crate) fn attachment(
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })
}

/// Begins a pass that draws into `view` alone.
pub(crate) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
    timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: &[attachment(view, load)],
        timestamp_writes,
        ..Default::default()
    })
}
