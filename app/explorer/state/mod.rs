//! What the explorer is doing, apart from the window that shows it: input becomes commands, and a snapshot a frame.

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
use crate::hands::Source;
use crate::output::Warnings;
use crate::settings::Settings;

const KEY_TURN_DEGREES_PER_SEC: f64 = 110.0;
/// How long it takes to reach most of a new speed.
const EASING_SECS: f64 = 0.06;

pub(super) struct Explorer {
    pub snapshot_source: SnapshotSource,
    /// Whose eyes are looked through.
    pub me: VisitorId,
    pub settings: Settings,
    /// Shared so that it can be read while the rest is changed.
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
    /// Once it has been opened, it stays for as long as the world does.
    pub editor: Option<Editor>,
    answer_file: AnswerFile,
    avatar_loader: AvatarLoader,
    warnings: Warnings,
    /// Notices that wait for a world to open, such as what is the matter with its objects.
    deferred_notices: Vec<Prompt>,
    /// The settings as last saved or loaded, and the file that changes go to.
    saved_settings: (Settings, Option<PathBuf>),
    /// What was last asked for, so that it can be asked for again.
    target: Target,
    /// The request whose failure has been read.
    dismissed: Option<u32>,
    launch: LaunchOptions,
    /// How many splats the device is good for. The first world is not asked for until there is a device.
    device_splats: Option<u64>,
    /// What was last reported.
    reported: FrameReport,
    /// The visitor as the rig was last set for.
    seen: Option<VisitorView>,
    /// Right, up, forward and ana.
    velocity: DVec4,
    /// None when the ledger may have changed it.
    sent: Option<Intent>,
}

/// What the command line asked for.
pub(super) struct LaunchOptions {
    pub prefers_orbit: bool,
    pub wants_editor: bool,
    /// What the runtime reads in place of its files.
    pub drafts: Option<Arc<Drafts>>,
    pub shows_debug: bool,
    /// Whether the first target is a local file that was just typed, whose faults belong on the terminal.
    pub is_typed: bool,
    /// The name of one of the world's avatars, or else a file.
    pub avatar: Option<String>,
    pub hands: Option<Source>,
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
            saved_settings: (settings.clone(), app_context.folders.as_ref().map(|folders| folders.config_file.clone())),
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
        self.snapshot_source.failure().or(self.failure().filter(is_hopeless)).cloned().map_or(Ok(()), Err)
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

    /// What the visitor is told that a layer is called.
    pub(super) fn name_of(&self, id: &SpaceId) -> String {
        self.translated(self.realm().map_or(&id.0, |realm| realm.name_of(id)))
    }

    /// A name from the live world's files. Only the built-in world's are in the catalogues.
    pub(super) fn translated(&self, name: &str) -> String {
        self.translated_lines(name).replace('\n', " ")
    }

    /// The same for text that may have several lines.
    pub(super) fn translated_lines(&self, text: &str) -> String {
        let is_demo = self.realm().is_some_and(|realm| realm.atlas.target.url.split(':').next() == Some(DEMO));
        if is_demo { self.locale.demo_name(text) } else { text.replace(|c: char| c.is_control() && c != '\n', " ") }
    }

    /// The same for the name of the world that is being prepared.
    pub(super) fn name_of_next(&self, name: &str) -> String {
        if self.target.url == DEMO { self.locale.get("menu-demo") } else { name.to_owned() }
    }

    fn is_opening(&self) -> bool {
        matches!(self.snapshot.opening, Opening::Loading { .. })
    }

    /// Which of walking, flying and orbiting is going on.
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

    /// With the right button down in a 4D space, it turns the slice instead.
    pub(super) fn look_by_mouse(&mut self, counts: DVec2, is_right_down: bool) {
        let controls = self.settings.controls;
        let degrees = counts * DVec2::new(1.0, if controls.invert_y { -1.0 } else { 1.0 }) * controls.mouse_sensitivity;
        if is_right_down && self.has_w() { self.turn_slice(degrees) } else { self.turn(degrees) }
    }

    /// Takes in the latest snapshot, and sends what the held keys ask for.
    pub(super) fn advance(&mut self, secs: f64) {
        let events;
        (events, self.snapshot) = self.snapshot_source.advance(secs);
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

        let secs = secs.min(0.25);
        self.turn(DVec2::new(-self.keys.turn() * KEY_TURN_DEGREES_PER_SEC * secs, 0.0));
        let most = self.snapshot_source.remote().map_or(f64::MAX, |remote| remote.status().welcome.run_factor);
        let speed_factor = if self.keys.is_running() || self.devices.is_running() {
            self.settings.controls.run_factor.min(most)
        } else {
            1.0
        };
        let led = self.steer_follower(secs).or_else(|| self.run_auto_walk(secs));
        let wanted = led.map_or(self.direction() * speed_factor, |way| way.extend(0.0)) * self.settings.visitor.speed;
        // In a log, the space bar is for pausing.
        let wanted = if self.is_watching_log() && self.keys.is_jumping() { wanted.with_y(0.0) } else { wanted };
        self.velocity = Some(wanted.lerp(self.velocity, (-secs / EASING_SECS).exp()))
            .filter(|v| v.distance(wanted) > 0.02)
            .unwrap_or(wanted);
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
        let keys = Some(self.keys.direction(self.has_w())).filter(|&keys| keys != DVec4::ZERO);
        let shoulders = if self.has_w() && self.mode() == Action::Walk { DVec4::W } else { DVec4::Y };
        if is_held_still { DVec4::ZERO } else { keys.unwrap_or(self.devices.direction(shoulders)) }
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
