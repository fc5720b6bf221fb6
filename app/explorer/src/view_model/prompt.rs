//! The one way that the explorer tells the visitor something or asks them to choose.
//!
//! Prompts are worked out afresh for each frame from the snapshot, so none can go stale. Their choices are numbered in
//! order and taken by the digit keys. A prompt takes no focus, so whoever is walking goes on walking.

use glam::DVec3;

use super::objects::answers;
use crate::SnapshotSource;
use crate::panels::Panels;
use crate::social::Social;
use crate::ui_action::UiAction;
use crate::world::WorldView;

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

/// The prompts of one frame, the most pressing first.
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

impl PromptStack {
    pub(crate) fn of(
        world: &WorldView,
        panels: &Panels,
        social: &Social,
        source: &SnapshotSource,
        is_editing: bool,
        eye_height: f64,
    ) -> Self {
        let failure = session_over(world, source).or_else(|| Some(world.failure_prompt(world.failure()?)));
        let mut prompts = Vec::from_iter(failure);
        if prompts.is_empty() && panels.menu.is_none() && !world.is_watching_log() && !is_editing {
            prompts.extend(world.quarantine_prompt());
            prompts.extend(world.portal_prompt());
            prompts.extend(world.loading_prompt());
            prompts.extend(world.shut_door_prompt(eye_height));
            prompts.extend(session_prompt(world, social, source));
            prompts.extend(source.is_paused().then(|| world.notice("paused")));
        }
        prompts.extend(panels.notices.shown().cloned());
        Self {
            prompts,
            first_number: panels.object_window(world).map_or(0, |window| answers(world, window).len()),
            highlighted: panels.cursor,
            has_subtitles: world.visitor_ui().is_some_and(|visitor_ui| visitor_ui.dialogue.is_some()),
        }
    }

    /// How many choices are on offer: those of an object's window, and then those of the prompts.
    pub(crate) fn choice_count(&self) -> usize {
        self.first_number + self.prompts.iter().map(|prompt| prompt.choices.len()).sum::<usize>()
    }

    /// What the choice with this number does, counted from 0.
    pub(crate) fn action_of(&self, number: usize) -> Option<UiAction> {
        match number.checked_sub(self.first_number) {
            Some(index) => self.prompts.iter().flat_map(|prompt| &prompt.choices).nth(index)?.ui_action.clone(),
            None => Some(UiAction::AnswerWindow(number)),
        }
    }
}

/// Says why a shared world's session is over, if it is.
fn session_over(world: &WorldView, source: &SnapshotSource) -> Option<Prompt> {
    let detail = Some(source.remote()?.status().ended.as_ref()?.message.clone());
    Some(Prompt { place: Placement::Centre, detail, ..world.notice("session-over") })
}

/// In a shared world, says that the connection is lost, or else who is being followed.
fn session_prompt(world: &WorldView, social: &Social, source: &SnapshotSource) -> Option<Prompt> {
    let (title, detail) = if source.remote()?.status().is_connected {
        let (name, _) = social.name_and_colour(world, source.followed_guide()?);
        (world.locale.fill("following", [("name", name.into())]), "following-hint")
    } else {
        (world.locale.get("session-lost"), "session-lost-hint")
    };
    Some(Prompt { detail: Some(world.locale.get(detail)), ..Prompt::notice(title) })
}
