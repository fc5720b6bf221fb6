//! The on/off switch of the components `animate` and `sound`. Their setting `on` says what works it: nothing (it is
//! always on), a visitor's presence, an interaction or a flag.

use serde::{Deserialize, Serialize};

use crate::component::{Cue, Scene};

/// The key `on`: a word, or `{"flag": "name"}`.
#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Switch {
    /// The component is always on.
    #[default]
    Start,
    /// The component is on while any visitor is in its sensor.
    Enter,
    /// Each interaction turns the component on or off.
    Interact,
    /// The component is on while this flag is set.
    Flag(String),
}

#[derive(Default, Serialize, Deserialize)]
pub(in crate::behaviours) struct SwitchState {
    pub is_on: bool,
    /// How many visitors are in the sensor.
    inside: u32,
}

impl Switch {
    pub(super) fn verb(&self) -> Option<&'static str> {
        (*self == Self::Interact).then_some("use")
    }

    /// Applies a cue to the switch's state, and returns whether that turned the switch on or off.
    pub(super) fn update(&self, cue: Cue, state: &mut SwitchState, scene: &Scene<'_>) -> bool {
        match cue {
            Cue::Enter(_) => state.inside += 1,
            Cue::Leave(_) => state.inside = state.inside.saturating_sub(1),
            Cue::Init => state.inside = 0,
            _ => {}
        }
        let is_on = match self {
            Self::Start => true,
            Self::Enter => state.inside > 0,
            Self::Interact => state.is_on != matches!(cue, Cue::Interact(_)),
            Self::Flag(name) => scene.flag(name),
        };
        std::mem::replace(&mut state.is_on, is_on) != is_on
    }
}
