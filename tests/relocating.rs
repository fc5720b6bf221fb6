//! A world and its stores are copied to another machine, and a store is offered to a world that is not its own.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::flat::{Finish, Flat, Scanner};
use crate::support::plan::room;
use crate::support::shared::{Guest, Host, eventually};
use crate::support::{Product, ply};

fn write_scan(product: &Product, folder: &str, seed: u64) {
    let scanner = Scanner { spacing: 0.06, ..Scanner::random(2) };
    let splats = Flat::new(seed, 1, 4, Finish::Mottled).scan(scanner, |_| true);
    product.write(&format!("{folder}/hall.ply"), ply::splats(&splats, glam::DVec3::ZERO));
}

/// Has `init` make a world of one layer, `hall`, and adds the waypoint `well`.
fn init_world(product: &Product, folder: &str, seed: u64) {
    write_scan(product, folder, seed);
    product.run(&["init", folder]).succeeded();
    product.run(&["layer", "-w", folder, "waypoint", "add", "hall/well", "--at", "50,0,50"]).succeeded();
}

/// Writes a world of one layer, `hall`, with the waypoint `well` and these other `keys`.
fn write_world(product: &Product, folder: &str, mut keys: Value) {
    let waypoint = json!({ "key": "well", "position": [5, 0, 5] });
    keys["layers"] = json!([{ "key": "hall", "map": "hall.json", "waypoints": [waypoint] }]);
    product.write(&format!("{folder}/world.json"), keys.to_string());
    product.write(&format!("{folder}/hall.json"), room(json!([])).to_string());
}

fn set_name(product: &Product, folder: &str, name: &str) {
    let file = format!("{folder}/world.json");
    let mut world = product.tree(&file);
    world["name"] = name.into();
    product.write(&file, world.to_string());
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten() {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

/// Copies `tour` to `moved` on another machine, with the state folder if asked, and deletes all that the first had.
fn on_another_machine(product: Product, takes_state: bool) -> Product {
    let other = Product::new();
    copy_folder(&product.path("tour"), &other.path("moved"));
    if takes_state {
        copy_folder(&product.path("home"), &other.path("home"));
    }
    other
}

/// Serves a world, renames its hall, and gives the visitor Ann the well.
fn edit_and_unlock(product: &Product, args: &[&str]) {
    let host = Host::start(product, args);
    host.api("PATCH", "layers/hall", json!({ "displayName": "Nave" })).expect(200);
    let _ann = Guest::join(product, &host.url, "Ann", &[]);
    host.order(product, "waypoint unlock hall/well --visitor Ann").succeeded();
    eventually("her unlock", || has_well(&host).then_some(()));
    host.stop();
}

fn has_well(host: &Host) -> bool {
    let ann = host.api("GET", "visitors/Ann", Value::Null);
    ann.status == 200 && ann.json()["unlocked"].as_array().unwrap().contains(&json!("hall/well"))
}

/// Whether a server has what [`edit_and_unlock`] stores. It must have both things or neither.
#[track_caller]
fn has_edit_and_unlock(product: &Product, args: &[&str]) -> bool {
    let host = Host::start(product, args);
    let has_edit = host.get("layers/hall")["displayName"] == "Nave";
    assert_eq!(has_well(&host), has_edit);
    host.stop();
    has_edit
}

fn unlock_own_well(product: &Product, world: &str) {
    product.run(&["waypoint", "unlock", "well", "-w", world]).succeeded();
}

fn has_own_well(product: &Product, world: &str) -> bool {
    let listed = product.json(&["waypoint", "list", "-w", world]);
    listed["waypoints"].as_array().unwrap().last().unwrap()["unlocked"] == true
}

#[track_caller]
fn assert_refused(product: &Product, world: &str, store: &str) {
    let args = ["serve", world, "--listen=0", "--forget-edits", "--store", store];
    product.run(&args).failed(1, &["E305", "belongs to another world", "--adopt-store"]);
}

#[test]
fn a_world_from_init_keeps_everything_on_another_machine_under_another_name_and_with_another_capture() {
    let product = Product::new();
    init_world(&product, "tour", 2);
    edit_and_unlock(&product, &["tour", "--store", "tour/store.db"]);
    edit_and_unlock(&product, &["tour"]);
    unlock_own_well(&product, "tour");

    let product = on_another_machine(product, true);
    set_name(&product, "moved", "Abbey");
    write_scan(&product, "moved", 1);
    assert!(has_own_well(&product, "moved") && has_edit_and_unlock(&product, &["moved"]));
    fs::remove_dir_all(product.path("home")).unwrap();
    assert!(has_edit_and_unlock(&product, &["moved", "--store", "moved/store.db"]));
}

#[test]
fn init_gives_the_same_scans_the_same_id_which_another_init_and_pack_keep() {
    let product = Product::new();
    let id = |folder: &str| product.tree(&format!("{folder}/world.json"))["worldId"].as_str().unwrap().to_owned();
    for (folder, seed) in [("a/tour", 2), ("b/tour", 2), ("c/tour", 1)] {
        init_world(&product, folder, seed);
    }
    assert_eq!(id("a/tour"), id("b/tour"));
    assert_ne!(id("a/tour"), id("c/tour"));

    init_world(&product, "b/tour", 1);
    product.run(&["pack", "a/tour", "-o", "site"]).succeeded();
    assert_eq!([id("b/tour"), id("site")], [id("a/tour"), id("a/tour")]);
}

#[test]
fn a_world_with_no_id_keeps_everything_on_another_machine() {
    for keys in [json!({ "name": "Abbey" }), json!({})] {
        let product = Product::new();
        write_world(&product, "tour", keys);
        edit_and_unlock(&product, &["tour", "--store", "tour/store.db"]);
        edit_and_unlock(&product, &["tour"]);
        unlock_own_well(&product, "tour");

        let product = on_another_machine(product, true);
        assert!(has_own_well(&product, "moved") && has_edit_and_unlock(&product, &["moved"]));
        fs::remove_dir_all(product.path("home")).unwrap();
        assert!(has_edit_and_unlock(&product, &["moved", "--store", "moved/store.db"]));
    }
}

#[test]
fn a_store_of_the_first_release_moves_with_its_world_and_is_refused_to_others() {
    let product = Product::new();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kept/first"), &product.path("tour"));
    let check_store = |product: &Product, folder: &str| {
        let host = Host::start(product, &[folder, "--store", &format!("{folder}/abbey.sqlite")]);
        assert_eq!(host.get("layers/garden")["displayName"], "Cloister");
        assert_eq!(host.get("visitors/1")["unlocked"], json!(["hall/font"]));
        host.stop();
    };
    product.write_yard("yard.json", &[]);
    assert_refused(&product, "yard.json", "tour/abbey.sqlite");
    check_store(&product, "tour");

    // The store now knows its world, so a layer's key in common is no longer enough.
    let product = on_another_machine(product, false);
    write_world(&product, "barn", json!({ "name": "Barn" }));
    assert_refused(&product, "barn", "moved/abbey.sqlite");
    check_store(&product, "moved");
}

#[test]
fn a_copy_that_is_taken_for_a_moved_world_cannot_lose_what_that_world_has() {
    let product = Product::new();
    write_world(&product, "abbey", json!({ "worldId": "abc", "name": "Abbey" }));
    edit_and_unlock(&product, &["abbey"]);
    copy_folder(&product.path("abbey"), &product.path("trial"));
    fs::create_dir(product.path("archive")).unwrap();
    fs::rename(product.path("abbey"), product.path("archive/abbey")).unwrap();

    Host::start(&product, &["trial", "--forget-edits"]).stop();
    assert!(has_edit_and_unlock(&product, &["archive/abbey"]));
    assert_ne!(Host::start(&product, &["trial"]).get("layers/hall")["displayName"], "Nave");
}

#[test]
fn a_second_copy_and_a_move_to_another_disk_have_the_originals_edits_and_not_the_first_copys() {
    let product = Product::new();
    write_world(&product, "abbey", json!({ "worldId": "abc", "name": "Abbey" }));
    edit_and_unlock(&product, &["abbey"]);
    copy_folder(&product.path("abbey"), &product.path("trial"));
    Host::start(&product, &["trial", "--forget-edits"]).stop();

    fs::remove_dir_all(product.path("trial")).unwrap();
    copy_folder(&product.path("abbey"), &product.path("second"));
    assert!(has_edit_and_unlock(&product, &["second"]));
    Host::start(&product, &["second", "--forget-edits"]).stop();

    copy_folder(&product.path("abbey"), &product.path("disk/live"));
    fs::remove_dir_all(product.path("abbey")).unwrap();
    assert!(has_edit_and_unlock(&product, &["disk/live"]));
}

#[test]
fn another_world_at_the_old_path_gets_nothing_and_is_told_so() {
    let pairs = [
        [json!({ "name": "Abbey" }), json!({ "name": "Barn" })],
        [json!({ "worldId": "first", "name": "Abbey" }), json!({ "worldId": "second", "name": "Abbey" })],
    ];
    for [original, unrelated] in pairs {
        let product = Product::new();
        write_world(&product, "tour", original);
        edit_and_unlock(&product, &["tour", "--store", "store.db"]);
        edit_and_unlock(&product, &["tour"]);
        unlock_own_well(&product, "tour");
        fs::rename(product.path("tour"), product.path("abbey")).unwrap();
        write_world(&product, "tour", unrelated);

        let told = product.run(&["waypoint", "list", "-w", "tour"]).succeeded().stderr;
        assert!(told.contains("another world was at this path") && told.contains("--adopt-store"), "{told}");
        assert!(!has_own_well(&product, "tour") && !has_edit_and_unlock(&product, &["tour"]));
        product.run(&["copy-store", "store.db", "copy.db"]).succeeded();
        for store in ["store.db", "copy.db"] {
            assert_refused(&product, "tour", store);
        }
        assert_refused(&product, "demo", "store.db");
        assert!(has_own_well(&product, "abbey") && has_edit_and_unlock(&product, &["abbey"]));
        assert!(has_edit_and_unlock(&product, &["abbey", "--store", "store.db"]));

        assert!(has_edit_and_unlock(&product, &["tour", "--store", "copy.db", "--adopt-store"]));
        assert!(has_edit_and_unlock(&product, &["tour", "--store", "copy.db"]));
    }
}

#[test]
fn a_world_that_is_made_from_a_template_has_its_id_but_shares_nothing_with_it() {
    let product = Product::new();
    write_world(&product, "tour", json!({ "worldId": "template", "name": "Abbey" }));
    assert!(!has_own_well(&product, "tour") && !has_edit_and_unlock(&product, &["tour"]));
    copy_folder(&product.path("tour"), &product.path("copy"));
    edit_and_unlock(&product, &["copy"]);
    unlock_own_well(&product, "copy");
    assert!(!has_own_well(&product, "tour") && !has_edit_and_unlock(&product, &["tour"]));

    edit_and_unlock(&product, &["copy", "--store", "store.db"]);
    copy_folder(&product.path("copy"), &product.path("barn"));
    set_name(&product, "barn", "Barn");
    assert!(!has_own_well(&product, "barn") && !has_edit_and_unlock(&product, &["barn"]));
    assert_refused(&product, "barn", "store.db");

    // All three have one `worldId`, and each still finds its own progress on another machine.
    let other = Product::new();
    copy_folder(&product.path(""), &other.path(""));
    drop(product);
    assert_eq!(["tour", "copy", "barn"].map(|world| has_own_well(&other, world)), [false, true, false]);
}

#[test]
fn the_world_file_that_is_exported_for_a_lone_space_keeps_its_store() {
    let product = Product::with([("hall", room(json!([])))]);
    let host = Host::start(&product, &["hall.json", "--store", "store.db"]);
    host.order(&product, "layer export -o world.json").succeeded();
    host.api("PATCH", "layers/hall", json!({ "displayName": "Nave" })).expect(200);
    host.stop();
    assert_eq!(Host::start(&product, &[".", "--store", "store.db"]).get("layers/hall")["displayName"], "Nave");
}

#[test]
fn a_lone_capture_keeps_its_edits_and_unlocks_each_time_it_is_renamed() {
    let product = Product::new();
    write_scan(&product, "scans", 1);
    let host = Host::start(&product, &["scans/hall.ply"]);
    host.order(&product, "layer waypoint add hall/well --at 50,0,50").succeeded();
    host.api("PUT", "layers/twin", json!({ "map": "hall.ply", "requirements": ["waypoint:hall/well"] })).expect(201);
    host.stop();
    edit_and_unlock(&product, &["scans/hall.ply"]);

    fs::rename(product.path("scans/hall.ply"), product.path("scans/nave.ply")).unwrap();
    let host = Host::start(&product, &["scans/nave.ply"]);
    assert_eq!(host.get("layers/nave")["displayName"], "Nave");
    assert_eq!(host.get("layers/twin")["requirements"], json!(["waypoint:nave/well"]));
    assert_eq!(host.get("visitors/Ann")["unlocked"], json!(["nave/well"]));
    host.api("PATCH", "layers/nave", json!({ "displayName": "Choir" })).expect(200);
    host.stop();

    fs::rename(product.path("scans/nave.ply"), product.path("scans/hall.ply")).unwrap();
    let host = Host::start(&product, &["scans/hall.ply"]);
    assert_eq!(host.get("layers/hall")["displayName"], "Choir");
    assert!(has_well(&host));
}

#[test]
fn nothing_is_written_in_a_worlds_folder() {
    let product = Product::new();
    write_world(&product, "tour", json!({ "name": "Abbey" }));
    let before = product.read("tour/world.json");
    edit_and_unlock(&product, &["tour", "--store", "store.db"]);
    edit_and_unlock(&product, &["tour"]);
    unlock_own_well(&product, "tour");
    assert_eq!(fs::read_dir(product.path("tour")).unwrap().count(), 2);
    assert_eq!(product.read("tour/world.json"), before);
}
