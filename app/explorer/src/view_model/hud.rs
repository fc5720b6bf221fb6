//! The heads-up display: the space's name, the buttons for modes and panels, and hints about the controls.

use super::{Shortcut, Toggle};
use crate::input::Action;
use crate::panels::minimap::MinimapSize;
use crate::state::Explorer;
use crate::ui_action::UiAction;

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

impl Explorer {
    pub(crate) fn hud(&self) -> Option<Hud> {
        let is_immersed = self.input.has_mouse || self.panels.cursor.is_some();
        let is_new_here = (self.now - self.panels.entered).as_secs_f32() <= WELCOME_SECS;
        if self.world.is_in_cinematic() || (is_immersed && !is_new_here) {
            return None;
        }
        let space_name =
            self.world.visitor().filter(|_| !self.panels.shows_debug).map(|me| self.world.name_of(&me.space.id));
        if self.world.is_watching_log() {
            return Some(Hud { space_name, ..Hud::default() });
        }
        let mode = self.mode();
        let modes = [(Action::Walk, "mode-walk"), (Action::Fly, "mode-fly"), (Action::Orbit, "mode-orbit")];
        Some(Hud {
            space_name,
            room: (self.is_shared() && !self.panels.shows_debug).then(|| self.room_status()),
            cutaway: if mode == Action::Orbit { self.cutaway() } else { None },
            modes: modes.map(|(action, id)| self.toggle(action, id, mode == action)).into(),
            panels: self.panel_toggles(),
            hints: self.hints(),
        })
    }

    /// The cutaway's control. A 4D space has none.
    pub(crate) fn cutaway(&self) -> Option<Cutaway> {
        let tallest = self.world.place().map_or(0.0, |place| place.bulk.max.y - place.spawn.position.y);
        (!self.world.has_w()).then(|| Cutaway {
            label: self.world.locale.get("cutaway"),
            height: self.camera.rig.cut,
            max_height: tallest.max(3.0),
        })
    }

    /// A button that does what a key would, labelled by the message with this `id`.
    pub(super) fn toggle(&self, action: Action, id: &str, is_on: bool) -> Toggle {
        Toggle { label: self.world.locale.get(id), is_on, ui_action: UiAction::Act(action) }
    }

    fn room_status(&self) -> RoomStatus {
        let roster = &self.world.snapshot.company.roster;
        let has_guide = roster.values().any(|member| member.is_guide);
        let is_following = self.snapshot_source.followed_guide().is_some();
        RoomStatus {
            follow: has_guide.then(|| self.toggle(Action::Follow, "follow-guide", is_following)),
            head_count: self.world.locale.fill("others-here", [("count", roster.len().into())]),
        }
    }

    fn panel_toggles(&self) -> Vec<Toggle> {
        let is_unsaved = self.editor.as_ref().is_some_and(|editor| editor.documents.has_unsaved());
        let all = [
            (Action::Map, "panel-map", self.panels.minimap.size != MinimapSize::Hidden),
            (Action::Ruler, "panel-ruler", self.panels.ruler.is_some()),
            (Action::Adjust, "panel-adjust", self.panels.adjustment.is_some()),
            (Action::Edit, if is_unsaved { "panel-edit-unsaved" } else { "panel-edit" }, false),
            (Action::Menu, "panel-menu", false),
            (Action::Help, "panel-help", self.panels.shows_help),
        ];
        let offered = all.into_iter().filter(|&(action, ..)| self.offers(action));
        offered.map(|(action, id, is_open)| self.toggle(action, id, is_open)).collect()
    }

    fn hints(&self) -> Vec<Shortcut> {
        let hints: &[(&str, &str)] = match (self.mode(), self.input.has_mouse) {
            _ if self.panels.ruler.is_some() => {
                &[("key-click", "hint-measure"), ("key-drag", "hint-look"), ("key-escape", "hint-close")]
            }
            (Action::Orbit, _) => {
                &[("key-drag", "hint-turn"), ("key-wheel", "hint-zoom"), ("key-right-drag", "hint-pan")]
            }
            _ if self.world.has_w() => {
                &[("key-ana", "hint-ana"), ("key-right-drag", "hint-turn-w"), ("key-wheel", "hint-slice")]
            }
            (_, true) if self.is_shared() => {
                &[("T", "hint-talk"), ("G", "hint-point"), ("L", "hint-follow"), ("key-escape", "hint-menu")]
            }
            (_, true) => &[("key-move", "hint-move"), ("key-click", "hint-walk"), ("key-escape", "hint-menu")],
            (_, false) if self.needs_pointer() => &[("key-drag", "hint-look"), ("key-move", "hint-move")],
            (_, false) if self.is_shared() => {
                &[("key-click", "hint-look"), ("key-move", "hint-move"), ("T", "hint-talk"), ("G", "hint-point")]
            }
            (_, false) => &[("key-click", "hint-look"), ("key-move", "hint-move"), ("key-right-click", "hint-walk")],
        };
        hints.iter().map(|(keys, effect)| Shortcut::new(&self.world.locale, keys, effect)).collect()
    }
}
