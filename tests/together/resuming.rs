//! Coming back: after a dropped connection, a later visit, or the server's death.

use serde_json::json;

use super::{abbey, is_alone, sees};
use crate::support::plan::{assert_at, story};
use crate::support::shared::{Guest, Host, Relay, Wire, eventually};
use crate::support::{Product, events};

#[test]
fn after_a_dropped_connection_a_visitor_resumes_and_leaves_no_ghost() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let relay = Relay::to(&host);
    let mut ann = Guest::join(&product, &relay.url, "Ann", &[]);
    let mut bob = Guest::join(&product, &host.url, "Bob", &[]);
    ann.step(json!({ "walkTo": [1, 2] }));
    relay.cut();
    std::thread::sleep(std::time::Duration::from_millis(300));
    relay.mend();
    ann.until("the server again", |it| {
        !events(it, "session:resumed").is_empty() && sees(it, "Bob", "hall", [0.0, 0.0])
    });
    assert_at(&ann.last, [1.0, 0.0, 2.0]);
    ann.step(json!({ "walkTo": [-1, 2] }));
    assert_eq!(
        bob.until("her move on", |it| sees(it, "Ann", "hall", [-1.0, 2.0]))["others"].as_array().unwrap().len(),
        1
    );
    assert_eq!(host.names(), ["Ann", "Bob"]);
    assert!(events(&ann.last, "visitor:corrected").is_empty());
}

#[test]
fn a_walk_that_the_server_has_missed_is_made_good_with_all_that_it_unlocked() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let relay = Relay::to(&host);
    let mut ann = Guest::join(&product, &relay.url, "Ann", &[]);
    relay.cut();
    std::thread::scope(|scope| {
        scope.spawn(|| ann.step(json!({ "walkTo": [5, 0] })));
        std::thread::sleep(std::time::Duration::from_secs(2));
        relay.mend();
    });
    let stored = host.get("visitors/Ann");
    for found in [&ann.last, &stored["last"]] {
        assert_at(found, [5.0, 0.0, 0.0]);
    }
    assert_eq!(stored["unlocked"], json!(["hall/font"]));
    assert!(events(&ann.last, "visitor:corrected").is_empty());
}

#[test]
fn one_who_never_comes_back_is_taken_away() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--set", "server.silence_seconds=2"]);
    let relay = Relay::to(&host);
    let mut bob = Guest::join(&product, &host.url, "Bob", &[]);
    let _silent = Guest::join(&product, &relay.url, "Ann", &[]);
    let killed = Guest::join(&product, &host.url, "Cy", &[]);
    bob.until("both", |it| it["others"].as_array().unwrap().len() == 2);
    relay.cut();
    drop(killed);
    bob.until("both go", is_alone);
    assert_eq!(host.names(), ["Bob"]);
}

#[test]
fn a_visitor_is_their_secret_and_not_their_name() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let join = ["--join", &host.url, "--name"];
    product.walk(
        ".",
        json!([{ "walkTo": [3, 0] }, { "visit": "vault" }, { "walkTo": [1, 1] }]),
        &[&join[..], &["Ann"]].concat(),
    );

    let namesake = Product::new().walk(".", json!([{ "warp": "font" }]), &[&join[..], &["Ann"]].concat());
    assert_eq!([&namesake["space"], &namesake["steps"][0]["outcome"]], ["hall", "refused"]);
    let mut renamed = Guest::join(&product, &host.url, "Annabel", &[]);
    assert_eq!(renamed.last["space"], "vault");
    assert_at(&renamed.last, [1.0, 0.0, 1.0]);
    assert_eq!(renamed.step(json!({ "warp": "font" }))["outcome"], "done");
    assert!(events(&renamed.last, "waypoint:unlocked").is_empty());

    let mut first = Wire::join(&host, "Twin");
    let _second = Wire::join(&host, "Twin");
    assert_eq!(first.close_reason(), (4007, "you have joined from somewhere else".to_owned()));
    assert_eq!(host.names(), ["Annabel", "Twin"]);
}

#[test]
fn whatever_was_acknowledged_survives_kill_9_and_the_guests_come_back() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    host.order(&product, "layer create shed yard.json").succeeded();
    for step in [json!({ "walkTo": [3, 0] }), json!({ "visit": "shed" }), json!({ "walkTo": [1, 1] })] {
        ann.step(step);
    }
    host.api("PATCH", "layers/shed", json!({ "displayName": "Potting shed" })).expect(200);
    let address = host.address().to_owned();
    drop(host);

    let host = Host::start(&product, &["world.json", "--listen", &address]);
    assert_eq!(host.get("layers/shed")["displayName"], "Potting shed");
    let actions = Vec::from_iter(host.get("audit").as_array().unwrap().iter().map(|entry| entry["action"].clone()));
    assert_eq!(actions, ["layer:change", "waypoint:unlock", "layer:create"]);
    assert_eq!(ann.until("the server again", |it| !events(it, "session:resumed").is_empty())["space"], "shed");
    assert_at(&ann.last, [1.0, 0.0, 1.0]);
    assert_eq!(ann.step(json!({ "visit": "vault" }))["outcome"], "done");
    assert_eq!(story(&ann.last, &["session:"], &[]), ["session:lost", "session:resumed"]);
}

#[test]
fn sigterm_closes_sessions_and_stores_where_everybody_was() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--store", "abbey.db"]);
    product
        .run(&["serve", ".", "--store", "abbey.db", "--listen", "0"])
        .failed(1, &["E305", "another server is using it"]);
    product.run(&["serve", ".", "--listen", host.address()]).failed(1, &["E600", host.address()]);
    let guest = Guest::join(&product, &host.url, "Ann", &["--set", "loading.watchdog_seconds=3"]);
    let mut wire = Wire::join(&host, "Bob");
    wire.claim("hall", [0.0, 0.0, 1.5], enfilade_messages::wire::Footing::Standing);
    eventually("his move", || (host.get("visitors")[1]["position"][2] == 1.5).then_some(()));
    host.stop();
    assert_eq!(wire.close_reason(), (1001, "the server is stopping".to_owned()));
    guest.finish().failed(1, &["E601", "cannot be reached"]);
    let host = Host::start(&product, &[".", "--store", "abbey.db"]);
    assert_eq!(host.get("visitors/Bob")["last"]["position"][2], 1.5);
}

#[test]
fn nobody_comes_back_to_a_layer_that_has_been_shut_to_them_since() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    assert_eq!(product.walk(".", json!([{ "visit": "loft" }]), &["--join", &host.url])["space"], "loft");
    eventually("her gone", || host.names().is_empty().then_some(()));
    host.api("PATCH", "layers/loft", json!({ "requirements": ["waypoint:hall/font"] })).expect(200);
    assert_eq!(product.walk(".", json!([]), &["--join", &host.url])["space"], "hall");
}
