//! An X server with the explorer on it.
//!
//! Nothing here is timed: each step waits for what it expects, and only gives up after a minute. What the explorer
//! has done is read from its state reports, of which it writes one for each frame.

use std::cell::RefCell;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::rc::Rc;
use std::time::{Duration, Instant};

use enfilade_explorer::state_report::{DrawnFrame, FrameOutcome, StateReport};
use enfilade_messages::event::Event;
use enfilade_messages::geometry::yaw_of;
use enfilade_render::{Camera, Picture};
use glam::{DVec3, UVec2};
use serde_json::Value;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, PropMode, SELECTION_NOTIFY_EVENT, SelectionNotifyEvent,
    SelectionRequestEvent, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;

use super::house::House;
use super::{Product, Ran, Running, ply, read_picture};

pub struct Desktop {
    explorer: Option<Running>,
    _server: Running,
    /// The reader for the latest launch.
    report_reader: Option<RefCell<ReportReader>>,
    pub display: String,
    pub window: String,
    pub product: Product,
}

/// Follows the file of state reports as it grows, and parses each line once.
struct ReportReader {
    file: BufReader<File>,
    /// The start of a line that the explorer is still writing.
    line: Vec<u8>,
    reports: Rc<Vec<StateReport>>,
}

impl ReportReader {
    fn new(file: File) -> Self {
        Self { file: BufReader::new(file), line: Vec::new(), reports: Rc::default() }
    }

    fn read(&mut self) -> Rc<Vec<StateReport>> {
        while self.file.read_until(b'\n', &mut self.line).unwrap() > 0 && self.line.ends_with(b"\n") {
            let report = serde_json::from_slice(&self.line)
                .unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(&self.line)));
            Rc::make_mut(&mut self.reports).push(report);
            self.line.clear();
        }
        self.reports.clone()
    }
}

impl Desktop {
    /// A folder with a light `house.ply`.
    pub fn house() -> Product {
        let product = Product::new();
        let house = House { spacing: 0.09, has_ceiling: true, has_sky: false, floaters: 0, ..House::random(0) };
        product.write("house.ply", ply::splats(&house.splats(), DVec3::ZERO));
        product
    }

    /// Opens the explorer in the west room of that house, on a keyboard with this layout. Its frame is given, so that
    /// no question is asked.
    pub fn open(layout: &str, flags: &[&str]) -> Self {
        Self::show(
            Self::house(),
            layout,
            &[&["house.ply", "--up=y", "--scale=1", "--spawn=-2.5,0,-1"], flags].concat(),
            "house",
        )
    }

    /// Starts a server, and [launches](Self::launch) the explorer on it.
    pub fn show(product: Product, layout: &str, args: &[&str], space: &str) -> Self {
        let mut desktop = Self::start(product, layout);
        desktop.launch(args, space);
        desktop
    }

    /// Starts a server with nothing on it.
    pub fn start(product: Product, layout: &str) -> Self {
        let mut server = product.program("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]);
        let mut server = Running(
            server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is missing; use tests/run"),
        );
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        Ran::of(product.program("setxkbmap").env("DISPLAY", &display).arg(layout)).succeeded();

        Self { explorer: None, _server: server, report_reader: None, display, window: String::new(), product }
    }

    /// Starts the explorer, recording, and waits until it is in the space of this name.
    pub fn launch(&mut self, args: &[&str], space: &str) {
        self.launch_with(&[&["--record", "visit.log"], args].concat(), space);
    }

    /// The same for any command that opens the window.
    pub fn launch_with(&mut self, args: &[&str], space: &str) {
        let mut explorer = self.product.command(&[args, &["--lang", "en"]].concat());
        explorer.env("ENFILADE_GRAPHICS__RENDER_SCALE", "0.25").env("ENFILADE_GRAPHICS__REVEAL", "false");
        explorer.env("DISPLAY", &self.display);
        // The debug lines are only shown when a test fails.
        explorer.env("ENFILADE_LOG", "enfilade=debug,enfilade_actors=off,enfilade_core=off");
        let reports = self.product.path("reports.jsonl");
        File::create(&reports).unwrap();
        self.report_reader = Some(RefCell::new(ReportReader::new(File::open(&reports).unwrap())));
        explorer.env("ENFILADE_STATE_REPORTS", reports);
        // What a link opens, in place of the user's browser.
        self.product.write("browser.sh", "echo \"$1\" >> browsed");
        explorer.env("BROWSER", "sh browser.sh").stdout(File::create(self.product.path("stdout")).unwrap());
        explorer.stderr(File::create(self.product.path("stderr")).unwrap());
        self.explorer = Some(Running(explorer.spawn().unwrap()));
        self.window = self.find_window(&format!("{space} - Enfilade"));
        self.x(&["windowfocus", "--sync", &self.window]);
    }

    fn tool(&self, program: &str, args: &[&str]) -> Ran {
        Ran::of(self.product.program(program).env("DISPLAY", &self.display).args(args))
    }

    pub fn x(&self, args: &[&str]) {
        self.tool("xdotool", args).succeeded();
    }

    pub fn find_window(&self, title: &str) -> String {
        self.until(title, || {
            self.tool("xdotool", &["search", "--name", title]).stdout.lines().next().map(str::to_owned)
        })
    }

    /// What the explorer has printed on standard error since its launch.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.product.read("stderr")).into_owned()
    }

    #[track_caller]
    pub fn until<T>(&self, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(60) {
            match look() {
                Some(found) => return found,
                None => std::thread::sleep(Duration::from_millis(50)),
            }
        }
        let reports = self.reports();
        let notices = Vec::from_iter(reports.iter().flat_map(|report| &report.editor_notices));
        panic!(
            "never saw {what}:\n{}\neditor's notices: {notices:#?}\nlast report: {:?}",
            self.stderr(),
            reports.last()
        );
    }

    /// Every state report since the launch, oldest first.
    pub fn reports(&self) -> Rc<Vec<StateReport>> {
        self.report_reader.as_ref().expect("the explorer has not been launched").borrow_mut().read()
    }

    /// Every event since the launch, oldest first.
    pub fn events(&self) -> Vec<Event> {
        self.reports().iter().flat_map(|report| report.events.clone()).collect()
    }

    pub fn count_events(&self, is_counted: impl Fn(&Event) -> bool) -> usize {
        self.events().into_iter().filter(is_counted).count()
    }

    /// Waits until there have been at least `count` such events since the launch.
    #[track_caller]
    pub fn until_events(&self, what: &str, count: usize, is_counted: impl Fn(&Event) -> bool) {
        self.until(what, || (self.count_events(&is_counted) >= count).then_some(()));
    }

    /// Waits until the first world has been replaced at least so many `times`.
    #[track_caller]
    pub fn until_world_changes(&self, times: usize) {
        self.until_events("the world opened anew", times, |event| matches!(event, Event::WorldChanged { .. }));
    }

    pub fn frames_drawn(&self) -> usize {
        self.reports().iter().filter(|report| matches!(report.frame, FrameOutcome::Drawn(_))).count()
    }

    /// How many frames have been drawn or found to be needless.
    pub fn frames_passed(&self) -> usize {
        let has_passed = |report: &&StateReport| matches!(report.frame, FrameOutcome::Drawn(_) | FrameOutcome::Spared);
        self.reports().iter().filter(has_passed).count()
    }

    /// Waits for a few frames, whether they are drawn or found to be needless.
    pub fn pass_frames(&self) {
        let frames = self.frames_passed();
        self.until("more frames", || (self.frames_passed() > frames + 3).then_some(()));
    }

    /// Where the camera was in the last frame that was drawn.
    pub fn eye(&self) -> DVec3 {
        self.last_drawn().eye
    }

    pub fn last_drawn(&self) -> DrawnFrame {
        let drawn = |report: &StateReport| match report.frame {
            FrameOutcome::Drawn(frame) => Some(frame),
            _ => None,
        };
        self.reports().iter().rev().find_map(drawn).expect("no frame has been drawn")
    }

    /// Where a point of the space is on the screen.
    pub fn on_screen(&self, point: DVec3) -> [f32; 2] {
        self.pass_frames();
        let DrawnFrame { eye, gaze, .. } = self.last_drawn();
        let camera = Camera::looking(eye, gaze, DVec3::Y, 65.0, UVec2::new(1280, 720));
        camera.project(camera.scene_from_camera.inverse().transform_point3(point).as_vec3()).into()
    }

    pub fn point(&self, [x, y]: [f32; 2]) {
        self.x(&["mousemove", &x.round().to_string(), &y.round().to_string()]);
        self.pass_frames();
    }

    pub fn click(&self, at: [f32; 2], button: u8) {
        self.point(at);
        self.x(&["click", &button.to_string()]);
        self.pass_frames();
    }

    pub fn click_at(&self, point: DVec3, button: u8) {
        self.click(self.on_screen(point), button);
    }

    pub fn drag(&self, from: [f32; 2], to: [f32; 2]) {
        self.point(from);
        self.x(&["mousedown", "1"]);
        // egui looks for what is pressed where the pointer is at the end of the frame.
        self.pass_frames();
        self.point(to);
        self.x(&["mouseup", "1"]);
        self.pass_frames();
    }

    /// Presses keys, each in a frame of its own.
    pub fn press(&self, keys: &[&str]) {
        for key in keys {
            self.x(&["key", key]);
            self.pass_frames();
        }
    }

    /// Holds a key until the camera has gone so far.
    pub fn go(&self, key: &str, metres: f64) {
        let start = self.eye();
        self.x(&["keydown", key]);
        self.until("the camera move", || (self.eye().distance(start) > metres).then_some(()));
        self.x(&["keyup", key]);
    }

    /// Drags the view round to a level direction. The ruler is out meanwhile, so that the mouse is not captured.
    pub fn turn_to(&self, direction: DVec3) {
        self.press(&["k"]);
        let degrees = yaw_of(self.last_drawn().gaze) - yaw_of(direction);
        let pixels = ((degrees + 540.0) % 360.0 - 180.0) as f32 * 720.0 / 160.0;
        self.drag([640.0 - pixels / 2.0, 300.0], [640.0 + pixels / 2.0, 300.0]);
        self.press(&["k"]);
    }

    /// Ends the explorer as a crash would.
    pub fn kill(&mut self) {
        self.explorer = None;
    }

    /// The screen, as it is now.
    pub fn glimpse(&self) -> Picture {
        self.tool("import", &["-window", "root", "-depth", "8", "screen.png"]).succeeded();
        read_picture(self.product.path("screen.png"))
    }

    /// The screen, once it has stopped changing.
    pub fn picture(&self) -> Picture {
        let shoot = || {
            self.pass_frames();
            self.glimpse()
        };
        let mut last = shoot();
        self.until("a still picture", || Some(shoot()).filter(|now| std::mem::replace(&mut last, now.clone()) == *now))
    }

    #[track_caller]
    pub fn until_picture(&self, what: &str, is_it: impl Fn(&Picture) -> bool) -> Picture {
        self.until(what, || Some(self.picture()).filter(&is_it))
    }

    /// Drops a file on the window, as a file manager does, by the XDND protocol.
    pub fn drop_file(&self, name: &str) -> Result<(), Box<dyn std::error::Error>> {
        let (x, screen) = x11rb::connect(Some(&self.display))?;
        let source = x.generate_id()?;
        let target = self.window.parse()?;
        let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let tell = |kind, [a, b, c, d]: [u32; 4]| {
            x.send_event(
                false,
                target,
                EventMask::NO_EVENT,
                ClientMessageEvent::new(32, target, atom(kind), [source, a, b, c, d]),
            )
        };
        x.create_window(
            0,
            source,
            x.setup().roots[screen].root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_ONLY,
            0,
            &Default::default(),
        )?;
        x.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME)?;
        tell("XdndEnter", [5 << 24, atom("text/uri-list"), 0, 0])?;
        tell("XdndPosition", [0, 0, 0, atom("XdndActionCopy")])?.check()?;
        let SelectionRequestEvent { time, requestor, selection, target: kind, property, .. } =
            self.until("a request for the file", || match x.poll_for_event().unwrap()? {
                x11rb::protocol::Event::SelectionRequest(request) => Some(request),
                _ => None,
            });
        x.change_property8(
            PropMode::REPLACE,
            requestor,
            property,
            kind,
            format!("file://{}\r\n", self.product.path(name).display()).as_bytes(),
        )?;
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target: kind,
            property,
        };
        x.send_event(false, requestor, EventMask::NO_EVENT, answer)?;
        Ok(tell("XdndDrop", [0; 4])?.check()?)
    }

    pub fn quit(&mut self) {
        self.x(&["key", "ctrl+q"]);
        let mut explorer = self.explorer.take().unwrap();
        let start = Instant::now();
        while explorer.0.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(explorer.0.try_wait().unwrap().and_then(|status| status.code()), Some(0), "{}", self.stderr());
    }

    /// Quits, verifies the recording, and returns the visitor's motion at each tick.
    pub fn close(&mut self) -> Vec<Value> {
        self.quit();
        assert_eq!(self.product.json(&["replay", "visit.log"])["complete"], true);
        let dump = self.product.run(&["replay", "visit.log", "--dump", "--message", "Moved"]).succeeded().stdout;
        let motion =
            |line| serde_json::from_str::<Value>(line).unwrap().pointer("/inbox/0/message/Moved/0/motion").cloned();
        dump.lines().filter_map(motion).collect()
    }
}
