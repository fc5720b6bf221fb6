//! Streamed sets: coarse first, finer by need, within a pool, from disk or from a server that misbehaves.

use std::sync::Arc;

use enfilade_actors::{Log, Options, Runtime, Web, WebOptions, state_hash};
use enfilade_assets::Library;
use enfilade_messages::Code;
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::fault::Fault;
use enfilade_messages::id::VisitorId;
use enfilade_messages::snapshot::Snapshot;
use enfilade_render::{Backend, Camera, CpuRenderer, Frame, Instance, Picture, Renderer};
use glam::{DAffine3, DVec3, UVec2, dvec3};
use serde_json::{Value, json};

use crate::support::server::{Answer, Server};
use crate::support::stage::{assert_alike, gpu};
use crate::support::{Product, read_picture, sample};

const PLAYBOT: &str = "streamed/playbot";
const VIEW: [&str; 6] =
    ["--raw", "--eye=0.5,-0.9,1.1", "--target=0,-0.35,0", "--up-vector=0,-1,0", "--fov=60", "--size=640x360"];

fn camera(distance: f64) -> Camera {
    let target = dvec3(0.0, -0.35, 0.0);
    let offset = dvec3(0.5, -0.55, 1.1);
    Camera::looking(target + offset * distance, -offset, DVec3::NEG_Y, 60.0, UVec2::new(640, 360))
}

/// The levels whose files have been asked for since this was last called, in order.
fn levels_asked(server: &Server) -> String {
    let mut levels =
        Vec::from_iter(server.requests().iter().filter_map(|line| line.chars().next().filter(char::is_ascii_digit)));
    levels.dedup();
    levels.into_iter().collect()
}

/// A runtime with Playbot open, and a renderer that reports to it as the explorer's does.
struct Viewer {
    runtime: Runtime,
    tokio: tokio::runtime::Runtime,
    renderer: Renderer,
}

impl Viewer {
    fn open(url: &str, mut options: Options) -> Self {
        options.library.files = Arc::new(Web::new(WebOptions::default()));
        options.rules.loading.backoff_seconds = 0.05;
        options.rules.loading.watchdog_seconds = 2.0;
        let tokio = tokio::runtime::Builder::new_multi_thread().enable_time().build().unwrap();
        let runtime = tokio.block_on(Runtime::start(options)).unwrap();
        runtime.link().send(Command::Join(VisitorId(0)));
        tokio.block_on(runtime.open(Target::new(url))).unwrap();
        Self { runtime, tokio, renderer: Renderer::with_backend(&gpu(), Backend::Cpu).unwrap() }
    }

    fn snapshot(&self) -> Arc<Snapshot> {
        self.runtime.link().snapshot()
    }

    fn pool_bytes(&self) -> u64 {
        self.snapshot().streamed.values().map(|cloud| cloud.bytes()).sum()
    }

    fn draw(&mut self, distance: f64, budget: u64) -> Picture {
        let snapshot = self.snapshot();
        let instance = Instance::new(snapshot.spaces[0].place.splats.clone().unwrap(), DAffine3::IDENTITY);
        let frame = Frame {
            budget: Some(budget),
            streamed: snapshot.streamed.clone(),
            ..Frame::new(camera(distance), [instance])
        };
        let picture = self.renderer.picture(&frame).unwrap();
        let wanted = self.renderer.wanted().iter().map(|piece_ref| piece_ref.key).collect();
        self.runtime.link().send(Command::Report(FrameReport::default().with_wanted(wanted)));
        picture
    }

    /// Looks until nothing more is being fetched, and says how much the pool has held at most.
    fn look(&mut self, distance: f64, budget: u64) -> (Picture, u64) {
        self.draw(distance, budget);
        let mut most = 0;
        for _ in 0..100_000 {
            self.tokio.block_on(self.runtime.step()).unwrap();
            most = most.max(self.pool_bytes());
            let link = self.runtime.link();
            if link.is_steady() && link.vitals().iter().all(|vitals| !vitals.actor.name.ends_with("/piece")) {
                return (self.draw(distance, budget), most);
            }
        }
        panic!("it never stops fetching");
    }
}

fn whole(folder: &str) -> Picture {
    let cloud = Library::default().splats(&format!("{folder}/lod-meta.json"), &|_, _| Ok(())).unwrap();
    let instance = Instance::new(Arc::new(Arc::new(cloud).into()), DAffine3::IDENTITY);
    CpuRenderer::new().unwrap().picture(&Frame::new(camera(1.0), [instance]))
}

#[test]
fn render_fetches_the_coarsest_level_and_the_one_that_its_budget_allows() {
    let Some(folder) = sample(PLAYBOT) else { return };
    let server = Server::of(folder.clone().into());
    let whole = whole(&folder);
    for (budget, levels, least_db) in [("2000", "6", 10.0), ("31000", "63", 18.0), ("500000", "60", 50.0)] {
        let product = Product::new();
        let url = server.at("lod-meta.json");
        product.run(&[&["render", &url, "-o", "out.png", "--budget", budget], &VIEW[..]].concat()).succeeded();
        assert_alike(&format!("a budget of {budget}"), &read_picture(product.path("out.png")), &whole, least_db);
        assert_eq!(levels_asked(&server), levels);
    }
}

#[test]
fn a_set_opens_coarse_refines_by_need_and_walks_the_same_whatever_is_shown() {
    let Some(folder) = sample(PLAYBOT) else { return };
    let server = Server::of(folder.clone().into());
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut viewer = Viewer::open(&server.at("lod-meta.json"), Options::default().with_record(Some(log.path().into())));
    // Level 1 is for the floor.
    assert_eq!((levels_asked(&server), viewer.pool_bytes()), ("61".to_owned(), 0));
    let place = viewer.snapshot().spaces[0].place.hash;
    let whole = whole(&folder);
    assert_alike("at once", &viewer.draw(1.0, 1), &whole, 10.0);

    viewer.look(20.0, 1_000_000);
    assert_eq!(levels_asked(&server), "54");
    viewer.look(1.0, 130_000);
    assert_eq!(levels_asked(&server), "32");
    assert_alike("at last", &viewer.look(1.0, 1_000_000).0, &whole, 50.0);
    assert_eq!((levels_asked(&server), viewer.snapshot().spaces[0].place.hash), ("0".to_owned(), place));

    let hash = state_hash(&viewer.snapshot());
    let wanted = Vec::from_iter(viewer.snapshot().streamed.keys().copied());
    viewer.tokio.block_on(viewer.runtime.shut_down()).unwrap();
    let log = Log::open(log.path()).unwrap();
    let library = Library::default().with_files(Arc::new(Web::new(WebOptions::default())));
    let replay = log.verify(&Options::default().with_library(library.clone()), None).unwrap();
    assert_eq!((replay.diverged, replay.hash), (None, hash));
    let mut playback = log.play(&library).unwrap();
    playback.want(wanted[..2].to_vec());
    assert!(playback.seek(u64::MAX).unwrap().streamed.keys().eq(&wanted[..2]));
}

#[test]
fn the_pool_is_never_overfilled_and_is_emptied_with_its_space() {
    let Some(folder) = sample(PLAYBOT) else { return };
    let product = Product::new();
    let mut options = Options::default();
    options.rules.loading.stream_pool_mb = 8.0;
    let mut viewer = Viewer::open(&format!("{folder}/lod-meta.json"), options);
    let (picture, most) = viewer.look(1.0, 1_000_000);
    assert!((6 << 20..=8 << 20).contains(&most), "{most}");
    assert_alike("within 8 MiB", &picture, &whole(&folder), 24.0);

    product.write_yard("yard.json", &[]);
    viewer.tokio.block_on(viewer.runtime.open(Target::new(product.path("yard.json").to_string_lossy()))).unwrap();
    assert_eq!(viewer.pool_bytes(), 0);
}

#[test]
fn a_level_that_cannot_be_had_is_stood_in_for_and_no_failure_stops_the_rest() {
    let Some(folder) = sample(PLAYBOT) else { return };
    let server = Server::of(folder.clone().into());
    server.answer("5_0/quats.webp", [Answer::Status(503), Answer::Cut(100), Answer::Well]);
    server.answer("4_0/sh0.webp", [Answer::Stall(100), Answer::Well]);
    server.answer("2_0/meta.json", [Answer::Status(404), Answer::Well]);
    let faults = ["streamer", "publisher", "watchdog/*/piece", "loader/*/piece", "runtime"];
    let faults = Vec::from_iter((1..).zip(faults).map(|(at, actor)| Fault::kill(actor).at(at)));
    let mut viewer =
        Viewer::open(&server.at("lod-meta.json"), Options::default().with_faults(faults).with_is_audited(true));
    let mut events = viewer.runtime.link().subscribe();
    let whole = whole(&folder);

    let rough = viewer.look(1.0, 125_000).0;
    assert_alike("without level 2", &rough, &whole, 18.0);
    let errors = Vec::from_iter(events.take().filter_map(|timed| match timed.event {
        Event::DetailError { url, code, .. } => Some((url, code)),
        event => event.unprovoked_failure().map(|failure| panic!("{failure:?}")),
    }));
    assert_eq!((errors, viewer.snapshot().streamed.len()), (vec![(server.at("2_0/meta.json"), Code::Unreadable)], 3));
    assert_eq!(viewer.tokio.block_on(viewer.runtime.unfired_faults()).unwrap(), []);

    viewer.runtime.link().send(Command::Retry);
    assert!(viewer.look(1.0, 125_000).0.psnr(&whole) > rough.psnr(&whole) && viewer.snapshot().streamed.len() == 4);
}

#[test]
fn a_region_that_the_finest_level_lacks_is_no_hole_in_the_others() {
    let Some(folder) = sample(PLAYBOT) else { return };
    let product = Product::new();
    let mut index: Value = serde_json::from_slice(&std::fs::read(format!("{folder}/lod-meta.json")).unwrap()).unwrap();
    let names = index["filenames"].as_array_mut().unwrap();
    for name in names {
        *name = json!(format!("{folder}/{}", name.as_str().unwrap()));
    }
    index["tree"]["children"][0]["lods"].as_object_mut().unwrap().retain(|level, _| level == "6");
    product.write("lod-meta.json", index.to_string());
    product.run(&[&["render", "lod-meta.json", "-o", "out.png", "--budget=2000"], &VIEW[..]].concat()).succeeded();
    assert_alike("the coarsest level", &read_picture(product.path("out.png")), &whole(&folder), 21.0);
}

#[test]
fn an_index_that_lacks_something_is_read_whole_and_one_that_is_wrong_is_refused() {
    let Some(folder) = sample("all-formats/camera-lod") else { return };
    let product = Product::new();
    let text = std::fs::read(format!("{folder}/lod-meta.json")).unwrap();
    let render = |change: fn(&mut Value)| {
        fn each_region(node: &mut Value, change: fn(&mut Value)) {
            match node.get_mut("children").and_then(Value::as_array_mut) {
                Some(children) => {
                    for child in children {
                        each_region(child, change);
                    }
                }
                None => change(node),
            }
        }
        let mut index: Value = serde_json::from_slice(&text).unwrap();
        let names = index["filenames"].as_array_mut().unwrap();
        for name in names {
            *name = json!(format!("{folder}/{}", name.as_str().unwrap()));
        }
        each_region(&mut index["tree"], change);
        product.write("lod-meta.json", index.to_string());
        product.run(&["render", "lod-meta.json", "-o", "out.png", "--size", "160x100"])
    };
    render(|_| {}).succeeded();
    let streamed = read_picture(product.path("out.png"));
    let lacks: [fn(&mut Value); 3] = [
        |region| region["bound"] = Value::Null,
        |region| region["bound"]["min"] = json!([1e30, 0, 0]),
        |region| region["lods"]["1"] = json!({ "file": 0 }),
    ];
    for change in lacks {
        render(change).succeeded();
        assert!(read_picture(product.path("out.png")).psnr(&streamed) > 50.0);
    }
    render(|region| region["lods"]["2"]["count"] = json!(99_999)).failed(1, &["2_0", "more than its"]);
    render(|region| region["lods"]["2"]["count"] = json!(4_000_000_000_u32))
        .failed(1, &["lod-meta.json", "the limit is"]);
    render(|region| region["lods"]["2"]["file"] = json!(99)).failed(1, &["lod-meta.json", "file 99"]);
}

#[test]
fn an_index_may_ask_for_antialiasing_and_one_of_a_later_version_is_refused() {
    let Some(folder) = sample("all-formats/camera-lod") else { return };
    let product = Product::new();
    let mut index: Value = serde_json::from_slice(&std::fs::read(format!("{folder}/lod-meta.json")).unwrap()).unwrap();
    for name in index["filenames"].as_array_mut().unwrap() {
        *name = json!(format!("{folder}/{}", name.as_str().unwrap()));
    }
    let draw = |index: &Value, flags: &[&str]| {
        product.write("lod-meta.json", index.to_string());
        product.run(&[&["render", "lod-meta.json", "-o", "out.png", "--size=160x100"], flags].concat()).succeeded();
        read_picture(product.path("out.png")).pixels
    };
    let plain = draw(&index, &[]);
    let unmarked = index.clone();
    index["model"] = json!("antialiased");
    let antialiased = draw(&index, &[]);
    assert!(antialiased != plain, "the index's model is ignored");
    assert_eq!(product.json(&["info", "lod-meta.json"])["antialiased"], true);
    assert!(antialiased == draw(&unmarked, &["--antialiased"]));

    index["version"] = json!(2);
    product.write("lod-meta.json", index.to_string());
    product.run(&["info", "lod-meta.json"]).failed(1, &["E107", "version 2"]);
}
