//! Three nodes, six real clients who walk round and round through all of them, and an admin who keeps adding waypoints in their
//! way. The tests put it through each fault, and so does a benchmark, which times the recovery.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{JoinHandle, sleep};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, owned_by, ring};
use crate::support::events;
use crate::support::plan::route;
use crate::support::shared::{Guest, Host, eventually};

const WALKERS: usize = 6;
/// The first three take such short steps that they show when they are not being served. The rest get far ahead of their server.
const STEP_SECS: [f64; 2] = [0.1, 4.0];
const STALL: Duration = Duration::from_millis(700);
/// Longer than a lease, and than a client's patience.
const OUTAGE: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    NodeKilled,
    NodeFrozen,
    NatsRestarted,
    /// At once, so that the old leases are still thought good.
    NatsRestartedEmpty,
    MongoRestarted,
}

pub const FAULTS: [Fault; 5] =
    [Fault::NodeKilled, Fault::NodeFrozen, Fault::NatsRestarted, Fault::NatsRestartedEmpty, Fault::MongoRestarted];

pub struct Drill {
    cluster: Cluster,
    walkers: Vec<Walker>,
    is_resting: Arc<AtomicBool>,
    /// The waypoints that have been asked for, and those that were acknowledged.
    asked: usize,
    added: Vec<(String, String)>,
}

struct Walker {
    /// When each step was acknowledged, and the result so far.
    trail: Arc<Mutex<(Vec<Instant>, Value)>>,
    thread: JoinHandle<()>,
}

impl Walker {
    fn start(mut guest: Guest, secs: f64, is_resting: Arc<AtomicBool>) -> Self {
        let trail = Arc::new(Mutex::new((Vec::new(), guest.last.clone())));
        let own = Arc::downgrade(&trail);
        let thread = std::thread::spawn(move || {
            while let Some(trail) = own.upgrade() {
                let step =
                    if is_resting.load(Ordering::Relaxed) { json!({ "wait": 0.1 }) } else { json!({ "walk": secs }) };
                let result = guest.step(step).clone();
                let (times, last) = &mut *trail.lock().unwrap();
                times.push(Instant::now());
                *last = result;
            }
        });
        Self { trail, thread }
    }

    fn result(&self) -> Value {
        assert!(!self.thread.is_finished(), "a walker has been lost");
        self.trail.lock().unwrap().1.clone()
    }
}

impl Drill {
    pub fn start() -> Self {
        let cluster = Cluster::start(ring(3), 3);
        let is_resting = Arc::<AtomicBool>::default();
        let walker = |number: usize| {
            let [first, second, third] = [0, 1, 2].map(|step| &*cluster.nodes[(number + step) % 3].url);
            let mut guest =
                Guest::join(&cluster.product, first, &format!("Walker {number}"), &["--join", second, "--join", third]);
            // So that there is always somebody in each layer.
            guest.step(json!({ "visit": format!("hall-{}", (number + number / 3) % 3) }));
            guest
        };
        let guests = Vec::from_iter((0..WALKERS).map(walker)).into_iter().enumerate();
        let walkers =
            guests.map(|(number, guest)| Walker::start(guest, STEP_SECS[number / 3], is_resting.clone())).collect();
        Self { cluster, walkers, is_resting, asked: 0, added: Vec::new() }
    }

    /// Gives the time until every walker was being served again: from a node's death or freezing, or from when NATS or MongoDB was back.
    pub fn suffer(&mut self, fault: Fault) -> Duration {
        self.is_resting.store(false, Ordering::Relaxed);
        self.watch(Duration::from_secs(2), &[0, 1, 2]);
        let struck = Instant::now();
        eprintln!("{fault:?}");
        let recovery = match fault {
            Fault::NodeKilled => {
                let address = self.cluster.nodes.remove(2).address().to_owned();
                let recovery = self.await_service(struck, &[0, 1]);
                self.cluster.nodes.push(self.cluster.node("node 2", &["--listen", &address]));
                recovery
            }
            Fault::NodeFrozen => {
                self.cluster.nodes[1].signal("STOP");
                self.watch(OUTAGE, &[0, 2]);
                let recovery = self.await_service(struck, &[0, 2]);
                let nodes = &self.cluster.nodes;
                // The very first thing that it is asked on waking.
                std::thread::scope(|scope| {
                    for other in [0, 2] {
                        scope.spawn(move || assert_apart(&nodes[other], &nodes[1]));
                    }
                    sleep(Duration::from_millis(200));
                    nodes[1].signal("CONT");
                });
                recovery
            }
            Fault::NatsRestarted | Fault::NatsRestartedEmpty => {
                self.cluster.nats.kill();
                match fault {
                    Fault::NatsRestarted => self.watch(OUTAGE, &[0, 1, 2]),
                    _ => std::fs::remove_dir_all(self.cluster.nats.folder.path("leases")).unwrap(),
                }
                self.cluster.nats.revive();
                self.await_service(Instant::now(), &[0, 1, 2])
            }
            Fault::MongoRestarted => {
                self.cluster.mongod.kill();
                self.watch(OUTAGE, &[0, 1, 2]);
                self.cluster.mongod.revive();
                self.cluster.mongod.await_primary();
                self.await_service(Instant::now(), &[0, 1, 2])
            }
        };
        self.watch(Duration::from_secs(2), &[0, 1, 2]);
        self.take_stock();
        recovery
    }

    /// Keeps editing, and looking for a layer that two of these nodes act for.
    fn watch(&mut self, time: Duration, awake: &[usize]) {
        let began = Instant::now();
        let nodes = &self.cluster.nodes;
        while began.elapsed() < time {
            let layer = format!("hall-{}", self.asked % 3);
            let key = format!("mark-{}", self.asked);
            let path = format!("layers/{layer}/waypoints");
            let reply = nodes[awake[self.asked % awake.len()]].api(
                "POST",
                &path,
                json!({ "key": key, "position": [0, 0, 0], "radius": 1 }),
            );
            self.added.extend((reply.status == 201).then_some((layer, key)));
            self.asked += 1;
            for _ in 0..5 {
                let pairs = awake.iter().flat_map(|a| awake.iter().filter(move |b| a < *b).map(move |b| (*a, *b)));
                for (a, b) in pairs {
                    assert_apart(&nodes[a], &nodes[b]);
                }
                sleep(Duration::from_millis(100));
            }
        }
    }

    /// Until every walker has been through all three layers again. Gives how long after `since` the last stall ended.
    fn await_service(&mut self, since: Instant, awake: &[usize]) -> Duration {
        let crossings = |walkers: &[Walker]| Vec::from_iter(walkers.iter().map(|walker| route(&walker.result()).len()));
        let before = crossings(&self.walkers);
        eventually("every walker go round", || {
            self.watch(Duration::from_millis(1), awake);
            crossings(&self.walkers).iter().zip(&before).all(|(now, before)| *now > before + 3).then_some(())
        });
        let last_stall = |walker: &Walker| {
            let (times, _) = &*walker.trail.lock().unwrap();
            times.windows(2).rfind(|pair| pair[1] - pair[0] > STALL).map(|pair| pair[1] - since)
        };
        self.walkers[..3].iter().filter_map(last_stall).max().unwrap_or_default()
    }

    /// Has the walkers stand, and sees that each is there once, and that all that was acknowledged is kept.
    fn take_stock(&self) {
        self.is_resting.store(true, Ordering::Relaxed);
        self.cluster.await_spread("main");
        let nodes = &self.cluster.nodes;
        let names = BTreeSet::from_iter((0..WALKERS).map(|it| format!("Walker {it}")));
        let total = |metric| nodes.iter().map(|node| node.metric(metric)).sum::<u64>() as usize;
        let is_in_order = || {
            let sees_the_rest = |walker: &Walker| walker.result()["others"].as_array().unwrap().len() == WALKERS - 1;
            [total("visitors"), total("visitors_judged")] == [WALKERS; 2]
                && nodes.iter().all(|node| BTreeSet::from_iter(node.names()) == names)
                && self.walkers.iter().all(sees_the_rest)
        };
        eventually("each walker once", || (0..5).all(|_| is_in_order()).then_some(()));

        for (number, walker) in self.walkers.iter().enumerate() {
            let result = walker.result();
            let stored = nodes[0].get(&format!("visitors/Walker%20{number}"));
            for unlock in events(&result, "waypoint:unlocked") {
                let name = format!("{}/{}", unlock["space"].as_str().unwrap(), unlock["waypoint"].as_str().unwrap());
                assert!(stored["unlocked"].as_array().unwrap().contains(&json!(name)), "{name} is not in {stored}");
            }
        }
        for (node, (layer, key)) in nodes.iter().flat_map(|node| self.added.iter().map(move |added| (node, added))) {
            let has = || node.api("GET", &format!("layers/{layer}/waypoints/{key}"), Value::Null).status == 200;
            eventually(key, || has().then_some(()));
        }
    }

    pub fn finish(self) {
        for (number, result) in self.walkers.iter().map(Walker::result).enumerate() {
            assert!(
                events(&result, "waypoint:unlocked").len() > self.added.len() / 2,
                "walker {number} unlocked too few"
            );
            assert_eq!(events(&result, "visitor:corrected"), Vec::<&Value>::new(), "walker {number}");
            // Somebody who was put back across a door would break the round.
            let halls = Vec::from_iter(route(&result).iter().map(|hall| hall["hall-".len()..].parse::<u8>().unwrap()));
            assert!(halls.windows(2).all(|pair| pair[1] == (pair[0] + 1) % 3), "walker {number}: {halls:?}");
            // The first node never fails, so its clients keep the one connection.
            assert_eq!(events(&result, "session:lost").is_empty(), number % 3 == 0, "walker {number}");
        }
        self.is_resting.store(true, Ordering::Relaxed);
        let threads = Vec::from_iter(self.walkers.into_iter().map(|walker| walker.thread));
        for thread in threads {
            thread.join().unwrap();
        }
    }
}

/// A layer that one node has both before and after another is asked cannot have been handed over in between.
fn assert_apart(one: &Host, other: &Host) {
    let [before, between, after] = [one, other, one].map(owned_by);
    let shared = between.iter().find(|layer| before.contains(layer) && after.contains(layer));
    assert_eq!(shared, None, "{} and {} both act for it", one.url, other.url);
}
