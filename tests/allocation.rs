//! The CPU back end allocates nothing for a frame. This is a program of its own, since it counts all of one's allocations.

use std::alloc::System;

use enfilade_assets::Library;
use enfilade_render::{Camera, CpuRenderer, Frame, Instance, MeshInstance};
use glam::{DAffine3, DVec3, UVec2};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn once_its_buffers_have_grown_a_walk_allocates_nothing() {
    let lod_tree = Library::default().lod_tree("demo", true, &|_, _| Ok(())).unwrap();
    let instance = Instance::new(lod_tree.into(), DAffine3::IDENTITY);
    let vase = MeshInstance::new(
        Library::default().model_at("demo:/vase.obj").unwrap(),
        DAffine3::from_translation(DVec3::new(0.5, 1.0, 8.0)),
    );
    let frames = Vec::from_iter((0..8).map(|step| {
        let eye = DVec3::new(0.0, 1.6, f64::from(step));
        let gaze = DVec3::new(f64::from(step).sin(), 0.0, 1.0);
        let camera = Camera::looking(eye, gaze, DVec3::Y, 65.0, UVec2::new(320, 180));
        Frame { budget: Some(50_000), mesh_instances: vec![vase.clone()], ..Frame::new(camera, [instance.clone()]) }
    }));
    let mut renderer = CpuRenderer::new().unwrap();
    let mut walk = || {
        let region = Region::new(ALLOCATOR);
        for frame in &frames {
            renderer.draw(frame);
        }
        region.change().allocations + region.change().reallocations
    };
    // Fewer than 63 frames in all, after which the queue that rayon takes jobs from allocates a block.
    let counts = [(); 4].map(|()| walk());
    assert!(counts[0] > 0 && counts[2..] == [0, 0], "{counts:?}");
}
