//! What a file, or the files beside it, say comes before anything that is detected.

use enfilade_messages::detection::ScaleSource;
use enfilade_messages::geometry::Scale;
use enfilade_messages::splat::Splat;
use glam::{DVec3, Mat3, Mat4, Quat, Vec3, vec3};
use serde_json::{Value, json};

use super::doubts::{askew, bare_room};
use super::{Opened, Saved};
use crate::support::scene::{self, Interior, Scanner, Viewpoint};
use crate::support::{Product, outcomes, ply};

/// A PLY with more lines at the end of its header.
fn with_header(file: &[u8], lines: &str) -> Vec<u8> {
    let end = file.windows(10).position(|bytes| bytes == b"end_header").unwrap();
    [&file[..end], lines.as_bytes(), &file[end..]].concat()
}

#[test]
fn an_object_from_nerfstudio_has_z_up() {
    let saved = Saved::with_up(Vec3::Z);
    let splats = Scanner { spacing: 0.02, ..Scanner::clean(1) }.capture(&scene::car(1, 0.0));
    let file = with_header(&ply::splats(&saved.apply(&splats), DVec3::ZERO), "comment Vertical Axis: z\n");
    let opened = Opened::file(Product::new(), "scan.ply", &file, saved, &[]);
    assert_eq!(opened.layer.transform.rotation, DVec3::X * -90.0);
}

#[test]
fn an_object_from_brush_has_the_up_that_its_comment_gives() {
    let saved = Saved::with_up(Vec3::X);
    let splats = Scanner { spacing: 0.02, ..Scanner::clean(1) }.capture(&scene::car(1, 0.0));
    let file = with_header(&ply::splats(&saved.apply(&splats), DVec3::ZERO), "comment Vertical axis: 1 0 0\n");
    let opened = Opened::file(Product::new(), "scan.ply", &file, saved, &[]);
    assert_eq!(opened.layer.transform.rotation, DVec3::Z * 90.0);
}

#[test]
fn a_surveyed_hillside_keeps_its_slope_and_its_doubt_names_a_unit_that_maps_have() {
    let slope = |index: u16| {
        let [east, north] = [index % 200, index / 200].map(|step| 0.2 * f32::from(step));
        let position = vec3(east, north, 0.2 * east);
        Splat { position, scale: Vec3::splat(0.15), opacity: 0.9, rotation: Quat::IDENTITY, ..Splat::default() }
    };
    let file = ply::splats(&Vec::from_iter((0..40_000).map(slope)), DVec3::new(500_000.0, 4_500_000.0, 200.0));
    let opened = Opened::file(Product::new(), "scan.ply", &file, Saved::with_up(Vec3::Z), &[]);
    assert_eq!(opened.layer.transform.rotation, DVec3::X * -90.0);
    assert_eq!(opened.layer.transform.scale, Scale::Uniform(1.0));
    assert!(opened.doubts().iter().all(|doubt| doubt["alternatives"][0]["scale"] == 1.0), "{:?}", opened.doubts());
}

#[test]
fn a_left_handed_spz_is_mirrored_and_can_be_walked() {
    const RIGHT_UP_FRONT: u32 = 8;
    const HAS_EXTENSIONS: u8 = 0x02;
    let interior = Interior::plain(2);
    let splats = Scanner::clean(2).capture(&interior.scene());
    let count = splats.len();
    let mut file = [*b"NGSP", 2_u32.to_le_bytes(), (count as u32).to_le_bytes(), [0, 12, HAS_EXTENSIONS, 0]].concat();
    for coordinate in splats.iter().flat_map(|splat| splat.position.to_array()) {
        file.extend(&((coordinate * 4096.0) as i32).to_le_bytes()[..3]);
    }
    // Every splat is opaque, grey, round, 3 cm wide and not turned.
    for (byte, per_splat) in [(255, 1), (128, 3), (104, 3), (128, 3)] {
        file.extend(vec![byte; per_splat * count]);
    }
    file.extend([0xADBE_0003, 4, RIGHT_UP_FRONT].map(u32::to_le_bytes).concat());

    let opened = Opened::file(Product::new(), "scan.spz", &file, Saved { turn: Quat::IDENTITY, scale: 1.0 }, &[]);
    assert_eq!(opened.layer.transform.scale, Scale::PerAxis(DVec3::new(1.0, 1.0, -1.0)));
    opened.assert_right(interior);
    let rooms = [0, 1].map(|room| json!({ "goTo": opened.in_space(interior.middle_of(room)) }));
    assert_eq!(outcomes(&opened.product.walk("space.json", json!(rooms), &[])), ["arrived"; 2]);
}

#[test]
fn a_gltf_nodes_whole_transform_is_the_spaces() {
    let saved = Saved { turn: Quat::IDENTITY, scale: 0.8 };
    let splats = saved.apply(&Scanner::clean(3).capture(&Interior::plain(3).scene()));
    let positions = splats.iter().flat_map(|splat| splat.position.to_array());
    let scales = splats.iter().flat_map(|splat| splat.scale.to_array());
    let rotations = splats.iter().flat_map(|splat| splat.rotation.to_array());
    let buffer = Vec::from_iter(positions.chain(scales).chain(rotations).flat_map(f32::to_le_bytes));
    let accessor = |floats_before: usize, shape: &str| json!({ "bufferView": 0, "byteOffset": 4 * floats_before * splats.len(), "componentType": 5126, "count": splats.len(), "type": shape });
    let attributes = json!({ "POSITION": 0, "KHR_gaussian_splatting:SCALE": 1, "KHR_gaussian_splatting:ROTATION": 2 });
    let document = json!({
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0, "scale": [1.25, 1.25, 1.25], "translation": [3, 0, 4], "rotation": Quat::from_rotation_y(0.5) }],
        "meshes": [{ "primitives": [{ "attributes": attributes }] }],
        "accessors": [accessor(0, "VEC3"), accessor(3, "VEC3"), accessor(6, "VEC4")],
        "bufferViews": [{ "byteLength": buffer.len() }],
        "buffers": [{ "uri": "scan.bin" }],
    });
    let product = Product::new();
    product.write("scan.bin", buffer);

    let opened = Opened::file(product, "scan.gltf", document.to_string().as_bytes(), saved, &[]);
    let transform = opened.layer.transform;
    assert_eq!((transform.scale, transform.position), (Scale::Uniform(1.25), DVec3::new(3.0, 0.0, 4.0)));
    assert!((transform.rotation.y - 0.5_f64.to_degrees()).abs() < 1e-3, "{transform:?}");
    assert_eq!(opened.layer.scale_source, Some(ScaleSource::Declared));
}

#[test]
fn a_single_photo_opens_on_its_own_view_and_can_be_walked_into() {
    let interior = Interior { rooms: 1, room_size: vec3(5.0, 2.7, 8.0), ..Interior::plain(4) };
    let eye = vec3(2.5, 1.5, 0.5);
    let mut scene = interior.scene();
    scene.viewpoints = vec![Viewpoint { eye, forward: Vec3::Z, half_angle_degrees: 35.0 }];
    let mut splats = Scanner::clean(4).capture(&scene);
    for splat in &mut splats {
        splat.position -= eye;
    }
    let saved = Saved { turn: Quat::from_rotation_z(std::f32::consts::PI), scale: 1.0 };
    let elements = "element extrinsic 16\nproperty float extrinsic\nelement intrinsic 9\nproperty float intrinsic\n";
    let mut file = with_header(&ply::splats(&saved.apply(&splats), DVec3::ZERO), elements);
    file.extend(Mat4::IDENTITY.to_cols_array().into_iter().chain([1.0; 9]).flat_map(f32::to_le_bytes));

    let opened = Opened::file(Product::new(), "scan.ply", &file, saved, &[]);
    assert!(opened.feet().abs_diff_eq(Vec3::NEG_Y * 1.6, 0.002), "{}", opened.feet());
    assert!(opened.gaze().abs_diff_eq(Vec3::Z, 0.002), "{}", opened.gaze());
    let run = opened.product.walk("space.json", json!([{ "goTo": opened.in_space(vec3(0.0, -1.5, 3.5)) }]), &[]);
    assert_eq!(outcomes(&run), ["arrived"]);

    // Once the author has put the spawn elsewhere, the floor is only what was captured.
    let mut space = opened.product.tree("space.json");
    space["baseLayer"]["spawnPoint"]["position"] = run["position"].clone();
    opened.product.write("space.json", space.to_string());
    let back = json!([{ "goTo": opened.in_space(Vec3::NEG_Y * 1.6) }]);
    assert_eq!(outcomes(&opened.product.walk("space.json", back, &[])), ["unreachable"]);
}

/// The original trainer's `cameras.json`, for level cameras that are carried round a circle.
fn cameras_round(middle: Vec3, saved: Saved) -> Value {
    let camera = |index: u8| {
        let heading = Quat::from_rotation_y(f32::from(index) / 4.0);
        let position = saved.turn * (middle + heading * Vec3::Z * 0.5) * saved.scale;
        // A camera looks along its +Z, with its +Y down.
        let file_from_camera = Mat3::from_quat(saved.turn * heading * Quat::from_rotation_z(std::f32::consts::PI));
        json!({
            "id": index, "img_name": format!("{index}"), "width": 800, "height": 600, "fx": 600, "fy": 600,
            "position": position, "rotation": file_from_camera.transpose().to_cols_array_2d(),
        })
    };
    (0..25).map(camera).collect()
}

#[test]
fn cameras_give_up_and_scale_and_say_where_to_stand() {
    let middle = vec3(1.3, 1.5, 1.3);
    let product = Product::new();
    product.write("run/cameras.json", cameras_round(middle, askew()).to_string());
    let name = "run/point_cloud/iteration_30000/point_cloud.ply";
    let opened = Opened::file(product, name, &bare_room(askew()), askew(), &[]);
    assert!(opened.doubts().iter().all(|doubt| doubt["about"] != "up"), "{:?}", opened.doubts());
    assert!(opened.tilt_degrees() < 1.0 && (opened.metre() - 1.0).abs() < 0.1, "{}", opened.metre());
    assert!(opened.feet().distance(middle.with_y(0.0)) < 1.4, "{}", opened.feet());
}

#[test]
fn a_viewers_settings_give_the_first_view() {
    let interior = Interior::plain(5);
    let saved = Saved { turn: Quat::from_rotation_z(std::f32::consts::PI), scale: 1.0 };
    let eye = interior.middle_of(1).with_y(1.6);
    let product = Product::new();
    // The viewer turns a model as `saved` does, so its frame is the scene's.
    let camera = json!({ "fov": 60, "position": eye, "target": eye + vec3(-2.0, -0.5, 0.0), "startAnim": "none" });
    product.write("settings.json", json!({ "camera": camera, "background": {}, "animTracks": [] }).to_string());
    let file = ply::splats(&saved.apply(&Scanner::clean(5).capture(&interior.scene())), DVec3::ZERO);

    let opened = Opened::file(product, "scene.ply", &file, saved, &[]);
    assert!(opened.feet().abs_diff_eq(eye.with_y(0.0), 0.05), "{}", opened.feet());
    assert!(opened.gaze().abs_diff_eq(vec3(-2.0, -0.5, 0.0).normalize(), 0.02), "{}", opened.gaze());
}
