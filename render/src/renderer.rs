//! A whole frame: the splat layer, then its resolve onto a target.

use std::sync::Arc;

use enfilade_messages::splat::SplatCloud;
use enfilade_messages::{Code, Problem, Result};
use glam::UVec2;

use crate::resolve::Resolve;
use crate::splat::{Pool, SplatPass};
use crate::{Frame, Gpu, Picture};

/// What a renderer holds on the GPU, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The resident clouds.
    pub resident: u64,
    /// What projecting and sorting need, which follows the number of splats in view.
    pub working: u64,
}

/// Draws frames.
///
/// Call [`Self::hold`] with the clouds that are wanted, as often as it takes them to become resident, and
/// [`Self::draw`] whenever. A cloud that is not resident yet is left out of the frame.
pub struct Renderer {
    gpu: Gpu,
    pool: Pool,
    splats: SplatPass,
    resolve: Resolve,
    /// What the splat layer shows now.
    drawn: Option<Frame>,
}

impl Renderer {
    /// A renderer with nothing resident.
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            pool: Pool::default(),
            splats: SplatPass::new(gpu),
            resolve: Resolve::new(gpu),
            drawn: None,
        }
    }

    /// Frees every other cloud, and uploads up to about `byte_budget` of these.
    pub fn hold<'a>(&mut self, clouds: impl IntoIterator<Item = &'a Arc<SplatCloud>>, byte_budget: usize) {
        self.pool.hold(&self.gpu, &clouds.into_iter().collect::<Vec<_>>(), byte_budget);
    }

    /// Whether a cloud is wholly on the GPU.
    pub fn is_resident(&self, cloud: &SplatCloud) -> bool {
        self.pool.pages(cloud).is_some()
    }

    /// Draws a frame, stretched over `target`, which is left holding sRGB-encoded values whether or not `format` is an
    /// sRGB one. If the frame is the last one again, its splats are not drawn again.
    pub fn draw(&mut self, frame: &Frame, target: &wgpu::TextureView, format: wgpu::TextureFormat) {
        let mut frame = frame.clone();
        frame.instances.retain(|instance| self.is_resident(&instance.cloud));
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        if self.drawn.as_ref() != Some(&frame) {
            self.splats.draw(&self.gpu, &mut encoder, &self.pool, &frame);
        }
        self.resolve.draw(&self.gpu, &mut encoder, self.splats.layer(), frame.background, (target, format));
        self.gpu.queue.submit([encoder.finish()]);
        self.drawn = Some(frame);
    }

    /// Makes the next [`Self::draw`] do all its work, even for an unchanged frame.
    pub fn forget_frame(&mut self) {
        self.drawn = None;
    }

    /// Makes a frame's clouds resident, and no others, waiting as long as that takes.
    pub fn prepare(&mut self, frame: &Frame) -> Result<()> {
        // In parts, so that staging memory does not double the peak.
        const UPLOAD_BYTES: usize = 64 << 20;
        loop {
            self.hold(frame.instances.iter().map(|instance| &instance.cloud), UPLOAD_BYTES);
            self.gpu.queue.submit([]);
            self.gpu.wait()?;
            if frame.instances.iter().all(|instance| self.is_resident(&instance.cloud)) {
                return Ok(());
            }
        }
    }

    /// A texture that frames of this size can be drawn to, in [`Self::PICTURE_FORMAT`].
    pub fn target(&self, size: UVec2) -> Result<wgpu::TextureView> {
        let limit = self.gpu.device.limits().max_texture_dimension_2d;
        if size.min_element() == 0 || size.max_element() > limit {
            return Err(Problem::new(
                Code::Graphics,
                format!("this adapter draws pictures of 1 to {limit} pixels a side"),
            ));
        }
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        Ok(self.gpu.texture("picture", size, Self::PICTURE_FORMAT, usage))
    }

    /// The format of a [`Self::target`].
    pub const PICTURE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    /// Prepares a frame, draws it, and waits for its pixels.
    pub fn picture(&mut self, frame: &Frame) -> Result<Picture> {
        let size = frame.camera.size;
        let target = self.target(size)?;
        self.prepare(frame)?;
        self.draw(frame, &target, Self::PICTURE_FORMAT);

        let row_bytes = (4 * size.x).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = self.gpu.buffer("readback", row_bytes as usize * size.y as usize, usage);
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row_bytes), rows_per_image: None };
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let texture = target.texture();
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        self.gpu.queue.submit([encoder.finish()]);
        let rows = self.gpu.read(&buffer)?;
        let texels = rows.chunks(row_bytes as usize).flat_map(|row| &row.as_chunks::<4>().0[..size.x as usize]);
        Ok(Picture { size, pixels: texels.map(|&[r, g, b, _]| [r, g, b]).collect() })
    }

    /// What is held on the GPU.
    pub fn memory(&self) -> Memory {
        Memory { resident: self.pool.bytes(), working: self.splats.working_bytes() }
    }

    /// How many splats the last frame had in chunks that touched the view.
    pub fn splats_in_view(&self) -> usize {
        self.splats.candidates()
    }
}
