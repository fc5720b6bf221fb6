//! Servers of one world, with a real NATS and a real MongoDB, all on loopback.

use std::net::TcpStream;
use std::process::Stdio;

use serde_json::json;

use super::mongod::Mongod;
use super::plan::{connector, room, seamless};
use super::shared::{Host, eventually, spare_port};
use super::{Product, Running};

pub struct Nats {
    process: Option<Running>,
    pub folder: Product,
    pub port: u16,
    flags: Vec<String>,
}

impl Nats {
    pub fn start(folder: Product, flags: &[&str]) -> Self {
        let port = spare_port();
        let mut nats = Self { process: None, folder, port, flags: flags.iter().map(ToString::to_string).collect() };
        nats.revive();
        nats
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn revive(&mut self) {
        let mut command = self.folder.program("nats-server");
        command.args(["--addr", "127.0.0.1", "--port", &self.port.to_string()]).args(&self.flags).stderr(Stdio::null());
        self.process = Some(Running(command.spawn().expect("nats-server is missing; use tests/run")));
        eventually("NATS listen", || TcpStream::connect(("127.0.0.1", self.port)).ok());
    }
}

pub const JETSTREAM: [&str; 3] = ["--jetstream", "--store_dir", "leases"];

pub struct Cluster {
    pub nodes: Vec<Host>,
    pub nats: Nats,
    pub mongod: Mongod,
    pub product: Product,
}

impl Cluster {
    /// Serves the `world.json` that the folder has, and waits until its layers are spread.
    pub fn start(product: Product, count: usize) -> Self {
        let nats = Nats::start(Product::new(), &JETSTREAM);
        let mongod = Mongod::start();
        let mut cluster = Self { nodes: Vec::new(), nats, mongod, product };
        cluster.nodes = (0..count).map(|number| cluster.node(&format!("node {number}"), &[])).collect();
        cluster.await_spread("main");
        cluster
    }

    pub fn node(&self, name: &str, flags: &[&str]) -> Host {
        let store = self.mongod.url("abbey");
        let nats = self.nats.url();
        Host::start(&self.product, &[&[".", "--store", &store, "--cluster", &nats, "--node", name], flags].concat())
    }

    /// Until each node knows of all, and each layer is loaded and has an owner, and no node has two more than another.
    pub fn await_spread(&self, room: &str) {
        let is_spread = |node: &Host| {
            let overview = node.get(&format!("overview?room={room}"));
            let [nodes, layers] = ["nodes", "layers"].map(|field| overview[field].as_array().unwrap());
            let loads = Vec::from_iter(nodes.iter().map(|node| node["layers"].as_array().unwrap().len()));
            loads.len() == self.nodes.len()
                && loads.iter().sum::<usize>() == layers.len()
                && loads.iter().all(|load| load.abs_diff(loads[0]) <= 1 && *load >= layers.len() / loads.len())
                && layers.iter().all(|layer| layer["state"] == "ready")
        };
        eventually("the layers spread", || self.nodes.iter().all(is_spread).then_some(()));
    }

    /// The number of the node that acts for a layer.
    pub fn owner(&self, layer: &str) -> usize {
        eventually("an owner", || self.nodes.iter().position(|node| owned_by(node).iter().any(|it| it == layer)))
    }
}

impl Drop for Cluster {
    /// Shows what a failed test's nodes were doing, since their log is about to be deleted.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        for node in &mut self.nodes {
            eprintln!("the exit status of {} is {:?}", node.url, node.process.0.try_wait());
        }
        let log = std::fs::read_to_string(self.product.path("server.log")).unwrap_or_default();
        for line in log.lines().filter(|line| !line.contains("DEBUG")) {
            eprintln!("{line}");
        }
    }
}

/// The layers that a node acts for, by its own word.
pub fn owned_by(node: &Host) -> Vec<String> {
    let overview = node.get("overview");
    let own = overview["nodes"].as_array().unwrap().iter().find(|node| node["isSelf"] == true).unwrap();
    serde_json::from_value(own["layers"].clone()).unwrap()
}

/// `hall-0` and so on, each with a door at z = 2 into the next, at z = −2 there. The last leads to the first.
pub fn ring(count: usize) -> Product {
    let name = |index: usize| format!("hall-{}", index % count);
    let layers = Vec::from_iter((0..count).map(|index| json!({ "key": name(index), "map": name(index) + ".json" })));
    let product = Product::with([("world", json!({ "layers": layers }))]);
    for index in 0..count {
        let north = connector("north", [0.0, 2.0], 180.0, [seamless(&name(index + 1), "south")]);
        let south = connector("south", [0.0, -2.0], 0.0, [seamless(&name(index + count - 1), "north")]);
        product.write(&(name(index) + ".json"), room([north, south]).to_string());
    }
    product
}
