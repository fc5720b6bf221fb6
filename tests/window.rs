//! The real window, on an X server of its own, driven by real key presses.

use std::time::Duration;

use enfilade_explorer::state_report::FrameOutcome;
use glam::{DVec3, UVec2};

use crate::support::Running;
use crate::support::desktop::Desktop;
use crate::support::house::House;
use crate::support::{Ran, ply, vector};

#[test]
fn keys_move_the_visitor_and_change_the_picture_even_on_azerty() {
    let mut desktop = Desktop::open("fr", &[]);
    let before = desktop.picture();
    assert!(before.pixels.iter().collect::<std::collections::BTreeSet<_>>().len() > 500, "the window shows no scene");
    // On this layout, Z is where W is on others.
    desktop.x(&["keydown", "z"]);
    let at_the_wall = desktop.until_picture("another view", |now| now.psnr(&before) < 25.0);
    desktop.x(&["keyup", "z", "key", "space"]);
    desktop.picture();
    desktop.click([640.0, 300.0], 1);
    desktop.x(&["mousemove_relative", "300", "0"]);
    desktop.until_picture("a turn", |now| now.psnr(&at_the_wall) < 25.0);

    let motions = desktop.close();
    let first = &motions[0]["pose"];
    let last = &motions[motions.len() - 1]["pose"];
    let ahead = serde_json::from_value::<enfilade_messages::geometry::Pose>(first.clone()).unwrap().forward();
    assert!(vector(&first["position"]).abs_diff_eq(DVec3::new(-2.5, 0.0, -1.0), 0.08));
    assert!((vector(&last["position"]) - vector(&first["position"])).dot(ahead) > 0.5, "from {first} to {last}");
    assert!(motions.iter().any(|motion| vector(&motion["pose"]["position"]).y > 0.3), "the visitor never jumped");
    assert_ne!(first["yaw"], last["yaw"]);
}

#[test]
fn overlays_come_and_go_and_other_cameras_leave_the_visitor_behind() {
    let mut desktop = Desktop::open("us", &[]);
    let plain = desktop.picture();
    for key in ["h", "u"] {
        desktop.x(&["key", key]);
        desktop.until_picture("a panel", |now| now.psnr(&plain) < 25.0);
        desktop.x(&["key", "Escape"]);
        desktop.until_picture("no panel", |now| *now == plain);
    }
    // Neither a captured mouse nor Tab may leave the interface deaf.
    desktop.click([640.0, 360.0], 1);
    desktop.x(&["key", "Tab", "Tab"]);
    desktop.picture();
    desktop.click([1228.0, 680.0], 1);
    desktop.point([640.0, 20.0]);
    desktop.until_picture("the help", |now| now.psnr(&plain) < 25.0);
    desktop.x(&["key", "h"]);
    desktop.until_picture("no help", |now| *now == plain);

    desktop.press(&["F4"]);
    desktop.go("s", 1.0);
    desktop.until_picture("the free camera's view", |now| now.psnr(&plain) < 30.0);
    desktop.x(&["key", "F4"]);
    desktop.until_picture("the visitor's view", |now| *now == plain);
    desktop.x(&["key", "o"]);
    desktop.until_picture("the orbit", |now| now.psnr(&plain) < 20.0);
    desktop.x(&["key", "f"]);
    desktop.picture();

    let motions = desktop.close();
    assert!(motions.iter().all(|motion| motion["pose"]["position"] == motions[0]["pose"]["position"]));
    assert_eq!(motions[motions.len() - 1]["gait"], "Fly");
}

#[test]
fn a_slow_machine_gives_up_detail_while_walking_gets_it_back_at_rest_and_then_draws_nothing() {
    // No machine can keep this rate.
    let mut desktop = Desktop::open("us", &["--set", "graphics.target_fps=1000", "--set", "graphics.render_scale=2"]);
    let full_size = UVec2::new(2560, 1440);
    desktop.picture();
    desktop.x(&["keydown", "Left"]);
    desktop.until("a rough frame", || (desktop.last_drawn().size != full_size).then_some(()));
    desktop.x(&["keyup", "Left"]);
    desktop.until("a fine one", || {
        Some(desktop.last_drawn()).filter(|frame| frame.budget == Some(4_000_000) && frame.size == full_size)
    });
    desktop.until("a rest", || {
        let frames = desktop.frames_drawn();
        for _ in 0..5 {
            desktop.pass_frames();
        }
        (desktop.frames_drawn() == frames).then_some(())
    });
    desktop.close();
}

#[test]
fn a_lost_device_is_replaced_and_a_covered_window_draws_nothing() {
    let mut desktop = Desktop::open("us", &["--backend", "gpu"]);
    let before = desktop.picture();
    desktop.x(&["key", "F3", "F9", "F3"]);
    desktop.until("the loss", || desktop.stderr().contains("starting the renderer again").then_some(()));
    desktop.until_picture("the same picture", |now| *now == before);

    let mut cover = desktop.product.program("display");
    let cover = Running(
        cover
            .env("DISPLAY", &desktop.display)
            .args(["-geometry", "+0+0", "-borderwidth", "0", "-size", "1280x720", "xc:black"])
            .spawn()
            .unwrap(),
    );
    desktop.until("it being covered", || {
        desktop.reports().iter().any(|report| report.frame == FrameOutcome::Occluded).then_some(())
    });
    let frames = desktop.frames_drawn();
    std::thread::sleep(Duration::from_millis(600));
    assert_eq!(desktop.frames_drawn(), frames);
    drop(cover);
    desktop.until_picture("it again", |now| *now == before);
    desktop.x(&["windowfocus", "--sync", &desktop.window]);
    desktop.close();
}

#[test]
fn a_dropped_file_opens_and_a_bad_one_leaves_the_place_as_it_was() {
    let mut desktop = Desktop::open("us", &[]);
    let before = desktop.picture();
    desktop.product.write("cut.ply", ply::header(9));
    desktop.drop_file("cut.ply").unwrap();
    desktop.until_picture("the error", |now| now.psnr(&before) < 25.0);
    desktop.x(&["key", "Escape"]);
    desktop.until_picture("the house again", |now| *now == before);
    // Named on the command line, the same file leaves nothing to stay for.
    Ran::of(desktop.product.command(&["cut.ply"]).env("DISPLAY", &desktop.display)).failed(1, &["E103", "cut.ply"]);

    desktop.product.write("scrap.ply", ply::splats(&House::random(0).splats()[..40], DVec3::ZERO));
    desktop.x(&["windowfocus", "--sync", &desktop.window]);
    desktop.drop_file("scrap.ply").unwrap();
    desktop.find_window("scrap - Enfilade");
    desktop.until("the warning", || desktop.stderr().contains("nowhere to stand").then_some(()));
    assert_eq!(desktop.close().last().unwrap()["gait"], "Fly");
}

#[test]
fn the_panel_turns_the_capture_over_and_saves_it_so() {
    let mut desktop = Desktop::open("us", &[]);
    let click = |x, y| {
        desktop.picture();
        desktop.click([x, y], 1);
    };
    desktop.x(&["key", "u"]);
    // −Y, Apply, and then Save as a space.
    click(1110.0, 78.0);
    click(950.0, 280.0);
    desktop.until_world_changes(1);
    click(1160.0, 280.0);
    let saved = desktop.until("the space file", || std::fs::read(desktop.product.path("house.json")).ok());
    let space: enfilade_messages::definition::SpaceFile = serde_json::from_slice(&saved).unwrap();
    assert_eq!(space.base_layer.transform.rotation, DVec3::new(180.0, 0.0, 0.0));
    desktop.close();
}
