//! Times `wgpu-3dgs-viewer`, with its default settings, the way that `enfilade bench --raw --eye …` times Enfilade:
//! one view at 1280x720, each frame drawn afresh and waited for.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use wgpu_3dgs_viewer::core::glam::{Mat4, UVec2, Vec3, camera};
use wgpu_3dgs_viewer::core::{Gaussians, GaussiansSource, wgpu};
use wgpu_3dgs_viewer::{CameraTrait, Viewer};

const SIZE: UVec2 = UVec2::new(1280, 720);
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

#[derive(Parser)]
struct Args {
    /// A PLY, such as `enfilade convert` writes
    file: PathBuf,
    #[arg(long, value_parser = vector)]
    eye: Vec3,
    #[arg(long, value_parser = vector)]
    target: Vec3,
    #[arg(long, value_parser = vector, default_value = "0,1,0")]
    up_vector: Vec3,
    #[arg(long)]
    fov: f32,
    #[arg(long, default_value_t = 30)]
    frames: usize,
    /// Save the last frame as a PPM, to check that the view is the same
    #[arg(long)]
    picture: Option<PathBuf>,
}

fn vector(text: &str) -> Result<Vec3, Box<dyn Error + Send + Sync>> {
    let numbers: Vec<f32> = text.split(',').map(str::parse).collect::<Result<_, _>>()?;
    Ok(Vec3::from_array(numbers.as_slice().try_into()?))
}

impl CameraTrait for Args {
    fn view(&self) -> Mat4 {
        camera::rh::view::look_at_mat4(self.eye, self.target, self.up_vector)
    }

    fn projection(&self, aspect_ratio: f32) -> Mat4 {
        camera::rh::proj::directx::perspective(self.fov.to_radians(), aspect_ratio, 0.2, 1e4)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let options = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        backends: wgpu::Backends::PRIMARY,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let fastest =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let adapter = pollster::block_on(wgpu::Instance::new(options).request_adapter(&fastest))?;
    let (device, queue) = pollster::block_on(
        adapter.request_device(&wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() }),
    )?;

    let mut viewer: Viewer =
        Viewer::new(&device, FORMAT, &Gaussians::read_from_file(&args.file, GaussiansSource::Ply)?)?;
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIZE.x, height: SIZE.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    let view = texture.create_view(&Default::default());

    let mut times = Vec::new();
    for _ in 0..=args.frames {
        let start = Instant::now();
        viewer.update_camera(&queue, &args, SIZE);
        let mut encoder = device.create_command_encoder(&Default::default());
        viewer.render(&mut encoder, &view);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    // The first is the warm-up.
    let times = &mut times[1..];
    times.sort_by(f64::total_cmp);
    let [median, p99] = [0.5, 0.99].map(|rank| times[(times.len() as f64 * rank) as usize]);
    println!("adapter  {}\nframe    {median:.2} ms median, {p99:.2} ms p99", adapter.get_info().name);
    args.picture.map_or(Ok(()), |path| Ok(std::fs::write(path, ppm(&device, &queue, &texture)?)?))
}

fn ppm(device: &wgpu::Device, queue: &wgpu::Queue, texture: &wgpu::Texture) -> Result<Vec<u8>, Box<dyn Error>> {
    let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4 * u64::from(SIZE.element_product()),
        usage,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * SIZE.x), rows_per_image: None };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., |_| {});
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let mut file = format!("P6 {} {} 255\n", SIZE.x, SIZE.y).into_bytes();
    file.extend(buffer.get_mapped_range(..)?.chunks(4).flat_map(|rgba| &rgba[..3]));
    Ok(file)
}
