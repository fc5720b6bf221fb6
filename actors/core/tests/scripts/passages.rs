//! Portals, corridors and waypoints.

use enfilade_core::Options;
use serde_json::{Value, json};

use crate::support::plan::{
    assert_at, connector, hall_and_garden, north, portal, room, route, seamless, south, story, strides,
};
use crate::support::{Folder, outcomes};

/// Two layers of one empty map, with a corridor from z = 4 in `ground` to x = 6, z = −8 in `upper`.
fn abbey(corridor: Value, ground: Value, upper: Value) -> Folder {
    let merged = |mut base: Value, more: Value| {
        base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        base
    };
    let stairs = json!({
        "key": "stairs", "fromLayer": "ground", "toLayer": "upper",
        "entryBox": { "min": [-1, 0, 4], "max": [1, 3, 6] }, "exitBox": { "min": [5, 0, -8], "max": [7, 3, -6] },
    });
    let layers = [("ground", ground), ("upper", upper)]
        .map(|(key, more)| merged(json!({ "key": key, "map": "yard.json" }), more));
    Folder::with([
        ("yard", room(json!([]))),
        ("world", json!({ "layers": layers, "corridors": [merged(stairs, corridor)] })),
    ])
}

fn back(seconds: f64) -> Value {
    json!({ "move": { "forward": -2.5, "ticks": (60.0 * seconds) as u32 } })
}

fn refusals(run: &Value) -> Vec<String> {
    story(run, &["corridor:refused", "travel:refused"], &["corridor", "reason", "needs"])
}

#[test]
fn a_portal_is_picked_from_inside_it_and_sets_down_beyond_its_target() {
    let mut attic = room([connector("hatch", [3.0, 2.0], 90.0, [portal("hall", Some("north"))])]);
    attic["baseLayer"]["connectors"][0]["transform"]["position"][1] = json!(1.7);
    attic["baseLayer"]["spawnPoint"] = json!({ "position": [-4, 0, 1], "yaw": 45 });
    let hall = room([north([portal("attic", Some("hatch")), portal("attic", None)])]);
    let steps = json!([
        { "choose": "attic" }, { "walkTo": [0, 5] }, { "choose": "cellar" }, { "interact": true }, { "choose": "attic" },
        { "choose": "hall" }, { "walkTo": [3, 2] }, { "interact": true }, { "walkTo": [0, 5] }, { "choose": "#2" },
    ]);
    let run = Folder::with([("hall", hall), ("attic", attic)]).walk_strictly("hall.json", steps);
    assert_eq!(
        outcomes(&run),
        ["refused", "arrived", "refused", "refused", "done", "refused", "arrived", "done", "arrived", "done"]
    );
    for (step, position, yaw) in [(4, [4.0, 0.0, 2.0], 90.0), (7, [0.0, 0.0, 4.0], 180.0), (9, [-4.0, 0.0, 1.0], 45.0)]
    {
        assert_at(&run["steps"][step], position);
        assert!((run["steps"][step]["yaw"].as_f64().unwrap().abs() - yaw).abs() < 1e-6);
    }
    assert_eq!(
        story(&run, &["connector", "space:changed"], &["connector", "via"])[..4],
        ["connector:enter north", "connector:portal:select north", "connector:leave north", "space:changed portal"]
    );
}

#[test]
fn a_corridor_keeps_the_offset_and_the_stride_and_leads_back_only_if_it_says_so() {
    for (bidirectional, expected) in [(false, &["upper"][..]), (true, &["upper", "ground"])] {
        let folder = abbey(
            json!({ "bidirectional": bidirectional }),
            json!({ "spawn": { "position": [0.5, 0, 0] } }),
            json!({}),
        );
        let (run, trace) = folder.trace(".", json!([{ "walk": 3 }, back(3.0)]));
        assert_at(&run["steps"][0], [6.5, 0.0, -4.5]);
        assert_eq!(route(&run), expected);
        let (least, most) = strides(&trace[..=300]);
        assert!(least > 0.999 && most < 1.001, "{least} to {most}");
    }
}

#[test]
fn a_corridor_may_turn_the_visitor() {
    let run = abbey(json!({ "yaw": 270, "style": "fade" }), json!({}), json!({})).walk(".", json!([{ "walk": 2.6 }]));
    assert_at(&run, [3.5, 0.0, -8.0]);
    assert_eq!(run["yaw"], 270.0);
}

#[test]
fn a_cooldown_refuses_once_for_each_entry_and_then_passes() {
    let folder = abbey(json!({ "bidirectional": true, "cooldownMillis": 3000 }), json!({}), json!({}));
    let steps = json!([{ "walk": 2.6 }, back(0.6), { "wait": 4 }, { "walk": 1 }, back(0.8)]);
    let run = folder.walk(".", steps);
    assert_eq!(refusals(&run), ["corridor:refused stairs cooldown"]);
    assert_eq!((&run["steps"][2]["space"], &run["space"]), (&json!("upper"), &json!("ground")));
}

#[test]
fn requirements_are_met_by_waypoints_and_flags() {
    let shrine = json!({ "waypoints": [{ "key": "shrine", "position": [5, 0, 0] }] });
    let folder =
        abbey(json!({ "requirements": ["waypoint:ground/shrine"] }), shrine, json!({ "requirements": ["flag:key"] }));
    let attempt = [json!({ "walkTo": [0, 3] }), json!({ "walkTo": [0, 5] }), json!({ "wait": 1 })];
    let steps =
        [&attempt[..], &[json!({ "walkTo": [4, 0] })], &attempt, &[json!({ "flag": "key" })], &attempt].concat();
    let run = folder.walk_strictly(".", steps.into());
    assert_eq!(
        refusals(&run),
        ["corridor:refused stairs requirement waypoint:ground/shrine", "corridor:refused stairs requirement flag:key"]
    );
    assert_eq!(route(&run), ["upper"]);
}

#[test]
fn a_layers_requirements_gate_every_way_in() {
    let layers = json!([
        { "key": "hall", "map": "hall.json" },
        { "key": "vault", "map": "vault.json", "requirements": ["flag:key"],
          "waypoints": [{ "key": "safe", "position": [3, 0, 3], "unlockedByDefault": true, "global": true }] },
    ]);
    let folder = Folder::with([
        ("hall", room([north([seamless("vault", "south"), portal("vault", None)])])),
        ("vault", room([south(json!([]))])),
        ("world", json!({ "layers": layers })),
    ]);
    let ways =
        [json!({ "walk": 1 }), json!({ "choose": "vault" }), json!({ "warp": "safe" }), json!({ "visit": "vault" })];
    for way in ways {
        for (is_set, space) in [(false, "hall"), (true, "vault")] {
            let steps = json!([{ "flag": "key", "set": is_set }, { "walkTo": [0, 4.6] }, way]);
            assert_eq!(folder.walk(".", steps)["space"], space, "{way}");
        }
    }
}

#[test]
fn the_way_back_is_gated_too_once_the_doorway_has_been_left() {
    let layers = json!([{ "key": "hall", "map": "hall.json", "requirements": ["flag:key"] }]);
    let folder = Folder::with(hall_and_garden().into_iter().chain([("world", json!({ "layers": layers }))]));
    for (seconds, space) in [(2.1, "hall"), (4.0, "garden")] {
        let steps = json!([{ "flag": "key" }, { "walk": seconds }, { "flag": "key", "set": false }, back(seconds)]);
        assert_eq!(folder.walk(".", steps)["space"], space);
    }
}

#[test]
fn a_waypoint_unlocks_once_by_nearness_and_is_reached_from_its_own_layer() {
    let ground = json!({ "waypoints": [
        { "key": "well", "position": [5, 1.5, 0], "radius": 1, "yaw": 90 },
        { "key": "gate", "position": [-3, 0, 0], "unlockedByDefault": true, "global": true },
        { "key": "crypt", "position": [0, 0, 0], "requirements": ["flag:brave"] },
    ] });
    let steps = json!([
        { "warp": "well" }, { "walkTo": [3.9, 0] }, { "warp": "well" }, { "walkTo": [4.1, 0] }, { "walkTo": [0, 0] },
        { "warp": "well" }, { "warp": "crypt" }, { "walkTo": [0, 3] }, { "walkTo": [0, 5] }, { "warp": "well" }, { "warp": "gate" },
    ]);
    let run = abbey(json!({}), ground, json!({})).walk_strictly("world.json", steps);
    assert_eq!(story(&run, &["waypoint:unlocked"], &["space", "waypoint"]), ["waypoint:unlocked ground well"]);
    assert_eq!(
        refusals(&run),
        [
            "travel:refused locked",
            "travel:refused locked",
            "travel:refused requirement flag:brave",
            "travel:refused unknown"
        ]
    );
    assert_at(&run["steps"][5], [5.0, 0.0, 0.0]);
    assert_at(&run, [-3.0, 0.0, 0.0]);
    assert_eq!((&run["steps"][5]["yaw"], route(&run)), (&json!(90.0), vec!["upper", "ground"]));
}

#[test]
fn a_layer_can_be_visited_from_the_menu_when_it_is_listed() {
    let steps = json!([{ "visit": "upper" }, { "visit": "ground" }, { "walkTo": [0, 5] }, { "visit": "ground" }, { "visit": "upper" }]);
    for (mode, expected) in
        [("listed", ["done", "done"]), ("discovered", ["refused", "done"]), ("hidden", ["refused"; 2])]
    {
        let run = abbey(json!({}), json!({}), json!({ "visibilityMode": mode })).walk(".", steps.clone());
        assert_eq!([outcomes(&run)[0], outcomes(&run)[4]], expected, "{mode}");
    }
}

#[test]
fn a_corridor_whose_far_side_is_loading_says_so_once_and_goes_when_it_is_ready() {
    let mut folder = abbey(json!({}), json!({}), json!({ "map": "loft.json" }));
    folder.write("loft.json", room(json!([])));
    let faults = serde_json::from_value(json!([{ "url": "*loft.json", "fault": "fail", "times": 2 }])).unwrap();
    let run = folder.walk_with(
        ".",
        json!([{ "walkTo": [0, 5] }, { "warp": "nowhere" }, { "wait": 2 }]),
        Options::default().with_faults(faults),
    );
    assert_eq!(refusals(&run), ["corridor:refused stairs loading", "travel:refused unknown"]);
    assert_eq!((outcomes(&run)[1], route(&run)), ("refused", vec!["upper"]));
    assert_at(&run, [6.0, 0.0, -7.0]);
}
