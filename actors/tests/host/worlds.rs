//! Worlds of several spaces as a host sees them: switching, sharing, levels, and what is remembered.

use std::sync::{Arc, Mutex};

use enfilade_actors::{MemoryStore, Options, Pace, Runtime, Store};
use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files};
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::definition::{Target, WaypointId};
use enfilade_messages::event::Event;
use enfilade_messages::fault::Fault;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Bookmark, Request, Saved};
use enfilade_messages::snapshot::{Opening, VisitorView};
use enfilade_messages::visitor::{Intent, Look};
use enfilade_messages::{Code, Problem, Result};
use serde_json::json;

const ME: VisitorId = VisitorId(7);

/// `abbey.json` has the layers `hall` and `twin` of one map, whose door leads, with a quarter turn, to `garden.json`.
#[derive(Default)]
struct Abbey {
    opened: Mutex<Vec<String>>,
    missing: Mutex<&'static str>,
}

impl Files for Abbey {
    fn open(&self, url: &str) -> Result<Blob> {
        const DOT: &str = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 1 2\n";
        let room = |position: [f64; 3], yaw: f64, to: &str| {
            let transform = json!({ "position": position, "rotation": [0, yaw, 0], "scale": [2, 2.2, 1] });
            json!({ "baseLayer": {
                "splat": { "url": "whole.ply", "levels": [{ "url": "light.ply", "splats": 1000 }] },
                "spawnPoint": {},
                "colliders": [{ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [90, 1, 90] } }],
                "connectors": [{ "id": "door", "transform": transform,
                                 "connectorInfo": { "to": [{ "type": "seamless", "spaceId": to, "connectorId": "door" }] } }],
            } })
        };
        self.opened.lock().unwrap().push(url.to_owned());
        let text = match url {
            _ if url == *self.missing.lock().unwrap() => return Err(Problem::new(Code::Unreadable, "it has gone")),
            "abbey.json" => json!({ "layers": [
                { "key": "hall", "map": "hall.json", "waypoints": [{ "key": "well", "position": [0, 0, 3] }] },
                { "key": "twin", "map": "hall.json" },
            ] })
            .to_string(),
            "garden.json" => room([-5.0, 1.1, 0.0], 90.0, "hall").to_string(),
            _ if url.ends_with(".json") => room([0.0, 1.1, 5.0], 180.0, "garden").to_string(),
            _ => DOT.to_owned(),
        };
        Ok(Blob::from_vec(url, text.into()))
    }
}

async fn start(files: &Arc<Abbey>, options: Options) -> Runtime {
    let runtime = Runtime::start(options.with_library(Library::default().with_files(files.clone()))).await.unwrap();
    ask(&runtime, [Command::Join(ME), Command::Open(Target::new("abbey.json"))]).await;
    runtime
}

async fn ask<const N: usize>(runtime: &Runtime, commands: [Command; N]) -> Vec<Event> {
    let mut events = runtime.link().subscribe();
    assert!(commands.into_iter().all(|command| runtime.link().send(command)));
    runtime.settle().await.unwrap();
    events.take().map(|timed| timed.event).collect()
}

async fn walk(runtime: &Runtime, intent: Intent, ticks: u32) -> VisitorView {
    runtime.link().send(Command::Steer(ME, intent));
    for _ in 0..ticks {
        runtime.step().await.unwrap();
    }
    runtime.link().snapshot().visitor(ME).unwrap().clone()
}

/// The visitor's space, and their position to the nearest metre.
fn whereabouts(view: &VisitorView) -> (&str, [i32; 3]) {
    (&view.space.id.0, view.current.pose.position.round().as_ivec3().to_array())
}

fn ahead() -> Intent {
    Intent::default().with_forward(2.5)
}

#[tokio::test]
async fn a_look_that_was_worked_out_before_a_crossing_does_not_turn_the_visitor_back() {
    let runtime = start(&Arc::default(), Options::default()).await;
    let as_of = Some(walk(&runtime, ahead(), 0).await.frames);
    let straight_on = ahead().with_look(Some(Look::default())).with_as_of(as_of);
    walk(&runtime, straight_on, 150).await;
    let view = walk(&runtime, straight_on, 90).await;
    assert_eq!((whereabouts(&view), view.turned.round(), view.arrivals), (("garden", [0; 3]), 90.0, 1));
}

#[tokio::test]
async fn a_second_request_is_refused_until_the_first_is_cancelled_and_flags_stay_behind() {
    let runtime = start(&Arc::default(), Options::default().with_faults(vec![Fault::stall("slow.json")])).await;
    let open = |url: &str| Command::Open(Target::new(url));
    let events = ask(&runtime, [Command::SetFlag("key".to_owned(), true), open("slow.json"), open("yard.json")]).await;
    let flagged = Event::FlagChanged { flag: "key".to_owned(), set: true };
    assert_eq!(events, [flagged, Event::WorldRefused { url: "yard.json".to_owned() }]);
    assert_eq!(whereabouts(&walk(&runtime, ahead(), 24).await), ("hall", [0, 0, 1]));
    assert!(runtime.link().snapshot().flags.contains("key"));

    assert!(
        ask(&runtime, [Command::CancelOpen, open("yard.json")]).await.contains(&Event::WorldChanged { generation: 3 })
    );
    let snapshot = runtime.link().snapshot();
    assert!(snapshot.flags.is_empty() && snapshot.spaces.iter().all(|space| space.key.generation == 3));
    assert!(runtime.link().vitals().iter().all(|vitals| [0, 3].contains(&vitals.actor.generation)));
    // The keys that were held do not come along.
    runtime.step().await.unwrap();
    assert_eq!(runtime.link().snapshot().visitor(ME).unwrap().current.velocity.length(), 0.0);
}

#[tokio::test]
async fn layers_with_one_map_share_it() {
    let files = Arc::default();
    let runtime = start(&files, Options::default()).await;
    files.opened.lock().unwrap().clear();
    ask(&runtime, [Command::Travel(ME, Request::Layer("twin".into()))]).await;
    assert_eq!(whereabouts(&walk(&runtime, Intent::default(), 1).await).0, "twin");
    let realm = runtime.link().snapshot().realm.clone().unwrap();
    assert!(Arc::ptr_eq(realm.place(&"hall".into()).unwrap(), realm.place(&"twin".into()).unwrap()));
    assert!(files.opened.lock().unwrap().is_empty());
}

#[tokio::test]
async fn the_level_is_chosen_by_the_device_when_a_load_begins() {
    let files = Arc::default();
    let runtime = start(&files, Options::default()).await;
    let captures = || Vec::from_iter(files.opened.lock().unwrap().drain(..).filter(|url| url.ends_with(".ply")));
    assert_eq!(captures(), ["whole.ply"; 2]);
    ask(&runtime, [Command::Report(FrameReport::default().with_splat_budget(Some(1500)))]).await;
    assert!(captures().is_empty());
    ask(&runtime, [Command::Open(Target::new("abbey.json"))]).await;
    assert_eq!(captures(), ["light.ply"; 2]);
}

#[tokio::test]
async fn a_neighbour_that_failed_is_loaded_on_a_retry() {
    let files = Arc::new(Abbey { missing: "garden.json".into(), ..Abbey::default() });
    let runtime = start(&files, Options::default()).await;
    *files.missing.lock().unwrap() = "";
    assert_eq!(whereabouts(&walk(&runtime, ahead(), 150).await).0, "hall");
    assert_eq!(runtime.link().snapshot().opening, Opening::Idle);
    ask(&runtime, [Command::Retry]).await;
    assert_eq!(whereabouts(&walk(&runtime, ahead(), 30).await).0, "garden");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_watchdog_keeps_watch_while_the_clock_is_held() {
    let mut options =
        Options::default().with_pace(Pace::RealTime).with_start_paused(true).with_faults(vec![Fault::stall("*.ply")]);
    options.rules.loading.watchdog_seconds = 0.02;
    options.rules.loading.backoff_seconds = 0.0;
    let runtime = start(&Arc::default(), options).await;
    let has_failed =
        || matches!(runtime.link().snapshot().opening, Opening::Failed(Problem { code: Code::Stalled, .. }));
    for _ in (0..3000).take_while(|_| !has_failed()) {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    assert!(has_failed() && runtime.link().snapshot().tick == 0);
}

/// `open` gives the same store each time, as a new process would find it.
async fn remembers(open: impl Fn() -> Arc<dyn Store>) {
    let files = Arc::<Abbey>::default();
    let options = || Options::default().with_store(Some(open()));
    let runtime = start(&files, options()).await;
    walk(&runtime, ahead(), 192).await;
    runtime.shut_down().await.unwrap();

    files.opened.lock().unwrap().clear();
    let runtime = start(&files, options()).await;
    let view = walk(&runtime, Intent::default(), 1).await;
    assert_eq!((whereabouts(&view), view.current.pose.yaw.round()), (("garden", [-2, 0, 0]), 90.0));
    assert_eq!(files.opened.lock().unwrap()[..2], ["abbey.json", "garden.json"]);
    let well = WaypointId { space: "hall".into(), key: "well".to_owned() };
    assert!(view.standing.unlocked.contains(&well));
    runtime.shut_down().await.unwrap();

    *files.missing.lock().unwrap() = "garden.json";
    let runtime = start(&files, options()).await;
    assert_eq!(whereabouts(&walk(&runtime, Intent::default(), 1).await), ("hall", [0; 3]));

    let store = open();
    let odd = "'; DROP TABLE unlocks; --";
    let bookmark = Some(Bookmark::new(odd.into(), Some(odd.to_owned()), view.current.pose));
    let saved = Saved::default().with_unlocked([well].into()).with_visited([odd.into()].into()).with_bookmark(bookmark);
    store.keep(odd, ME, &saved).and(store.keep(odd, ME, &Saved::default())).unwrap();
    assert_eq!((store.recall(odd, ME), store.recall(odd, VisitorId(8))), (Ok(saved), Ok(Saved::default())));
}

#[tokio::test]
async fn unlocks_and_the_last_position_are_kept_in_memory() {
    let store = Arc::new(MemoryStore::default());
    remembers(|| store.clone()).await;
}

#[cfg(feature = "sqlite")]
#[tokio::test]
async fn unlocks_and_the_last_position_are_kept_in_sqlite_and_a_strange_file_is_left_alone() {
    use enfilade_actors::SqliteStore;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("progress.sqlite");
    remembers(|| Arc::new(SqliteStore::open(&path).unwrap())).await;

    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 1000).unwrap();
    assert!(SqliteStore::open(&path).unwrap_err().message.contains("upgrade"));
    let letter = folder.path().join("letter.txt");
    let text = "This is not a database, but somebody's letter.";
    std::fs::write(&letter, text).unwrap();
    assert_eq!(SqliteStore::open(&letter).unwrap_err().code, Code::Store);
    assert_eq!(std::fs::read_to_string(&letter).unwrap(), text);
}

#[tokio::test]
async fn a_broken_store_is_reported_once_and_the_walk_goes_on() {
    struct Broken;

    impl Store for Broken {
        fn recall(&self, _: &str, _: VisitorId) -> Result<Saved> {
            Err(Problem::new(Code::Store, "the disk is full"))
        }

        fn keep(&self, world: &str, visitor: VisitorId, _: &Saved) -> Result<()> {
            self.recall(world, visitor).map(drop)
        }
    }

    let library = Library::default().with_files(Arc::new(Abbey::default()));
    let runtime =
        Runtime::start(Options::default().with_store(Some(Arc::new(Broken))).with_library(library)).await.unwrap();
    let mut events = runtime.link().subscribe();
    ask(&runtime, [Command::Join(ME), Command::Open(Target::new("abbey.json"))]).await;
    assert_eq!(whereabouts(&walk(&runtime, ahead(), 300).await).0, "garden");
    assert_eq!(events.take().filter(|timed| matches!(timed.event, Event::StoreError { .. })).count(), 1);
}
