//! The components that need no file and no Lua: triggers, animations, bodies, details and links.

use serde_json::{Value, json};

use crate::support::furnishing::{hall, position_of, thing};
use crate::support::plan::story;
use crate::support::{Folder, outcomes, stops};

fn furnished(objects: Value) -> Folder {
    Folder::with([("hall", hall(objects))])
}

/// The hall, with a wall across it so far ahead.
fn walled(objects: Value, ahead: f64) -> Folder {
    let mut space = hall(objects);
    let wall = json!({ "type": "box", "transform": { "position": [0, 2, ahead], "scale": [6, 4, 0.1] } });
    space["baseLayer"]["colliders"].as_array_mut().unwrap().push(wall);
    Folder::with([("hall", space)])
}

#[test]
fn a_trigger_sets_the_flag_that_opens_a_corridor_once_it_has_what_it_needs() {
    let objects = json!([
        thing("mat", [0.0, 0.0, 3.0], json!({ "name": "trigger", "box": [1, 2, 1], "set": "power", "once": true })),
        thing(
            "lever",
            [0.0, 1.5, 1.0],
            json!({ "name": "trigger", "on": "interact", "needs": "power", "toggle": "open" })
        ),
    ]);
    let corridor = json!({
        "key": "hatch", "fromLayer": "hall", "toLayer": "yard", "requirements": ["flag:open"],
        "entryBox": { "min": [2, 0, -1], "max": [4, 3, 1] }, "exitBox": { "min": [-1, 0, -1], "max": [1, 3, 1] },
    });
    let world = json!({ "layers": [{ "key": "hall", "map": "hall.json" }, { "key": "yard", "map": "yard.json" }], "corridors": [corridor] });
    let folder = Folder::with([("hall", hall(objects)), ("yard", hall(json!([]))), ("world", world)]);
    let there = json!({ "walkTo": [3, 0] });
    let back = json!({ "walkTo": [0, 0] });
    let steps = json!([{ "interact": true }, there, back, { "walkTo": [0, 3] }, back, { "interact": true }, there]);
    let run = folder.walk_strictly(".", steps);
    assert_eq!(
        story(&run, &["flag:", "corridor:", "space:changed"], &["flag", "set", "to"]),
        ["corridor:refused", "flag:changed power true", "flag:changed open true", "space:changed yard"]
    );
    assert_eq!(run["flags"], json!(["open", "power"]));
}

#[test]
fn an_animation_goes_there_while_it_is_on_and_back_when_it_is_not() {
    let lift = |on| json!({ "name": "animate", "on": on, "to": { "position": [0, 3, 4] }, "seconds": 2, "ease": "linear", "radius": 5 });
    let folder = furnished(json!([
        thing("a", [0.0, 1.0, 4.0], lift(json!({ "flag": "up" }))),
        thing("b", [0.0, 1.0, 4.0], lift(json!("enter")))
    ]));
    let heights = |steps| {
        let run = folder.walk_strictly("hall.json", steps);
        ["a", "b"].map(|id| (position_of(&run, id).y * 10.0).round() / 10.0)
    };
    assert_eq!(heights(json!([{ "flag": "up" }, { "wait": 1 }])), [2.0, 2.0]);
    assert_eq!(heights(json!([{ "wait": 3 }])), [1.0, 3.0]);
    assert_eq!(heights(json!([{ "flag": "up" }, { "wait": 3 }, { "walkTo": [0, -4] }, { "wait": 3 }])), [3.0, 1.0]);
}

#[test]
fn a_body_falls_is_carried_is_thrown_and_stops_at_a_wall() {
    let mut space = hall(json!([thing("crate", [0.0, 2.0, 1.2], json!({ "name": "body" }))]));
    let wall = json!({ "type": "box", "transform": { "position": [4, 2, 0], "scale": [0.2, 4, 20] } });
    space["baseLayer"]["colliders"].as_array_mut().unwrap().push(wall);
    let folder = Folder::with([("hall", space)]);
    let take = [json!({ "wait": 2 }), json!({ "interact": true }), json!({ "face": 90 }), json!({ "wait": 1 })];
    let after = |count: usize, more: &[_]| folder.walk_strictly("hall.json", [&take[..count], more].concat().into());

    assert!(position_of(&after(1, &[]), "crate").abs_diff_eq([0.0, 0.2, 1.2].into(), 0.03));
    let carried = position_of(&after(4, &[]), "crate");
    assert!(carried.x > 0.8 && carried.y > 1.0 && carried.z.abs() < 0.1, "{carried}");
    let dropped = after(4, &[json!({ "drop": true }), json!({ "wait": 2 }), json!({ "drop": true })]);
    assert!(
        position_of(&dropped, "crate").abs_diff_eq(carried.with_y(0.2), 0.3)
            && outcomes(&dropped)[4..] == ["done", "done", "refused"]
    );
    let thrown = after(4, &[json!({ "interact": true }), json!({ "wait": 3 })]);
    assert_eq!(story(&thrown, &["prop:taken", "prop:released"], &["thrown"]), ["prop:taken", "prop:released true"]);
    let landed = position_of(&thrown, "crate");
    assert!((2.0..3.9).contains(&landed.x) && landed.y < 0.3, "{landed}");
}

#[test]
fn a_light_body_is_pushed_along_and_a_heavy_one_is_in_the_way() {
    let push = |mass: f64| {
        let body = json!([{ "name": "body", "mass": mass }]);
        let folder = furnished(
            json!([{ "id": "crate", "type": "shape", "transform": { "position": [0, 0.5, 2] }, "components": body }]),
        );
        let run = folder.walk_strictly("hall.json", json!([{ "walk": 2 }]));
        (stops(&run)[0].z, position_of(&run, "crate").z)
    };
    let (light, pushed) = push(5.0);
    let (heavy, stuck) = push(5000.0);
    assert!(light > 2.5 && pushed > light + 0.6, "{light} {pushed}");
    assert!(heavy < 1.4 && (stuck - 2.0).abs() < 0.05, "{heavy} {stuck}");
}

#[test]
fn a_body_bounces_by_its_own_value_whatever_else_is_on_the_same_floor() {
    let dead = thing("dead", [-3.0, 2.0, 3.0], json!({ "name": "body", "shape": "ball", "bounce": 0 }));
    let lively = thing("lively", [3.0, 2.0, 3.0], json!({ "name": "body", "shape": "ball", "bounce": 0.9 }));
    let drop = |objects: Value| furnished(objects).walk_strictly("hall.json", json!([{ "wait": 1 }]));
    let alone = position_of(&drop(json!([lively])), "lively").y;
    assert!(alone > 0.5, "{alone}");
    for objects in [json!([dead, lively]), json!([lively, dead])] {
        let run = drop(objects);
        let [low, high] = ["dead", "lively"].map(|id| position_of(&run, id).y);
        assert!((low - 0.2).abs() < 0.03 && (high - alone).abs() < 0.1, "{low} and {high}, not 0.2 and {alone}");
    }
}

#[test]
fn a_body_that_cannot_give_way_only_stops_whoever_pushes_it() {
    for (mass, wall) in [(500, 9.0), (50, 9.0), (1, 2.6)] {
        let body = json!([{ "name": "body", "mass": mass }]);
        let objects = json!([{ "type": "shape", "transform": { "position": [0, 0.5, 1.5] }, "components": body }]);
        let run = walled(objects, wall).walk_strictly("hall.json", json!([{ "walk": 4 }]));
        assert!(story(&run, &["actor:"], &[]).is_empty() && stops(&run)[0].z < wall - 1.0, "{mass} kg: {run}");
    }
}

#[test]
fn nothing_is_used_or_held_through_a_wall() {
    let folder = walled(json!([thing("ball", [0.0, 0.2, 1.2], json!({ "name": "body", "bounce": 0.5 }))]), 0.7);
    let round = |z: f64| [json!({ "walkTo": [4, 2.0 - z] }), json!({ "walkTo": [4, z] }), json!({ "walkTo": [0, z] })];
    let take = [json!({ "interact": true })];
    let run = folder.walk_strictly("hall.json", [&take[..], &round(2.0), &take].concat().into());
    assert_eq!(outcomes(&run), ["refused", "arrived", "arrived", "arrived", "done"]);
}

#[test]
fn a_detail_and_a_link_share_a_window_and_a_flag_may_be_spelt_as_a_requirement() {
    let mut sign = thing("sign", [0.0, 1.5, 1.0], json!({ "name": "detail", "text": "Old." }));
    sign["components"].as_array_mut().unwrap().extend([
        json!({ "name": "link", "url": "https://example.org" }),
        json!({ "name": "trigger", "on": "interact", "needs": "flag:lit", "set": "flag:read" }),
    ]);
    let run = furnished(json!([sign])).walk_strictly("hall.json", json!([{ "flag": "lit" }, { "interact": true }]));
    assert_eq!(story(&run, &["window:"], &["text", "link"]).last().unwrap(), "window:opened Old. https://example.org");
    assert_eq!(run["flags"], json!(["lit", "read"]));
}
