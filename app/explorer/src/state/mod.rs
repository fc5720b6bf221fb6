//! `Explorer`, the state behind the window. It turns input into commands, and the latest snapshot into a frame.
//!
//! `Explorer` owns one part for each subject. What concerns a single part is that part's method, and each submodule
//! here has the methods for one job that involves several. No other module can reach the parts through the explorer.

mod devices;
mod editing;
mod events;
mod interface;
mod objects;
mod page_input;
mod page_view;
mod questions;
mod reporting;
mod scene;
mod steering;
mod ui_actions;
mod window_input;

use std::sync::Arc;
use std::time::Duration;

use enfilade_assets::Library;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::hyper::Slice4;
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::{Problem, Result};
use reporting::Reporting;

use crate::audio_scene::{AudioScene, Listener};
use crate::camera::CameraState;
use crate::editor::Editor;
use crate::history::History;
use crate::input::{Action, DeviceInput, Input};
use crate::locale::Locale;
use crate::movement::Movement;
use crate::page::ActionTable;
use crate::panels::Panels;
use crate::panels::question::Question;
use crate::settings::Settings;
use crate::social::Social;
use crate::state_report::{FrameOutcome, StateReport};
use crate::ui::PointerState;
use crate::world::WorldView;
use crate::{
    AvatarLoader, EditBackend, Extensions, HAS_TOOLS, ME, ObjectProblems, Platform, RecentWorld, SnapshotSource,
};

/// The explorer's whole state. A shell calls `advance`, `frame`, `upload_and_report` and `show` for each picture, and
/// an `on_` method for each event.
pub struct Explorer {
    world: WorldView,
    camera: CameraState,
    input: Input,
    movement: Movement,
    panels: Panels,
    social: Social,
    /// The editor. Once opened, it stays for as long as the world does.
    editor: Option<Editor>,
    pointer: PointerState,
    /// The actions that a web page has been offered.
    page_actions: ActionTable,
    reporting: Reporting,
    avatar_loader: AvatarLoader,
    object_problems: ObjectProblems,
    history: History,
    settings: Settings,
    /// The settings as last saved or loaded.
    saved_settings: Settings,
    /// The platform's time at the start of this frame.
    now: Duration,
    /// What has happened since the last state report. It is `None` unless the shell has asked for reports.
    next_report: Option<StateReport>,

    // The rest is what the shell has provided.
    snapshot_source: SnapshotSource,
    extensions: Extensions,
    platform: Arc<dyn Platform>,
    edit_backend: Option<Box<dyn EditBackend>>,
    library: Library,
    launch: LaunchOptions,
}

/// What an [`Explorer`] is made from.
pub struct Setup {
    /// The shell's services.
    pub platform: Arc<dyn Platform>,
    /// The means to change the world, if the shell has any.
    pub edit_backend: Option<Box<dyn EditBackend>>,
    /// The runtime or the log to show.
    pub snapshot_source: SnapshotSource,
    /// The library that the runtime reads through.
    pub library: Library,
    /// What the host has added or replaced.
    pub extensions: Extensions,
    /// The settings to start with.
    pub settings: Settings,
    /// The worlds that have been opened before, latest first.
    pub recent_worlds: Vec<RecentWorld>,
    /// The first world to open.
    pub target: Target,
    /// How to show that world.
    pub launch: LaunchOptions,
}

/// What the user asked for at launch.
#[derive(Clone, Default)]
pub struct LaunchOptions {
    /// Whether each world is first seen from outside.
    pub prefers_orbit: bool,
    /// Whether the editor opens as soon as the world does.
    pub wants_editor: bool,
    /// Whether the debug overlay is shown.
    pub shows_debug: bool,
    /// Whether the first target is a local file that was just typed, whose faults belong on the terminal.
    pub is_typed: bool,
    /// The name of one of the world's avatars, or else a file.
    pub avatar: Option<String>,
    /// Whether the camera keeps facing as it is during a walk to a point.
    pub prefers_reduced_motion: bool,
}

impl Explorer {
    /// Makes an explorer. It asks for its first world in `on_device_opened`.
    pub fn new(setup: Setup) -> Self {
        let Setup { platform, snapshot_source, library, extensions, settings, launch, .. } = setup;
        let now = platform.now();
        snapshot_source.send(Command::Join(ME));
        let locale = Locale::new(&settings.interface.language, platform.languages(), &extensions.messages);
        Self {
            world: WorldView::new(setup.target, locale, snapshot_source.origin()),
            camera: CameraState::default(),
            input: Input::default(),
            movement: Movement::default(),
            panels: Panels::new(launch.shows_debug, now),
            social: Social::default(),
            editor: None,
            pointer: PointerState::default(),
            page_actions: ActionTable::default(),
            reporting: Reporting::default(),
            avatar_loader: AvatarLoader::in_background(&library, platform.clone()),
            object_problems: ObjectProblems::default(),
            history: History { worlds: setup.recent_worlds },
            saved_settings: settings.clone(),
            settings,
            now,
            next_report: None,
            snapshot_source,
            extensions,
            platform,
            edit_backend: setup.edit_backend,
            library,
            launch,
        }
    }

    /// Fails if there is nothing left to show: the runtime has collapsed, or the file just typed is beyond retrying.
    pub fn health(&self) -> Result<()> {
        let is_hopeless =
            |problem: &&Problem| self.launch.is_typed && self.camera.seen.is_none() && !problem.code.may_pass();
        match self.snapshot_source.failure().or(self.world.failure().filter(is_hopeless)) {
            Some(problem) => Err(problem.clone()),
            None => Ok(()),
        }
    }

    /// Why the world that was last asked for did not open, until that has been dismissed.
    pub fn failure(&self) -> Option<&Problem> {
        self.world.failure()
    }

    /// The window's title.
    pub fn title(&self) -> String {
        let here = self.world.visitor().map(|visitor| format!("{} - ", self.world.name_of(&visitor.space.id)));
        here.unwrap_or_default() + &self.world.locale.get("product")
    }

    /// The settings, as the menu has left them.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The snapshot that is shown.
    pub fn snapshot(&self) -> &Snapshot {
        &self.world.snapshot
    }

    /// What the visitor hears. The `events` are those since the last call.
    pub fn audio_scene(&self, events: &[Event]) -> AudioScene {
        let (position, gaze) = self.viewpoint();
        let listener = Listener { position, gaze, slice4: self.slice4() };
        AudioScene::of(self.snapshot(), ME, listener, events.iter(), &self.avatar_loader)
    }

    /// The platform's time at the start of this frame.
    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// Whether the world or the log is paused.
    pub fn is_paused(&self) -> bool {
        self.snapshot_source.is_paused()
    }

    /// Records how long a frame's `work` took, and the time since the frame before, for the debug overlay.
    pub fn note_frame(&mut self, work: Duration, interval_secs: f64) {
        self.panels.note_frame(work, interval_secs);
    }

    /// Makes the explorer keep what happens from now on, until `take_state_report` takes it.
    pub fn start_state_reports(&mut self) {
        self.next_report = Some(StateReport::default());
    }

    /// Reports the state after a `frame`. The lists of what has happened are empty unless reports have been started.
    pub fn take_state_report(&mut self, frame: FrameOutcome) -> StateReport {
        let happened = self.next_report.as_mut().map(std::mem::take).unwrap_or_default();
        let candidate = self.editor.as_ref().and_then(|editor| editor.candidate.as_ref());
        StateReport {
            frame,
            rendered_thumbnails: self.panels.question.as_ref().map(Question::rendered_thumbnails).unwrap_or_default(),
            offered_fit: candidate.map(|candidate| candidate.other.clone()),
            ..happened
        }
    }

    /// The visitor whose view is shown, once they are in a space.
    pub fn visitor(&self) -> Option<&VisitorView> {
        self.world.visitor()
    }

    /// Whether the visitor is in a space that has loaded.
    pub fn is_in_world(&self) -> bool {
        self.world.place().is_some()
    }

    /// The slice of a 4D space that passes through the visitor.
    pub fn slice4(&self) -> Slice4 {
        self.camera.slice4(&self.world)
    }

    /// The camera's mode, as the action that selects it.
    fn mode(&self) -> Action {
        self.camera.mode(&self.world)
    }

    /// Whether something is open that is meant to be clicked.
    fn needs_pointer(&self) -> bool {
        self.panels.needs_pointer(&self.world) || self.is_editing()
    }

    /// Takes in the latest snapshot, and sends what the held keys ask for. `secs` is the time since the last call.
    /// Returns the events since then, for the shell to log and to play sounds for.
    pub fn advance(&mut self, secs: f64, device_input: DeviceInput) -> Vec<Event> {
        self.now = self.platform.now();
        let (events, snapshot) = self.snapshot_source.advance(secs);
        self.world.snapshot = snapshot;
        self.camera.rig.advance(secs, self.world.snapshot.tick);
        self.camera.effects.advance(secs);
        if self.world.is_watching_log() {
            self.camera.watch_visitor(&mut self.world)
        } else {
            self.follow_visitor()
        }
        if HAS_TOOLS {
            self.advance_editor(secs);
        }
        if self.offers(Action::Map)
            && let (Some(realm), Some(visitor)) = (&self.world.snapshot.realm, self.world.visitor())
            && let Err(problem) = self.panels.minimap.follow(&*self.platform, realm, visitor, self.settings.visitor)
        {
            self.panels.notices.push(self.world.problem_prompt(&problem));
        }
        self.social.session = self.snapshot_source.remote().map(|remote| remote.status());
        self.social.advance(&self.world, &events, self.now);
        if let Some(answer) = self.social.console.advance(&*self.platform)
            && let Some(report) = &mut self.next_report
        {
            report.console_answers.push(answer);
        }
        self.read_events(&events);
        self.read_devices(device_input, secs);
        if self.panels.menu.is_some() {
            self.input.keys.release_all();
        }

        self.steer(secs.min(0.25));
        self.panels.notices.expire(self.platform.now());
        events
    }

    /// Whether anything is moving that needs frames as fast as they come.
    pub fn needs_fast_frames(&self) -> bool {
        let is_moving = self.world.visitor().is_some_and(|visitor| visitor.previous != visitor.current);
        (is_moving && !self.snapshot_source.is_paused())
            || self.movement.is_moving()
            || matches!(&self.snapshot_source, SnapshotSource::Recorded(player) if player.is_playing || player.is_seeking())
            || self.input.needs_fast_frames()
            || (self.world.is_in_cinematic() && !self.snapshot_source.is_paused())
            || self.camera.effects.is_playing()
            || !self.social.pins.is_empty()
            || self.world.snapshot.company.figures.iter().any(|figure| figure.speed > 0.0)
            || self.world.snapshot.spaces.iter().any(|space| !space.ready)
    }
}
