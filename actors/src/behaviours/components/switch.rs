//! What turns an animation or a sound on and off.

use serde::{Deserialize, Serialize};

use crate::component::{Cue, Scene};

/// The key `on`: a word, or `{"flag": "name"}`.
#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Switch {
    /// It is always on.
    #[default]
    Start,
    /// It is on while anybody is in its sensor.
    Enter,
    /// Each interaction turns it on or off.
    Interact,
    /// It is on while this flag is set.
    Flag(String),
}

#[derive(Default, Serialize, Deserialize)]
pub(in crate::behaviours) struct SwitchState {
    pub is_on: bool,
    inside: u32,
}

impl Switch {
    pub(super) fn verb(&self) -> Option<&'static str> {
        (*self == Self::Interact).then_some("use")
    }

    /// Whether a cue has changed its position.
    pub(super) fn update(&self, cue: Cue, position: &mut SwitchState, scene: &Scene<'_>) -> bool {
        match cue {
            Cue::Enter(_) => position.inside += 1,
            Cue::Leave(_) => position.inside = position.inside.saturating_sub(1),
            Cue::Init => position.inside = 0,
            _ => {}
        }
        let is_on = match self {
            Self::Start => true,
            Self::Enter => position.inside > 0,
            Self::Interact => position.is_on != matches!(cue, Cue::Interact(_)),
            Self::Flag(name) => scene.flag(name),
        };
        std::mem::replace(&mut position.is_on, is_on) != is_on
    }
}
