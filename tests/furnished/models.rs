//! The real models.

use enfilade_assets::Library;
use enfilade_render::Picture;
use serde_json::{Value, json};

use super::{count, furnished};
use crate::support::stage::assert_alike;
use crate::support::{Product, events, sample};

const MODELS: [&str; 8] = [
    "balloon-ktx2.glb",
    "carbon-draco.glb",
    "chest.glb",
    "chest-meshopt.glb",
    "knight.glb",
    "marble-collider.glb",
    "stairs.fbx",
    "stairs.obj",
];

/// A model from a corner, so that it fills the picture.
fn portrait(url: &str, clip: Option<&str>, flags: &[&str]) -> Picture {
    let bounds = Library::default().model_at(url).unwrap().bounds();
    let product = furnished(json!([{ "type": "model", "url": url, "animation": clip }]));
    let eye = bounds.centre() + glam::dvec3(0.45, 0.3, 0.75) * bounds.size().length();
    let [eye, target] =
        [("eye", eye), ("target", bounds.centre())].map(|(flag, at)| format!("--{flag}={},{},{}", at.x, at.y, at.z));
    assert_eq!(product.run(&["check", "hall.json"]).succeeded().stderr, "", "{url}");
    product.glance(&[&[&*eye, &target, "--near=0.01"], flags].concat())
}

#[test]
fn each_is_drawn_alike_by_both_back_ends_and_as_its_twin_in_another_format_is() {
    let Some(folder) = sample("models") else { return };
    let pictures = MODELS.map(|name| {
        let [cpu, gpu] =
            ["cpu", "gpu"].map(|backend| portrait(&format!("{folder}/{name}"), None, &["--backend", backend]));
        assert!(
            count(&cpu, |pixel| pixel != [0; 3]) > 2000 && cpu.psnr(&gpu) > 30.0,
            "{name}: {:.1} dB",
            cpu.psnr(&gpu)
        );
        cpu
    });
    assert_alike("the chest, with meshopt", &pictures[3], &pictures[2], 35.0);
    assert!(
        pictures[6].psnr(&pictures[7]) > 20.0,
        "the stairs, as FBX and as OBJ: {:.1} dB",
        pictures[6].psnr(&pictures[7])
    );
    let is_coloured = |pixel: [u8; 3]| pixel.iter().max().unwrap() - pixel.iter().min().unwrap() > 60;
    assert!(count(&pictures[0], is_coloured) > 1000, "the balloon has its KTX2 texture");
}

#[test]
fn the_knight_walks_and_comes_round_to_the_same_stride() {
    let Some(knight) = sample("models/knight.glb") else { return };
    let model = Library::default().model_at(&knight).unwrap();
    let lap = model.rig().clips[model.rig().clip_named("Walking_A").unwrap()].seconds();
    let at = |laps: f32, backend| {
        portrait(&knight, Some("Walking_A"), &["--time", &(laps * lap).to_string(), "--backend", backend])
    };
    let left = at(0.0, "cpu");
    let right = at(0.5, "cpu");
    assert!(left.psnr(&right) < 18.0 && left.psnr(&at(1.0, "cpu")) > 40.0 && right.psnr(&at(0.5, "gpu")) > 30.0);
}

#[test]
fn a_cut_or_corrupt_copy_of_each_is_a_cube_with_a_message() {
    let Some(folder) = sample("models") else { return };
    let product = Product::new();
    let mut random = fastrand::Rng::with_seed(7);
    let mut objects = Vec::<Value>::new();
    for name in MODELS.into_iter().chain(["dungeon_texture.png"]) {
        let whole = std::fs::read(format!("{folder}/{name}")).unwrap();
        let mut scrambled = whole.clone();
        for byte in scrambled[40..whole.len() / 2].iter_mut().step_by(3) {
            *byte = random.u8(..);
        }
        for (harm, bytes) in
            [("half", &whole[..whole.len() / 2]), ("head", &whole[..30]), ("empty", &[]), ("scrambled", &scrambled)]
        {
            let url = format!("{harm}-{name}");
            product.write(&url, bytes);
            objects
                .push(json!({ "id": url, "type": if name.ends_with("png") { "image" } else { "model" }, "url": url }));
        }
    }
    product.write("hall.json", super::hall(objects.clone().into()).to_string());
    let run = product.stroll(json!([{ "walk": 0.1 }]));
    for id in objects.iter().map(|object| object["id"].as_str().unwrap()) {
        let cube = events(&run, "object:fallback").into_iter().find(|event| event["object"] == id);
        let message = cube.and_then(|cube| cube["message"].as_str()).unwrap_or_default();
        assert!(message.contains(id) && !message.contains("decoder is at fault"), "{id}: {message:?}");
    }
}

#[test]
fn a_small_file_that_would_fill_the_memory_is_refused_as_an_object_and_as_a_collider() {
    // An accessor with no view is all zeros.
    let gltf = |vertices: u32, indices: u32| {
        let zeros = |count| json!({ "componentType": 5121, "count": count, "type": "SCALAR" });
        let strip = json!({ "mode": 5, "attributes": { "POSITION": 0 }, "indices": 1 });
        let tree = json!({
            "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [strip] }], "accessors": [zeros(vertices), zeros(indices)],
        });
        tree.to_string()
    };
    for (url, text, cause) in [
        ("vertices.gltf", gltf(60_000_000, 3), "over 1024 MiB of memory"),
        ("strip.gltf", gltf(3, 60_000_002), "it has 60000000 triangles"),
        ("groups.obj", "v 0 0 0\n".to_owned() + &"o\nf 1 1 1\n".repeat(2_000_000), "over 1024 MiB of memory"),
    ] {
        let model = json!([{ "type": "model", "url": url }]);
        let product = furnished(model.clone());
        product.write(url, text);
        product.write("solid.json", json!({ "baseLayer": { "colliders": model } }).to_string());
        for space in ["hall.json", "solid.json"] {
            product.run(&["check", space]).failed(1, &["E105", url, cause]);
        }
    }
}

#[test]
fn an_obj_cannot_multiply_its_name_or_its_materials() {
    let product = furnished(json!([{ "type": "model", "url": "a.obj" }]));
    product.write("a.mtl", "newmtl a\nnewmtl b\n#".to_owned() + &" ".repeat(600_000));
    let faces = |count| "usemtl a\nf 1 2 3\nusemtl b\nf 1 2 3\n".repeat(count);
    let check = |head: String, count| {
        product.write("a.obj", format!("{head}\nv 0 0 0\nv 1 0 0\nv 0 1 0\n{}", faces(count)));
        product.run(&["check", "hall.json"])
    };
    assert!(!check("mtllib a.mtl\n".repeat(500), 1).succeeded().stderr.contains("W400"));
    check("mtllib a.mtl\nmtllib ./a.mtl".to_owned(), 1).failed(0, &["W400", "a.mtl", "all of a model's materials"]);
    check(format!("mtllib a.mtl\no {}", "n".repeat(1 << 20)), 3000).failed(1, &["E105", "MiB of memory"]);
}
