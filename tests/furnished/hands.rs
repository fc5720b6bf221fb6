//! Tracked hands, from a file.

use serde_json::{Value, json};

use super::{count, furnished, position_of, thing};
use crate::support::plan::story;
use crate::support::read_picture;

/// A reading of one upright hand, whose middle knuckle is at this point of the tracker's picture.
pub(super) fn reading([x, y]: [f64; 2], is_pinching: bool) -> Value {
    let landmark = |index: i32| {
        let finger = f64::from((index - 1) / 4);
        let joint = f64::from((index - 1) % 4);
        let [across, down] = match index {
            0 => [0.0, 0.2],
            4 if is_pinching => [-0.04, -0.14],
            1..=4 => [-0.05 - 0.025 * joint, 0.16 - 0.04 * joint],
            _ => [0.04 * (finger - 2.0), -0.05 * joint],
        };
        json!({ "x": x + across, "y": y + down, "z": 0, "visibility": 0 })
    };
    json!({ "landmarks": [Vec::from_iter((0..21).map(landmark))] })
}

#[test]
fn a_pinch_takes_what_the_hand_points_at_carries_it_and_lets_go() {
    let on_a_shelf = |id, x| thing(id, [x, 0.2, 1.0], json!({ "name": "body" }));
    let product = furnished(json!([on_a_shelf("left", 0.6), on_a_shelf("right", -0.6)]));
    // The tracker faces the visitor, so their right is its left.
    let lines = [(0.0, [0.2, 0.9], false), (0.2, [0.2, 0.9], true), (0.4, [0.3, 0.4], true), (1.5, [0.3, 0.4], true)]
        .map(|(time, at, is_pinching)| {
            let mut line = reading(at, is_pinching);
            line["time"] = json!(time);
            format!("{line}\r\n")
        });
    product.write("lift.jsonl", format!("\u{feff}{}", lines.concat()));
    product.write("open.jsonl", reading([0.3, 0.4], false).to_string());
    let lifted = product.stroll(json!([{ "hands": "lift.jsonl" }]));
    assert!(position_of(&lifted, "right").y > 1.4 && position_of(&lifted, "left").y < 0.3, "{}", lifted["objects"]);

    let run = product.stroll(json!([{ "hands": "lift.jsonl" }, { "hands": "open.jsonl" }, { "wait": 2 }, { "screenshot": "glove.png", "size": [320, 180] }]));
    assert_eq!(
        story(&run, &["prop:taken", "prop:released"], &["object", "thrown"]),
        ["prop:taken right", "prop:released right false"]
    );
    let mut glove = read_picture(product.path("glove.png"));
    glove.pixels.truncate(320 * 120);
    assert!(count(&glove, |pixel| pixel != [0; 3]) > 500);

    product.write("bad.jsonl", format!("{}\n{{\"landmarks\": [[]]}}", reading([0.5; 2], false)));
    product.write("script.json", json!([{ "hands": "bad.jsonl" }]).to_string());
    product.run(&["run", "hall.json", "--script", "script.json"]).failed(1, &["bad.jsonl, line 2", "21"]);
}
