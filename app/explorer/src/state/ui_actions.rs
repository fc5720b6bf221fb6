//! What keys, buttons and choices do.

use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::furnishing::Act;
use enfilade_messages::visitor::Gait;

use super::Explorer;
use crate::ME;
use crate::camera::{DEFAULT_CUT_METRES, Mount};
use crate::input::Action;
use crate::locale::Locale;
use crate::panels::minimap::MinimapSize;
use crate::panels::{Adjustment, Menu, Tab};
use crate::ui_action::UiAction;

impl Explorer {
    pub(crate) fn perform(&mut self, ui_action: UiAction) {
        match ui_action {
            UiAction::Act(action) => self.act(action),
            UiAction::Travel(request) => {
                self.close_menu();
                self.snapshot_source.send(Command::Travel(ME, request));
            }
            UiAction::Open(target) => self.open(target),
            UiAction::CancelOpen => _ = self.snapshot_source.send(Command::CancelOpen),
            UiAction::Retry => {
                self.snapshot_source.send(Command::Retry);
                if self.world.failure().is_some() {
                    self.open(self.world.requested.clone());
                }
            }
            UiAction::Dismiss => self.world.dismiss_failure(),
            UiAction::ShowWorlds => {
                self.perform(UiAction::Dismiss);
                self.open_menu(if self.is_shared() { Tab::Places } else { Tab::Worlds });
            }
            UiAction::Choose(number) => self.choose(number),
            UiAction::AnswerWindow(number) => self.answer(number),
            UiAction::CloseWindow => _ = self.send_act(Act::Dismiss),
            UiAction::EnterLine(line) => self.enter_line(&line),
            UiAction::WalkTo(point) => {
                if let Some(visitor) = self.world.visitor() {
                    self.walk_to(visitor.space.id.clone(), point);
                }
            }
            UiAction::WalkTowards(direction) => self.walk_towards(direction),
            UiAction::AnswerQuestion(answer) => self.give_answer(answer),
            UiAction::DismissQuestion => self.panels.question = None,
            UiAction::ApplyCorrections(overrides) => self.reopen_with(overrides),
            UiAction::ResetCorrections => {
                self.forget_answer();
                self.reopen_with(Default::default());
            }
            UiAction::SaveSpaceFile => self.save_space_file(),
            UiAction::SetCutHeight(metres) => self.camera.rig.cut = Some(metres),
            UiAction::SetLanguage(tag) => self.set_language(tag),
            UiAction::ToggleColliders => self.panels.shows_colliders ^= true,
            UiAction::Inject(fault) => {
                if let Some(link) = self.snapshot_source.link() {
                    _ = link.inject(fault);
                }
            }
            UiAction::Notify(id) => self.panels.notices.push(self.world.notice(id)),
            UiAction::EditLayer(key) => self.edit_layer(key),
            UiAction::AddFile { url, wants_object } => self.add_file(url, wants_object),
            UiAction::BringIntoView(point) => self.bring_into_view(point),
        }
    }

    pub(super) fn perform_all(&mut self, ui_actions: impl IntoIterator<Item = UiAction>) {
        for ui_action in ui_actions {
            self.perform(ui_action);
        }
    }

    /// Takes the choice with this number, counted from 0.
    pub(crate) fn choose(&mut self, number: usize) {
        self.panels.cursor = self.panels.cursor.and(Some(0));
        let Some(number) = number.checked_sub(self.answers().len()) else { return self.answer(number) };
        let choice = self.prompts().into_iter().flat_map(|prompt| prompt.choices).nth(number);
        if let Some(ui_action) = choice.and_then(|choice| choice.ui_action) {
            self.perform(ui_action);
        }
    }

    pub(super) fn open(&mut self, mut target: Target) {
        target.url = self.platform.stable_url(&target.url);
        if self.snapshot_source.send(Command::Open(target.clone())) && !self.world.is_opening() {
            self.world.requested = target;
        }
    }

    /// Does what a key or a button asks. The window handles those that concern only itself.
    pub(crate) fn act(&mut self, action: Action) {
        // The order of the arms is the order of precedence. Each `act_on_` guard acts, and says whether it has consumed
        // the action.
        match action {
            _ if self.world.is_watching_log() => self.act_on_log_player(action),
            _ if self.act_on_editor(action) => {}
            _ if self.act_on_question(action) => {}
            _ if self.act_on_objects(action) => {}
            Action::Digit(digit @ 1..) => self.choose(usize::from(digit) - 1),
            Action::Confirm => self.choose(self.panels.cursor.unwrap_or(0).min(self.choices().saturating_sub(1))),
            Action::Dismiss if self.world.failure().is_some() && self.world.place().is_some() => {
                self.perform(UiAction::Dismiss)
            }
            Action::Dismiss | Action::Menu if self.panels.menu.is_some() => self.close_menu(),
            Action::Dismiss if self.panels.close() => {}
            Action::Dismiss if self.panels.minimap.size == MinimapSize::Large => self.panels.minimap.cycle(),
            Action::Dismiss | Action::Menu if self.world.place().is_none() => self.perform(UiAction::ShowWorlds),
            Action::Dismiss | Action::Menu => self.open_menu(Tab::Places),
            _ if self.panels.menu.is_some() => {}
            Action::Pause => self.snapshot_source.set_paused(!self.snapshot_source.is_paused()),
            Action::Help => self.panels.shows_help ^= true,
            Action::Debug => self.panels.shows_debug ^= true,
            Action::ThirdPerson => self.camera.rig.is_behind ^= true,
            Action::OpenConsole(start) if self.world.place().is_some() => {
                self.input.keys.release_all();
                self.social.console.line = Some(start.to_owned());
            }
            _ if !self.offers(action) => {}
            Action::Map => self.panels.minimap.cycle(),
            Action::Ruler => self.panels.ruler = self.panels.ruler.is_none().then(Vec::new),
            Action::Straighten => self.camera.straighten(),
            Action::Point => self.point(),
            Action::Follow => self.follow(),
            _ => self.act_on_movement(action),
        }
    }

    /// Whether an action means anything in this world and this space.
    pub(crate) fn offers(&self, action: Action) -> bool {
        match action {
            Action::Adjust => !self.is_shared() && !self.world.has_w() && self.editor.is_none(),
            Action::Ruler | Action::Cutaway => !self.world.has_w(),
            Action::Edit => self.may_edit(),
            _ => true,
        }
    }

    /// Handles the actions that change how the visitor or the camera moves. A mode's own key leaves the mode.
    fn act_on_movement(&mut self, action: Action) {
        let Some(place) = self.world.place().cloned() else { return };
        let mode = self.mode();
        let way_back = if place.walkable { Action::Walk } else { Action::Fly };
        match action {
            Action::Fly if mode == action && !place.walkable => self.act_on_movement(Action::Orbit),
            Action::Fly | Action::Orbit | Action::FreeCamera if mode == action => self.act_on_movement(way_back),
            Action::Walk if !place.walkable => self.notify_of(&place.notes),
            Action::Walk | Action::Fly => {
                self.camera.rig.mount = Mount::Visitor;
                let gait = if action == Action::Walk { Gait::Walk } else { Gait::Fly };
                if !self.snapshot_source.send(Command::SetGait(ME, gait)) && self.is_shared() {
                    self.panels.notices.push(self.world.notice("only-guides-fly"));
                }
            }
            Action::Orbit => self.camera.rig.orbit(place.bulk),
            Action::FreeCamera => self.camera.rig.mount = self.eye().map_or(Mount::Visitor, |eye| Mount::Free { eye }),
            Action::Jump if mode == Action::Walk => _ = self.snapshot_source.send(Command::Jump(ME)),
            Action::BackToSpawn if mode == Action::Orbit => self.camera.rig.orbit(place.bulk),
            Action::BackToSpawn => {
                let spawn = self
                    .world
                    .realm()
                    .zip(self.world.visitor())
                    .and_then(|(realm, visitor)| realm.spawn(&visitor.space.id));
                self.camera.straighten();
                self.snapshot_source.send(Command::Teleport(ME, spawn.unwrap_or(place.spawn)));
            }
            Action::Adjust => self.panels.adjustment = self.panels.adjustment.is_none().then(|| Adjustment::of(&place)),
            Action::Cutaway if mode == Action::Orbit || self.is_editing() => {
                self.camera.rig.cut = self.camera.rig.cut.is_none().then_some(DEFAULT_CUT_METRES);
                if mode == Action::Orbit && self.camera.rig.cut.is_some() {
                    self.camera.rig.look.pitch = self.camera.rig.look.pitch.min(-50.0);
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
        self.world.locale = Locale::new(language, self.platform.languages(), &self.extensions.messages);
    }

    /// Writes the settings that the menu has changed.
    pub fn save_settings(&mut self) {
        let before = std::mem::replace(&mut self.saved_settings, self.settings.clone());
        if let Err(problem) = self.platform.save_settings(&self.settings, &before) {
            self.panels.notices.push(self.world.problem_prompt_titled("not-saved", &problem));
        }
    }
}
