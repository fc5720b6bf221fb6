//! What is stored about a bare capture since frames have been pinned. The capture is that of the `bare` samples.

use serde_json::json;

use super::samples;
use crate::support::Product;
use crate::support::plan::assert_at;
use crate::support::shared::{Guest, Host};

fn pinned() -> Product {
    let product = samples("pinned");
    product.write("room.spz", include_bytes!("bare/room.spz"));
    product
}

#[test]
fn a_pinned_world_has_its_wall_where_it_was() {
    let product = pinned();
    assert_eq!(product.json(&["check", "exported.json"])["problems"], json!([]));
    let steps = json!([{ "goTo": [1.5, 0, -1] }, { "face": 90 }, { "walk": 2 }]);
    assert_at(&product.walk("exported.json", steps, &["--strict"]), [2.19, 0.0, -1.0]);
}

#[test]
fn a_store_has_its_pin_and_the_frame_of_its_position() {
    let product = pinned();
    product.write("home/identities/1.json", product.read("identity.json"));
    let host = Host::start(&product, &[".", "--store", "rooms.sqlite"]);
    assert_eq!(host.get("layers/hall")["captureTransform"]["scale"], 10.0);
    assert_at(&Guest::join(&product, &host.url, "Ann", &[]).last, [1.5, 0.0, -1.0]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_answer_still_finds_its_capture() {
    let product = pinned();
    product.write("home/answers.json", product.read("answers.json"));
    let answers = product.tree("answers.json");
    let answer = answers.as_object().unwrap().values().next().unwrap();
    let mut desktop = crate::support::desktop::Desktop::show(product, "us", &["room.spz"], "room");
    assert_eq!(desktop.save_as_space("room.json")["transform"]["scale"], answer["scale"]);
    desktop.close();
}
