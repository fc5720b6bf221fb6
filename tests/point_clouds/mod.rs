//! LAS, LAZ and E57 files at survey coordinates.
//!
//! `patch.laz` was written by laspy, and `patch.e57` by pye57. Each has a red square of 10 by 10 points, 13 mm apart,
//! with its first corner at [`SITE`]. The E57 file's scan has a pose that turns it a quarter and moves it there.

use glam::{DVec3, dvec3};
use serde_json::json;

use crate::support::scene::{Interior, Scanner};
use crate::support::{Product, vector};

/// A place in UTM coordinates, where an `f32` is half a metre coarse.
const SITE: DVec3 = dvec3(609_424.0, 5_412_342.0, 180.0);

/// A LAS 1.2 file of red points, in millimetres from the site.
fn las(points: &[DVec3]) -> Vec<u8> {
    const HEADER_BYTES: u16 = 227;
    const FORMAT_WITH_COLOUR: u8 = 2;
    const RECORD_BYTES: u16 = 26;
    let mut file = [&b"LASF"[..], &[0; 20], &[1, 2], &[0; 68]].concat();
    file.extend(HEADER_BYTES.to_le_bytes());
    file.extend([HEADER_BYTES.into(), 0].map(u32::to_le_bytes).concat());
    file.push(FORMAT_WITH_COLOUR);
    file.extend(RECORD_BYTES.to_le_bytes());
    file.extend((points.len() as u32).to_le_bytes());
    file.extend([0; 20]);
    file.extend([[0.001; 3], SITE.to_array()].concat().into_iter().flat_map(f64::to_le_bytes));
    file.resize(HEADER_BYTES.into(), 0);
    for point in points {
        file.extend((point * 1000.0).round().as_ivec3().to_array().map(i32::to_le_bytes).concat());
        file.extend([0; 8]);
        file.extend([u16::MAX, 0, 0].map(u16::to_le_bytes).concat());
    }
    file
}

fn patch() -> Vec<DVec3> {
    (0..100).map(|index| 0.013 * dvec3((index % 10).into(), (index / 10).into(), 0.0)).collect()
}

#[track_caller]
fn check_patch(name: &str, file: &[u8]) {
    let product = Product::new();
    product.write(name, file);
    let info = product.json(&["info", name]);
    let [min, max] = ["min", "max"].map(|corner| vector(&info["bounds"][corner]) - SITE);
    assert!(min.length() < 1e-4 && max.distance(patch()[99]) < 1e-4, "from {min} to {max}");
    assert!(info["count"] == 100 && vector(&info["mean"]["color"]).abs_diff_eq(DVec3::X, 1e-4), "{info}");
}

#[test]
fn a_las_file_keeps_its_survey_coordinates() {
    check_patch("patch.las", &las(&patch()));
}

#[test]
fn a_laz_file_keeps_its_survey_coordinates() {
    check_patch("patch.laz", include_bytes!("patch.laz"));
}

#[test]
fn an_e57_files_scan_is_moved_by_its_pose() {
    check_patch("patch.e57", include_bytes!("patch.e57"));
}

#[test]
fn a_surveyed_room_stands_up_and_has_a_spawn() {
    let splats = Scanner::clean(1).capture(&Interior::plain(1).scene());
    let with_z_up = splats.iter().map(|splat| splat.position.as_dvec3()).map(|at| dvec3(at.x, -at.z, at.y));
    let product = Product::new();
    product.write("room.las", las(&Vec::from_iter(with_z_up)));
    product.run(&["init", "room.las", "-o", "room.json"]).succeeded();
    let layer = product.tree("room.json")["baseLayer"].take();
    assert_eq!(vector(&layer["transform"]["rotation"]), DVec3::X * -90.0);
    assert!(layer["spawnPoint"].is_object(), "{layer}");
    assert_eq!(product.walk("room.json", json!([{ "wait": 1 }]), &[])["grounded"], true);
}
