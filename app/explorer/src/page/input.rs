//! What a visitor does on a web page.

use glam::{DVec2, Vec2};
use serde::Deserialize;

use super::ActionId;
use crate::KeyCode;

/// One gesture, key or click. A movement is to the right and down.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PageInput {
    /// A key has been pressed or released.
    Key {
        /// The W3C's `KeyboardEvent.code`.
        code: String,
        /// Whether the key is now down.
        is_down: bool,
    },
    /// The scene has been dragged so far, in heights of the screen.
    Drag(DVec2),
    /// The scene has been dragged with two fingers or the right button.
    Pan(DVec2),
    /// Two fingers have spread to this many times their distance.
    Pinch(f64),
    /// The wheel has been turned up by this many points.
    Wheel(f64),
    /// The device has been turned by so many degrees.
    Tilt(DVec2),
    /// This point of the scene has been tapped or clicked.
    Tap(Vec2),
    /// This point of the scene has been held, to show it to the others.
    Point(Vec2),
    /// A button has been pressed.
    Perform(ActionId),
    /// A line of chat has been entered.
    Say(String),
    /// The visitor has chosen whether to hear anything.
    Mute(bool),
    /// The page has lost the keyboard, and so will not hear of the release of any key.
    Blur,
}

impl KeyCode {
    /// The key with this W3C code, if it does anything on a page.
    pub(crate) fn on_page(code: &str) -> Option<Self> {
        if let Some(digit) = code.strip_prefix("Digit").or(code.strip_prefix("Numpad")).and_then(|it| it.parse().ok()) {
            return Some(Self::Digit(digit));
        }
        Some(match code {
            "ArrowDown" => Self::ArrowDown,
            "ArrowLeft" => Self::ArrowLeft,
            "ArrowRight" => Self::ArrowRight,
            "ArrowUp" => Self::ArrowUp,
            "Enter" | "NumpadEnter" => Self::Enter,
            "Escape" => Self::Escape,
            "KeyA" => Self::KeyA,
            "KeyB" => Self::KeyB,
            "KeyC" => Self::KeyC,
            "KeyD" => Self::KeyD,
            "KeyE" => Self::KeyE,
            "KeyF" => Self::KeyF,
            "KeyG" => Self::KeyG,
            "KeyL" => Self::KeyL,
            "KeyO" => Self::KeyO,
            "KeyQ" => Self::KeyQ,
            "KeyR" => Self::KeyR,
            "KeyS" => Self::KeyS,
            "KeyT" => Self::KeyT,
            "KeyV" => Self::KeyV,
            "KeyW" => Self::KeyW,
            "KeyX" => Self::KeyX,
            "KeyZ" => Self::KeyZ,
            "ShiftLeft" => Self::ShiftLeft,
            "ShiftRight" => Self::ShiftRight,
            "Space" => Self::Space,
            _ => return None,
        })
    }
}
