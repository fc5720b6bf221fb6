//! A world's edits and its visitors' progress go where the world goes.

use std::fs;

use serde_json::{Value, json};

use crate::support::plan::room;
use crate::support::shared::{Guest, Host};
use crate::support::{Product, ply};

/// Writes a world of one layer, `hall`, with the waypoint `well`.
fn write_world(product: &Product, folder: &str, name: &str) {
    let waypoint = json!({ "key": "well", "position": [5, 0, 5], "global": true });
    let name = Some(name).filter(|name| !name.is_empty());
    let world = json!({ "name": name, "layers": [{ "key": "hall", "map": "hall.json", "waypoints": [waypoint] }] });
    product.write(&format!("{folder}/world.json"), world.to_string());
    product.write(&format!("{folder}/hall.json"), room(json!([])).to_string());
}

fn rename(product: &Product, from: &str, to: &str) {
    fs::rename(product.path(from), product.path(to)).unwrap();
}

#[test]
fn unlocks_follow_a_world_however_it_is_spelt_or_moved_and_stay_with_it() {
    let product = Product::new();
    let is_unlocked =
        |world: &str| product.json(&["waypoint", "list", "-w", world])["waypoints"][0]["unlocked"] == true;
    write_world(&product, "tour", "Abbey");
    product.run(&["waypoint", "unlock", "well", "-w", "tour"]).succeeded();
    assert!(is_unlocked("home/../tour"));

    rename(&product, "tour", "abbey");
    write_world(&product, "tour", "Barn");
    assert!(!is_unlocked("tour") && is_unlocked("abbey"));

    // A move to another disk is a copy and a deletion.
    write_world(&product, "moved", "Abbey");
    fs::remove_dir_all(product.path("abbey")).unwrap();
    assert!(is_unlocked("moved"));
}

#[test]
fn a_new_version_of_a_world_is_that_world_and_what_only_takes_its_place_is_not() {
    let product = Product::new();
    let is_unlocked =
        |world: &str| product.json(&["waypoint", "list", "-w", world])["waypoints"][0]["unlocked"] == true;
    let edit = |folder: &str, version: u8| {
        product.write(&format!("{folder}/hall.json"), format!("{} // {version}", room(json!([]))));
    };
    write_world(&product, "tour", "Abbey");
    product.run(&["waypoint", "unlock", "well", "-w", "tour"]).succeeded();

    write_world(&product, "new", "Abbey");
    edit("new", 2);
    rename(&product, "tour", "old");
    rename(&product, "new", "tour");
    assert!(is_unlocked("tour") && is_unlocked("old"), "a deployment");

    write_world(&product, "tour", "Barn");
    edit("tour", 3);
    assert!(!is_unlocked("tour"), "another world in the same folder");

    write_world(&product, "nameless", "");
    product.run(&["waypoint", "unlock", "well", "-w", "nameless"]).succeeded();
    rename(&product, "nameless", "renamed");
    write_world(&product, "nameless", "");
    assert!(!is_unlocked("nameless") && is_unlocked("renamed"), "a look-alike at the old path");
}

#[test]
fn a_deployment_keeps_unlocks_though_either_version_is_first_opened_at_its_other_path() {
    for is_previewed in [true, false] {
        let product = Product::new();
        let is_unlocked =
            |world: &str| product.json(&["waypoint", "list", "-w", world])["waypoints"][0]["unlocked"] == true;
        write_world(&product, "tour", "Abbey");
        write_world(&product, "new", "Abbey");
        product.run(&["waypoint", "unlock", "well", "-w", "tour"]).succeeded();
        assert!(!is_previewed || is_unlocked("new"));
        rename(&product, "tour", "old");
        rename(&product, "new", "tour");
        assert!(is_previewed || is_unlocked("old"));
        assert!(is_unlocked("tour") && is_unlocked("old") && is_unlocked("tour"), "previewed: {is_previewed}");
    }
}

#[test]
fn a_copy_starts_with_its_originals_unlocks_and_then_goes_its_own_way() {
    let product = Product::new();
    let is_unlocked =
        |world: &str| product.json(&["waypoint", "list", "-w", world])["waypoints"][0]["unlocked"] == true;
    write_world(&product, "tour", "Abbey");
    assert!(!is_unlocked("tour"));
    write_world(&product, "staging", "Abbey");
    product.run(&["waypoint", "unlock", "well", "-w", "staging"]).succeeded();
    assert!(!is_unlocked("tour"));

    write_world(&product, "disk/tour", "Abbey");
    assert!(!is_unlocked("disk/tour"), "a copy of the world that was opened last");
    product.run(&["waypoint", "unlock", "well", "-w", "tour"]).succeeded();
    assert!(!is_unlocked("disk/tour"), "the copy is made once");

    assert!(is_unlocked("tour"));
    write_world(&product, "second/tour", "Abbey");
    assert!(is_unlocked("second/tour"));
    fs::remove_dir_all(product.path("tour")).unwrap();
    assert!(is_unlocked("second/tour"), "the original has been deleted");
}

#[test]
fn worlds_that_are_named_after_their_folders_are_told_apart_by_their_captures() {
    let product = Product::new();
    let is_unlocked =
        |world: &str| product.json(&["waypoint", "list", "-w", world])["waypoints"][0]["unlocked"] == true;
    let write_scan = |folder: &str, name: &str, x: f32| {
        write_world(&product, folder, name);
        product.write(
            &format!("{folder}/hall.json"),
            json!({ "baseLayer": { "splat": { "url": "scan.ply" } } }).to_string(),
        );
        product.write(&format!("{folder}/scan.ply"), ply::text("", &[vec![("x", x)]]));
    };
    write_scan("house", "house", 1.0);
    product.run(&["waypoint", "unlock", "well", "-w", "house"]).succeeded();
    rename(&product, "house", "old");
    write_scan("house", "house", 1.0);
    assert!(is_unlocked("house"), "a deployment");

    fs::remove_dir_all(product.path("old")).unwrap();
    fs::create_dir(product.path("archive")).unwrap();
    rename(&product, "house", "archive/house");
    write_scan("house", "house", 2.0);
    assert!(!is_unlocked("house") && is_unlocked("archive/house"), "another scan at the old path");

    write_scan("kitchen", "", 3.0);
    write_scan("garage", "", 4.0);
    product.run(&["waypoint", "unlock", "well", "-w", "kitchen"]).succeeded();
    rename(&product, "kitchen", "archive/kitchen");
    assert!(!is_unlocked("garage") && is_unlocked("archive/kitchen"), "another scan with the same space file");
}

#[test]
fn a_servers_edits_follow_its_world() {
    let product = Product::new();
    let served_name = |world: &str| Host::start(&product, &[world]).get("layers/hall")["displayName"].take();
    write_world(&product, "tour", "Abbey");
    Host::start(&product, &["tour"]).api("PATCH", "layers/hall", json!({ "displayName": "Nave" })).expect(200);

    rename(&product, "tour", "abbey");
    write_world(&product, "tour", "Barn");
    assert_eq!([served_name("tour"), served_name("abbey")], [Value::Null, json!("Nave")]);

    write_world(&product, "copy", "Abbey");
    assert_eq!(served_name("copy"), "Nave");
    Host::start(&product, &["copy"]).api("PATCH", "layers/hall", json!({ "displayName": "Choir" })).expect(200);
    assert_eq!([served_name("abbey"), served_name("copy")], ["Nave", "Choir"]);

    // A move to another disk takes the store of the look-alike that was opened last, and not that of a deleted trial.
    assert_eq!(served_name("abbey"), "Nave");
    write_world(&product, "disk/abbey", "Abbey");
    for folder in ["copy", "abbey"] {
        fs::remove_dir_all(product.path(folder)).unwrap();
    }
    assert_eq!(served_name("disk/abbey"), "Nave");

    // An archived world cannot be told from one that has gone, until it is opened again.
    rename(&product, "disk/abbey", "archived");
    write_world(&product, "trial", "Abbey");
    assert_eq!([served_name("trial"), served_name("archived")], ["Nave", "Nave"]);
    Host::start(&product, &["trial"]).api("PATCH", "layers/hall", json!({ "displayName": "Crypt" })).expect(200);
    assert_eq!(served_name("archived"), "Nave");
}

#[test]
fn a_moved_world_keeps_its_edits_when_a_copy_is_served_from_its_old_path() {
    let product = Product::new();
    let served_name = |world: &str| Host::start(&product, &[world]).get("layers/hall")["displayName"].take();
    write_world(&product, "tour", "Abbey");
    Host::start(&product, &["tour"]).api("PATCH", "layers/hall", json!({ "displayName": "Nave" })).expect(200);
    fs::create_dir(product.path("archive")).unwrap();
    rename(&product, "tour", "archive/tour");
    assert_eq!(served_name("archive/tour"), "Nave");

    write_world(&product, "tour", "Abbey");
    Host::start(&product, &["tour", "--forget-edits"]).stop();
    assert_eq!([served_name("archive/tour"), served_name("tour")], [json!("Nave"), Value::Null]);
}

#[test]
fn a_lone_files_edits_follow_its_contents_when_names_change_hands() {
    let product = Product::new();
    let write = |file: &str, keys: Value| {
        let mut space = room(json!([]));
        space.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        product.write(file, space.to_string());
    };
    let edit = |file: &str, key: &str, name: &str| {
        Host::start(&product, &[file])
            .api("PATCH", &format!("layers/{key}"), json!({ "displayName": name }))
            .expect(200);
    };
    let served_name =
        |file: &str, key: &str| Host::start(&product, &[file]).get(&format!("layers/{key}"))["displayName"].take();
    write("a.json", json!({ "version": 1 }));
    write("b.json", json!({}));
    edit("a.json", "a", "First");
    edit("b.json", "b", "Second");
    rename(&product, "b.json", "c.json");
    rename(&product, "a.json", "b.json");
    assert_eq!([served_name("b.json", "b"), served_name("c.json", "c")], ["First", "Second"]);

    // The file that has taken the old name is opened first.
    rename(&product, "c.json", "d.json");
    write("c.json", json!({ "customLayers": [] }));
    edit("c.json", "c", "Third");
    assert_eq!([served_name("d.json", "d"), served_name("c.json", "c")], ["Second", "Third"]);

    write("hall.json", json!({ "id": "hall" }));
    edit("hall.json", "hall", "Nave");
    rename(&product, "hall.json", "other.json");
    assert_eq!(served_name("other.json", "hall"), "Nave");
}

#[test]
fn a_servers_log_replays_from_a_moved_folder() {
    let product = Product::new();
    write_world(&product, "tour", "Abbey");
    let ramp = json!({ "type": "model", "url": "ramp.obj" });
    product.write("tour/hall.json", json!({ "baseLayer": { "colliders": [{ "type": "box" }, ramp] } }).to_string());
    product.write("tour/ramp.obj", "v 5 0 5\nv 6 0 5\nv 6 1 6\nf 1 2 3\n");
    let host = Host::start(&product, &["tour", "--record", "tour/server.enflog"]);
    Guest::join(&product, &host.url, "Ann", &[]).finish().succeeded();
    host.stop();
    rename(&product, "tour", "abbey");
    let replay = product.json(&["replay", "abbey/server.enflog"]);
    assert_eq!((&replay["complete"], &replay["diverged"]), (&json!(true), &Value::Null));

    product.write("tour/ramp.obj", "v 1 0 1\nv 2 0 1\nv 2 1 2\nf 1 2 3\n");
    assert_eq!(product.json(&["replay", "abbey/server.enflog"]), replay);
}
