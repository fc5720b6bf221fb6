//! Draws a frame on the CPU, and uploads the picture to a wgpu texture.

use glam::{UVec2, Vec4};
use wgpu::{TextureFormat, TextureUsages};

use super::stretch::Stretcher;
use super::{CpuPass, OutputFormat};
use crate::cut::Cut;
use crate::gpu::size_of_view;
use crate::portal_views::PortalViews;
use crate::{Frame, Gpu};

pub(crate) struct Uploader {
    pass: CpuPass,
    /// How the pass's pixels were written.
    output: Option<OutputFormat>,
    stretcher: Stretcher,
    layer: wgpu::TextureView,
}

impl Uploader {
    pub(crate) fn new(gpu: &Gpu) -> enfilade_messages::Result<Self> {
        let usage = TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING;
        let layer = gpu.texture("splat layer", UVec2::ONE, TextureFormat::Rgba8Unorm, usage);
        Ok(Self { pass: CpuPass::new()?, output: None, stretcher: Stretcher::default(), layer })
    }

    /// Copies the finished picture straight into `target` if it can, which spares a software driver a pass over every
    /// pixel. Otherwise returns a layer that the caller must resolve onto the target.
    pub(crate) fn draw(
        &mut self,
        gpu: &Gpu,
        frame: &Frame,
        cut: &Cut,
        target: &wgpu::TextureView,
        is_new: bool,
    ) -> Option<&wgpu::TextureView> {
        let texture = target.texture();
        let format = target.texture().format().remove_srgb_suffix();
        let is_direct = texture.usage().contains(TextureUsages::COPY_DST)
            && matches!(format, TextureFormat::Rgba8Unorm | TextureFormat::Bgra8Unorm)
            && texture.mip_level_count() * texture.depth_or_array_layers() == 1;
        let output = if is_direct {
            OutputFormat { under: frame.background.extend(1.0), is_bgra: format == TextureFormat::Bgra8Unorm }
        } else {
            OutputFormat { under: Vec4::ZERO, is_bgra: false }
        };
        if self.output.replace(output) != Some(output) || is_new {
            self.pass.draw(frame, &PortalViews::of(frame), cut, output);
        }
        if is_direct {
            gpu.fill(target, self.stretcher.stretch(&self.pass, frame.camera.size, size_of_view(target)));
            return None;
        }
        gpu.resize("splat layer", &mut self.layer, frame.camera.size);
        gpu.fill(&self.layer, &self.pass.pixels);
        Some(&self.layer)
    }
}
