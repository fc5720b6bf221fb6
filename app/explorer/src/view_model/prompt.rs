//! The one way that the explorer tells the visitor something or asks them to choose.
//!
//! Prompts are worked out afresh for each frame from the snapshot, so none can go stale. Their choices are numbered in
//! order and taken by the digit keys. A prompt takes no focus, so whoever is walking goes on walking.

use glam::DVec3;

use crate::state::Explorer;
use crate::ui_action::UiAction;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Prompt {
    pub place: Placement,
    /// A small heading over the title.
    pub rubric: Option<String>,
    pub title: String,
    pub detail: Option<String>,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Placement {
    /// A bubble at a point of the visitor's space.
    At(DVec3),
    /// In the stack at the foot of the screen.
    Foot,
    /// In the middle of the screen, for a failure.
    Centre,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    pub label: String,
    /// Why the choice is disabled, or what it is waiting for.
    pub note: Option<String>,
    pub ui_action: Option<UiAction>,
}

/// The prompts of one frame.
pub(crate) struct PromptStack {
    pub prompts: Vec<Prompt>,
    /// The number of the first choice. The choices of an object's window come before it.
    pub first_number: usize,
    /// The number of the choice that a gamepad is on.
    pub highlighted: Option<usize>,
    /// Whether the stack must leave room for subtitles.
    pub has_subtitles: bool,
}

impl Prompt {
    pub(crate) fn notice(title: String) -> Self {
        Self { place: Placement::Foot, rubric: None, title, detail: None, choices: Vec::new() }
    }
}

impl Explorer {
    pub(crate) fn prompt_stack(&self) -> PromptStack {
        PromptStack {
            prompts: self.prompts(),
            first_number: self.answers().len(),
            highlighted: self.panels.cursor,
            has_subtitles: self.world.visitor_ui().is_some_and(|visitor_ui| visitor_ui.dialogue.is_some()),
        }
    }

    /// The prompts to show in this frame, the most pressing first.
    pub(crate) fn prompts(&self) -> Vec<Prompt> {
        let mut prompts = Vec::from_iter(
            self.session_over()
                .or_else(|| self.world.failure().map(|problem| self.world.failure_prompt(problem, self.is_shared()))),
        );
        if prompts.is_empty() && self.panels.menu.is_none() && !self.world.is_watching_log() && !self.is_editing() {
            prompts.extend(
                self.world
                    .quarantine_prompt()
                    .into_iter()
                    .chain(self.world.portal_prompt())
                    .chain(self.world.loading_prompt())
                    .chain(self.world.shut_door_prompt(self.settings.visitor.eye_height)),
            );
            prompts.extend(self.session_prompt());
            prompts.extend(self.snapshot_source.is_paused().then(|| self.world.notice("paused")));
        }
        prompts.extend(self.panels.notices.shown().cloned());
        prompts
    }

    /// How many choices are on offer: those of an object's window, and then those of the prompts.
    pub(crate) fn choices(&self) -> usize {
        self.answers().len() + self.prompts().iter().map(|prompt| prompt.choices.len()).sum::<usize>()
    }

    /// Says why a shared world's session is over, if it is.
    fn session_over(&self) -> Option<Prompt> {
        let detail = Some(self.snapshot_source.remote()?.status().ended.as_ref()?.message.clone());
        Some(Prompt { place: Placement::Centre, detail, ..self.world.notice("session-over") })
    }

    /// In a shared world, says that the connection is lost, or else who is being followed.
    fn session_prompt(&self) -> Option<Prompt> {
        let (title, detail) = if self.snapshot_source.remote()?.status().is_connected {
            let (name, _) = self.social.name_and_colour(&self.world, self.snapshot_source.followed_guide()?);
            (self.world.locale.fill("following", [("name", name.into())]), "following-hint")
        } else {
            (self.world.locale.get("session-lost"), "session-lost-hint")
        };
        Some(Prompt { detail: Some(self.world.locale.get(detail)), ..Prompt::notice(title) })
    }
}
