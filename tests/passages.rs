//! The demo's passages, through `check` and `run`. The rules of passages are tested in `actors/core/tests/scripts`.

use serde_json::{Value, json};

use crate::support::Product;
use crate::support::plan::story;

#[test]
fn the_demo_is_sound_and_its_tour_takes_every_kind_of_passage() {
    let product = Product::new();
    assert_eq!(product.json(&["check", "demo"])["problems"], json!([]));
    let mut tour: Vec<Value> = serde_json::from_str(include_str!("../app/tours/demo.json")).unwrap();
    tour.retain(|step| step["screenshot"].is_null());
    let run = product.walk("demo", tour.into(), &["--strict"]);
    assert!(run["steps"].as_array().unwrap().iter().all(|step| step["collided"] == false));
    let passages = story(&run, &["space:changed"], &["to", "via"]).join(", ").replace("space:changed ", "");
    assert_eq!(
        passages,
        "garden seamless, rotunda seamless, tower portal, garden corridor, cave corridor, gallery waypoint"
    );
}
