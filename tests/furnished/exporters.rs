//! Models as Blender, Maya and gltf-transform write them.

use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::model::{Alpha, Model, Wrap};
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
    product.write(
        "a.mtl",
        "newmtl m\nKe 0 1 0\nmap_Kd -blendu off -o 0.5 -s 4 2 1 red tiles.png\nmap_Ke -s 2 1 red tiles.png\n",
    );
    product.write("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 1 1\nusemtl m\nf 1/1 2/1 3/1\n");
    let model = model(&product, "a.obj");
    let part = &model.parts()[0];
    assert!(part.material.colour_map.is_some());
    assert_eq!((part.mesh.vertices()[0].uv, part.material.emission), (Vec2::new(4.5, -1.0), Vec3::ONE));
    assert_eq!(part.material.emission_map_coordinates.at(&part.mesh.vertices()[0]), Vec2::new(2.0, 0.0));

    product.write("a.mtl", "newmtl m\nKe 0 1 0\n");
    assert_eq!(self::model(&product, "a.obj").parts()[0].material.emission, Vec3::Y);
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

#[test]
fn each_map_of_a_material_has_its_own_transform() {
    let product = Product::new();
    product.write_swatch("a.png", [200, 0, 0]);
    let map = |scale: f32| json!({ "index": 0, "extensions": { "KHR_texture_transform": { "scale": [scale, 1] } } });
    let material = json!({
        "pbrMetallicRoughness": { "baseColorTexture": map(2.0) },
        "normalTexture": map(8.0),
        "emissiveTexture": { "index": 0 },
    });
    write_triangle(&product, json!({ "mesh": 0 }), material);
    let mut document = product.tree("a.gltf");
    document["textures"] = json!([{ "source": 0 }]);
    document["images"] = json!([{ "uri": "a.png" }]);
    product.write("a.gltf", document.to_string());
    let material = model(&product, "a.gltf").parts()[0].material.clone();
    let found = [material.normal_map_coordinates, material.emission_map_coordinates]
        .map(|it| it.map_from_uv.transform_point2(Vec2::ONE));
    assert_eq!(found, [Vec2::new(4.0, 1.0), Vec2::new(0.5, 1.0)]);
}

#[test]
fn a_morph_target_has_its_default_weight() {
    let product = Product::new();
    write_triangle(&product, json!({ "mesh": 0 }), json!({}));
    let mut document = product.tree("a.gltf");
    document["meshes"][0]["weights"] = json!([0.5]);
    document["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": 0 }]);
    product.write("a.gltf", document.to_string());
    assert_eq!(model(&product, "a.gltf").bounds().max, DVec3::new(1.5, 1.5, 0.0));
}

#[test]
fn glass_is_only_where_its_map_has_it() {
    let product = Product::new();
    image::RgbImage::from_raw(2, 1, vec![0, 0, 0, 255, 0, 0]).unwrap().save(product.path("a.png")).unwrap();
    let glass = json!({
        "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0 },
        "extensions": { "KHR_materials_transmission": { "transmissionFactor": 1, "transmissionTexture": { "index": 0 } } },
    });
    write_triangle(&product, json!({ "mesh": 0 }), glass);
    let mut document = product.tree("a.gltf");
    document["textures"] = json!([{ "source": 0 }]);
    document["images"] = json!([{ "uri": "a.png" }]);
    product.write("a.gltf", document.to_string());
    let material = model(&product, "a.gltf").parts()[0].material.clone();
    assert_eq!((material.alpha, material.colour.w), (Alpha::Blend, 1.0));
    assert_eq!(material.colour_map.as_ref().unwrap().levels()[0].1, [[255; 4], [255, 255, 255, 20]]);
}

#[test]
fn an_mtl_file_is_read_in_each_form_that_exporters_and_its_specification_have() {
    let product = Product::new();
    product.write_swatch("grey.png", [64; 3]);
    product.write_swatch("white.png", [255; 3]);
    product.write_swatch("normals.png", [128, 128, 255]);
    product.write("other.mtl", "newmtl other\n");
    product.write("a.obj", "mtllib other.mtl a.mtl\nv 0 0 0\nv 1 0 0\nv 0 \\\r\n1 0\nusemtl m\nf 1 2 \\\n3\n");
    let read = |lines: &str| {
        product.write("a.mtl", format!("newmtl m\n{lines}\n"));
        model(&product, "a.obj").parts()[0].material.clone()
    };
    for (lines, colour) in [
        ("Kd 0.5\nKa spectral a.rfl", [0.5, 0.5, 0.5, 1.0]),
        ("d -halo 0.25", [1.0, 1.0, 1.0, 0.25]),
        ("Tr 0.75", [1.0, 1.0, 1.0, 0.25]),
        ("Tr 1.0\nTf 1 1 1\nillum 4", [1.0; 4]),
        ("Tf 0.5 0.5 0.5\nillum 9", [1.0, 1.0, 1.0, 0.5]),
        ("Kd 0 0 0\nmap_Kd white.png", [1.0; 4]),
        ("Kd 1 0 0\nmap_Kd white.png", [1.0, 0.0, 0.0, 1.0]),
    ] {
        assert_eq!(read(lines).colour.to_array(), colour, "{lines}");
    }
    let mapped = read("map_Kd white.png # wood\nmap_d grey.png\nmap_Pr grey.png\nmap_Bump -bm 1.0 normals.png");
    let texels = [&mapped.colour_map, &mapped.surface_map].map(|map| map.as_ref().unwrap().levels()[0].1[0]);
    assert_eq!((mapped.alpha, texels), (Alpha::Blend, [[255, 255, 255, 64], [0, 64, 255, 255]]));
    assert_eq!(mapped.normal_map.as_ref().unwrap().levels()[0].1[0], [128, 128, 255, 255]);
    assert_eq!(read("Kd 1 0 0\rd 0.5\r").colour.to_array(), [1.0, 0.0, 0.0, 0.5]);
}

#[test]
fn materials_that_combine_the_same_maps_share_the_result() {
    let product = Product::new();
    product.write_swatch("white.png", [255; 3]);
    product.write_swatch("grey.png", [64; 3]);
    let maps = "map_Kd white.png\nmap_d grey.png\nmap_Pr grey.png\n";
    product.write("a.mtl", format!("newmtl a\n{maps}newmtl b\n{maps}"));
    product.write("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\nusemtl b\nf 1 2 3\n");
    let model = model(&product, "a.obj");
    let [first, second] = [0, 1].map(|part| &model.parts()[part].material);
    assert!(first.colour_map == second.colour_map && first.surface_map == second.surface_map);
    assert!(first.colour_map != first.surface_map && first.surface_map.is_some());
}

#[test]
fn maps_of_roughness_and_metalness_each_keep_their_own_tiling() {
    let product = Product::new();
    image::GrayImage::from_raw(2, 1, vec![0, 255]).unwrap().save(product.path("step.png")).unwrap();
    product.write("a.mtl", "newmtl m\nmap_Pr step.png\nmap_Pm -s 2 1 1 step.png\n");
    product.write("a.obj", "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n");
    let model = model(&product, "a.obj");
    let (_, texels) = &model.parts()[0].material.surface_map.as_ref().unwrap().levels()[0];
    assert_eq!(
        Vec::from_iter(texels.iter().map(|texel| [texel[1], texel[2]])),
        [[0, 0], [0, 255], [255, 0], [255, 255]]
    );
}

#[test]
fn a_bump_map_of_heights_becomes_a_normal_map() {
    let product = Product::new();
    // The surface rises towards the right and towards the bottom of the picture.
    image::GrayImage::from_fn(64, 64, |x, y| [(2 * (x + y)) as u8].into()).save(product.path("ramp.png")).unwrap();
    product.write("a.mtl", "newmtl m\rbump ramp.png -bm 3\r");
    product.write("a.obj", "mtllib a.mtl\rv 0 0 0\rv 1 0 0\rv 0 1 0\rusemtl m\rf 1 2 3\r");
    let material = model(&product, "a.obj").parts()[0].material.clone();
    let normal = material.normal_map.as_ref().unwrap().levels()[0].1[32 * 64 + 32];
    assert_eq!((normal, material.normal_scale), ([127, 128, 255, 255], 3.0));
}

#[test]
fn a_map_may_use_a_second_set_of_coordinates() {
    let product = Product::new();
    product.write_swatch("a.png", [200, 0, 0]);
    let material = json!({
        "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } },
        "normalTexture": { "index": 0, "scale": 0.25 },
        "occlusionTexture": { "index": 1, "texCoord": 1, "strength": 0.5 },
        "emissiveTexture": { "index": 0, "texCoord": 1, "extensions": { "KHR_texture_transform": { "scale": [2, 2] } } },
    });
    write_triangle(&product, json!({ "mesh": 0 }), material);
    let mut document = product.tree("a.gltf");
    document["textures"] = json!([{ "source": 0 }, { "source": 0, "sampler": 0 }]);
    document["samplers"] = json!([{ "wrapS": 33071, "wrapT": 10497 }]);
    document["images"] = json!([{ "uri": "a.png" }]);
    document["accessors"][2] =
        json!({ "bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2" });
    document["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_1"] = json!(2);
    product.write("a.gltf", document.to_string());
    let model = model(&product, "a.gltf");
    let part = &model.parts()[0];
    assert!(part.material.occlusion_map.is_some() && part.material.occlusion_strength == 0.5);
    assert_eq!(part.material.occlusion_map_coordinates.wrap, Some([Wrap::Clamp, Wrap::Repeat]));
    assert!(part.material.emission_map.is_some() && part.material.normal_scale == 0.25);
    assert_eq!(part.material.emission_map_coordinates.at(&part.mesh.vertices()[0]), Vec2::new(-4.0, 0.0));
}

#[test]
fn a_model_that_blender_exported_with_its_lights_opens() {
    let product = furnished(json!([{ "type": "model", "url": "a.gltf" }]));
    write_triangle(&product, json!({ "mesh": 0, "extensions": { "KHR_lights_punctual": { "light": 0 } } }), json!({}));
    let mut document = product.tree("a.gltf");
    document["extensionsRequired"] = json!(["KHR_lights_punctual"]);
    product.write("a.gltf", document.to_string());
    product.run(&["check", "hall.json"]).failed(0, &["W400", "its lights"]);
}
