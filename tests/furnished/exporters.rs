//! Models as Blender, Maya and gltf-transform write them.

use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::model::{Alpha, Model};
use glam::{DVec3, Vec2, Vec3};
use serde_json::{Value, json};

use super::furnished;
use crate::support::{Product, outcomes};

fn model(product: &Product, name: &str) -> Arc<Model> {
    Library::default().model_at(product.path(name).to_str().unwrap()).unwrap()
}

#[test]
fn a_doorway_in_one_concave_face_stays_open() {
    let outline = [(-3, 0), (-1, 0), (-1, 2), (1, 2), (1, 0), (3, 0), (3, 3), (-3, 3)];
    let wall = String::from_iter(outline.map(|(x, y)| format!("v {x} {y} 2\n"))) + "f 1 2 3 4 5 6 7 8\n";
    let product = Product::new();
    product.write("wall.obj", wall);
    product.write_yard("yard.json", &[]);
    let mut yard = product.tree("yard.json");
    yard["baseLayer"]["colliders"].as_array_mut().unwrap().push(json!({ "type": "model", "url": "wall.obj" }));
    product.write("yard.json", yard.to_string());
    let steps = json!([{ "walkTo": [0, 4] }, { "walkTo": [2, 4] }, { "walkTo": [2, 0], "timeout": 4 }]);
    assert_eq!(outcomes(&product.walk("yard.json", steps, &[])), ["arrived", "arrived", "timeout"]);

    let wall = model(&product, "wall.obj");
    let mesh = &wall.parts()[0].mesh;
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| mesh.vertices()[corner as usize].position);
        (b - a).cross(c - a).z / 2.0
    };
    assert!(mesh.triangles().iter().all(|triangle| area(triangle) >= 0.0));
    assert_eq!(mesh.triangles().iter().map(area).sum::<f32>(), 14.0);
}

#[test]
fn an_mtl_files_tiling_and_emission_are_kept() {
    let product = Product::new();
    product.write_swatch("red tiles.png", [200, 0, 0]);
    product.write("a.mtl", "newmtl m\nKe 0 1 0\nmap_Kd -blendu off -o 0.5 -s 4 2 1 red tiles.png\n");
    product.write("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 1 1\nusemtl m\nf 1/1 2/1 3/1\n");
    let model = model(&product, "a.obj");
    let part = &model.parts()[0];
    assert!(part.material.colour_map.is_some());
    assert_eq!((part.mesh.vertices()[0].uv, part.material.emission), (Vec2::new(4.5, -1.0), Vec3::Y));
}

#[test]
fn an_fbx_files_opacity_emission_vertex_colours_and_tiling_are_kept() {
    let product = Product::new();
    product.write_swatch("a.png", [200, 0, 0]);
    product.write("a.fbx", include_str!("pane.fbx"));
    let model = model(&product, "a.fbx");
    let part = &model.parts()[0];
    assert_eq!((part.material.alpha, part.material.colour.w), (Alpha::Blend, 0.25));
    assert_eq!(part.material.emission, Vec3::Y * 2.0);
    let vertex = part.mesh.vertices()[0];
    assert_eq!((vertex.colour, vertex.uv), ([0, 255, 0, 255], Vec2::new(4.0, -3.0)));
}

/// Writes a glTF file of one triangle, a metre wide, with this `node` and `material`. Accessor 1 has two offsets.
fn write_triangle(product: &Product, node: Value, material: Value) {
    let numbers = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, -2.0, 0.0, 0.0, 3.0, 0.0, 0.0_f32];
    product.write("a.bin", numbers.map(f32::to_le_bytes).concat());
    let accessor = |offset: u8, count: u8| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": "VEC3" });
    let document = json!({
        "scenes": [{ "nodes": [0] }],
        "nodes": [node],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "materials": [material],
        "accessors": [accessor(0, 3), accessor(36, 2), { "componentType": 5126, "count": 20_001, "type": "VEC3" }],
        "bufferViews": [{ "byteLength": 60 }],
        "buffers": [{ "uri": "a.bin" }],
    });
    product.write("a.gltf", document.to_string());
}

#[test]
fn each_instance_is_placed_under_its_node() {
    let product = furnished(json!([{ "type": "model", "url": "a.gltf" }]));
    let node = |accessor: u8| {
        let instancing = json!({ "attributes": { "TRANSLATION": accessor } });
        json!({ "mesh": 0, "scale": [2, 2, 2], "extensions": { "EXT_mesh_gpu_instancing": instancing } })
    };
    write_triangle(&product, node(1), json!({}));
    let bounds = model(&product, "a.gltf").bounds();
    assert_eq!((bounds.min, bounds.max), (DVec3::X * -4.0, DVec3::new(8.0, 2.0, 0.0)));

    write_triangle(&product, node(2), json!({}));
    product.run(&["check", "hall.json"]).failed(1, &["E105", "20000 instances"]);
}

#[test]
fn glass_is_seen_through() {
    let product = Product::new();
    let glass = json!({
        "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0 },
        "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1 } },
    });
    write_triangle(&product, json!({ "mesh": 0 }), glass);
    let material = model(&product, "a.gltf").parts()[0].material.clone();
    assert!(material.alpha == Alpha::Blend && material.colour.w < 0.1, "{material:?}");
}
