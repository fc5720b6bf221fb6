//! Which files `pack` and `serve` hand out.

use std::path::Path;

use glam::DVec3;
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::plan::room;
use crate::support::server::Server;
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

/// A glTF file whose first buffer is to start with [`triangle_buffer`].
fn gltf_triangle(buffers: Value) -> Value {
    json!({
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "byteLength": 36 }],
        "buffers": buffers,
    })
}

fn triangle_buffer() -> Vec<u8> {
    [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat()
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
fn no_way_of_naming_a_file_outside_the_worlds_folder_publishes_it() {
    let product = yard_with(Value::Null);
    product.write("private/secret.mtl", "newmtl hunter2\n");
    product.write("private/secret.bin", [triangle_buffer(), b"hunter2".into()].concat());
    image::RgbImage::new(1, 1).save(product.path("private/secret.png")).unwrap();
    product.write("private/secret.png", [product.read("private/secret.png"), b"hunter2".into()].concat());
    product.write("tour/a.obj", SECRET.replace("# hunter2", "mtllib ../private/secret.mtl"));
    product.write("tour/a.bin", triangle_buffer());
    product.write("tour/buffer.gltf", gltf_triangle(json!([{ "uri": "../private/secret.bin" }])).to_string());
    let mut textured = gltf_triangle(json!([{ "uri": "a.bin" }]));
    textured["meshes"][0]["primitives"][0]["material"] = json!(0);
    textured["materials"] = json!([{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }]);
    textured["textures"] = json!([{ "source": 0 }]);
    textured["images"] = json!([{ "uri": "../private/secret.png" }]);
    product.write("tour/image.gltf", textured.to_string());

    let outside = "../private/secret.obj";
    let mut leaks = Vec::new();
    let mut unnamed = Vec::new();
    for (route, mut model, secret) in [
        ("path", json!({ "url": product.path("private/secret.obj") }), "secret.obj"),
        ("fallback", json!({ "url": "gone.obj", "fallbacks": [outside] }), "secret.obj"),
        ("collider", json!({ "url": outside, "optional": true }), "secret.obj"),
        ("mtllib", json!({ "url": "a.obj" }), "secret.mtl"),
        ("buffer", json!({ "url": "buffer.gltf" }), "secret.bin"),
        ("image", json!({ "url": "image.gltf" }), "secret.png"),
    ] {
        model["type"] = json!("model");
        let mut yard = room(json!([]));
        yard["customLayers"] = json!([{ "id": "things", "objects": [] }]);
        let list = if route == "collider" { "/baseLayer/colliders" } else { "/customLayers/0/objects" };
        yard.pointer_mut(list).unwrap().as_array_mut().unwrap().insert(0, model);
        product.write("tour/yard.json", yard.to_string());

        let packed = product.run(&["pack", "tour/yard.json", "-o", route]).succeeded();
        if has_secret(&product.path(route)) {
            leaks.push(format!("pack by {route}"));
        }
        if !packed.stderr.contains(secret) {
            unnamed.push(route);
        }

        let host = Host::start(&product, &["tour/yard.json"]);
        let space = served_space(&host);
        let model = &space.pointer(list).unwrap()[0];
        let urls = [&model["url"], &model["fallbacks"][0]];
        for path in urls.into_iter().filter(|url| url.is_string()).map(path_of) {
            let beside = format!("{}/private/{secret}", path.rsplitn(3, '/').last().unwrap());
            if [path, beside].iter().any(|path| http(host.address(), "GET", path, &[], "").text().contains("hunter2")) {
                leaks.push(format!("serve by {route}"));
            }
        }
    }
    assert_eq!(leaks, [""; 0]);
    assert_eq!(unnamed, [""; 0]);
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

#[test]
fn a_guest_gets_no_cropped_splat() {
    let mut yard = room(json!([]));
    yard["baseLayer"]["splat"] = json!({ "url": "scan.ply", "crop": { "position": [5, 0, 0] } });
    let product = Product::with([("yard", yard)]);
    product.write("scan.ply", ply::text("", &[vec![("x", 0.0)], vec![("x", 5.0)]]));
    let host = Host::start(&product, &["yard.json"]);
    let path = path_of(&served_space(&host)["baseLayer"]["splat"]["url"]);
    product.write("served.ply", http(host.address(), "GET", &path, &[], "").expect(200).body);
    let served = product.json(&["info", "served.ply"]);
    assert_eq!([&served["count"], &served["mean"]["position"][0]], [&json!(1), &json!(5.0)]);
}

#[test]
fn a_capture_that_is_replaced_on_disk_is_served_as_the_server_has_it() {
    let product = Product::with([("house", json!({ "baseLayer": { "splat": { "url": "house.ply" } } }))]);
    let [old, new] = [0, 1].map(|seed| ply::splats(&House::random(seed).splats(), DVec3::ZERO));
    product.write("house.ply", &old);
    let host = Host::start(&product, &["house.json"]);
    product.write("house.ply", new);
    let path = path_of(&served_space(&host)["baseLayer"]["splat"]["url"]);
    assert!(http(host.address(), "GET", &path, &[], "").expect(200).body == old);
}

#[test]
fn a_file_that_a_model_names_in_the_folder_above_is_as_hard_to_guess_as_the_model() {
    let product = yard_with(json!({ "type": "model", "url": "models/a.obj" }));
    product.write("tour/models/a.obj", SECRET.replace("# hunter2", "mtllib ../materials/a.mtl"));
    product.write("tour/materials/a.mtl", "newmtl hunter2\n");
    let guarded = Host::start(&product, &["tour/yard.json", "--invite", "invitation-for-tests"]);
    http(guarded.address(), "GET", "/world.json", &[], "").expect(401);
    http(guarded.address(), "GET", "/files/materials/a.mtl", &[], "").expect(404);
    guarded.stop();

    let host = Host::start(&product, &["tour/yard.json"]);
    let model = path_of(&served_space(&host)["customLayers"][0]["objects"][0]["url"]);
    let above = model.rsplitn(3, '/').last().unwrap();
    http(host.address(), "GET", &format!("{above}/materials/a.mtl"), &[], "").expect(200);
    http(host.address(), "GET", "/files/materials/a.mtl", &[], "").expect(404);
}

#[test]
fn a_text_file_is_not_published_as_a_models_materials_texture_or_buffer() {
    let triangle = gltf_triangle(json!([{ "uri": "a.bin" }, { "uri": "notes.txt" }]));
    for (name, model) in [
        ("a.obj", SECRET.replace("# hunter2", "mtllib notes.txt")),
        ("a.obj", format!("mtllib a.mtl\nusemtl m\n{}", SECRET.replace("hunter2", ""))),
        ("a.gltf", triangle.to_string()),
    ] {
        let product = yard_with(json!({ "type": "model", "url": name }));
        product.write(&format!("tour/{name}"), &model);
        product.write("tour/a.bin", triangle_buffer());
        product.write("tour/a.mtl", "newmtl m\nmap_Kd notes.txt\n");
        product.write("tour/notes.txt", "hunter2");
        product.run(&["pack", "tour/yard.json", "-o", "site"]).succeeded();
        assert!(!has_secret(&product.path("site")), "{model}");

        let host = Host::start(&product, &["tour/yard.json"]);
        let path = path_of(&served_space(&host)["customLayers"][0]["objects"][0]["url"]);
        http(host.address(), "GET", &path, &[], "").expect(200);
        http(host.address(), "GET", &path.replace(name, "notes.txt"), &[], "").expect(404);
    }
}

#[test]
fn an_error_of_the_api_does_not_quote_a_file_that_the_server_has_fetched() {
    let product = super::abbey();
    product.write("inside/a.json", r#"{ "baseLayer": { "colliders": "hunter2" } }"#);
    let inside = Server::of(product.path("inside"));
    let host = Host::start(&product, &["."]);
    let refusal = host.api("POST", "layers", json!({ "key": "a", "map": inside.at("a.json") })).expect(422).text();
    assert!(refusal.contains("a.json") && !refusal.contains("hunter2"), "{refusal}");
}

#[test]
fn a_text_file_is_not_published_as_anything_that_a_component_names() {
    let with = |component: Value| json!({ "components": [component] });
    for object in [
        with(json!({ "name": "sound", "url": "notes.txt" })),
        with(json!({ "name": "detail", "pictures": ["notes.txt"] })),
        with(json!({ "name": "soudn", "url": "notes.txt" })),
        with(json!({ "name": "detail", "url": "notes.txt" })),
        with(json!({ "name": "script", "url": "notes.txt" })),
        with(json!({ "name": "script", "source": "", "sounds": { "a": "notes.txt" } })),
        json!({ "type": "text", "text": "A", "fonts": ["notes.txt"] }),
    ] {
        let product = yard_with(object.clone());
        let mut yard = product.tree("tour/yard.json");
        yard["voices"] = json!([{ "id": "guide", "subtitles": { "en": "notes.txt" } }]);
        product.write("tour/yard.json", yard.to_string());
        product.write("tour/notes.txt", "hunter2");
        let packed = product.run(&["pack", "tour/yard.json", "-o", "site"]);
        assert!(!has_secret(&product.path("site")), "{object}");
        packed.failed(0, &["E109", "notes.txt"]);

        let host = Host::start(&product, &["tour/yard.json"]);
        let path = path_of(&served_space(&host)["voices"][0]["subtitles"]["en"]);
        http(host.address(), "GET", &path, &[], "").expect(404);
    }
}

#[test]
fn each_version_of_an_objects_file_must_be_fit_to_publish() {
    let product = yard_with(json!({ "type": "model", "url": "a.obj" }));
    let model = |version: &str| SECRET.replace("hunter2", version);
    product.write("tour/a.obj", model("1"));
    let host = Host::start(&product, &["tour/yard.json"]);
    let path = path_of(&served_space(&host)["customLayers"][0]["objects"][0]["url"]);
    let get = || http(host.address(), "GET", &path, &[], "");
    product.write("tour/a.obj", "hunter2");
    get().expect(404);
    product.write("tour/a.obj", model("two"));
    assert_eq!(get().expect(200).text(), model("two"));
    std::fs::remove_file(product.path("tour/a.obj")).unwrap();
    std::os::unix::fs::symlink("../private/secret.obj", product.path("tour/a.obj")).unwrap();
    get().expect(404);
}

#[test]
fn of_a_zip_only_its_capture_is_published() {
    let product = yard_with(json!({ "type": "splat", "url": "scan.zip" }));
    let mut yard = product.tree("tour/yard.json");
    for name in ["tour/scan.zip", "tour/other.zip"] {
        let mut zip = zip::ZipWriter::new(std::fs::File::create(product.path(name)).unwrap());
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        for (entry, contents) in [("notes.txt", "hunter2"), ("scan.ply", &ply::text("", &[vec![]]))] {
            zip.start_file(entry, stored).unwrap();
            std::io::Write::write_all(&mut zip, contents.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
    }
    yard["baseLayer"]["splat"] = json!({ "url": "other.zip" });
    product.write("tour/yard.json", yard.to_string());
    product.run(&["pack", "tour/yard.json", "-o", "site"]).succeeded();
    assert!(!has_secret(&product.path("site")) && product.codes("site").is_empty());

    let host = Host::start(&product, &["tour/yard.json"]);
    let space = served_space(&host);
    for url in [&space["baseLayer"]["splat"]["url"], &space["customLayers"][0]["objects"][0]["url"]] {
        let served = http(host.address(), "GET", &path_of(url), &[], "").expect(200);
        product.write("served.zip", &served.body);
        assert!(!served.text().contains("hunter2") && product.json(&["info", "served.zip"])["count"] == 1);
    }
}

#[test]
fn a_password_in_a_url_is_not_published() {
    let server = Server::of(std::path::PathBuf::new());
    for credentials in ["://ann:hunter2@", "://hunter2@"] {
        let product = yard_with(json!({ "type": "image", "url": server.at("a.png").replace("://", credentials) }));
        product.run(&["pack", "tour/yard.json", "-o", "site"]).failed(0, &["password", "a.png"]);
        assert!(!has_secret(&product.path("site")));
        let served = served_space(&Host::start(&product, &["tour/yard.json"]));
        assert_eq!(served["customLayers"][0]["objects"][0]["url"], server.at("a.png"));
    }
}

#[test]
fn a_signature_for_a_whole_folder_is_not_published() {
    let server = Server::of(std::path::PathBuf::new());
    let product = yard_with(json!({ "type": "image", "url": server.at("a.png") + "?sv=1&sr=c&sp=rwdl&sig=hunter2" }));
    product.run(&["pack", "tour/yard.json", "-o", "site"]).failed(0, &["signature", "a.png"]);
    assert!(!has_secret(&product.path("site")));
    let served = served_space(&Host::start(&product, &["tour/yard.json"]));
    assert_eq!(served["customLayers"][0]["objects"][0]["url"], server.at("a.png"));
}

#[test]
fn pack_warns_of_an_unknown_key_and_refuses_an_erasure_that_would_be_ignored() {
    let product = Product::new();
    product.write("house.ply", ply::splats(&House::random(0).splats()[..2000], DVec3::ZERO));
    let pack = |layer: Value| {
        product.write("house.json", json!({ "baseLayer": layer }).to_string());
        product.run(&["pack", "house.json", "-o", "site"])
    };
    let boxes = json!([{ "position": [0, 1, 0] }]);
    pack(json!({ "splat": { "url": "house.ply", "Erased": boxes } })).failed(1, &["E109", "baseLayer.splat.Erased"]);
    pack(json!({ "splat": { "url": "house.ply", "erase": [{ "scael": 3 }] } })).failed(1, &["E109", "erase[0].scael"]);
    pack(json!({ "splat": { "url": "house.ply", "cropBox": {} } })).failed(1, &["E109", "splat.cropBox"]);
    pack(json!({ "splat": { "url": "house.ply" }, "erased": boxes })).failed(1, &["E109", "baseLayer.erased"]);
    pack(json!({ "splat": { "url": "house.ply" }, "erase": boxes })).failed(1, &["E109", "baseLayer.erase"]);
    let layer = json!({ "key": "house", "map": "house.ply", "erase": boxes });
    product.write("world.json", json!({ "version": 1, "layers": [layer] }).to_string());
    product.run(&["pack", "world.json", "-o", "site"]).failed(1, &["E109", "layers[0].erase"]);
    product.run(&["serve", "world.json", "--listen", "127.0.0.1:0"]).failed(1, &["E109", "layers[0].erase"]);
    assert!(!product.path("site/world.json").exists());
    let warned = pack(json!({ "splat": { "url": "house.ply" }, "colliders": [], "phase": 2 })).succeeded();
    assert_eq!(warned.stderr.matches("W200").count(), 1, "{warned:?}");
}

#[test]
fn a_model_with_a_password_in_it_is_refused_by_name() {
    let product = yard_with(json!({ "type": "model", "url": "a.obj" }));
    product.write("tour/a.obj", format!("mtllib a.mtl\nusemtl m\n{}", SECRET.replace("hunter2", "")));
    product.write("tour/a.mtl", "newmtl m\nmap_Kd https://ann:hunter2@files.invalid/a.png\n");
    let packed = product.run(&["pack", "tour/yard.json", "-o", "site"]).failed(0, &["E109", "a.mtl", "password"]);
    assert!(!has_secret(&product.path("site")) && !packed.stderr.contains("hunter2"));

    let host = Host::start(&product, &["tour/yard.json"]);
    let path = path_of(&served_space(&host)["customLayers"][0]["objects"][0]["url"]);
    http(host.address(), "GET", &path.replace("a.obj", "a.mtl"), &[], "").expect(404);
}

#[test]
fn the_file_of_a_misspelt_component_is_refused_by_name() {
    let product = yard_with(json!({ "components": [{ "name": "soudn", "url": "bell.wav" }] }));
    product.write_tone("tour/bell.wav", 0.1);
    product.run(&["pack", "tour/yard.json", "-o", "site"]).failed(0, &["E109", "bell.wav", "does not exist"]);
}

#[test]
fn a_password_in_a_link_or_an_inline_script_is_not_published() {
    let url = "https://ann:hunter2@files.invalid/";
    let script = json!({ "name": "script", "source": format!("-- {url}"), "options": { "url": url } });
    let product = yard_with(json!({ "type": "shape", "components": [script, { "name": "link", "url": url }] }));
    product.run(&["pack", "tour/yard.json", "-o", "site"]).failed(0, &["E109", "yard.json", "passwords"]);
    assert!(!has_secret(&product.path("site")));
    let served = served_space(&Host::start(&product, &["tour/yard.json"]));
    assert_eq!(served["customLayers"][0]["objects"][0]["components"][1]["url"], "https://files.invalid/");
}

#[test]
fn a_models_materials_outside_the_worlds_folder_are_refused_by_name() {
    let product = yard_with(json!({ "type": "model", "url": "a.obj" }));
    product.write("tour/a.obj", SECRET.replace("# hunter2", "mtllib ../private/a.mtl"));
    product.write("private/a.mtl", "newmtl hunter2\n");
    let packed = product.run(&["pack", "tour/yard.json", "-o", "site"]);
    assert!(!has_secret(&product.path("site")));
    packed.failed(0, &["E109", "a.mtl", "--allow"]);
}

#[test]
fn a_guest_gets_neither_the_erased_splats_nor_the_url_of_a_capture_on_the_network() {
    let product = Product::new();
    let write_scan = |xs: &[f32]| {
        product.write("bucket/scan.ply", ply::text("", &Vec::from_iter(xs.iter().map(|&x| vec![("x", x)]))));
    };
    let bucket = Server::of(product.path("bucket"));
    let scan = bucket.at("scan.ply?sig=hunter2");
    let mut yard = room(json!([]));
    yard["baseLayer"]["splat"] = json!({ "url": scan, "erase": [{ "position": [5, 0, 0] }] });
    product.write("yard.json", yard.to_string());
    product.write("bucket/yard.json", yard.to_string());
    for map in ["yard.json".to_owned(), bucket.at("yard.json?sig=hunter2")] {
        write_scan(&[0.0, 5.0]);
        product.write("world.json", json!({ "layers": [{ "key": "yard", "map": map }] }).to_string());
        let host = Host::start(&product, &["world.json"]);
        assert!(!http(host.address(), "GET", "/world.json", &[], "").text().contains("hunter2"), "{map}");
        let space = served_space(&host);
        assert!(!space.to_string().contains("hunter2"), "{space}");

        // The capture is replaced, and another command brings the download cache up to date.
        write_scan(&[0.0, 1.0, 2.0, 5.0]);
        assert_eq!(product.json(&["info", &scan])["count"], 4);
        let path = path_of(&space["baseLayer"]["splat"]["url"]);
        product.write("served.ply", http(host.address(), "GET", &path, &[], "").expect(200).body);
        assert_eq!(product.json(&["info", "served.ply"])["count"], 1, "{map}");
        host.stop();
    }
}

#[test]
fn a_server_starts_with_a_damaged_map_and_a_damaged_capture() {
    let mut crypt = room(json!([]));
    crypt["baseLayer"]["splat"] = json!({ "url": "cut.ply" });
    let layers = ["yard.json", "crypt.json", "cut.json", "cut.ply"]
        .map(|map| json!({ "key": map.replace('.', "-"), "map": map }));
    let product = Product::with([("yard", room(json!([]))), ("crypt", crypt), ("world", json!({ "layers": layers }))]);
    product.write("cut.json", "{");
    product.write("cut.ply", "ply\nformat ascii 1.0\n");
    let host = Host::start(&product, &["."]);
    assert_eq!(Guest::join(&product, &host.url, "Ann", &[]).last["space"], "yard-json");
}
