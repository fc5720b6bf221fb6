//! Each of Enfilade's own components, through `run`.

use enfilade_actors::component::Repertoire;
use enfilade_assets::object::Catalogue;
use enfilade_messages::definition::Starter;
use serde_json::{Value, json};

use super::{furnished, hall, object, position_of, script, thing};
use crate::support::plan::story;
use crate::support::{Product, events, outcomes, stops};

#[test]
fn a_detail_opens_within_reach_holds_nobody_up_and_closes_when_it_is_left() {
    let detail = json!({ "name": "detail", "radius": 1.5, "title": "Vase", "text": "Blue <b>glaze</b>.", "pictures": ["photo.png"] });
    let product = furnished(json!([thing("vase", [0.0, 1.0, 4.0], detail)]));
    product.write_swatch("photo.png", [0, 0, 255]);
    let run = product.stroll(json!([
        { "interact": true }, { "walkTo": [0, 3] }, { "interact": true }, { "dismiss": true }, { "dismiss": true },
        { "interact": true }, { "walkTo": [0, 0] },
    ]));
    assert_eq!(outcomes(&run), ["refused", "arrived", "done", "done", "refused", "done", "arrived"]);
    let visit = ["object:interact vase", "window:opened vase Vase Blue <b>glaze</b>.", "window:closed vase"];
    let expected = [&["object:refused", "object:enter vase"][..], &visit, &visit, &["object:leave vase"]].concat();
    assert_eq!(story(&run, &["object:", "window:"], &["object", "title", "text"]), expected);
}

#[test]
fn a_link_only_asks_and_only_for_a_web_page() {
    let link = |url| json!({ "name": "link", "url": url });
    let product = furnished(json!([
        thing("sign", [0.0, 1.5, 1.0], link("https://example.org/a?b=c")),
        thing("trap", [0.0, 1.5, -1.0], link("file:///etc/passwd")),
    ]));
    let run = product.stroll(json!([{ "interact": true }, { "answer": 1 }, { "answer": 0 }]));
    assert_eq!(outcomes(&run), ["done", "refused", "done"]);
    assert_eq!(
        story(&run, &["window:"], &["link", "choice"]),
        ["window:opened https://example.org/a?b=c", "window:closed 0"]
    );
    assert_eq!(story(&run, &["object:problem"], &["object", "code"]), ["object:problem trap E201"]);
    product.run(&["check", "hall.json"]).failed(1, &["customLayers[0].objects[1].components[0]"]);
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
    let product = Product::with([("hall", hall(objects)), ("yard", hall(json!([]))), ("world", world)]);
    let there = json!({ "walkTo": [3, 0] });
    let back = json!({ "walkTo": [0, 0] });
    let steps = json!([{ "interact": true }, there, back, { "walkTo": [0, 3] }, back, { "interact": true }, there]);
    let run = product.walk(".", steps, &["--strict"]);
    assert_eq!(
        story(&run, &["flag:", "corridor:", "space:changed"], &["flag", "set", "to"]),
        ["corridor:refused", "flag:changed power true", "flag:changed open true", "space:changed yard"]
    );
    assert_eq!(run["flags"], json!(["open", "power"]));
}

#[test]
fn an_animation_goes_there_while_it_is_on_and_back_when_it_is_not() {
    let lift = |on| json!({ "name": "animate", "on": on, "to": { "position": [0, 3, 4] }, "seconds": 2, "ease": "linear", "radius": 5 });
    let product = furnished(json!([
        thing("a", [0.0, 1.0, 4.0], lift(json!({ "flag": "up" }))),
        thing("b", [0.0, 1.0, 4.0], lift(json!("enter")))
    ]));
    let heights = |steps| {
        let run = product.stroll(steps);
        ["a", "b"].map(|id| (position_of(&run, id).y * 10.0).round() / 10.0)
    };
    assert_eq!(heights(json!([{ "flag": "up" }, { "wait": 1 }])), [2.0, 2.0]);
    assert_eq!(heights(json!([{ "wait": 3 }])), [1.0, 3.0]);
    assert_eq!(heights(json!([{ "flag": "up" }, { "wait": 3 }, { "walkTo": [0, -4] }, { "wait": 3 }])), [3.0, 1.0]);
}

#[test]
fn a_sound_plays_each_time_that_it_is_set_off() {
    let product = furnished(json!([thing(
        "gong",
        [0.0, 1.5, 1.0],
        json!({ "name": "sound", "url": "tone.wav", "on": "interact" })
    )]));
    product.write_tone("tone.wav", 0.2);
    let run = product.stroll(json!([{ "wait": 0.5 }, { "interact": true }, { "wait": 0.5 }, { "interact": true }]));
    assert_eq!(story(&run, &["sound:", "object:interact"], &[]), ["object:interact", "sound:started"].repeat(2));
}

#[test]
fn a_body_falls_is_carried_is_thrown_and_stops_at_a_wall() {
    let mut space = hall(json!([thing("crate", [0.0, 2.0, 1.2], json!({ "name": "body" }))]));
    let wall = json!({ "type": "box", "transform": { "position": [4, 2, 0], "scale": [0.2, 4, 20] } });
    space["baseLayer"]["colliders"].as_array_mut().unwrap().push(wall);
    let product = Product::with([("hall", space)]);
    let take = [json!({ "wait": 2 }), json!({ "interact": true }), json!({ "face": 90 }), json!({ "wait": 1 })];
    let after = |count: usize, more: &[_]| product.stroll([&take[..count], more].concat().into());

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
        let product = furnished(
            json!([{ "id": "crate", "type": "shape", "transform": { "position": [0, 0.5, 2] }, "components": body }]),
        );
        let run = product.stroll(json!([{ "walk": 2 }]));
        (stops(&run)[0].z, position_of(&run, "crate").z)
    };
    let (light, pushed) = push(5.0);
    let (heavy, stuck) = push(5000.0);
    assert!(light > 2.5 && pushed > light + 0.6, "{light} {pushed}");
    assert!(heavy < 1.4 && (stuck - 2.0).abs() < 0.05, "{heavy} {stuck}");
}

#[test]
fn a_mistake_in_one_component_is_named_and_leaves_the_rest_alone() {
    let product = furnished(json!([
        thing("a", [0.0, 1.5, 1.0], json!({ "name": "detial" })),
        thing("b", [0.0, 1.5, 1.0], json!({ "name": "body", "mass": -1 })),
        thing("c", [0.0, 1.5, 1.0], json!({ "name": "trigger", "dialogue": "hello" })),
        thing("d", [0.0, 1.5, 1.0], json!({ "name": "sound", "url": "gone.wav" })),
        thing("e", [0.0, 1.5, 1.0], json!({ "name": "trigger", "set": "alive", "colour": 3 })),
    ]));
    let run = product.stroll(json!([{ "wait": 0.1 }]));
    assert_eq!(
        (&run["flags"], events(&run, "object:problem").len(), &object(&run, "a")["state"]),
        (&json!(["alive"]), 5, &json!("ready"))
    );
    product
        .run(&["check", "hall.json"])
        .failed(1, &["\"detail\"", "components[0].mass", "no dialogue \"hello\"", "gone.wav", "W200"]);
}

#[test]
fn a_body_that_cannot_give_way_only_stops_whoever_pushes_it() {
    for (mass, wall) in [(500, 9.0), (50, 9.0), (1, 2.6)] {
        let body = json!([{ "name": "body", "mass": mass }]);
        let objects = json!([{ "type": "shape", "transform": { "position": [0, 0.5, 1.5] }, "components": body }]);
        let run = walled(objects, wall).stroll(json!([{ "walk": 4 }]));
        assert!(story(&run, &["actor:"], &[]).is_empty() && stops(&run)[0].z < wall - 1.0, "{mass} kg: {run}");
    }
}

/// The hall, with a wall across it so far ahead.
fn walled(objects: Value, ahead: f64) -> Product {
    let mut space = hall(objects);
    let wall = json!({ "type": "box", "transform": { "position": [0, 2, ahead], "scale": [6, 4, 0.1] } });
    space["baseLayer"]["colliders"].as_array_mut().unwrap().push(wall);
    Product::with([("hall", space)])
}

#[test]
fn nothing_is_used_or_held_through_a_wall() {
    let product = walled(json!([thing("ball", [0.0, 0.2, 1.2], json!({ "name": "body", "bounce": 0.5 }))]), 0.7);
    let round = |z: f64| [json!({ "walkTo": [4, 2.0 - z] }), json!({ "walkTo": [4, z] }), json!({ "walkTo": [0, z] })];
    let take = [json!({ "interact": true })];
    let run = product.stroll([&take[..], &round(2.0), &take].concat().into());
    assert_eq!(outcomes(&run), ["refused", "arrived", "arrived", "arrived", "done"]);
}

#[test]
fn a_hidden_body_is_in_nobodys_way_and_a_rescaled_one_collides_at_its_new_size() {
    let mut hidden = thing("ghost", [0.0, 1.0, 1.0], json!({ "name": "body", "mass": 5000 }));
    hidden["visible"] = json!(false);
    let grow =
        "function init() objects.move('crate', { scale = 2, position = { 5, 1.5, 0 } }) flags.set('no', nil) end";
    let run = furnished(json!([
        hidden,
        thing("crate", [5.0, 0.2, 0.0], json!({ "name": "body" })),
        thing("mind", [9.0, 0.0, 0.0], script(grow))
    ]))
    .stroll(json!([{ "walk": 2 }]));
    assert!(stops(&run)[0].z > 3.0 && position_of(&run, "ghost").y == 1.0, "{run}");
    assert!((position_of(&run, "crate").y - 1.0).abs() < 0.05 && run["flags"] == json!([]), "{run}");
}

#[test]
fn a_detail_and_a_link_share_a_window_and_a_flag_may_be_spelt_as_a_requirement() {
    let mut sign = thing("sign", [0.0, 1.5, 1.0], json!({ "name": "detail", "text": "Old." }));
    sign["components"].as_array_mut().unwrap().extend([
        json!({ "name": "link", "url": "https://example.org" }),
        json!({ "name": "trigger", "on": "interact", "needs": "flag:lit", "set": "flag:read" }),
    ]);
    let run = furnished(json!([sign])).stroll(json!([{ "flag": "lit" }, { "interact": true }]));
    assert_eq!(story(&run, &["window:"], &["text", "link"]).last().unwrap(), "window:opened Old. https://example.org");
    assert_eq!(run["flags"], json!(["lit", "read"]));
}

#[test]
fn a_missing_or_mistyped_subtitle_and_a_model_cut_in_a_face_are_named() {
    let mut space = hall(json!([{ "type": "model", "url": "cut.obj" }]));
    space["voices"] = json!([{ "id": "guide", "speaker": "Guide", "subtitles": { "en": "en.srt" } }]);
    space["dialogues"] = json!([{ "id": "hello", "voice": "guide", "subtitleCueIndex": 2, "timecode": 0 }]);
    let product = Product::with([("hall", space)]);
    product.write("en.srt", "1\n00:00:00,000 --> 00:00:01,000\nOne\n\n2\n00:00:00,000 -> 00:00:01,000\nTwo\n");
    product.write("cut.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 3 2");
    let told = ["line 6", "no cue numbered 2", "cut short"];
    product.run(&["check", "hall.json"]).failed(1, &told);
    let run = product.stroll(json!([{ "wait": 0.5 }])).to_string();
    assert!(told.iter().all(|words| run.contains(words)), "{run}");
}

#[test]
fn the_keys_that_the_editor_offers_are_ones_that_are_read() {
    let filled = |key: &str, (name, starter): (&str, &Starter)| {
        Value::from_iter([(key.to_owned(), json!(name))].into_iter().chain(starter.all().clone()))
    };
    let catalogue = Catalogue::default();
    let repertoire = Repertoire::default();
    let doers = repertoire.starters().map(|it| thing(it.0, [0.0, 1.0, 3.0], filled("name", it)));
    let objects = catalogue.starters().map(|it| filled("type", it)).chain(doers).collect();
    let report = furnished(objects).run(&["check", "hall.json", "--json"]).json();
    // Files, clips and dialogues are the user's to name.
    let is_unnamed = |problem: &Value| {
        let message = problem["message"].as_str().unwrap();
        ["needs a \"url\"", "there is no such file", "there are none"].iter().any(|words| message.contains(words))
    };
    let faults = Vec::from_iter(report["problems"].as_array().unwrap().iter().filter(|problem| !is_unnamed(problem)));
    assert!(faults.is_empty(), "{faults:#?}");
}
