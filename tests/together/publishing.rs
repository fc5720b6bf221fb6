//! Which files `pack` and `serve` hand out.

use std::path::Path;

use glam::DVec3;
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::plan::room;
use crate::support::shared::{Guest, Host, http};
use crate::support::{Product, decode, ply};

const SECRET: &str = "v 5 0 5\nv 6 0 5\nv 6 1 6\nf 1 2 3\n# hunter2\n";

fn has_secret(folder: &Path) -> bool {
    let mut paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let holds_it = |file: &Path| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("hunter2");
    paths.any(|path| if path.is_dir() { has_secret(&path) } else { holds_it(&path) })
}

/// The first layer's space file, as it is served.
fn served_space(host: &Host) -> Value {
    let world = http(host.address(), "GET", "/world.json", &[], "").json();
    http(host.address(), "GET", &format!("/{}", world["layers"][0]["map"].as_str().unwrap()), &[], "").json()
}

/// The path on the server of a URL in a served space file.
fn path_of(url: &Value) -> String {
    url.as_str().unwrap().replace("..", "/files")
}

fn yard_with(object: Value) -> Product {
    let mut yard = room(json!([]));
    yard["customLayers"] = json!([{ "id": "things", "objects": [object] }]);
    let product = Product::with([("tour/yard", yard)]);
    product.write("private/secret.obj", SECRET);
    product
}

#[test]
fn a_file_outside_the_worlds_folder_is_published_only_if_that_is_allowed() {
    for url in ["../private/secret.obj", "link.obj"] {
        let product = yard_with(json!({ "type": "model", "url": url }));
        std::os::unix::fs::symlink("../private/secret.obj", product.path("tour/link.obj")).unwrap();
        for (flags, is_published) in [(&[][..], false), (&["--allow=private"], true)] {
            let packed = product.run(&[&["pack", "tour/yard.json", "-o", "site"], flags].concat()).succeeded();
            assert_eq!(has_secret(&product.path("site")), is_published);
            assert_eq!(packed.stderr.contains(url) && packed.stderr.contains("--allow"), !is_published);

            let host = Host::start(&product, &[&["tour/yard.json"], flags].concat());
            let model = path_of(&served_space(&host)["customLayers"][0]["objects"][0]["url"]);
            http(host.address(), "GET", &model, &[], "").expect(if is_published { 200 } else { 404 });
            assert!(is_published || String::from_utf8_lossy(&product.read("server.log")).contains("--allow"));
        }
    }
}

#[test]
fn a_file_that_does_not_load_or_is_never_used_is_not_packed() {
    for object in [
        json!({ "type": "image", "url": "notes.txt" }),
        json!({ "type": "model", "url": "fine.obj", "fallbacks": ["notes.txt"] }),
        json!({ "type": "model", "url": "prying.obj" }),
    ] {
        let product = yard_with(object);
        product.write("tour/notes.txt", "hunter2");
        product.write("tour/fine.obj", SECRET.replace("hunter2", ""));
        product.write("tour/prying.obj", SECRET.replace("# hunter2", "mtllib ../private/secret.obj"));
        product.run(&["pack", "tour/yard.json", "-o", "site"]).succeeded();
        assert!(!has_secret(&product.path("site")));
    }
}

#[test]
fn a_text_file_is_not_served_as_a_corridors_sound() {
    let product = super::abbey();
    product.write("notes.txt", "hunter2");
    let host = Host::start(&product, &["."]);
    let key = host.get("corridors")[0]["key"].take();
    host.api("PATCH", &format!("corridors/{}", key.as_str().unwrap()), json!({ "sound": "notes.txt" })).expect(200);
    let sound = http(host.address(), "GET", "/world.json", &[], "").json()["corridors"][0]["sound"].take();
    http(host.address(), "GET", &format!("/{}", sound.as_str().unwrap()), &[], "").expect(404);
}

#[test]
fn a_guest_gets_no_erased_splat_and_walks_where_they_were() {
    let erased = json!({ "position": [0, 1.2, -1.2], "scale": [0.6, 2.2, 1] });
    let splat = json!({ "url": "house.ply", "erase": [erased] });
    let product = Product::with([(
        "house",
        json!({ "baseLayer": { "splat": splat, "spawnPoint": { "position": [-2, 0, -1.2] } } }),
    )]);
    let splats = House { spacing: 0.05, ..House::random(0) }.splats();
    product.write("house.ply", ply::splats(&splats, DVec3::ZERO));
    let host = Host::start(&product, &["house.json"]);

    let path = path_of(&served_space(&host)["baseLayer"]["splat"]["url"]);
    product.write("served.ply", http(host.address(), "GET", &path, &[], "").expect(200).body);
    let served = decode(product.path("served.ply").to_str().unwrap()).1;
    let is_kept = |at: glam::Vec3| (at - glam::vec3(0.0, 1.2, -1.2)).abs().cmpgt(glam::vec3(0.3, 1.1, 0.5)).any();
    let kept = splats.iter().filter(|splat| is_kept(splat.position)).count();
    assert!(kept < splats.len() && served.splats().len() == kept, "{} of {kept}", served.splats().len());
    let map = http(host.address(), "GET", "/world.json", &[], "").json()["layers"][0]["map"].take();
    let original = format!("/{}", map.as_str().unwrap().replace("house.json", "house.ply"));
    http(host.address(), "GET", &original, &[], "").expect(404);

    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    assert_eq!(ann.step(json!({ "walkTo": [0.8, -1.2], "timeout": 3 }))["outcome"], "arrived");
}
