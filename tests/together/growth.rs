//! Nothing that a server keeps or does grows without bound.

use enfilade_messages::wire::{FromClient, FromServer};
use serde_json::json;

use super::abbey;
use crate::support::Product;
use crate::support::plan::room;
use crate::support::shared::{Host, Wire};

#[test]
fn connecting_again_does_not_renew_the_allowance_for_chat() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let start = std::time::Instant::now();
    let mut lines = 0;
    for round in 0..20 {
        let mut wire = Wire::join(&host, &format!("Pest {}", round / 2));
        for _ in 0..10 {
            wire.send(FromClient::Say("Buy now".to_owned()));
        }
        lines += 10 - wire.sync().iter().filter(|answer| **answer == FromServer::Throttled).count();
        _ = wire.socket.close(None);
        while wire.socket.read().is_ok() {}
    }
    // A session may begin before the last has ended, so a few allowances can be in use.
    let allowed = 3.0 * (12.0 + 2.0 * start.elapsed().as_secs_f64());
    assert!((10.0..=allowed).contains(&(lines as f64)), "{lines} lines, where {allowed:.0} are allowed");
}

#[test]
fn identities_that_never_did_anything_are_forgotten() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--store=store.db"]);
    let mut ann = Wire::join(&host, "Ann");
    ann.send(FromClient::Say("Hello".to_owned()));
    ann.sync();
    drop(ann);
    for batch in 0..20 {
        let mut wires = Vec::from_iter((0..20).map(|it| Wire::greet(&host, Wire::hello(&format!("{batch}.{it}")))));
        for wire in &mut wires {
            wire.sync();
        }
    }
    let store = rusqlite::Connection::open(product.path("store.db")).unwrap();
    let query = "SELECT count(*), sum(name = 'Ann') FROM visitors";
    let (all, anns): (u32, u32) = store.query_row(query, [], |row| row.try_into()).unwrap();
    assert!((256..340).contains(&all) && anns == 1, "{all} visitors");
}

/// The size of a log stands for the work done, since it has every message.
#[test]
fn the_messages_of_a_load_grow_in_step_with_its_layers() {
    let dumped_bytes = |count: usize| {
        let layers = Vec::from_iter((0..count).map(|key| json!({ "key": key.to_string(), "map": "yard.json" })));
        let product = Product::with([("yard", room(json!([]))), ("world", json!({ "layers": layers }))]);
        let host = Host::start(&product, &[".", "--record=load.log"]);
        host.await_layers();
        host.stop();
        product.run(&["replay", "load.log", "--dump", "--actor=runtime"]).succeeded().stdout.len()
    };
    let [few, many] = [20, 80].map(dumped_bytes);
    assert!(many < 6 * few, "{few} bytes and then {many}");
}
