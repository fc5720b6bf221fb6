//! The visitor's dealings with objects: using them, answering their windows, and following a story.

use enfilade_messages::command::Command;
use enfilade_messages::furnishing::{Act, VisitorUi, Window};

use super::Explorer;
use crate::ME;
use crate::controls::Action;
use crate::prompt::Prompt;

impl Explorer {
    pub(crate) fn visitor_ui(&self) -> Option<&VisitorUi> {
        self.snapshot.visitor_ui(self.me)
    }

    /// The window that an object has open, unless something more pressing hides it.
    pub(crate) fn window(&self) -> Option<&Window> {
        self.visitor_ui()?.window.as_ref().filter(|_| self.panels.menu.is_none() && self.failure().is_none())
    }

    pub(crate) fn is_in_cinematic(&self) -> bool {
        self.visitor_ui().is_some_and(|ui| ui.cinematic.is_some())
    }

    pub(super) fn is_holding(&self) -> bool {
        self.visitor_ui().and_then(|ui| ui.focus.as_ref()).is_some_and(|focus| focus.verb == "throw")
    }

    /// The labels of the choices in an object's window. A window with only a link has one choice, which opens it.
    pub(crate) fn answers(&self) -> Vec<String> {
        match self.window() {
            Some(Window { link: Some(_), choices, .. }) if choices.is_empty() => vec![self.locale.get("open-link")],
            window => {
                window.into_iter().flat_map(|window| &window.choices).map(|choice| self.translated(choice)).collect()
            }
        }
    }

    /// Takes a choice in an object's window. This is the only place that opens a browser.
    pub(crate) fn answer(&mut self, number: usize) {
        let link =
            self.window().and_then(|window| window.link.clone()).filter(|link| number == 0 && Window::is_link(link));
        if self.send_act(Act::Answer(number as u32))
            && let Some(Err(error)) = link.as_deref().map(|link| self.platform.open_link(link))
        {
            self.panels
                .notify(Prompt { detail: Some(error.to_string()), ..Prompt::notice(self.locale.get("no-browser")) });
        }
    }

    /// Handles a click with the mouse captured. The left button walks to what is looked at, unless there is something
    /// to use.
    pub(crate) fn click(&mut self, is_left: bool) {
        if is_left && self.visitor_ui().is_none_or(|ui| ui.focus.is_none() && ui.window.is_none()) {
            self.walk_towards(self.rig.gaze());
        }
        self.act(if is_left { Action::Interact } else { Action::Drop });
    }

    /// Does what a key asks of objects, and returns whether they have consumed the key.
    pub(super) fn act_on_objects(&mut self, action: Action) -> bool {
        let is_spoken_to = self.visitor_ui().is_some_and(|ui| ui.dialogue.is_some());
        let act = match action {
            _ if self.panels.menu.is_some() || self.failure().is_some() || self.snapshot_source.is_paused() => {
                return false;
            }
            Action::Interact | Action::Dismiss if self.window().is_some() => Act::Dismiss,
            Action::Interact | Action::Dismiss | Action::Jump if self.is_in_cinematic() => Act::Skip,
            Action::Confirm if self.choices() == 0 && (is_spoken_to || self.is_in_cinematic()) => Act::Skip,
            Action::Digit(digit) if self.choices() == 0 => Act::Press(digit),
            Action::Interact => Act::Interact,
            Action::Drop => Act::Drop,
            _ => return false,
        };
        let is_idle = match act {
            Act::Interact => self.visitor_ui().is_none_or(|ui| ui.focus.is_none()),
            Act::Drop => !self.is_holding(),
            _ => false,
        };
        // E and Q also move the visitor, which they must not do after being used on an object.
        if !is_idle && matches!(action, Action::Interact | Action::Drop) {
            self.keys.consume(action);
        }
        self.send_act(act);
        true
    }

    pub(crate) fn send_act(&self, act: Act) -> bool {
        self.snapshot_source.send(Command::Act(ME, act))
    }

    /// Who is speaking, and what they are saying just now.
    pub(crate) fn subtitle(&self) -> Option<(String, String)> {
        let (place, scene_state) = self.snapshot.place_and_scene(&self.visitor()?.space.id)?;
        let said = self.visitor_ui()?.dialogue?;
        let all = place.object_defs();
        let dialogue = all.dialogues.get(said.index)?;
        let seconds = said.seconds(scene_state.now(self.rig.moment()));
        let voice = all.voice_of(dialogue)?;
        let chosen = Some(&*self.settings.interface.subtitles).filter(|chosen| *chosen != "off")?;
        let wanted = [chosen, self.locale.language(), voice.language.as_deref().unwrap_or("en")];
        // `pt-BR` will do for `pt`, and the other way round, but is second best.
        let is_like = |a: &str, b: &str| {
            a.split(['-', '_']).next().zip(b.split(['-', '_']).next()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let rank = |language: &str| {
            (wanted.iter().position(|tag| is_like(tag, language)).unwrap_or(wanted.len()), language != chosen)
        };
        let (_, cues) = scene_state.subtitles(all, dialogue).min_by_key(|(language, _)| rank(language))?;
        let lines =
            Vec::from_iter(cues.filter(|cue| (cue.from..cue.until).contains(&seconds)).map(|cue| cue.text.as_str()));
        (!lines.is_empty()).then(|| (self.translated(&voice.speaker), lines.join("\n")))
    }
}
