//! Captures and cameras as other tools write them.

use enfilade_messages::splat::{Filter, Splat};
use glam::{DVec3, Vec3, Vec4};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::{Product, ply, read_picture};

/// A splat as `info` shows it.
#[derive(Debug, PartialEq, Deserialize)]
struct Shown {
    position: Vec3,
    scale: Vec3,
    rotation: Vec4,
    opacity: f32,
    color: Vec3,
}

fn splat_at(product: &Product, name: &str, index: u8) -> (Filter, Shown) {
    let mut info = product.json(&["info", name, &format!("--splat={index}")]);
    let filter = if info["antialiased"] == true { Filter::Antialiased } else { Filter::Classic };
    (filter, serde_json::from_value(info["splats"][0].take()).unwrap())
}

fn first_splat(name: &str, file: impl AsRef<[u8]>) -> (Filter, Shown) {
    let product = Product::new();
    product.write(name, file);
    splat_at(&product, name, 0)
}

#[test]
fn cloudcompares_scalar_fields_are_a_splats_properties() {
    let plain = ply::text("", &[vec![("f_dc_0", 1.0)]]);
    let rename = |file: String, stem: &str| file.replace(&format!("float {stem}"), &format!("float scalar_{stem}"));
    let prefixed = ["f_dc", "opacity", "scale", "rot"].into_iter().fold(plain.clone(), rename);
    assert_eq!(first_splat("a.ply", prefixed), first_splat("a.ply", plain));

    let mut bytes = ply::text("", &[vec![("f_dc_0", 255.0)]]);
    for (coefficient, channel) in [("f_dc_0", "red"), ("f_dc_1", "green"), ("f_dc_2", "blue")] {
        bytes = bytes.replace(&format!("float {coefficient}"), &format!("uchar {channel}"));
    }
    assert!(first_splat("a.ply", bytes).1.color.abs_diff_eq(Vec3::X, 1e-5));
}

#[test]
fn half_floats_are_read_by_either_name() {
    let bits = |value: f32| match value {
        0.0 => 0_u16,
        1.0 => 0x3c00,
        3.0 => 0x4200,
        _ => 0xc200,
    };
    for kind in ["half", "ushort"] {
        let properties = ply::ONE_SPLAT.map(|(name, _)| format!("property {kind} {name}\n")).concat();
        let mut file =
            format!("ply\nformat binary_little_endian 1.0\nelement vertex 1\n{properties}end_header\n").into_bytes();
        file.extend(ply::ONE_SPLAT.iter().flat_map(|&(_, value)| bits(value).to_le_bytes()));
        assert_eq!(first_splat("a.ply", file), first_splat("a.ply", ply::text("", &[vec![]])), "{kind}");
    }
}

#[test]
fn mip_splattings_filter_widens_a_splat_and_makes_it_as_much_fainter() {
    let row = vec![("scale_0", 0.3_f32.ln()), ("scale_1", 9.0), ("scale_2", 9.0), ("opacity", 0.0), ("filter_3D", 0.4)];
    let (filter, splat) = first_splat("a.ply", ply::text("", &[row]));
    assert!((splat.scale.x - 0.5).abs() < 1e-5 && (splat.opacity - 0.3).abs() < 1e-5, "{splat:?}");
    assert_eq!(filter, Filter::Antialiased);
}

/// A glTF file of one splat whose colour is 0.216, and the buffer that it names.
fn gltf(product: &Product, settings: Value, required: &[&str]) {
    let dc = Splat::dc_of(Vec3::splat(0.216)).x;
    product.write("a.bin", [0.0, 0.0, 0.0, 1.0, dc, dc, dc].map(f32::to_le_bytes).concat());
    let accessor = |offset: u8, shape| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 1, "type": shape });
    let attributes = json!({ "POSITION": 0, "_SCALE": 0, "_ROTATION": 1, "_SH_DEGREE_0_COEF_0": 2 });
    let document = json!({
        "extensionsRequired": required,
        "meshes": [{ "primitives": [{ "attributes": attributes, "extensions": { "KHR_gaussian_splatting": settings } }] }],
        "accessors": [accessor(0, "VEC3"), accessor(0, "VEC4"), accessor(16, "VEC3")],
        "bufferViews": [{ "byteLength": 28 }],
        "buffers": [{ "uri": "a.bin" }],
    });
    product.write("a.gltf", document.to_string());
}

#[test]
fn linear_colour_is_encoded() {
    let product = Product::new();
    for (space, expected) in [("lin_rec709_display", 0.502), ("srgb_rec709_display", 0.216)] {
        gltf(&product, json!({ "kernel": "ellipse", "colorSpace": space }), &["KHR_gaussian_splatting"]);
        let colour = splat_at(&product, "a.gltf", 0).1.color;
        assert!(colour.abs_diff_eq(Vec3::splat(expected), 0.001), "{colour} in {space}");
    }
}

#[test]
fn what_a_gltf_capture_needs_and_is_not_understood_is_named() {
    let product = Product::new();
    for (settings, required, name) in [
        (json!({}), &["ACME_wavelets"][..], "ACME_wavelets"),
        (json!({ "kernel": "triangle" }), &[], "triangle"),
        (json!({ "colorSpace": "pq_rec2020" }), &[], "pq_rec2020"),
    ] {
        gltf(&product, settings, required);
        product.run(&["info", "a.gltf"]).failed(1, &["E107", name]);
    }
}

#[test]
fn one_camera_gives_one_picture_in_each_tools_file() {
    let product = Product::new();
    product.write("house.ply", ply::splats(&House::random(0).splats(), DVec3::ZERO));
    // The camera looks along −X, and sees 90° from top to bottom.
    let rows = [[0.0, 0.0, 1.0, -1.0], [0.0, 1.0, 0.0, 1.5], [-1.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0]];
    let files = [
        json!({ "w": 160, "h": 120, "fl_x": 60, "frames": [{ "transform_matrix": rows, "rotation": 0.03 }] }),
        json!([{ "file_path": "a.jpg", "transform": rows[..3] }]),
        json!({
            "render_width": 160, "render_height": 120, "keyframes": [{ "fov": 50 }],
            "camera_path": [{ "camera_to_world": rows.as_flattened(), "fov": 90 }],
        }),
        json!([{
            "width": 160, "height": 120, "fx": 60, "fy": 60,
            "position": [-1, 1.5, 0], "rotation": [[0, 0, -1], [0, -1, 0], [-1, 0, 0]],
        }]),
    ];
    let pictures = files.map(|file| {
        product.write("cameras.txt", file.to_string());
        let flags = ["--path=cameras.txt", "-o", "frames", "--size=160x120", "--fov=90"];
        product.run(&[&["render", "house.ply"], &flags[..]].concat()).succeeded();
        read_picture(product.path("frames/00001.png"))
    });
    assert!(pictures[0].pixels.iter().all(|&pixel| pixel != [0; 3]), "the camera is indoors");
    for (index, picture) in pictures.iter().enumerate() {
        assert!(picture.psnr(&pictures[0]) > 45.0, "file {index}");
    }
}

#[test]
fn a_capture_is_marked_as_antialiased_by_a_flag_a_space_or_a_conversion() {
    let product = Product::new();
    let needle = [vec![("z", 1.0), ("scale_0", -9.0), ("scale_1", -1.0)]];
    product.write("plain.ply", ply::text("", &needle));
    product.write("marked.ply", ply::text("comment SplatRenderMode: mip\n", &needle));
    let space = json!({ "baseLayer": { "splat": { "url": "plain.ply", "antialiased": true } } });
    product.write("space.json", space.to_string());
    let draw = |target: &[&str]| {
        let flags = ["render", "--raw", "--eye=0,0,0", "--target=0,0,1", "--size=33x33", "-o", "a.png"];
        product.run(&[&flags, target].concat()).succeeded();
        read_picture(product.path("a.png")).pixels
    };
    let expected = draw(&["marked.ply"]);
    assert!(draw(&["plain.ply"]) != expected);
    assert!(draw(&["space.json"]) == expected, "the space's key is ignored");
    product.run(&["convert", "plain.ply", "converted.ply", "--antialiased"]).succeeded();
    for target in [&["plain.ply", "--antialiased"][..], &["converted.ply"]] {
        assert!(draw(target) == expected, "{target:?}");
    }
}

#[test]
fn a_datasets_cameras_are_moved_as_nerfstudio_moved_them() {
    let product = Product::new();
    let mut house = ply::splats(&House::random(0).splats(), DVec3::ZERO);
    product.write("elsewhere/plain/splat.ply", &house);
    let after_format = house.windows(7).position(|word| word == b"element").unwrap();
    house.splice(after_format..after_format, *b"comment Generated by Nerstudio 1.1.5\n");
    product.write("run/splat.ply", house);
    let moved = json!({ "transform": [[1, 0, 0, 2], [0, 1, 0, 0], [0, 0, 1, 0]], "scale": 0.5 });
    product.write("run/dataparser_transforms.json", moved.to_string());
    let rows = |x: f64, y: f64| json!([[0, 0, 1, x], [0, 1, 0, y], [-1, 0, 0, 0], [0, 0, 0, 1]]);
    let dataset = |x, y| json!({ "frames": [{ "file_path": "a.jpg", "transform_matrix": rows(x, y) }] }).to_string();
    product.write("data/transforms.json", dataset(-4.0, 3.0));
    product.write("elsewhere/moved.json", dataset(-1.0, 1.5));
    product.write("exported.json", json!([{ "file_path": "a.jpg", "transform": rows(-1.0, 1.5) }]).to_string());
    let draw = |capture: &str, path: &str| {
        product.run(&["render", capture, "--path", path, "-o", "frames", "--size=160x120"]).succeeded();
        read_picture(product.path("frames/00001.png"))
    };
    let dataset = draw("run/splat.ply", "data/transforms.json");
    let psnr = dataset.psnr(&draw("elsewhere/plain/splat.ply", "elsewhere/moved.json"));
    assert!(psnr > 45.0, "{psnr:.1} dB against a camera that was moved beforehand");
    let exported = draw("run/splat.ply", "exported.json");
    assert!(exported.pixels.iter().all(|&pixel| pixel != [0; 3]) && dataset.psnr(&exported) > 45.0);
}

#[test]
fn the_lists_of_an_openmvs_cloud_are_passed_over() {
    let properties = "property float32 x\nproperty float32 y\nproperty float32 z\nproperty list uint8 uint32 view_indices\n\
        property uint8 red\nproperty uint8 green\nproperty uint8 blue\nproperty list uint8 float32 view_weights";
    let header = |format: &str| format!("ply\nformat {format} 1.0\nelement vertex 2\n{properties}\nend_header\n");
    let row = |x: f32, views: u8| {
        let list = [vec![views], vec![7; 4 * usize::from(views)]].concat();
        [[x, 0.0, 0.0].map(f32::to_le_bytes).as_flattened(), &list, &[0, 255, 0], &list].concat()
    };
    let binary = [header("binary_little_endian").into_bytes(), row(1.0, 3), row(2.0, 0)].concat();
    let text = header("ascii") + "1 0 0 3 7 7 7 0 255 0 3 7 7 7\n2 0 0 0 0 255 0 0\n";
    let product = Product::new();
    for file in [&binary, text.as_bytes()] {
        product.write("dense.ply", file);
        let last = splat_at(&product, "dense.ply", 1).1;
        assert!(last.position == Vec3::X * 2.0 && last.color.abs_diff_eq(Vec3::Y, 1e-5), "{last:?}");
    }
    product.run(&["convert", "dense.ply", "b.splat"]).failed(0, &["W101", "view_indices"]);
    product.write("dense.ply", &binary[..binary.len() - 1]);
    product.run(&["info", "dense.ply"]).failed(1, &["E103"]);
}
