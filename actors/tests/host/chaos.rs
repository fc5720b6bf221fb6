//! A tour of every kind of passage, by three visitors, under faults drawn from each of many numbers.
//!
//! `ENFILADE_CHAOS` says which: a count, or a range such as `7..8`. By default, they are the first 200.

use std::sync::Arc;

use enfilade_actors::{Log, MemoryStore, Options, Simulation, state_hash};
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Request;

use crate::support::{ADA, BO, estate, in_parallel, story, walk};

const CY: VisitorId = VisitorId(3);
/// Time enough for any one leg.
const PATIENCE_TICKS: u64 = 3000;

/// Runs until Ada is in a space. Bo paces to and fro through the hall's door all the while.
fn until_in(simulation: &mut Simulation, space: &str) {
    for _ in 0..PATIENCE_TICKS {
        let snapshot = simulation.snapshot();
        if snapshot.visitor(ADA).is_some_and(|view| *view.space.id.0 == *space) {
            return;
        }
        if let Some(bo) = snapshot.visitor(BO) {
            simulation.link().send(walk::steer(BO, if *bo.space.id.0 == *"hall" { 9.0 } else { -9.0 }));
        }
        simulation.run(1);
    }
    panic!(
        "Ada never reached {space}: {:#?}",
        story(simulation.events(), &[""], &["tick", "space", "actor", "reason"])
    );
}

fn tour(seed: u64, record: Option<&std::path::Path>) -> (Vec<TimedEvent>, u64) {
    let store = Some(Arc::new(MemoryStore::default()) as _);
    let mut options = estate::options().with_chaos(Some(seed)).with_store(store).with_record(record.map(Into::into));
    // Half the runs have room only for the spaces that are needed, so that the others are retired and loaded again.
    options.rules.loading.memory_budget_mb = if seed.is_multiple_of(2) { 0.0 } else { 64.0 };
    options.rules.loading.watchdog_seconds = 2.0;
    let mut simulation = Simulation::start(options);
    let legs = [
        (vec![Command::Join(ADA), Command::Join(BO), Command::Open(Target::new("estate.json"))], "hall"),
        (vec![Command::Join(CY)], "hall"),
        (vec![], "garden"),
        (vec![], "loft"),
        (vec![walk::steer(ADA, 0.0), Command::Travel(ADA, Request::Waypoint("well".into()))], "hall"),
        (vec![Command::Leave(CY), Command::Travel(ADA, Request::Layer("crypt".into()))], "crypt"),
        (vec![Command::Open(Target::new("barn.json"))], "barn"),
    ];
    for (commands, space) in legs {
        for command in commands {
            simulation.send(command);
        }
        if matches!(space, "garden" | "loft") {
            // The corridor's box is long, so that she is still in it when the loft has loaded.
            simulation.send(walk::steer(ADA, 2.5));
        }
        until_in(&mut simulation, space);
    }
    simulation
        .run_until(|event| *event == Event::VisitorSpawned { visitor: ADA, space: "barn".into() }, PATIENCE_TICKS);
    let snapshot = simulation.snapshot();
    let ticks = simulation.ticks();
    assert_eq!(Vec::from_iter(snapshot.visitors.iter().map(|view| view.id)), [ADA, BO]);

    let her_way =
        story(simulation.events(), &["space:changed 1", "visitor:spawned 1"], &["visitor", "space", "to", "via"]);
    let legs = ["hall", "garden seamless", "loft corridor", "hall waypoint", "crypt layer", "barn"];
    assert_eq!(Vec::from_iter(her_way.iter().map(|line| line.split_once(" 1 ").unwrap().1)), legs);
    assert_eq!(story(simulation.events(), &["actor:escalated", "space:quarantined"], &["actor"]), [""; 0]);
    let events = simulation.finish();
    if let Some(path) = record {
        let replay =
            Log::open(path).unwrap().verify(&Options::default().with_library(estate::library()), None).unwrap();
        assert_eq!(
            (replay.diverged, replay.complete, replay.hash),
            (None, true, state_hash(&snapshot)),
            "chaos {seed}"
        );
    }
    (events, ticks)
}

#[test]
fn the_tour_is_completed_and_replays_whatever_is_drawn() {
    let wanted = std::env::var("ENFILADE_CHAOS").unwrap_or("200".to_owned());
    let (first, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let run = |seed| {
        let log = tempfile::NamedTempFile::new().unwrap();
        let (events, ticks) = tour(seed, Some(log.path()));
        (story(&events, &["actor:struck", "space:error"], &["fault"]), ticks)
    };
    let (faults, ticks): (Vec<Vec<String>>, Vec<u64>) = in_parallel(seeds.clone(), run).into_iter().unzip();
    let faults = faults.concat();
    let secs = ticks.iter().sum::<u64>() as f64 / 60.0;
    println!("chaos {seeds:?}: {} faults in {secs:.0} simulated seconds", faults.len());
    if seeds.count() >= 100 {
        assert!((1.6..2.6).contains(&(faults.len() as f64 / secs)));
        assert_eq!(std::collections::BTreeSet::from_iter(faults).len(), 6, "five kinds for actors, and failed loads");
    }
}

#[test]
fn a_number_repeats_its_run() {
    for seed in 0..10 {
        assert_eq!(tour(seed, None), tour(seed, None));
    }
    assert_ne!(tour(0, None), tour(2, None));
}
