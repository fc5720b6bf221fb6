//! `Explorer`, the state behind the window. It turns input into commands, and the latest snapshot into a frame.
//!
//! The window calls `advance` and then `frame` for each picture, and `act` for each key. Each submodule adds the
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

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use auto_walk::AutoWalk;
use devices::Devices;
use enfilade_assets::draft::Drafts;
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::{Opening, Snapshot, VisitorView};
use enfilade_messages::visitor::{Gait, Intent};
use enfilade_messages::{Problem, Result};
use glam::{DVec2, DVec4};
use scene::Effects;
use social::Social;
pub(super) use social::{PIN_LIFETIME, Pin};
pub(super) use ui_actions::UiAction;

use super::answer_file::AnswerFile;
use super::controls::{Action, HeldKeys};
use super::editor::Editor;
use super::history::History;
use super::locale::Locale;
use super::minimap::{Minimap, MinimapSize};
use super::prompt::Prompt;
use super::rig::{Mount, Rig};
use super::snapshot_source::SnapshotSource;
use super::ui::Panels;
use crate::Extensions;
use crate::app_context::{AppContext, ME};
use crate::avatar_loader::AvatarLoader;
use crate::hands::HandSource;
use crate::output::Warnings;
use crate::settings::Settings;

const KEY_TURN_DEGREES_PER_SEC: f64 = 110.0;
/// How long it takes to reach most of a new speed.
const EASING_SECS: f64 = 0.06;

pub(super) struct Explorer {
    pub snapshot_source: SnapshotSource,
    /// The visitor whose view is shown. It differs from `ME` only in a log.
    pub me: VisitorId,
    pub settings: Settings,
    /// The messages. They are shared so that the interface can read them while it changes the explorer.
    pub locale: Rc<Locale>,
    pub history: History,
    pub snapshot: Arc<Snapshot>,
    pub rig: Rig,
    pub keys: HeldKeys,
    pub panels: Panels,
    pub effects: Effects,
    pub social: Social,
    pub devices: Devices,
    pub extensions: Extensions,
    pub auto_walk: Option<AutoWalk>,
    pub minimap: Minimap,
    /// The editor. Once opened, it stays for as long as the world does.
    pub editor: Option<Editor>,
    answer_file: AnswerFile,
    avatar_loader: AvatarLoader,
    warnings: Warnings,
    /// Notices that wait for a world to open, such as problems with its objects.
    deferred_notices: Vec<Prompt>,
    /// The settings as last saved or loaded.
    saved_settings: Settings,
    settings_file: Option<PathBuf>,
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

/// What the command line asked for.
pub(super) struct LaunchOptions {
    pub prefers_orbit: bool,
    pub wants_editor: bool,
    /// The texts that the runtime reads in place of its files.
    pub drafts: Option<Arc<Drafts>>,
    pub shows_debug: bool,
    /// Whether the first target is a local file that was just typed, whose faults belong on the terminal.
    pub is_typed: bool,
    /// The name of one of the world's avatars, or else a file.
    pub avatar: Option<String>,
    pub hands: Option<HandSource>,
}

impl Explorer {
    pub(super) fn new(
        snapshot_source: SnapshotSource,
        app_context: &AppContext,
        settings: Settings,
        history: History,
        target: Target,
        mut launch: LaunchOptions,
    ) -> Self {
        snapshot_source.send(Command::Join(ME));
        Self {
            snapshot: Arc::default(),
            devices: Devices::open(launch.hands.take(), snapshot_source.link().is_some()),
            extensions: app_context.extensions.clone(),
            auto_walk: None,
            minimap: Minimap::default(),
            editor: None,
            answer_file: AnswerFile::new(&app_context.library, app_context.state()),
            avatar_loader: AvatarLoader::new(&app_context.library, false),
            warnings: Warnings::default(),
            deferred_notices: Vec::new(),
            snapshot_source,
            me: ME,
            locale: Rc::new(Locale::new(&settings.interface.language, &app_context.extensions.messages)),
            saved_settings: settings.clone(),
            settings_file: app_context.folders.as_ref().map(|folders| folders.config_file.clone()),
            settings,
            history,
            rig: Rig::default(),
            keys: HeldKeys::default(),
            panels: Panels::new(launch.shows_debug),
            effects: Effects::default(),
            social: Social::new(app_context),
            target,
            dismissed: None,
            launch,
            device_splats: None,
            reported: FrameReport::default(),
            seen: None,
            velocity: DVec4::ZERO,
            sent: None,
        }
    }

    /// Fails if there is nothing left to show: the runtime has collapsed, or the file just typed is beyond retrying.
    pub(super) fn health(&self) -> Result<()> {
        let is_hopeless = |problem: &&Problem| self.launch.is_typed && self.seen.is_none() && !problem.code.may_pass();
        match self.snapshot_source.failure().or(self.failure().filter(is_hopeless)) {
            Some(problem) => Err(problem.clone()),
            None => Ok(()),
        }
    }

    /// Why the last world asked for did not open, until that has been dismissed.
    pub(super) fn failure(&self) -> Option<&Problem> {
        match &self.snapshot.opening {
            Opening::Failed(problem) if self.dismissed != Some(self.snapshot.requests) && !self.is_watching_log() => {
                Some(problem)
            }
            _ => None,
        }
    }

    pub(super) fn visitor(&self) -> Option<&VisitorView> {
        self.snapshot.visitor(self.me)
    }

    pub(super) fn realm(&self) -> Option<&Realm> {
        self.snapshot.realm.as_deref()
    }

    /// The place that the visitor is in.
    pub(super) fn place(&self) -> Option<&Arc<Place>> {
        self.snapshot.whereabouts(self.me).map(|(_, place)| place)
    }

    /// A layer's name as it is shown to the visitor.
    pub(super) fn name_of(&self, id: &SpaceId) -> String {
        self.translated(self.realm().map_or(&id.0, |realm| realm.name_of(id)))
    }

    /// Prepares a name from the live world's files for display on one line. Only the built-in world's are translated.
    pub(super) fn translated(&self, name: &str) -> String {
        self.translated_lines(name).replace('\n', " ")
    }

    /// Prepares text from the live world's files for display, keeping its line breaks.
    pub(super) fn translated_lines(&self, text: &str) -> String {
        let is_demo = self.realm().is_some_and(|realm| realm.atlas.target.url.split(':').next() == Some(DEMO));
        if is_demo { self.locale.demo_name(text) } else { text.replace(|c: char| c.is_control() && c != '\n', " ") }
    }

    /// The name to show for the world that is being opened.
    pub(super) fn name_of_next(&self, name: &str) -> String {
        if self.target.url == DEMO { self.locale.get("menu-demo") } else { name.to_owned() }
    }

    fn is_opening(&self) -> bool {
        matches!(self.snapshot.opening, Opening::Loading { .. })
    }

    /// The camera's mode, as the action that selects it: `Walk`, `Fly`, `Orbit` or `FreeCamera`.
    pub(super) fn mode(&self) -> Action {
        match (self.rig.mount, self.visitor().map(|visitor| visitor.current.gait)) {
            (Mount::Orbit { .. }, _) => Action::Orbit,
            (Mount::Free { .. }, _) => Action::FreeCamera,
            (Mount::Visitor, Some(Gait::Fly)) => Action::Fly,
            (Mount::Visitor, _) => Action::Walk,
        }
    }

    /// Whether something is open that is meant to be clicked.
    pub(super) fn needs_pointer(&self) -> bool {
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
    pub(super) fn turn(&mut self, degrees: DVec2) {
        if !(self.is_watching_log() || self.is_in_cinematic()) || self.rig.mount != Mount::Visitor {
            self.rig.turn(degrees);
        }
    }

    /// Turns the camera by a movement of the mouse. With the right button down in a 4D space, the slice turns instead.
    pub(super) fn look_by_mouse(&mut self, counts: DVec2, is_right_down: bool) {
        let controls = self.settings.controls;
        let degrees = counts * DVec2::new(1.0, if controls.invert_y { -1.0 } else { 1.0 }) * controls.mouse_sensitivity;
        if is_right_down && self.has_w() { self.turn_slice(degrees) } else { self.turn(degrees) }
    }

    /// Takes in the latest snapshot, and sends what the held keys ask for.
    pub(super) fn advance(&mut self, secs: f64) {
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
            self.minimap.follow(realm, visitor, self.settings.visitor);
        }
        self.update_social(&events);
        self.update_audio(&events);
        self.read_events(events);
        self.poll_devices(secs);
        if self.panels.menu.is_some() {
            self.keys.release_all();
        }

        self.steer(secs.min(0.25));
    }

    /// Works out the velocity from keys, a gamepad or a route. It moves a free camera, or is sent as the visitor's
    /// intent.
    fn steer(&mut self, secs: f64) {
        self.turn(DVec2::new(-self.keys.turn() * KEY_TURN_DEGREES_PER_SEC * secs, 0.0));
        let max_run_factor =
            self.snapshot_source.remote().map_or(f64::MAX, |remote| remote.status().welcome.run_factor);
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
    pub(super) fn needs_fast_frames(&self) -> bool {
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
