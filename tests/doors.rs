//! Seamless connectors, through `check`, `run` and `replay`. The rest is in `actors/core/tests/scripts`.

use glam::{DAffine3, DVec3, dvec3};
use serde_json::{Value, json};

use crate::support::plan::{assert_at, hall_and_garden, linked_by, north, room, route, story, strides};
use crate::support::{Product, outcomes, vector};

#[test]
fn strides_are_even_between_any_frames_and_floors_that_disagree() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut between = |least: f64, most: f64| least + (most - least) * random.f64();
    for _ in 0..8 {
        let yaw = between(-180.0, 180.0);
        let offset = dvec3(between(-900.0, 900.0), between(-50.0, 50.0), between(-900.0, 900.0));
        let garden_from_hall = DAffine3::from_translation(offset) * DAffine3::from_rotation_y(yaw.to_radians());
        let mut any_transform = || {
            let rotation = [(); 3].map(|()| between(-180.0, 180.0));
            json!({ "position": [between(-9.0, 9.0), 2, 3], "rotation": rotation, "scale": between(0.1, 9.0) })
        };
        let transforms = [any_transform(), any_transform()];
        let [source, target] = transforms.clone().map(|transform| {
            serde_json::from_value::<enfilade_messages::geometry::Transform>(transform).unwrap().to_affine()
        });
        let matrix = target.inverse() * garden_from_hall * source;
        let placed = |point: DVec3, yaw: f64, scale: Value| json!({ "position": garden_from_hall.transform_point3(point), "rotation": [0, yaw, 0], "scale": scale });
        let mut hall = room([north([linked_by("garden", "south", matrix)])]);
        hall["baseLayer"]["transform"] = transforms[0].clone();
        let garden = json!({ "baseLayer": {
            "transform": transforms[1],
            "spawnPoint": { "position": garden_from_hall.transform_point3(dvec3(0.0, 0.1, 9.0)) },
            "colliders": [{ "type": "box", "transform": placed(dvec3(0.0, between(-0.6, -0.4), 9.0), yaw, json!([20, 1, 20])) }],
            "connectors": [{
                "id": "south",
                "transform": placed(dvec3(0.0, 1.1, between(4.7, 5.3)), yaw, json!([1.2, 2.2, 1])),
                "connectorInfo": { "to": [linked_by("hall", "north", matrix.inverse())] },
            }],
        } });
        let product = Product::with([("hall", hall), ("garden", garden)]);
        assert_eq!(product.json(&["check", "hall.json"])["problems"], json!([]));
        let (run, trace) =
            product.trace("hall.json", json!([{ "walk": 3 }, { "move": { "forward": -2.5, "ticks": 180 } }]));
        let (least, most) = strides(&trace);
        assert!(least > 0.999 && most < 1.05, "{least} to {most}");
        assert_eq!(route(&run), ["garden", "hall"]);
        assert!((run["steps"][0]["yaw"].as_f64().unwrap() - yaw).abs() < 1e-6);
        assert!(vector(&run["position"]).length() < 1e-3 && trace[360].length() < 1e-3, "{}", run["position"]);
    }
}

#[test]
fn a_door_whose_far_side_is_missing_is_solid_and_the_rest_goes_on() {
    let product = Product::with([hall_and_garden()[0].clone()]);
    product.write("script.json", json!([{ "walk": 3 }, { "walkTo": [2, 4] }, { "walkTo": [2, 7] }]).to_string());
    let ran = product.run(&["run", "hall.json", "--script", "script.json", "--json", "--strict"]).succeeded();
    assert!(ran.stderr.starts_with("warning[E100]: garden.json"), "{}", ran.stderr);
    let run = ran.json();
    assert_at(&run["steps"][0], [0.0, 0.0, 4.75]);
    assert_eq!((&run["steps"][0]["collided"], outcomes(&run)[2]), (&json!(true), "arrived"));
    assert_eq!(story(&run, &["space:error"], &["space", "code", "willRetry"]), ["space:error garden E100 false"]);
}

#[test]
fn a_crash_of_any_actor_at_a_crossing_changes_nothing() {
    let product = Product::with(hall_and_garden());
    let steps = json!([{ "walk": 2.5 }]);
    let calm = product.walk("hall.json", steps.clone(), &[]);
    let crossing = crate::support::events(&calm, "space:changed")[0]["tick"].as_u64().unwrap();
    let tale = |run: &Value| story(run, &["connector", "space:changed", "visitor"], &["tick"]);
    for actor in ["transitions", "physics/hall", "physics/garden", "space/*", "world", "preloader", "store", "*"] {
        for (fault, at) in [("panic", crossing), ("kill", crossing), ("panic", crossing + 1)] {
            product.write("faults.json", json!([{ "actor": actor, "fault": fault, "at": at }]).to_string());
            let run = product.walk(
                "hall.json",
                steps.clone(),
                &["--faults", "faults.json", "--strict", "--record", "run.log"],
            );
            assert_eq!((&run["hash"], tale(&run)), (&calm["hash"], tale(&calm)), "{fault} of {actor} at {at}");
            assert_eq!(product.json(&["replay", "run.log"])["hash"], calm["hash"]);
        }
    }
}

/// A hall and a garden, whose door has a wall so far behind it in the hall, as a box or as a model.
fn with_wall_behind_the_door(metres: f64, is_model: bool) -> Product {
    let [(_, mut hall), garden] = hall_and_garden();
    let z = 5.0 + metres;
    let wall = match is_model {
        true => json!({ "type": "model", "url": "wall.obj" }),
        false => json!({ "type": "box", "transform": { "position": [0, 1.5, z + 0.1], "scale": [20, 3, 0.2] } }),
    };
    hall["baseLayer"]["colliders"].as_array_mut().unwrap().push(wall);
    let product = Product::with([("hall", hall), garden]);
    product.write("wall.obj", format!("v -10 0 {z}\nv 10 0 {z}\nv 10 3 {z}\nv -10 3 {z}\nf 1 2 3 4\n"));
    product
}

#[test]
fn a_door_with_a_wall_just_behind_it_works_both_ways() {
    for (metres, is_model) in [(0.0, false), (0.1, false), (0.02, true), (0.15, true)] {
        let product = with_wall_behind_the_door(metres, is_model);
        let steps = [[0, 7], [0, -7], [2, 0], [2, 7]].map(|to| json!({ "walkTo": to, "timeout": 6 }));
        let run = product.walk("hall.json", json!(steps), &[]);
        assert_eq!(route(&run), ["garden", "hall"], "{metres} m");
        assert_eq!(outcomes(&run)[3], "timeout", "the wall stands beside the door");
        assert_eq!(product.codes("hall.json"), [""; 0]);
    }
}

#[test]
fn check_finds_a_door_that_is_inside_a_wall() {
    let report = with_wall_behind_the_door(-0.15, false).run(&["check", "hall.json"]);
    assert!(report.stderr.contains("connectors[0]"), "{report:?}");
}
