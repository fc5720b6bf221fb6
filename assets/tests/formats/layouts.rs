//! Layouts built by hand from their specifications.

use std::io::Write;

use enfilade_messages::splat::SH_C0;
use glam::{DVec3, Quat, Vec3, vec3};
use serde_json::json;

use crate::{Folder, floats};

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 2e-3), "{found}, not {expected}");
}

/// One splat, with the twelve chunk properties of early files.
pub fn early_compressed_ply() -> Folder {
    let bounds = ["min_", "max_", "min_scale_", "max_scale_"]
        .map(|stem| ["x", "y", "z"].map(|axis| format!("property float {stem}{axis}\n")).concat());
    let words = ["position", "rotation", "scale", "color"].map(|name| format!("property uint packed_{name}\n"));
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement chunk 1\n{}element vertex 1\n{}end_header\n",
        bounds.concat(),
        words.concat()
    );
    let chunk = floats(&[1.0, 2.0, 3.0, 2.0, 4.0, 6.0, -2.0, -2.0, -2.0, 0.0, 0.0, 0.0]);
    let vertex =
        [0xffe0_07ff_u32, 1 << 30 | 511 << 20 | 511 << 10 | 511, 0x7ff, 0xff00_33cc].map(u32::to_le_bytes).concat();
    Folder::of("early.ply", [header.into_bytes(), chunk, vertex].concat())
}

#[test]
fn early_compressed_ply_has_plain_colours() {
    let splat = early_compressed_ply().decode().unwrap().splats[0];
    assert_near(splat.position, vec3(2.0, 2.0, 6.0));
    assert_near(splat.scale, vec3(-2.0, -2.0, 0.0).exp());
    assert_near(splat.colour(), vec3(1.0, 0.0, 0.2));
    assert!(splat.rotation.abs_diff_eq(Quat::from_xyzw(1.0, 0.0, 0.0, 0.0), 2e-3) && splat.opacity == 0.8);
}

/// Two splats with one band of harmonics, from a palette of two.
pub fn sog_version_one() -> Folder {
    let image = |pixels: &[[u8; 4]]| {
        let mut webp = Vec::new();
        image_webp::WebPEncoder::new(&mut webp)
            .encode(pixels.as_flattened(), pixels.len() as u32, 1, image_webp::ColorType::Rgba8)
            .unwrap();
        webp
    };
    let meta = json!({
        "means": { "shape": [2, 3], "mins": [-1, 0, 0], "maxs": [1, 2, 3], "files": ["low.webp", "high.webp"] },
        "scales": { "mins": [-3, -3, -3], "maxs": [0, 0, 1], "files": ["high.webp"] },
        "quats": { "files": ["quats.webp"] },
        "sh0": { "mins": [-1, -1, -1, 0], "maxs": [1, 1, 1, 20], "files": ["high.webp"] },
        "shN": { "mins": -0.5, "maxs": 0.5, "files": ["palette.webp", "labels.webp"] },
    });
    let mut palette = vec![[0; 4]; 192];
    palette[4] = [255, 0, 255, 255];
    Folder(vec![
        ("meta.json", meta.to_string().into()),
        ("low.webp", image(&[[0; 4], [255; 4]])),
        ("high.webp", image(&[[0; 4], [255; 4]])),
        ("quats.webp", image(&[[128, 128, 128, 252], [128, 128, 128, 255]])),
        ("palette.webp", image(&palette)),
        ("labels.webp", image(&[[0, 0, 0, 255], [1, 0, 0, 255]])),
    ])
}

#[test]
fn sog_version_one_has_ranges_in_place_of_codebooks() {
    let decoded = sog_version_one().decode().unwrap();
    let [first, second] = decoded.splats[..] else { panic!("there are two splats") };
    assert_near(first.position, vec3(1.0 - 1_f32.exp(), 0.0, 0.0));
    assert_near(second.position, vec3(1.0, 2.0, 3.0).exp() - 1.0);
    assert_near(second.scale, vec3(0.0, 0.0, 1.0).exp());
    assert_near(first.colour(), Vec3::splat(0.5 - SH_C0));
    assert_eq!((first.opacity, second.opacity, second.rotation.z.round()), (0.5, 1.0, 1.0));
    assert_eq!(decoded.harmonics[1], [Vec3::splat(-0.5), vec3(0.5, -0.5, 0.5), Vec3::splat(-0.5)]);
}

#[test]
fn a_sogs_images_may_be_png() {
    let mut folder = sog_version_one();
    for (_, bytes) in &mut folder.0[1..] {
        let picture = image::load_from_memory(&std::mem::take(bytes)).unwrap();
        picture.write_to(std::io::Cursor::new(bytes), image::ImageFormat::Png).unwrap();
    }
    assert_eq!(folder.decode().unwrap().splats, sog_version_one().decode().unwrap().splats);
}

#[test]
fn a_streamed_set_is_its_finest_level_and_its_environment() {
    let leaf = json!({ "lods": { "1": { "file": 0 }, "0": { "file": 1 } } });
    let index = json!({ "filenames": ["absent/meta.json", "meta.json"], "environment": "meta.json", "tree": { "children": [leaf, leaf] } });
    let mut set = sog_version_one();
    set.0.insert(0, ("lod-meta.json", index.to_string().into()));
    assert_eq!(set.decode().unwrap().splats.len(), 4);
}

/// A parent and its one child in Spark's tree, with a record that says +Z is up.
pub fn spz_tree() -> Vec<u8> {
    let head = [*b"NGSP", 2_u32.to_le_bytes(), 2_u32.to_le_bytes(), [0, 8, 0x82, 0]].concat();
    let positions = [[0; 9], [0, 1, 0, 0, 0xfe, 0xff, 0x80, 0, 0]].concat();
    let opacities = vec![255, 102];
    let rest = vec![128; 18];
    let tree = vec![1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0];
    let records = [7, 4, 0, 0xADBE_0003_u32, 4, 12].map(u32::to_le_bytes).concat();
    [head, positions, opacities, rest, tree, records].concat()
}

#[test]
fn an_spz_tree_gives_its_leaves_with_or_without_its_gzip_layer() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&spz_tree()).unwrap();
    for bytes in [gzip.finish().unwrap(), spz_tree()] {
        let decoded = Folder::of("tree.spz", bytes).decode().unwrap();
        assert_eq!((decoded.header.rows, decoded.header.hints.up), (1, DVec3::Z));
        assert_eq!((decoded.splats[0].position, decoded.splats[0].opacity), (vec3(1.0, -2.0, 0.5), 0.8));
    }
}

/// One interleaved splat with integer attributes, shown by two nodes.
pub fn gltf_with_two_nodes() -> Folder {
    let accessor = |offset: u32, component: u32, shape: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": component, "normalized": component != 5126, "count": 1, "type": shape });
    let attributes = json!({
        "POSITION": 0,
        "KHR_gaussian_splatting:SH_DEGREE_0_COEF_0": 0,
        "KHR_gaussian_splatting:ROTATION": 1,
        "KHR_gaussian_splatting:SCALE": 2,
        "KHR_gaussian_splatting:OPACITY": 3,
    });
    let quarter_turn = Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2);
    let document = json!({
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "rotation": quarter_turn, "children": [1] }, { "mesh": 0, "translation": [10, 0, 0], "scale": [2, 2, 2] }],
        "meshes": [{ "primitives": [{ "mode": 0, "attributes": attributes }] }],
        "accessors": [accessor(0, 5126, "VEC3"), accessor(12, 5120, "VEC4"), accessor(16, 5121, "VEC3"), accessor(20, 5123, "SCALAR")],
        "bufferViews": [{ "buffer": 0, "byteLength": 24, "byteStride": 24 }],
        "buffers": [{ "uri": "my%20splats.bin" }],
    });
    let buffer = [floats(&[1.0, 2.0, 3.0]), vec![0, 0x80, 0, 0, 51, 102, 255, 0, 0x33, 0x33, 0, 0]].concat();
    Folder(vec![("scene.gltf", document.to_string().into()), ("my splats.bin", buffer)])
}

#[test]
fn gltf_primitives_are_brought_into_the_frame_of_the_first() {
    let decoded = gltf_with_two_nodes().decode().unwrap();
    let [first, second] = decoded.splats[..] else { panic!("there are two splats") };
    assert_eq!(
        (first.position, first.scale, first.opacity, first.rotation.y),
        (vec3(1.0, 2.0, 3.0), vec3(0.2, 0.4, 1.0), 0.2, -1.0)
    );
    assert_near(second.position, vec3(12.0, 4.0, 6.0));
    assert_near(second.scale, 2.0 * first.scale);
    assert!(decoded.header.hints.up.abs_diff_eq(DVec3::Z, 1e-6));
}

#[test]
fn a_point_cloud_becomes_round_splats_whatever_its_colours_are_stored_as() {
    for (kind, white) in [("uchar", 255), ("ushort", 65535), ("float", 1)] {
        let colours = ["red", "green", "blue"].map(|name| format!("property {kind} {name}\r\n")).concat();
        let mut text = format!(
            "\u{feff}ply\r\nformat ascii 1.0\r\nelement camera 1\r\nproperty float f\r\nelement vertex 10000\r\n\
             property double x\r\nproperty double y\r\nproperty double z\r\n{colours}element face 0\r\nproperty list uchar int v\r\nend_header\r\n35\r\n\r\n"
        );
        text.extend((0..10_000).map(|index| {
            format!("{}\t{} 0  {white} 0 {white}\r\n", f64::from(index % 100) * 0.02, f64::from(index / 100) * 0.02)
        }));
        let splats = Folder::of("points.ply", text.trim_end()).decode().unwrap().splats;
        assert_near(splats[9999].position, vec3(1.98, 1.98, 0.0));
        assert_near(splats[0].colour(), vec3(1.0, 0.0, 1.0));
        assert!(
            splats[0].scale == Vec3::splat(splats[0].scale.x) && (0.009..0.015).contains(&splats[0].scale.x),
            "{}",
            splats[0].scale
        );
    }
}
