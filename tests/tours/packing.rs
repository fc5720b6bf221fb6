//! `enfilade pack`, and the cropping and erasing that it makes final.

use std::collections::BTreeSet;

use enfilade_assets::Library;
use enfilade_assets::collider::{Generated, bake};
use enfilade_messages::definition::Target;
use enfilade_messages::place::SolidBox;
use enfilade_messages::settings::Body;
use glam::{DVec3, Quat, Vec3};
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::server::Server;
use crate::support::{Product, decode, events, outcomes, ply, read_picture};

fn house(splat: Value) -> Product {
    let product = Product::with([(
        "house",
        json!({ "baseLayer": { "splat": splat, "spawnPoint": { "position": [-2, 0, -1.2] } } }),
    )]);
    product.write("house.ply", ply::splats(&House { spacing: 0.05, ..House::random(0) }.splats(), DVec3::ZERO));
    product
}

fn files(product: &Product) -> BTreeSet<String> {
    let entries = std::fs::read_dir(product.path("site/files")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// The `meta.json` of every level of every streamed set in the site.
fn members(product: &Product) -> Vec<String> {
    let mut members = Vec::new();
    for folder in files(product) {
        let index = format!("site/files/{folder}/lod-meta.json");
        if product.path(&index).exists() {
            let names: Vec<String> = serde_json::from_value(product.tree(&index)["filenames"].take()).unwrap();
            members.extend(names.iter().map(|name| format!("{folder}/{name}")));
        }
    }
    members
}

#[test]
fn what_is_cropped_or_erased_can_be_walked_through_and_is_in_no_packed_file() {
    check_cropping_and_erasing(&house(json!({ "url": "house.ply" })));
}

#[test]
fn a_streamed_set_is_cropped_and_erased_at_every_level() {
    let product = house(json!({ "url": "set/lod-meta.json" }));
    product.run(&["convert", "house.ply", "set/lod-meta.json"]).succeeded();
    check_cropping_and_erasing(&product);
}

fn check_cropping_and_erasing(product: &Product) {
    let through_the_wall = json!([{ "walkTo": [0.8, -1.2], "timeout": 3 }]);
    product.run(&["pack", "house.json", "-o", "site"]).succeeded();
    assert_eq!(outcomes(&product.walk("site", through_the_wall.clone(), &[])), ["timeout"]);
    let before = files(product);
    product.write("site/files/main.3f2a9c1be47d8a60.js", "mine");

    let mut space = product.tree("house.json");
    space["baseLayer"]["splat"]["crop"] = json!({ "position": [-2, 1, 0], "scale": [8, 8, 12] });
    space["baseLayer"]["splat"]["erase"] = json!([{ "position": [0, 1.2, -1.2], "scale": [0.6, 2.2, 1] }]);
    product.write("house.json", space.to_string());
    product.run(&["pack", "house.json", "-o", "site"]).succeeded();
    let after = files(product);
    assert!(after.intersection(&before).eq(["packed.txt"]) && after.contains("main.3f2a9c1be47d8a60.js"), "{after:?}");
    let captures = members(product);
    assert!(captures.len() > 1 && after.iter().any(|name| name.ends_with(".colliders")), "{after:?}");
    for name in captures {
        let is_gone =
            |at: Vec3| at.x > 2.03 || (at - Vec3::new(0.0, 1.2, -1.2)).abs().cmplt(Vec3::new(0.25, 1.0, 0.4)).all();
        let splats = decode(product.path(&format!("site/files/{name}")).to_str().unwrap()).1;
        assert!(splats.iter().count() > 1000 && !splats.iter().any(|(splat, _)| is_gone(splat.position)), "{name}");
    }
    let [source, packed] = ["house.json", "site"].map(|target| {
        assert_eq!(outcomes(&product.walk(target, through_the_wall.clone(), &[])), ["arrived"], "{target}");
        product.run(&["render", target, "-o", "view.png", "--size", "320x180", "--target=0,1,-1.2"]).succeeded();
        read_picture(product.path("view.png"))
    });
    assert!(source.psnr(&packed) > 35.0, "{}", source.psnr(&packed));
}

#[test]
fn a_packed_space_has_its_sources_colliders_and_door_plugs() {
    let product = house(json!({ "url": "house.ply" }));
    let door = |id: &str, z: f64| {
        let transform = json!({ "position": [0.03, 1, z], "rotation": [0, -90, 0], "scale": [0.8, 2, 0.4] });
        json!({ "id": id, "transform": transform, "connectorInfo": { "to": [] } })
    };
    let mut space = product.tree("house.json");
    space["baseLayer"]["connectors"] = json!([door("open", 0.0), door("shut", -1.3)]);
    product.write("house.json", space.to_string());
    product.run(&["pack", "house.json", "-o", "site"]).succeeded();
    let packed = format!("site/{}", product.tree("site/world.json")["layers"][0]["map"].as_str().unwrap());
    let library = Library::default();
    let [source, packed] = ["house.json", &packed].map(|name| {
        let space_def = library.space_def(&Target::new(product.path(name).to_string_lossy())).unwrap();
        library.load_capture(&space_def, &Body::default(), &|_, _| Ok(())).unwrap()
    });
    assert!(packed.splats.unwrap().piece_refs().count() > 0);
    assert!(matches!(source.door_plug_depths[..], [0.0, (0.01..)]), "{:?}", source.door_plug_depths);
    assert_eq!(packed.door_plug_depths, source.door_plug_depths);
    assert!(packed.generated.colliders.boxes == source.generated.colliders.boxes);
}

#[test]
fn many_boxes_are_baked_small_and_come_back_to_a_millimetre() {
    let mut random = fastrand::Rng::with_seed(0);
    let rotation = Quat::from_rotation_y(0.3);
    let column = |index: u32| {
        let half_size = Vec3::new(0.025, random.f32(), 0.025);
        let centre = Vec3::new(0.05 * (index % 100) as f32, half_size.y, 0.05 * (index / 100) as f32);
        SolidBox { centre: rotation * centre, half_size, rotation, is_fence: index.is_multiple_of(7) }
    };
    let mut generated = Generated::default();
    generated.colliders.boxes = (0..10_000).map(column).collect();
    let product = Product::new();
    product.write("a.colliders", bake(&generated, Vec::new()));
    assert!(product.read("a.colliders").len() < 30_000, "{}", product.read("a.colliders").len());
    let read = || Library::default().baked_colliders(&product.path("a.colliders").to_string_lossy());
    let back = read().unwrap().generated.colliders.boxes;
    assert_eq!(back.len(), 10_000);
    for (a, b) in generated.colliders.boxes.iter().zip(back) {
        assert!(a.centre.distance(b.centre) < 0.001 && a.half_size.distance(b.half_size) < 0.001);
        assert_eq!((a.rotation, a.is_fence), (b.rotation, b.is_fence));
    }

    let mut file: Value = serde_json::from_slice(&zstd::decode_all(&*product.read("a.colliders")).unwrap()).unwrap();
    file["table"]["sizes"][1].as_array_mut().unwrap().pop();
    product.write("a.colliders", zstd::encode_all(file.to_string().as_bytes(), 1).unwrap());
    assert!(read().is_err_and(|problem| problem.message.contains("not whole")));
}

#[test]
fn a_tiny_capture_is_one_file() {
    let product = house(json!({ "url": "house.ply" }));
    product.write("house.ply", ply::splats(&House { spacing: 0.15, ..House::random(0) }.splats(), DVec3::ZERO));
    product.run(&["pack", "house.json", "-o", "site"]).succeeded();
    assert!(members(&product).is_empty() && files(&product).iter().any(|name| name.ends_with(".sog")));
    assert_eq!(product.codes("site"), [""; 0]);
}

#[test]
fn packing_twice_gives_the_same_names_and_never_replaces_a_source() {
    let product = house(json!({ "url": "house.ply", "gain": [1.2, 1.2, 1.2] }));
    let pack = || product.run(&["pack", "house.json", "-o", "site"]).succeeded();
    let names = [(); 2].map(|()| (pack().stdout, files(&product)));
    assert_eq!(names[0], names[1]);
    product.run(&["pack", "site", "-o", "site"]).failed(1, &["world.json", "another folder"]);
    product.write("world.json", json!({ "layers": [{ "key": "house", "map": "house.json" }] }).to_string());
    product.run(&["pack", "house.json", "-o", "."]).failed(1, &["world.json", "another folder"]);
}

#[test]
fn the_packed_demo_has_all_of_its_objects_and_sounds_over_http() {
    let product = Product::new();
    product.run(&["pack", "demo", "-o", "site"]).succeeded();
    assert!(
        members(&product).iter().any(|name| name.starts_with("gallery.") && name.contains("/1_")),
        "a lighter level"
    );
    let server = Server::of(product.path("site"));
    let url = format!("{}/world.json", server.url);
    assert_eq!(product.codes(&url), [""; 0]);
    let mut tour: Vec<Value> = serde_json::from_str(include_str!("../../app/tours/demo.json")).unwrap();
    tour.retain(|step| step["screenshot"].is_null());
    let [packed, built_in] = [&*url, "demo"].map(|target| product.walk(target, json!(tour), &["--strict"]));
    assert_eq!(outcomes(&packed), outcomes(&built_in));
    assert!(events(&packed, "object:fallback").is_empty() && events(&packed, "object:problem").is_empty());
}
