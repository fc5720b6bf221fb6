//! A broker that has lost its last writes.

use serde_json::json;

use crate::support::cluster::{Cluster, ring};
use crate::support::plan::assert_at;
use crate::support::shared::{Guest, eventually};
use crate::support::{Product, Ran};

/// Restarts the only node, so that it takes every lease anew, and walks a visitor from one point of the floor to another.
fn visit(cluster: &mut Cluster, home: &Product, [from_x, to_x]: [f64; 2]) {
    cluster.nodes.pop().unwrap().stop();
    cluster.nodes.push(cluster.node("node", &[]));
    cluster.await_spread("main");
    let mut ann = Guest::join(home, &cluster.nodes[0].url, "Ann", &[]);
    assert_at(&ann.last, [from_x, 0.0, 0.0]);
    ann.step(json!({ "walkTo": [to_x, 0] }));
    ann.finish().succeeded();
    eventually("her gone", || cluster.nodes[0].names().is_empty().then_some(()));
}

#[test]
fn positions_are_stored_after_the_revisions_of_leases_have_gone_back() {
    let mut cluster = Cluster::start(ring(3), 1);
    let home = Product::new();
    let with_nats_stopped = |cluster: &mut Cluster, command: &str| {
        cluster.nats.kill();
        Ran::of(cluster.nats.folder.program("sh").args(["-c", command])).succeeded();
        cluster.nats.revive();
    };
    with_nats_stopped(&mut cluster, "cp -a leases older");
    // Each renewal raises the revision, so the second of these visits is stored under a far later one.
    visit(&mut cluster, &home, [0.0, 9.0]);
    visit(&mut cluster, &home, [9.0, 7.0]);
    with_nats_stopped(&mut cluster, "rm -r leases && mv older leases");
    visit(&mut cluster, &home, [7.0, 5.0]);
    visit(&mut cluster, &home, [5.0, 5.0]);
}
