//! The inline executor and the ractor one give the same run, for the same commands and the same chaos number.

use enfilade_actors::{Link, Options, Runtime, state_hash};
use enfilade_core::InlineRuntime;
use enfilade_core::agent::{Agent, Driver, Step};
use enfilade_messages::Result;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::ContentHash;
use enfilade_messages::passage::Request;

use crate::support::{ADA, BO, estate, in_parallel, walk};

const TICKS: u64 = 900;

/// The state's hash at each point of a run, and all the events.
#[derive(Debug, PartialEq)]
struct Run {
    hashes: Vec<ContentHash>,
    events: Vec<TimedEvent>,
}

/// The commands that are sent before a tick. They take two visitors through a door, a corridor and a change of world.
fn commands_at(tick: u64) -> Vec<Command> {
    match tick {
        0 => vec![Command::Join(ADA), Command::Join(BO), Command::Open(Target::new("estate.json"))],
        60 => vec![walk::steer(ADA, 4.0), Command::SetFlag("key".into(), true)],
        200 => vec![Command::Travel(BO, Request::Layer("vault".into()))],
        400 => vec![Command::Leave(BO)],
        500 => vec![Command::Join(BO)],
        700 => vec![Command::Open(Target::new("barn.json"))],
        _ => Vec::new(),
    }
}

fn run(link: &Link, mut step: impl FnMut()) -> Run {
    let mut subscription = link.subscribe();
    let mut run = Run { hashes: Vec::new(), events: Vec::new() };
    for tick in 0..TICKS {
        for command in commands_at(tick) {
            assert!(link.send(command));
        }
        step();
        run.hashes.push(state_hash(&link.snapshot()));
        run.events.extend(subscription.take());
    }
    run
}

fn run_inline(options: Options) -> Run {
    let mut runtime = InlineRuntime::start(options).unwrap();
    let run = run(&runtime.link().clone(), || runtime.step().unwrap());
    runtime.shut_down().unwrap();
    run
}

/// With tokio's clock paused, a backoff that keeps to real time takes none.
fn paused_tokio() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

fn run_on_ractor(options: Options) -> Run {
    let tokio = paused_tokio();
    let runtime = tokio.block_on(Runtime::start(options)).unwrap();
    let run = run(runtime.link(), || tokio.block_on(runtime.step()).unwrap());
    tokio.block_on(runtime.shut_down()).unwrap();
    run
}

#[test]
fn both_executors_give_the_same_hashes_and_events_under_chaos() {
    let failures = in_parallel(0..40, |seed| {
        let mut options = estate::options().with_store(None).with_chaos(Some(seed));
        options.rules.loading.watchdog_seconds = 2.0;
        let inline = run_inline(options.clone());
        assert!(inline == run_on_ractor(options), "the runs differ with chaos {seed}");
        assert!(inline.events.iter().any(|timed| matches!(timed.event, Event::VisitorSpawned { .. })), "chaos {seed}");
        inline.events.iter().filter(|timed| matches!(timed.event, Event::ActorFailed { .. })).count()
    });
    assert!(failures.iter().all(|&count| count > 0), "{failures:?}");
}

struct OnRactor(Runtime);

impl Driver for OnRactor {
    fn link(&self) -> &Link {
        self.0.link()
    }

    async fn step(&mut self) -> Result<()> {
        self.0.step().await
    }

    async fn settle(&mut self) -> Result<()> {
        self.0.settle().await
    }
}

/// Walks the demo's tour, and takes the hash after each of its steps.
async fn tour(driver: impl Driver, options: Options) -> Run {
    let mut agent = Agent::new(driver, options.library, &options.rules);
    agent.open(Target::new("demo")).await.unwrap().unwrap();
    let mut hashes = Vec::new();
    for step in serde_json::from_str::<Vec<Step>>(include_str!("../../../app/tours/demo.json")).unwrap() {
        agent.run_step(&step).await.unwrap();
        hashes.push(state_hash(&agent.stepper.snapshot()));
    }
    Run { hashes, events: agent.stepper.events }
}

#[test]
fn both_executors_give_the_same_hashes_and_events_on_the_demos_tour() {
    for chaos in [None, Some(1)] {
        let options = Options::default().with_chaos(chaos);
        paused_tokio().block_on(async {
            let inline = tour(InlineRuntime::start(options.clone()).unwrap(), options.clone()).await;
            let on_ractor = tour(OnRactor(Runtime::start(options.clone()).await.unwrap()), options).await;
            assert_eq!(inline.hashes, on_ractor.hashes, "chaos {chaos:?}");
            assert!(inline.events == on_ractor.events, "the events differ with chaos {chaos:?}");
        });
    }
}

#[test]
fn an_inline_runtime_refuses_to_be_recorded() {
    let options = Options::default().with_record(Some("run.log".into()));
    assert!(InlineRuntime::start(options).is_err_and(|problem| problem.message.contains("no log")));
}
