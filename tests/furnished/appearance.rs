//! How the binary draws the glTF and OBJ files that exporters write.

use image::GrayImage;
use serde_json::{Value, json};

use super::square::{self, BACKENDS, BACKGROUND, Gltf, draw, halves, is_near, quarters};
use super::{furnished, is_mostly, middle};
use crate::support::plan::room;
use crate::support::{Product, outcomes};

/// Clear glass reflects a little, so it is this far from the background at most.
const GLASS_TOLERANCE: u8 = 25;

fn striped() -> Product {
    let product = Product::new();
    square::write_stripes(&product);
    product
}

fn glass(transmission: Value) -> Gltf {
    Gltf::new(json!({
        "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0 },
        "extensions": { "KHR_materials_transmission": transmission },
    }))
}

#[test]
fn the_background_shows_through_glass() {
    for picture in glass(json!({ "transmissionFactor": 1 })).pictures(&Product::new()) {
        assert!(is_near(middle(&picture), BACKGROUND, GLASS_TOLERANCE), "{:?}", middle(&picture));
    }
}

#[test]
fn the_background_shows_only_where_a_map_of_transmission_is_red() {
    let gltf = glass(json!({ "transmissionFactor": 1, "transmissionTexture": { "index": 0 } }));
    for picture in gltf.with_texture("stripes.png").pictures(&striped()) {
        let [clear, solid] = halves(&picture);
        assert!(is_near(clear, BACKGROUND, GLASS_TOLERANCE) && solid == [solid[0]; 3], "{clear:?} and {solid:?}");
    }
}

/// A square with an instance at each of these positions, all of this size.
fn instanced(positions: &[[f32; 3]], size: f32) -> Gltf {
    let mut gltf = Gltf::new(json!({ "extensions": { "KHR_materials_unlit": {} } }));
    let translations = gltf.add_accessor(positions);
    let scales = gltf.add_accessor(&vec![[size; 3]; positions.len()]);
    let attributes = json!({ "TRANSLATION": translations, "SCALE": scales });
    gltf.document["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": { "attributes": attributes } });
    gltf
}

#[test]
fn each_instance_is_drawn() {
    for picture in instanced(&[[-0.25, 0.0, 0.0], [0.25, 0.0, 0.0]], 0.2).pictures(&Product::new()) {
        assert_eq!((halves(&picture), middle(&picture)), ([[255; 3]; 2], BACKGROUND));
    }
}

#[test]
fn each_instance_of_a_collider_is_solid() {
    let mut yard = room(json!([]));
    yard["baseLayer"]["colliders"].as_array_mut().unwrap().push(json!({ "type": "model", "url": "a.gltf" }));
    yard["baseLayer"]["spawnPoint"] = json!({ "position": [0, 0, 2] });
    let product = Product::with([("yard", yard)]);
    instanced(&[[-3.0, 1.0, 4.0], [3.0, 1.0, 4.0]], 2.0).write(&product, "a.gltf");
    for (x, outcome) in [(-3, "timeout"), (0, "arrived"), (3, "timeout")] {
        let steps = json!([{ "walkTo": [x, 2] }, { "walkTo": [x, 6], "timeout": 5 }]);
        assert_eq!(outcomes(&product.walk("yard.json", steps, &[])), ["arrived", outcome], "at x = {x}");
    }
}

#[test]
fn each_map_is_drawn_with_its_own_coordinates_and_transform() {
    let product = striped();
    let transformed = |transform: Value| json!({ "index": 0, "extensions": { "KHR_texture_transform": transform } });
    let mut wrong = Vec::new();
    // Each of these swaps the red and blue stripes.
    for map in [
        json!({ "index": 0, "texCoord": 1 }),
        transformed(json!({ "texCoord": 1 })),
        transformed(json!({ "offset": [0.5, 0] })),
    ] {
        let material = json!({
            "pbrMetallicRoughness": { "baseColorFactor": [0, 0, 0, 1], "baseColorTexture": { "index": 0 } },
            "emissiveFactor": [1, 1, 1],
            "emissiveTexture": map,
        });
        let mut gltf = Gltf::new(material).with_texture("stripes.png");
        gltf.set_attribute("TEXCOORD_1", &[[1.0, 1.0], [0.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
        for [left, right] in gltf.pictures(&product).iter().map(halves) {
            if !is_mostly(2, left) || !is_mostly(0, right) {
                wrong.push(format!("{map}: {left:?} and {right:?}"));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn an_extension_that_a_model_requires_and_is_not_understood_is_named() {
    let product = furnished(json!([{ "type": "model", "url": "a.gltf" }]));
    let mut gltf = Gltf::new(json!({}));
    gltf.document["extensionsRequired"] = json!(["ACME_wavelets"]);
    gltf.write(&product, "a.gltf");
    product.run(&["check", "hall.json"]).failed(1, &["E107", "ACME_wavelets"]);
}

#[test]
fn an_mtl_files_tiling_is_drawn() {
    let product = striped();
    square::write_obj(&product, "map_Kd -s 2 1 1 stripes.png");
    for backend in BACKENDS {
        square::assert_two_tiles(&draw(&product, "a.obj", backend));
    }
}

fn draw_material(product: &Product, lines: &str) -> [[u8; 3]; 4] {
    square::write_obj(product, lines);
    quarters(&draw(product, "a.obj", "cpu"))
}

#[test]
fn an_mtl_files_emission_is_drawn() {
    let [[glowing, ..], [black, ..]] = ["Kd 0 0 0\nKe 1 0 0", "Kd 0 0 0"].map(|it| draw_material(&Product::new(), it));
    assert_eq!(glowing, [255, black[1], black[2]]);
}

#[test]
fn each_form_of_an_mtl_file_is_drawn_as_its_plainest_form_is() {
    let product = Product::new();
    product.write_swatch("grey.png", [64; 3]);
    product.write_swatch("white.png", [255; 3]);
    let mut wrong = Vec::new();
    for (lines, plainest) in [
        ("Kd 0.5\nKa spectral a.rfl", "Kd 0.5 0.5 0.5"),
        ("d -halo 0.25", "d 0.25"),
        ("Tr 0.75", "d 0.25"),
        ("Tr 1.0\nTf 1 1 1\nillum 4", "d 1"),
        ("Tf 0.5 0.5 0.5\nillum 9", "d 0.5"),
        ("Kd 0 0 0\nmap_Kd white.png", "Kd 1 1 1"),
        ("Kd 1 0 0\nmap_Kd white.png", "Kd 1 0 0"),
        ("map_Kd white.png # wood\nmap_d grey.png", "d 0.25"),
        ("Kd 1 0 0\rd 0.5\r", "Kd 1 0 0\nd 0.5"),
    ] {
        let [[found, ..], [expected, ..]] = [lines, plainest].map(|lines| draw_material(&product, lines));
        if !is_near(found, expected, 2) {
            wrong.push(format!("{lines:?}: {found:?}, not {expected:?}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn maps_of_roughness_and_metalness_are_each_drawn_with_their_own_tiling() {
    let product = Product::new();
    GrayImage::from_fn(64, 1, |x, _| [if x < 32 { 51 } else { 255 }].into()).save(product.path("step.png")).unwrap();
    let found = draw_material(&product, "Kd 1 0 0\nmap_Pr step.png\nmap_Pm -s 2 1 1 step.png");
    assert!(!is_near(found[2], found[3], 10), "the map of metalness does nothing: {found:?}");
    for (column, (roughness, metalness)) in [(0.2, 0.2), (0.2, 1.0), (1.0, 0.2), (1.0, 1.0)].into_iter().enumerate() {
        let expected = draw_material(&product, &format!("Kd 1 0 0\nPr {roughness}\nPm {metalness}"))[column];
        assert!(is_near(found[column], expected, 2), "column {column} of {found:?} is not {expected:?}");
    }
}
