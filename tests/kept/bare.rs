//! A world that release 0.1 made in a bare capture, and each way to upgrade it that CHANGELOG.md gives.
//!
//! That release turned `room.spz` over and scaled it by 10. `room.json` is what its `init` wrote.

use serde_json::{Value, json};

use super::samples;
use crate::support::plan::{route, story};
use crate::support::{Product, stops};

/// Changes each layer of the sample's world.
fn change_layers(product: &Product, change: impl Fn(&mut Value)) {
    let mut world = product.tree("world.json");
    for layer in world["layers"].as_array_mut().unwrap() {
        change(layer);
    }
    product.write("world.json", world.to_string());
}

/// Checks that the waypoint, the corridor and two walls are where they were in release 0.1.
#[track_caller]
fn assert_nothing_has_moved(product: &Product, target: &str) {
    assert_eq!(product.json(&["check", target])["problems"], json!([]));
    let run = product.json(&["run", target, "--script", "walk.json", "--strict"]);
    assert_eq!(story(&run, &["waypoint:"], &["waypoint"]), ["waypoint:unlocked corner"]);
    assert_eq!(route(&run), ["annex"]);
    let stops = stops(&run);
    assert!(stops[2].abs_diff_eq([2.19, 0.0, -1.0].into(), 0.06), "{stops:?}");
    assert!(stops[5].abs_diff_eq([-1.13, 0.0, -1.69].into(), 0.06), "{stops:?}");
}

#[test]
fn check_and_pack_name_each_layer_that_detection_may_have_moved() {
    let product = samples("bare");
    let found = product.json(&["check", "."]);
    let unpinned = found["problems"].as_array().unwrap().iter().filter(|problem| problem["code"] == "W307");
    assert_eq!(Vec::from_iter(unpinned.map(|problem| &problem["path"])), ["layers[0].map", "layers[1].map"]);
    assert!(product.run(&["pack", ".", "-o", "site"]).succeeded().stderr.contains("W307"));
}

#[test]
fn the_space_file_that_the_old_release_writes_keeps_everything_in_place() {
    let product = samples("bare");
    change_layers(&product, |layer| layer["map"] = json!("room.json"));
    assert_nothing_has_moved(&product, ".");
}

#[test]
fn the_old_frame_written_by_hand_keeps_everything_in_place_even_when_packed() {
    let product = samples("bare");
    change_layers(&product, |layer| layer["captureTransform"] = json!({ "rotation": [180, 0, 0], "scale": 10 }));
    assert_nothing_has_moved(&product, ".");
    product.run(&["pack", ".", "-o", "site"]).succeeded();
    assert_nothing_has_moved(&product, "site");
}

#[cfg(unix)]
mod served {
    use super::*;
    use crate::support::plan::assert_at;
    use crate::support::shared::{Guest, Host};
    use crate::support::vector;

    /// Where Ann arrives, once the server has shown that it has her unlock and the stored edit.
    fn arrival(product: &Product) -> Value {
        product.write("home/identities/1.json", product.read("identity.json"));
        let host = Host::start(product, &[".", "--store", "rooms.sqlite"]);
        assert_eq!(host.get("visitors/1")["unlocked"], json!(["hall/corner"]));
        assert_eq!(host.get("layers/annex/waypoints/window")["position"], json!([0.0, 0.0, -1.0]));
        Guest::join(product, &host.url, "Ann", &[]).last.clone()
    }

    #[test]
    fn a_position_in_a_bare_capture_drops_to_the_spawn_and_the_rest_of_the_store_is_kept() {
        let product = samples("bare");
        let spawn = vector(&product.walk(".", json!([]), &[])["position"]);
        assert_at(&arrival(&product), spawn.into());
        assert!(String::from_utf8(product.read("server.log")).unwrap().contains("W307"));
    }

    #[test]
    fn a_position_is_kept_once_the_old_space_file_is_the_map() {
        let product = samples("bare");
        change_layers(&product, |layer| layer["map"] = json!("room.json"));
        assert_at(&arrival(&product), [1.5, 0.0, -1.0]);
    }
}

#[test]
fn an_edit_before_the_upgrade_does_not_pin_old_positions_in_a_new_frame() {
    let product = samples("bare");
    let unpinned = || {
        product.json(&["check", "."])["problems"].as_array().unwrap().iter().filter(|it| it["code"] == "W307").count()
    };
    let before = unpinned();
    product.run(&["layer", "-w", "world.json", "waypoint", "add", "hall/new", "--at", "0,0,0"]).succeeded();
    assert!(before > 0 && unpinned() == before);
    assert!(!String::from_utf8(product.read("world.json")).unwrap().contains("captureTransform"));
}
