//! How the time to cut a solid grows with its cells. It is a duocylinder, turned so that the cut is square to none of it.

use divan::Bencher;
use divan::counter::ItemsCount;
use enfilade_messages::hyper::{Affine4, Angles, Hypershape, Rotor};
use enfilade_render::{Gpu, Section, Slicer};
use glam::{DVec3, DVec4};

/// Each has four times the cells of the last, up to 1,038,336.
const SIDES: [u32; 5] = [26, 52, 104, 208, 416];

fn main() {
    divan::main();
}

fn section(sides: u32) -> (Section, ItemsCount) {
    let turn =
        Rotor::from_angles(Angles { spatial: DVec3::new(10.0, 20.0, 30.0), through_w: DVec3::new(25.0, 35.0, 15.0) });
    let section = Section::new(Hypershape::Duocylinder.mesh(sides).into(), 0.1);
    let cells = ItemsCount::new(section.mesh.cells().len());
    (Section { space_from_mesh: Affine4::new(DVec4::ONE, turn, DVec4::ZERO), ..section }, cells)
}

#[divan::bench(args = SIDES, sample_count = 30)]
fn on_the_cpu(bencher: Bencher<'_, '_>, sides: u32) {
    let (section, cells) = section(sides);
    bencher.counter(cells).bench(|| section.to_mesh());
}

/// From the call until the device has finished, with the mesh uploaded already.
#[divan::bench(args = SIDES, sample_count = 30)]
fn on_the_device(bencher: Bencher<'_, '_>, sides: u32) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let gpu = pollster::block_on(Gpu::open(&instance, None, None)).unwrap();
    let (section, cells) = section(sides);
    let mut slicer = Slicer::new(&gpu);
    let mut cut = || slicer.cut(std::slice::from_ref(&section)).and_then(|()| gpu.wait()).unwrap();
    cut();
    bencher.counter(cells).bench_local(cut);
}
