//! `enfilade pack`, and the cropping and erasing that it makes final.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};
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

#[test]
fn what_is_cropped_or_erased_can_be_walked_through_and_is_in_no_packed_file() {
    let product = house(json!({ "url": "house.ply" }));
    let through_the_wall = json!([{ "walkTo": [0.8, -1.2], "timeout": 3 }]);
    product.run(&["pack", "house.json", "-o", "site"]).succeeded();
    assert_eq!(outcomes(&product.walk("site", through_the_wall.clone(), &[])), ["timeout"]);
    let before = files(&product);
    product.write("site/files/main.3f2a9c1be47d8a60.js", "mine");

    let mut space = product.tree("house.json");
    space["baseLayer"]["splat"]["crop"] = json!({ "position": [-2, 1, 0], "scale": [8, 8, 12] });
    space["baseLayer"]["splat"]["erase"] = json!([{ "position": [0, 1.2, -1.2], "scale": [0.6, 2.2, 1] }]);
    product.write("house.json", space.to_string());
    product.run(&["pack", "house.json", "-o", "site"]).succeeded();
    let after = files(&product);
    assert!(after.intersection(&before).eq(["packed.txt"]) && after.contains("main.3f2a9c1be47d8a60.js"), "{after:?}");
    let captures = Vec::from_iter(after.iter().filter(|name| name.ends_with(".spz")));
    assert!(!captures.is_empty() && after.iter().any(|name| name.ends_with(".colliders")), "{after:?}");
    for name in captures {
        let is_gone =
            |at: Vec3| at.x > 2.01 || (at - Vec3::new(0.0, 1.2, -1.2)).abs().cmplt(Vec3::new(0.25, 1.0, 0.4)).all();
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
        files(&product).iter().any(|name| name.starts_with("gallery-") && name.ends_with(".spz")),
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
