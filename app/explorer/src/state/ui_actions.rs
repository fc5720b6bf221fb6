//! What keys, buttons and choices do.

use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::furnishing::Act;
use enfilade_messages::visitor::Gait;
use glam::{DVec3, UVec2};

use super::Explorer;
use crate::camera::Mount;
use crate::input::Action;
use crate::locale::Locale;
use crate::panels::minimap::MinimapSize;
use crate::panels::question::Question;
use crate::panels::{Adjustment, Tab};
use crate::ui_action::UiAction;
use crate::{HAS_TOOLS, ME, SnapshotSource};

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
                self.world.dismiss_failure();
                let tab = if self.world.is_shared() { Tab::Places } else { Tab::Worlds };
                self.panels.open_menu(tab, &mut self.snapshot_source);
            }
            UiAction::LeaveMenuForSpawn => {
                self.close_menu();
                self.act(Action::BackToSpawn);
            }
            UiAction::ShowTab(tab) => self.panels.show_tab(tab),
            UiAction::Choose(number) => self.choose(number),
            UiAction::AnswerWindow(number) => self.answer(number),
            UiAction::CloseWindow => _ = self.send_act(Act::Dismiss),
            UiAction::EnterLine => {
                let remote = self.snapshot_source.remote();
                self.social.console.enter_line(&self.world, remote, self.edit_backend.as_deref(), self.now);
            }
            UiAction::CloseConsole => self.social.console.line = None,
            UiAction::Measure(end) => self.panels.measure(end),
            UiAction::WalkTo(point) => {
                if let Some(visitor) = self.world.visitor() {
                    self.walk_to(visitor.space.id.clone(), point);
                }
            }
            UiAction::WalkTowards(direction) => self.walk_towards(direction),
            UiAction::AnswerQuestion(answer) => self.give_answer(answer),
            UiAction::DismissQuestion => self.panels.question = None,
            UiAction::TryScale(scale) => {
                if let Some(Question::Scale(question)) = &mut self.panels.question {
                    question.scale = scale;
                }
            }
            UiAction::MovePerson { point, eye } => {
                if let (Some(Question::Scale(question)), Some(place)) = (&mut self.panels.question, self.world.place())
                {
                    question.move_to(place, point, eye);
                }
            }
            UiAction::TryCorrections(adjustment) => self.panels.adjustment = Some(adjustment),
            UiAction::ApplyCorrections(overrides) => self.reopen_with(overrides),
            UiAction::ResetCorrections => {
                self.update_answer(&|answer| *answer = Default::default());
                self.reopen_with(Default::default());
            }
            UiAction::SaveSpaceFile => self.save_space_file(),
            UiAction::SetCutHeight(metres) => self.camera.rig.cut = Some(metres),
            UiAction::SetSettings(settings) => self.settings = *settings,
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
            UiAction::BringIntoView(point) => {
                if let (Some(place), Some(eye)) = (self.world.place(), self.eye()) {
                    self.camera.rig.bring_into_view(point, place, eye);
                }
            }
        }
    }

    pub(super) fn perform_all(&mut self, ui_actions: impl IntoIterator<Item = UiAction>) {
        for ui_action in ui_actions {
            self.perform(ui_action);
        }
    }

    /// Takes the choice with this number, counted from 0.
    fn choose(&mut self, number: usize) {
        self.panels.cursor = self.panels.cursor.and(Some(0));
        self.perform_all(self.prompt_stack().action_of(number));
    }

    pub(super) fn open(&mut self, mut target: Target) {
        target.url = self.platform.stable_url(&target.url);
        if self.snapshot_source.send(Command::Open(target.clone())) && !self.world.is_opening() {
            self.world.requested = target;
        }
    }

    /// Does what a key or a button asks. The window handles those that concern only itself.
    pub(super) fn act(&mut self, action: Action) {
        // The order of the arms is the order of precedence. Each `act_on_` guard acts, and says whether it has consumed
        // the action.
        match action {
            _ if self.world.is_watching_log() => self.act_in_log(action),
            _ if self.act_on_editor(action) => {}
            _ if self.act_on_question(action) => {}
            _ if self.act_on_objects(action) => {}
            Action::Digit(digit @ 1..) => self.choose(usize::from(digit) - 1),
            Action::Confirm => {
                let last = self.prompt_stack().choice_count().saturating_sub(1);
                self.choose(self.panels.cursor.unwrap_or(0).min(last));
            }
            Action::Dismiss if self.world.failure().is_some() && self.world.place().is_some() => {
                self.world.dismiss_failure()
            }
            Action::Dismiss | Action::Menu if self.panels.menu.is_some() => self.close_menu(),
            Action::Dismiss if self.panels.close() => {}
            Action::Dismiss if self.panels.minimap.size == MinimapSize::Large => self.panels.minimap.cycle(),
            Action::Dismiss | Action::Menu if self.world.place().is_none() => self.perform(UiAction::ShowWorlds),
            Action::Dismiss | Action::Menu => self.panels.open_menu(Tab::Places, &mut self.snapshot_source),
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
            Action::Point => self.point_towards(self.camera.rig.gaze()),
            Action::Follow => self.follow(),
            _ => self.act_on_movement(action),
        }
    }

    /// Does what a key or a button asks while a log is playing. Each part ignores the actions that are not its own.
    fn act_in_log(&mut self, action: Action) {
        let eye = self.eye();
        if let SnapshotSource::Recorded(player) = &mut self.snapshot_source {
            player.act(action);
        }
        match action {
            Action::NextVisitor => self.world.watch_next_visitor(),
            Action::Debug => self.panels.shows_debug ^= true,
            Action::Help => self.panels.shows_help ^= true,
            Action::Dismiss => _ = self.panels.close(),
            _ => self.camera.act_in_log(&self.world, action, eye),
        }
    }

    /// Whether an action means anything in this world and this space.
    #[inline(always)]
    pub(super) fn offers(&self, action: Action) -> bool {
        match action {
            Action::Adjust | Action::Ruler | Action::Map | Action::Edit if !HAS_TOOLS => false,
            Action::Adjust => !self.world.is_shared() && !self.world.has_w() && self.editor.is_none(),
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
            Action::Walk if !place.walkable => self.panels.notices.push_problems(&self.world, &place.notes),
            Action::Walk | Action::Fly => {
                self.camera.rig.mount = Mount::Visitor;
                let gait = if action == Action::Walk { Gait::Walk } else { Gait::Fly };
                if !self.snapshot_source.send(Command::SetGait(ME, gait)) && self.world.is_shared() {
                    self.panels.notices.push(self.world.notice("only-guides-fly"));
                }
            }
            Action::Orbit => self.camera.rig.orbit(place.bulk),
            Action::FreeCamera => self.camera.rig.mount = self.eye().map_or(Mount::Visitor, |eye| Mount::Free { eye }),
            Action::Jump if mode == Action::Walk => _ = self.snapshot_source.send(Command::Jump(ME)),
            Action::BackToSpawn if mode == Action::Orbit => self.camera.rig.orbit(place.bulk),
            Action::BackToSpawn => {
                let spawn = self.world.visitor().and_then(|visitor| self.world.realm()?.spawn(&visitor.space.id));
                self.camera.straighten();
                self.snapshot_source.send(Command::Teleport(ME, spawn.unwrap_or(place.spawn)));
            }
            Action::Adjust => self.panels.adjustment = self.panels.adjustment.is_none().then(|| Adjustment::of(&place)),
            Action::Cutaway if mode == Action::Orbit || self.is_editing() => self.camera.rig.toggle_cut(),
            _ => {}
        }
    }

    /// Points at what is seen in a direction.
    pub(super) fn point_towards(&mut self, direction: DVec3) {
        let Some((remote, realm)) = self.snapshot_source.remote().zip(self.world.realm()) else { return };
        match self.frame(UVec2::splat(256)).probe(realm, direction) {
            Some((space, at)) => remote.point(&space, at),
            None => self.panels.notices.push(self.world.notice("point-at-nothing")),
        }
    }

    pub(super) fn close_menu(&mut self) {
        self.panels.close_menu(&mut self.snapshot_source);
        self.save_settings();
    }

    fn set_language(&mut self, language: &str) {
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
