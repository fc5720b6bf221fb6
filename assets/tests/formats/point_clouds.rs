//! LAS, LAZ and E57.

use std::f64::consts::FRAC_PI_2;
use std::io::Cursor;

use e57::{E57Writer, Record, RecordValue};
use enfilade_messages::Code;
use glam::{DQuat, DVec3, Vec3, dvec3};

use crate::{Decoded, Folder};

/// A place in UTM coordinates, where an `f32` is half a metre coarse.
const SITE: DVec3 = dvec3(609_424.0, 5_412_342.0, 180.0);

/// A square of 10 by 10 points, 13 mm apart.
fn patch(corner: DVec3) -> impl Iterator<Item = DVec3> {
    (0..100).map(move |index| corner + 0.013 * dvec3((index % 10).into(), (index / 10).into(), 0.0))
}

fn positions(decoded: &Decoded) -> impl Iterator<Item = DVec3> {
    decoded.splats.iter().map(|splat| decoded.header.origin + splat.position.as_dvec3())
}

/// A file of version 1.4 with a red patch at the site, and then a withheld point.
pub fn las_file(point_format: u8, is_compressed: bool, red: u16, wkt: Option<&str>) -> Folder {
    let mut builder = las::Builder::from((1, 4));
    builder.point_format = las::point::Format { is_compressed, ..las::point::Format::new(point_format).unwrap() };
    let [x, y, z] = SITE.to_array().map(|offset| las::Transform { scale: 0.001, offset });
    builder.transforms = las::Vector { x, y, z };
    let format = builder.point_format;
    let mut header = builder.into_header().unwrap();
    if let Some(wkt) = wkt {
        header.set_wkt_crs(wkt.into()).unwrap();
    }
    let mut writer = las::Writer::new(Cursor::new(Vec::new()), header).unwrap();
    for (index, DVec3 { x, y, z }) in patch(SITE).chain([SITE]).enumerate() {
        let point = las::Point {
            x,
            y,
            z,
            intensity: 50 * (index as u16 % 2 + 1),
            color: format.has_color.then_some(las::Color::new(red, 0, 0)),
            gps_time: format.has_gps_time.then_some(0.0),
            is_withheld: index == 100,
            ..Default::default()
        };
        writer.write_point(point).unwrap();
    }
    Folder::of("site.las", writer.into_inner().unwrap().into_inner())
}

#[test]
fn las_and_laz_keep_survey_coordinates_and_colours_of_either_depth() {
    for (point_format, is_compressed, red) in [(2, false, 255), (3, true, 65_535), (7, false, 65_535), (7, true, 255)] {
        let decoded = las_file(point_format, is_compressed, red, None).decode().unwrap();
        assert_eq!((decoded.splats.len(), decoded.header.hints.up), (100, DVec3::Z));
        assert!(positions(&decoded).zip(patch(SITE)).all(|(found, expected)| found.distance(expected) < 1e-4));
        assert!(decoded.splats[0].colour().abs_diff_eq(Vec3::X, 1e-4));
    }
}

#[test]
fn a_cloud_with_no_colour_is_shaded_by_its_intensity() {
    let splats = las_file(0, false, 0, None).decode().unwrap().splats;
    assert!(splats[0].colour().abs_diff_eq(Vec3::splat(0.5), 1e-4) && splats[1].colour().abs_diff_eq(Vec3::ONE, 1e-4));
}

#[test]
fn a_las_files_unit_is_used_and_degrees_are_refused() {
    let degrees = r#"GEOGCS["NAD83",UNIT["degree",0.0174532925199433]]"#;
    let feet = format!(r#"PROJCS["Oregon",{degrees},UNIT["foot",0.3048,AUTHORITY["EPSG","9002"]]]"#);
    assert_eq!(las_file(7, false, 255, Some(&feet)).decode().unwrap().header.hints.metres_per_unit, Some(0.3048));
    let refusal = las_file(7, false, 255, Some(degrees)).decode().err().unwrap();
    assert!(refusal.code == Code::Unsupported && refusal.message.contains("longitude"), "{refusal}");
}

#[test]
fn a_laz_file_whose_items_are_too_large_is_refused_as_that() {
    let mut folder = las_file(3, true, 255, None);
    let bytes = &mut folder.0[0].1;
    // An item is a type, a size and a version. The first is a point of 20 bytes.
    let item = bytes.windows(6).position(|item| item == [6, 0, 20, 0, 2, 0]).unwrap();
    bytes[item + 2..item + 4].fill(0xff);
    assert!(folder.decode().err().unwrap().message.contains("not of the size"));
}

/// A green patch at the site, and one point that a second scanner, turned to the left, has seen 2 m ahead of it.
pub fn e57_file() -> Folder {
    let mut file = Cursor::new(Vec::new());
    let mut writer = E57Writer::new(&mut file, "site").unwrap();
    let colour = [Record::COLOR_RED_U8, Record::COLOR_GREEN_U8, Record::COLOR_BLUE_U8];
    let cartesian = [Record::CARTESIAN_X_F64, Record::CARTESIAN_Y_F64, Record::CARTESIAN_Z_F64];
    let spherical = [Record::SPHERICAL_RANGE_F64, Record::SPHERICAL_AZIMUTH_F64, Record::SPHERICAL_ELEVATION_F64];
    for (coordinates, turn, points) in [
        (cartesian, DQuat::IDENTITY, Vec::from_iter(patch(DVec3::ZERO))),
        (spherical, DQuat::from_rotation_z(FRAC_PI_2), vec![dvec3(2.0, 0.0, 0.0)]),
    ] {
        let mut scan = writer.add_pointcloud("scan", [coordinates, colour.clone()].concat()).unwrap();
        scan.set_transform(Some(e57::Transform {
            rotation: e57::Quaternion { w: turn.w, x: turn.x, y: turn.y, z: turn.z },
            translation: e57::Translation { x: SITE.x, y: SITE.y, z: SITE.z },
        }));
        for point in points {
            let values = [point.to_array().map(RecordValue::Double), [0, 255, 0].map(RecordValue::Integer)];
            scan.add_point(values.concat()).unwrap();
        }
        scan.finalize().unwrap();
    }
    writer.finalize().unwrap();
    drop(writer);
    Folder::of("site.e57", file.into_inner())
}

#[test]
fn each_scan_of_an_e57_file_is_moved_by_its_pose() {
    let decoded = e57_file().decode().unwrap();
    let expected = patch(SITE).chain([SITE + 2.0 * DVec3::Y]);
    assert_eq!((decoded.splats.len(), decoded.header.hints.up), (101, DVec3::Z));
    assert!(positions(&decoded).zip(expected).all(|(found, expected)| found.distance(expected) < 1e-4));
    assert!(decoded.splats[100].colour().abs_diff_eq(Vec3::Y, 1e-4));
}
