//! `convert` to SOG and streamed SOG.

use std::collections::BTreeSet;

use glam::DVec3;
use serde_json::Value;

use crate::support::house::House;
use crate::support::{Product, decode, ply, read_picture, sample};

fn house(seed: u64) -> Vec<u8> {
    ply::splats(&House { spacing: 0.05, ..House::random(seed) }.splats(), DVec3::ZERO)
}

fn entries(product: &Product, folder: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(product.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// The folders of a set's members.
fn members(index: &Value) -> BTreeSet<String> {
    let names = index["filenames"].as_array().unwrap().iter();
    names.map(|name| name.as_str().unwrap().replace("/meta.json", "")).collect()
}

fn psnr(product: &Product, source: &str, written: &str, camera: &[&str], flags: &[&str]) -> f64 {
    let [source, written] = [(source, &[][..]), (written, flags)].map(|(target, flags)| {
        product
            .run(&[&["render", target, "--raw", "-o", "view.png", "--size=640x360"], camera, flags].concat())
            .succeeded();
        read_picture(product.path("view.png"))
    });
    source.psnr(&written)
}

const KITCHEN_CAMERA: [&str; 3] = ["--eye=0.3,1.5,-1.6", "--target=0,1,0.6", "--up-vector=0,1,0"];

#[test]
fn real_captures_are_small_and_look_the_same() {
    let pizza_camera = ["--eye=0.2,-0.35,0.3", "--target=0,0,0", "--up-vector=0,-1,0"];
    for (name, camera, max_bytes, least_psnr) in
        [("places/kitchen.spz", KITCHEN_CAMERA, 2_400_000, 50.0), ("objects/pizza.sog", pizza_camera, 2_600_000, 47.0)]
    {
        let Some(source) = sample(name) else { return };
        let product = Product::new();
        product.run(&["convert", &source, "a.sog"]).succeeded();
        let bytes = product.read("a.sog").len();
        let psnr = psnr(&product, &source, "a.sog", &camera, &[]);
        assert!(bytes < max_bytes && psnr > least_psnr, "{name}: {bytes} bytes, {psnr} dB");
    }
}

#[test]
fn a_rooms_coarsest_level_is_one_small_file_that_shows_the_room() {
    let Some(kitchen) = sample("places/kitchen.spz") else { return };
    let product = Product::new();
    product.run(&["convert", &kitchen, "set/lod-meta.json"]).succeeded();
    let index = product.tree("set/lod-meta.json");
    let prefix = format!("{}_", index["lodLevels"].as_u64().unwrap() - 1);
    let coarsest = Vec::from_iter(members(&index).into_iter().filter(|name| name.starts_with(&prefix)));
    let [coarsest] = &coarsest[..] else { panic!("{coarsest:?}") };
    let files = entries(&product, &format!("set/{coarsest}"));
    let bytes: usize = files.iter().map(|name| product.read(&format!("set/{coarsest}/{name}")).len()).sum();
    assert!(bytes + product.read("set/lod-meta.json").len() < 350_000, "{bytes}");
    for (flags, least_psnr) in [(&["--budget=1"][..], 25.0), (&[], 50.0)] {
        let psnr = psnr(&product, &kitchen, "set/lod-meta.json", &KITCHEN_CAMERA, flags);
        assert!(psnr > least_psnr, "{flags:?}: {psnr}");
    }
}

#[test]
fn up_a_unit_and_a_mirror_are_kept() {
    let product = Product::new();
    for lines in [
        "comment Vertical Axis: z\ncomment Enfilade unit: 1.25\n",
        "comment Enfilade placement: 1 0 0 0 1 0 0 0 -1 0 0 0\n",
    ] {
        product.write("a.ply", ply::text(lines, &[vec![("x", 0.0)], vec![("x", 0.1)]]));
        for output in ["a.sog", "set/lod-meta.json"] {
            assert_eq!(product.run(&["convert", "a.ply", output]).succeeded().stderr, "");
            let [before, after] = ["a.ply", output].map(|name| decode(product.path(name).to_str().unwrap()).0.hints);
            assert_eq!(before, after, "{output}");
        }
    }
}

#[test]
fn what_sog_cannot_hold_well_is_refused_and_leaves_nothing() {
    let product = Product::new();
    let splats = House::random(0).splats();
    product.write("survey.ply", ply::splats(&splats, DVec3::new(650_000.0, 6_860_000.0, 30.0)));
    let tiny = [("scale_0", -9.0), ("scale_1", -9.0), ("scale_2", -9.0)];
    product.write("wide.ply", ply::text("", &[-900.0, 0.0, 900.0].map(|x| [&[("x", x)], &tiny[..]].concat())));
    product.write("cut.ply", &house(0)[..5000]);
    for output in ["a.sog", "set/lod-meta.json"] {
        product.run(&["convert", "survey.ply", output, "--lossy"]).failed(1, &["E105", "so far out"]);
        product.run(&["convert", "wide.ply", output]).failed(1, &["E105", "grid", "--lossy"]);
        product.run(&["convert", "cut.ply", output]).failed(1, &["cut.ply"]);
        assert!(!product.path("a.sog").exists() && !product.path("set").exists(), "{output}");
    }
    for output in ["a.sog", "set/lod-meta.json"] {
        product.run(&["convert", "wide.ply", output, "--lossy"]).failed(0, &["W101", "grid"]);
    }
    product.run(&["convert", "wide.ply", "meta.json"]).failed(2, &["lod-meta.json"]);
}

#[test]
fn a_new_set_removes_only_the_old_ones_own_files_and_never_an_input() {
    let product = Product::new();
    let convert = |input: &str| {
        product.run(&["convert", input, "set/lod-meta.json"]).succeeded();
        members(&product.tree("set/lod-meta.json"))
    };
    product.write("a.ply", house(0));
    product.write("b.ply", house(1));
    product.write("set/0_0/meta.json", "mine");
    let first = convert("a.ply");
    let annotated = first.first().unwrap();
    product.write(&format!("set/{annotated}/notes.txt"), "mine");
    let mut expected = convert("b.ply");
    expected.extend(["0_0", "lod-meta.json", annotated].map(str::to_owned));
    assert_eq!(entries(&product, "set"), expected);
    assert!(entries(&product, &format!("set/{annotated}")).iter().eq(["notes.txt"]));

    let read = |name: &str| decode(product.path(name).to_str().unwrap()).1;
    let before = read("set/lod-meta.json");
    convert("set/lod-meta.json");
    std::fs::rename(product.path("set/lod-meta.json.1.bak"), product.path("set/lod-meta.json")).unwrap();
    assert!(read("set/lod-meta.json") == before);
}
