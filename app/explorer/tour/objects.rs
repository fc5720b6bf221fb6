//! The visitor's dealings with objects: using them, answering their windows, and following a story.

use enfilade_messages::command::Command;
use enfilade_messages::furnishing::{Act, Attention, Window};

use super::Tour;
use crate::explorer::controls::Action;
use crate::explorer::prompt::Prompt;
use crate::session::ME;

impl Tour {
    pub(in crate::explorer) fn attention(&self) -> Option<&Attention> {
        self.snapshot.attention(self.me)
    }

    /// The window that an object has open, unless something more pressing hides it.
    pub(in crate::explorer) fn window(&self) -> Option<&Window> {
        self.attention()?.window.as_ref().filter(|_| self.panels.menu.is_none() && self.failure().is_none())
    }

    pub(in crate::explorer) fn is_in_cinematic(&self) -> bool {
        self.attention().is_some_and(|attention| attention.cinematic.is_some())
    }

    pub(super) fn is_holding(&self) -> bool {
        self.attention().and_then(|attention| attention.focus.as_ref()).is_some_and(|focus| focus.verb == "throw")
    }

    /// What the choices of that window are called. A link is the first.
    pub(in crate::explorer) fn answers(&self) -> Vec<String> {
        match self.window() {
            Some(Window { link: Some(_), choices, .. }) if choices.is_empty() => vec![self.words.get("open-link")],
            window => {
                window.into_iter().flat_map(|window| &window.choices).map(|choice| self.translated(choice)).collect()
            }
        }
    }

    /// This is the only way that a browser is ever opened.
    pub(in crate::explorer) fn answer(&mut self, number: usize) {
        let link =
            self.window().and_then(|window| window.link.clone()).filter(|link| number == 0 && Window::is_link(link));
        if self.tell(Act::Answer(number as u32))
            && let Some(Err(error)) = link.as_deref().map(webbrowser::open)
        {
            self.panels
                .notify(Prompt { detail: Some(error.to_string()), ..Prompt::notice(self.words.get("no-browser")) });
        }
    }

    /// With the mouse captured. The left button walks to what is looked at, unless there is something to use.
    pub(in crate::explorer) fn click(&mut self, is_left: bool) {
        if is_left && self.attention().is_none_or(|attention| attention.focus.is_none() && attention.window.is_none()) {
            self.walk_towards(self.rig.gaze());
        }
        self.act(if is_left { Action::Interact } else { Action::Drop });
    }

    /// Does what a key asks of objects, and says whether that was all that it meant.
    pub(super) fn act_on_objects(&mut self, action: Action) -> bool {
        let is_spoken_to = self.attention().is_some_and(|attention| attention.dialogue.is_some());
        let act = match action {
            _ if self.panels.menu.is_some() || self.failure().is_some() || self.feed.is_paused() => return false,
            Action::Interact | Action::Dismiss if self.window().is_some() => Act::Dismiss,
            Action::Interact | Action::Dismiss | Action::Jump if self.is_in_cinematic() => Act::Skip,
            Action::Confirm if self.choices() == 0 && (is_spoken_to || self.is_in_cinematic()) => Act::Skip,
            Action::Digit(digit) if self.choices() == 0 => Act::Press(digit),
            Action::Interact => Act::Interact,
            Action::Drop => Act::Drop,
            _ => return false,
        };
        let is_idle = match act {
            Act::Interact => self.attention().is_none_or(|attention| attention.focus.is_none()),
            Act::Drop => !self.is_holding(),
            _ => false,
        };
        if !is_idle && matches!(action, Action::Interact | Action::Drop) {
            self.keys.spend(action);
        }
        self.tell(act);
        true
    }

    pub(in crate::explorer) fn tell(&self, act: Act) -> bool {
        self.feed.send(Command::Act(ME, act))
    }

    /// Who is speaking, and what they are saying just now.
    pub(in crate::explorer) fn subtitle(&self) -> Option<(String, String)> {
        let (place, tableau) = self.snapshot.furnished(&self.visitor()?.space.id)?;
        let said = self.attention()?.dialogue?;
        let all = place.furnishings();
        let dialogue = all.dialogues.get(said.index)?;
        let seconds = said.seconds(tableau.now(self.rig.moment()));
        let voice = all.voice_of(dialogue)?;
        let chosen = Some(&*self.settings.interface.subtitles).filter(|chosen| *chosen != "off")?;
        let wanted = [chosen, self.words.language(), voice.language.as_deref().unwrap_or("en")];
        // `pt-BR` will do for `pt`, and the other way round, but is second best.
        let is_like = |a: &str, b: &str| {
            a.split(['-', '_']).next().zip(b.split(['-', '_']).next()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let rank = |language: &str| {
            (wanted.iter().position(|tag| is_like(tag, language)).unwrap_or(wanted.len()), language != chosen)
        };
        let (_, cues) = tableau.subtitles(all, dialogue).min_by_key(|(language, _)| rank(language))?;
        let lines =
            Vec::from_iter(cues.filter(|cue| (cue.from..cue.until).contains(&seconds)).map(|cue| cue.text.as_str()));
        (!lines.is_empty()).then(|| (self.translated(&voice.speaker), lines.join("\n")))
    }
}
