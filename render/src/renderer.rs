//! The wgpu renderer, which draws a frame's splat layer on the GPU or the CPU and then resolves it onto a target.

use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::model::Model;
use enfilade_messages::splat::{PieceRef, SplatCloud};
use enfilade_messages::{Code, Problem, Result};
use glam::UVec2;
use web_time::Instant;

use crate::cpu::Uploader;
use crate::cut::{BackendLimits, Cut};
use crate::mesh::Plan;
use crate::mesh::gpu::MeshPass;
use crate::portal_views::PortalViews;
use crate::resolve::Resolve;
use crate::splat::{Pool, SplatPass, max_slots};
use crate::{Frame, Gpu, Picture};

/// What draws the splats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// The wgpu device.
    Gpu,
    /// The CPU, whose picture is then copied to the device.
    Cpu,
}

/// What a renderer holds on the GPU, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// The resident clouds, meshes and textures.
    pub resident: u64,
    /// The buffers for projecting and sorting, which follow the number of splats in view, and the targets for
    /// triangles, which follow the number of pixels.
    pub working: u64,
}

/// Draws frames into wgpu textures.
///
/// Call [`Self::hold`] with the clouds that are wanted, as often as it takes them to become resident, and call
/// [`Self::draw`] at any time. Until a cloud is resident, a coarser level is drawn in its place, or else it is left
/// out.
pub struct Renderer {
    gpu: Gpu,
    cut: Cut,
    pass: Pass,
    plan: Plan,
    /// The mesh pass, which is made when the device first has a triangle or a sky to draw.
    meshes: Option<MeshPass>,
    resolve: Resolve,
    /// What the splat layer shows now.
    drawn: Option<Frame>,
    took: Option<Duration>,
}

enum Pass {
    Gpu(Pool, Box<SplatPass>),
    Cpu(Box<Uploader>),
}

impl Renderer {
    /// Makes a renderer with nothing resident. Splats are drawn on the device, unless that is a software one.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Self::with_backend(gpu, if gpu.is_software() { Backend::Cpu } else { Backend::Gpu })
    }

    /// Makes a renderer that draws splats with the given back end.
    pub fn with_backend(gpu: &Gpu, backend: Backend) -> Result<Self> {
        let pass = match backend {
            Backend::Gpu => Pass::Gpu(Pool::default(), Box::new(SplatPass::new(gpu))),
            Backend::Cpu => Pass::Cpu(Box::new(Uploader::new(gpu)?)),
        };
        let mut plan = Plan::default();
        plan.slices_on_gpu = true;
        Ok(Self {
            gpu: gpu.clone(),
            cut: Cut::default(),
            pass,
            plan,
            meshes: None,
            resolve: Resolve::new(gpu),
            drawn: None,
            took: None,
        })
    }

    /// The back end that draws the splats.
    pub fn backend(&self) -> Backend {
        if matches!(self.pass, Pass::Gpu(..)) { Backend::Gpu } else { Backend::Cpu }
    }

    /// Uploads up to about `byte_budget` bytes of these clouds, and frees every other cloud.
    #[doc(alias = "upload")]
    pub fn hold<'a>(&mut self, clouds: impl IntoIterator<Item = &'a Arc<SplatCloud>>, byte_budget: usize) {
        if let Some(meshes) = &mut self.meshes {
            meshes.sweep();
        }
        if let Pass::Gpu(pool, _) = &mut self.pass
            && pool.hold(&self.gpu, &Vec::from_iter(clouds), byte_budget)
        {
            self.drawn = None;
        }
    }

    /// Draws a frame, stretched over `target`, which is left holding sRGB-encoded values whether or not `format` is an
    /// sRGB one. If the frame is the same as the last, its splats are not drawn again.
    ///
    /// Nothing waits for the GPU. So a frame with far more translucent surfaces than those before it may lack the
    /// furthest of them, until a later call draws it again with more room. [`Self::prepare`] makes that room beforehand.
    ///
    /// The CPU back end is quickest if `target` is a whole 8-bit RGBA or BGRA texture with `COPY_DST` among its usages.
    pub fn draw(&mut self, frame: &Frame, target: &wgpu::TextureView, format: wgpu::TextureFormat) {
        let began = Instant::now();
        let is_new = !self.has_drawn(frame);
        if is_new {
            self.draw_on_gpu(frame);
        }
        let Self { gpu, cut, pass, resolve, .. } = self;
        let layer = match pass {
            Pass::Gpu(_, splats) => Some(splats.layer()),
            Pass::Cpu(uploader) => {
                if is_new {
                    cut.choose(frame, &PortalViews::of(frame), BackendLimits::MEMORY);
                }
                uploader.draw(gpu, frame, cut, target, is_new)
            }
        };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        if let Some(layer) = layer {
            resolve.draw(gpu, &mut encoder, layer, frame.background, target, format);
        }
        gpu.queue.submit([encoder.finish()]);
        if is_new {
            self.drawn = Some(frame.clone());
            self.took = Some(began.elapsed());
        }
    }

    /// Draws a frame into the splat layer, if the back end is the GPU.
    fn draw_on_gpu(&mut self, frame: &Frame) {
        let Self { gpu, cut, pass: Pass::Gpu(pool, splats), plan, meshes, .. } = self else { return };
        let portal_views = PortalViews::of(frame);
        let has = &|cloud: &SplatCloud| pool.pages(cloud).is_some();
        cut.choose(frame, &portal_views, BackendLimits { has, most_splats: max_slots(gpu).into() });
        plan.arrange(frame);
        if let Some(meshes) = meshes {
            meshes.forget_frame();
        }
        let mut encoder = splats.begin(gpu, pool, frame, &portal_views, cut);
        if plan.is_blank() {
            splats.blend(gpu, &mut encoder, frame, None);
        } else {
            let meshes = mesh_pass(gpu, meshes, splats);
            meshes.draw(gpu, &mut encoder, (plan, &frame.camera, &portal_views), splats.layer(), |encoder, band| {
                splats.blend(gpu, encoder, frame, Some(band));
            });
        }
        splats.submit(gpu, encoder);
    }

    /// Whether the last frame is known to lack some translucent surfaces, which it would have if it were drawn again.
    fn has_overflowed(&self) -> bool {
        self.meshes.as_ref().is_some_and(MeshPass::has_overflowed)
    }

    /// How long the splats of a recent frame took, on the CPU or on the device, whichever was longer. Returns `None` if
    /// that time has already been taken, or if the device cannot measure it.
    pub fn take_time(&mut self) -> Option<Duration> {
        match &mut self.pass {
            Pass::Gpu(_, splats) => splats.take_time().map(|time| time.max(self.took.unwrap_or_default())),
            Pass::Cpu(_) => self.took.take(),
        }
    }

    /// Makes a frame's models and clouds resident, and no other clouds, and makes room for its translucent surfaces. It
    /// waits as long as that takes.
    pub fn prepare(&mut self, frame: &Frame) -> Result<()> {
        // Uploading in parts keeps staging memory from doubling the peak.
        const UPLOAD_BYTES: usize = 64 << 20;
        loop {
            self.hold(frame.clouds(), UPLOAD_BYTES);
            let are_models_resident = self
                .upload_models(frame.mesh_instances.iter().map(|mesh_instance| &*mesh_instance.model), UPLOAD_BYTES);
            self.gpu.queue.submit([]);
            self.gpu.wait()?;
            if are_models_resident && frame.clouds().all(|cloud| self.is_resident(cloud)) {
                return self.make_room_for_transparent(frame);
            }
        }
    }

    /// Draws a frame that has transparent triangles into the splat layer until they all fit, since only drawing counts
    /// their fragments.
    fn make_room_for_transparent(&mut self, frame: &Frame) -> Result<()> {
        if self.backend() == Backend::Cpu {
            return Ok(());
        }
        self.plan.arrange(frame);
        if !self.plan.has_transparent() || self.has_drawn(frame) {
            return Ok(());
        }
        loop {
            self.draw_on_gpu(frame);
            self.drawn = Some(frame.clone());
            self.gpu.wait()?;
            if !self.has_overflowed() {
                return Ok(());
            }
            // A picture's levels of detail must not depend on how many tries it takes.
            self.cut.forget();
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

    /// Prepares a frame, draws it independently of any earlier ones, and waits for its pixels.
    pub fn picture(&mut self, frame: &Frame) -> Result<Picture> {
        let size = frame.camera.size;
        let target = self.target(size)?;
        self.forget_frame();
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

    /// How many splats the last frame had in chunks that touched the view.
    pub fn splats_in_view(&self) -> u64 {
        self.cut.splats
    }

    /// How many more splats were in view, but were dropped, furthest first, as too many to draw at once.
    #[doc(hidden)]
    pub fn splats_left_out(&self) -> u64 {
        self.cut.left_out
    }

    /// The streamed pieces that the last frame wanted, whether or not it had them, most urgent first.
    #[doc(alias = "requested")]
    pub fn wanted(&self) -> &[Arc<PieceRef>] {
        &self.cut.wanted
    }
}

#[doc(hidden)]
impl Renderer {
    /// Uploads up to about `byte_budget` bytes of some models, and returns whether all are resident. Any other model is
    /// uploaded by the first frame that has it. A model stays resident until its last `Arc` is dropped.
    pub fn upload_models<'a>(&mut self, models: impl IntoIterator<Item = &'a Model>, byte_budget: usize) -> bool {
        let mut models = models.into_iter().peekable();
        match &mut self.pass {
            Pass::Gpu(_, splats) if models.peek().is_some() => {
                mesh_pass(&self.gpu, &mut self.meshes, splats).upload_models(&self.gpu, models, byte_budget)
            }
            _ => true,
        }
    }

    /// Whether a cloud can be drawn.
    pub fn is_resident(&self, cloud: &SplatCloud) -> bool {
        match &self.pass {
            Pass::Gpu(pool, _) => pool.pages(cloud).is_some(),
            Pass::Cpu(_) => true,
        }
    }

    /// Whether a frame is the last one again, and would look no different.
    pub fn has_drawn(&self, frame: &Frame) -> bool {
        self.drawn.as_ref() == Some(frame) && !self.has_overflowed()
    }

    /// Makes the next [`Self::draw`] do all its work, and choose its levels afresh, even for an unchanged frame.
    pub fn forget_frame(&mut self) {
        self.drawn = None;
        self.cut.forget();
    }

    /// What is held on the GPU.
    pub fn memory(&self) -> Memory {
        let (resident, working) = self.meshes.as_ref().map(MeshPass::bytes).unwrap_or_default();
        match &self.pass {
            Pass::Gpu(pool, splats) => {
                Memory { resident: resident + pool.bytes(), working: working + splats.working_bytes() }
            }
            Pass::Cpu(_) => Memory::default(),
        }
    }
}

fn mesh_pass<'a>(gpu: &Gpu, meshes: &'a mut Option<MeshPass>, splats: &mut SplatPass) -> &'a mut MeshPass {
    meshes.get_or_insert_with(|| {
        splats.expect_mesh_layers(gpu);
        MeshPass::new(gpu)
    })
}
