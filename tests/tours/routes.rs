//! What is made from the walkable surface: warnings, plans, and walks to where one clicks.

use enfilade_render::{Camera, Frame, Instance};
use glam::{DAffine3, DVec3, UVec2, dvec3};
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::plan::{hall_and_garden, linked_by, north, portal, room};
use crate::support::{Product, read_picture, stage};

/// A hall with a door to a garden at z = 5, and a wall of this width at z = 3.
fn walled(width: f64) -> Product {
    let [(_, mut hall), garden] = hall_and_garden();
    let wall = json!({ "type": "box", "transform": { "position": [0, 1.5, 3], "scale": [width, 3, 0.2] } });
    hall["baseLayer"]["colliders"].as_array_mut().unwrap().push(wall);
    let waypoints = json!([{ "key": "well", "position": [4, 0, 8] }]);
    Product::with([
        ("hall", hall),
        garden,
        ("world", json!({ "layers": [{ "key": "hall", "map": "hall.json", "waypoints": waypoints }] })),
    ])
}

#[test]
fn check_warns_of_a_waypoint_or_a_way_out_that_cannot_be_walked_to() {
    assert_eq!(walled(6.0).codes("."), [""; 0]);
    let product = walled(22.0);
    let mut hall = product.tree("hall.json");
    hall["baseLayer"]["connectors"] = json!([north([portal("garden", None)])]);
    product.write("hall.json", hall.to_string());
    product.write_yard("garden.json", &[]);
    let problems = product.json(&["check", "."])["problems"].take();
    let found =
        |problem: &Value| format!("{} {}", problem["code"].as_str().unwrap(), problem["path"].as_str().unwrap());
    let found = Vec::from_iter(problems.as_array().unwrap().iter().map(found));
    assert_eq!(found, ["W304 layers[0].waypoints[0]", "W304 baseLayer.connectors[0]"]);
}

#[test]
fn what_is_walled_off_from_the_spawn_can_be_reached_from_the_end_of_a_corridor() {
    let product = walled(22.0);
    let mut world = product.tree("world.json");
    let mouth = |z: i32| json!({ "min": [6, 0, z], "max": [7, 3, z + 1] });
    let corridor = |z| json!({ "key": format!("to{z}"), "fromLayer": "hall", "toLayer": "hall", "entryBox": mouth(z - 8), "exitBox": mouth(z) });
    for (corridors, is_cut_off) in [(json!([corridor(0)]), true), (json!([corridor(0), corridor(6)]), false)] {
        world["corridors"] = corridors;
        product.write("world.json", world.to_string());
        assert_eq!(product.codes(".").contains(&"W304".to_owned()), is_cut_off);
    }
}

#[test]
fn a_plan_is_to_the_scale_that_it_states() {
    let product = walled(6.0);
    let said = product.run(&["plan", ".", "--layer", "hall", "--size", "800"]).succeeded().stdout;
    let scale: f64 = said.split(' ').find_map(|word| word.parse().ok()).unwrap();
    let plan = read_picture(product.path("plan.png"));
    let longest = |row: &[[u8; 3]]| row.split(|pixel| pixel[2] < 170).map(<[_]>::len).max().unwrap();
    let wall = plan.pixels.chunks(plan.size.x as usize).map(longest).max().unwrap();
    assert!((wall as f64 / scale - 6.0).abs() < 0.06, "{wall} pixels at {scale}");
    product.run(&["plan", ".", "--layer", "attic"]).failed(2, &["hall"]);
}

#[test]
fn a_plan_draws_aligned_scans_as_they_overlap_and_other_overlapping_spaces_apart() {
    let size_of_plan = |scans: Value| {
        let mut link = linked_by("garden", "south", DAffine3::from_translation(dvec3(0.0, 0.0, -10.0)));
        link["scans"] = scans;
        let layers = ["hall", "garden"].map(|key| json!({ "key": key, "map": format!("{key}.json") }));
        let world = json!({ "layers": layers });
        let product = Product::with([("hall", room([north([link])])), ("garden", room(json!([]))), ("world", world)]);
        product.run(&["plan", ".", "--size", "800"]).succeeded();
        read_picture(product.path("plan.png")).size
    };
    let together = size_of_plan(json!(["a", "b"]));
    assert!(together.min_element() > 520, "{together}");
    let apart = size_of_plan(Value::Null);
    assert!(apart.min_element() < 480, "{apart}");
}

#[test]
fn a_pick_lands_on_the_splats_that_are_drawn() {
    let house = House { has_ceiling: true, floaters: 0, ..House::random(0) };
    let instance = Instance {
        scene_from_file: DAffine3::from_translation(DVec3::X * 1e6),
        ..stage::instance(&house.splats(), 0, Default::default())
    };
    let pick = |eye: DVec3, target: DVec3, scene_from_clip| {
        let camera = Camera::looking(eye + DVec3::X * 1e6, target - eye, DVec3::Y, 60.0, UVec2::splat(100));
        let frame = Frame::new(camera, [Instance { scene_from_clip, ..instance.clone() }]);
        frame.pick(camera.ray(camera.centre)).map(|point| point - DVec3::X * 1e6)
    };
    let eye = dvec3(-3.0, 1.6, -1.0);
    let above = dvec3(-3.0, 9.0, -1.5);
    let floor = dvec3(-2.5, 0.0, -1.0);
    for (target, normal) in [(floor, DVec3::Y), (dvec3(0.0, 1.0, -1.2), DVec3::X), (dvec3(-3.3, 0.75, 1.3), DVec3::Y)] {
        let miss = pick(eye, target, None).unwrap() - target;
        assert!(miss.dot(normal).abs() < house.spacing.into(), "{target} was missed by {miss}");
    }
    assert!((pick(above, floor, None).unwrap().y - f64::from(house.height)).abs() < 0.05);
    let below = DAffine3::from_translation(DVec3::X * 1e6) * DAffine3::from_scale(dvec3(50.0, 2.0, 50.0));
    assert!(pick(above, floor, Some(below)).unwrap().distance(floor) < 0.06);
    assert_eq!(pick(above, above + DVec3::X, Some(below)), None);
}

#[cfg(target_os = "linux")]
#[test]
fn a_click_on_the_floor_or_on_the_map_walks_there_round_walls_and_through_doors() {
    use crate::support::desktop::Desktop;
    let mut desktop = Desktop::show(walled(6.0), "us", &["world.json"], "hall");
    desktop.x(&["key", "m", "m"]);
    desktop.until_picture("the map", |picture| picture.pixels.contains(&[120, 200, 255]));
    // The map is as high as it is wide, with X to the right and Z downwards.
    desktop.click([640.0, 360.0 + 4.0 * 24.7], 1);
    desktop.until("a walk round the wall", || {
        Some(desktop.eye()).filter(|eye| eye.with_y(0.0).distance(DVec3::Z * 4.0) < 0.3)
    });
    desktop.x(&["key", "m"]);
    desktop.turn_to(DVec3::Z);
    desktop.click_at(dvec3(0.0, 0.0, 9.0), 3);
    desktop.find_window("garden - Enfilade");
    desktop.until("a walk on", || Some(desktop.eye()).filter(|eye| (eye.z + 1.0).abs() < 0.3));
    let motions = desktop.close();
    assert!(motions.iter().any(|motion| crate::support::vector(&motion["pose"]["position"]).x.abs() > 3.2));
}
