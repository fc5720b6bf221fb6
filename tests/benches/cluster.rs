//! Three nodes on loopback: `cargo bench --features cluster --bench cluster -- [crossing] [traffic] [faults]`.
//!
//! It needs Unix, and `nats-server` and `mongod` on the path.

#[path = "../cluster/drill.rs"]
mod drill;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

use std::thread::sleep;
use std::time::{Duration, Instant};

use enfilade_messages::wire::{Destination, Footing, FromClient, FromServer, Hello, UPDATES_PER_SECOND};
use serde_json::json;
use support::Product;
use support::cluster::{Cluster, ring};
use support::plan::room;
use support::shared::{ADMIN, Host, Wire};

const HALLS: usize = 6;
const LAPS: usize = 20;
const TRAFFIC_SECS: u32 = 10;
const DRILLS: usize = 3;

fn main() {
    let parts: [(&str, fn()); 3] = [("crossing", crossing), ("traffic", traffic), ("faults", faults)];
    let is_named = |name| std::env::args().any(|arg| arg == name);
    let wants_all = !parts.iter().any(|(name, _)| is_named(*name));
    for (name, part) in parts {
        if wants_all || is_named(name) {
            part();
        }
    }
}

/// From sending the stride through a door until being told that it has been judged and stored.
fn crossing() {
    let cluster = Cluster::start(ring(HALLS), 3);
    let mut random = fastrand::Rng::with_seed(1);
    let alone = Host::start(&cluster.product, &[".", "--store", &cluster.mongod.url("alone")]);
    let owners = Vec::from_iter((0..HALLS).map(|hall| cluster.owner(&format!("hall-{hall}"))));
    let mut rows = ["One server", "Within a node", "Between nodes"].map(|name| (name, Vec::new()));
    for (number, host) in [&alone].into_iter().chain(&cluster.nodes).enumerate() {
        // A guide may get to the next door in one move.
        let mut wire = Wire::greet(host, Hello { token: ADMIN.to_owned(), ..Wire::hello(&format!("Guide {number}")) });
        wire.sync();
        for here in (0..HALLS).cycle().take(HALLS * LAPS) {
            let layer = format!("hall-{here}");
            let next = (here + 1) % HALLS;
            wire.claim(&layer, [0.0, 0.0, 1.9], Footing::Standing);
            sleep(Duration::from_millis(random.u64(200..300)));
            let began = Instant::now();
            wire.claim(&layer, [0.0, 0.0, 2.1], Footing::Standing);
            wire.claim(&format!("hall-{next}"), [0.0, 0.0, -1.8], Footing::Standing);
            assert!(!wire.sync().iter().any(|told| matches!(told, FromServer::Place { .. })), "it was corrected");
            let row = if number == 0 { 0 } else { 1 + usize::from(owners[here] != owners[next]) };
            rows[row].1.push(began.elapsed().as_secs_f64() * 1e3);
        }
    }
    println!("| Crossing | Count | Mean, ms | Median | 99th percentile |");
    for (name, mut millis) in rows {
        millis.sort_by(f64::total_cmp);
        let count = millis.len();
        let at = |percent: usize| millis[millis.len() * percent / 100];
        println!(
            "| {name} | {count} | {:.1} | {:.1} | {:.1} |",
            millis.iter().sum::<f64>() / count as f64,
            at(50),
            at(99)
        );
    }
}

/// One node's bytes to and from NATS. Its visitors are all in another node's layer, and the rest are with the other two nodes.
fn traffic() {
    let layers = ["a", "b", "c"].map(|key| json!({ "key": key, "map": "hall.json" }));
    let cluster = Cluster::start(Product::with([("hall", room(json!([]))), ("world", json!({ "layers": layers }))]), 3);
    let [a, b, c] = ["a", "b", "c"].map(|layer| &cluster.nodes[cluster.owner(layer)]);
    println!("| Its visitors | Others, out of sight | Others, in sight | kB/s in | kB/s out |");
    let mut names = (0..).map(|number| format!("Visitor {number}"));
    for [own, unseen, seen] in
        [[0, 0, 0], [0, 400, 0], [25, 0, 0], [25, 100, 0], [25, 400, 0], [100, 0, 0], [100, 400, 0], [25, 0, 100]]
    {
        let seats = [(a, "b", own), (b, "c", unseen / 2), (c, "c", unseen / 2), (c, "b", seen)];
        let seats = seats.into_iter().flat_map(|(node, layer, count)| std::iter::repeat_n((node, layer), count));
        let mut crowd =
            Vec::from_iter(seats.zip(&mut names).map(|((node, layer), name)| Stroller::join(node, layer, &name)));
        stroll(&mut crowd, 8);
        let bytes = || ["received", "sent"].map(|way| a.metric(&format!("cluster_{way}_bytes_total")) as f64);
        let before = bytes();
        let began = Instant::now();
        stroll(&mut crowd, TRAFFIC_SECS);
        let after = bytes();
        let secs = began.elapsed().as_secs_f64();
        let judged = [a, b, c].map(|node| node.metric("visitors_judged") as usize);
        assert_eq!(judged, [0, own + seen, unseen], "those figures would mean nothing");
        let [inward, outward] = [0, 1].map(|way| (after[way] - before[way]) / secs / 1e3);
        println!("| {own} | {unseen} | {seen} | {inward:.1} | {outward:.1} |");
    }
}

/// Somebody who goes to a layer, and walks a circle through its spawn.
struct Stroller {
    wire: Wire,
    layer: &'static str,
    /// Since they were put there.
    moves: Option<u32>,
}

impl Stroller {
    fn join(node: &Host, layer: &'static str, name: &str) -> Self {
        let wire = Wire::greet(node, Wire::hello(name));
        wire.socket.get_ref().set_nonblocking(true).unwrap();
        Self { wire, layer, moves: None }
    }

    fn step(&mut self) {
        while let Ok(message) = self.wire.socket.read() {
            match message.is_binary().then(|| FromServer::decode(&message.into_data()).unwrap()) {
                Some(FromServer::Place { epoch, wire_pose, .. }) if wire_pose.layer == self.layer => {
                    assert_eq!(self.moves.replace(0), None, "it was corrected");
                    self.wire.epoch = epoch;
                }
                Some(FromServer::Place { .. }) => {
                    self.wire.send(FromClient::Travel(Destination::Layer(self.layer.to_owned())))
                }
                _ => {}
            }
        }
        if let Some(moves) = &mut self.moves {
            *moves += 1;
            let (sine, cosine) = (f64::from(*moves) / 30.0).sin_cos();
            self.wire.claim(self.layer, [3.0 * sine, 0.0, 3.0 - 3.0 * cosine], Footing::Standing);
        }
    }
}

fn stroll(crowd: &mut [Stroller], secs: u32) {
    let began = Instant::now();
    let period = Duration::from_secs(1) / UPDATES_PER_SECOND;
    for turn in 0..secs * UPDATES_PER_SECOND {
        for stroller in crowd.iter_mut() {
            stroller.step();
        }
        sleep((period * (turn + 1)).saturating_sub(began.elapsed()));
    }
}

fn faults() {
    let run = |_| {
        let mut drill = drill::Drill::start();
        let recoveries = drill::FAULTS.map(|fault| drill.suffer(fault));
        drill.finish();
        recoveries
    };
    let runs = Vec::from_iter((0..DRILLS).map(run));
    println!("| Fault | Seconds until service is back, in each run |");
    for (index, fault) in drill::FAULTS.iter().enumerate() {
        println!("| {fault:?} | {:.1?} |", Vec::from_iter(runs.iter().map(|run| run[index].as_secs_f64())));
    }
}
