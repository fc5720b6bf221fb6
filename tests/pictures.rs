//! The GPU's pictures, against other renderers' and against our own reference.
//!
//! Each comparison prints its figure; run with `--nocapture` to see them.

use std::sync::Arc;

use enfilade_assets::format::{Batch, Header};
use enfilade_assets::pack::Packer;
use enfilade_messages::splat::{Filter, Splat};
use enfilade_render::reference::{self, Canvas};
use enfilade_render::{Camera, Doorway, Frame, Gpu, Instance, Picture, Renderer, Reveal};
use glam::{DAffine3, DQuat, DVec3, Quat, UVec2, Vec3, dvec3};
use serde_json::Value;

use crate::support::house::{House, any_rotation, moved};
use crate::support::{Product, decode, ply, read_picture, sample, vector};

#[track_caller]
fn assert_alike(what: &str, found: &Picture, expected: &Picture, least_db: f64) {
    let psnr = found.psnr(expected);
    println!("{what}: {psnr:.1} dB");
    assert!(psnr >= least_db, "{what}: {psnr:.1} dB");
    assert!(
        10 * expected.pixels.iter().filter(|pixel| **pixel != [0; 3]).count() > expected.pixels.len(),
        "{what} is all but empty"
    );
}

fn gpu() -> Gpu {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    pollster::block_on(Gpu::open(&instance, None, None)).unwrap()
}

/// A file drawn by the reference straight from its decoder, with nothing packed.
fn oracle(path: &str, camera: Camera) -> Picture {
    let ((header, splats), mut canvas) = (decode(path), Canvas::new(camera));
    let mut add = canvas.instance(DAffine3::from_translation(header.origin), header.filter);
    splats.iter().for_each(move |(splat, sh)| add(splat, sh));
    canvas.finish(Vec3::ZERO).picture
}

/// One of the sample set's reference views.
struct View {
    scene: String,
    expected: String,
    values: Value,
}

impl View {
    fn all() -> Option<Vec<Self>> {
        let index: Value = serde_json::from_slice(&std::fs::read(sample("expected.json")?).unwrap()).unwrap();
        let view = |(name, values): (&String, &Value)| {
            Some(Self { scene: sample(values["scene"].as_str()?)?, expected: sample(name)?, values: values.clone() })
        };
        index["reference_images"].as_object()?.iter().map(view).collect()
    }

    /// What `render --raw` makes of `scene`, which is this view's moved by `offset`, and the camera that it used.
    fn render(&self, product: &Product, scene: &str, offset: DVec3) -> (Picture, Camera) {
        let [eye, target] = ["camera_position", "camera_target"].map(|key| vector(&self.values[key]) + offset);
        let (up, size) =
            (vector(&self.values["camera_up"]), serde_json::from_value::<UVec2>(self.values["size"].clone()).unwrap());
        let [fov, near] = ["vertical_fov_degrees", "near"].map(|key| self.values[key].as_f64().unwrap() as f32);
        let listed = |v: DVec3| format!("{},{},{}", v.x, v.y, v.z);
        let flags = format!(
            "--eye={} --target={} --up-vector={} --fov={fov} --near={near} --size={}x{}",
            listed(eye),
            listed(target),
            listed(up),
            size.x,
            size.y
        );
        product
            .run(&Vec::from_iter(["render", scene, "--raw", "-o", "out.png"].into_iter().chain(flags.split(' '))))
            .succeeded();
        (read_picture(product.path("out.png")), Camera { near, ..Camera::looking(eye, target - eye, up, fov, size) })
    }
}

#[test]
fn real_captures_match_their_reference_pictures_and_our_own() {
    for view in View::all().unwrap_or_default() {
        let (picture, camera) = view.render(&Product::new(), &view.scene, DVec3::ZERO);
        assert_alike(&format!("{} against ours", view.values["scene"]), &picture, &oracle(&view.scene, camera), 45.0);

        // Their renderer cuts each splat's tail short, which shows most at silhouettes; its figures are for the whole
        // frame, background included.
        let expected = read_picture(&view.expected);
        let covered =
            picture.pixels.iter().zip(&expected.pixels).filter(|(a, b)| **a != [0; 3] || **b != [0; 3]).count();
        let whole_frame = picture.psnr(&expected) + 10.0 * (picture.pixels.len() as f64 / covered as f64).log10();
        println!(
            "{} against theirs: {whole_frame:.1} dB ({:.1} over covered pixels)",
            view.values["scene"],
            picture.psnr(&expected)
        );
        assert!(whole_frame >= 42.0, "{}: {whole_frame:.1} dB", view.scene);
    }
}

#[test]
fn a_capture_a_kilometre_from_the_origin_is_as_sharp() {
    // The first two have no higher harmonics, so this file loses nothing of them.
    for view in View::all().unwrap_or_default().iter().take(2) {
        let (product, splats) = (Product::new(), decode(&view.scene).1.splats().to_vec());
        let far = dvec3(1000.0, -1000.0, 1000.0);
        let survey = dvec3(512_345.678, 5_412_345.678, 312.5);
        for (file, offset) in [
            (ply::splats(&moved(&splats, Quat::IDENTITY, 1.0, far.as_vec3()), DVec3::ZERO), far),
            (ply::splats(&splats, survey), survey),
        ] {
            product.write("far.ply", file);
            let (picture, camera) = view.render(&product, "far.ply", offset);
            assert_alike(
                &format!("{} at {offset}", view.values["scene"]),
                &picture,
                &oracle(&product.path("far.ply").to_string_lossy(), camera),
                45.0,
            );
        }
    }
}

#[test]
fn our_reference_matches_gsplat() {
    for name in ["reference/gsplat-tiny.safetensors", "reference/gsplat-basic.safetensors"] {
        let Some(path) = sample(name) else { return };
        let bytes = std::fs::read(path).unwrap();
        let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap();
        let floats = |name| {
            Vec::from_iter(
                tensors.tensor(name).unwrap().data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)),
            )
        };
        let triples = |name| Vec::from_iter(floats(name).chunks(3).map(Vec3::from_slice));
        let (size, harmonics) = (UVec2::new(123, 82), triples("coeffs"));
        let camera = Camera::looking(dvec3(0.123, 0.456, -8.0), DVec3::Z, DVec3::NEG_Y, 90.0, size);
        let mut canvas = Canvas::new(Camera { focal: glam::Vec2::splat(61.5), ..camera });
        for (index, sh) in harmonics.chunks(harmonics.len() / triples("means").len()).enumerate() {
            let [w, x, y, z] = floats("quats").as_chunks().0[index];
            let splat = Splat {
                position: triples("means")[index],
                scale: triples("scales")[index].exp(),
                rotation: Quat::from_xyzw(x, y, z, w).normalize(),
                opacity: 1.0 / (1.0 + (-floats("opacities")[index]).exp()),
                dc: sh[0],
            };
            canvas.instance(DAffine3::IDENTITY, Filter::Classic)(&splat, &sh[1..]);
        }
        let pixels =
            floats("out_img").chunks(4).map(|rgba| (Vec3::from_slice(rgba) * 255.0 + 0.5).as_u8vec3().into()).collect();
        let psnr = canvas.finish(Vec3::ZERO).picture.psnr(&Picture { size, pixels });
        assert!(psnr > 70.0, "{name}: {psnr:.1} dB");
    }
}

/// Splats with random harmonics of this degree, packed.
fn instance(splats: &[Splat], sh_degree: u8, filter: Filter) -> Instance {
    let (mut batch, mut random) = (Batch::new(sh_degree), fastrand::Rng::with_seed(0));
    for splat in splats {
        batch.push(*splat).fill_with(|| (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * 0.3);
    }
    let mut packer = Packer::new(&Header { filter, ..Header::new("test", splats.len(), sh_degree) }).unwrap();
    packer.add(&batch);
    Instance::new(Arc::new(packer.finish().unwrap()), DAffine3::IDENTITY)
}

fn house() -> Vec<Splat> {
    House { spacing: 0.08, has_sky: true, ..House::random(5) }.splats()
}

fn through_the_door(instances: Vec<Instance>) -> Frame {
    let camera = Camera::looking(dvec3(-3.0, 1.5, 0.4), dvec3(1.0, -0.2, -0.15), DVec3::Y, 70.0, UVec2::new(320, 200));
    Frame { background: Vec3::new(0.1, 0.2, 0.3), ..Frame::new(camera, instances) }
}

#[test]
fn every_degree_filter_and_placement_matches_the_reference() {
    let (mut renderer, mut random) = (Renderer::new(&gpu()), fastrand::Rng::with_seed(1));
    for (degree, filter, stretch) in [
        (0, Filter::Antialiased, DVec3::ONE),
        (1, Filter::Classic, dvec3(-1.0, 1.0, 1.0)),
        (2, Filter::Antialiased, dvec3(1.5, 0.8, 1.0)),
        (3, Filter::Classic, DVec3::splat(0.6)),
        (4, Filter::Classic, DVec3::ONE),
    ] {
        let scene_from_file = DAffine3::from_scale_rotation_translation(
            stretch,
            any_rotation(&mut random).as_dquat(),
            dvec3(-2.0, 1.0, 0.0),
        );
        let mut frame = through_the_door(vec![Instance { scene_from_file, ..instance(&house(), degree, filter) }]);
        frame.camera.centre += glam::Vec2::new(random.f32(), random.f32()) * 90.0;
        assert_alike(
            &format!("degree {degree}"),
            &renderer.picture(&frame).unwrap(),
            &reference::draw(&frame).picture,
            50.0,
        );
    }
}

#[test]
fn a_reveal_starts_as_points_and_ends_as_the_picture() {
    let mut renderer = Renderer::new(&gpu());
    for filter in [Filter::Classic, Filter::Antialiased] {
        let whole = through_the_door(vec![instance(&house(), 0, filter)]);
        let centre = whole.camera.scene_from_camera.translation;
        let likenesses = [0.0, 4.0, 1e9].map(|radius| {
            let frame = Frame { reveal: Some(Reveal { centre, radius }), ..whole.clone() };
            let picture = renderer.picture(&frame).unwrap();
            assert_alike(&format!("a wave of {radius} m"), &picture, &reference::draw(&frame).picture, 45.0);
            picture.psnr(&renderer.picture(&whole).unwrap())
        });
        assert!(likenesses[0] < 20.0 && likenesses.is_sorted() && likenesses[2] > 60.0, "{likenesses:?}");
    }
}

#[test]
fn doorways_side_by_side_and_within_each_other_match_the_reference() {
    let doorway = |beyond, position: DVec3, yaw: f64| Doorway {
        beyond,
        scene_from_opening: DAffine3::from_scale_rotation_translation(
            dvec3(0.4, 0.8, 1.0),
            DQuat::from_rotation_y(yaw),
            position,
        ),
        leaves: [0.0; 2],
    };
    let house = instance(&house(), 0, Filter::Classic);
    let copy = |beyond: Option<usize>| {
        let turn = DAffine3::from_rotation_y(beyond.map_or(0.0, |index| 1.0 + index as f64));
        Instance { beyond, scene_from_file: turn, ..house.clone() }
    };
    let plain = through_the_door(vec![copy(None)]);
    let doorways = vec![
        doorway(None, dvec3(-1.5, 1.2, 0.7), -1.6),
        doorway(None, dvec3(-1.2, 1.2, -0.4), -1.2),
        doorway(Some(0), dvec3(-0.7, 1.0, 1.1), -1.5),
    ];
    let frame = Frame { doorways, instances: [None, Some(0), Some(1), Some(2)].map(copy).into(), ..plain.clone() };
    let (mut renderer, expected) = (Renderer::new(&gpu()), reference::draw(&frame).picture);
    assert_alike("three doorways", &renderer.picture(&frame).unwrap(), &expected, 45.0);
    for left_out in 1..4 {
        let mut less = frame.clone();
        less.instances.remove(left_out);
        assert!(renderer.picture(&less).unwrap().psnr(&expected) < 35.0, "view {left_out} does not show");
    }
}

#[test]
fn a_scene_split_into_two_instances_renders_like_the_whole() {
    let (mut renderer, splats) = (Renderer::new(&gpu()), house());
    let whole = renderer.picture(&through_the_door(vec![instance(&splats, 0, Filter::Classic)])).unwrap();
    // Interleaved, so that drawing one half and then the other would be wrong everywhere; and each in its own frame.
    let half = |first: usize, turn: Quat| {
        let splats = moved(&Vec::from_iter(splats.iter().skip(first).step_by(2).copied()), turn, 2.0, Vec3::X * 7.0);
        let file_from_scene =
            DAffine3::from_scale_rotation_translation(DVec3::splat(2.0), turn.as_dquat(), DVec3::X * 7.0);
        Instance { scene_from_file: file_from_scene.inverse(), ..instance(&splats, 0, Filter::Classic) }
    };
    let halves = through_the_door(vec![half(0, Quat::IDENTITY), half(1, Quat::from_rotation_z(2.0))]);
    assert_alike("two instances", &renderer.picture(&halves).unwrap(), &whole, 45.0);
}

#[test]
fn a_scene_larger_than_a_binding_renders_the_same() {
    let (gpu, frame) = (gpu(), through_the_door(vec![instance(&house(), 3, Filter::Classic)]));
    let with_bindings_of = |bytes| {
        let limits = wgpu::Limits { max_storage_buffer_binding_size: bytes, ..wgpu::Limits::default() };
        let adapter = self::gpu().adapter;
        let mut renderer = Renderer::new(&pollster::block_on(Gpu::with_limits(limits, adapter)).unwrap());
        let picture = renderer.picture(&frame).unwrap();
        assert!(renderer.memory().resident > 8 * bytes);
        (picture, renderer.splats_in_view())
    };
    assert!(with_bindings_of(256 << 10).0 == Renderer::new(&gpu).picture(&frame).unwrap());
    // With too little room even for the keys of all that is in view, the nearest splats are drawn.
    assert!((3000..=4096).contains(&with_bindings_of(16 << 10).1));
}

#[test]
fn clouds_upload_under_a_budget_cost_what_is_promised_and_are_freed() {
    let (gpu, splats) = (gpu(), house());
    let mut renderer = Renderer::new(&gpu);
    for (degree, promised_bytes) in [(0, 24), (3, 72)] {
        let frame = through_the_door(vec![instance(&splats, degree, Filter::Classic)]);
        let cloud = &frame.instances[0].cloud;
        let frames = (1..).find(|_| (renderer.hold([cloud], 100_000), renderer.is_resident(cloud)).1).unwrap();
        assert!(frames as u64 >= renderer.memory().resident / 120_000, "{frames}");
        assert!(renderer.memory().resident <= promised_bytes * splats.len() as u64);

        let in_parts = renderer.picture(&frame).unwrap();
        renderer.forget_frame();
        assert!(
            renderer.picture(&frame).unwrap() == in_parts && Renderer::new(&gpu).picture(&frame).unwrap() == in_parts
        );
    }
    let empty = renderer.picture(&Frame { background: Vec3::Y, ..through_the_door(Vec::new()) }).unwrap();
    assert!(empty.pixels.iter().all(|pixel| *pixel == [0, 255, 0]) && renderer.memory().resident == 0);
}

#[test]
fn depth_is_the_distance_to_the_wall_in_both_formats() {
    let product = Product::new();
    product.write(
        "house.ply",
        ply::splats(
            &House { noise: 0.003, floaters: 0, has_round_splats: false, ..House::random(5) }.splats(),
            DVec3::ZERO,
        ),
    );
    for depth in ["depth.npy", "depth.png"] {
        let view = ["--raw", "--eye=-2,1.5,-1", "--target=-9,1.5,-1", "--intrinsics=100,100,20,10", "--size=40x20"];
        product.run(&[&["render", "house.ply", "-o", "out.png", "--depth", depth], &view[..]].concat()).succeeded();
    }
    let bytes = product.read("depth.npy");
    let array = npyz::NpyFile::new(bytes.as_slice()).unwrap();
    assert_eq!(array.shape(), [20, 40]);
    let (metres, millimetres) =
        (array.into_vec::<f32>().unwrap(), image::open(product.path("depth.png")).unwrap().into_luma16());
    assert!(metres.iter().all(|metres| (metres - 2.5).abs() < 0.02));
    assert!(
        metres
            .iter()
            .zip(millimetres.iter())
            .all(|(metres, millimetres)| (metres * 1000.0).round() == f32::from(*millimetres))
    );
}
