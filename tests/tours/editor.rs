//! The editor, by its real keys and a real pointer.

use enfilade_explorer::state_report::NoticeText;
use enfilade_messages::event::Event;
use glam::{DVec3, Quat, Vec3, dvec3};
use serde_json::{Value, json};

use crate::support::desktop::Desktop;
use crate::support::flat::{Finish, Flat, Scanner};
use crate::support::house::moved;
use crate::support::plan::{hall_and_garden, room, route};
use crate::support::shared::{ADMIN, Host, eventually};
use crate::support::{Product, outcomes, ply, vector};

const WORLD: &str = r#"{
  // Typed by hand.
  "own": 1e3,
  "layers": [{ "key": "hall", "map": "hall.json" }, { "key": "loft", "map": "loft.json" }]
}
"#;
/// Buttons of the editor's, on the screen.
const UNDO: [f32; 2] = [988.0, 36.0];
const SECOND_LAYER: [f32; 2] = [90.0, 292.0];
const FIRST_ITEM: [f32; 2] = [90.0, 344.0];
const REFINE: [f32; 2] = [962.0, 185.0];
const JOIN_SECOND_LAYER: [f32; 2] = [228.0, 292.0];
const THIS_SIDE: [f32; 2] = [500.0, 677.0];
const THAT_SIDE: [f32; 2] = [570.0, 677.0];
const ACCEPT_FIT: [f32; 2] = [835.0, 677.0];
const ONLY_OBJECT: [f32; 2] = [90.0, 421.0];
const SECOND_FIELD: [f32; 2] = [1068.0, 167.0];
const THIRD_FIELD: [f32; 2] = [1068.0, 192.0];

fn two_rooms() -> Product {
    let product = Product::with([("hall", room(json!([]))), ("loft", room(json!([])))]);
    product.write("world.json", WORLD);
    product
}

impl Desktop {
    fn edit(product: Product, target: &str, space: &str) -> Self {
        let mut desktop = Self::start(product, "us");
        desktop.launch_with(&["edit", target], space);
        desktop.pass_frames();
        desktop
    }

    /// How many of the editor's notices since the launch have had these words.
    fn times_said(&self, words: &str) -> usize {
        let has_words = |NoticeText { title, detail }: &&NoticeText| {
            title.contains(words) || detail.as_ref().is_some_and(|detail| detail.contains(words))
        };
        self.reports().iter().flat_map(|report| &report.editor_notices).filter(has_words).count()
    }

    /// How often the editor has begun to offer a fit since the launch.
    fn times_offered(&self) -> usize {
        let reports = self.reports();
        reports.windows(2).filter(|pair| pair[0].offered_fit.is_none() && pair[1].offered_fit.is_some()).count()
    }

    /// Does something, and waits until the editor has said this of it.
    #[track_caller]
    fn hear(&self, words: &str, action: impl FnOnce()) {
        let before = self.times_said(words);
        action();
        self.until(words, || (self.times_said(words) > before).then_some(()));
    }

    fn save(&self, name: &str) -> Value {
        self.hear(name, || self.press(&["ctrl+s"]));
        self.product.tree(name)
    }

    fn go_to_layer(&self, key: &str, name: &str) {
        self.press(&[key]);
        self.find_window(&format!("{name} - Enfilade"));
    }

    /// Leaves the editor, and walks ahead until in a space.
    fn walk_into(&self, name: &str) {
        self.press(&["F6"]);
        self.x(&["keydown", "w"]);
        self.find_window(&format!("{name} - Enfilade"));
        self.x(&["keyup", "w"]);
    }
}

#[track_caller]
fn assert_near(found: &Value, expected: [f64; 3]) {
    assert!(vector(found).abs_diff_eq(expected.into(), 0.08), "{found}, not {expected:?}");
}

#[test]
fn a_corridor_is_placed_undone_redone_saved_and_walked_through() {
    let mut desktop = Desktop::edit(two_rooms(), ".", "hall");
    desktop.press(&["1"]);
    desktop.click_at(dvec3(0.0, 0.0, 4.0), 1);
    desktop.click(SECOND_LAYER, 1);
    desktop.find_window("loft - Enfilade");
    desktop.click_at(dvec3(1.0, 0.0, 5.0), 1);
    assert_eq!(desktop.product.read("world.json"), WORLD.as_bytes());

    desktop.click(UNDO, 1);
    desktop.hear("nothing to save", || desktop.press(&["ctrl+s"]));
    desktop.press(&["ctrl+y"]);
    let corridor = desktop.save("world.json")["corridors"][0].take();
    assert!(corridor["fromLayer"] == "hall" && corridor["toLayer"] == "loft", "{corridor}");
    assert_near(&corridor["entryBox"]["min"], [-0.6, -0.2, 3.4]);
    assert_near(&corridor["exitBox"]["max"], [1.6, 2.2, 5.6]);
    assert!(desktop.product.read("world.json").starts_with(WORLD.trim_end_matches(['}', '\n']).as_bytes()));

    desktop.go_to_layer("Prior", "hall");
    desktop.walk_into("loft");
    desktop.quit();
    assert_eq!(route(&desktop.product.walk(".", json!([{ "walk": 3 }]), &[])), ["loft"]);
}

#[test]
fn a_box_is_dragged_by_its_handles_and_is_solid_at_once_and_unsaved_work_outlives_a_crash_and_a_change_on_disk() {
    let mut desktop = Desktop::edit(two_rooms(), ".", "hall");
    desktop.press(&["7"]);
    desktop.click_at(dvec3(2.0, 0.0, 5.0), 1);
    for (from, to) in [([2.0, 0.0, 5.0], [0.0, 0.0, 4.0]), ([0.5, 0.5, 4.0], [1.5, 0.5, 4.0])] {
        desktop.drag(desktop.on_screen(from.into()), desktop.on_screen(to.into()));
    }
    desktop.until_world_changes(2);
    desktop.press(&["F6"]);
    desktop.x(&["keydown", "w"]);
    desktop.until("the box in the way", || Some(desktop.eye()).filter(|eye| (eye.z - 3.25).abs() < 0.1));
    for _ in 0..5 {
        desktop.pass_frames();
    }
    desktop.x(&["keyup", "w"]);
    assert!(desktop.eye().z < 3.4);

    desktop.kill();
    desktop.launch_with(&["edit", "."], "hall");
    desktop.until("the work brought back", || (desktop.times_said("brought back") > 0).then_some(()));
    let mut hall = desktop.product.tree("hall.json");
    desktop.hear("last good version", || desktop.product.write("hall.json", "{ \"baseLayer\": "));
    hall["name"] = "Nave".into();
    desktop.product.write("hall.json", hall.to_string());
    desktop.find_window("Nave - Enfilade");

    let hall = desktop.save("hall.json");
    assert_eq!(hall["name"], "Nave");
    assert_near(&hall["baseLayer"]["colliders"][1]["transform"]["position"], [0.5, 0.5, 4.0]);
    assert_near(&hall["baseLayer"]["colliders"][1]["transform"]["scale"], [2.0, 1.0, 1.0]);
    desktop.quit();
    assert_eq!(std::fs::read_dir(desktop.product.path("home/drafts")).unwrap().count(), 0);
}

#[test]
fn a_dropped_scan_is_joined_door_to_door_and_scaled_by_two_clicks() {
    let product = Product::new();
    let flat = Flat::new(4, 2, 6, Finish::Mottled);
    let door = flat.doors[0].as_dvec3();
    let shift = dvec3(30.0, 2.0, -7.0);
    for (name, side, offset) in [("hall", -1.0, DVec3::ZERO), ("den", 1.0, shift)] {
        let scanner = Scanner { spacing: 0.05, floaters: 0.0, ..Scanner::random((2.0 + side) as u64) };
        product.write(
            &format!("{name}.ply"),
            ply::splats(&flat.scan(scanner, |at| side * f64::from(at.x - flat.doors[0].x) > -0.6), offset),
        );
        let spawn = json!({ "position": door + offset + DVec3::X * side * 3.2, "yaw": -90.0 * side });
        let space = json!({ "baseLayer": { "splat": { "url": format!("{name}.ply") }, "spawnPoint": spawn } });
        product.write(&format!("{name}.json"), space.to_string());
    }
    let mut desktop = Desktop::edit(product, "hall.json", "hall");
    desktop.hear("Added the layer den", || desktop.drop_file("den.json").unwrap());
    desktop.press(&["3"]);
    desktop.click_at(door + dvec3(0.0, 0.0, 0.08), 1);
    desktop.go_to_layer("Next", "den");
    desktop.hear("Joined", || desktop.click_at(door + shift + dvec3(0.1, 0.0, -0.05), 1));
    let link = desktop.save("hall.json")["baseLayer"]["connectors"][0]["connectorInfo"]["to"][0].take();
    let matrix = glam::DMat4::from_cols_array(&serde_json::from_value(link["transform"].clone()).unwrap());
    assert!(matrix.transform_point3(door).distance(door + shift) < 0.03, "{link}");

    desktop.press(&["9"]);
    for z in [-0.4, 0.4] {
        desktop.click_at(door + shift + dvec3(0.5, 0.0, z), 1);
    }
    desktop.x(&["type", "96 cm"]);
    desktop.hear("Scaled", || desktop.press(&["Return"]));
    let scales = [desktop.save("den.json"), desktop.product.tree("hall.json")]
        .map(|it| it["baseLayer"]["transform"]["scale"].as_f64());
    assert!(scales.iter().all(|scale| (scale.unwrap() - 1.2).abs() < 0.03), "{scales:?}");
    assert_eq!(desktop.product.tree("hall.json")["baseLayer"]["scaleSource"], "measured");
    desktop.quit();
    assert_eq!(desktop.product.codes("world.json"), [""; 0]);
    let run = desktop.product.walk("world.json", json!([{ "walk": 2.5 }]), &["--strict"]);
    assert!(outcomes(&run) == ["done"] && route(&run) == ["den"]);
}

#[test]
fn doors_that_the_scans_do_not_confirm_change_no_scale_or_tilt() {
    let product = Product::new();
    let flat = Flat::new(4, 2, 6, Finish::Mottled);
    let door = flat.doors[0].as_dvec3();
    // They are scans of different places, and the second is of the wrong size.
    for (name, flat, scale) in [("hall", &flat, 1.0), ("den", &Flat::new(9, 2, 6, Finish::Mottled), 1.25)] {
        let scanner = Scanner { spacing: 0.05, floaters: 0.0, ..Scanner::random(1) };
        let shift = door.as_vec3() - scale * flat.doors[0];
        let splats = moved(&flat.scan(scanner, |_| true), Quat::IDENTITY, scale, shift);
        product.write(&format!("{name}.ply"), ply::splats(&splats, DVec3::ZERO));
        let side = if name == "hall" { -1.0 } else { 1.0 };
        let spawn = json!({ "position": door + DVec3::X * side * 3.2, "yaw": -90.0 * side });
        let space = json!({ "baseLayer": { "splat": { "url": format!("{name}.ply") }, "spawnPoint": spawn } });
        product.write(&format!("{name}.json"), space.to_string());
    }
    product.write("world.json", WORLD.replace("loft", "den"));
    let mut desktop = Desktop::edit(product, ".", "hall");
    desktop.press(&["3"]);
    desktop.click_at(door, 1);
    desktop.go_to_layer("Next", "den");
    desktop.hear("do not confirm", || desktop.click_at(door, 1));
    for space in [desktop.save("hall.json"), desktop.product.tree("den.json")] {
        let layer = &space["baseLayer"];
        let link = layer["connectors"][0]["connectorInfo"]["to"][0]["transform"].clone();
        let up = glam::DMat4::from_cols_array(&serde_json::from_value(link).unwrap()).y_axis.truncate();
        assert!(layer["transform"].is_null() && up.abs_diff_eq(DVec3::Y, 1e-4), "{layer}");
    }
    desktop.quit();
}

#[test]
fn three_rough_points_join_scans_of_different_scales_and_refining_the_seam_keeps_its_own_keys() {
    let product = Product::new();
    let flat = Flat::new(4, 2, 6, Finish::Mottled);
    let door = flat.doors[0].as_dvec3();
    for (name, side, scale) in [("hall", -1.0, 1.0), ("den", 1.0, 1.1)] {
        let scanner = Scanner { spacing: 0.05, floaters: 0.0, ..Scanner::random((2.0 + side) as u64) };
        let splats = flat.scan(scanner, |at| side * (at.x - flat.doors[0].x) > -1.8);
        product.write(
            &format!("{name}.ply"),
            ply::splats(&moved(&splats, Quat::IDENTITY, scale, Vec3::ZERO), DVec3::ZERO),
        );
        let spawn = json!({ "position": (door - DVec3::X * 1.4) * f64::from(scale), "yaw": 90, "pitch": -25 });
        let space = json!({ "baseLayer": { "splat": { "url": format!("{name}.ply") }, "spawnPoint": spawn } });
        product.write(&format!("{name}.json"), space.to_string());
    }
    product.write("world.json", WORLD.replace("loft", "den"));
    let mut desktop = Desktop::edit(product, ".", "hall");
    let points = [dvec3(1.5, 0.0, 0.2), dvec3(-0.06, 1.3, 0.6), dvec3(-0.06, 0.9, -0.6)].map(|offset| door + offset);
    desktop.press(&["4"]);
    for point in points {
        desktop.click_at(point, 1);
    }
    desktop.go_to_layer("Next", "den");
    desktop.hear("den × 0.91", || {
        for point in points {
            desktop.click_at(point * 1.1 + DVec3::Z * 0.04, 1);
        }
    });
    let error = |space: &Value| {
        let link = &space["baseLayer"]["connectors"][0]["connectorInfo"]["to"][0];
        let matrix = glam::DMat4::from_cols_array(&serde_json::from_value(link["transform"].clone()).unwrap());
        matrix.transform_point3(door * 1.1).distance(door)
    };
    let mut den = desktop.save("den.json");
    assert!(error(&den) < 0.02, "{den}");

    let link = &mut den["baseLayer"]["connectors"][0]["connectorInfo"]["to"][0];
    link["own"] = "mine".into();
    link["transform"][12] = (link["transform"][12].as_f64().unwrap() + 0.15).into();
    let is_open_again = |times: usize| {
        let events = desktop.events();
        let in_that_world = events.split(|event| matches!(event, Event::WorldChanged { .. })).nth(times)?;
        in_that_world.contains(&Event::SpaceInitialized { space: "hall".into() }).then_some(())
    };
    desktop.until("both sides of the door", || is_open_again(1));
    desktop.hear("read again", || desktop.product.write("den.json", den.to_string()));
    desktop.until("both sides of the crooked door", || is_open_again(2));
    desktop.click([FIRST_ITEM[0], FIRST_ITEM[1] + 3.0 * 26.0], 1);
    desktop.hear("with a confidence", || desktop.click(REFINE, 1));
    let den = desktop.save("den.json");
    assert!(
        error(&den) < 0.02 && den["baseLayer"]["connectors"][0]["connectorInfo"]["to"][0]["own"] == "mine",
        "{den}"
    );
    desktop.quit();
}

#[test]
fn undoing_takes_a_change_out_of_a_file_that_it_made_and_a_capture_is_then_edited_in_its_world() {
    let mut desktop = Desktop::edit(Desktop::house(), "house.ply", "house");
    desktop.press(&["8"]);
    desktop.click([640.0, 500.0], 1);
    assert!(desktop.save("house.json")["baseLayer"]["splat"]["erase"][0].is_object());
    desktop.press(&["ctrl+z", "ctrl+d", "Delete"]);
    assert!(desktop.save("house.json")["baseLayer"]["splat"]["erase"].is_null());
    desktop.quit();

    desktop.launch_with(&["edit", "house.ply"], "house");
    desktop.pass_frames();
    desktop.press(&["5"]);
    desktop.click([640.0, 500.0], 1);
    assert_eq!(desktop.save("world.json")["layers"][0]["waypoints"][0]["key"], "waypoint");
    desktop.quit();
}

#[test]
fn a_waypoint_pins_a_bare_capture_and_the_space_file_that_it_later_gets_has_the_pinned_frame() {
    let mut desktop = Desktop::edit(Desktop::house(), "house.ply", "house");
    desktop.press(&["5"]);
    desktop.click([640.0, 500.0], 1);
    let mut world = desktop.save("world.json");
    assert!(world["layers"][0]["captureTransform"].is_object() && world["worldId"].is_string(), "{world}");

    // This stands for a frame that an earlier release detected.
    let pin = json!({ "position": [0, 0, 0], "rotation": [0, 0, 0], "scale": 1.05 });
    world["layers"][0]["captureTransform"] = pin.clone();
    desktop.product.write("world.json", world.to_string());
    desktop.until_world_changes(1);
    desktop.press(&["8"]);
    desktop.click([640.0, 500.0], 1);
    assert_eq!(desktop.save("house.json")["baseLayer"]["transform"], pin);
    let layer = desktop.product.tree("world.json")["layers"][0].take();
    assert!(layer["map"] == "house.json" && layer["captureTransform"].is_null(), "{layer}");
    assert_eq!(layer["waypoints"], world["layers"][0]["waypoints"]);
    desktop.quit();
}

#[test]
fn a_fit_that_is_not_trusted_is_shown_overlaid_and_changes_nothing_until_it_is_accepted() {
    // An empty grey room fits itself equally well either way round.
    let product = Product::new();
    let flat = Flat::new(3, 1, 0, Finish::Grey);
    for (name, seed, gain) in [("hall", 1, 1.0), ("loft", 2, 0.5)] {
        let scanner = Scanner { spacing: 0.06, gain: Vec3::splat(gain), ..Scanner::random(seed) };
        product.write(&format!("{name}.ply"), ply::splats(&flat.scan(scanner, |_| true), DVec3::ZERO));
        let space = json!({ "baseLayer": { "splat": { "url": format!("{name}.ply") } } });
        product.write(&format!("{name}.json"), space.to_string());
    }
    product.write("world.json", WORLD);
    let mut desktop = Desktop::edit(product, ".", "hall");
    let ask_to_join = |times: usize| {
        desktop.click(JOIN_SECOND_LAYER, 1);
        desktop.until("the offer", || (desktop.times_offered() == times).then_some(()));
    };
    let brightness = || desktop.picture().pixels[360 * 1280 + 640][0];
    let eye_before = desktop.eye();

    ask_to_join(1);
    desktop.click(THIS_SIDE, 1);
    let hall = brightness();
    desktop.click(THAT_SIDE, 1);
    desktop.until("the darker scan in its place", || (hall / 3..hall / 4 * 3).contains(&brightness()).then_some(()));
    assert!(desktop.eye().y > eye_before.y + 2.0, "the fit is not seen from above");
    desktop.press(&["Escape"]);
    desktop.until("the camera put back", || (desktop.eye() == eye_before).then_some(()));
    desktop.hear("nothing to save", || desktop.press(&["ctrl+s"]));

    ask_to_join(2);
    desktop.hear("Joined", || desktop.click(ACCEPT_FIT, 1));
    let link = desktop.save("hall.json")["baseLayer"]["connectors"][0]["connectorInfo"]["to"][0].take();
    assert!(link["spaceId"] == "loft" && link["transform"].is_array(), "{link}");
    desktop.quit();
}

#[test]
fn a_layer_is_deleted_with_the_doors_to_it() {
    let product = Product::with(hall_and_garden().into_iter().chain([(
        "world",
        json!({ "layers": [{ "key": "hall", "map": "hall.json" }, { "key": "garden", "map": "garden.json" }] }),
    )]));
    let mut desktop = Desktop::edit(product, ".", "hall");
    desktop.go_to_layer("Next", "garden");
    desktop.click(FIRST_ITEM, 1);
    desktop.press(&["Delete"]);
    desktop.find_window("hall - Enfilade");
    assert_eq!(desktop.save("hall.json")["baseLayer"]["connectors"], json!([]));
    assert_eq!(desktop.product.tree("world.json")["layers"], json!([{ "key": "hall", "map": "hall.json" }]));
    desktop.quit();
}

#[test]
fn a_served_world_takes_each_change_as_it_is_made_and_undoing_spares_what_others_have_done() {
    let product = two_rooms();
    // It closes idle connections soon, as it would after any pause.
    let host = Host::start(&product, &[".", "--set", "server.handshake_seconds=1.5"]);
    product.run(&["edit", &format!("{}#token=wrong", host.url)]).failed(1, &["admin token"]);
    product.run(&["edit", "demo"]).failed(1, &["enfilade pack"]);
    let mut desktop = Desktop::edit(product, &format!("{}#token={ADMIN}", host.url), "hall");
    let keys =
        || Vec::from_iter(host.get("layers/hall/waypoints").as_array().unwrap().iter().map(|it| it["key"].clone()));
    std::thread::sleep(std::time::Duration::from_secs(2));
    desktop.press(&["5"]);
    desktop.click_at(dvec3(1.0, 0.0, 5.0), 1);
    eventually("the waypoint", || (keys() == ["waypoint"]).then_some(()));
    assert_near(&host.get("layers/hall/waypoints/waypoint")["position"], [1.0, 0.0, 5.0]);

    host.api("POST", "layers/hall/waypoints", json!({ "key": "theirs", "position": [0, 0, 3] })).expect(201);
    desktop.press(&["ctrl+z"]);
    eventually("only theirs", || (keys() == ["theirs"]).then_some(()));
    desktop.press(&["1"]);
    desktop.click_at(dvec3(0.0, 0.0, 4.0), 1);
    desktop.go_to_layer("Next", "loft");
    desktop.click_at(dvec3(0.0, 0.0, 5.0), 1);
    eventually("the corridor", || host.get("corridors").get(0).map(drop));
    desktop.walk_into("hall");
    desktop.quit();
}

#[test]
fn a_count_stays_whole_when_it_is_dragged_and_a_new_type_brings_its_own_keys() {
    let dust = json!({ "id": "dust", "type": "particles", "count": 100, "transform": { "position": [0, 1, 4] } });
    let mut hall = room(json!([]));
    hall["customLayers"] = json!([{ "id": "things", "objects": [dust] }]);
    let mut desktop = Desktop::edit(Product::with([("hall", hall)]), "hall.json", "hall");
    let saved = |desktop: &Desktop| desktop.save("hall.json")["customLayers"][0]["objects"][0].take();
    desktop.click(ONLY_OBJECT, 1);
    desktop.drag(THIRD_FIELD, [THIRD_FIELD[0] + 63.0, THIRD_FIELD[1]]);
    let dust = saved(&desktop);
    assert!(dust["count"].as_u64() > Some(100), "{dust}");

    // The first of the list drops over the next field.
    desktop.click(SECOND_FIELD, 1);
    desktop.click(THIRD_FIELD, 1);
    let dust = saved(&desktop);
    assert!(dust["type"] == "hypersolid" && dust["shape"] == "hypersphere", "{dust}");
    desktop.quit();
}
