//! What is on the screen, as plain data in the user's language. Each view model is worked out afresh for each frame
//! from the parts of the state that it names, and knows nothing of egui. `ui` paints them.

mod compass;
mod debug;
mod event_notices;
mod help;
mod hud;
mod loading;
mod marks;
mod menu;
mod minimap;
mod objects;
mod people;
mod prompt;
mod world_prompts;

pub(crate) use compass::Compass;
pub(crate) use debug::DebugOverlay;
pub use debug::RenderStats;
pub(crate) use help::Help;
pub(crate) use hud::{Cutaway, Hud, HudInputs, RoomStatus};
pub(crate) use loading::{LoadProgress, LoadingView};
pub(crate) use marks::{PortalLabel, SceneMarks};
pub(crate) use menu::{MenuView, PlaceList, WorldList};
pub(crate) use minimap::MinimapMarks;
pub(crate) use objects::{ObjectOverlay, ObjectWindow};
pub(crate) use people::{NameTag, People, PinMark};
pub(crate) use prompt::{Choice, Placement, Prompt, PromptStack};

use crate::locale::Locale;
use crate::ui_action::UiAction;

/// A button that is lit while what it stands for is on.
pub(crate) struct Toggle {
    pub label: String,
    pub is_on: bool,
    pub ui_action: UiAction,
}

impl Toggle {
    /// A button that is labelled by the message with this `id`.
    fn new(locale: &Locale, id: &str, is_on: bool, ui_action: UiAction) -> Self {
        Self { label: locale.get(id), is_on, ui_action }
    }
}

/// Some keys, separated by spaces, and what they do.
pub(crate) struct Shortcut {
    pub keys: String,
    pub effect: String,
}

impl Shortcut {
    /// Looks up both parts by their message ids. A key that has no message is shown as it is written.
    fn new(locale: &Locale, keys: &str, effect: &str) -> Self {
        Self { keys: locale.get(keys), effect: locale.get(effect) }
    }
}
