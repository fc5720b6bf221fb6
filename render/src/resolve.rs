//! The resolve pass, which composites the splat layer over the background and onto the target.

use glam::Vec3;
use wgpu::BindingResource;

use crate::gpu::{CLEAR, Gpu, begin_pass};

pub(crate) struct Resolve {
    module: wgpu::ShaderModule,
    /// The pipeline for the format that was last drawn to.
    pipeline: Option<(wgpu::TextureFormat, wgpu::RenderPipeline)>,
    sampler: wgpu::Sampler,
    background: wgpu::Buffer,
}

impl Resolve {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let linear = wgpu::FilterMode::Linear;
        Self {
            module: gpu.shader("resolve", &[include_str!("resolve.wgsl")]),
            pipeline: None,
            sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: linear,
                min_filter: linear,
                ..Default::default()
            }),
            background: gpu.buffer("background", 16, wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST),
        }
    }

    pub(crate) fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        layer: &wgpu::TextureView,
        background: Vec3,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) {
        self.pipeline.take_if(|(known, _)| *known != format);
        let (_, pipeline) = self.pipeline.get_or_insert_with(|| (format, gpu.raster(&self.module, format, None)));
        gpu.queue.write_buffer(&self.background, 0, bytemuck::bytes_of(&background.extend(format.is_srgb().into())));
        let resources = [
            (0, BindingResource::TextureView(layer)),
            (1, BindingResource::Sampler(&self.sampler)),
            (2, self.background.as_entire_binding()),
        ];
        let bindings = gpu.bind(&pipeline.get_bind_group_layout(0), resources);
        let mut pass = begin_pass(encoder, "resolve", target, CLEAR, None);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.draw(0..3, 0..1);
    }
}
