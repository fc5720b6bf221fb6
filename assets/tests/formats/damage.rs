//! However a file is damaged, the result is splats or an error that names it, and never a panic.

use std::io::Write;
use std::path::Path;

use crate::round_trip::{converted, random_ply};
use crate::{Folder, layouts, point_clouds};

/// Damages each file of the folder in turn, mostly near its ends, where the structure is.
fn check(folder: &Folder, trials: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    for trial in 0..trials {
        let mut damaged = folder.clone();
        let bytes = &mut damaged.0[trial % folder.0.len()].1;
        for _ in 0..random.u8(1..4) {
            let near = random.usize(..bytes.len().min([64, 1500, 5200, usize::MAX][trial % 4]));
            let at = if random.u8(..4) == 0 { bytes.len() - 1 - near } else { near };
            let end = bytes.len().min(at + 4);
            match random.u8(..8) {
                0 => bytes.truncate(at + 1),
                1 => bytes[at..end].fill(0xff),
                2 => bytes[at..end].fill(0),
                3 | 4 if bytes[at].is_ascii_digit() => _ = bytes.splice(at..at, *b"4294967295"),
                5 if bytes[at].is_ascii_digit() => bytes[at] = random.u8(b'0'..=b'9'),
                _ => bytes[at] = random.u8(..),
            }
        }
        match damaged.decode() {
            Ok(decoded) => {
                assert!(decoded.splats.iter().all(|splat| splat.position.is_finite() && splat.rotation.is_normalized()))
            }
            Err(problem) => assert!(problem.is_error() && !problem.file.is_empty(), "{problem}"),
        }
    }
}

#[test]
fn files_made_here() {
    let source = random_ply(1, 20, 1, 10.0, false);
    let written = ["out.ply", "out.spz", "out.splat"].map(|name| converted(&source, name));
    let built = [
        layouts::early_compressed_ply(),
        layouts::sog_version_one(),
        layouts::gltf_with_two_nodes(),
        Folder::of("tree.spz", layouts::spz_tree()),
    ];
    for folder in [source].iter().chain(&written).chain(&built) {
        check(folder, 3000);
    }
}

#[test]
fn point_clouds() {
    let las =
        [(3, false), (3, true), (7, true)].map(|(format, is_laz)| point_clouds::las_file(format, is_laz, 9, None));
    for folder in las.iter().chain([&point_clouds::e57_file()]) {
        check(folder, 500);
    }
}

#[test]
fn real_files() {
    let Some(samples) = std::env::var_os("ENFILADE_SAMPLES") else {
        _ = writeln!(std::io::stderr(), "skipped damage::real_files: ENFILADE_SAMPLES is not set");
        return;
    };
    for name in [
        "variants/sh4.spz",
        "variants/sh4.v3.sog",
        "variants/be.ply",
        "tiny/cesium-spz.glb",
        "tiny/khr-component-types.glb",
        "all-formats/camera.level2.ksplat",
        "all-formats/camera.compressed.ply",
    ] {
        check(&Folder::of(name, std::fs::read(Path::new(&samples).join(name)).unwrap()), 800);
    }
}
