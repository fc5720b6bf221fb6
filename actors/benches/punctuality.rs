//! How late snapshots are, in real time, while neighbours load and while doors are crossed.
//!
//! A visitor walks to and fro through a world's first door, and the world is opened afresh, with no cache, every few
//! seconds. Another thread looks for new snapshots every quarter of a millisecond, as a renderer might, so what it
//! sees includes its own delay in being scheduled. It shares no lock with the runtime, so when it misses a whole tick
//! itself, the machine has stopped, as a busy virtual one does. Lateness is given with those stops, and without.

use std::sync::Arc;
use std::time::{Duration, Instant};

use enfilade_actors::{Link, NoStore, Options, Pace, Runtime};
use enfilade_messages::TICK_SECS;
use enfilade_messages::command::Command;
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::id::VisitorId;
use enfilade_messages::realm::Residency;
use enfilade_messages::visitor::Intent;
use serde_json::json;

const VISITOR: VisitorId = VisitorId(0);
const TICKS: u64 = 3600;
const TICKS_PER_WORLD: u64 = 360;

/// One tick, and when its snapshot was first seen, in seconds after it would have been had tick 0 come at the start.
struct TransitionQuery {
    offset: f64,
    /// How long the machine had just been stopped for.
    stopped_secs: f64,
    is_loading: bool,
    is_crossing: bool,
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let mut worlds = vec![("demo", DEMO.to_owned())];
    match std::env::var("ENFILADE_SAMPLES") {
        Ok(samples) => worlds.push(("kitchens", kitchens(folder.path(), &samples))),
        Err(_) => eprintln!("skipped the kitchens: ENFILADE_SAMPLES is not set"),
    }
    println!("world     during      ticks  median  slowest  over a tick | without stops: slowest  over a tick");
    for (name, url) in worlds {
        let tokio = tokio::runtime::Builder::new_multi_thread().enable_time().build().unwrap();
        let options = Options::default().with_pace(Pace::RealTime).with_store(Some(Arc::new(NoStore)));
        let runtime = tokio.block_on(Runtime::start(options)).unwrap();
        let transition_queries = watch(runtime.link(), &url);
        let on_time =
            transition_queries.iter().map(|transition_query| transition_query.offset).fold(f64::INFINITY, f64::min);
        let report = |during: &str, counts: fn(&&TransitionQuery) -> bool| {
            let counted = || transition_queries.iter().filter(counts);
            let (median, slowest, missed) = spread(counted().map(|transition_query| transition_query.offset - on_time));
            let (_, own_slowest, own_missed) = spread(
                counted().map(|transition_query| transition_query.offset - on_time - transition_query.stopped_secs),
            );
            let ticks = counted().count();
            println!(
                "{name:9} {during:10} {ticks:6} {median:4.1} ms {slowest:5.1} ms {missed:12} | {own_slowest:19.1} ms {own_missed:12}"
            );
        };
        report("loading", |transition_query| transition_query.is_loading);
        report("crossing", |transition_query| transition_query.is_crossing);
        report("any tick", |_| true);
    }
}

/// The median and the greatest of some delays, in milliseconds, and how many are over a tick.
fn spread(secs: impl Iterator<Item = f64>) -> (f64, f64, usize) {
    let mut secs = Vec::from_iter(secs);
    secs.sort_by(f64::total_cmp);
    (
        1000.0 * secs[secs.len() / 2],
        1000.0 * secs[secs.len() - 1],
        secs.iter().filter(|&&secs| secs > TICK_SECS).count(),
    )
}

fn watch(link: &Link, url: &str) -> Vec<TransitionQuery> {
    link.send(Command::Join(VISITOR));
    let start = Instant::now();
    let mut transition_queries = Vec::new();
    let mut seen = link.snapshot().tick;
    let mut frames = 0;
    link.send(Command::Open(Target::new(url)));
    let mut last_look = 0.0;
    let mut last_stop = 0.0..0.0;
    while seen < TICKS {
        std::thread::sleep(Duration::from_micros(250));
        let snapshot = link.snapshot();
        let secs = start.elapsed().as_secs_f64();
        let gap = std::mem::replace(&mut last_look, secs)..secs;
        if gap.end - gap.start > TICK_SECS {
            last_stop = gap;
        }
        let visitor = snapshot.visitor(VISITOR).zip(snapshot.realm.as_ref());
        for tick in std::mem::replace(&mut seen, snapshot.tick) + 1..=snapshot.tick {
            if tick.is_multiple_of(TICKS_PER_WORLD) {
                link.send(Command::Open(Target::new(url)));
            }
            let Some((visitor, realm)) = visitor else { continue };
            let forward = if visitor.space.id == realm.atlas.main { 5.0 } else { -5.0 };
            if tick.is_multiple_of(12) {
                link.send(Command::Steer(VISITOR, Intent::default().with_forward(forward)));
            }
            transition_queries.push(TransitionQuery {
                offset: secs - tick as f64 * TICK_SECS,
                stopped_secs: if secs - last_stop.end < TICK_SECS { last_stop.end - last_stop.start } else { 0.0 },
                is_loading: realm.spaces.values().any(Residency::blocks_loads),
                is_crossing: std::mem::replace(&mut frames, visitor.frames) != visitor.frames,
            });
        }
    }
    transition_queries
}

/// Writes a hall whose door leads to a real capture, and whose portal leads to eight more.
fn kitchens(folder: &std::path::Path, samples: &str) -> String {
    let floor = json!({ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [20, 1, 20] } });
    let door = |z: f64, yaw: f64, to| {
        json!({ "id": "door", "transform": { "position": [0, 1.1, z], "rotation": [0, yaw, 0], "scale": [1, 2.2, 1] },
                "connectorInfo": { "to": to } })
    };
    let link = |kind: &str, space: String| json!({ "type": kind, "spaceId": space, "connectorId": "door" });
    let links = (0..9).map(|index| link(if index == 0 { "seamless" } else { "portal" }, format!("kitchen-{index}")));
    let hall =
        json!({ "baseLayer": { "colliders": [floor], "connectors": [door(1.0, 180.0, Vec::from_iter(links))] } });
    let kitchen = json!({ "baseLayer": {
        "splat": { "url": format!("{samples}/places/kitchen.spz") },
        "connectors": [door(-1.5, 0.0, vec![link("seamless", "hall".to_owned())])],
    } });
    for index in 0..9 {
        std::fs::write(folder.join(format!("kitchen-{index}.json")), kitchen.to_string()).unwrap();
    }
    std::fs::write(folder.join("hall.json"), hall.to_string()).unwrap();
    folder.join("hall.json").to_string_lossy().into_owned()
}
