//! What is loaded when, and that all of it is given back.

use std::sync::{Arc, Weak};

use enfilade_actors::{NoStore, Options, Runtime};
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::id::VisitorId;
use enfilade_messages::place::Place;
use enfilade_messages::splat::Splat;
use enfilade_messages::visitor::Intent;
use enfilade_render::{Camera, Frame, Gpu, Renderer};
use glam::{DVec3, UVec2, Vec3};
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::plan::{north, room, route, seamless, south, story};
use crate::support::{Product, Ran, ply, read_picture};

const ME: VisitorId = VisitorId(0);

/// Rooms `0`, `1` and so on in a row, each with a capture of about a fifth of a mebibyte.
fn enfilade(count: usize) -> Product {
    let product = Product::new();
    let splats = House::random(0).splats();
    for index in 0..count {
        let before = index.checked_sub(1).map(|before| south([seamless(&before.to_string(), "north")]));
        let after = (index + 1 < count).then(|| north([seamless(&(index + 1).to_string(), "south")]));
        let mut space = room(Vec::from_iter(before.into_iter().chain(after)));
        space["baseLayer"]["splat"] = json!({ "url": format!("{index}.ply") });
        product.write(&format!("{index}.json"), space.to_string());
        product.write(&format!("{index}.ply"), ply::splats(&splats[index..][..10_000], DVec3::ZERO));
    }
    product
}

/// Waits until `is_done` returns true, or for a minute at most.
fn wait_until(is_done: impl Fn() -> bool) {
    for _ in 0..6000 {
        if is_done() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

fn comings_and_goings(run: &Value) -> String {
    let story = story(run, &["space:initialized", "space:retired", "space:changed"], &["space", "to"]).join(" ");
    story.replace("space:initialized ", "+").replace("space:retired ", "-").replace("space:changed ", ">")
}

#[test]
fn spaces_beyond_the_budget_are_retired_and_come_back_and_the_walk_is_the_same() {
    let product = enfilade(5);
    let steps = json!([{ "walk": 16 }, { "move": { "forward": -2.5, "ticks": 480 } }]);
    let walk = |budget: f64| {
        product.walk(
            "0.json",
            steps.clone(),
            &["--set", &format!("loading.memory_budget_mb={budget}"), "--record", "run.log"],
        )
    };
    let ample = walk(100.0);
    let none = walk(0.0);
    let tight = walk(0.65);
    assert_eq!(comings_and_goings(&ample), "+0 +1 +2 >1 +3 >2 +4 >3 >4 >3 >2");
    // There is room for three. A fourth is loaded once, which shows that it does not fit.
    assert_eq!(comings_and_goings(&tight), "+0 +1 +2 >1 -3 >2 -0 +3 -4 >3 -1 +4 >4 >3 >2 -4 +1");
    assert_eq!((route(&none), &none["hash"], &tight["hash"]), (route(&ample), &ample["hash"], &ample["hash"]));
    assert_eq!(product.json(&["replay", "run.log"])["complete"], true);
}

#[test]
fn a_retired_space_gives_its_memory_back() {
    let product = enfilade(3);
    let mut options = Options::default();
    options.rules.loading.memory_budget_mb = 0.0;
    let tokio = tokio::runtime::Builder::new_multi_thread().enable_time().build().unwrap();
    let runtime = tokio.block_on(Runtime::start(options)).unwrap();
    let link = runtime.link();
    link.send(Command::Join(ME));
    link.send(Command::Open(Target::new(product.path("0.json").to_string_lossy())));
    tokio.block_on(runtime.settle()).unwrap();
    let first = Arc::downgrade(link.snapshot().spaces[0].place.splats.as_ref().unwrap());
    link.send(Command::Steer(ME, Intent::default().with_forward(2.5)));
    for _ in 0..300 {
        tokio.block_on(runtime.step()).unwrap();
    }
    assert_eq!(Vec::from_iter(link.snapshot().spaces.iter().map(|space| &*space.key.id.0)), ["1", "2"]);
    wait_until(|| first.strong_count() == 0);
    assert_eq!(first.strong_count(), 0);
}

#[test]
fn each_stage_of_a_load_logs_its_time() {
    let product = enfilade(1);
    product.write("script.json", "[]");
    let mut run = product.command(&["run", "0.json", "--script", "script.json"]);
    let log = Ran::of(run.env("ENFILADE_LOG", "enfilade=info")).succeeded().stderr;
    let stages = log.lines().filter_map(|line| line.split_once("stage=")?.1.split_once(" millis="));
    assert_eq!(Vec::from_iter(stages.map(|(stage, _)| stage)), ["Fetch", "Decode", "Level", "Colliders", "Warmup"]);
}

#[test]
fn the_view_goes_on_through_a_second_door_and_a_missing_room_is_only_a_warning() {
    let product = enfilade(3);
    let red = Splat {
        position: Vec3::Y * 0.8,
        scale: Vec3::ONE,
        opacity: 0.999,
        dc: Splat::dc_of(Vec3::X),
        ..Splat::default()
    };
    product.write("2.ply", ply::splats(&[red], DVec3::ZERO));
    let look = || {
        let ran = product.run(&[
            "render",
            "0.json",
            "-o",
            "a.png",
            "--size",
            "200x200",
            "--eye=0,1,4",
            "--target=0,0.8,20",
            "--fov",
            "8",
        ]);
        (ran.succeeded().stderr, read_picture(product.path("a.png")).pixels[100 * 200 + 100])
    };
    assert!(matches!(look().1, [250..=255, 0..9, 0..9]));
    std::fs::remove_file(product.path("2.ply")).unwrap();
    let (warning, [red, ..]) = look();
    assert!(warning.starts_with("warning[E100]: 2.ply") && red < 9, "{warning}");
}

#[test]
fn after_fifty_switches_and_five_hundred_crossings_everything_is_back_at_its_first_count() {
    let product = enfilade(4);
    let tokio = tokio::runtime::Builder::new_multi_thread().enable_time().build().unwrap();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let gpu = pollster::block_on(Gpu::open(&instance, None, None)).unwrap();
    let mut renderer = Renderer::with_backend(&gpu, enfilade_render::Backend::Gpu).unwrap();
    let target = renderer.target(UVec2::splat(32)).unwrap();
    let runtime = tokio.block_on(Runtime::start(Options::default().with_store(Some(Arc::new(NoStore))))).unwrap();
    let link = runtime.link();
    let mut places = Vec::<Weak<Place>>::new();
    let mut events = link.subscribe();
    link.send(Command::Join(ME));

    let mut visit = |first: usize| {
        link.send(Command::Open(Target::new(product.path(&format!("{first}.json")).to_string_lossy())));
        tokio.block_on(runtime.settle()).unwrap();
        for crossing in 0..10 {
            let forward = if crossing % 2 == 0 { 20.0 } else { -20.0 };
            link.send(Command::Steer(ME, Intent::default().with_forward(forward)));
            let has_crossed = |_| {
                tokio.block_on(runtime.step()).unwrap();
                events.take().filter(|timed| matches!(timed.event, Event::SpaceChanged { .. })).count() == 1
            };
            assert!((0..30).any(has_crossed));
            let snapshot = link.snapshot();
            let visitor = snapshot.visitor(ME).unwrap();
            let camera = Camera::looking(visitor.current.eye(1.6), DVec3::Z, DVec3::Y, 60.0, UVec2::splat(32));
            renderer.hold(
                snapshot.spaces.iter().flat_map(|space| &space.place.splats).flat_map(|one| one.clouds()),
                usize::MAX,
            );
            if crossing == 9 {
                let frame =
                    Frame::within(snapshot.realm.as_ref().unwrap(), &visitor.space.id, &visitor.standing, camera);
                renderer.draw(&frame, &target, Renderer::PICTURE_FORMAT);
            }
        }
        places.extend(link.snapshot().spaces.iter().map(|space| Arc::downgrade(&space.place)));
        gpu.queue.submit([]);
        gpu.wait().unwrap();
        let actors = link.vitals().len();
        // A killed actor's task ends a moment later, and lets go of its state then.
        let alive =
            || (tokio.metrics().num_alive_tasks(), places.iter().filter(|place| place.strong_count() > 0).count());
        let is_over = || alive() == (actors + 3, link.snapshot().spaces.len());
        wait_until(is_over);
        let hub = instance.generate_report().unwrap().hub;
        let on_gpu =
            [hub.buffers, hub.textures, hub.texture_views, hub.bind_groups].map(|kind| kind.num_kept_from_user);
        (actors, alive(), on_gpu, renderer.memory())
    };
    let first = visit(0);
    let last = (1..=50).map(|switch| visit(switch % 2)).last().unwrap();
    println!("actors, tasks and places, GPU objects, GPU bytes: {first:?}, and then {last:?}");
    assert_eq!((last, link.snapshot().realm.as_ref().unwrap().generation), (first, 51));
    assert!(first.1.1 == 4 && first.2[0] > 12);
}
