//! The real window, on an X server of its own, driven by real key presses.
//!
//! Nothing here is timed: each step waits for what it expects, and only gives up after a minute.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use enfilade_render::Picture;
use glam::DVec3;
use serde_json::Value;

use crate::support::house::House;
use crate::support::{Product, Ran, ply, read_picture, vector};

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct Desktop {
    explorer: Running,
    _server: Running,
    display: String,
    window: String,
    product: Product,
}

impl Desktop {
    /// Opens the explorer in the west room of a house, on a keyboard with this layout.
    fn open(layout: &str, flags: &[&str]) -> Self {
        let product = Product::new();
        let house = House { spacing: 0.09, has_ceiling: true, has_sky: false, floaters: 0, ..House::random(0) };
        product.write("house.ply", ply::splats(&house.splats(), DVec3::ZERO));
        let mut server = product.program("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]);
        let mut server = Running(
            server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is missing; use tests/run"),
        );
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        Ran::of(product.program("setxkbmap").env("DISPLAY", &display).arg(layout)).succeeded();

        let mut explorer = product.command(
            &[
                &["house.ply", "--record", "visit.log", "--spawn=-2.5,0,-1", "--set", "graphics.render_scale=0.25"],
                flags,
            ]
            .concat(),
        );
        explorer.env("DISPLAY", &display).env("ENFILADE_LOG", "enfilade=trace,enfilade_actors=off");
        let explorer =
            Running(explorer.stderr(std::fs::File::create(product.path("stderr")).unwrap()).spawn().unwrap());
        let mut desktop = Self { explorer, _server: server, display, window: String::new(), product };
        desktop.window = desktop.find_window("house - Enfilade");
        desktop.x(&["windowfocus", "--sync", &desktop.window]);
        desktop
    }

    fn tool(&self, program: &str, args: &[&str]) -> Ran {
        Ran::of(self.product.program(program).env("DISPLAY", &self.display).args(args))
    }

    fn x(&self, args: &[&str]) {
        self.tool("xdotool", args).succeeded();
    }

    fn find_window(&self, title: &str) -> String {
        self.until(title, || {
            self.tool("xdotool", &["search", "--name", title]).stdout.lines().next().map(str::to_owned)
        })
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&self.product.read("stderr")).into_owned()
    }

    #[track_caller]
    fn until<T>(&self, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(60) {
            match look() {
                Some(found) => return found,
                None => std::thread::sleep(Duration::from_millis(50)),
            }
        }
        panic!(
            "never saw {what}:\n{}",
            Vec::from_iter(self.log().lines().filter(|line| !line.contains("drew"))).join("\n")
        );
    }

    fn frames(&self) -> usize {
        self.log().matches("drew a frame").count()
    }

    /// The screen, once it has stopped changing.
    fn picture(&self) -> Picture {
        let shoot = || {
            let frames = self.frames();
            self.until("more frames", || (self.frames() > frames + 3).then_some(()));
            self.tool("import", &["-window", "root", "-depth", "8", "screen.png"]).succeeded();
            read_picture(self.product.path("screen.png"))
        };
        let mut last = shoot();
        self.until("a still picture", || Some(shoot()).filter(|now| std::mem::replace(&mut last, now.clone()) == *now))
    }

    #[track_caller]
    fn until_picture(&self, what: &str, is_it: impl Fn(&Picture) -> bool) -> Picture {
        self.until(what, || Some(self.picture()).filter(&is_it))
    }

    /// Quits, verifies the recording, and returns the visitor's motion at each tick.
    fn quit(mut self) -> Vec<Value> {
        self.x(&["key", "ctrl+q"]);
        let start = Instant::now();
        while self.explorer.0.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(self.explorer.0.try_wait().unwrap().and_then(|status| status.code()), Some(0), "{}", self.log());
        assert_eq!(self.product.json(&["replay", "visit.log"])["complete"], true);
        let dump = self.product.run(&["replay", "visit.log", "--dump"]).succeeded().stdout;
        let motion = |line| {
            serde_json::from_str::<Value>(line).unwrap().pointer("/turn/inbox/0/message/Moved/0/motion").cloned()
        };
        dump.lines().filter_map(motion).collect()
    }
}

#[test]
fn keys_move_the_visitor_and_change_the_picture_even_on_azerty() {
    let desktop = Desktop::open("fr", &[]);
    let before = desktop.picture();
    assert!(before.pixels.iter().collect::<std::collections::BTreeSet<_>>().len() > 500, "the window shows no scene");
    // On this layout, Z is where W is on others.
    desktop.x(&["keydown", "z"]);
    let at_the_wall = desktop.until_picture("another view", |now| now.psnr(&before) < 25.0);
    desktop.x(&["keyup", "z", "key", "space"]);
    desktop.picture();
    desktop.x(&["mousemove", "640", "300", "click", "1", "sleep", "0.3", "mousemove_relative", "300", "0"]);
    desktop.until_picture("a turn", |now| now.psnr(&at_the_wall) < 25.0);

    let motions = desktop.quit();
    let (first, last) = (&motions[0]["pose"], &motions[motions.len() - 1]["pose"]);
    let ahead = serde_json::from_value::<enfilade_messages::geometry::Pose>(first.clone()).unwrap().forward();
    assert!(vector(&first["position"]).abs_diff_eq(DVec3::new(-2.5, 0.0, -1.0), 0.08));
    assert!((vector(&last["position"]) - vector(&first["position"])).dot(ahead) > 0.5, "from {first} to {last}");
    assert!(motions.iter().any(|motion| vector(&motion["pose"]["position"]).y > 0.3), "the visitor never jumped");
    assert_ne!(first["yaw"], last["yaw"]);
}

#[test]
fn overlays_come_and_go_and_other_cameras_leave_the_visitor_behind() {
    let desktop = Desktop::open("us", &[]);
    let plain = desktop.picture();
    for key in ["h", "u"] {
        desktop.x(&["key", key]);
        desktop.until_picture("a panel", |now| now.psnr(&plain) < 25.0);
        desktop.x(&["key", "Escape"]);
        desktop.until_picture("no panel", |now| *now == plain);
    }
    desktop.x(&["key", "F4", "keydown", "s", "sleep", "0.5", "keyup", "s"]);
    desktop.until_picture("the free camera's view", |now| now.psnr(&plain) < 30.0);
    desktop.x(&["key", "F4"]);
    desktop.until_picture("the visitor's view", |now| *now == plain);
    desktop.x(&["key", "o"]);
    desktop.until_picture("the orbit", |now| now.psnr(&plain) < 20.0);
    desktop.x(&["key", "f"]);
    desktop.picture();

    let motions = desktop.quit();
    assert!(motions.iter().all(|motion| motion["pose"]["position"] == motions[0]["pose"]["position"]));
    assert_eq!(motions[motions.len() - 1]["gait"], "Fly");
}

#[test]
fn a_lost_device_is_replaced_and_a_covered_window_draws_nothing() {
    let desktop = Desktop::open("us", &[]);
    let before = desktop.picture();
    desktop.x(&["key", "F3", "F9", "F3"]);
    desktop.until("the loss", || desktop.log().contains("starting the renderer again").then_some(()));
    desktop.until_picture("the same picture", |now| *now == before);

    let mut cover = desktop.product.program("display");
    let cover = Running(
        cover
            .env("DISPLAY", &desktop.display)
            .args(["-geometry", "+0+0", "-borderwidth", "0", "-size", "1280x720", "xc:black"])
            .spawn()
            .unwrap(),
    );
    desktop.until("it being covered", || desktop.log().contains("is_occluded=true").then_some(()));
    let frames = desktop.frames();
    std::thread::sleep(Duration::from_millis(600));
    assert_eq!(desktop.frames(), frames);
    drop(cover);
    desktop.until_picture("it again", |now| *now == before);
    desktop.x(&["windowfocus", "--sync", &desktop.window]);
    desktop.quit();
}
