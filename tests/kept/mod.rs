//! Samples of all that users store or send, as each version wrote it. They must open whole for ever, so none is ever changed.

mod bare;
#[cfg(target_os = "linux")]
mod explorer;
#[cfg(unix)]
mod pinned;
#[cfg(unix)]
mod served;

use std::path::PathBuf;
use std::sync::Arc;

use enfilade_actors::Log;
use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Disk, Files};
use enfilade_messages::id::VisitorId;
use enfilade_messages::log::{Cbor, SIMULATION};
use serde_json::{Value, json};

use crate::support::plan::{assert_at, route, story};
use crate::support::{Product, events};

/// A copy of the samples of the first formats.
fn first() -> Product {
    samples("first")
}

/// A copy of one folder of samples.
fn samples(folder: &str) -> Product {
    let product = Product::new();
    for file in std::fs::read_dir(format!("{}/tests/kept/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap().flatten() {
        product.write(&file.file_name().to_string_lossy(), std::fs::read(file.path()).unwrap());
    }
    product
}

#[test]
fn a_world_and_its_spaces_are_walked_as_they_were() {
    let product = first();
    assert_eq!(product.json(&["check", "."])["problems"], json!([]));
    let run = product.json(&["run", ".", "--script", "walk.json", "--strict"]);
    assert_eq!(route(&run), ["garden", "hall"]);
    assert_eq!(
        story(&run, &["waypoint:", "flag:"], &["waypoint", "flag"]),
        ["waypoint:unlocked font", "flag:changed pulled"]
    );
    assert_at(&run, [-7.0, 0.0, 0.0]);
}

#[test]
fn every_key_of_a_world_a_space_an_object_and_a_component_is_still_known() {
    let found = Product::new().json(&["check", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kept/keys")]);
    let is_about_ffmpeg = |problem: &&Value| problem["message"].as_str().unwrap().contains("ffmpeg is installed");
    let problems = Vec::from_iter(found["problems"].as_array().unwrap().iter().filter(|it| !is_about_ffmpeg(it)));
    assert!(problems.is_empty(), "{problems:#?}");
}

#[test]
fn a_packed_site_has_its_floor_and_its_wall() {
    let product = Product::new();
    let site = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kept/packed");
    assert_eq!(product.json(&["check", site])["problems"], json!([]));
    assert_at(&product.walk(site, json!([{ "walk": 2 }]), &["--strict"]), [0.0, 0.0, 1.69]);
}

#[test]
fn every_setting_is_still_known_and_the_file_is_obeyed() {
    let product = first();
    product.write("home/config.toml", product.read("config.toml"));
    assert_eq!(product.run(&["check", "."]).succeeded().stderr, "");
    let run = product.walk(".", json!([{ "face": 180 }, { "walk": 2 }]), &[]);
    assert!(events(&run, "space:changed").is_empty());
    assert_at(&run, [0.0, 0.0, -4.0]);
}

/// Takes URLs from a folder, as if that were the current one.
struct Within(PathBuf);

impl Files for Within {
    fn open(&self, url: &str) -> enfilade_messages::Result<Blob> {
        Disk.open(&self.0.join(url).to_string_lossy()).map(|file| Blob::new(url, file.clone(), file.size()))
    }
}

#[test]
fn a_log_can_be_watched_and_dumped_and_verifies_for_as_long_as_the_simulation_is_the_same() {
    let product = first();
    check_log(&product);
    // The second log is of the same walk in the same world, as the present simulation recorded it.
    product.write("walk.log", samples("logs").read(&format!("simulation-{SIMULATION}.log")));
    check_log(&product);
}

#[track_caller]
fn check_log(product: &Product) {
    let log = Log::open(product.path("walk.log")).unwrap();
    let mut playback = log.play(&Library::default().with_files(Arc::new(Within(product.path(""))))).unwrap();
    let end = playback.seek(*playback.ticks().end()).unwrap();
    assert!(end.visitor(VisitorId(0)).unwrap().current.pose.position.abs_diff_eq([-7.0, 0.0, 0.0].into(), 0.05));
    assert!(product.run(&["replay", "walk.log", "--dump", "--type", "event"]).succeeded().stdout.contains("pulled"));
    let verified = product.run(&["replay", "walk.log", "--json"]);
    match log.header.simulation {
        SIMULATION => assert_eq!(verified.succeeded().json()["complete"], true),
        _ => _ = verified.failed(1, &["simulation"]),
    }
}

#[test]
fn what_a_later_version_wrote_is_refused_as_that_whatever_its_shape_and_is_left_as_it_is() {
    let product = first();
    let header = zstd::encode_all(&*Cbor::of(&json!({ "format": 99 })).0, 0).unwrap();
    // That is where SQLite keeps a file's `user_version`.
    let mut store = product.read("abbey.sqlite");
    store[60..64].copy_from_slice(&99_u32.to_be_bytes());
    let layer = json!({ "splat": { "url": "a.splat" }, "colliders": [{ "type": "splat", "url": "later" }] });
    product.write("baked.json", json!({ "baseLayer": layer }).to_string());
    product.write("a.splat", [[0; 12].as_slice(), &0.1_f32.to_le_bytes().repeat(3), &[255; 8]].concat());
    for (command, bytes) in [
        ("check later", br#"{"version": 99, "baseLayer": [7]}"#.to_vec()),
        ("check later", br#"{"version": 99, "layers": {"hall": 7}}"#.to_vec()),
        ("check baked.json", zstd::encode_all(&br#"{"version": 99, "boxes": 7}"#[..], 0).unwrap()),
        ("replay later", [b"ENFLOG\r\n", &(header.len() as u32).to_le_bytes()[..], &header].concat()),
        ("serve . --listen 0 --store later", store),
    ] {
        product.write("later", &bytes);
        let ran = product.run(&Vec::from_iter(command.split(' ')));
        assert!(ran.status == Some(1) && format!("{ran:?}").contains("upgrade"), "{ran:?}");
        assert!(product.read("later") == bytes, "{command}");
    }
}
