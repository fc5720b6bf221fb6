//! One space and its load, the clock, and the queues.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use enfilade_actors::{Events, Options, Pace, Runtime, state_hash};
use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files};
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::fault::Fault;
use enfilade_messages::id::VisitorId;
use enfilade_messages::snapshot::Opening;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Code, Result};

use crate::support::{ADA, BO};

/// A yard with one splat in it, whose loader panics the first so many times.
struct Yard {
    panics_left: AtomicU32,
}

impl Files for Yard {
    fn open(&self, url: &str) -> Result<Blob> {
        const SPACE: &str = r#"{"baseLayer": {"splat": {"url": "dot.ply"}, "spawnPoint": {},
            "colliders": [{"type": "box", "transform": {"position": [0, -0.5, 0], "scale": [900, 1, 900]}}]}}"#;
        const DOT: &str = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 1 2\n";
        let is_splat = url.ends_with(".ply");
        if is_splat
            && self.panics_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_ok()
        {
            std::panic::resume_unwind(Box::new("the source broke"));
        }
        Ok(Blob::from_vec(url, if is_splat { DOT } else { SPACE }.into()))
    }
}

async fn start(options: Options, loader_panics: u32) -> Runtime {
    start_listening(options, loader_panics).await.0
}

async fn start_listening(options: Options, loader_panics: u32) -> (Runtime, Events) {
    let library = Library::default().with_files(Arc::new(Yard { panics_left: loader_panics.into() }));
    let runtime = Runtime::start(options.with_library(library)).await.unwrap();
    let events = runtime.link().subscribe();
    for command in [Command::Join(ADA), Command::Open(Target::new("yard.json"))] {
        assert!(runtime.link().send(command));
    }
    runtime.settle().await.unwrap();
    (runtime, events)
}

async fn step(runtime: &Runtime, ticks: u32) {
    for _ in 0..ticks {
        runtime.step().await.unwrap();
    }
}

fn walk(runtime: &Runtime, visitor: VisitorId, forward: f64) {
    runtime.link().send(Command::Steer(visitor, Intent::default().with_forward(forward)));
}

fn distance(runtime: &Runtime, visitor: VisitorId) -> f64 {
    (runtime.link().snapshot().visitor(visitor).unwrap().current.pose.position.z * 1000.0).round() / 1000.0
}

fn taken(events: &mut Events) -> Vec<Event> {
    events.take().map(|timed| timed.event).collect()
}

#[tokio::test]
async fn visitors_and_runtimes_share_nothing() {
    let one = start(Options::default(), 0).await;
    let other = start(Options::default(), 0).await;
    one.link().send(Command::Join(BO));
    one.settle().await.unwrap();
    walk(&one, ADA, 1.0);
    walk(&one, BO, 2.0);
    walk(&one, BO, f64::NAN);
    step(&one, 60).await;
    step(&other, 60).await;
    assert_eq!([distance(&one, ADA), distance(&one, BO), distance(&other, ADA)], [1.0, 2.0, 0.0]);
}

#[tokio::test]
async fn with_a_renderer_nobody_spawns_before_the_warm_up_frame() {
    let runtime = start(Options::default().with_has_renderer(true), 0).await;
    runtime.link().send(Command::Report(FrameReport::default()));
    step(&runtime, 5).await;
    let snapshot = runtime.link().snapshot();
    assert!(
        snapshot.visitors.is_empty()
            && !snapshot.spaces[0].ready
            && matches!(snapshot.opening, Opening::Loading { .. })
    );

    let warm = vec![snapshot.spaces[0].place.splats.as_ref().unwrap().hash];
    runtime.link().send(Command::Report(FrameReport::default().with_warm(warm)));
    step(&runtime, 1).await;
    let snapshot = runtime.link().snapshot();
    assert!(snapshot.whereabouts(ADA).is_some() && snapshot.spaces[0].ready && snapshot.opening == Opening::Idle);
}

#[tokio::test]
async fn a_load_that_panics_is_tried_again_at_once_and_then_with_backoff() {
    let (runtime, mut events) = start_listening(Options::default(), 1).await;
    let error = Event::SpaceError { space: "yard".into(), code: Code::Crashed, attempt: 1, will_retry: true };
    assert!(taken(&mut events).contains(&error) && distance(&runtime, ADA) == 0.0);
    let runtime = start(Options::default(), 2).await;
    step(&runtime, 119).await;
    assert!(runtime.link().snapshot().visitors.is_empty());
    step(&runtime, 1).await;
    assert_eq!(distance(&runtime, ADA), 0.0);
}

#[tokio::test]
async fn any_actor_may_fail_while_the_next_world_is_loading() {
    for actor in ["world", "publisher", "space/attic", "watchdog/attic/*", "loader/attic/*", "*"] {
        let stall = Fault::stall("attic/dot.ply").times(1);
        let runtime = start(Options::default().with_faults(vec![stall, Fault::panic(actor).at(5)]), 0).await;
        runtime.link().send(Command::Open(Target::new("attic/attic.json")));
        step(&runtime, 1900).await;
        let snapshot = runtime.link().snapshot();
        assert_eq!(runtime.unfired_faults().await.unwrap(), [], "{actor}");
        assert_eq!(
            (snapshot.spaces.len(), &*snapshot.visitor(ADA).unwrap().space.id.0),
            (1, "attic"),
            "{actor}: {:?}",
            snapshot.opening
        );
    }
}

#[tokio::test]
async fn a_child_that_keeps_failing_takes_its_supervisor_with_it_and_the_walk_goes_on() {
    let calm = start(Options::default(), 0).await;
    let (stormy, mut events) =
        start_listening(Options::default().with_faults(vec![Fault::panic("physics/*").times(6)]), 0).await;
    for runtime in [&calm, &stormy] {
        walk(runtime, ADA, 1.0);
        while runtime.link().snapshot().visitor(ADA).unwrap().move_steps < 30 {
            step(runtime, 1).await;
        }
    }
    assert_eq!(state_hash(&stormy.link().snapshot()), state_hash(&calm.link().snapshot()));
    let events = taken(&mut events);
    let [
        Event::ActorEscalated { actor: child, .. },
        Event::ActorFailed { actor: parent, .. },
        Event::ActorRestarted { .. },
    ] = &events[events.len() - 3..]
    else {
        panic!("{events:?}");
    };
    assert_eq!([child, parent], ["physics/yard", "space/yard"]);
}

#[tokio::test]
async fn when_the_root_runs_out_of_patience_the_runtime_says_so() {
    let runtime = start(Options::default().with_faults(vec![Fault::panic("world").times(6)]), 0).await;
    // The waits before its restarts are 0, 1, 2, 4 and 8 ticks, and it is struck in the tick after each.
    step(&runtime, 20).await;
    assert_eq!(runtime.step().await.unwrap_err().code, Code::Crashed);
    assert!(runtime.link().collapse().is_some() && runtime.link().snapshot().whereabouts(ADA).is_some());
}

#[tokio::test]
async fn queues_are_bounded_and_a_slow_host_is_told_what_it_missed() {
    let runtime = start(Options::default(), 0).await;
    let mut slow = runtime.link().subscribe();
    let mut quick = runtime.link().subscribe();
    let accepted = (10..9000).filter(|&id| runtime.link().send(Command::Join(VisitorId(id)))).count();
    assert_eq!(accepted, 4096);
    runtime.settle().await.unwrap();
    assert_eq!(taken(&mut quick).len(), 4096);
    runtime.link().send(Command::Join(BO));
    runtime.settle().await.unwrap();
    let slow = taken(&mut slow);
    let last = Event::VisitorSpawned { visitor: BO, space: "yard".into() };
    assert_eq!((&slow[0], &slow[4096], taken(&mut quick)), (&Event::Missed { count: 1 }, &last, vec![last.clone()]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_real_time_clock_ticks_by_itself_unless_it_is_held_and_leaves_no_task_behind() {
    let runtime = start(Options::default().with_pace(Pace::RealTime).with_start_paused(true), 0).await;
    let pause = || tokio::time::sleep(std::time::Duration::from_millis(40));
    pause().await;
    assert_eq!(runtime.link().snapshot().tick, 0);
    runtime.link().set_paused(false);
    let patiently = async |is_done: &dyn Fn() -> bool| {
        for _ in (0..1500).take_while(|_| !is_done()) {
            pause().await;
        }
        assert!(is_done());
    };
    patiently(&|| runtime.link().snapshot().tick > 5).await;
    runtime.shut_down().await.unwrap();
    patiently(&|| tokio::runtime::Handle::current().metrics().num_alive_tasks() == 0).await;
}

#[tokio::test]
async fn a_next_space_that_keeps_failing_is_given_up_and_the_live_one_stays() {
    let faults = vec![Fault::stall("attic/dot.ply"), Fault::panic("space/attic").times(6)];
    let runtime = start(Options::default().with_faults(faults), 0).await;
    runtime.link().send(Command::Open(Target::new("attic/attic.json")));
    walk(&runtime, ADA, 1.0);
    step(&runtime, 60).await;
    assert!(matches!(&runtime.link().snapshot().opening, Opening::Failed(problem) if problem.code == Code::Crashed));
    assert!(runtime.link().vitals().iter().all(|vitals| vitals.restarts == 0));
    assert_eq!(distance(&runtime, ADA), 1.0);
}
