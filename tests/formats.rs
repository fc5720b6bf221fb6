//! Real files of every format, against the values that their makers' readers give.

use std::io::Write;
use std::path::Path;

use enfilade_messages::splat::{Filter, SH_C0};
use glam::{DVec3, DVec4};
use serde_json::Value;
use zip::write::SimpleFileOptions;

use crate::support::house::House;
use crate::support::{Product, Ran, decode, ply, sample, vector};

/// Each sample's name and path, and its expected values. A streamed set is its finest level, and each other level that
/// is one file is listed too.
fn expected() -> Option<Vec<(String, Value)>> {
    let index: Value = serde_json::from_slice(&std::fs::read(sample("expected.json")?).unwrap()).unwrap();
    let mut files = Vec::new();
    for (name, values) in index["files"].as_object().unwrap() {
        let path = sample(name)?;
        let levels = values["levels"].as_array().map_or(&[][..], Vec::as_slice);
        for level in levels.iter().skip(1).filter(|level| level["files"].as_array().unwrap().len() == 1) {
            files.push((
                Path::new(&path).with_file_name(level["files"][0].as_str().unwrap()).display().to_string(),
                level.clone(),
            ));
        }
        files.push((path, levels.first().unwrap_or(values).clone()));
    }
    Some(files)
}

#[track_caller]
fn assert_near(what: &str, found: DVec3, expected: DVec3, tolerance: DVec3) {
    assert!((found - expected).abs().cmple(tolerance).all(), "{what}: {found}, not {expected}");
}

#[test]
fn info_gives_every_sample_its_values() {
    let Some(files) = expected() else { return };
    let product = Product::new();
    assert!(files.len() >= 39);
    let close = DVec3::splat(1e-5);
    let colour = |dc: &Value| 0.5 + f64::from(SH_C0) * vector(dc);
    for (path, expected) in &files {
        let samples = expected["samples"].as_array().unwrap();
        let picks: Vec<String> = samples.iter().map(|splat| format!("--splat={}", splat["index"])).collect();
        let info = product.json(&Vec::from_iter(["info", path].into_iter().chain(picks.iter().map(String::as_str))));
        assert_eq!(
            (&info["count"], &info["shDegree"], &info["dropped"]),
            (&expected["count"], &expected["sh_degree"], &0.into()),
            "{path}"
        );

        let position = |found: &Value, wanted: &Value| {
            assert_near(path, vector(found), vector(wanted), 1e-6 * vector(wanted).abs().max(DVec3::ONE))
        };
        let scale =
            |found: &Value, wanted: &Value| assert_near(path, vector(found), vector(wanted), 1e-5 * vector(wanted));
        let opacity = |found: &Value, wanted: &Value| {
            assert!((found.as_f64().unwrap() - wanted.as_f64().unwrap()).abs() < 1e-5, "{path}");
        };
        position(&info["bounds"]["min"], &expected["bbox_min"]);
        position(&info["bounds"]["max"], &expected["bbox_max"]);
        position(&info["mean"]["position"], &expected["mean_centre"]);
        scale(&info["mean"]["scale"], &expected["mean_scale"]);
        opacity(&info["mean"]["opacity"], &expected["mean_opacity"]);
        assert_near(path, vector(&info["mean"]["color"]), vector(&expected["mean_colour"]), close);
        for (found, wanted) in info["splats"].as_array().unwrap().iter().zip(samples) {
            position(&found["position"], &wanted["centre"]);
            scale(&found["scale"], &wanted["scale"]);
            opacity(&found["opacity"], &wanted["opacity"]);
            assert_near(path, vector(&found["color"]), colour(&wanted["dc"]), close);
            let [found, wanted] = [&found["rotation"], &wanted["rotation_wxyz"]]
                .map(|q| serde_json::from_value::<DVec4>(q.clone()).unwrap());
            // Two rules for decoding a `.splat`'s rotation are in use.
            let tolerance = if path.ends_with(".splat") { 0.01 } else { 1e-4 };
            assert!(found.abs_diff_eq(wanted * found.dot(wanted).signum(), tolerance), "{path}: {found}, not {wanted}");
        }
    }
}

#[test]
fn every_sample_has_its_harmonics_and_its_filter() {
    for (path, expected) in expected().unwrap_or_default() {
        let (header, splats) = decode(&path);
        let harmonics = Vec::from_iter(splats.iter().map(|(_, sh)| sh));
        assert_eq!(header.filter == Filter::Antialiased, expected["model"] == "antialiased", "{path}");

        let values = || harmonics.iter().copied().flatten().flat_map(|rgb| rgb.to_array());
        let mean = values().map(|value| f64::from(value.abs())).sum::<f64>() / values().count().max(1) as f64;
        assert!((mean - expected["mean_abs_sh"].as_f64().unwrap()).abs() < 1e-5, "{path}: {mean}");
        for splat in expected["samples"].as_array().unwrap() {
            let found = &harmonics[splat["index"].as_u64().unwrap() as usize];
            let wanted = splat["sh"].as_array().unwrap();
            assert_eq!(found.len(), wanted.len(), "{path}");
            for (found, wanted) in found.iter().zip(wanted) {
                assert_near(&path, found.as_dvec3(), vector(wanted), DVec3::splat(1e-5));
            }
        }
    }
}

#[test]
fn formats_are_told_by_content_not_by_name() {
    let product = Product::new();
    for name in [
        "camera.ply",
        "camera.compressed.ply",
        "camera.splat",
        "camera.level1.ksplat",
        "camera.v2.spz",
        "camera.v4.spz",
        "camera.v3.sog",
        "camera.glb",
    ] {
        let Some(path) = sample(&format!("all-formats/{name}")) else { return };
        for disguise in ["download", "scan.ply", "scan.splat", "scan.json"] {
            product.write(disguise, std::fs::read(&path).unwrap());
            assert_eq!(product.json(&["info", disguise]), product.json(&["info", &path]), "{name} as {disguise}");
        }
    }
}

#[test]
fn the_older_gltf_draft_opens() {
    let Some(path) = sample("tiny/khr-component-types.glb") else { return };
    assert_eq!(Product::new().json(&["info", &path])["count"], 15);
}

fn zip_of(entries: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, contents) in entries {
        zip.start_file(name.as_str(), SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_large_entry_of_a_zip_opens_where_no_temporary_file_can_be_made() {
    // The noise after the splats keeps the entry from looking like a compression bomb.
    let mut noise = vec![0; 5 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let mut house = [ply::splats(&House::random(0).splats()[..500], DVec3::ZERO), noise].concat();
    house.resize(65 << 20, 0);
    let product = Product::new();
    product.write("large.zip", zip_of(&[("house.ply".to_owned(), house)]));
    let mut info = product.command(&["info", "large.zip", "--json"]);
    assert_eq!(Ran::of(info.env("TMPDIR", product.path("absent"))).succeeded().json()["count"], 500);
}

#[test]
fn a_zip_of_one_capture_opens_and_one_of_two_says_so() {
    let product = Product::new();
    let house = ply::splats(&House::random(0).splats()[..500], DVec3::ZERO);
    product.write("house.ply", &house);
    let mut entries = Vec::from(
        [
            ("Scan été/house.ply", house.clone()),
            ("__MACOSX/Scan été/._house.ply", vec![0; 9]),
            ("README.txt", vec![b'a']),
        ]
        .map(|(name, bytes)| (name.to_owned(), bytes)),
    );
    product.write("one.zip", zip_of(&entries));
    assert_eq!(product.json(&["info", "one.zip"]), product.json(&["info", "house.ply"]));

    entries.push(("attic.ply".to_owned(), house));
    product.write("two.zip", zip_of(&entries));
    product.run(&["info", "two.zip"]).failed(1, &["two.zip", "several captures", "attic.ply"]);
}

#[test]
fn a_sog_opens_as_a_folder_and_from_inside_a_zip() {
    let Some(loose) = sample("all-formats/camera-loose-v3") else { return };
    let Some(bundled) = sample("all-formats/camera.v3.sog") else { return };
    let product = Product::new();
    let entry = |file: std::fs::DirEntry| {
        (format!("export/{}", file.file_name().display()), std::fs::read(file.path()).unwrap())
    };
    product.write("loose.zip", zip_of(&Vec::from_iter(std::fs::read_dir(&loose).unwrap().flatten().map(entry))));
    product.write("bundled.zip", zip_of(&[("camera.sog".to_owned(), std::fs::read(&bundled).unwrap())]));
    assert_eq!(product.json(&["info", "loose.zip"]), product.json(&["info", &loose]));
    assert_eq!(product.json(&["info", "bundled.zip"]), product.json(&["info", &bundled]));
}

#[test]
fn survey_coordinates_keep_their_precision_through_convert() {
    let product = Product::new();
    let splats = &House::random(0).splats()[..500];
    let offset = DVec3::new(512_345.678, 5_412_345.678, 312.5);
    product.write("site.ply", ply::splats(splats, offset));
    product.run(&["convert", "site.ply", "copy.ply"]).succeeded();
    let found = vector(&product.json(&["info", "copy.ply", "--splat", "321"])["splats"][0]["position"]);
    assert_near("position", found, offset + splats[321].position.as_dvec3(), DVec3::splat(1e-5));

    product.write("site.spz", "kept");
    product.run(&["convert", "site.ply", "site.spz"]).failed(1, &["E105", "site.spz", "write .ply"]);
    assert_eq!(product.read("site.spz"), b"kept");
}

#[test]
fn a_sogs_images_may_be_png() {
    let Some(folder) = sample("all-formats/camera-loose-v3") else { return };
    let product = Product::new();
    let meta = std::fs::read_to_string(format!("{folder}/meta.json")).unwrap();
    product.write("meta.json", meta.replace(".webp", ".png"));
    for name in meta.split('"').filter(|word| word.ends_with(".webp")) {
        let picture = image::open(format!("{folder}/{name}")).unwrap();
        picture.save(product.path(&name.replace(".webp", ".png"))).unwrap();
    }
    assert_eq!(product.json(&["info", "meta.json"]), product.json(&["info", &format!("{folder}/meta.json")]));
}
