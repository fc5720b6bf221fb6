//! `--faults` and `--chaos`, and what is left behind when a failure escalates.

use serde_json::{Value, json};

use crate::replay::{script, with_house};
use crate::support::plan::{connector, hall_and_garden, north, portal, room, route, seamless, south, story};
use crate::support::{Product, Ran, events, outcomes};

#[test]
fn the_walk_survives_any_actor_failing_and_ends_just_the_same() {
    let product = with_house();
    let calm = product.walk("house.ply", script(), &[]);
    for (actor, name) in [
        ("physics/*", "physics/house"),
        ("space/house", "space/house"),
        ("world", "world"),
        ("publisher", "publisher"),
        ("tr*", "transitions"),
        ("runtime", "runtime"),
    ] {
        let faults = [(1, "panic"), (60, "hang"), (200, "delay"), (400, "panic"), (401, "kill")]
            .map(|(at, fault)| json!({ "actor": actor, "at": at, "fault": fault }));
        product.write("faults.json", json!(faults).to_string());
        let run = product.walk("house.ply", script(), &["--faults", "faults.json", "--record", "walk.log", "--strict"]);
        assert_eq!((&run["steps"], &run["hash"]), (&calm["steps"], &calm["hash"]), "{actor}");
        // A hang is noticed after half a second, and a second restart in 5 s waits for a tick, but the root's.
        let wait = u64::from(name != "runtime");
        for (kind, ticks) in [("actor:failed", [1, 90, 400, 401]), ("actor:restarted", [1, 90 + wait, 400, 401 + wait])]
        {
            let seen = Vec::from_iter(events(&run, kind).iter().map(|event| json!([event["tick"], event["actor"]])));
            assert_eq!(seen, ticks.map(|tick| json!([tick, name])));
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

fn three_rooms() -> Product {
    let hatch = connector("hatch", [4.0, 0.0], -90.0, [portal("attic", None)]);
    let garden = room([south([seamless("hall", "north")]), hatch]);
    Product::with([
        ("hall", room([north([seamless("garden", "south")])])),
        ("garden", garden),
        ("attic", room(json!([]))),
    ])
}

#[test]
fn under_chaos_a_script_completes_and_its_number_repeats_the_run() {
    let product = three_rooms();
    let steps = json!([
        { "walkTo": [0, 9] }, { "walkTo": [0, 0] }, { "jump": true }, { "walkTo": [4, 0] }, { "choose": "attic" },
        { "move": { "forward": 1, "turn": 40, "ticks": 200 } }, { "open": "hall.json" }, { "wait": 2 }, { "walk": 3 },
    ]);
    let calm = product.walk("hall.json", steps.clone(), &[]);
    assert_eq!(route(&calm), ["garden", "attic", "garden"]);
    let mut faults = 0;
    let mut ticks = 0;
    for seed in 0..12 {
        let chaos = |threads| {
            let flags = ["--chaos", &seed.to_string(), "--threads", threads, "--strict", "--record", "run.log"];
            product.walk("hall.json", steps.clone(), &flags)
        };
        let run = chaos("4");
        assert_eq!(
            (outcomes(&run), route(&run), &run["hash"]),
            (outcomes(&calm), route(&calm), &calm["hash"]),
            "chaos {seed}"
        );
        assert_eq!(product.json(&["replay", "run.log"])["hash"], run["hash"]);
        assert!(run == chaos("1"), "chaos {seed}");
        faults += events(&run, "actor:struck").len();
        ticks += run["ticks"].as_u64().unwrap();
    }
    assert!((1.7..2.3).contains(&(60.0 * faults as f64 / ticks as f64)), "{faults} faults in {ticks} ticks");

    product.write("script.json", json!([{ "walkTo": [9, 0], "timeout": 1 }]).to_string());
    product
        .run(&["run", "hall.json", "--script", "script.json", "--strict", "--chaos", "5"])
        .failed(1, &["E303", "chaos 5 repeats"]);
}

fn run_with(product: &Product, target: &str, steps: Value, faults: Value) -> Ran {
    product.write("script.json", steps.to_string());
    product.write("faults.json", faults.to_string());
    product.run(&["run", target, "--script", "script.json", "--faults", "faults.json", "--json"])
}

/// The one report that there is.
fn report(product: &Product) -> String {
    let reports = Vec::from_iter(product.path("home/reports").read_dir().unwrap());
    assert_eq!(reports.len(), 1);
    reports[0].as_ref().unwrap().path().display().to_string()
}

#[test]
fn a_space_that_keeps_crashing_is_quarantined_and_the_last_minute_is_one_file() {
    let product = Product::with(hall_and_garden());
    let faults = json!([{ "actor": "physics/garden", "message": "Step", "at": 150, "fault": "panic" }]);
    let ran = run_with(&product, "hall.json", json!([{ "walk": 3 }, { "walk": 3 }]), faults).succeeded();
    let tale = story(
        &ran.json(),
        &["space:changed", "space:quarantined", "actor:escalated"],
        &["actor", "space", "to", "via"],
    );
    assert_eq!(
        tale,
        [
            "space:changed garden seamless",
            "actor:escalated physics/garden",
            "actor:escalated physics/garden",
            "actor:escalated space/garden",
            "space:quarantined garden",
            "space:changed hall quarantine"
        ]
    );
    assert!(
        ran.stderr.contains("garden: it has been quarantined") && ran.stderr.contains(&report(&product)),
        "{}",
        ran.stderr
    );
    assert_eq!(product.json(&["replay", &report(&product)])["complete"], true);
}

#[test]
fn only_the_latest_reports_are_kept() {
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    let old = |second: u32| format!("home/reports/enfilade-{second}-0.log");
    for name in (1..=30).map(old) {
        product.write(&name, "");
    }
    let faults = json!([{ "actor": "physics/*", "fault": "kill", "times": 99 }]);
    run_with(&product, "yard.json", json!([{ "walk": 9 }]), faults).failed(1, &["E302"]);
    assert_eq!(product.path("home/reports").read_dir().unwrap().count(), 20);
    assert!((12..=30).all(|second| product.path(&old(second)).exists()));
}

#[test]
fn a_run_with_nothing_left_to_go_on_with_says_why_and_where_its_log_is() {
    for (actor, words) in
        [("physics/*", "no other space"), ("transitions", "the runtime gave up"), ("runtime", "the runtime gave up")]
    {
        let product = Product::new();
        product.write_yard("yard.json", &[]);
        let faults = json!([{ "actor": actor, "fault": "kill", "times": 99 }]);
        let ran = run_with(&product, "yard.json", json!([{ "walk": 9 }]), faults);
        let ran = ran.failed(1, &["error[E302]", words, &report(&product)]);
        assert_eq!(
            (&ran.json()["space"], &product.json(&["replay", &report(&product)])["diverged"]),
            (&json!("yard"), &Value::Null)
        );
    }
}

#[test]
fn a_fault_that_makes_no_sense_is_named() {
    let product = Product::with(hall_and_garden());
    for (fault, words) in [
        (json!({ "actor": "world", "fault": "explode" }), &["E200", "[1].fault", "explode", "hang"][..]),
        (json!({ "actor": "world", "fault": "stall" }), &["E201", "[1]", "stall takes a \"url\""]),
        (json!({ "url": "*", "fault": "delay" }), &["E201", "[1]", "delay takes an \"actor\""]),
        (json!({ "actor": "world", "fault": "delay", "ticks": 0 }), &["E201", "[1]", "ticks"]),
        (json!({ "actor": "world", "fault": "kill", "at": -1 }), &["E200", "[1].at"]),
    ] {
        run_with(&product, "hall.json", json!([]), json!([{ "actor": "*", "fault": "hang" }, fault])).failed(1, words);
    }
}

#[test]
fn diagnostics_can_be_json_and_carry_the_actor_and_the_tick() {
    let product = Product::with(hall_and_garden());
    product.write("script.json", json!([{ "walk": 0.1 }]).to_string());
    let mut command = product.command(&["run", "hall.json", "--script", "script.json", "--log-json"]);
    let log = Ran::of(command.env("ENFILADE_LOG", "enfilade=trace")).succeeded().stderr;
    let spans = Vec::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["span"].clone()));
    assert!(spans.contains(&json!({ "name": "turn", "actor": "physics/hall@1", "tick": 4 })), "{log}");
}

#[test]
fn a_visitor_who_is_never_let_in_ends_the_run_with_its_result_printed() {
    let product = with_house();
    product.write("walk.json", script().to_string());
    for (actor, message, fault) in [("physics/*", "Admit", "panic"), ("publisher", "Publish", "drop")] {
        product.write("faults.json", json!([{ "actor": actor, "message": message, "fault": fault }]).to_string());
        let ran = product.run(&["run", "house.ply", "--script", "walk.json", "--faults", "faults.json", "--json"]);
        assert_eq!(ran.json()["steps"], json!([]));
        ran.failed(1, &["E302", "could not arrive"]);
    }
}

#[test]
fn problems_are_json_too_and_a_log_replaces_nothing_but_a_log() {
    let product = with_house();
    product.write("walk.json", "[]");
    let record = |log| product.run(&["run", "house.ply", "--script", "walk.json", "--record", log, "--log-json"]);
    let refusal: Value = serde_json::from_str(&record("walk.json").failed(1, &["not a log"]).stderr).unwrap();
    assert_eq!(
        (&refusal["level"], &refusal["file"], product.read("walk.json")),
        (&json!("ERROR"), &json!("walk.json"), b"[]".into())
    );
    record("walk.log").succeeded();
    record("walk.log").succeeded();
}

#[test]
fn each_spoilt_fetch_fails_one_attempt_and_an_actors_events_are_dumped_with_it() {
    let product = Product::with(hall_and_garden());
    let faults = json!([{ "url": "*garden.json", "fault": "corrupt", "times": 2 }, { "actor": "physics/hall", "fault": "kill" }]);
    product.write("faults.json", faults.to_string());
    let run = product.walk("hall.json", json!([{ "wait": 4 }]), &["--faults", "faults.json", "--record", "walk.log"]);
    assert_eq!(events(&run, "space:error").len(), 2);
    let dump =
        product.run(&["replay", "walk.log", "--dump", "--type", "event", "--actor", "physics/*"]).succeeded().stdout;
    assert!(dump.lines().count() == 3 && dump.contains("actor:restarted"), "{dump}");
}
