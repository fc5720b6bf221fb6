//! The same script gives the same hash on any number of threads and in a replay, and a log says what is wrong with it.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use glam::DVec3;
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::plan::hall_and_garden;
use crate::support::{Product, Ran, events, outcomes, ply};

pub fn with_house() -> Product {
    let product = Product::new();
    product.write("house.ply", ply::splats(&House::random(7).splats(), DVec3::ZERO));
    product
}

pub fn script() -> Value {
    json!([{ "goTo": [-3, 0, 0] }, { "jump": true }, { "walkTo": [2, 0] }, { "move": { "forward": 2, "turn": 50, "ticks": 400 } }, { "wait": 3 }])
}

#[test]
fn threads_change_nothing_and_a_replay_agrees() {
    let runs = ["1", "2", "8"].map(|threads| {
        // A home of its own each time, so that the colliders are made on this many threads too.
        let product = with_house();
        let run = product.walk("house.ply", script(), &["--threads", threads, "--record", "walk.log", "--strict"]);
        let replay = product.json(&["replay", "walk.log"]);
        assert_eq!((&replay["hash"], &replay["ticks"]), (&run["hash"], &run["ticks"]));
        assert_eq!((&replay["complete"], &replay["diverged"]), (&json!(true), &json!(null)));
        run
    });
    assert!(runs.iter().all(|run| *run == runs[0]));
    assert_ne!(with_house().walk("house.ply", json!([{ "walk": 1 }]), &[])["hash"], runs[0]["hash"]);
}

#[test]
fn a_failed_switch_leaves_the_old_world_and_a_good_one_replaces_it() {
    let product = with_house();
    product.write_yard("yard.json", &[]);
    product.write("cut.ply", ply::header(9));
    let steps = json!([{ "walk": 1 }, { "open": "cut.ply" }, { "walk": 1 }, { "open": "house.ply" }, { "open": "yard.json" }, { "walk": 1 }]);
    let run = product.walk("yard.json", steps, &["--record", "walk.log"]);
    assert_eq!(outcomes(&run), ["done", "failed", "done", "done", "done", "done"]);
    assert_eq!(
        Vec::from_iter(run["steps"].as_array().unwrap().iter().map(|step| &step["space"])),
        ["yard", "yard", "yard", "house", "yard", "yard"]
    );
    assert_eq!((events(&run, "world:changed").len(), &run["position"]), (2, &run["steps"][0]["position"]));
    assert_eq!(product.json(&["replay", "walk.log"])["hash"], run["hash"]);
}

/// Applies `edit` to the CBOR of a log's second block of records.
fn tampered(log: &[u8], edit: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
    let mut out = log[..8].to_vec();
    let mut rest = &log[8..];
    for index in 0.. {
        let Some((length, body)) = rest.split_first_chunk() else { break };
        let frame;
        (frame, rest) = body.split_at(u32::from_le_bytes(*length) as usize);
        let mut plain = zstd::decode_all(frame).unwrap();
        if index == 2 {
            edit(&mut plain);
        }
        let frame = zstd::encode_all(plain.as_slice(), 1).unwrap();
        out.extend((frame.len() as u32).to_le_bytes().into_iter().chain(frame));
    }
    out
}

#[test]
fn a_log_that_is_altered_cut_or_damaged_is_reported_as_such() {
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    let run =
        product.walk("yard.json", json!([{ "move": { "forward": 0.5, "ticks": 1000 } }]), &["--record", "walk.log"]);
    let log = product.read("walk.log");

    // The first speed that the block's mail has, 0.5 as a half float, becomes 1.
    product.write(
        "altered.log",
        tampered(&log, |cbor| {
            let mail = cbor.windows(5).position(|bytes| bytes == b"Steer").unwrap();
            let at = mail + cbor[mail..].windows(9).position(|bytes| bytes == b"forward\xf9\x38").unwrap();
            cbor[at + 8] = 0x3c;
        }),
    );
    let replay = product.run(&["replay", "altered.log", "--json"]).failed(1, &["E402", "altered.log"]).json();
    let named = ["tick", "actor", "message", "from"].map(|key| &replay["diverged"][key]);
    assert_eq!(json!(named), json!([300, "runtime", "Command.Steer", "link"]));

    product.write("cut.log", &log[..log.len() - 5]);
    let replay = product.json(&["replay", "cut.log"]);
    assert_eq!(
        (&replay["ticks"], &replay["complete"], &replay["diverged"]),
        (&json!(900), &json!(false), &json!(null))
    );
    assert_ne!(replay["hash"], run["hash"]);
    assert_eq!(product.json(&["replay", "walk.log", "--until", "900"])["hash"], replay["hash"]);

    let mut damaged = log.clone();
    damaged[log.len() / 2] ^= 0x10;
    product.write("damaged.log", damaged);
    product.run(&["replay", "damaged.log"]).failed(1, &["E400", "damaged.log", "after tick 300"]);
    product.run(&["replay", "yard.json"]).failed(1, &["E400", "not an Enfilade log"]);
}

#[test]
fn a_run_that_is_killed_replays_up_to_the_cut() {
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    let mut command = product.command(&["run", "yard.json", "--script", "-", "--record", "walk.log"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "{}", json!({ "wait": 21 })).unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    // The last whole block may still have been on its way to the disk.
    let replay = product.json(&["replay", "walk.log"]);
    assert!(replay["complete"] == false && (replay["ticks"] == 1200 || replay["ticks"] == 900), "{replay}");
}

#[test]
fn a_dump_can_be_filtered() {
    let product = Product::with(hall_and_garden());
    product.walk("hall.json", json!([{ "walk": 6 }]), &["--record", "walk.log"]);
    let dump = |filter: &[&str], fields: &[&str]| {
        let lines = product.run(&[&["replay", "walk.log", "--dump"], filter].concat()).succeeded().stdout;
        let brief = |line: Value| json!(Vec::from_iter(fields.iter().map(|field| line.pointer(field)))).to_string();
        Vec::from_iter(lines.lines().map(|line| brief(serde_json::from_str(line).unwrap()).replace('"', "")))
    };
    let who = ["/tick", "/actor", "/inbox/0/from", "/inbox/0/kind"];
    assert_eq!(
        dump(&["--message", "Admit"], &who),
        ["[0,physics/hall,runtime,Admit]", "[121,physics/garden,runtime,Admit]"]
    );
    assert_eq!(
        dump(&["--actor", "physics/*", "--since", "121", "--until", "121", "--from", "run*"], &who[1..]),
        ["[physics/hall,runtime,Step]", "[physics/garden,runtime,Admit]", "[physics/hall,runtime,Release]"]
    );
    assert_eq!(dump(&["--message", "*.Open"], &["/inbox/0/message/Command/Open/url"]), ["[hall.json]"]);
    assert_eq!(
        dump(&["--type", "checkpoint,end"], &["/tick", "/type"]),
        ["[0,checkpoint]", "[300,checkpoint]", "[360,end]"]
    );
    assert!(dump(&["--type", "event"], &["/tick", "/event/type"]).contains(&"[121,space:changed]".to_owned()));
    product.run(&["replay", "walk.log", "--actor", "world"]).failed(2, &["--dump"]);
}

#[test]
fn an_asset_is_found_from_any_folder_and_named_if_it_has_changed_or_gone() {
    let product = with_house();
    let colliders = json!([{ "type": "splat" }, { "type": "model", "url": "ramp.obj" }]);
    product.write(
        "house.json",
        json!({ "baseLayer": { "splat": { "url": "house.ply" }, "colliders": colliders } }).to_string(),
    );
    let ramp = |height: u32| product.write("ramp.obj", format!("v 9 0 0\nv 9 0 1\nv 10 {height} 0\nf 1 2 3\n"));
    ramp(1);
    product.walk("house.json", json!([{ "walk": 1 }]), &["--record", "walk.log"]);
    Ran::of(product.command(&["replay", "../walk.log"]).current_dir(product.path("home"))).succeeded();
    ramp(2);
    product.run(&["replay", "walk.log"]).failed(1, &["E401", "ramp.obj"]);
    ramp(1);
    product.write("house.ply", ply::splats(&House::random(8).splats(), DVec3::ZERO));
    product.run(&["replay", "walk.log"]).failed(1, &["E401", "house.ply"]);
    std::fs::remove_file(product.path("house.ply")).unwrap();
    product.run(&["replay", "walk.log"]).failed(1, &["E100", "house.ply"]);
}

#[test]
fn a_file_that_only_has_the_name_of_a_missing_one_is_not_taken_for_a_change() {
    let product = Product::new();
    let ramp = json!({ "type": "model", "url": "models/ramp.obj" });
    product.write("yard.json", json!({ "baseLayer": { "colliders": [ramp] } }).to_string());
    product.write("models/ramp.obj", "v -9 0 -9\nv 9 0 -9\nv 0 0 9\nf 1 2 3\n");
    product.walk("yard.json", json!([{ "walk": 0.2 }]), &["--record", "walk.log"]);
    std::fs::remove_file(product.path("models/ramp.obj")).unwrap();
    product.write("ramp.obj", "v -9 1 -9\nv 9 1 -9\nv 0 1 9\nf 1 2 3\n");
    product.run(&["replay", "walk.log"]).failed(1, &["E401", "models/ramp.obj", "not found where it was recorded"]);
}
