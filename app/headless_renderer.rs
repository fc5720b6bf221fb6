//! Draws frames with no window, on the GPU or the CPU, and saves them as PNG pictures and depth maps.

use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::splat::Streamed;
use enfilade_messages::{Code, Problem, Result};
use enfilade_render::{Backend, CpuRenderer, Frame, Gpu, Picture, Renderer, Vectors, reference};
use glam::UVec2;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};

use crate::output::{unwritable, warn, write_file};

#[derive(clap::Args)]
#[command(next_help_heading = "Renderer")]
pub(crate) struct RendererArgs {
    /// What draws the splats [default: a GPU if there is one, but the CPU for a single picture]
    #[arg(long, value_enum)]
    backend: Option<BackendArg>,
    /// Use the adapter whose name contains this
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum BackendArg {
    /// wgpu, even on a software adapter
    Gpu,
    /// The CPU, with no graphics driver
    Cpu,
    /// The CPU, with no more than AVX2, as on an older processor
    #[value(hide = true)]
    CpuAvx2,
    /// The slow, exact model that the others are tested against; it has no window
    Reference,
}

impl RendererArgs {
    pub(crate) fn cpu() -> Self {
        Self { backend: Some(BackendArg::Cpu), adapter: None }
    }

    /// The back end that the flags ask for, if they ask for one. Naming an adapter implies the GPU.
    pub(crate) fn backend(&self) -> Option<Backend> {
        let named = self.adapter.as_ref().map(|_| Backend::Gpu);
        self.backend.map(|method| if method == BackendArg::Gpu { Backend::Gpu } else { Backend::Cpu }).or(named)
    }
}

/// How many frames a headless renderer is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Workload {
    /// A single frame, which the CPU draws in less time than a GPU takes to open.
    One,
    Many,
}

/// A renderer that waits for every streamed piece of a frame before it draws.
pub(crate) struct HeadlessRenderer {
    pub engine: Engine,
    library: Library,
    /// The pieces that the last frame needed.
    streamed: Streamed,
    has_warned: bool,
}

/// The back end that a [`HeadlessRenderer`] draws with.
pub(crate) enum Engine {
    Gpu(Gpu, Box<Renderer>),
    Cpu(Box<CpuRenderer>),
    Reference,
}

impl Engine {
    fn new(renderer_args: &RendererArgs, workload: Workload) -> Result<Self> {
        let open = || {
            let instance =
                wgpu::Instance::new(instance_options(wgpu::InstanceDescriptor::new_without_display_handle()));
            pollster::block_on(Gpu::open(&instance, None, renderer_args.adapter.as_deref()))
        };
        let on_gpu =
            |gpu: Gpu| Renderer::with_backend(&gpu, Backend::Gpu).map(|renderer| Self::Gpu(gpu, renderer.into()));
        let on_cpu = |vectors| CpuRenderer::with_vectors(vectors).map(|renderer| Self::Cpu(renderer.into()));
        match (renderer_args.backend, renderer_args.backend()) {
            (Some(BackendArg::Reference), _) => Ok(Self::Reference),
            (Some(BackendArg::CpuAvx2), _) => on_cpu(Vectors::Avx2),
            (_, Some(Backend::Gpu)) => on_gpu(open()?),
            // With no flag, a GPU is used only if it is real hardware.
            (_, None) if workload == Workload::Many => {
                open().ok().filter(|gpu| !gpu.is_software()).map_or_else(|| on_cpu(Vectors::Best), on_gpu)
            }
            _ => on_cpu(Vectors::Best),
        }
    }
}

impl HeadlessRenderer {
    pub(crate) fn new(renderer_args: &RendererArgs, workload: Workload, library: &Library) -> Result<Self> {
        Ok(Self {
            engine: Engine::new(renderer_args, workload)?,
            library: library.clone(),
            streamed: Streamed::default(),
            has_warned: false,
        })
    }

    /// Returns the frame with all the streamed pieces that it needs, however long they take to load. Pieces that the
    /// last frame had are reused.
    pub(crate) fn load_pieces(&mut self, frame: &Frame) -> Result<Frame> {
        let mut frame = Frame { streamed: Streamed::default(), ..frame.clone() };
        let needed = frame.missing();
        let mut pieces = Arc::unwrap_or_clone(std::mem::take(&mut self.streamed));
        pieces.retain(|key, _| needed.iter().any(|piece_ref| piece_ref.key == *key));
        for piece_ref in needed {
            if let Entry::Vacant(entry) = pieces.entry(piece_ref.key) {
                entry.insert(self.library.piece(&piece_ref)?.into());
            }
        }
        self.streamed = pieces.into();
        frame.streamed = self.streamed.clone();
        Ok(frame)
    }

    pub(crate) fn picture(&mut self, frame: &Frame) -> Result<Picture> {
        let frame = self.load_pieces(frame)?;
        self.draw(&frame).map(|(picture, _)| picture)
    }

    /// Draws a frame to a PNG and, if asked, its depth to a `.npy` or a PNG.
    pub(crate) fn save(&mut self, frame: &Frame, picture_path: &Path, depth_path: Option<&Path>) -> Result<()> {
        let frame = &self.load_pieces(frame)?;
        let (picture, depth) = self.draw(frame)?;
        save_picture(picture_path, &picture)?;
        let Some(depth_path) = depth_path else { return Ok(()) };
        // Neither the GPU nor the CPU back end knows where a ray meets a splat, so depth is always the reference's.
        let depth = depth.unwrap_or_else(|| reference::draw(frame).depth);
        save_depth(depth_path, &depth, picture.size)
    }

    /// Draws a frame. Only the reference renderer also returns its depth.
    fn draw(&mut self, frame: &Frame) -> Result<(Picture, Option<Vec<f32>>)> {
        let (picture, left_out) = match &mut self.engine {
            Engine::Gpu(_, renderer) => (renderer.picture(frame)?, renderer.splats_left_out()),
            Engine::Cpu(renderer) => (renderer.picture(frame), renderer.splats_left_out()),
            Engine::Reference => {
                let rendering = reference::draw(frame);
                return Ok((rendering.picture, Some(rendering.depth)));
            }
        };
        if left_out > 0 && !self.has_warned {
            self.has_warned = true;
            let message = format!(
                "too many splats are in view, so the furthest {left_out} are left out; with `render --budget` they are merged instead"
            );
            warn([&Problem::new(Code::Degraded, message)]);
        }
        Ok((picture, None))
    }
}

/// Turns off wgpu's debug and validation flags in every build, unless the environment asks for them.
pub(crate) fn instance_options(descriptor: wgpu::InstanceDescriptor) -> wgpu::InstanceDescriptor {
    // Our indirect arguments come from our own shader, so checking them would only cost a dispatch each frame.
    wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor }.with_env()
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub(crate) fn save_picture(path: &Path, Picture { size, pixels }: &Picture) -> Result<()> {
    save_png(path, pixels.as_flattened(), *size, ExtendedColorType::Rgb8)
}

pub(crate) fn encode_png(Picture { size, pixels }: &Picture) -> Vec<u8> {
    let mut file = Vec::new();
    let written =
        PngEncoder::new(&mut file).write_image(pixels.as_flattened(), size.x, size.y, ExtendedColorType::Rgb8);
    written.expect("a picture has pixels, and memory takes them");
    file
}

fn save_png(path: &Path, bytes: &[u8], size: UVec2, colour: ExtendedColorType) -> Result<()> {
    write_file(path, |out| {
        PngEncoder::new(out).write_image(bytes, size.x, size.y, colour).map_err(|error| unwritable(path, error))
    })
}

fn save_depth(path: &Path, metres: &[f32], size: UVec2) -> Result<()> {
    if has_extension(path, "png") {
        // As with a depth camera, 0 stands for a depth that is out of range.
        let to_millimetres = |metres: &f32| u16::try_from((metres * 1000.0).round() as u32).ok();
        let beyond = metres.iter().filter(|metres| to_millimetres(metres).is_none()).count();
        if beyond > 0 {
            let message = format!(
                "{beyond} pixels are further than the 65.535 m that it can hold, and are 0; write a .npy to keep them"
            );
            warn([&Problem::new(Code::Lossy, message).in_file(path.display())]);
        }
        let millimetres =
            Vec::from_iter(metres.iter().flat_map(|metres| to_millimetres(metres).unwrap_or(0).to_ne_bytes()));
        return save_png(path, &millimetres, size, ExtendedColorType::L16);
    }
    write_file(path, |out| write_npy(out, size, metres).map_err(|error| unwritable(path, error)))
}

/// Writes a NumPy array of 32-bit floats, in version 1.0 of that format.
fn write_npy(out: &mut dyn Write, size: UVec2, values: &[f32]) -> io::Result<()> {
    // The header is padded so that the values start 128 bytes in, since they must be aligned to 64.
    let description = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", size.y, size.x);
    let header = format!("{description:117}\n");
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&(header.len() as u16).to_le_bytes())?;
    out.write_all(header.as_bytes())?;
    out.write_all(&Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())))
}
