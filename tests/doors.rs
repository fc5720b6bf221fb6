//! Walking through seamless connectors, and into boundaries.

use glam::{DAffine3, DMat4, DVec3, dvec3};
use serde_json::{Value, json};

use crate::support::plan::{
    assert_at, connector, hall_and_garden, north, portal, room, route, seamless, south, story, strides,
};
use crate::support::{Product, outcomes, vector};

fn linked_by(space: &str, connector: &str, matrix: DAffine3) -> Value {
    let mut link = seamless(space, connector);
    link["transform"] = json!(DMat4::from(matrix).to_cols_array());
    link
}

#[test]
fn a_walk_goes_on_through_a_door_with_no_tick_lost() {
    let (run, trace) = Product::with(hall_and_garden()).trace("hall.json", json!([{ "walk": 4 }]));
    assert_at(&run, [0.0, 0.0, 0.0]);
    assert_eq!((&run["space"], trace.len()), (&json!("garden"), 241));
    assert!(trace[240].abs_diff_eq(dvec3(0.0, 0.0, 10.0), 1e-4));
    assert_eq!(
        story(&run, &["connector", "space:changed"], &["space", "connector", "from", "to", "via"]),
        ["connector:enter hall north", "connector:leave hall north", "space:changed hall garden seamless"]
    );
}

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
fn a_jump_carries_through() {
    let steps = json!([{ "walk": 1.8 }, { "jump": true }, { "walk": 1 }]);
    let product = Product::with(hall_and_garden().into_iter().chain([("yard", room(json!([])))]));
    let [(run, through), (_, plain)] = ["hall.json", "yard.json"].map(|target| product.trace(target, steps.clone()));
    assert_eq!(route(&run), ["garden"]);
    assert!(through.iter().zip(&plain).all(|(one, other)| one.distance(*other) < 1e-4));
}

#[test]
fn someone_in_the_doorway_is_not_bounced_and_gets_no_picker() {
    let garden = room([south([seamless("hall", "north"), portal("attic", None)])]);
    let product = Product::with([hall_and_garden()[0].clone(), ("garden", garden), ("attic", room(json!([])))]);
    let shuffle = |right: f64| json!({ "move": { "right": right, "ticks": 20 } });
    let steps = json!([
        { "walkTo": [0, 5] }, shuffle(0.5), shuffle(-0.5), { "walkTo": [0, 6] }, { "wait": 2 }, shuffle(0.5), shuffle(-0.5),
        { "choose": "attic" }, { "walkTo": [0, -3] }, { "walkTo": [0, -4.6] }, { "choose": "attic" },
    ]);
    let run = product.walk("hall.json", steps, &["--strict"]);
    assert_eq!(route(&run), ["garden", "attic"]);
    assert_eq!([0, 3, 7, 10].map(|step| outcomes(&run)[step]), ["arrived", "crossed", "refused", "done"]);
}

#[test]
fn backing_out_undoes_a_crossing_wherever_the_far_side_leads() {
    let back_out = |ticks: u32| json!({ "move": { "forward": -2.5, "ticks": ticks } });
    for (far_side, later) in [(json!([]), "garden"), (json!([seamless("attic", "north")]), "attic")] {
        let files =
            [hall_and_garden()[0].clone(), ("garden", room([south(far_side)])), ("attic", room([north(json!([]))]))];
        let product = Product::with(files);
        let run = product.walk("hall.json", json!([{ "walk": 2.1 }, { "wait": 1 }, back_out(126)]), &[]);
        assert_eq!(route(&run), ["garden", "hall"]);
        assert_at(&run, [0.0; 3]);
        // Once they have left the doorway, it leads where the file says.
        assert_eq!(product.walk("hall.json", json!([{ "walk": 3 }, back_out(90)]), &[])["space"], later);
    }
}

#[test]
fn a_wide_door_can_be_backed_out_of_beside_a_narrow_one() {
    let [(_, mut hall), garden] = hall_and_garden();
    hall["baseLayer"]["connectors"][0]["transform"]["scale"][0] = json!(4);
    let steps = json!([{ "walkTo": [1.8, 0] }, { "face": 0 }, { "walk": 2.1 }, { "face": 180 }, { "walk": 1 }]);
    assert_eq!(route(&Product::with([("hall", hall), garden]).walk("hall.json", steps, &[])), ["garden", "hall"]);
}

#[test]
fn there_and_back_restores_the_placement_even_if_the_link_back_is_off() {
    let shift = |x: f64, z: f64| DAffine3::from_translation(dvec3(x, 0.0, z));
    let product = Product::with([
        ("hall", room([north([linked_by("garden", "south", shift(0.0, -10.0))])])),
        ("garden", room([south([linked_by("hall", "north", shift(0.3, 10.2))])])),
    ]);
    let (run, trace) =
        product.trace("hall.json", json!([{ "walk": 4 }, { "move": { "forward": -2.5, "ticks": 240 } }]));
    assert!(vector(&run["position"]).length() < 1e-3 && trace[480].length() < 1e-3 && strides(&trace).1 < 1.001);
}

#[test]
fn a_room_may_lead_into_itself_and_a_loop_need_not_close() {
    let endless = room([north([seamless("loop", "south")]), south([seamless("loop", "north")])]);
    let (run, trace) = Product::with([("loop", endless)]).trace("loop.json", json!([{ "walk": 20 }]));
    assert_eq!(route(&run), ["loop"; 5]);
    assert!(trace[1200].abs_diff_eq(dvec3(0.0, 0.0, 50.0), 1e-3));

    // Three right-angled corners, and back at the start.
    let corner = |before: &str, next: &str| {
        room([south([seamless(before, "east")]), connector("east", [5.0, 0.0], 270.0, [seamless(next, "south")])])
    };
    let product = Product::with([("a", corner("c", "b")), ("b", corner("a", "c")), ("c", corner("b", "a"))]);
    let leg = [json!({ "walkTo": [6, 0] }), json!({ "walkTo": [0, 0] })];
    let (run, trace) = product.trace("a.json", Value::from_iter(leg.iter().cycle().take(6).cloned()));
    assert_eq!(route(&run), ["b", "c", "a"]);
    assert!(trace[trace.len() - 1].abs_diff_eq(dvec3(0.0, 0.0, -10.0), 0.01) && strides(&trace).1 < 1.001);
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
fn a_hatch_is_fallen_through_unless_it_is_shut_and_a_floorless_space_is_only_flown_in() {
    let mut hatch = connector(
        "hatch",
        [0.0, 11.0],
        0.0,
        [linked_by("cellar", "top", DAffine3::from_translation(dvec3(0.0, 4.0, -11.0)))],
    );
    hatch["transform"] = json!({ "position": [0, -0.5, 11], "rotation": [-90, 0, 0], "scale": [4, 4, 0.2] });
    let product = Product::with([("loft", room([hatch]))]);
    let fall = || product.walk("loft.json", json!([{ "walkTo": [0, 10.5] }, { "wait": 3 }]), &[]);
    assert_at(&fall(), [0.0, -1.85, 10.5]);
    product.write("cellar.json", room(json!([])).to_string());
    assert_at(&fall(), [0.0, 0.0, -0.5]);

    let [hall, (_, mut void)] = hall_and_garden();
    void["baseLayer"]["colliders"] = json!([]);
    let run = Product::with([hall, ("garden", void)]).walk(
        "hall.json",
        json!([{ "walk": 3 }, { "face": 180 }, { "walk": 2 }]),
        &[],
    );
    assert_eq!((route(&run), &run["grounded"]), (vec!["garden", "hall"], &json!(true)));
}

#[test]
fn a_door_opens_when_a_retry_brings_its_far_side() {
    let product = Product::with(hall_and_garden());
    product.write("faults.json", json!([{ "url": "*garden.json", "fault": "fail", "times": 2 }]).to_string());
    let run =
        product.walk("hall.json", json!([{ "walk": 2.5 }, { "walk": 1 }]), &["--faults", "faults.json", "--strict"]);
    assert_at(&run["steps"][0], [0.0, 0.0, 4.75]);
    assert_eq!(run["space"], "garden");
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

#[test]
fn a_boundary_holds_but_for_a_door_that_lies_on_it() {
    let [(_, mut hall), garden] = hall_and_garden();
    hall["baseLayer"]["boundaries"] = json!([{ "points": [[-3, -2], [3, -2], [3, 5], [-3, 5]] }]);
    let steps = json!([
        { "face": 90 }, { "walk": 2 }, { "jump": true }, { "walk": 1 }, { "face": 0 }, { "walk": 3 },
        { "walkTo": [0, 4] }, { "walkTo": [0, 6] },
    ]);
    let run = Product::with([("hall", hall), garden]).walk("hall.json", steps, &[]);
    assert_at(&run["steps"][3], [2.73, 0.0, 0.0]);
    assert_at(&run["steps"][5], [2.73, 0.0, 4.73]);
    assert_eq!(run["space"], "garden");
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
fn whatever_stands_just_behind_a_door_is_cut_away() {
    let parapet = ([0.0, 0.45, 5.15], [9.0, 0.9, 0.2]);
    let beam = ([0.0, 2.0, 5.15], [9.0, 1.4, 0.2]);
    let half_wall = ([2.1, 1.5, 5.15], [4.0, 3.0, 0.2]);
    for (position, scale) in [parapet, beam, half_wall] {
        let [(_, mut hall), garden] = hall_and_garden();
        let solid = json!({ "type": "box", "transform": { "position": position, "scale": scale } });
        hall["baseLayer"]["colliders"].as_array_mut().unwrap().push(solid);
        let steps = json!([{ "walkTo": [0.2, 4] }, { "walkTo": [0.2, 7], "timeout": 4 }]);
        let run = Product::with([("hall", hall), garden]).walk("hall.json", steps, &[]);
        assert_eq!(route(&run), ["garden"], "{position:?}");
    }
}

#[test]
fn check_finds_a_door_that_is_inside_a_wall() {
    let report = with_wall_behind_the_door(-0.15, false).run(&["check", "hall.json"]);
    assert!(report.stderr.contains("connectors[0]"), "{report:?}");
}
