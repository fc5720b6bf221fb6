//! Walking, bodies, sensors and doors in four dimensions.

use glam::DVec4;
use serde_json::{Value, json};

use crate::support::hyperspace::{assert_near, block, hall, point, point_of, solid};
use crate::support::plan::{connector, north, seamless, story};
use crate::support::{Folder, events, outcomes};

fn walk(space: Value, steps: Value) -> Value {
    Folder::with([("hall", space)]).walk_strictly("hall.json", steps)
}

fn stops(run: &Value) -> Vec<DVec4> {
    run["steps"].as_array().unwrap().iter().map(point).collect()
}

#[test]
fn a_wall_stops_a_visitor_on_any_axis_and_can_be_stepped_round_through_w() {
    let space = hall(json!([block([0.0, 2.0, 3.0, 0.0], [40.0, 4.0, 0.02, 2.0])]), json!([]));
    let steps = json!([{ "move": { "forward": 100, "ticks": 9 } }, { "moveW": 0.8 }, { "walkTo": [0, 3] }, { "moveW": -2 }, { "walk": 1 }, { "walkTo": [0, 0, 6, 0] }]);
    let stops = stops(&walk(space, steps));
    let expected = [
        [0.0, 0.0, 2.72, 0.0],
        [0.0, 0.0, 2.72, 2.0],
        [0.0, 0.0, 3.0, 2.0],
        [0.0, 0.0, 3.0, 1.27],
        [0.0, 0.0, 5.5, 1.27],
        [0.0, 0.0, 6.0, 0.0],
    ];
    for (stop, expected) in stops.into_iter().zip(expected) {
        assert_near(stop, expected, 0.06);
    }
}

#[test]
fn walking_never_leaves_the_slice_however_that_is_turned_and_whatever_is_met() {
    let ball = json!({ "type": "ball", "transform": { "position": [0.3, 1, 3, 1.2], "scale": 3 } });
    let run = walk(hall(json!([ball]), json!([])), json!([{ "turnW": [30, 0] }, { "walk": 0.4 }, { "walk": 3 }]));
    let stops = stops(&run);
    let ana = DVec4::new(0.0, 0.0, -0.5, 0.75_f64.sqrt());
    assert_near(stops[1], [0.0, 0.0, 0.866, 0.5], 0.001);
    assert!(run["steps"][2]["collided"] == true && stops[2].z > 4.0 && stops[2].dot(ana).abs() < 1e-9, "{}", stops[2]);
}

#[test]
fn a_visitor_climbs_a_step_jumps_on_to_a_bench_and_is_put_back_after_falling_off_along_w() {
    let mut space = hall(
        json!([block([0.0, 0.1, 2.0, 0.0], [4.0, 0.2, 2.0, 4.0]), block([0.0, 0.4, 4.0, 0.0], [4.0, 0.8, 2.0, 4.0])]),
        json!([]),
    );
    space["baseLayer"]["colliders"][0] = block([0.0, -0.5, 0.0, 0.0], [20.0, 1.0, 20.0, 4.0]);
    let run = walk(space, json!([{ "walk": 2 }, { "jump": true }, { "walk": 0.6 }, { "moveW": 1.5 }, { "wait": 3 }]));
    let stops = stops(&run);
    assert_near(stops[0], [0.0, 0.2, 2.75, 0.0], 0.06);
    assert!((stops[2].y - 0.8).abs() < 1e-6 && stops[2].z > 3.2, "{}", stops[2]);
    assert!(events(&run, "visitor:respawned").len() == 1 && point(&run) == DVec4::ZERO && run["grounded"] == true);
}

#[test]
fn gravity_pulls_props_along_any_axis_and_visitors_only_down() {
    let end = json!({ "type": "plane", "transform": { "position": [0, 0, 0, 3], "rotation": [0, 0, 0, 0, -90, 0] } });
    let body = json!([{ "name": "body" }]);
    let mut space = hall(
        json!([end]),
        json!([
            solid("cube", "tesseract", [4.0, 2.0, 0.0, 0.0], body.clone()),
            solid("ball", "hypersphere", [4.0, 2.0, 0.0, -2.0], body)
        ]),
    );
    space["baseLayer"]["gravity"] = json!([0, 0, 0, 5]);
    let run = walk(space, json!([{ "jump": true }, { "wait": 6 }]));
    assert_near(point_of(&run, "cube"), [4.0, 2.0, 0.0, 2.5], 0.01);
    assert_near(point_of(&run, "ball"), [4.0, 2.0, 0.0, 1.5], 0.01);
    assert_near(point(&run), [0.0; 4], 1e-9);
    let told = story(&run, &["prop:collided"], &["object", "other"]);
    assert_eq!(told[..3], ["prop:collided cube", "prop:collided cube ball", "prop:collided ball cube"]);
}

#[test]
fn a_visitor_pushes_a_prop_along_w_and_carries_it_there() {
    let space = hall(json!([]), json!([solid("cube", "tesseract", [0.0, 0.5, 0.0, 1.5], json!([{ "name": "body" }]))]));
    let pushed = walk(space.clone(), json!([{ "moveW": 2 }]));
    assert!(point(&pushed).w > 2.5 && point_of(&pushed, "cube").w > point(&pushed).w + 0.5, "{pushed}");
    let carried =
        walk(space, json!([{ "interact": true }, { "moveW": -2 }, { "wait": 1 }, { "drop": true }, { "wait": 2 }]));
    assert_near(point_of(&carried, "cube"), [0.0, 0.5, 1.7, -5.0], 0.1);
}

#[test]
fn sensors_portals_and_waypoints_are_only_where_their_w_is() {
    let mut space = hall(
        json!([]),
        json!([{ "id": "mat", "transform": { "position": [0, 0, 0, 3] }, "components": [{ "name": "trigger", "box": [2, 2, 2, 1] }] }]),
    );
    space["baseLayer"]["connectors"] = json!([{ "id": "ring", "transform": { "position": [0, 1, 0, 6] }, "connectorInfo": { "to": [{ "type": "portal", "spaceId": "hall", "connectorId": "ring" }] } }]);
    let world = json!({ "layers": [{ "key": "hall", "map": "hall.json", "waypoints": [{ "key": "far", "position": [0, 0, 0, -4], "radius": 1 }] }] });
    let steps = json!([{ "choose": "hall" }, { "warp": "far" }, { "moveW": 2.4 }, { "choose": "hall" }, { "walkTo": [0, 0, 0, -4] }, { "moveW": -1 }, { "warp": "far" }]);
    let run = Folder::with([("hall", space), ("world", world)]).walk_strictly(".", steps);
    assert_eq!(outcomes(&run), ["refused", "refused", "done", "done", "arrived", "done", "done"]);
    assert_eq!(
        story(&run, &["object:", "connector:enter", "waypoint:unlocked"], &[])[..3],
        ["object:enter", "object:leave", "connector:enter"]
    );
    assert_near(stops(&run)[3], [0.0, 0.0, 1.0, 6.0], 1e-6);
    assert_near(point(&run), [0.0, 0.0, 0.0, -4.0], 1e-6);
}

#[test]
fn a_wall_that_faces_along_w_is_slid_along_however_slightly_the_slice_leans_into_it() {
    let space = hall(json!([block([0.0, 2.0, 0.0, 2.0], [40.0, 4.0, 40.0, 2.0])]), json!([]));
    let run = walk(space, json!([{ "moveW": 1 }, { "turnW": [5, 0] }, { "face": 85 }, { "walk": 2 }]));
    assert!(point(&run).x > 4.5 && point(&run).w < 0.76, "{}", point(&run));
}

#[test]
fn a_route_is_found_at_the_visitors_own_w_and_ends_along_it() {
    let space = hall(json!([block([0.0, 2.0, 3.0, 2.0], [2.0, 4.0, 0.5, 1.0])]), json!([]));
    let run = walk(space, json!([{ "moveW": 0.8 }, { "goTo": [0, 0, 6, -1] }]));
    assert!(outcomes(&run)[1] == "arrived" && run["steps"][1]["length"].as_f64() > Some(9.3), "{}", run["steps"]);
    assert_near(point(&run), [0.0, 0.0, 6.0, -1.0], 0.01);
}

#[test]
fn a_light_body_bears_a_heavy_one_and_one_that_is_pinned_does_not_keep_colliding() {
    let cube = |id, position, mass: f64| solid(id, "tesseract", position, json!([{ "name": "body", "mass": mass }]));
    let cubes = [
        cube("light", [4.0, 0.5, 0.0, 0.0], 1.0),
        cube("heavy", [4.0, 1.6, 0.0, 0.0], 1000.0),
        cube("pinned", [0.0, 0.5, 0.0, 1.5], 1.0),
    ];
    let space = hall(json!([block([0.0, 2.0, 0.0, 4.0], [2.0, 4.0, 2.0, 2.0])]), json!(cubes));
    let run = walk(space, json!([{ "moveW": 4 }]));
    assert_near(point_of(&run, "light"), [4.0, 0.5, 0.0, 0.0], 0.01);
    assert_near(point_of(&run, "heavy"), [4.0, 1.5, 0.0, 0.0], 0.02);
    assert_near(point_of(&run, "pinned"), [0.0, 0.5, 0.0, 2.5], 0.01);
    assert!(events(&run, "prop:collided").len() < 6);
}

#[test]
fn a_door_that_turns_a_visitor_turns_their_lean_into_w_with_them() {
    let with = |connector: Value| {
        let mut space = hall(json!([]), json!([]));
        space["baseLayer"]["connectors"] = json!([connector]);
        space
    };
    let folder = Folder::with([
        ("hall", with(north([seamless("annex", "side")]))),
        ("annex", with(connector("side", [0.0, 0.0], 90.0, [seamless("hall", "north")]))),
    ]);
    let run = folder.walk_strictly("hall.json", json!([{ "turnW": [30, 0] }, { "walk": 4 }]));
    assert!(run["space"] == "annex" && (point(&run).w - 5.0).abs() < 0.05, "{}", point(&run));
}
