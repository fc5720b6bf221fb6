//! Frames made in memory, and every way that there is of drawing them.

use std::sync::Arc;

use enfilade_assets::format::{Batch, Header};
use enfilade_assets::quantise::Packer;
use enfilade_messages::splat::{Filter, Splat, SplatCloud};
use enfilade_render::{Backend, Camera, CpuRenderer, Frame, Gpu, Instance, Picture, Renderer, Vectors};
use glam::{DAffine3, DVec3, UVec2, Vec3, dvec3};

use super::house::House;

#[track_caller]
pub fn assert_alike(what: &str, found: &Picture, expected: &Picture, least_db: f64) {
    let psnr = found.psnr(expected);
    println!("{what}: {psnr:.1} dB");
    assert!(psnr >= least_db, "{what}: {psnr:.1} dB");
    assert!(
        10 * expected.pixels.iter().filter(|pixel| **pixel != [0; 3]).count() > expected.pixels.len(),
        "{what} is all but empty"
    );
}

pub fn gpu() -> Gpu {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    pollster::block_on(Gpu::open(&instance, None, None)).unwrap()
}

/// Draws a frame, whatever has gone before.
pub type Draw<'a> = &'a mut dyn FnMut(&Frame) -> Picture;

/// Runs a test against the wgpu back end, and against the CPU's through a device and with each set of instructions.
pub fn on_each_backend(mut test: impl FnMut(&str, Draw<'_>)) {
    let gpu = gpu();
    for backend in [Backend::Gpu, Backend::Cpu] {
        let mut renderer = Renderer::with_backend(&gpu, backend).unwrap();
        test(&format!("{backend:?}"), &mut |frame| renderer.picture(frame).unwrap());
    }
    for vectors in [Vectors::Best, Vectors::Avx2, Vectors::Baseline] {
        let mut renderer = CpuRenderer::with_vectors(vectors).unwrap();
        test(&format!("{vectors:?}"), &mut |frame| renderer.picture(frame));
    }
}

/// Splats with random harmonics of this degree, packed.
pub fn cloud(splats: &[Splat], sh_degree: u8, filter: Filter) -> Arc<SplatCloud> {
    let mut batch = Batch::new(sh_degree);
    let mut random = fastrand::Rng::with_seed(0);
    for splat in splats {
        batch.push(*splat).fill_with(|| (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * 0.3);
    }
    let mut packer = Packer::new(&Header { filter, ..Header::new("test", splats.len(), sh_degree) }).unwrap();
    packer.add(&batch);
    packer.finish().unwrap().into()
}

pub fn instance(splats: &[Splat], sh_degree: u8, filter: Filter) -> Instance {
    Instance::new(Arc::new(cloud(splats, sh_degree, filter).into()), DAffine3::IDENTITY)
}

pub fn house() -> Vec<Splat> {
    House { spacing: 0.08, has_sky: true, ..House::random(5) }.splats()
}

pub fn through_the_door(instances: Vec<Instance>) -> Frame {
    let camera = Camera::looking(dvec3(-3.0, 1.5, 0.4), dvec3(1.0, -0.2, -0.15), DVec3::Y, 70.0, UVec2::new(320, 200));
    Frame { background: Vec3::new(0.1, 0.2, 0.3), ..Frame::new(camera, instances) }
}
