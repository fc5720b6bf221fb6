//! The heads-up display: the space's name, the buttons for modes and panels, and hints about the controls.

use std::time::Duration;

use super::{Shortcut, Toggle};
use crate::camera::{CameraState, Rig};
use crate::editor::Editor;
use crate::input::Action;
use crate::panels::Panels;
use crate::panels::minimap::MinimapSize;
use crate::ui_action::UiAction;
use crate::world::WorldView;

/// How long after arriving the name and the hints stay while the mouse is looking about.
const WELCOME_SECS: f32 = 6.0;

/// The heads-up display. While a log is playing, it has only the space's name.
#[derive(Default)]
pub(crate) struct Hud {
    pub space_name: Option<String>,
    pub room: Option<RoomStatus>,
    pub cutaway: Option<Cutaway>,
    pub modes: Vec<Toggle>,
    pub panels: Vec<Toggle>,
    pub hints: Vec<Shortcut>,
}

/// Who else is in a shared world.
pub(crate) struct RoomStatus {
    /// The button for following a guide, if the room has one.
    pub follow: Option<Toggle>,
    pub head_count: String,
}

/// The control that cuts a ceiling away.
pub(crate) struct Cutaway {
    pub label: String,
    /// The height of the cut, in metres, if there is one.
    pub height: Option<f64>,
    pub max_height: f64,
}

/// What the heads-up display depends on besides the world, the camera and the panels.
pub(crate) struct HudInputs<'a> {
    pub editor: Option<&'a Editor>,
    pub has_mouse: bool,
    pub is_following: bool,
    pub now: Duration,
    /// Says whether an action means anything in this world and this space.
    pub offers: &'a dyn Fn(Action) -> bool,
}

impl Hud {
    pub(crate) fn of(world: &WorldView, camera: &CameraState, panels: &Panels, inputs: &HudInputs<'_>) -> Option<Self> {
        let is_immersed = inputs.has_mouse || panels.cursor.is_some();
        let is_new_here = (inputs.now - panels.entered).as_secs_f32() <= WELCOME_SECS;
        if world.is_in_cinematic() || (is_immersed && !is_new_here) {
            return None;
        }
        let space_name = world.visitor().filter(|_| !panels.shows_debug).map(|me| world.name_of(&me.space.id));
        if world.is_watching_log() {
            return Some(Self { space_name, ..Self::default() });
        }
        let mode = camera.mode(world);
        let modes = [(Action::Walk, "mode-walk"), (Action::Fly, "mode-fly"), (Action::Orbit, "mode-orbit")];
        Some(Self {
            space_name,
            room: (world.is_shared() && !panels.shows_debug).then(|| RoomStatus::of(world, inputs.is_following)),
            cutaway: if mode == Action::Orbit { Cutaway::of(world, &camera.rig) } else { None },
            modes: modes
                .map(|(action, id)| Toggle::new(&world.locale, id, mode == action, UiAction::Act(action)))
                .into(),
            panels: panel_toggles(world, panels, inputs),
            hints: hints(world, panels, mode, inputs.has_mouse),
        })
    }
}

impl Cutaway {
    /// The cutaway's control. A 4D space has none.
    pub(crate) fn of(world: &WorldView, rig: &Rig) -> Option<Self> {
        let tallest = world.place().map_or(0.0, |place| place.bulk.max.y - place.spawn.position.y);
        (!world.has_w()).then(|| Self {
            label: world.locale.get("cutaway"),
            height: rig.cut,
            max_height: tallest.max(3.0),
        })
    }
}

impl RoomStatus {
    pub(crate) fn of(world: &WorldView, is_following: bool) -> Self {
        let roster = &world.snapshot.company.roster;
        let has_guide = roster.values().any(|member| member.is_guide);
        Self {
            follow: has_guide
                .then(|| Toggle::new(&world.locale, "follow-guide", is_following, UiAction::Act(Action::Follow))),
            head_count: world.locale.fill("others-here", [("count", roster.len().into())]),
        }
    }
}

fn panel_toggles(world: &WorldView, panels: &Panels, inputs: &HudInputs<'_>) -> Vec<Toggle> {
    let is_unsaved = inputs.editor.is_some_and(|editor| editor.documents.has_unsaved());
    let all = [
        (Action::Map, "panel-map", panels.minimap.size != MinimapSize::Hidden),
        (Action::Ruler, "panel-ruler", panels.ruler.is_some()),
        (Action::Adjust, "panel-adjust", panels.adjustment.is_some()),
        (Action::Edit, if is_unsaved { "panel-edit-unsaved" } else { "panel-edit" }, false),
        (Action::Menu, "panel-menu", false),
        (Action::Help, "panel-help", panels.shows_help),
    ];
    let offered = all.into_iter().filter(|&(action, ..)| (inputs.offers)(action));
    offered.map(|(action, id, is_open)| Toggle::new(&world.locale, id, is_open, UiAction::Act(action))).collect()
}

fn hints(world: &WorldView, panels: &Panels, mode: Action, has_mouse: bool) -> Vec<Shortcut> {
    let hints: &[(&str, &str)] = match (mode, has_mouse) {
        _ if panels.ruler.is_some() => {
            &[("key-click", "hint-measure"), ("key-drag", "hint-look"), ("key-escape", "hint-close")]
        }
        (Action::Orbit, _) => &[("key-drag", "hint-turn"), ("key-wheel", "hint-zoom"), ("key-right-drag", "hint-pan")],
        _ if world.has_w() => {
            &[("key-ana", "hint-ana"), ("key-right-drag", "hint-turn-w"), ("key-wheel", "hint-slice")]
        }
        (_, true) if world.is_shared() => {
            &[("T", "hint-talk"), ("G", "hint-point"), ("L", "hint-follow"), ("key-escape", "hint-menu")]
        }
        (_, true) => &[("key-move", "hint-move"), ("key-click", "hint-walk"), ("key-escape", "hint-menu")],
        (_, false) if panels.needs_pointer(world) => &[("key-drag", "hint-look"), ("key-move", "hint-move")],
        (_, false) if world.is_shared() => {
            &[("key-click", "hint-look"), ("key-move", "hint-move"), ("T", "hint-talk"), ("G", "hint-point")]
        }
        (_, false) => &[("key-click", "hint-look"), ("key-move", "hint-move"), ("key-right-click", "hint-walk")],
    };
    hints.iter().map(|(keys, effect)| Shortcut::new(&world.locale, keys, effect)).collect()
}
