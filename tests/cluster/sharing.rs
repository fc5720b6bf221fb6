//! What visitors on different nodes have of each other. With four nodes, each of the abbey's layers has its own.

use enfilade_messages::wire::CloseReason;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::cluster::Cluster;
use crate::support::events;
use crate::support::plan::{assert_at, room, route, story};
use crate::support::shared::{ADMIN, Guest, Wire, eventually};
use crate::together::{abbey, is_alone, sees};

fn join(cluster: &Cluster, layer: &str, name: &str, flags: &[&str]) -> Guest {
    Guest::join(&cluster.product, &cluster.nodes[cluster.owner(layer)].url, name, flags)
}

#[test]
fn visitors_keep_one_connection_through_every_kind_of_passage_and_are_seen_and_heard_from_other_nodes() {
    let cluster = Cluster::start(abbey(), 4);
    let mut ann = join(&cluster, "garden", "Ann", &[]);
    let mut bob = join(&cluster, "vault", "Bob", &[]);
    bob.step(json!({ "walkTo": [0, 2] }));
    ann.until("Bob", |it| sees(it, "Bob", "hall", [0.0, 2.0]));
    bob.step(json!({ "walkTo": [0, 9] }));
    bob.step(json!({ "walkTo": [1, -3] }));
    ann.until("Bob in the garden", |it| sees(it, "Bob", "garden", [1.0, -3.0]));
    bob.until("Ann, back in the hall", |it| sees(it, "Ann", "hall", [0.0, 0.0]));
    let judged = |layer| cluster.nodes[cluster.owner(layer)].metric("visitors_judged");
    assert_eq!(["hall", "garden", "loft", "vault"].map(judged), [1, 1, 0, 0]);
    bob.step(json!({ "say": "hello" }));

    for point in [[0, -4], [0, -9], [0, 0], [7, 0]] {
        bob.step(json!({ "walkTo": point }));
    }
    bob.step(json!({ "walkTo": [0.5, 3] }));
    assert_eq!(ann.until("his mirror", |it| sees(it, "Bob", "hall", [7.5, 0.0]))["others"][0]["mirror"], true);
    bob.step(json!({ "walkTo": [3, 3] }));
    ann.until("it go", is_alone);

    assert_eq!(ann.step(json!({ "visit": "vault" }))["outcome"], "refused");
    assert_eq!(bob.step(json!({ "warp": "hall/font" }))["space"], "hall");
    bob.step(json!({ "walkTo": [-5, 0] }));
    assert_eq!(bob.step(json!({ "choose": "vault" }))["space"], "vault");
    assert_eq!(route(&bob.last), ["garden", "hall", "loft", "hall", "vault"]);
    assert_eq!(
        story(&bob.last, &["session:", "visitor:corrected", "waypoint:un"], &["waypoint"]),
        ["waypoint:unlocked font"]
    );
    bob.finish().succeeded();
    ann.until("Bob go", |it| !events(it, "visitor:left").is_empty());
    let told = ["visitor:spawned 0 hall", "visitor:joined 2 hall", "visitor:said 2 hello", "visitor:left 2 vault"];
    assert_eq!(story(&ann.last, &["visitor:"], &["visitor", "space", "text"]), told);
    assert_eq!(join(&cluster, "loft", "Bob", &[]).last["space"], "vault");
}

#[test]
fn a_visitor_is_the_same_on_every_node_and_an_admin_or_a_guide_on_one_reaches_those_on_another() {
    let cluster = Cluster::start(abbey(), 4);
    let [hall, garden, loft, vault] = ["hall", "garden", "loft", "vault"].map(|it| &cluster.nodes[cluster.owner(it)]);
    let mut first = Wire::join(garden, "Cy");
    let mut second = Wire::join(loft, "Cy");
    assert_eq!(first.close_reason().0, CloseReason::REPLACED);
    second.sync();
    assert_eq!((vault.names(), hall.metric("visitors_judged")), (vec!["Cy".to_owned()], 1));
    vault.api("DELETE", "visitors/Cy", Value::Null).expect(204);
    assert_eq!(second.close_reason().0, CloseReason::DISMISSED);

    let mut guide = join(&cluster, "hall", "Gail", &["--token", ADMIN]);
    let mut ann = join(&cluster, "garden", "Ann", &[]);
    guide.step(json!({ "visit": "loft" }));
    eventually("her arrive", || (ann.step(json!({ "follow": 2 }))["space"] == "loft").then_some(()));
    for order in ["unlock", "teleport"] {
        vault.api("POST", &format!("visitors/Ann/{order}"), json!({ "waypoint": "hall/font" })).expect(204);
        ann.until(order, |it| !events(it, "waypoint:unlocked").is_empty());
    }
    assert_at(ann.until("the font", |it| it["space"] == "hall"), [3.0, 0.0, 0.0]);

    assert_eq!(ann.step(json!({ "visit": "vault" }))["space"], "vault");
    cluster.product.write("annex.json", room(json!([])).to_string());
    garden.api("POST", "layers/annex", json!({ "map": "annex.json" })).expect(201);
    ann.until("the new layer", |it| !events(it, "world:revised").is_empty());
    assert_eq!(ann.step(json!({ "visit": "annex" }))["space"], "annex");
    loft.api("DELETE", "layers/annex", Value::Null).expect(204);
    ann.until("herself moved out", |it| it["space"] == "hall");

    let mut bob = join(&cluster, "hall", "Bob", &["--room", "blue"]);
    eventually("the room open on every node", || cluster.nodes.iter().all(|it| it.metric("rooms") == 2).then_some(()));
    cluster.await_spread("blue");
    assert_eq!(bob.step(json!({ "walkTo": [0, 9] }))["space"], "garden");
    assert!(story(&bob.last, &["visitor:joined", "visitor:corrected", "session:"], &[]).is_empty());
}

#[test]
fn the_dashboard_shows_the_nodes_and_what_each_owns() {
    let mut cluster = Cluster::start(abbey(), 1);
    cluster.nodes.push(cluster.node("<b>east</b>", &[]));
    let browser = Browser::start(&cluster.product);
    browser.post("url", json!({ "url": format!("{}/admin#token={ADMIN}", cluster.nodes[0].url) }));
    browser.shows("#cluster th", "node 0 (this one)");
    browser.shows("#cluster th", "<b>east</b>");
    cluster.nodes[1].api("PUT", "draining", Value::Null).expect(204);
    browser.shows("#cluster tr:first-child", "Draining");
    browser.shows("#cluster tr:last-child", "hall, garden, loft, vault");
}

#[test]
fn a_visitor_whose_node_freezes_is_not_put_back_and_an_order_that_cannot_reach_them_is_refused() {
    let cluster = Cluster::start(abbey(), 4);
    let [hall, loft] = ["hall", "loft"].map(|layer| &cluster.nodes[cluster.owner(layer)]);
    let mut ann = Guest::join(&cluster.product, &loft.url, "Ann", &["--join", &hall.url]);
    loft.signal("STOP");
    assert_ne!(hall.api("DELETE", "visitors/Ann", Value::Null).status, 204);
    assert_at(ann.step(json!({ "walkTo": [0, 9] })), [0.0, 0.0, -4.96]);
    let last = &hall.get("visitors/Ann")["last"];
    assert_eq!([&ann.last["space"], &last["layer"]], ["garden"; 2]);
    assert_eq!(story(&ann.last, &["session:", "visitor:corrected"], &[]), ["session:lost", "session:resumed"]);
}
