//! The visitor's dealings with objects: using them, answering their windows, and following a story.

use enfilade_messages::command::Command;
use enfilade_messages::furnishing::{Act, Window};

use super::Explorer;
use crate::ME;
use crate::input::Action;
use crate::view_model::Prompt;

impl Explorer {
    /// Takes a choice in an object's window. This is the only place that opens a browser.
    pub(super) fn answer(&mut self, number: usize) {
        let link = self.panels.object_window(&self.world).and_then(|window| window.link.as_deref());
        let link = link.filter(|link| number == 0 && Window::is_link(link));
        if self.send_act(Act::Answer(number as u32))
            && let Some(Err(error)) = link.map(|link| self.platform.open_link(link))
        {
            self.panels.notices.push(Prompt { detail: Some(error.to_string()), ..self.world.notice("no-browser") });
        }
    }

    /// Handles a click with the mouse captured. The left button walks to what is looked at, unless there is something
    /// to use.
    pub(super) fn click(&mut self, is_left: bool) {
        if is_left && self.world.visitor_ui().is_none_or(|ui| ui.focus.is_none() && ui.window.is_none()) {
            self.walk_towards(self.camera.rig.gaze());
        }
        self.act(if is_left { Action::Interact } else { Action::Drop });
    }

    /// Does what a key asks of objects, and returns whether they have consumed the key.
    pub(super) fn act_on_objects(&mut self, action: Action) -> bool {
        let is_spoken_to = self.world.visitor_ui().is_some_and(|ui| ui.dialogue.is_some());
        let has_no_choices = || self.prompt_stack().choice_count() == 0;
        let act = match action {
            _ if self.panels.menu.is_some() || self.world.failure().is_some() || self.snapshot_source.is_paused() => {
                return false;
            }
            Action::Interact | Action::Dismiss if self.panels.object_window(&self.world).is_some() => Act::Dismiss,
            Action::Interact | Action::Dismiss | Action::Jump if self.world.is_in_cinematic() => Act::Skip,
            Action::Confirm if has_no_choices() && (is_spoken_to || self.world.is_in_cinematic()) => Act::Skip,
            Action::Digit(digit) if has_no_choices() => Act::Press(digit),
            Action::Interact => Act::Interact,
            Action::Drop => Act::Drop,
            _ => return false,
        };
        let is_idle = match act {
            Act::Interact => self.world.visitor_ui().is_none_or(|ui| ui.focus.is_none()),
            Act::Drop => !self.world.is_holding(),
            _ => false,
        };
        // E and Q also move the visitor, which they must not do after being used on an object.
        if !is_idle && matches!(action, Action::Interact | Action::Drop) {
            self.input.keys.consume(action);
        }
        self.send_act(act);
        true
    }

    pub(super) fn send_act(&self, act: Act) -> bool {
        self.snapshot_source.send(Command::Act(ME, act))
    }
}
