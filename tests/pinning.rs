//! What is placed in a bare capture, or saved in one, does not depend on what is detected afterwards.

use enfilade_messages::geometry::Transform;
use glam::{DVec3, Quat, Vec3};
use serde_json::{Value, json};

use crate::support::flat::{Finish, Flat, Scanner};
use crate::support::house::{House, moved};
use crate::support::plan::{assert_at, portal, room, south};
use crate::support::shared::{Guest, Host, http};
use crate::support::{Product, ply, vector};

/// A world with an upside-down `house.ply` as two layers, in which nothing is placed.
fn two_houses() -> Product {
    let layers = json!([{ "key": "home", "map": "house.ply" }, { "key": "twin", "map": "house.ply" }]);
    let product = Product::with([("world", json!({ "layers": layers }))]);
    let house = House { spacing: 0.09, has_ceiling: true, has_sky: false, floaters: 0, ..House::random(0) };
    let splats = moved(&house.splats(), Quat::from_rotation_x(std::f32::consts::PI), 1.0, Vec3::ZERO);
    product.write("house.ply", ply::splats(&splats, DVec3::ZERO));
    product
}

fn detected(product: &Product) -> Transform {
    product.run(&["init", "house.ply", "-o", "detected.json"]).succeeded();
    serde_json::from_value(product.tree("detected.json")["baseLayer"]["transform"].take()).unwrap()
}

fn pin_of(layer: &Value) -> Option<Transform> {
    serde_json::from_value(layer["captureTransform"].clone()).unwrap()
}

fn pin_home(product: &Product, transform: Value) {
    let mut world = product.tree("world.json");
    world["layers"][0]["captureTransform"] = transform;
    product.write("world.json", world.to_string());
}

#[test]
fn a_command_pins_just_the_layers_that_it_places_something_in() {
    for (line, is_pinned) in [
        ("layer create shed house.ply", &[false, false, false][..]),
        ("layer create shed house.ply --spawn=-2,0,-1", &[false, false, true]),
        ("layer waypoint add twin/table --at=-2,0,-1", &[false, true]),
        ("layer corridor add hatch --to twin --entry=-2,0,-1 --exit=-2,0,-1", &[true, true]),
    ] {
        let product = two_houses();
        product.run(&Vec::from_iter(line.split(' '))).succeeded();
        let frame = detected(&product);
        let pins = Vec::from_iter(product.tree("world.json")["layers"].as_array().unwrap().iter().map(pin_of));
        assert_eq!(pins, Vec::from_iter(is_pinned.iter().map(|is_pinned| is_pinned.then_some(frame))), "{line}");
        assert!(!product.codes(".").contains(&"W307".to_owned()), "{line}");
    }
}

#[test]
fn two_layers_of_one_capture_each_have_their_own_frame_alone_packed_or_served() {
    let product = two_houses();
    pin_home(&product, json!({ "position": [0, 7, 0], "rotation": [180, 0, 0] }));
    product.run(&["pack", ".", "-o", "site"]).succeeded();
    let host = Host::start(&product, &["."]);
    host.await_layers();
    let served_world = format!("{}/world.json", host.url);
    for target in [".", "site", &served_world] {
        let run = product.walk(target, json!([{ "wait": 0.1 }, { "visit": "twin" }]), &["--strict"]);
        let floors = [0, 1].map(|step| vector(&run["steps"][step]["position"]).y.round());
        assert_eq!(floors, [7.0, 0.0], "{target}");
    }
}

#[test]
fn a_pin_that_is_impossible_is_an_error_and_one_on_a_space_file_is_a_warning() {
    let product = two_houses();
    pin_home(&product, json!({ "scale": 0 }));
    product.run(&["check", "."]).failed(1, &["E201", "layers[0].captureTransform.scale"]);

    let layer = json!({ "key": "hall", "map": "hall.json", "captureTransform": { "position": [0, 7, 0] } });
    let product = Product::with([("hall", room(json!([]))), ("world", json!({ "layers": [layer] }))]);
    assert_eq!(product.codes("."), ["W200"]);
    assert_at(&product.walk(".", json!([]), &[]), [0.0, 0.0, 0.0]);
}

#[test]
fn linking_pinned_captures_leaves_their_waypoints_where_they_were_on_the_scans() {
    let product = Product::new();
    let flat = Flat::new(4, 2, 6, Finish::Mottled);
    for (name, side, seed) in [("hall.ply", -1.0, 1), ("den.ply", 1.0, 3)] {
        let scanner = Scanner { spacing: 0.05, floaters: 0.0, ..Scanner::random(seed) };
        product.write(name, ply::splats(&flat.scan(scanner, |at| side * (at.x - flat.doors[0].x) > -1.8), DVec3::ZERO));
    }
    // The den has a space file already, in another frame than its pin. The hall is given one.
    product.write("den.json", json!({ "baseLayer": { "splat": { "url": "den.ply" } } }).to_string());
    let pin = json!({ "position": [0, 7, 0] });
    let waypoints = json!([{ "key": "sill", "position": flat.doors[0] + Vec3::Y * 7.0 }]);
    let layers = ["hall", "den"]
        .map(|key| json!({ "key": key, "map": format!("{key}.ply"), "captureTransform": pin, "waypoints": waypoints }));
    product.write("world.json", json!({ "layers": layers }).to_string());
    product.run(&["link", "hall.ply", "den.ply"]).succeeded();

    let world = product.tree("world.json");
    for (layer, floor) in world["layers"].as_array().unwrap().iter().zip([7.0, 0.0]) {
        assert_eq!(pin_of(layer), None);
        assert_at(&layer["waypoints"][0], flat.doors[0].as_dvec3().with_y(floor).into());
    }
    assert_eq!(vector(&product.tree("hall.json")["baseLayer"]["transform"]["position"]), DVec3::Y * 7.0);
}

#[test]
fn a_server_stores_the_pin_with_the_edit_and_keeps_it_for_as_long_as_the_map() {
    let product = two_houses();
    product.write("copy.ply", product.read("house.ply"));
    let host = Host::start(&product, &["."]);
    let served_world = || http(host.address(), "GET", "/world.json", &[], "").json();
    let map_for_guests = served_world()["layers"][0]["map"].take();
    host.api("POST", "layers/home/waypoints", json!({ "key": "table", "position": [-2, 0, -1] })).expect(201);
    assert_eq!(served_world()["layers"][0]["map"], map_for_guests, "guests would be moved out");
    host.stop();

    let host = Host::start(&product, &["."]);
    assert_eq!(pin_of(&host.get("layers/home")), Some(detected(&product)));
    let own_pin = json!({ "rotation": [180, 90, 0] });
    let own_pin = pin_of(&host.api("PATCH", "layers/twin", json!({ "captureTransform": own_pin })).expect(200).json());
    assert_eq!(pin_of(&host.api("PUT", "layers/twin", json!({ "map": "house.ply" })).expect(200).json()), own_pin);
    assert_eq!(pin_of(&host.api("PATCH", "layers/twin", json!({ "map": "copy.ply" })).expect(200).json()), None);
}

#[test]
fn a_guest_follows_a_link_to_a_bare_capture_into_the_layer_that_the_server_has() {
    let product = two_houses();
    let mut link = portal("another-name", None);
    link["url"] = json!("house.ply");
    product.write("hall.json", room(json!([south(json!([link]))])).to_string());
    let layers = json!([{ "key": "hall", "map": "hall.json" }, { "key": "home", "map": "house.ply" }]);
    product.write("world.json", json!({ "layers": layers }).to_string());
    let host = Host::start(&product, &["."]);
    let steps = json!([{ "walkTo": [0, -5] }, { "choose": "#1" }]);
    assert_eq!(product.walk(&format!("{}/world.json", host.url), steps, &["--strict"])["space"], "home");
}

#[test]
fn a_saved_position_follows_its_capture_into_a_new_frame_unless_that_turns_it_over() {
    let product = two_houses();
    let arrival = |transform: Value, steps: &[Value]| {
        pin_home(&product, transform);
        let host = Host::start(&product, &["."]);
        let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
        let arrival = ann.last.clone();
        for step in steps {
            ann.step(step.clone());
        }
        ann.finish().succeeded();
        host.stop();
        arrival
    };
    arrival(json!({ "rotation": [180, 0, 0] }), &[json!({ "goTo": [-2, 0, -1] }), json!({ "face": 0 })]);

    let carried = arrival(json!({ "rotation": [180, 90, 0], "scale": 1.5 }), &[]);
    assert!(vector(&carried["position"]).abs_diff_eq([1.5, 0.0, -3.0].into(), 0.25), "{carried}");
    assert!((carried["yaw"].as_f64().unwrap().rem_euclid(360.0) - 270.0).abs() < 1.0, "{carried}");

    let dropped = arrival(json!({}), &[]);
    assert_at(&dropped, vector(&product.walk(".", json!([]), &[])["position"]).into());
}
