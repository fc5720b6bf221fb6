//! The textures that mesh layers are drawn into.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::DRAWN_AND_READ;
use super::pipelines::{DEPTH, MESH_LAYER, RESOLVED, SAMPLES};
use crate::Gpu;
use crate::gpu::{flat_texture, size_of_view};
use crate::mesh::TRANSPARENT_LAYERS;

/// What every frame with triangles needs.
pub(super) struct SolidTargets {
    pub colours: TextureView,
    pub nearness: TextureView,
    pub depth: TextureView,
    /// The solid mesh layer and the nearest transparent one, as splats read them.
    pub resolved: TextureView,
}

/// What only a frame with transparent triangles needs.
pub(super) struct TransparentTargets {
    /// The samples of the layer that is being drawn.
    pub samples: TextureView,
    pub colours: [TextureView; TRANSPARENT_LAYERS],
    /// The nearness of each layer. The pass of the last layer needs one more texture to draw into.
    pub nearness: [TextureView; TRANSPARENT_LAYERS + 1],
    /// The further mesh layers, as splats read them.
    pub resolved: TextureView,
}

impl SolidTargets {
    pub(super) fn new(gpu: &Gpu, size: UVec2) -> Self {
        Self {
            colours: multisampled(gpu, size, MESH_LAYER[0], DRAWN_AND_READ),
            nearness: multisampled(gpu, size, MESH_LAYER[1], DRAWN_AND_READ),
            depth: multisampled(gpu, size, DEPTH, TextureUsages::RENDER_ATTACHMENT),
            resolved: gpu.texture("mesh layers", size, RESOLVED, DRAWN_AND_READ),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        pixels_of(&self.resolved) * u64::from(SAMPLES * (4 + 2 + 4) + 16)
    }
}

impl TransparentTargets {
    pub(super) fn new(gpu: &Gpu, size: UVec2) -> Self {
        Self {
            samples: multisampled(gpu, size, MESH_LAYER[0], TextureUsages::RENDER_ATTACHMENT),
            colours: std::array::from_fn(|_| gpu.texture("mesh layer", size, MESH_LAYER[0], DRAWN_AND_READ)),
            nearness: std::array::from_fn(|_| multisampled(gpu, size, MESH_LAYER[1], DRAWN_AND_READ)),
            resolved: gpu.texture("mesh layers", size, RESOLVED, DRAWN_AND_READ),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        let layers = TRANSPARENT_LAYERS as u32;
        pixels_of(&self.resolved) * u64::from(SAMPLES * (4 + 2 * (layers + 1)) + 4 * layers + 16)
    }
}

fn multisampled(gpu: &Gpu, size: UVec2, format: TextureFormat, usage: TextureUsages) -> TextureView {
    let descriptor =
        wgpu::TextureDescriptor { sample_count: SAMPLES, ..flat_texture("mesh layer", size, format, usage) };
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}

fn pixels_of(view: &TextureView) -> u64 {
    size_of_view(view).element_product().into()
}
