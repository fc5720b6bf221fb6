//! The state of the keyboard, the mouse, the gamepad and the tracked hands.

mod controls;
mod pad;

pub(crate) use controls::{Action, HeldKeys};
pub use controls::{KeyCode, MouseButton, WindowRequest};
use glam::{DVec2, DVec4};
pub(crate) use pad::Button;
pub use pad::Pad;

use crate::hands::{Hands, Reading};

/// What the polled devices have reported since the last frame.
#[derive(Default)]
pub struct DeviceInput {
    /// A gamepad's state after each of its events.
    pub pads: Vec<Pad>,
    /// The hand tracker's readings.
    pub readings: Vec<Reading>,
}

#[derive(Default)]
pub(crate) struct Input {
    pub keys: HeldKeys,
    pub pad: Pad,
    pub hands: Hands,
    /// Whether the window has lost the focus. Gamepad events still arrive then, and are ignored.
    pub is_unfocused: bool,
    /// Whether the pointer is captured for looking about.
    pub has_mouse: bool,
    /// The mouse button that went down on the scene and is still held.
    pub dragging: Option<MouseButton>,
    /// The gamepad's presses in the menu, which the interface has yet to take.
    pub menu_presses: Vec<Button>,
}

impl Input {
    /// The way that the keys, or else the gamepad, ask to go: right, up, forward and ana. The gamepad's shoulder
    /// buttons move along W for someone who walks in a 4D space, and otherwise up and down.
    pub(crate) fn direction(&self, has_w: bool, is_walking: bool) -> DVec4 {
        let keys = self.keys.direction(has_w);
        if keys != DVec4::ZERO {
            return keys;
        }
        let shoulders = if has_w && is_walking { DVec4::W } else { DVec4::Y };
        let way = self.pad.stick(0);
        let up = f64::from(self.pad.holds(Button::RightShoulder));
        let down = f64::from(self.pad.holds(Button::LeftShoulder));
        DVec4::new(way.x, 0.0, way.y, 0.0) + shoulders * (up - down)
    }

    pub(crate) fn is_running(&self) -> bool {
        self.keys.is_running() || self.pad.holds(Button::LeftTrigger)
    }

    pub(crate) fn needs_fast_frames(&self) -> bool {
        self.keys.turn() != 0.0 || self.pad.stick(1) != DVec2::ZERO || self.hands.are_tracked()
    }
}
