//! Nodes whose world's file changes under them.

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, ring};
use crate::support::shared::{Host, eventually};

fn has(node: &Host, waypoint: &str) -> bool {
    node.api("GET", &format!("layers/hall-0/waypoints/{waypoint}"), Value::Null).status == 200
}

#[test]
fn a_file_that_one_node_reads_again_is_read_by_all_and_one_that_has_other_files_is_shown_and_drops_no_edit() {
    let cluster = Cluster::start(ring(3), 2);
    let [first, second] = [0, 1].map(|number| &cluster.nodes[number]);
    let mut world: Value = serde_json::from_slice(&cluster.product.read("world.json")).unwrap();
    world["layers"][0]["waypoints"] = json!([{ "key": "written", "position": [1, 0, 1] }]);
    cluster.product.write("world.json", world.to_string());
    first.api("DELETE", "edits", Value::Null).expect(204);
    eventually("the other read it", || has(second, "written").then_some(()));

    first.api("POST", "layers/hall-0/waypoints", json!({ "key": "edited", "position": [2, 0, 2] })).expect(201);
    let elsewhere = ring(3);
    let mut exported = first.get("world");
    exported["layers"][1]["displayName"] = "Its own".into();
    elsewhere.write("world.json", exported.to_string());
    let _third =
        Host::start(&elsewhere, &[".", "--store", &cluster.mongod.url("abbey"), "--cluster", &cluster.nats.url()]);
    let differs =
        || Vec::from_iter(first.get("overview")["nodes"].as_array().unwrap().iter().map(|it| it["differs"] == true));
    eventually("it differ", || (differs() == [false, false, true]).then_some(()));
    eventually("a warning", || String::from_utf8(elsewhere.read("server.log")).unwrap().find("different worlds"));
    assert!(has(first, "edited") && has(second, "edited"));
}

#[test]
fn a_node_that_has_the_world_at_another_path_agrees_that_it_is_the_same() {
    let cluster = Cluster::start(ring(2), 1);
    let first = &cluster.nodes[0];
    first.api("POST", "layers/hall-0/waypoints", json!({ "key": "edited", "position": [2, 0, 2] })).expect(201);
    let elsewhere = ring(2);
    let second =
        Host::start(&elsewhere, &[".", "--store", &cluster.mongod.url("abbey"), "--cluster", &cluster.nats.url()]);
    let differs =
        || Vec::from_iter(first.get("overview")["nodes"].as_array().unwrap().iter().map(|it| it["differs"] == true));
    eventually("them agree", || (differs() == [false, false]).then_some(()));
    assert!(has(&second, "edited"));
}
