//! What is said, and what is done, when a capture really is ambiguous.

use glam::{DVec3, Vec3, vec3};
use serde_json::Value;

use super::{Opened, Saved};
use crate::support::scene::{Interior, Material, Scanner, Scene, Viewpoint};
use crate::support::{Product, ply, vector};

/// A closed room with nothing in it and no door, all of one grey, which is the same either way up.
pub(super) fn bare_room(saved: Saved) -> Vec<u8> {
    let mut scene = Scene::default();
    let size = vec3(6.0, 2.7, 5.0);
    for axis in Vec3::AXES {
        let grey = Material::matt(Vec3::splat(0.6), 0.0);
        scene.add_box(-0.1 * axis, size * (1.0 - axis), grey);
        scene.add_box(size * axis, size + 0.1 * axis, grey);
    }
    scene.viewpoints = [-1.5, 0.0, 1.5].map(|along| Viewpoint::all_round(size / 2.0 + Vec3::X * along)).into();
    let splats = Scanner { is_shaded: false, ..Scanner::clean(1) }.capture(&scene);
    ply::splats(&saved.apply(&splats), DVec3::ZERO)
}

/// A frame that says nothing of which way is up, at a third of life size.
pub(super) fn askew() -> Saved {
    Saved { scale: 0.3, ..Saved::with_up(vec3(0.8, 0.05, 0.6)) }
}

fn alternatives(doubt: &Value) -> &[Value] {
    doubt["alternatives"].as_array().unwrap()
}

#[test]
fn a_doubt_about_up_names_a_flag_for_each_alternative_and_no_scale_is_derived_from_it() {
    let file = bare_room(askew());
    let opened = Opened::file(Product::new(), "scan.ply", &file, askew(), &[]);
    let doubts = opened.doubts();
    let [doubt] = &doubts[..] else { panic!("{doubts:?}") };
    assert_eq!(doubt["about"], "up");
    assert_eq!(opened.layer.transform.scale, Default::default());

    let warnings = opened.product.run(&["run", "scan.ply", "--script", "-"]).stderr;
    assert!(alternatives(doubt).iter().all(|it| warnings.contains(it["flag"].as_str().unwrap())), "{warnings}");
    assert!(warnings.contains("W305"), "{warnings}");

    let true_up = (askew().turn * Vec3::Y).as_dvec3();
    let right = alternatives(doubt).iter().find(|it| vector(&it["up"]).dot(true_up) > 0.999).unwrap();
    let answered = Opened::file(Product::new(), "scan.ply", &file, askew(), &[right["flag"].as_str().unwrap()]);
    assert!(answered.tilt_degrees() < 1.0 && (answered.metre() - 1.0).abs() < 0.1, "{}", answered.metre());
    assert!(answered.doubts().iter().all(|doubt| doubt["about"] != "up"));
}

/// Boulders on open ground, none of which has a known size, at 0.3 of life size.
pub fn boulders() -> Vec<u8> {
    let mut scene = Scene::default();
    scene.add_box(vec3(-30.0, -1.0, -30.0), vec3(30.0, 0.0, 30.0), Material::matt(vec3(0.5, 0.45, 0.4), 0.7));
    for step in 0..12_u8 {
        let foot = glam::Quat::from_rotation_y(step.into()) * Vec3::X * (4.0 + f32::from(step));
        scene.add_ball(foot, vec3(3.0, 6.0, 3.0), Material::matt(Vec3::splat(0.4), 0.9));
    }
    scene.viewpoints = [-1.0, 1.0].map(|along| Viewpoint::all_round(vec3(along, 1.5, 0.0))).into();
    ply::splats(&shrunk().apply(&Scanner::clean(1).capture(&scene)), DVec3::ZERO)
}

fn shrunk() -> Saved {
    Saved { scale: 0.3, ..Saved::as_usual() }
}

#[test]
fn a_doubt_about_scale_gives_an_interval_that_holds_the_truth() {
    let opened = Opened::file(Product::new(), "scan.ply", &boulders(), shrunk(), &[]);
    let doubts = opened.doubts();
    let [doubt] = &doubts[..] else { panic!("{doubts:?}") };
    assert_eq!(doubt["about"], "scale");
    let scales = Vec::from_iter(alternatives(doubt).iter().map(|it| it["scale"].as_f64().unwrap()));
    assert!((scales[1]..scales[2]).contains(&(1.0 / 0.3)), "{scales:?}");
}

#[test]
fn a_furnished_room_raises_no_doubt() {
    assert_eq!(Opened::scene(&Interior::plain(2).scene(), Saved::as_usual()).doubts(), [Value::Null; 0]);
}

#[test]
fn pinning_a_doubtful_frame_names_the_doubt() {
    let product = Product::new();
    product.write("box.ply", bare_room(askew()));
    product.write("world.json", r#"{"layers": [{"key": "box", "map": "box.ply"}]}"#);
    product.run(&["layer", "waypoint", "add", "box/corner", "--at=0,0,0"]).failed(0, &["W305", "--up=", "pinned"]);
}

#[test]
fn a_folder_lists_its_doubts_and_takes_the_answers() {
    let product = Product::new();
    product.write("scans/box.ply", bare_room(askew()));
    let doubt = product.json(&["init", "scans"])["doubts"][0].take();
    assert_eq!([&doubt["about"], &doubt["scan"]], ["up", "box"]);

    let flag = doubt["alternatives"][1]["flag"].as_str().unwrap();
    product.run(&["init", "scans", flag]).failed(2, &["--scan"]);
    let doubts = product.json(&["init", "scans", "--scan=box", flag])["doubts"].take();
    assert!(doubts.as_array().unwrap().iter().all(|doubt| doubt["about"] != "up"), "{doubts}");
}
