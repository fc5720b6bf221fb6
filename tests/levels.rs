//! Merged levels of detail, and the budget that chooses among them.

use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::splat::{Filter, LodTree, Splat};
use enfilade_render::{Camera, CpuRenderer, Doorway, Frame, Instance, Picture, reference};
use glam::{DAffine3, DQuat, DVec3, Quat, UVec2, Vec3, dvec3};
use serde_json::json;

use crate::support::house::{House, any_rotation};
use crate::support::stage::{assert_alike, cloud, on_each_backend, through_the_door};
use crate::support::{Product, ply, read_picture, sample};

fn with_levels(splats: &[Splat], sh_degree: u8) -> Arc<LodTree> {
    Library::default().with_levels(cloud(splats, sh_degree, Filter::Classic), &|_| Ok(())).unwrap().into()
}

fn fine_house() -> Vec<Splat> {
    House { spacing: 0.04, has_ceiling: true, has_sky: false, floaters: 0, ..House::random(5) }.splats()
}

fn indoors() -> Frame {
    through_the_door(vec![Instance::new(with_levels(&fine_house(), 0), DAffine3::IDENTITY)])
}

fn brightness(picture: &Picture) -> f64 {
    picture.pixels.as_flattened().iter().map(|&byte| f64::from(byte)).sum::<f64>() / picture.pixels.len() as f64
}

#[test]
fn any_capture_gets_a_tree_whose_leaves_are_its_splats_on_any_number_of_threads() {
    let mut random = fastrand::Rng::with_seed(0);
    for (case, count) in [1, 256, 257, 511, 513, 769, 1500, 4097, 9000, 700, 700].into_iter().enumerate() {
        let mut splat = |index: usize| {
            let rotation = any_rotation(&mut random);
            let opacity = (random.f32() - 0.1).max(0.0);
            let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32());
            let position = (vector() - 0.5) * if index.is_multiple_of(97) { 1e6 } else { 4.0 };
            let splat = Splat { position, scale: (vector() * 22.0 - 14.0).exp(), rotation, opacity, dc: vector() };
            match case {
                9 => Splat { rotation: Quat::IDENTITY, ..Splat::default() },
                10 => Splat { position: position * 1e12, ..splat },
                _ => splat,
            }
        };
        let splats = Vec::from_iter((0..count).map(&mut splat));
        let [lod_tree, again] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| with_levels(&splats, case as u8 % 4))
        });
        assert!(lod_tree.nodes == again.nodes && lod_tree.clouds().eq(again.clouds()), "case {case}");

        let mut pending = vec![&lod_tree.nodes[0]];
        let mut leaves = Vec::new();
        while let Some(node) = pending.pop() {
            let cloud = lod_tree.clouds().nth(node.piece as usize).unwrap();
            let chunks = &cloud.chunks[cloud.chunks_of(node.parts.clone())];
            assert_eq!(chunks.iter().map(|chunk| chunk.count).sum::<u32>(), node.splats, "case {case}");
            assert!(chunks.iter().flat_map(|chunk| cloud.unpack(chunk)).all(|splat| splat.position.is_finite()));
            let children = &lod_tree.nodes[node.children.start as usize..node.children.end as usize];
            assert!(children.iter().all(|child| node.extent.union(child.extent) == node.extent), "case {case}");
            assert!(node.coarseness >= 0.0, "case {case}");
            leaves.extend(chunks.iter().filter(|_| children.is_empty()).flat_map(|chunk| chunk.range()));
            pending.extend(children);
        }
        leaves.sort_unstable();
        assert!(leaves.into_iter().eq(0..count), "case {case}");
    }
}

#[test]
fn a_smaller_budget_is_kept_to_and_opens_no_hole_and_darkens_nothing() {
    let frame = Frame { background: Vec3::ZERO, ..indoors() };
    let mut renderer = CpuRenderer::new().unwrap();
    let whole = renderer.picture(&frame);
    let all = renderer.splats_in_view();
    let mut likenesses = Vec::new();
    // What a white background adds to a black one is what shows through.
    let leak = |renderer: &mut CpuRenderer, frame: &Frame| {
        brightness(&renderer.picture(&Frame { background: Vec3::ONE, ..frame.clone() }))
            - brightness(&renderer.picture(frame))
    };
    let usual_leak = leak(&mut renderer, &frame);
    for budget in [all / 32, all / 8, all / 2] {
        let frame = Frame { budget: Some(budget), ..frame.clone() };
        let picture = renderer.picture(&frame);
        let drawn = renderer.splats_in_view();
        assert!((budget * 3 / 4..=budget).contains(&drawn), "{drawn} of {budget}");
        let light = brightness(&picture) / brightness(&whole);
        let leak = leak(&mut renderer, &frame) - usual_leak;
        println!(
            "{budget} of {all}: {:.1} dB, {light:.3} times as bright, {leak:.2} more of 765 let through",
            picture.psnr(&whole)
        );
        assert!((0.97..1.05).contains(&light) && leak < 0.015 * 765.0);
        likenesses.push(picture.psnr(&whole));
    }
    assert!(likenesses.is_sorted() && likenesses[0] > 18.0, "{likenesses:?}");

    let plain = Instance::new(Arc::new(cloud(&fine_house(), 0, Filter::Classic).into()), DAffine3::IDENTITY);
    assert!(renderer.picture(&Frame { budget: Some(2 * all), ..frame.clone() }) == whole);
    assert!(renderer.picture(&Frame { instances: vec![plain], ..frame }) == whole);
}

#[test]
fn spaces_and_doorways_share_one_budget_on_either_back_end() {
    let mut frame = indoors();
    let size = dvec3(0.5, 0.9, 1.0);
    let turn = DQuat::from_rotation_y(-1.5);
    let scene_from_opening = DAffine3::from_scale_rotation_translation(size, turn, dvec3(-1.0, 1.2, 0.0));
    frame.doorways.push(Doorway { seen_through: None, scene_from_opening, door_plug_depths: [0.0; 2] });
    let scene_from_file = DAffine3::from_rotation_y(2.0);
    frame.instances.push(Instance { seen_through: Some(0), scene_from_file, ..frame.instances[0].clone() });
    let whole = reference::draw(&frame).picture;
    let frame = Frame { budget: Some(20_000), ..frame };

    let mut renderer = CpuRenderer::new().unwrap();
    assert_alike("within the budget", &renderer.picture(&frame), &whole, 24.0);
    assert!((15_000..=20_000).contains(&renderer.splats_in_view()));
    let expected = reference::draw(&frame).picture;
    on_each_backend(|backend, draw| assert_alike(backend, &draw(&frame), &expected, 45.0));
}

#[test]
fn a_trembling_camera_changes_no_level_and_a_walking_one_changes_little_at_a_time() {
    let frame = Frame { budget: Some(15_000), ..indoors() };
    let mut renderer = CpuRenderer::new().unwrap();
    let size = frame.camera.size;
    let at = |metres: f64| {
        let scene_from_camera = DAffine3::from_translation(DVec3::X * metres) * frame.camera.scene_from_camera;
        Frame { camera: Camera { scene_from_camera, ..frame.camera }, ..frame.clone() }
    };
    let mut draw =
        |frame: &Frame| Picture { size, pixels: renderer.draw(frame).iter().map(|&[r, g, b, _]| [r, g, b]).collect() };
    let pictures = Vec::from_iter((0..8).map(|index| draw(&at(0.02 * f64::from(index % 2)))));
    assert!(pictures[4] == pictures[6] && pictures[5] == pictures[7]);

    // Each place is drawn on the way out and again a step later, so that only the levels differ.
    let pops = (0..30).map(|step| {
        let before = draw(&at(0.04 * f64::from(step)));
        draw(&at(0.04 * f64::from(step + 1)));
        draw(&at(0.04 * f64::from(step))).psnr(&before)
    });
    let worst = pops.fold(f64::INFINITY, f64::min);
    assert!(worst > 36.0, "{worst} dB");
}

#[test]
fn levels_are_cached_and_change_neither_the_walk_nor_what_is_drawn_without_a_budget() {
    let product = Product::new();
    product.write("house.ply", ply::splats(&fine_house(), DVec3::ZERO));
    let render = |flags: &[&str]| {
        product.run(&[&["render", "house.ply", "-o", "out.png", "--size", "160x100"], flags].concat()).succeeded();
        read_picture(product.path("out.png"))
    };
    let whole = render(&[]);
    let shelf = product.path("home/cache/levels");
    assert!(!shelf.exists());
    let rough = render(&["--budget", "5000"]);
    assert_alike("5000 splats", &rough, &whole, 20.0);
    assert!(rough != whole && render(&["--budget", "5000"]) == rough && render(&["--budget", "9000000"]) == whole);

    let entry = shelf.read_dir().unwrap().next().unwrap().unwrap().path();
    let bytes = std::fs::read(&entry).unwrap();
    std::fs::write(&entry, &bytes[..bytes.len() / 2]).unwrap();
    assert!(render(&["--budget", "5000"]) == rough && std::fs::read(&entry).unwrap() == bytes);

    let bench = product.json(&["bench", "house.ply", "--budget", "5000", "--frames", "4", "--size", "160x100"]);
    assert!(bench["splats"] == json!(fine_house().len()) && bench["drawnSplats"].as_u64().unwrap() <= 5000, "{bench}");

    let library = Library::default();
    let space_def = library
        .space_def(&enfilade_messages::definition::Target::new(product.path("house.ply").to_string_lossy()))
        .unwrap();
    let [plain, levelled] = [None, Some(5000)].map(|splat_budget| {
        let space_def = enfilade_messages::definition::SpaceDef { splat_budget, ..space_def.clone() };
        library.load(&space_def, &Default::default(), &|_, _| Ok(())).unwrap()
    });
    assert!(
        plain.hash == levelled.hash
            && plain.colliders == levelled.colliders
            && levelled.splats.unwrap().nodes.len() > 100
    );
}

#[test]
fn a_quarter_of_playbot_looks_like_all_of_it() {
    let Some(path) = sample("streamed/playbot/lod-meta.json") else { return };
    let library = Library::default();
    let lod_tree = library.with_levels(library.splats(&path, &|_, _| Ok(())).unwrap().into(), &|_| Ok(())).unwrap();
    let eye = dvec3(0.5, -0.9, 1.1);
    let budget = lod_tree.splats / 4;
    let camera = Camera::looking(eye, dvec3(0.0, -0.35, 0.0) - eye, DVec3::NEG_Y, 60.0, UVec2::new(1280, 720));
    let frame = Frame::new(camera, [Instance::new(lod_tree.into(), DAffine3::IDENTITY)]);
    let mut renderer = CpuRenderer::new().unwrap();
    let whole = renderer.picture(&frame);
    assert_alike("playbot", &renderer.picture(&Frame { budget: Some(budget), ..frame }), &whole, 28.0);
    assert!(renderer.splats_in_view() <= budget);
}

#[test]
fn no_coarse_splat_round_the_eye_is_smeared_over_the_picture() {
    // The garden's coarsest levels reach back through its door, to where the eye is. One such splat gives 14 dB.
    let product = Product::new();
    let view = ["--eye=0,1.6,7.3", "--target=0,1.6,20", "--size=320x180"];
    let render = |flags: &[&str]| {
        product.run(&[&["render", "demo", "-o", "out.png"], &view[..], flags].concat()).succeeded();
        read_picture(product.path("out.png"))
    };
    assert_alike("15,000 splats for three spaces", &render(&["--budget=15000"]), &render(&[]), 18.0);
}
