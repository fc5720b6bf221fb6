//! Enfilade's own components, where they need files, Lua or `check`. The rest is in `actors/core/tests/scripts`.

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
