//! What keys, buttons and choices do.

use std::rc::Rc;

use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::passage::Request;
use enfilade_messages::visitor::Gait;

use super::Explorer;
use crate::ME;
use crate::controls::Action;
use crate::locale::Locale;
use crate::minimap::MinimapSize;
use crate::prompt::Prompt;
use crate::rig::{DEFAULT_CUT_METRES, Mount};
use crate::ui::{Adjustment, Menu, Tab};

/// What a choice in a prompt or in the menu does.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum UiAction {
    Travel(Request),
    Open(Target),
    CancelOpen,
    /// Tries again whatever has failed to load: the world last asked for, and this one's neighbours.
    Retry,
    Dismiss,
    ShowWorlds,
}

impl Explorer {
    pub(crate) fn perform(&mut self, ui_action: UiAction) {
        match ui_action {
            UiAction::Travel(request) => {
                self.close_menu();
                self.snapshot_source.send(Command::Travel(ME, request));
            }
            UiAction::Open(target) => self.open(target),
            UiAction::CancelOpen => _ = self.snapshot_source.send(Command::CancelOpen),
            UiAction::Retry => {
                self.snapshot_source.send(Command::Retry);
                if self.failure().is_some() {
                    self.open(self.target.clone());
                }
            }
            UiAction::Dismiss => {
                if self.failure().is_some() {
                    self.dismissed = Some(self.snapshot.requests);
                }
            }
            UiAction::ShowWorlds => {
                self.perform(UiAction::Dismiss);
                self.open_menu(if self.snapshot_source.remote().is_some() { Tab::Places } else { Tab::Worlds });
            }
        }
    }

    pub(super) fn open(&mut self, mut target: Target) {
        target.url = self.platform.stable_url(&target.url);
        if self.snapshot_source.send(Command::Open(target.clone())) && !self.is_opening() {
            self.target = target;
        }
    }

    /// Does what a key or a button asks. The window handles those that concern only itself.
    pub(crate) fn act(&mut self, action: Action) {
        // The order of the arms is the order of precedence. Each `act_on_` guard acts, and says whether it has consumed
        // the action.
        match action {
            _ if self.is_watching_log() => self.act_on_log_player(action),
            _ if self.act_on_editor(action) => {}
            _ if self.act_on_question(action) => {}
            _ if self.act_on_objects(action) => {}
            Action::Digit(digit @ 1..) => self.choose(usize::from(digit) - 1),
            Action::Confirm => self.choose(self.panels.cursor.unwrap_or(0).min(self.choices().saturating_sub(1))),
            Action::Dismiss if self.failure().is_some() && self.place().is_some() => self.perform(UiAction::Dismiss),
            Action::Dismiss | Action::Menu if self.panels.menu.is_some() => self.close_menu(),
            Action::Dismiss if self.panels.close() => {}
            Action::Dismiss if self.minimap.size == MinimapSize::Large => self.minimap.cycle(),
            Action::Dismiss | Action::Menu if self.place().is_none() => self.perform(UiAction::ShowWorlds),
            Action::Dismiss | Action::Menu => self.open_menu(Tab::Places),
            _ if self.panels.menu.is_some() => {}
            Action::Pause => self.snapshot_source.set_paused(!self.snapshot_source.is_paused()),
            Action::Help => self.panels.shows_help ^= true,
            Action::Debug => self.panels.shows_debug ^= true,
            Action::ThirdPerson => self.rig.is_behind ^= true,
            Action::OpenConsole(start) if self.place().is_some() => {
                self.keys.release_all();
                self.social.console.line = Some(start.to_owned());
            }
            _ if !self.offers(action) => {}
            Action::Map => self.minimap.cycle(),
            Action::Ruler => self.panels.ruler = self.panels.ruler.is_none().then(Vec::new),
            Action::Straighten => self.straighten(),
            Action::Point => self.point(),
            Action::Follow => self.follow(),
            _ => self.act_on_movement(action),
        }
    }

    /// Whether an action means anything in this world and this space.
    pub(crate) fn offers(&self, action: Action) -> bool {
        match action {
            Action::Adjust => self.snapshot_source.remote().is_none() && !self.has_w() && self.editor.is_none(),
            Action::Ruler | Action::Cutaway => !self.has_w(),
            Action::Edit => self.may_edit(),
            _ => true,
        }
    }

    /// Handles the actions that change how the visitor or the camera moves. A mode's own key leaves the mode.
    fn act_on_movement(&mut self, action: Action) {
        let Some(place) = self.place().cloned() else { return };
        let mode = self.mode();
        let way_back = if place.walkable { Action::Walk } else { Action::Fly };
        match action {
            Action::Fly if mode == action && !place.walkable => self.act_on_movement(Action::Orbit),
            Action::Fly | Action::Orbit | Action::FreeCamera if mode == action => self.act_on_movement(way_back),
            Action::Walk if !place.walkable => self.notify_of(&place.notes),
            Action::Walk | Action::Fly => {
                self.rig.mount = Mount::Visitor;
                let gait = if action == Action::Walk { Gait::Walk } else { Gait::Fly };
                if !self.snapshot_source.send(Command::SetGait(ME, gait)) && self.snapshot_source.remote().is_some() {
                    self.panels.notify(Prompt::notice(self.locale.get("only-guides-fly")));
                }
            }
            Action::Orbit => self.rig.orbit(place.bulk),
            Action::FreeCamera => self.rig.mount = self.eye().map_or(Mount::Visitor, |eye| Mount::Free { eye }),
            Action::Jump if mode == Action::Walk => _ = self.snapshot_source.send(Command::Jump(ME)),
            Action::BackToSpawn if mode == Action::Orbit => self.rig.orbit(place.bulk),
            Action::BackToSpawn => {
                let spawn =
                    self.realm().zip(self.visitor()).and_then(|(realm, visitor)| realm.spawn(&visitor.space.id));
                self.straighten();
                self.snapshot_source.send(Command::Teleport(ME, spawn.unwrap_or(place.spawn)));
            }
            Action::Adjust => self.panels.adjustment = self.panels.adjustment.is_none().then(|| Adjustment::of(&place)),
            Action::Cutaway if mode == Action::Orbit || self.is_editing() => {
                self.rig.cut = self.rig.cut.is_none().then_some(DEFAULT_CUT_METRES);
                if mode == Action::Orbit && self.rig.cut.is_some() {
                    self.rig.look.pitch = self.rig.look.pitch.min(-50.0);
                }
            }
            _ => {}
        }
    }

    fn open_menu(&mut self, tab: Tab) {
        self.panels.close();
        let was_paused = self.panels.menu.as_ref().map_or(self.snapshot_source.is_paused(), |menu| menu.was_paused);
        self.panels.menu = Some(Menu::new(tab, was_paused));
        self.snapshot_source.set_paused(true);
    }

    pub(super) fn close_menu(&mut self) {
        if let Some(menu) = self.panels.menu.take() {
            self.snapshot_source.set_paused(menu.was_paused);
        }
        self.save_settings();
    }

    pub(crate) fn set_language(&mut self, language: &str) {
        language.clone_into(&mut self.settings.interface.language);
        self.locale = Rc::new(Locale::new(language, self.platform.languages(), &self.extensions.messages));
    }

    /// Writes the settings that the menu has changed.
    pub fn save_settings(&mut self) {
        let before = std::mem::replace(&mut self.saved_settings, self.settings.clone());
        if let Err(problem) = self.platform.save_settings(&self.settings, &before) {
            self.panels.notify(Prompt { title: self.locale.get("not-saved"), ..self.problem_prompt(&problem) });
        }
    }
}
