//! What the wgpu back end keeps on its device.

use enfilade_messages::splat::Filter;
use enfilade_render::{Backend, Frame, Gpu, Renderer};
use glam::Vec3;

use crate::support::stage::{gpu, house, instance, through_the_door};

fn on(gpu: &Gpu) -> Renderer {
    Renderer::with_backend(gpu, Backend::Gpu).unwrap()
}

#[test]
fn a_scene_larger_than_a_binding_renders_the_same() {
    let gpu = gpu();
    let frame = through_the_door(vec![instance(&house(), 3, Filter::Classic)]);
    let with_bindings_of = |bytes| {
        let limits = wgpu::Limits { max_storage_buffer_binding_size: bytes, ..wgpu::Limits::default() };
        let adapter = self::gpu().adapter;
        let mut renderer = on(&pollster::block_on(Gpu::with_limits(limits, adapter)).unwrap());
        let picture = renderer.picture(&frame).unwrap();
        assert!(renderer.memory().resident > 8 * bytes);
        (picture, renderer.splats_in_view(), renderer.splats_left_out())
    };
    let (picture, in_view, left_out) = with_bindings_of(256 << 10);
    assert!(picture == on(&gpu).picture(&frame).unwrap() && left_out == 0);
    // With too little room even for the keys of all that is in view, the nearest splats are drawn.
    let (_, drawn, left_out) = with_bindings_of(16 << 10);
    assert!((3000..=4096).contains(&drawn));
    assert_eq!(drawn + left_out, in_view);
}

#[test]
fn clouds_upload_under_a_budget_cost_what_is_promised_and_are_freed() {
    let gpu = gpu();
    let splats = house();
    let mut renderer = on(&gpu);
    for (degree, promised_bytes) in [(0, 24), (3, 72)] {
        let frame = through_the_door(vec![instance(&splats, degree, Filter::Classic)]);
        let cloud = frame.clouds().next().unwrap();
        let frames = (1..).find(|_| (renderer.hold([cloud], 100_000), renderer.is_resident(cloud)).1).unwrap();
        assert!(frames as u64 >= renderer.memory().resident / 120_000, "{frames}");
        assert!(renderer.memory().resident <= promised_bytes * splats.len() as u64);

        let in_parts = renderer.picture(&frame).unwrap();
        assert!(renderer.picture(&frame).unwrap() == in_parts && on(&gpu).picture(&frame).unwrap() == in_parts);
    }
    let empty = renderer.picture(&Frame { background: Vec3::Y, ..through_the_door(Vec::new()) }).unwrap();
    assert!(empty.pixels.iter().all(|pixel| *pixel == [0, 255, 0]) && renderer.memory().resident == 0);
}
