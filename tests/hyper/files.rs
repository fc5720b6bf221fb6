//! Rust4D's scenes, and what a space file may say of W.

use serde_json::json;

use super::{assert_near, block, hall, point, point_of, solid};
use crate::support::plan::{north, room, route, seamless, south};
use crate::support::{Product, events, outcomes, read_picture, sample};

const SCENE: &str = r#"// A floor and a cube.
Scene(
    name: "Small",
    entities: [
        EntityTemplate(
            name: Some("floor"), tags: ["static"],
            transform: Transform4D(
                position: Vec4(x: 0.0, y: -2.0, z: 0.0, w: 0.0), scale: 1.0,
                rotation: (s: 1.0, b_xy: 0.0, b_xz: 0.0, b_xw: 0.0, b_yz: 0.0, b_yw: 0.0, b_zw: 0.0, p: 0.0),
            ),
            shape: ShapeTemplate(type: "Hyperplane", y: -2.0, size: 8.0, subdivisions: 4, cell_size: 3.0, thickness: 0.001),
            material: Material(base_color: (0.5, 0.5, 0.5, 1.0)),
        ),
        EntityTemplate(
            name: Some("cube"), tags: ["dynamic"],
            transform: Transform4D(
                position: Vec4(x: 1.0, y: 3.0, z: 0.0, w: 0.25), scale: 1.5,
                rotation: (s: 0.5, b_xy: -0.5, b_xz: 0.0, b_xw: 0.0, b_yz: 0.0, b_yw: 0.0, b_zw: -0.5, p: 0.5),
            ),
            shape: ShapeTemplate(type: "Cubinder", radius: 1.0, half_size: 0.5),
            material: Material(base_color: (1.0, 0.2, 0.2, 1.0)),
        ),
    ],
    player_spawn: Some((0.0, 0.0, 5.0, 0.5)),
)
"#;

#[test]
fn both_real_scenes_open_are_walked_and_are_seen() {
    let Some(folder) = sample("rust4d") else { return };
    for (name, count, dynamic, rest, stop) in [
        ("default", 2, "tesseract", [0.0, -1.0, 0.0, 0.0], 2.5),
        ("gallery", 10, "hypersphere", [-12.0, -0.75, 0.0, 0.0], 15.5),
    ] {
        let product = Product::new();
        let file = format!("{folder}/{name}.ron");
        assert_eq!(product.json(&["check", &file])["problems"], json!([]));
        let steps =
            json!([{ "wait": 2 }, { "screenshot": "seen.png", "size": [320, 180] }, { "walk": 1 }, { "moveW": -1 }]);
        let run = product.walk(&file, steps, &["--strict"]);
        assert_eq!(
            run["objects"].as_array().unwrap().iter().filter(|object| object["state"] == "ready").count(),
            count
        );
        assert_near(point_of(&run, dynamic), rest, 0.01);
        assert_near(point(&run), [0.0, -2.0, stop, -2.5], 1e-6);
        let colours = std::collections::BTreeSet::from_iter(read_picture(product.path("seen.png")).pixels);
        assert!(colours.len() > 200, "{name} has {} colours", colours.len());
    }
}

#[test]
fn a_scene_is_the_same_however_it_is_saved_or_imported() {
    let product = Product::with([("wrapped", json!({ "baseLayer": {}, "import": { "url": "clean.ron" } }))]);
    let utf16 = Vec::from_iter("\u{feff}".encode_utf16().chain(SCENE.encode_utf16()).flat_map(u16::to_le_bytes));
    product.write("clean.ron", SCENE);
    product.write("windows.RON", format!("\u{feff}{}", SCENE.replace('\n', "\r\n")));
    product.write("notepad.txt", utf16);
    product.write(
        "terse.ron",
        SCENE.replace("Some(\"cube\")", "\"cube\"").replace("EntityTemplate", "").replace("8.0", "8"),
    );
    for file in ["clean.ron", "windows.RON", "notepad.txt", "terse.ron", "wrapped.json"] {
        let run = product.walk(file, json!([{ "wait": 2 }]), &["--strict"]);
        assert_near(point(&run), [0.0, -2.0, 5.0, 0.5], 1e-9);
        assert_near(point_of(&run, "cube"), [1.0, -0.5, 0.0, 0.25], 0.01);
    }
}

#[test]
fn a_malformed_scene_names_its_line() {
    let product = Product::new();
    for (sound, broken, words) in [
        ("scale: 1.5,", "scale: 1.5", ["line 18", "comma"]),
        ("\"Cubinder\"", "\"Cubindre\"", ["line 20", "did you mean \"Cubinder\""]),
        ("radius: 1.0, ", "", ["line 20", "`radius` is missing"]),
        ("radius: 1.0", "radius: -1.0", ["line 20", "not -1"]),
        ("half_size: 0.5", "half_size: 0.5, segments: 4000000000", ["line 20", "from 3 to 416"]),
        ("y: 3.0", "y: NaN", ["line 17", "not NaN"]),
        ("s: 1.0", "s: 0.0", ["line 9", "no rotation"]),
        ("(1.0, 0.2,", "(255, 0.2,", ["line 21", "from 0 to 1"]),
        ("player_spawn", "gravity: Some(-2000.0), player_spawn", ["line 24", "-1000 to 1000"]),
        ("0.5)),\n)\n", "", ["line 24", "E"]),
    ] {
        product.write("broken.ron", SCENE.replace(sound, broken));
        product.run(&["check", "broken.ron"]).failed(1, &words);
    }
    product.write("odd.ron", SCENE.replace("\"cube\"", "\"floor\"").replace("player_spawn", "player_spwan"));
    let problems = product.json(&["check", "odd.ron"])["problems"].clone();
    assert_eq!([&problems[0]["path"], &problems[1]["path"]], ["player_spwan", "entities[1].name"]);
}

#[test]
fn a_3d_space_refuses_what_needs_a_w_and_a_4d_one_what_has_none() {
    let mut flat = hall(json!([block([0.0, 0.0, 0.0, 1.0], [1.0; 4])]), json!([]));
    flat["baseLayer"].as_object_mut().unwrap().remove("dimensions");
    let mut deep = hall(json!([{ "type": "model", "url": "a.glb" }, { "type": "ball", "bounce": 2 }]), json!([]));
    deep["baseLayer"]["gravity"] = json!([0, 1]);
    let product = Product::with([("flat", flat), ("deep", deep), ("room", room(json!([])))]);
    product
        .run(&["check", "flat.json"])
        .failed(1, &["colliders[0].type", "colliders[1].transform", "\"dimensions\": 4"]);
    product
        .run(&["check", "deep.json"])
        .failed(1, &["colliders[1].type", "colliders[2].bounce", "gravity: expected 3 numbers"]);
    assert_eq!(outcomes(&product.walk("room.json", json!([{ "moveW": 1 }, { "turnW": [9, 0] }]), &[])), ["refused"; 2]);
}

#[test]
fn a_seamless_door_joins_three_dimensions_to_four_and_a_solid_can_stand_in_either() {
    let mut flat = room([north([seamless("deep", "south")])]);
    let mut deep = hall(json!([]), json!([]));
    flat["customLayers"] =
        json!([{ "awaited": true, "objects": [solid("cube", "24-cell", [3.0, 1.0, 0.0, 0.0], json!([]))] }]);
    deep["baseLayer"]["connectors"] = json!([south([seamless("flat", "north")])]);
    let steps = json!([{ "walk": 3 }, { "moveW": 1 }, { "face": 180 }, { "walk": 2 }]);
    let run = Product::with([("flat", flat), ("deep", deep)]).walk("flat.json", steps, &["--strict"]);
    assert_near(point(&run["steps"][1]), [0.0, 0.0, -2.5, 2.5], 0.05);
    assert!(route(&run) == ["deep", "flat"] && run["position"].as_array().unwrap().len() == 3);
    assert!(run["objects"][0]["state"] == "ready" && events(&run, "object:problem").is_empty());
}
