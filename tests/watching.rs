//! Seeing inside, in the real window: the tree of actors, and a log with its timeline.

use enfilade_messages::event::Event;
use enfilade_render::Picture;
use serde_json::{Value, json};

use crate::support::Product;
use crate::support::desktop::Desktop;
use crate::support::plan::hall_and_garden;

/// Where the overlay lists `physics/house`.
const PHYSICS: [&str; 2] = ["950", "178"];

/// The part of the screen that is clear of the timeline.
fn scene(picture: &Picture) -> &[[u8; 3]] {
    &picture.pixels[..1280 * 580]
}

#[test]
fn a_click_crashes_an_actor_or_hangs_it_and_the_picture_stays() {
    let mut desktop = Desktop::open("us", &[]);
    let before = desktop.picture();
    let is_fault = |event: &Event| matches!(event, Event::ActorStruck { .. });
    let is_restart = |event: &Event| matches!(event, Event::ActorRestarted { .. });
    for (button, restarts) in [("1", 1), ("3", 2)] {
        desktop.x(&["key", "F3"]);
        desktop.pass_frames();
        desktop.x(&[&["mousemove"], &PHYSICS[..]].concat());
        desktop.pass_frames();
        desktop.x(&["click", button]);
        desktop.until("the click's fault", || (desktop.count_events(is_fault) == restarts).then_some(()));
        desktop.x(&["key", "F3"]);
        desktop.until("a restart", || (desktop.count_events(is_restart) == restarts).then_some(()));
        assert!(desktop.picture() == before);
    }
    desktop.close();
    let ended =
        desktop.product.run(&["replay", "visit.log", "--dump", "--type", "ended", "--actor", "physics/*"]).stdout;
    let endings =
        Vec::from_iter(ended.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["ending"].clone()));
    let failed = |reason: &str| json!({ "failed": reason });
    assert_eq!(endings, [failed("injected panic"), failed("injected hang: it missed its deadline"), json!("stopped")]);
}

#[test]
fn a_log_is_played_paused_stepped_and_scrubbed_and_the_camera_can_leave() {
    let product = Desktop::house();
    let steps = json!([{ "move": { "forward": 0.2, "turn": 25, "ticks": 720 } }]);
    product.walk("house.ply", steps, &["--spawn=-2.5,0,-1", "--record", "walk.log"]);
    let mut desktop = Desktop::start(product, "us");
    desktop.launch_with(&["replay", "walk.log", "--view", "--until", "30"], "house");
    let at_30 = desktop.picture();
    let press = |keys: &[&str], what: &str, is_it: &dyn Fn(&Picture) -> bool| {
        desktop.x(keys);
        desktop.until_picture(what, is_it)
    };

    let at_31 = press(&["key", "period"], "the next tick", &|now| scene(now) != scene(&at_30));
    assert!(at_31.psnr(&at_30) > 25.0);
    press(&["key", "comma"], "the tick before", &|now| *now == at_30);
    let at_330 = press(&["key", "Next"], "five seconds later", &|now| now.psnr(&at_30) < 20.0);
    let last = press(&["key", "End"], "the end", &|now| now.psnr(&at_330) < 20.0);
    // The track runs from x = 40 to 1240, so 550 pixels along it is tick 330.
    desktop.point([590.0, 646.0]);
    press(&["click", "1"], "the scrubbed tick", &|now| scene(now) == scene(&at_330));
    desktop.point([640.0, 20.0]);
    desktop.press(&["F4"]);
    desktop.go("s", 1.0);
    desktop.until_picture("another view", |now| now.psnr(&at_330) < 30.0);
    press(&["key", "F4"], "the visitor's view", &|now| *now == at_330);
    press(&["key", "space"], "it play to the end", &|now| *now == last);
    desktop.quit();
}

#[test]
fn a_log_follows_its_visitor_from_space_to_space() {
    let product = Product::with(hall_and_garden());
    product.walk("hall.json", json!([{ "walk": 3 }]), &["--record", "walk.log"]);
    let mut desktop = Desktop::start(product, "us");
    desktop.launch_with(&["replay", "walk.log", "--view"], "garden");
    desktop.x(&["key", "Home"]);
    desktop.find_window("hall - Enfilade");
    desktop.quit();
}
