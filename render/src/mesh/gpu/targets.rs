//! The textures that mesh layers are drawn into.

use glam::UVec2;
use wgpu::{TextureFormat, TextureView};

use super::DRAWN_AND_READ;
use super::pipelines::{DEPTH, MESH_LAYER, RESOLVED, SAMPLES};
use crate::Gpu;
use crate::gpu::{flat_texture, size_of_view};

/// What every frame with triangles needs.
pub(super) struct SolidTargets {
    pub colours: TextureView,
    pub nearness: TextureView,
    pub depth: TextureView,
    /// The solid mesh layer and the range of the transparent ones, as splats read them.
    pub resolved: TextureView,
}

impl SolidTargets {
    pub(super) fn new(gpu: &Gpu, size: UVec2) -> Self {
        Self {
            colours: multisampled(gpu, size, MESH_LAYER[0]),
            nearness: multisampled(gpu, size, MESH_LAYER[1]),
            depth: multisampled(gpu, size, DEPTH),
            resolved: gpu.texture("mesh layers", size, RESOLVED, DRAWN_AND_READ),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        pixels_of(&self.resolved) * u64::from(SAMPLES * (4 + 2 + 4) + 16)
    }
}

fn multisampled(gpu: &Gpu, size: UVec2, format: TextureFormat) -> TextureView {
    let descriptor =
        wgpu::TextureDescriptor { sample_count: SAMPLES, ..flat_texture("mesh layer", size, format, DRAWN_AND_READ) };
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}

fn pixels_of(view: &TextureView) -> u64 {
    size_of_view(view).element_product().into()
}
