//! Gamepad input, in the standard layout of the W3C's Gamepad API.

use glam::DVec2;
use serde::Deserialize;

/// How far a stick may be from its middle and count as at rest.
const DEAD_ZONE: f64 = 0.15;

/// The state of a gamepad's sticks and buttons.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Pad {
    /// The left stick and then the right, each to the right and down.
    pub axes: [f64; 4],
    /// How far each button is pressed, from 0 to 1.
    pub buttons: Vec<f64>,
}

/// A button. Its discriminant is its index in the standard layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Button {
    South = 0,
    East = 1,
    West = 2,
    North = 3,
    LeftShoulder = 4,
    RightShoulder = 5,
    LeftTrigger = 6,
    RightTrigger = 7,
    Select = 8,
    Start = 9,
    Up = 12,
    Down = 13,
    Left = 14,
    Right = 15,
}

impl Button {
    const ALL: [Self; 14] = {
        use Button::*;
        [
            South,
            East,
            West,
            North,
            LeftShoulder,
            RightShoulder,
            LeftTrigger,
            RightTrigger,
            Select,
            Start,
            Up,
            Down,
            Left,
            Right,
        ]
    };
}

impl Pad {
    /// The deflection of the left stick (0) or the right (1), to the right and up. Its length is at most 1.
    pub(crate) fn stick(&self, index: usize) -> DVec2 {
        let way = DVec2::new(self.axes[2 * index], -self.axes[2 * index + 1]);
        way.normalize_or_zero() * ((way.length() - DEAD_ZONE) / (1.0 - DEAD_ZONE)).clamp(0.0, 1.0)
    }

    pub(crate) fn holds(&self, button: Button) -> bool {
        self.buttons.get(button as usize).is_some_and(|&pressure| pressure > 0.5)
    }

    pub(crate) fn pressed_since(&self, before: &Self) -> Vec<Button> {
        Button::ALL.into_iter().filter(|&button| self.holds(button) && !before.holds(button)).collect()
    }
}
