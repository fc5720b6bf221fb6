//! `enfilade link` and `enfilade init FOLDER`.

use glam::{DAffine3, DVec3, Quat, Vec3};
use serde_json::json;

use super::{ROOMS, Scans};
use crate::support::flat::{Finish, Flat, Scanner};
use crate::support::house::moved;
use crate::support::plan::route;
use crate::support::server::Server;
use crate::support::{Product, decode, outcomes, ply, read_picture, vector};

#[test]
fn three_scans_become_a_world_that_is_walked_end_to_end_and_so_is_its_packed_copy_over_http() {
    let scans = Scans::new(1);
    let Scans { product, flat, .. } = &scans;
    let report = product.run(&["init", "scans"]).succeeded().stdout;
    assert!(
        report.contains("a door joins hall and lounge") && report.contains("a door joins lounge and study"),
        "{report}"
    );
    assert_eq!(product.codes("scans"), [""; 0]);
    for (room, name) in ROOMS.iter().enumerate() {
        let up = scans.space_from_flat(room).matrix3.y_axis;
        assert!(up.abs_diff_eq(DVec3::Y, 0.01), "{name} stands along {up}");
    }
    let plan = read_picture(product.path("scans/plan.png"));
    assert!(
        plan.size.max_element() == 1600 && plan.pixels.iter().filter(|pixel| **pixel == [120, 200, 255]).count() > 200
    );

    product.run(&["pack", "scans", "-o", "site"]).succeeded();
    let server = Server::of(product.path("site"));
    for target in ["scans", &format!("{}/", server.url)] {
        let run = product.walk(target, scans.end_to_end(3), &["--strict"]);
        assert_eq!(outcomes(&run), ["arrived", "arrived", "crossed", "arrived", "crossed", "arrived"], "{target}");
        assert_eq!(route(&run), ROOMS[1..]);
        assert!((scans.end_of(&run, 2).x - f64::from(flat.size.x - 0.7)).abs() < 0.2);
        let warps = product.walk(target, json!([{ "warp": "study" }, { "warp": "hall" }]), &[]);
        assert_eq!(route(&warps), ["study", "hall"]);
    }
}

#[test]
fn scans_that_overlap_cannot_be_given_two_scales() {
    let product = Scans::new(1).product;
    let flags = ["init", "scans", "--metric", "hall", "--scan=lounge", "--scale=3"];
    product.run(&flags).failed(2, &["hall", "lounge", "share one scale"]);
    assert!(!product.path("scans/world.json").exists());
}

#[test]
fn a_link_finds_the_doorway_evens_out_exposure_and_keeps_what_was_typed() {
    let scans = Scans::new(2);
    let Scans { product, flat, .. } = &scans;
    product.run(&["init", "scans/hall.ply"]).succeeded();
    let typed =
        String::from_utf8(product.read("scans/hall.json")).unwrap().replacen('{', "{ // Mine.\n  \"own\": 1e3,", 1);
    product.write("scans/hall.json", &typed);
    product.write(
        "scans/world.json",
        json!({ "layers": [{ "key": "hall", "map": "hall.json" }, { "key": "lounge", "map": "lounge.ply" }] })
            .to_string(),
    );
    let link = ["link", "scans/hall.json", "scans/lounge.ply"];
    assert!(product.run(&[&link[..], &["--dry-run"]].concat()).succeeded().stdout.contains("would write"));
    assert!(product.read("scans/hall.json") == typed.as_bytes() && !product.path("scans/lounge.json").exists());

    for _ in 0..2 {
        product.run(&link).succeeded();
    }
    assert!(product.read("scans/hall.json").starts_with(b"{ // Mine.\n  \"own\": 1e3,"));
    for (room, name) in ROOMS[..2].iter().enumerate() {
        let connectors = product.tree(&format!("scans/{name}.json"))["baseLayer"]["connectors"].take();
        let door =
            scans.space_from_flat(room).inverse().transform_point3(vector(&connectors[0]["transform"]["position"]));
        assert!(connectors[1].is_null() && door.with_y(0.0).distance(flat.doors[0].as_dvec3()) < 0.25, "{door}");
    }
    let gain = vector(&product.tree("scans/lounge.json")["baseLayer"]["splat"]["gain"]);
    assert!((gain * 0.75).abs_diff_eq(DVec3::ONE, 0.04), "{gain}");
    assert_eq!(route(&product.walk("scans", scans.end_to_end(2), &["--strict"])), ["lounge"]);

    assert_eq!(product.codes("scans/hall.json"), ["W200"]);
}

#[test]
fn a_scan_exported_anew_in_another_frame_is_noticed_and_linking_it_again_moves_nothing() {
    let mut scans = Scans::new(3);
    scans.product.run(&["init", "scans"]).succeeded();
    let typed = String::from_utf8(scans.product.read("scans/hall.json"))
        .unwrap()
        .replace("\"spaceId\"", "\"label\": \"On\", /* Mine. */ \"spaceId\"");
    scans.product.write("scans/hall.json", typed);
    let before = ([0, 1, 2].map(|room| scans.space_from_flat(room)), scans.product.read("scans/world.json"));

    let splats =
        Vec::from_iter(decode(scans.product.path("scans/lounge.ply").to_str().unwrap()).1.iter().map(|(it, _)| *it));
    let turn = Quat::from_rotation_x(2.0);
    let shift = Vec3::new(3.0, 0.0, 2.0);
    scans.product.write("scans/lounge.ply", ply::splats(&moved(&splats, turn, 1.3, shift), DVec3::ZERO));
    scans.frames[1] = DAffine3::from_scale_rotation_translation(DVec3::splat(1.3), turn.as_dquat(), shift.as_dvec3())
        * scans.frames[1];
    let product = &scans.product;
    assert!(product.codes("scans").contains(&"W204".to_owned()));

    product.run(&["link", "scans/hall.json", "scans/lounge.json"]).succeeded();
    assert_eq!(product.codes("scans"), [""; 0]);
    assert!((0..3).all(|room| scans.space_from_flat(room).abs_diff_eq(before.0[room], 0.01)));
    assert_eq!(product.read("scans/world.json"), before.1);
    assert!(String::from_utf8(product.read("scans/hall.json")).unwrap().contains("\"label\": \"On\", /* Mine. */"));
    assert_eq!(route(&product.walk("scans", scans.end_to_end(3), &["--strict"])), ROOMS[1..]);
}

#[test]
fn scans_that_share_nothing_are_joined_by_a_portal_and_a_broken_one_is_left_out() {
    let product = Product::new();
    for (seed, name) in [(1, "Attic room/out/point_cloud.PLY"), (2, "shed.ply"), (2, "shed copy.ply")] {
        let splats =
            Flat::new(seed, 1, 4, Finish::Mottled).scan(Scanner { spacing: 0.06, ..Scanner::random(seed) }, |_| true);
        product.write(&format!("scans/{name}"), ply::splats(&splats, DVec3::ZERO));
    }
    product.write("scans/cut.ply", ply::header(1000));
    product.write("scans/._shed.ply", "a Mac's");
    for name in ["world.json", "plan.png"] {
        product.write(&format!("scans/{name}"), "mine");
    }
    product.run(&["link", "scans/shed.ply", "scans/Attic room/out/point_cloud.PLY"]).failed(1, &["E204"]);
    product.run(&["init", "scans", "--metric", "shad"]).failed(2, &["shed"]);
    assert!(!product.path("scans/shed.json").exists());

    let ran = product.run(&["init", "scans", "--metric", "shed.ply"]).succeeded();
    assert!(
        ran.stdout.contains("a portal leads from") && ran.stderr.contains("cut.ply") && !ran.stderr.contains("._"),
        "{ran:?}"
    );
    assert!(ran.stderr.contains("shed copy.ply: it is left out"), "{ran:?}");
    assert_eq!(["world.json", "plan.png"].map(|name| product.read(&format!("scans/{name}.1.bak"))), [b"mine"; 2]);
    assert_eq!(product.codes("scans"), [""; 0]);
    let world = product.tree("scans/world.json");
    let [main, other] = [0, 1].map(|index| world["layers"][index]["key"].as_str().unwrap());
    assert!([main, other].contains(&"Attic room") && world["layers"][2].is_null(), "{world}");
    let portal =
        vector(&product.tree(&format!("scans/{main}.json"))["baseLayer"]["connectors"][0]["transform"]["position"]);
    let run = product.walk("scans", json!([{ "goTo": [portal.x, portal.z] }, { "choose": other }]), &["--strict"]);
    assert_eq!(route(&run), [other]);
    product.run(&["init", "home"]).failed(1, &["no scans"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_link_that_is_killed_between_its_two_files_is_finished_by_the_next_command() {
    let product = Scans::new(2).product;
    let spaces = ["scans/hall.json", "scans/lounge.json"];
    for capture in ["scans/hall.ply", "scans/lounge.ply"] {
        product.run(&["init", capture]).succeeded();
    }
    let linked = || spaces.map(|space| String::from_utf8(product.read(space)).unwrap().contains("seamless"));
    // A dry run fills the cache, whose files are renamed too.
    product.run(&["link", spaces[0], spaces[1], "--dry-run"]).succeeded();
    let kill = ["-f", "-e", "inject=/rename:signal=KILL:when=2", "-e", "trace=/rename", &Product::binary(), "link"];
    product.program("strace").args(kill).args(spaces).output().unwrap();
    assert_ne!(linked()[0], linked()[1]);

    product.run(&["check", spaces[0]]).succeeded();
    assert_eq!(linked(), [true; 2]);
}
