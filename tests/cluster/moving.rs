//! Layers that change hands with visitors and objects in them.

use enfilade_messages::wire::Footing;
use serde_json::{Value, json};

use crate::support::cluster::{Cluster, owned_by};
use crate::support::plan::{assert_at, room, story};
use crate::support::shared::{Guest, Wire, eventually, http};
use crate::support::{Product, events, vector};

/// A crate before the spawn, and a lever at x = 4 that counts its pulls.
fn workshop() -> Product {
    let thing = |id, position, component| json!({ "id": id, "type": "shape", "transform": { "position": position, "scale": 0.4 }, "components": [component] });
    let objects = [
        thing("crate", [0.0, 0.2, 1.2], json!({ "name": "body" })),
        thing("lever", [4.0, 1.6, 1.0], json!({ "name": "script", "url": "lever.lua" })),
    ];
    let mut hall = room(json!([]));
    hall["customLayers"] = json!([{ "id": "things", "awaited": true, "objects": objects }]);
    let product =
        Product::with([("hall", hall), ("world", json!({ "layers": [{ "key": "hall", "map": "hall.json" }] }))]);
    product.write(
        "lever.lua",
        "function interact() state.pulls = (state.pulls or 0) + 1 flags.set('pulled-' .. state.pulls) end",
    );
    product
}

fn pull(guest: &mut Guest, flags: &[&str]) {
    guest.step(json!({ "interact": true }));
    let expected = Vec::from_iter(flags.iter().map(|flag| format!("flag:changed {flag}")));
    guest.until("the flags", |it| story(it, &["flag:"], &["flag"]) == expected);
}

#[test]
fn a_layer_takes_its_objects_from_a_draining_node_and_leaves_only_its_flags_with_a_dead_one() {
    let mut cluster = Cluster::start(workshop(), 1);
    cluster.nodes.push(cluster.node("node 1", &["--record", "node.enfilog"]));
    cluster.nodes.push(cluster.node("node 2", &[]));
    cluster.nodes[2].api("PUT", "draining", Value::Null).expect(204);
    cluster.await_spread("main");
    let gateway = cluster.nodes[2].url.clone();
    assert_eq!(http(cluster.nodes[2].address(), "GET", "/healthz", &[], "").status, 503);
    let mut ann = Guest::join(&cluster.product, &gateway, "Ann", &[]);
    for step in [
        json!({ "interact": true }),
        json!({ "wait": 0.5 }),
        json!({ "interact": true }),
        json!({ "walkTo": [4, 0] }),
        json!({ "face": 0 }),
    ] {
        ann.step(step);
    }
    pull(&mut ann, &["pulled-1"]);
    let crate_z = |product: &Product| {
        let run = product.walk(".", json!([{ "wait": 0.5 }]), &["--join", &gateway, "--name", "Bob"]);
        vector(&run["objects"][0]["position"]).z
    };
    let thrown =
        eventually("the crate at rest", || Some(crate_z(&cluster.product)).filter(|z| *z == crate_z(&cluster.product)));
    assert!(thrown > 3.0, "{thrown}");

    cluster.nodes[0].api("PUT", "draining", Value::Null).expect(204);
    eventually("the hall move", || (owned_by(&cluster.nodes[1]) == ["hall"]).then_some(()));
    ann.step(json!({ "wait": 0.1 }));
    pull(&mut ann, &["pulled-1", "pulled-2"]);
    cluster.nodes[0].api("DELETE", "draining", Value::Null).expect(204);
    // He asks for no receipt, so only the node's stopping has this stored.
    let mut cy = Wire::join(&cluster.nodes[1], "Cy");
    cy.claim("hall", [-0.5, 0.0, 0.0], Footing::Standing);
    eventually("his step", || (cluster.nodes[1].get("visitors")[1]["position"][0] == -0.5).then_some(()));
    cluster.nodes.remove(1).stop();
    assert_at(&cluster.nodes[0].get("visitors/Cy")["last"], [-0.5, 0.0, 0.0]);
    ann.step(json!({ "wait": 0.1 }));
    pull(&mut ann, &["pulled-1", "pulled-2", "pulled-3"]);
    assert_eq!(crate_z(&cluster.product), thrown);
    let log = cluster.product.json(&["replay", "node.enfilog"]);
    assert!(log["complete"] == true && log["diverged"].is_null(), "{log}");

    drop(cluster.nodes.remove(0));
    assert_at(ann.step(json!({ "walkTo": [4, -3] })), [4.0, 0.0, -3.0]);
    assert!(crate_z(&cluster.product) < 1.3 && events(&ann.last, "flag:changed").len() == 3);
    assert!(story(&ann.last, &["session:", "visitor:corrected"], &[]).is_empty(), "{}", ann.last);
}

#[test]
fn a_room_keeps_its_objects_through_a_rolling_restart_with_no_pause_in_it() {
    let mut cluster = Cluster::start(workshop(), 2);
    let flags = ["--join", &cluster.nodes[1].url, "--room", "blue"];
    let mut ann = Guest::join(&cluster.product, &cluster.nodes[0].url, "Ann", &flags);
    for step in [json!({ "walkTo": [4, 0] }), json!({ "face": 0 })] {
        ann.step(step);
    }
    pull(&mut ann, &["pulled-1"]);
    cluster.await_spread("blue");
    for name in ["node 0", "node 1"] {
        let node = cluster.nodes.remove(0);
        let address = node.address().to_owned();
        node.stop();
        cluster.nodes.push(cluster.node(name, &["--listen", &address]));
    }
    ann.step(json!({ "wait": 0.1 }));
    pull(&mut ann, &["pulled-1", "pulled-2"]);
}
