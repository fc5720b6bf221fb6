//! A host that draws what its runtime publishes.

use enfilade_actors::{Options, Simulation};
use enfilade_messages::command::Command;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::VisitorId;
use enfilade_messages::splat::Splat;
use enfilade_render::{Backend, Eyes, Frame, Gpu, Picture, Renderer, reference};
use glam::{DVec3, Quat, UVec2, Vec3};
use serde_json::json;
use wgpu::{TextureFormat, TextureUsages};

use crate::support::{Product, ply};

const ME: VisitorId = VisitorId(0);
/// The corners of a closed room.
const ROOM: [Vec3; 2] = [Vec3::new(-4.0, 0.0, -3.0), Vec3::new(4.0, 2.8, 3.0)];
fn eyes() -> Eyes {
    Eyes::default().with_size(UVec2::new(128, 96))
}

/// A visitor in that room, whose surfaces are flat splats so far apart.
fn in_room(spacing: f32) -> Simulation {
    let mut random = fastrand::Rng::with_seed(0);
    let mut splats = Vec::new();
    let size = ROOM[1] - ROOM[0];
    for (axis, corner) in (0..3).flat_map(|axis| ROOM.map(|corner| (axis, corner))) {
        let [u, v] = [1, 2].map(|turn| (axis + turn) % 3);
        let steps =
            |side: usize| (0..=(size[side] / spacing) as u32).map(move |step| ROOM[0][side] + spacing * step as f32);
        for (along, across) in steps(u).flat_map(|along| steps(v).map(move |across| (along, across))) {
            let mut position = corner;
            position[u] = along + spacing * (random.f32() - 0.5) / 2.0;
            position[v] = across + spacing * (random.f32() - 0.5) / 2.0;
            let scale = Vec3::new(0.7 * spacing, 0.7 * spacing, 0.002);
            let rotation = Quat::from_rotation_arc(Vec3::Z, Vec3::AXES[axis]);
            splats.push(Splat {
                position,
                scale,
                rotation,
                opacity: 0.95,
                dc: Splat::dc_of((position - ROOM[0]) / size),
            });
        }
    }
    let product = Product::new();
    product.write("room.ply", ply::splats(&splats, DVec3::ZERO));
    product.write("room.json", json!({ "baseLayer": { "splat": { "url": "room.ply" } } }).to_string());
    let mut simulation = Simulation::start(Options::default());
    simulation.send(Command::Join(ME));
    simulation.open(&product.path("room.json").to_string_lossy()).unwrap();
    simulation
}

#[test]
fn depth_is_within_three_centimetres_of_the_truth() {
    for spacing in [0.03, 0.06] {
        let mut simulation = in_room(spacing);
        let mut random = fastrand::Rng::with_seed(1);
        let mut errors = Vec::new();
        for _ in 0..12 {
            let position = DVec3::new(6.0 * random.f64() - 3.0, 0.0, 4.0 * random.f64() - 2.0);
            simulation
                .send(Command::Teleport(ME, Pose::new(position, 360.0 * random.f64(), 60.0 * random.f64() - 40.0)));
            let frame = Frame::seen_by(&simulation.snapshot(), ME, eyes()).unwrap();
            let camera = frame.camera;
            for (index, depth) in (0..).zip(reference::draw(&frame).depth) {
                let slope = (UVec2::new(index % eyes().size.x, index / eyes().size.x).as_vec2() + 0.5 - camera.centre)
                    / camera.focal;
                let eye = camera.scene_from_camera.translation.as_vec3();
                let ray = camera.scene_from_camera.as_affine3a().transform_vector3(slope.extend(1.0));
                let truth = ((ROOM[0] - eye) / ray).max((ROOM[1] - eye) / ray).min_element();
                errors.push((depth - truth).abs());
            }
        }
        errors.sort_by(f32::total_cmp);
        let [median, most, worst] = [0.5, 0.99, 1.0].map(|share| errors[(share * (errors.len() - 1) as f32) as usize]);
        println!(
            "splats {spacing} m apart: depth is out by {median:.4} m at the median, {most:.4} at 99%, {worst:.4} at worst"
        );
        assert!(most < 0.03);
    }
}

#[test]
fn a_snapshot_is_drawn_into_a_texture_of_the_hosts_own_device() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let gpu = Gpu::of_host(adapter, device.clone(), queue.clone());
    let frame = Frame::seen_by(&in_room(0.1).snapshot(), ME, eyes()).unwrap();
    let formats = [TextureFormat::Rgba8Unorm, TextureFormat::Rgba8UnormSrgb, TextureFormat::Bgra8Unorm];
    let ways = [
        (Backend::Gpu, TextureUsages::empty()),
        (Backend::Cpu, TextureUsages::empty()),
        (Backend::Cpu, TextureUsages::COPY_DST),
    ];
    for (format, (backend, usage)) in formats.into_iter().flat_map(|format| ways.map(|way| (format, way))) {
        let mut renderer = Renderer::with_backend(&gpu, backend).unwrap();
        renderer.prepare(&frame).unwrap();
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: eyes().size.x, height: eyes().size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        renderer.draw(&frame, &texture.create_view(&Default::default()), format);

        let size = 4 * u64::from(eyes().size.element_product());
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer =
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * eyes().size.x), ..Default::default() };
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let rgb = |&[r, g, b, _]: &[u8; 4]| if format == TextureFormat::Bgra8Unorm { [b, g, r] } else { [r, g, b] };
        let pixels = buffer.get_mapped_range(..).unwrap().as_chunks().0.iter().map(rgb).collect();
        let decibels = Picture { size: eyes().size, pixels }.psnr(&reference::draw(&frame).picture);
        assert!(decibels > 42.0, "{format:?} by the {backend:?}: {decibels} dB");
    }
}
