//! The built-in world's 4D wing.

use serde_json::json;

use super::{assert_near, point};
use crate::support::plan::{route, story};
use crate::support::{Product, events, outcomes};

#[test]
fn a_walk_goes_in_from_a_capture_round_the_wall_and_back_through_a_crash_and_replays() {
    let steps = json!([
        { "visit": "rotunda" }, { "walkTo": [0, 0] }, { "choose": "wing" },
        { "walkTo": [0, 6], "timeout": 7 }, { "moveW": 0.7 }, { "walkTo": [0, 6.5] }, { "moveW": -0.7 }, { "interact": true }, { "wait": 2 },
        { "moveW": -0.7 }, { "walkTo": [0, 0] }, { "walkTo": [0, 0, -10, 0] }, { "choose": "rotunda" },
    ]);
    let product = Product::new();
    let calm = product.walk("demo", steps.clone(), &[]);
    assert_eq!(route(&calm), ["rotunda", "wing", "rotunda"]);
    assert_eq!(outcomes(&calm)[3..8], ["timeout", "done", "arrived", "done", "done"]);
    assert_near(point(&calm["steps"][3]), [0.0, 0.0, 2.53, 0.0], 0.05);
    assert_near(point(&calm["steps"][6]), [0.0, 0.0, 6.5, 0.0], 0.01);
    assert!(story(&calm, &["prop:collided"], &["object"]).contains(&"prop:collided drop#1".to_owned()));
    assert!(events(&calm, "object:problem").is_empty() && calm["position"].as_array().unwrap().len() == 3);

    let arrived = events(&calm, "space:changed")[1]["tick"].as_u64().unwrap();
    let faults = [("physics/wing", 440), ("behaviours/wing", 640), ("physics/wing", 760)];
    let faults = faults.map(|(actor, later)| json!({ "actor": actor, "at": arrived + later, "fault": "panic" }));
    product.write("faults.json", json!(faults).to_string());
    let shaken = product.walk("demo", steps, &["--faults", "faults.json", "--record", "wing.log"]);
    assert_eq!(events(&shaken, "actor:restarted").len(), 3);
    assert_eq!(shaken["steps"], calm["steps"]);
    let replay = product.json(&["replay", "wing.log"]);
    assert_eq!((&replay["complete"], &replay["hash"]), (&json!(true), &shaken["hash"]));
}
