//! Draws frames with no window, and saves them.

use std::path::Path;

use enfilade_messages::{Code, Problem, Result};
use enfilade_render::{Frame, Gpu, Picture, Renderer, reference};
use glam::UVec2;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use npyz::WriterBuilder;

use crate::output::{unwritable, write_file};

/// The longest side of a picture.
pub(crate) const MAX_SIDE: u32 = 8192;

#[derive(clap::Args)]
#[command(next_help_heading = "Renderer")]
pub(crate) struct Choice {
    /// What draws: the GPU, or the slow reference renderer, which needs no driver
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
    /// Use the adapter whose name contains this
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Backend {
    #[default]
    Gpu,
    Cpu,
}

pub(crate) enum Painter {
    Gpu(Gpu, Box<Renderer>),
    Cpu,
}

impl Painter {
    pub(crate) fn new(choice: &Choice) -> Result<Self> {
        if matches!(choice.backend, Backend::Cpu) {
            return Ok(Self::Cpu);
        }
        let instance = wgpu::Instance::new(instance_options(wgpu::InstanceDescriptor::new_without_display_handle()));
        let gpu = pollster::block_on(Gpu::open(&instance, None, choice.adapter.as_deref()))?;
        let renderer = Box::new(Renderer::new(&gpu));
        Ok(Self::Gpu(gpu, renderer))
    }

    /// Draws a frame to a PNG and, if asked, its depth to a `.npy` or a PNG.
    pub(crate) fn save(&mut self, frame: &Frame, picture_path: &Path, depth_path: Option<&Path>) -> Result<()> {
        let (Picture { size, pixels }, depth) = match self {
            Self::Gpu(_, renderer) => (renderer.picture(frame)?, None),
            Self::Cpu => {
                let rendering = reference::draw(frame);
                (rendering.picture, Some(rendering.depth))
            }
        };
        save_png(picture_path, pixels.as_flattened(), size, ExtendedColorType::Rgb8)?;
        // Blending cannot tell where transmittance crosses a half, so depth is always the reference's.
        depth_path.map_or(Ok(()), |path| save_depth(path, &depth.unwrap_or_else(|| reference::draw(frame).depth), size))
    }
}

/// The same instance in every build, unless the environment asks for another.
pub(crate) fn instance_options(descriptor: wgpu::InstanceDescriptor) -> wgpu::InstanceDescriptor {
    // Our indirect arguments come from our own shader, so checking them would only cost a dispatch each frame.
    wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..descriptor }.with_env()
}

/// Fails unless a picture, and a depth map if there is one, can be saved under these names.
pub(crate) fn check_names(picture: &Path, depth: Option<&Path>) -> Result<()> {
    let wrong = |path: &Path, message| Err(Problem::new(Code::Usage, message).in_file(path.display()));
    match depth {
        _ if !has_extension(picture, "png") => wrong(picture, "a picture's name must end in .png"),
        Some(depth) if !has_extension(depth, "npy") && !has_extension(depth, "png") => {
            wrong(depth, "a depth map's name must end in .npy or .png")
        }
        Some(depth) if depth == picture => wrong(depth, "the picture and the depth map need different names"),
        _ => Ok(()),
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn save_png(path: &Path, bytes: &[u8], size: UVec2, colour: ExtendedColorType) -> Result<()> {
    write_file(path, |out| {
        PngEncoder::new(out).write_image(bytes, size.x, size.y, colour).map_err(|error| unwritable(path, error))
    })
}

fn save_depth(path: &Path, metres: &[f32], size: UVec2) -> Result<()> {
    if has_extension(path, "png") {
        let millimetres: Vec<u8> =
            metres.iter().flat_map(|metres| ((metres * 1000.0).round() as u16).to_ne_bytes()).collect();
        return save_png(path, &millimetres, size, ExtendedColorType::L16);
    }
    write_file(path, |out| {
        let array =
            npyz::WriteOptions::new().default_dtype().shape(&[size.y.into(), size.x.into()]).writer(out).begin_nd();
        array
            .and_then(|mut array| array.extend(metres.iter().copied()).and_then(|()| array.finish()))
            .map_err(|error| unwritable(path, error))
    })
}
