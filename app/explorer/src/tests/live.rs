//! Tests of a whole explorer on a live inline runtime, which runs one tick for each frame.
//!
//! The world is in memory. The visitor spawns at the middle of the `hall`, and faces its only connector, 5 m along +Z.
//! The other layers are the `tower`, and the `vault`, which needs the flag `key`.

use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files};
use enfilade_authoring::draft::Drafts;
use enfilade_core::{InlineRuntime, Options};
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;
use serde_json::{Value, json};

use super::TestPlatform;
use crate::editor::Editor;
use crate::settings::Settings;
use crate::state_report::{FrameOutcome, StateReport};
use crate::view_model::{Placement, Prompt};
use crate::{
    DeviceInput, Documents, EditorNotice, Explorer, Extensions, KeyCode, LaunchOptions, OpenedWorld, Setup,
    SnapshotSource, Storage,
};

const FRAME_SECS: f64 = 1.0 / 60.0;
const MAX_FRAMES: usize = 600;
const ONE_POINT: &str = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 1 2\n";
const PICKER: &str = "Where to?";
const SHUT_DOOR: &str = "This way is shut";

struct House {
    hall_connector: Value,
}

impl Files for House {
    fn open(&self, url: &str) -> Result<Blob> {
        let contents = match url {
            "house.json" => json!({ "layers": [
                { "key": "hall", "map": "hall.json" },
                { "key": "tower", "map": "tower.json" },
                { "key": "vault", "map": "vault.json", "requirements": ["flag:key"] },
            ] }),
            "hall.json" => room(url, json!([self.hall_connector])),
            "tower.json" => room(url, json!([])),
            "vault.json" => room(url, json!([door(-5.0, "hall")])),
            _ if url.ends_with(".ply") => return Ok(Blob::from_vec(url, ONE_POINT.into())),
            _ => return Err(Problem::new(Code::Unreadable, "there is no such file").in_file(url)),
        };
        Ok(Blob::from_vec(url, contents.to_string().into()))
    }
}

fn room(url: &str, connectors: Value) -> Value {
    json!({ "baseLayer": {
        "splat": { "url": url.replace(".json", ".ply") },
        "spawnPoint": { "position": [0, 0, 0] },
        "colliders": [{ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [200, 1, 200] } }],
        "connectors": connectors,
    } })
}

/// A door on the Z axis, which faces the middle of its room.
fn door(z: f64, space: &str) -> Value {
    let yaw = if z > 0.0 { 180.0 } else { 0.0 };
    json!({
        "id": "door",
        "transform": { "position": [0, 1.1, z], "rotation": [0, yaw, 0], "scale": [2, 2.2, 1] },
        "connectorInfo": { "to": [{ "type": "seamless", "spaceId": space, "connectorId": "door" }] },
    })
}

/// A portal to both other layers, which is deep enough to come to a stop in.
fn portal() -> Value {
    let links = ["tower", "vault"].map(|space| json!({ "type": "portal", "spaceId": space }));
    json!({
        "id": "lift",
        "transform": { "position": [0, 1.1, 5], "rotation": [0, 180, 0], "scale": [2, 2.2, 3] },
        "connectorInfo": { "to": links },
    })
}

/// A storage that keeps nothing.
struct NoStorage;

impl Storage for NoStorage {
    fn is_local(&self) -> bool {
        true
    }

    fn advance(&mut self, _: &mut Documents, _: u32, _: &mut Vec<EditorNotice>) -> bool {
        false
    }
}

struct TestShell {
    explorer: Explorer,
    runtime: InlineRuntime,
    platform: Arc<TestPlatform>,
}

impl TestShell {
    /// Opens the world in English, and runs until the visitor stands in the hall.
    fn open(hall_connector: Value) -> Self {
        let library = Library::default().with_files(Arc::new(House { hall_connector }));
        let runtime = InlineRuntime::start(Options::default().with_library(library.clone())).unwrap();
        let platform = Arc::new(TestPlatform::default());
        let mut settings = Settings::default();
        settings.interface.language = "en".to_owned();
        let mut explorer = Explorer::new(Setup {
            platform: platform.clone(),
            edit_backend: None,
            snapshot_source: SnapshotSource::live(runtime.link(), None),
            library,
            extensions: Extensions::default(),
            settings,
            recent_worlds: Vec::new(),
            target: Target::new("house.json"),
            launch: LaunchOptions::default(),
        });
        explorer.on_device_opened(false);
        let mut shell = Self { explorer, runtime, platform };
        shell.run_until("the hall", |shell| shell.explorer.is_in_world());
        shell.run(30);
        shell
    }

    fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.platform.pass(Duration::from_secs_f64(FRAME_SECS));
            self.platform.run_tasks();
            self.runtime.step().unwrap();
            self.explorer.advance(FRAME_SECS, DeviceInput::default());
        }
    }

    #[track_caller]
    fn run_until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..MAX_FRAMES {
            self.run(1);
            if is_done(self) {
                return;
            }
        }
        panic!("never saw {what}; the prompts are {:?}", self.explorer.prompt_stack().prompts);
    }

    fn press(&mut self, key: KeyCode) {
        self.explorer.on_key(key, true, false);
        self.explorer.on_key(key, false, false);
    }

    /// Holds W until there is a prompt with this title, and then lets the visitor come to a stop.
    #[track_caller]
    fn walk_until_prompt(&mut self, title: &str) -> Prompt {
        assert_eq!(self.prompt(title), None);
        self.explorer.on_key(KeyCode::KeyW, true, false);
        self.run_until(title, |shell| shell.prompt(title).is_some());
        self.explorer.on_key(KeyCode::KeyW, false, false);
        self.run(30);
        self.prompt(title).expect("the prompt stays while the visitor does")
    }

    fn prompt(&self, title: &str) -> Option<Prompt> {
        self.explorer.prompt_stack().prompts.into_iter().find(|prompt| prompt.title == title)
    }

    fn position(&self) -> DVec3 {
        self.explorer.visitor().unwrap().current.pose.position
    }

    fn is_in(&self, space: &str) -> bool {
        self.explorer.visitor().is_some_and(|visitor| &*visitor.space.id.0 == space)
    }
}

#[test]
fn the_visitor_walks_ahead_for_as_long_as_w_is_held() {
    let mut shell = TestShell::open(portal());
    let start = shell.position();
    shell.explorer.on_key(KeyCode::KeyW, true, false);
    shell.run(60);
    shell.explorer.on_key(KeyCode::KeyW, false, false);
    shell.run(60);
    let end = shell.position();
    let one_second_ahead = start + DVec3::Z * shell.explorer.settings().visitor.speed;
    assert!(end.abs_diff_eq(one_second_ahead, 0.2), "from {start} to {end}");

    shell.run(60);
    assert!(shell.position().abs_diff_eq(end, 1e-3));
}

#[test]
fn a_portal_shows_its_picker_and_a_digit_takes_only_an_open_way() {
    let mut shell = TestShell::open(portal());
    let picker = shell.walk_until_prompt(PICKER);
    let [tower, vault] = &picker.choices[..] else { panic!("{picker:?}") };
    assert!(tower.label == "tower" && tower.ui_action.is_some(), "{tower:?}");
    assert!(vault.label == "vault" && vault.ui_action.is_none() && vault.note.is_some(), "{vault:?}");

    shell.press(KeyCode::Digit(2));
    shell.run(30);
    assert!(shell.is_in("hall"));
    shell.press(KeyCode::Digit(1));
    shell.run_until("the tower", |shell| shell.is_in("tower"));
    assert_eq!(shell.explorer.title(), "tower - Enfilade");
    assert_eq!(shell.prompt(PICKER), None);
}

#[test]
fn a_shut_door_says_what_it_needs_until_it_opens() {
    let mut shell = TestShell::open(door(5.0, "vault"));
    let prompt = shell.walk_until_prompt(SHUT_DOOR);
    assert_eq!(prompt.detail.as_deref(), Some("It needs “key”"));
    assert!(matches!(prompt.place, Placement::At(point) if (point.z - 5.0).abs() < 0.6), "{prompt:?}");

    shell.runtime.link().send(Command::SetFlag("key".into(), true));
    shell.run_until("the door open", |shell| shell.prompt(SHUT_DOOR).is_none());
    shell.explorer.on_key(KeyCode::KeyW, true, false);
    shell.run_until("the vault", |shell| shell.is_in("vault"));
}

#[test]
fn an_event_is_in_one_state_report_and_only_once_reports_have_started() {
    let mut shell = TestShell::open(portal());
    assert_eq!(shell.explorer.take_state_report(FrameOutcome::Spared).events, []);

    shell.explorer.start_state_reports();
    shell.walk_until_prompt(PICKER);
    let line = serde_json::to_string(&shell.explorer.take_state_report(FrameOutcome::Spared)).unwrap();
    let report: StateReport = serde_json::from_str(&line).unwrap();
    assert_eq!(report.events.iter().filter(|event| matches!(event, Event::ConnectorEnter { .. })).count(), 1);
    assert_eq!(shell.explorer.take_state_report(FrameOutcome::Spared).events, []);
}

#[test]
fn a_change_that_panics_in_the_background_is_refused_and_the_editor_goes_on() {
    let shell = TestShell::open(portal());
    let house = Library::default().with_files(Arc::new(House { hall_connector: portal() }));
    let (drafts, library) = Drafts::over(&house);
    let world = json!({ "layers": [{ "key": "tower", "map": "tower.json" }] }).to_string();
    let documents = Documents::new(library, drafts, "house.json", &world, true).unwrap();
    let opened = OpenedWorld { documents, storage: Box::new(NoStorage) };
    let platform = Arc::new(TestPlatform::default());
    let mut editor = Editor::new(platform.clone(), opened, Target::new("house.json"), Settings::default().visitor);

    editor.transact_in_background(|_| panic!("this change is broken"));
    assert!(std::thread::spawn(platform.take_tasks().remove(0)).join().is_err());
    editor.advance(shell.explorer.snapshot().realm.as_ref().unwrap());
    assert!(matches!(&editor.notices[..], [EditorNotice::Problem("edit-refused", it)] if it.code == Code::Crashed));
    assert!(!editor.is_busy());
}

#[test]
fn a_map_whose_drawing_is_lost_says_so_and_is_not_drawn_again() {
    let mut shell = TestShell::open(portal());
    shell.press(KeyCode::KeyM);
    shell.run(1);
    drop(shell.platform.take_tasks());
    shell.run(1);
    let details = Vec::from_iter(shell.explorer.prompt_stack().prompts.into_iter().filter_map(|prompt| prompt.detail));
    assert!(details.iter().any(|detail| detail.contains("panicked")), "{details:?}");
    assert_eq!(shell.platform.run_tasks(), 0);
}
