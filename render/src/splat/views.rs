//! Draws a texture that says which [view](crate::portal_views) each pixel belongs to.

use glam::UVec2;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::PORTAL_VIEWS_WGSL;
use crate::Camera;
use crate::gpu::{CLEAR, Gpu, begin_pass};
use crate::portal_views::PortalViews;

const FORMAT: TextureFormat = TextureFormat::R8Uint;

pub(super) struct ViewMap {
    pipeline: wgpu::RenderPipeline,
    intrinsics: wgpu::Buffer,
    pub portal_views: wgpu::Buffer,
    pub texture: wgpu::TextureView,
}

impl ViewMap {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let uniform = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        Self {
            pipeline: gpu.raster(&gpu.shader("views", &[PORTAL_VIEWS_WGSL, include_str!("views.wgsl")]), FORMAT, None),
            intrinsics: gpu.buffer("intrinsics", 16, uniform),
            portal_views: gpu.buffer("portal_views", size_of::<PortalViews>(), uniform),
            texture: gpu.texture("views", UVec2::ONE, FORMAT, usage),
        }
    }

    /// Draws the map from what has been written to [`Self::portal_views`].
    pub(super) fn draw(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, camera: &Camera) {
        gpu.resize("views", &mut self.texture, camera.size);
        gpu.queue.write_buffer(&self.intrinsics, 0, bytemuck::bytes_of(&[camera.focal, camera.centre]));
        let resources = [(0, self.intrinsics.as_entire_binding()), (8, self.portal_views.as_entire_binding())];
        let bindings = gpu.bind(&self.pipeline.get_bind_group_layout(0), resources);
        let mut pass = begin_pass(encoder, "views", &self.texture, CLEAR, None);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.draw(0..3, 0..1);
    }
}
