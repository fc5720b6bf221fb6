//! What the server decides, whatever a client says.

use enfilade_messages::passage::{Reason, Via};
use enfilade_messages::wire::Footing::{Airborne, Flying, Standing};
use enfilade_messages::wire::{Destination, FromClient, FromServer};
use serde_json::json;

use super::abbey;
use crate::support::plan::{assert_at, route, story};
use crate::support::shared::{Guest, Host, Wire, eventually, http};
use crate::support::{Product, events, outcomes, sample, vector};

fn correction(wire: &mut Wire) -> Option<String> {
    wire.sync().into_iter().find_map(|message| match message {
        FromServer::Place { via: Via::Correction, through, wire_pose, .. } => {
            Some(format!("{} to {} {:.1}", through.unwrap_or("back".into()), wire_pose.layer, wire_pose.position.z))
        }
        _ => None,
    })
}

#[test]
fn a_move_that_is_too_fast_or_through_a_wall_is_undone() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let mut wire = Wire::join(&host, "Cheat");
    for (layer, to, footing, expected) in [
        ("hall", [0.0, 0.0, -1.0], Standing, None),
        ("hall", [0.0, 0.0, 3.0], Standing, Some("speed to hall -1.0")),
        ("hall", [0.0, 0.0, -2.6], Standing, None),
        ("hall", [0.0, 0.0, -3.4], Standing, Some("wall to hall -2.6")),
        ("hall", [0.0, -1.5, -2.6], Airborne, Some("wall to hall -2.6")),
        ("hall", [0.0, 0.1, -2.5], Flying, Some("flight to hall -2.6")),
        ("hall", [0.0, 2.0, -2.5], Standing, Some("flight to hall -2.6")),
        ("vault", [0.0, 0.0, -2.5], Standing, Some("layer to hall -2.6")),
        ("hall", [0.0, 0.0, 0.0], Standing, Some("back to hall 0.0")),
    ] {
        wire.claim(layer, to, footing);
        assert_eq!(correction(&mut wire).as_deref(), expected, "{to:?}");
    }
    // Each of these is short enough, but not all of them.
    for step in 1..=60 {
        wire.claim("hall", [-1.0, 0.0, 2.0 * f64::from(step % 2)], Standing);
    }
    assert!(correction(&mut wire).is_some_and(|it| it.starts_with("speed")));
    let before = host.get("visitors")[0]["position"].clone();
    wire.epoch -= 1;
    wire.claim("hall", [-1.0, 0.0, 1.0], Standing);
    assert_eq!((correction(&mut wire), &host.get("visitors")[0]["position"]), (None, &before));
}

#[test]
fn requirements_and_unlocks_are_the_servers_to_decide() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let mut wire = Wire::join(&host, "Cheat");
    for (way, expected) in [
        (Destination::Layer("vault".into()), Reason::Requirement),
        (Destination::Waypoint("font".into()), Reason::Locked),
        (Destination::Portal("vault".into()), Reason::Unknown),
        (Destination::Guide(1), Reason::Unknown),
    ] {
        wire.send(FromClient::Travel(way));
        assert!(matches!(wire.sync()[..], [FromServer::Refused { reason, .. }] if reason == expected), "{expected:?}");
    }

    let steps = json!([
        { "flag": "open" }, { "open": "demo" }, { "walkTo": [-5, 0] }, { "choose": "vault" }, { "reset": { "position": [3, 0] } },
        { "walkTo": [3, 0] }, { "walkTo": [-5, 0] }, { "choose": "vault" }, { "warp": "font" },
    ]);
    let run = product.walk("ignored.json", steps, &["--join", &host.url, "--name", "Ann"]);
    assert_eq!(
        outcomes(&run),
        ["refused", "failed", "arrived", "refused", "done", "arrived", "arrived", "done", "done"]
    );
    assert_at(&run["steps"][4], [-5.0, 0.0, 0.0]);
    assert_eq!(
        story(
            &run,
            &["travel:", "waypoint:", "visitor:corrected", "space:changed", "connector:portal"],
            &["reason", "to", "via"]
        ),
        [
            "travel:refused requirement vault",
            "visitor:corrected speed",
            "waypoint:unlocked",
            "connector:portal:select vault",
            "space:changed vault portal",
            "waypoint:warped",
            "space:changed hall waypoint"
        ]
    );
    let audit = host.get("audit");
    assert_eq!(
        [&audit[0]["by"], &audit[0]["action"], &audit[0]["subject"]],
        ["Ann (#2)", "waypoint:unlock", "hall/font"]
    );
}

#[test]
fn a_corridors_cooldown_holds_against_a_client_that_ignores_it() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let quick = json!({ "min": [-1, 0, 1], "max": [1, 3, 2] });
    let corridor = json!({ "fromLayer": "hall", "toLayer": "loft", "entryBox": quick, "exitBox": quick, "bidirectional": true, "cooldownMillis": 3_600_000 });
    host.api("PUT", "corridors/stairs", corridor).expect(200);
    host.await_layers();
    let mut wire = Wire::join(&host, "Cheat");
    for (layer, z) in [("hall", 1.1), ("loft", 0.9), ("loft", 1.1), ("hall", 1.2)] {
        wire.claim(layer, [0.0, 0.0, z], Standing);
    }
    assert_eq!(correction(&mut wire).as_deref(), Some("layer to loft 1.1"));

    drop(wire);
    eventually("him gone", || host.names().is_empty().then_some(()));
    let mut wire = Wire::join(&host, "Cheat");
    for (layer, z) in [("loft", 0.9), ("loft", 1.1), ("hall", 1.2)] {
        wire.claim(layer, [0.0, 0.0, z], Standing);
    }
    assert_eq!(correction(&mut wire).as_deref(), Some("layer to loft 1.1"));
}

#[test]
fn an_honest_run_through_a_real_capture_is_never_corrected() {
    let Some(kitchen) = sample("places/kitchen.spz") else { return };
    let product = Product::new();
    let mut random = fastrand::Rng::with_seed(1);
    let host = Host::start(&product, &[&kitchen]);
    let dash = |_| {
        let stride = json!({ "forward": 5.0, "turn": 400.0 * (random.f64() - 0.5), "ticks": random.u32(10..50) });
        [json!({ "face": 360.0 * random.f64() }), json!({ "jump": random.bool() }), json!({ "move": stride })]
    };
    let run = product.walk(&kitchen, (0..20).flat_map(dash).collect(), &["--join", &host.url]);
    assert_eq!(events(&run, "visitor:corrected"), [] as [&serde_json::Value; 0]);
    assert!(run["steps"].as_array().unwrap().iter().filter(|step| step["collided"] == true).count() > 5);
}

#[test]
fn the_demo_is_served_and_its_doors_cost_no_correction() {
    let product = Product::new();
    let host = Host::start(&product, &["demo"]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    let start = vector(&ann.last["position"]);
    ann.until("the garden", |it| events(it, "space:initialized").len() > 1);
    host.await_layers();
    ann.step(json!({ "reset": {} }));
    assert_eq!(ann.step(json!({ "walkTo": [start.x, 30] }))["outcome"], "crossed");
    ann.step(json!({ "walk": 0.5 }));
    ann.step(json!({ "move": { "forward": -5, "ticks": 40 } }));
    assert_eq!((route(&ann.last), events(&ann.last, "visitor:corrected").len()), (vec!["garden", "gallery"], 0));
}

#[test]
fn joining_again_earns_no_speed() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--set", "visitor.speed=0.2"]);
    let tick = || metric(&host, "ticks_total");
    let mut z = 0.0;
    let began = tick();
    for round in 0..8 {
        let mut wire = Wire::join(&host, "Cheat");
        for step in 1..=3 {
            wire.claim("hall", [0.0, 0.0, z + 0.16 * f64::from(step)], Standing);
        }
        wire.sync();
        z = vector(&host.get("visitors")[0]["position"]).z;
        if round % 2 == 0 {
            drop(wire);
            eventually("him gone", || host.names().is_empty().then_some(()));
        }
    }
    assert!(z > 0.4 && z <= 0.5 * (1.0 + (tick() - began) / 60.0), "{z}");
}

fn metric(host: &Host, name: &str) -> f64 {
    let page = http(host.address(), "GET", "/metrics", &[], "").text();
    page.lines().find_map(|line| line.strip_prefix(&format!("enfilade_{name} "))?.parse().ok()).unwrap()
}
