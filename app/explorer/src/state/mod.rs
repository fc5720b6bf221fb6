//! `Explorer`, the state behind the window. It turns input into commands, and the latest snapshot into a frame.
//!
//! The window calls `advance` and then `frame` for each picture, and an `on_` method for each event. Each submodule adds the
//! methods of one subject.

mod auto_walk;
mod devices;
mod editing;
mod events;
mod hyper;
mod objects;
mod playback;
mod questions;
mod scene;
mod social;
mod ui_actions;
mod window_input;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use auto_walk::AutoWalk;
pub use devices::DeviceInput;
use devices::Devices;
use enfilade_assets::Library;
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::{Opening, Snapshot, VisitorView};
use enfilade_messages::visitor::{Gait, Intent};
use enfilade_messages::{Problem, Result};
use glam::{DVec2, DVec4};
use scene::Effects;
use social::Social;
pub(crate) use social::{PIN_LIFETIME, Pin};
pub(crate) use ui_actions::UiAction;

use super::controls::{Action, HeldKeys, MouseButton};
use super::editor::Editor;
use super::history::History;
use super::locale::Locale;
use super::minimap::{Minimap, MinimapSize};
use super::prompt::Prompt;
use super::rig::{Mount, Rig};
use super::snapshot_source::SnapshotSource;
use super::ui::Panels;
use crate::settings::Settings;
use crate::{AvatarLoader, EditBackend, Extensions, ME, ObjectProblems, Platform, RecentWorld};

const KEY_TURN_DEGREES_PER_SEC: f64 = 110.0;
/// How long it takes to reach most of a new speed.
const EASING_SECS: f64 = 0.06;

/// The explorer's whole state. A shell calls `advance`, `frame`, `upload_and_report` and `show` for each picture.
pub struct Explorer {
    platform: Arc<dyn Platform>,
    pub(crate) edit_backend: Option<Box<dyn EditBackend>>,
    library: Library,
    /// The platform's time at the start of this frame.
    pub(crate) now: Duration,
    /// The mouse button that went down on the scene and is still held.
    dragging: Option<MouseButton>,
    pub(crate) snapshot_source: SnapshotSource,
    /// The visitor whose view is shown. It differs from `ME` only in a log.
    pub(crate) me: VisitorId,
    pub(crate) settings: Settings,
    /// The messages. They are shared so that the interface can read them while it changes the explorer.
    pub(crate) locale: Rc<Locale>,
    pub(crate) history: History,
    pub(crate) snapshot: Arc<Snapshot>,
    pub(crate) rig: Rig,
    pub(crate) keys: HeldKeys,
    pub(crate) panels: Panels,
    pub(crate) effects: Effects,
    pub(crate) social: Social,
    pub(crate) devices: Devices,
    pub(crate) extensions: Extensions,
    pub(crate) auto_walk: Option<AutoWalk>,
    pub(crate) minimap: Minimap,
    /// The editor. Once opened, it stays for as long as the world does.
    pub(crate) editor: Option<Editor>,
    avatar_loader: AvatarLoader,
    object_problems: ObjectProblems,
    /// Notices that wait for a world to open, such as problems with its objects.
    deferred_notices: Vec<Prompt>,
    /// The settings as last saved or loaded.
    saved_settings: Settings,
    /// The world that was last asked for, which a retry asks for again.
    target: Target,
    /// The number of the open request whose failure the user has dismissed.
    dismissed: Option<u32>,
    launch: LaunchOptions,
    /// How many splats the device is good for. The first world is not asked for until there is a device.
    device_splats: Option<u64>,
    /// The last report that was sent to the runtime.
    reported: FrameReport,
    /// The visitor as of the last frame, for detecting turns, arrivals and changes of space.
    seen: Option<VisitorView>,
    /// The eased velocity in metres a second: right, up, forward and ana.
    velocity: DVec4,
    /// The last intent that was sent. It is `None` when the ledger may have changed it, which forces another.
    sent: Option<Intent>,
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
}

impl Explorer {
    /// Makes an explorer. It asks for its first world in `on_device_opened`.
    pub fn new(setup: Setup) -> Self {
        let Setup {
            platform,
            edit_backend,
            snapshot_source,
            library,
            extensions,
            settings,
            recent_worlds,
            target,
            launch,
        } = setup;
        let now = platform.now();
        snapshot_source.send(Command::Join(ME));
        Self {
            snapshot: Arc::default(),
            devices: Devices::new(),
            auto_walk: None,
            minimap: Minimap::default(),
            editor: None,
            avatar_loader: AvatarLoader::in_background(&library, platform.clone()),
            object_problems: ObjectProblems::default(),
            deferred_notices: Vec::new(),
            snapshot_source,
            me: ME,
            locale: Rc::new(Locale::new(&settings.interface.language, platform.languages(), &extensions.messages)),
            saved_settings: settings.clone(),
            settings,
            history: History { worlds: recent_worlds },
            rig: Rig::default(),
            keys: HeldKeys::default(),
            panels: Panels::new(launch.shows_debug, now),
            effects: Effects::default(),
            social: Social::default(),
            target,
            dismissed: None,
            launch,
            device_splats: None,
            reported: FrameReport::default(),
            seen: None,
            velocity: DVec4::ZERO,
            sent: None,
            dragging: None,
            now,
            extensions,
            library,
            edit_backend,
            platform,
        }
    }

    /// Fails if there is nothing left to show: the runtime has collapsed, or the file just typed is beyond retrying.
    pub fn health(&self) -> Result<()> {
        let is_hopeless = |problem: &&Problem| self.launch.is_typed && self.seen.is_none() && !problem.code.may_pass();
        match self.snapshot_source.failure().or(self.failure().filter(is_hopeless)) {
            Some(problem) => Err(problem.clone()),
            None => Ok(()),
        }
    }

    /// The window's title.
    pub fn title(&self) -> String {
        let here = self.visitor().map(|visitor| format!("{} - ", self.name_of(&visitor.space.id)));
        here.unwrap_or_default() + &self.locale.get("product")
    }

    /// The settings, as the menu has left them.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The snapshot that is shown.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// The cache of the live world's avatars and corridor sounds.
    pub fn avatar_loader(&self) -> &AvatarLoader {
        &self.avatar_loader
    }

    /// Whether the world or the log is paused.
    pub fn is_paused(&self) -> bool {
        self.snapshot_source.is_paused()
    }

    /// Records how long a frame's `work` took, and the time since the frame before, for the debug overlay.
    pub fn note_frame(&mut self, work: Duration, interval_secs: f64) {
        self.panels.note_frame(work, interval_secs);
    }

    /// Why the last world asked for did not open, until that has been dismissed.
    pub(crate) fn failure(&self) -> Option<&Problem> {
        match &self.snapshot.opening {
            Opening::Failed(problem) if self.dismissed != Some(self.snapshot.requests) && !self.is_watching_log() => {
                Some(problem)
            }
            _ => None,
        }
    }

    /// The visitor whose view is shown, once they are in a space.
    pub fn visitor(&self) -> Option<&VisitorView> {
        self.snapshot.visitor(self.me)
    }

    pub(crate) fn realm(&self) -> Option<&Realm> {
        self.snapshot.realm.as_deref()
    }

    /// The place that the visitor is in.
    pub fn place(&self) -> Option<&Arc<Place>> {
        self.snapshot.whereabouts(self.me).map(|(_, place)| place)
    }

    /// A layer's name as it is shown to the visitor.
    pub(crate) fn name_of(&self, id: &SpaceId) -> String {
        self.translated(self.realm().map_or(&id.0, |realm| realm.name_of(id)))
    }

    /// Prepares a name from the live world's files for display on one line. Only the built-in world's are translated.
    pub(crate) fn translated(&self, name: &str) -> String {
        self.translated_lines(name).replace('\n', " ")
    }

    /// Prepares text from the live world's files for display, keeping its line breaks.
    pub(crate) fn translated_lines(&self, text: &str) -> String {
        let is_demo = self.realm().is_some_and(|realm| realm.atlas.target.url.split(':').next() == Some(DEMO));
        if is_demo { self.locale.demo_name(text) } else { text.replace(|c: char| c.is_control() && c != '\n', " ") }
    }

    /// The name to show for the world that is being opened.
    pub(crate) fn name_of_next(&self, name: &str) -> String {
        if self.target.url == DEMO { self.locale.get("menu-demo") } else { name.to_owned() }
    }

    fn is_opening(&self) -> bool {
        matches!(self.snapshot.opening, Opening::Loading { .. })
    }

    /// The camera's mode, as the action that selects it: `Walk`, `Fly`, `Orbit` or `FreeCamera`.
    pub(crate) fn mode(&self) -> Action {
        match (self.rig.mount, self.visitor().map(|visitor| visitor.current.gait)) {
            (Mount::Orbit { .. }, _) => Action::Orbit,
            (Mount::Free { .. }, _) => Action::FreeCamera,
            (Mount::Visitor, Some(Gait::Fly)) => Action::Fly,
            (Mount::Visitor, _) => Action::Walk,
        }
    }

    /// Whether something is open that is meant to be clicked.
    pub(crate) fn needs_pointer(&self) -> bool {
        let Panels { adjustment, menu, ruler, .. } = &self.panels;
        let has_panel =
            adjustment.is_some() || menu.is_some() || ruler.is_some() || self.minimap.size == MinimapSize::Large;
        has_panel
            || self.question().is_some()
            || self.failure().is_some()
            || self.is_watching_log()
            || self.is_editing()
    }

    /// Turns the camera by degrees to the right and down, unless it is looking where a log or a cinematic says.
    pub(crate) fn turn(&mut self, degrees: DVec2) {
        if !(self.is_watching_log() || self.is_in_cinematic()) || self.rig.mount != Mount::Visitor {
            self.rig.turn(degrees);
        }
    }

    /// Takes in the latest snapshot, and sends what the held keys ask for. `secs` is the time since the last call.
    /// Returns the events since then, for the shell to log and to play sounds for.
    pub fn advance(&mut self, secs: f64, device_input: DeviceInput) -> Vec<Event> {
        self.now = self.platform.now();
        let (events, snapshot) = self.snapshot_source.advance(secs);
        self.snapshot = snapshot;
        self.rig.advance(secs, self.snapshot.tick);
        self.effects.advance(secs);
        if self.is_watching_log() {
            self.watch_visitor()
        } else {
            self.follow_visitor()
        }
        self.advance_editor(secs);
        if let Some((realm, visitor)) = self.snapshot.realm.as_ref().zip(self.snapshot.visitor(self.me)) {
            self.minimap.follow(&*self.platform, realm, visitor, self.settings.visitor);
        }
        self.update_social(&events);
        self.read_events(&events);
        self.read_devices(device_input, secs);
        if self.panels.menu.is_some() {
            self.keys.release_all();
        }

        self.steer(secs.min(0.25));
        self.panels.expire_notices(self.platform.now());
        events
    }

    /// Works out the velocity from keys, a gamepad or a route. It moves a free camera, or is sent as the visitor's
    /// intent.
    fn steer(&mut self, secs: f64) {
        self.turn(DVec2::new(-self.keys.turn() * KEY_TURN_DEGREES_PER_SEC * secs, 0.0));
        let max_run_factor = self.snapshot_source.remote().map_or(f64::MAX, |remote| remote.status().run_factor);
        let speed_factor = if self.keys.is_running() || self.devices.is_running() {
            self.settings.controls.run_factor.min(max_run_factor)
        } else {
            1.0
        };
        let led = self.steer_follower(secs).or_else(|| self.run_auto_walk(secs));
        let wanted = led.map_or(self.direction() * speed_factor, |way| way.extend(0.0)) * self.settings.visitor.speed;
        // In a log, the space bar is for pausing.
        let wanted = if self.is_watching_log() && self.keys.is_jumping() { wanted.with_y(0.0) } else { wanted };
        let eased = wanted.lerp(self.velocity, (-secs / EASING_SECS).exp());
        // Snapping the last of the way ends the easing, so that intents stop changing.
        self.velocity = if eased.distance(wanted) > 0.02 { eased } else { wanted };
        self.rig.shift(self.velocity.truncate() * secs);
        let DVec4 { x: right, y: up, z: forward, w: ana } = self.velocity;
        let turn = self.has_w().then_some(self.rig.slice_turn);
        let seen = self.seen.as_ref().filter(|_| self.rig.mount == Mount::Visitor);
        let steering = |seen: &VisitorView| {
            Intent::default()
                .with_forward(forward)
                .with_right(right)
                .with_up(up)
                .with_ana(ana)
                .with_look(Some(self.rig.look))
                .with_turn(turn)
                .with_as_of(Some(seen.frames))
        };
        let intent = seen.map(steering).unwrap_or_default();
        if Some(intent) != self.sent && self.snapshot_source.send(Command::Steer(ME, intent)) {
            self.sent = Some(intent);
        }
    }

    /// The way that the visitor asks to go: right, up, forward and ana.
    fn direction(&self) -> DVec4 {
        let is_held_still = self.panels.menu.is_some() || (self.is_in_cinematic() && self.rig.mount == Mount::Visitor);
        if is_held_still {
            return DVec4::ZERO;
        }
        let keys = self.keys.direction(self.has_w());
        if keys != DVec4::ZERO {
            return keys;
        }
        let shoulders = if self.has_w() && self.mode() == Action::Walk { DVec4::W } else { DVec4::Y };
        self.devices.direction(shoulders)
    }

    /// Whether anything is moving that needs frames as fast as they come.
    pub fn needs_fast_frames(&self) -> bool {
        let is_moving = self.visitor().is_some_and(|visitor| visitor.previous != visitor.current);
        (is_moving && !self.snapshot_source.is_paused())
            || self.velocity != DVec4::ZERO
            || self.keys.turn() != 0.0
            || matches!(&self.snapshot_source, SnapshotSource::Recorded(player) if player.is_playing || player.is_seeking())
            || self.devices.needs_fast_frames()
            || (self.is_in_cinematic() && !self.snapshot_source.is_paused())
            || self.effects.is_playing()
            || self.auto_walk.is_some()
            || !self.social.pins.is_empty()
            || self.snapshot.company.figures.iter().any(|figure| figure.speed > 0.0)
            || self.snapshot.spaces.iter().any(|space| !space.ready)
    }
}
