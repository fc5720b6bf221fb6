//! Paints the interface with egui. Each panel is given plain state, and returns the actions that its widgets ask for.
//! Only text being typed, the editor and a log's timeline are changed in place. No panel sees the whole explorer.

pub(crate) mod actors;
pub(crate) mod adjust;
pub(crate) mod compass;
pub(crate) mod console;
pub(crate) mod debug;
pub(crate) mod editor;
mod gesture;
pub(crate) mod help;
pub(crate) mod hud;
pub(crate) mod marks;
pub(crate) mod menu;
pub(crate) mod minimap;
pub(crate) mod objects;
pub(crate) mod opening;
pub(crate) mod people;
pub(crate) mod prompts;
pub(crate) mod question;
pub(crate) mod ruler;
mod sensors;
mod texture;
pub(crate) mod theme;
pub(crate) mod timeline;
mod viewport;
pub(crate) mod window;

use egui::{Event, Key, Modifiers};
use enfilade_messages::place::Place;
use enfilade_render::Frame;
use gesture::Gesture;
pub(crate) use theme::dress;
pub(crate) use viewport::Viewport;

use crate::input::Button;

/// What the pointer is in the middle of doing on the scene.
#[derive(Default)]
pub(crate) struct PointerState {
    pub press: gesture::Pointer,
    /// The handle of a gizmo that is being dragged.
    pub grip: Option<editor::Grip>,
}

/// The scene under the panels, and what the pointer has done on it in this frame.
pub(crate) struct SceneInputs<'a> {
    pub place: &'a Place,
    pub frame: &'a Frame,
    pub viewport: &'a Viewport,
    pub gestures: &'a [Gesture],
}

/// The press and the release of the key that moves through egui's widgets as a gamepad's button should.
pub(crate) fn key_events(button: Button) -> Option<[Event; 2]> {
    let (key, modifiers) = match button {
        Button::Up => (Key::Tab, Modifiers::SHIFT),
        Button::Down => (Key::Tab, Modifiers::NONE),
        Button::Left => (Key::ArrowLeft, Modifiers::NONE),
        Button::Right => (Key::ArrowRight, Modifiers::NONE),
        Button::South => (Key::Enter, Modifiers::NONE),
        _ => return None,
    };
    Some([true, false].map(|pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers }))
}
