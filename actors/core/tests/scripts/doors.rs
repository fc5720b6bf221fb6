//! Walking through seamless connectors, and into boundaries.

use glam::{DAffine3, dvec3};
use serde_json::{Value, json};

use crate::support::plan::{
    assert_at, connector, hall_and_garden, linked_by, north, portal, room, route, seamless, south, story, strides,
};
use crate::support::{Folder, outcomes, strict, vector};

#[test]
fn a_walk_goes_on_through_a_door_with_no_tick_lost() {
    let (run, trace) = Folder::with(hall_and_garden()).trace("hall.json", json!([{ "walk": 4 }]));
    assert_at(&run, [0.0, 0.0, 0.0]);
    assert_eq!((&run["space"], trace.len()), (&json!("garden"), 241));
    assert!(trace[240].abs_diff_eq(dvec3(0.0, 0.0, 10.0), 1e-4));
    assert_eq!(
        story(&run, &["connector", "space:changed"], &["space", "connector", "from", "to", "via"]),
        ["connector:enter hall north", "connector:leave hall north", "space:changed hall garden seamless"]
    );
}

#[test]
fn a_jump_carries_through() {
    let steps = json!([{ "walk": 1.8 }, { "jump": true }, { "walk": 1 }]);
    let folder = Folder::with(hall_and_garden().into_iter().chain([("yard", room(json!([])))]));
    let [(run, through), (_, plain)] = ["hall.json", "yard.json"].map(|target| folder.trace(target, steps.clone()));
    assert_eq!(route(&run), ["garden"]);
    assert!(through.iter().zip(&plain).all(|(one, other)| one.distance(*other) < 1e-4));
}

#[test]
fn someone_in_the_doorway_is_not_bounced_and_gets_no_picker() {
    let garden = room([south([seamless("hall", "north"), portal("attic", None)])]);
    let folder = Folder::with([hall_and_garden()[0].clone(), ("garden", garden), ("attic", room(json!([])))]);
    let shuffle = |right: f64| json!({ "move": { "right": right, "ticks": 20 } });
    let steps = json!([
        { "walkTo": [0, 5] }, shuffle(0.5), shuffle(-0.5), { "walkTo": [0, 6] }, { "wait": 2 }, shuffle(0.5), shuffle(-0.5),
        { "choose": "attic" }, { "walkTo": [0, -3] }, { "walkTo": [0, -4.6] }, { "choose": "attic" },
    ]);
    let run = folder.walk_strictly("hall.json", steps);
    assert_eq!(route(&run), ["garden", "attic"]);
    assert_eq!([0, 3, 7, 10].map(|step| outcomes(&run)[step]), ["arrived", "crossed", "refused", "done"]);
}

#[test]
fn backing_out_undoes_a_crossing_wherever_the_far_side_leads() {
    let back_out = |ticks: u32| json!({ "move": { "forward": -2.5, "ticks": ticks } });
    for (far_side, later) in [(json!([]), "garden"), (json!([seamless("attic", "north")]), "attic")] {
        let files =
            [hall_and_garden()[0].clone(), ("garden", room([south(far_side)])), ("attic", room([north(json!([]))]))];
        let folder = Folder::with(files);
        let run = folder.walk("hall.json", json!([{ "walk": 2.1 }, { "wait": 1 }, back_out(126)]));
        assert_eq!(route(&run), ["garden", "hall"]);
        assert_at(&run, [0.0; 3]);
        // Once they have left the doorway, it leads where the file says.
        assert_eq!(folder.walk("hall.json", json!([{ "walk": 3 }, back_out(90)]))["space"], later);
    }
}

#[test]
fn a_wide_door_can_be_backed_out_of_beside_a_narrow_one() {
    let [(_, mut hall), garden] = hall_and_garden();
    hall["baseLayer"]["connectors"][0]["transform"]["scale"][0] = json!(4);
    let steps = json!([{ "walkTo": [1.8, 0] }, { "face": 0 }, { "walk": 2.1 }, { "face": 180 }, { "walk": 1 }]);
    assert_eq!(route(&Folder::with([("hall", hall), garden]).walk("hall.json", steps)), ["garden", "hall"]);
}

#[test]
fn there_and_back_restores_the_placement_even_if_the_link_back_is_off() {
    let shift = |x: f64, z: f64| DAffine3::from_translation(dvec3(x, 0.0, z));
    let folder = Folder::with([
        ("hall", room([north([linked_by("garden", "south", shift(0.0, -10.0))])])),
        ("garden", room([south([linked_by("hall", "north", shift(0.3, 10.2))])])),
    ]);
    let (run, trace) = folder.trace("hall.json", json!([{ "walk": 4 }, { "move": { "forward": -2.5, "ticks": 240 } }]));
    assert!(vector(&run["position"]).length() < 1e-3 && trace[480].length() < 1e-3 && strides(&trace).1 < 1.001);
}

#[test]
fn a_room_may_lead_into_itself_and_a_loop_need_not_close() {
    let endless = room([north([seamless("loop", "south")]), south([seamless("loop", "north")])]);
    let (run, trace) = Folder::with([("loop", endless)]).trace("loop.json", json!([{ "walk": 20 }]));
    assert_eq!(route(&run), ["loop"; 5]);
    assert!(trace[1200].abs_diff_eq(dvec3(0.0, 0.0, 50.0), 1e-3));

    // Three right-angled corners, and back at the start.
    let corner = |before: &str, next: &str| {
        room([south([seamless(before, "east")]), connector("east", [5.0, 0.0], 270.0, [seamless(next, "south")])])
    };
    let folder = Folder::with([("a", corner("c", "b")), ("b", corner("a", "c")), ("c", corner("b", "a"))]);
    let leg = [json!({ "walkTo": [6, 0] }), json!({ "walkTo": [0, 0] })];
    let (run, trace) = folder.trace("a.json", Value::from_iter(leg.iter().cycle().take(6).cloned()));
    assert_eq!(route(&run), ["b", "c", "a"]);
    assert!(trace[trace.len() - 1].abs_diff_eq(dvec3(0.0, 0.0, -10.0), 0.01) && strides(&trace).1 < 1.001);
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
    let mut folder = Folder::with([("loft", room([hatch]))]);
    let fall = |folder: &Folder| folder.walk("loft.json", json!([{ "walkTo": [0, 10.5] }, { "wait": 3 }]));
    assert_at(&fall(&folder), [0.0, -1.85, 10.5]);
    folder.write("cellar.json", room(json!([])));
    assert_at(&fall(&folder), [0.0, 0.0, -0.5]);

    let [hall, (_, mut void)] = hall_and_garden();
    void["baseLayer"]["colliders"] = json!([]);
    let run = Folder::with([hall, ("garden", void)])
        .walk("hall.json", json!([{ "walk": 3 }, { "face": 180 }, { "walk": 2 }]));
    assert_eq!((route(&run), &run["grounded"]), (vec!["garden", "hall"], &json!(true)));
}

#[test]
fn a_door_opens_when_a_retry_brings_its_far_side() {
    let folder = Folder::with(hall_and_garden());
    let faults = serde_json::from_value(json!([{ "url": "*garden.json", "fault": "fail", "times": 2 }])).unwrap();
    let run = folder.walk_with("hall.json", json!([{ "walk": 2.5 }, { "walk": 1 }]), strict().with_faults(faults));
    assert_at(&run["steps"][0], [0.0, 0.0, 4.75]);
    assert_eq!(run["space"], "garden");
}

#[test]
fn a_boundary_holds_but_for_a_door_that_lies_on_it() {
    let [(_, mut hall), garden] = hall_and_garden();
    hall["baseLayer"]["boundaries"] = json!([{ "points": [[-3, -2], [3, -2], [3, 5], [-3, 5]] }]);
    let steps = json!([
        { "face": 90 }, { "walk": 2 }, { "jump": true }, { "walk": 1 }, { "face": 0 }, { "walk": 3 },
        { "walkTo": [0, 4] }, { "walkTo": [0, 6] },
    ]);
    let run = Folder::with([("hall", hall), garden]).walk("hall.json", steps);
    assert_at(&run["steps"][3], [2.73, 0.0, 0.0]);
    assert_at(&run["steps"][5], [2.73, 0.0, 4.73]);
    assert_eq!(run["space"], "garden");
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
        let run = Folder::with([("hall", hall), garden]).walk("hall.json", steps);
        assert_eq!(route(&run), ["garden"], "{position:?}");
    }
}
