//! What is not a capture gets a code, its name and the cause, within a 1 GiB memory cap.

use std::io::Write;

use enfilade_messages::splat::Splat;
use flate2::Compression;
use flate2::write::GzEncoder;
use glam::{DVec3, Quat, Vec3};
use serde_json::json;

use crate::support::house::House;
use crate::support::{Product, Ran, events, ply, sample};

fn capped(product: &Product, args: &[&str]) -> Ran {
    let mut command = product.program("sh");
    Ran::of(command.args(["-c", "ulimit -v 1048576 && exec \"$@\"", "sh", &Product::binary()]).args(args))
}

#[track_caller]
fn check(name: &str, contents: impl AsRef<[u8]>, code: &str, cause: &str) {
    let product = Product::new();
    product.write(name, contents);
    product.write("script.json", "[]");
    let commands: [&[&str]; 6] = [
        &["info"],
        &["check"],
        &["init"],
        &["render", "-o", "out.png"],
        &["run", "--script", "script.json"],
        &["bench"],
    ];
    for command in commands {
        capped(&product, &[command, &[name]].concat()).failed(1, &[&format!("error[{code}]"), name, cause]);
    }
    capped(&product, &["convert", name, "out.ply"]).failed(1, &[code, name, cause]);
    assert!(!product.path("out.ply").exists() && !product.path("out.png").exists());
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn spz_header(version: u32, count: u32) -> Vec<u8> {
    [*b"NGSP", version.to_le_bytes(), count.to_le_bytes(), [0, 12, 0, 0]].concat()
}

/// Gzip members that expand to 2 GiB of zeros.
fn zeros() -> Vec<u8> {
    gzip(&vec![0; 16 << 20]).repeat(128)
}

#[test]
fn things_in_place_of_a_capture() {
    check("empty.ply", "", "E101", "empty");
    check("none.ply", ply::header(0), "E101", "no splats");
    check("page.spz", "\u{feff}\n<!DOCTYPE html><title>Sign in</title>", "E102", "web page");
    check("page.splat", format!("{:<64}", "<html>Not found</html>"), "E102", "web page");
    check(
        "lfs.splat",
        "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 3067646\n",
        "E102",
        "git lfs pull",
    );
    check(
        "noise.splat",
        Vec::from_iter(
            std::iter::repeat_with({
                let mut r = fastrand::Rng::with_seed(0);
                move || r.u8(..)
            })
            .take(6400),
        ),
        "E102",
        "known format",
    );
    check("scan.ply.gz", gzip(&ply::header(0)), "E102", "unpack it");
    check(
        "mesh.ply",
        "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nelement face 1\nproperty list uchar int v\nend_header\n0\n1 0\n",
        "E107",
        "mesh",
    );
}

#[test]
fn formats_that_need_converting_name_the_conversion() {
    check("meta.lcc", "{\"totalSplats\": 5}", "E107", "splat-transform");
    check("scene.rad", b"RAD0\x02\0\0\0{}", "E107", "splat-transform");
    check("tileset.json", r#"{"asset": {}, "geometricError": 9, "root": {}}"#, "E107", "3D Tiles");
    check("tree.usda", "#usda 1.0\n", "E107", "OpenUSD");
    check("tree.usdc", b"PXR-USDC\0\x08\0\0", "E107", "OpenUSD");
    check("future.spz", gzip(&spz_header(9, 1)), "E107", "version 9");
}

#[test]
fn counts_that_the_file_cannot_hold() {
    check("liar.ply", [ply::header(100_000_000), vec![0; 560]].concat(), "E103", "count");
    check("huge.ply", ply::header(u64::MAX), "E105", "limit is 250000000");
    check("liar.spz", gzip(&spz_header(3, 1_000_000)), "E103", "count");
    check("huge.spz", gzip(&spz_header(3, u32::MAX)), "E105", "limit");
    check("liar4.spz", [spz_header(4, 100_000_000), vec![0; 100]].concat(), "E106", "count");
    check(
        "liar-text.ply",
        "ply\nformat ascii 1.0\nelement vertex 90000000\nproperty float x\nend_header\n1\n",
        "E103",
        "90000000",
    );
}

#[test]
fn a_ply_header_past_its_limits_is_told_so() {
    let with = |lines: &str| format!("ply\nformat ascii 1.0\nelement vertex 1\n{lines}end_header\n");
    // Only the line break after `end_header` is past the limit.
    let padding = " ".repeat((1 << 20) - with("").len());
    check("long.ply", with(&format!("{padding}\n")), "E105", "1 MiB");
    check("wide.ply", with(&"property float x\n".repeat(1025)), "E105", "1024 properties");
}

#[test]
fn compression_bombs() {
    check("bomb.spz", [gzip(&spz_header(3, 100_000_000)), zeros()].concat(), "E106", "bomb");
    check("tail.spz", [gzip(&spz_header(3, 10)), zeros()].concat(), "E106", "bomb");

    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("scan.ply", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&[ply::header(3_000_000), vec![0; 168_000_000]].concat()).unwrap();
    check("bomb.zip", zip.finish().unwrap().into_inner(), "E106", "bomb");
}

#[test]
fn a_webp_that_claims_a_vast_size() {
    let product = Product::new();
    // A lossless header for 16384 by 16384 pixels.
    product.write("vast.webp", b"RIFF\x16\0\0\0WEBPVP8L\x0a\0\0\0\x2f\xff\xff\xff\x0f\0\0\0\0\0");
    let attribute = json!({ "files": ["vast.webp", "vast.webp"], "mins": 0, "maxs": 1 });
    let meta = json!({ "version": 2, "count": 200_000_000, "means": attribute, "scales": attribute, "quats": attribute, "sh0": attribute });
    product.write("meta.json", meta.to_string());
    capped(&product, &["info", "meta.json"]).failed(1, &["E106", "meta.json", "bomb"]);
}

#[test]
fn every_format_cut_short() {
    let product = Product::new();
    for name in [
        "camera.ply",
        "camera.compressed.ply",
        "camera.splat",
        "camera.level2.ksplat",
        "camera.v1.spz",
        "camera.v3.spz",
        "camera.v4.spz",
        "camera.v2.sog",
        "camera.glb",
    ] {
        let Some(path) = sample(&format!("all-formats/{name}")) else { return };
        let whole = std::fs::read(path).unwrap();
        for length in [3, 20, 101, whole.len() / 2 + 1, whole.len() - 1] {
            product.write(name, &whole[..length]);
            capped(&product, &["info", name]).failed(1, &["error[E10", name, "cut short"]);
        }
    }
}

#[test]
fn non_finite_splats_are_dropped_and_counted() {
    let product = Product::new();
    let mut splats = House::random(0).splats();
    let count = splats.len();
    splats[0].position.x = f32::NAN;
    splats[10].position.y = f32::INFINITY;
    splats[20].scale.z = f32::NAN;
    splats[30].dc.x = f32::NEG_INFINITY;
    splats[40].rotation = Quat::from_array([0.0; 4]);
    splats[50].opacity = f32::NAN;
    // An infinite logit and an infinite negative logarithm are only extremes.
    splats[60] = Splat { opacity: 1.0, scale: Vec3::ZERO, ..splats[60] };
    product.write("house.ply", ply::splats(&splats, DVec3::ZERO));
    let info = product.json(&["info", "house.ply"]);
    assert_eq!((&info["count"], &info["dropped"]), (&json!(count - 6), &json!(6)));
    assert_eq!(product.json(&["check", "house.ply"])["problems"][0]["code"], "W100");

    check("void.ply", ply::splats(&splats[..1], DVec3::ZERO), "E101", "finite");
}

#[test]
fn absurd_but_finite_captures_open_without_a_panic() {
    let product = Product::new();
    let mut random = fastrand::Rng::with_seed(3);
    for (spread, size, opacity) in
        [(0.0, 0.01, 0.9), (1e18, 1e15, 0.9), (1e-30, 0.0, 0.9), (3.0, 1e6, 0.9), (3.0, 0.01, 0.0), (1e5, 0.01, 0.9)]
    {
        let splat = |_| Splat {
            position: Vec3::new(random.f32(), random.f32(), random.f32()) * spread,
            scale: Vec3::splat(size),
            opacity,
            ..Splat::default()
        };
        product.write("odd.ply", ply::splats(&Vec::from_iter((0..700).map(splat)), DVec3::ZERO));
        let run = product.walk(
            "odd.ply",
            json!([{ "walk": 0.2 }, { "screenshot": "odd.png", "size": [32, 20] }]),
            &["--strict"],
        );
        assert_eq!(events(&run, "visitor:spawned").len(), 1, "{spread} {size}");
    }
}

#[test]
fn a_run_that_never_becomes_ready_still_prints_its_json() {
    let product = Product::new();
    product.write("cut.ply", ply::header(5));
    product.write("script.json", "[]");
    for (name, code) in [("cut.ply", "E103"), ("missing.ply", "E100")] {
        let run = product.run(&["run", name, "--script", "script.json", "--json"]).failed(1, &[code, name]).json();
        let error = events(&run, "space:error")[0];
        assert_eq!(
            (&error["code"], &error["willRetry"], &run["position"]),
            (&json!(code), &json!(false), &json!(null))
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_adapter_or_no_display_the_error_says_what_to_do() {
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    let render = |args: &[&str]| {
        let mut command = product.command(&[args, &["yard.json", "--size", "8x8"]].concat());
        Ran::of(command.env("VK_ICD_FILENAMES", "none.json").env("VK_DRIVER_FILES", "none.json"))
    };
    render(&["render", "-o", "out.png", "--backend", "gpu"]).failed(1, &["E500", "mesa-vulkan-drivers"]);
    render(&["render", "-o", "out.png"]).succeeded();
    assert_eq!(render(&["bench", "--json"]).json()["adapter"], "cpu");
    product.run(&["render", "yard.json", "-o", "out.png", "--adapter", "abacus"]).failed(1, &["E500", "abacus"]);
    product.run(&["yard.json"]).failed(1, &["E502", "DISPLAY"]);
    product.write("empty.spz", "");
    product.run(&["empty.spz"]).failed(1, &["E101", "empty.spz"]);
}

#[test]
fn a_gltf_that_shows_the_same_bytes_many_times() {
    let glb = |primitive: serde_json::Value, binary: &[u8]| {
        let document = json!({
            "scenes": [{ "nodes": Vec::from_iter(0..2000) }],
            "nodes": vec![json!({ "mesh": 0 }); 2000],
            "meshes": [{ "primitives": [primitive] }],
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": binary.len() / 16, "type": "VEC4" }],
            "bufferViews": [{ "buffer": 0, "byteLength": binary.len() }],
            "buffers": vec![json!({}); 400],
        });
        let chunk = |kind: &[u8], body: &[u8]| [&(body.len() as u32).to_le_bytes(), kind, body].concat();
        let chunks = [chunk(b"JSON", document.to_string().as_bytes()), chunk(b"BIN\0", binary)].concat();
        [b"glTF\x02\0\0\0".as_slice(), &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat()
    };
    let plain = json!({ "attributes": { "POSITION": 0, "_ROTATION": 0, "_SCALE": 0 } });
    check("plain.glb", glb(plain, &vec![0; 800_000]), "E106", "bomb");
    let compressed = json!({ "extensions": { "KHR_spz_gaussian_splats_compression": { "bufferView": 0 } } });
    check("spz.glb", glb(compressed, &gzip(&[spz_header(3, 0), vec![0; 15 << 20]].concat())), "E106", "bomb");
}
