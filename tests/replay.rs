//! The same script gives the same hash on any number of threads, through faults, and in a replay.

use glam::DVec3;
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::{Product, Ran, events, outcomes, ply};

fn with_house() -> Product {
    let product = Product::new();
    product.write("house.ply", ply::splats(&House::random(7).splats(), DVec3::ZERO));
    product
}

fn script() -> Value {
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
fn the_walk_survives_any_actor_failing_and_loses_no_tick() {
    let product = with_house();
    let calm = product.walk("house.ply", script(), &[]);
    for (actor, name) in
        [("physics/*", "physics/house"), ("space/house", "space/house"), ("world", "world"), ("publisher", "publisher")]
    {
        let faults = [(1, "panic"), (60, "kill"), (130, "panic"), (131, "panic"), (400, "panic")]
            .map(|(at, fault)| json!({ "actor": actor, "at": at, "fault": fault }));
        product.write("faults.json", json!(faults).to_string());
        let run = product.walk("house.ply", script(), &["--faults", "faults.json", "--record", "walk.log", "--strict"]);
        assert_eq!((&run["steps"], &run["hash"]), (&calm["steps"], &calm["hash"]), "{actor}");
        for kind in ["actor:failed", "actor:restarted"] {
            let seen: Vec<Value> =
                events(&run, kind).iter().map(|event| json!([event["tick"], event["actor"]])).collect();
            assert_eq!(seen, [1, 60, 130, 131, 400].map(|tick| json!([tick, name])));
        }
        assert_eq!(product.json(&["replay", "walk.log"])["hash"], calm["hash"]);
    }
}

#[test]
fn a_stalled_fetch_is_retried_with_backoff() {
    let product = with_house();
    product.write("faults.json", json!([{ "url": "*house.ply", "fault": "stall", "times": 2 }]).to_string());
    let run = product.walk(
        "house.ply",
        json!([]),
        &["--faults", "faults.json", "--record", "walk.log", "--set", "loading.watchdog_seconds=5"],
    );
    let errors: Vec<Value> = events(&run, "space:error")
        .iter()
        .map(|e| json!([e["tick"], e["code"], e["attempt"], e["willRetry"]]))
        .collect();
    assert_eq!(errors, [json!([300, "E300", 1, true]), json!([660, "E300", 2, true])]);
    assert_eq!(events(&run, "visitor:spawned")[0]["tick"], 780);
    assert_eq!(product.json(&["replay", "walk.log"])["hash"], run["hash"]);

    product.write("faults.json", json!([{ "url": "*", "fault": "fail" }]).to_string());
    let run = product
        .run(&["run", "house.ply", "--script", "script.json", "--faults", "faults.json", "--json"])
        .failed(1, &["E304"])
        .json();
    assert_eq!(
        Vec::from_iter(events(&run, "space:error").iter().map(|error| &error["willRetry"])),
        [true, true, true, false]
    );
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
    let (mut out, mut rest) = (log[..8].to_vec(), &log[8..]);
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

    // The first speed in the block, 0.5 as a half float, becomes 1.
    product.write(
        "altered.log",
        tampered(&log, |cbor| {
            let at = cbor.windows(9).position(|bytes| bytes == b"forward\xf9\x38").unwrap();
            cbor[at + 8] = 0x3c;
        }),
    );
    let replay = product.run(&["replay", "altered.log", "--json"]).failed(1, &["E402", "altered.log"]).json();
    assert_eq!((&replay["diverged"]["tick"], &replay["diverged"]["actor"]), (&json!(300), &json!("runtime")));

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
    product.run(&["replay", "damaged.log"]).failed(1, &["E400", "damaged.log"]);
    product.run(&["replay", "yard.json"]).failed(1, &["E400", "not an Enfilade log"]);

    let dump = product.run(&["replay", "walk.log", "--dump"]).succeeded().stdout;
    assert!(
        dump.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .any(|record| record["turn"]["actor"]["name"] == "physics/yard")
    );
}

#[test]
fn an_asset_is_found_from_any_folder_and_named_if_it_has_changed() {
    let product = with_house();
    product.walk("house.ply", json!([{ "walk": 1 }]), &["--record", "walk.log"]);
    Ran::of(product.command(&["replay", "../walk.log"]).current_dir(product.path("home"))).succeeded();
    product.write("house.ply", ply::splats(&House::random(8).splats(), DVec3::ZERO));
    product.run(&["replay", "walk.log"]).failed(1, &["E401", "house.ply"]);
}
