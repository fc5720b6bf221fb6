//! Tests a host's use of a runtime: opening worlds, adding and removing visitors, its own actors, bad options, and a
//! source or a store that never answers.

use std::sync::{Arc, Mutex, mpsc};

use enfilade_actors::host::{Actor, Context, Crew, Input, Policy, Restart, RestartLimit};
use enfilade_actors::{MemoryStore, Options, Pace, Runtime, Store};
use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files};
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::fault::Fault;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Request, Saved};
use enfilade_messages::{Code, Result};

use crate::support::walk::{arrive, steer, whereabouts};
use crate::support::{ADA, estate, story};

#[tokio::test(flavor = "multi_thread")]
async fn opening_says_how_it_went_at_either_pace() {
    for pace in [Pace::Stepped, Pace::RealTime] {
        let runtime = Runtime::start(estate::options().with_pace(pace).with_faults(vec![Fault::stall("loft.json")]))
            .await
            .unwrap();
        assert_eq!(runtime.open(Target::new("nowhere.json")).await.unwrap_err().code, Code::Unreadable);
        assert_eq!(runtime.open(Target::new("barn.json")).await.unwrap().realm.as_ref().unwrap().atlas.name, "barn");

        let meddle = async {
            let refused = runtime.open(Target::new("hall.json")).await.unwrap_err();
            runtime.link().send(Command::CancelOpen);
            refused
        };
        let (cancelled, refused) = tokio::join!(biased; runtime.open(Target::new("loft.json")), meddle);
        assert!(cancelled.unwrap_err().message.contains("cancelled") && refused.message.contains("another world"));
    }
}

#[test]
fn a_visitor_who_leaves_is_gone_and_comes_back_where_they_were() {
    let mut simulation = arrive(estate::options().with_store(Some(Arc::new(MemoryStore::default()))), "estate.json");
    simulation.send(steer(ADA, 3.0));
    simulation.run(120);
    let before = whereabouts(&simulation);
    simulation.send(Command::Leave(ADA));
    simulation.run(5);
    assert!(simulation.snapshot().visitors.is_empty());
    simulation.send(Command::Join(ADA));
    assert_eq!(whereabouts(&simulation), before);
    let tale = story(&simulation.finish(), &["visitor:"], &["space"]);
    assert_eq!(tale, ["visitor:spawned hall", "visitor:left garden", "visitor:spawned garden"]);
}

/// Sends whoever has dawdled in the garden for a second to the crypt.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Gardener;

impl Actor for Gardener {
    type Message = ();
    type Report = u64;
    const WATCH_TICKS: Option<u64> = Some(60);

    fn handle(&mut self, input: Input<()>, context: &mut Context<'_, Self>) {
        match input {
            Input::Event(Event::SpaceChanged { .. }) => context.report(context.tick()),
            Input::Visitors(visitors) => {
                for view in visitors.iter().filter(|view| *view.space.id.0 == *"garden") {
                    context.command(Command::Travel(view.id, Request::Layer("crypt".into())));
                }
            }
            _ => {}
        }
    }
}

#[test]
fn a_hosts_actor_hears_events_watches_visitors_and_gives_commands() {
    let mut crew = Crew::default();
    let gardener = crew.add("gardener", Restart::Always, Gardener);
    let mut simulation = arrive(estate::options().with_crew(crew), "estate.json");
    simulation.send(steer(ADA, 2.0));
    simulation.run(200);
    // The crypt is loaded in the tick in which it is asked for, and entered in the next.
    let passages = story(simulation.events(), &["space:changed"], &["tick", "to"]);
    assert_eq!(passages, ["space:changed 151 garden", "space:changed 181 crypt"]);
    assert_eq!(
        Vec::from_iter(simulation.events().iter().filter_map(|timed| gardener.report_in(&timed.event))),
        [151, 181]
    );
}

#[tokio::test]
async fn options_that_make_no_sense_are_refused() {
    let mut crew = Crew::default();
    for _ in 0..2 {
        _ = crew.add("twin", Restart::Always, Gardener);
    }
    let endless = Crew::new(Policy::default().with_restart_limit(RestartLimit { restarts: 1, ticks: 0 }));
    for (options, words) in [
        (Options::default().with_crew(endless), "at least one tick"),
        (Options::default().with_crew(crew), "two actors are named \"twin\""),
        (Options::default().with_faults(vec![Fault::stall("*").on("Step")]), "stall takes no \"message\""),
        (Options::default().with_faults(vec![Fault::delay("*", 0)]), "must be 1 to"),
        (Options::default().with_record(Some("/no/such/folder/run.log".into())), "cannot be written"),
    ] {
        assert!(Runtime::start(options).await.err().unwrap().message.contains(words), "{words}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_source_that_never_answers_does_not_keep_a_runtime_from_shutting_down() {
    struct Silent(Mutex<(mpsc::Sender<()>, mpsc::Receiver<()>)>);

    impl Files for Silent {
        fn open(&self, url: &str) -> Result<Blob> {
            let (has_begun, release) = &*self.0.lock().unwrap();
            _ = (has_begun.send(()), release.recv());
            estate::Estate.open(url)
        }
    }

    let (has_begun, begun) = mpsc::channel();
    let (_release, released) = mpsc::channel();
    let library = Library::default().with_files(Arc::new(Silent(Mutex::new((has_begun, released)))));
    let mut options = Options::default().with_pace(Pace::RealTime).with_library(library);
    options.rules.supervision.hang_seconds = 0.1;
    let runtime = Runtime::start(options).await.unwrap();
    let mut events = runtime.link().subscribe();
    runtime.link().send(Command::Open(Target::new("barn.json")));
    begun.recv().unwrap();
    runtime.shut_down().await.unwrap();
    let abandoned = story(&Vec::from_iter(events.take()), &["actor:abandoned loader"], &["actor", "thread"]);
    assert!(abandoned[0].starts_with("actor:abandoned loader/barn/world enfilade-job"), "{abandoned:?}");
}

/// A source and a store that answer only when the test is over.
struct Stuck(Mutex<mpsc::Receiver<()>>);

impl Stuck {
    fn wait<T>(&self) -> Result<T> {
        _ = self.0.lock().unwrap().recv();
        Err(enfilade_messages::Problem::new(Code::Unreadable, "it is too late"))
    }
}

impl Files for Stuck {
    fn open(&self, _: &str) -> Result<Blob> {
        self.wait()
    }
}

impl Store for Stuck {
    fn recall(&self, _: &str, _: VisitorId) -> Result<Saved> {
        self.wait()
    }

    fn keep(&self, _: &str, _: VisitorId, _: &Saved) -> Result<()> {
        self.wait()
    }
}

#[tokio::test(start_paused = true)]
async fn a_stepped_clock_goes_on_without_a_source_or_a_store_that_is_stuck() {
    let (_release, released) = mpsc::channel();
    let stuck = Arc::new(Stuck(released.into()));
    let mut options = estate::options();
    options.rules.supervision.hang_seconds = 0.05;
    options.rules.loading.watchdog_seconds = 0.5;
    options.rules.loading.retries = 0;

    let library = Library::default().with_files(stuck.clone());
    let runtime = Runtime::start(options.clone().with_library(library)).await.unwrap();
    assert_eq!(runtime.open(Target::new("barn.json")).await.unwrap_err().code, Code::Stalled);
    runtime.shut_down().await.unwrap();

    let runtime = Runtime::start(options.with_store(Some(stuck))).await.unwrap();
    let mut events = runtime.link().subscribe();
    runtime.link().send(Command::Join(ADA));
    assert!(runtime.open(Target::new("barn.json")).await.unwrap().visitor(ADA).is_some());
    assert!(events.take().any(|timed| matches!(timed.event, Event::StoreError { code: Code::Stalled, .. })));
    runtime.shut_down().await.unwrap();
}

#[tokio::test]
async fn a_runtime_that_ends_without_being_shut_down_says_so_to_its_links() {
    let runtime = Runtime::start(Options::default()).await.unwrap();
    let link = runtime.link().clone();
    let mut events = runtime.link().subscribe();
    drop(runtime);
    while events.next().await.is_some() {}
    assert_eq!(link.collapse().unwrap().code, Code::Crashed);
}
