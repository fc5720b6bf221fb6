//! What the built-in world is furnished with.

use serde_json::{Value, json};

use super::position_of;
use crate::support::plan::story;
use crate::support::{Product, events};

#[test]
fn it_has_exhibits_a_ball_sound_and_a_lock_that_opens_onto_a_cinematic() {
    let ring = |bells: [f64; 3]| {
        bells.map(|x| [json!({ "walkTo": [x, 6.2] }), json!({ "face": 180 }), json!({ "interact": true })]).concat()
    };
    let deep = 3.08;
    let middle = 3.55;
    let high = 3.95;
    let arch = [json!({ "walkTo": [5.6, 6.2] }), json!({ "walkTo": [5.6, 4.3] })];
    let gallery = json!([
        { "walkTo": [1, 6] }, { "face": 0, "pitch": -50 }, { "interact": true }, { "face": 180 }, { "wait": 0.5 }, { "interact": true },
        { "walkTo": [-0.6, 7.5] }, { "interact": true }, { "walkTo": [0, 9] }, { "walkTo": [0, 12] }, { "walkTo": [0, 6.4] },
    ]);
    let steps = [
        gallery.as_array().unwrap(),
        &ring([deep, middle, high])[..],
        &arch,
        &arch[..1],
        &ring([deep, high, middle]),
        &arch,
        &[json!({ "wait": 9 })],
    ];
    let product = Product::new();
    let run = product.walk("demo", Value::from(steps.concat()), &["--strict"]);
    assert_eq!(
        story(
            &run,
            &[
                "prop:taken",
                "prop:released",
                "window:opened",
                "corridor:",
                "space:changed",
                "cinematic:",
                "dialogue:started",
                "object:problem",
                "object:fallback"
            ],
            &["object", "to", "message"]
        ),
        [
            "prop:taken ball",
            "prop:released ball",
            "window:opened knot",
            "space:changed garden",
            "corridor:refused",
            "space:changed tower",
            "cinematic:started",
            "dialogue:started",
            "cinematic:ended",
        ]
    );
    assert_eq!(events(&run, "sound:started").len(), 3 + 6);

    let run = product.walk("demo:/physics.json", json!([{ "wait": 3 }]), &["--strict"]);
    assert!(
        position_of(&run, "props/11").y > 1.2 && position_of(&run, "props/13").y < 1.0,
        "the stack stands and the ball rolls: {}",
        run["objects"]
    );
}
