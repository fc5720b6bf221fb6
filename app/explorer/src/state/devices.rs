//! The explorer's other input devices: a gamepad and tracked hands.

use egui::{Key, Modifiers};
use enfilade_messages::command::Command;
use enfilade_messages::furnishing::Act;
use glam::{DVec2, DVec4};

use super::Explorer;
use crate::ME;
use crate::controls::Action;
use crate::hands::{Hands, Reading};
use crate::pad::{Button, Pad};

/// How far the D-pad scrolls a window that has no choices.
const SCROLL_POINTS: f32 = 120.0;

/// What the polled devices have reported since the last frame.
#[derive(Default)]
pub struct DeviceInput {
    /// A gamepad's state after each of its events.
    pub pads: Vec<Pad>,
    /// The hand tracker's readings.
    pub readings: Vec<Reading>,
}

pub(crate) struct Devices {
    pub hands: Hands,
    /// Whether the window has the focus. Gamepad events arrive without it too, and are then ignored.
    pub has_focus: bool,
    /// Gamepad presses for the menu, as the keys that egui expects.
    pub keystrokes: Vec<(Key, Modifiers)>,
    pad: Pad,
}

impl Devices {
    pub(super) fn new() -> Self {
        Self { hands: Hands::default(), has_focus: true, keystrokes: Vec::new(), pad: Pad::default() }
    }

    /// The gamepad's direction, as right, up, forward and ana. The shoulder buttons move along the axis `shoulders`.
    pub(super) fn direction(&self, shoulders: DVec4) -> DVec4 {
        let way = self.pad.stick(0);
        let up = f64::from(self.pad.holds(Button::RightShoulder));
        let down = f64::from(self.pad.holds(Button::LeftShoulder));
        DVec4::new(way.x, 0.0, way.y, 0.0) + shoulders * (up - down)
    }

    pub(super) fn is_running(&self) -> bool {
        self.pad.holds(Button::LeftTrigger)
    }

    pub(super) fn needs_fast_frames(&self) -> bool {
        self.pad.stick(1) != DVec2::ZERO || self.hands.are_tracked()
    }
}

impl Explorer {
    /// Does what the gamepad and the hands have asked since the last frame.
    pub(super) fn read_devices(&mut self, DeviceInput { mut pads, readings }: DeviceInput, secs: f64) {
        if !self.devices.has_focus {
            pads = vec![Pad::default()];
        }
        for reading in readings {
            for act in self.devices.hands.apply_reading(&reading) {
                match act {
                    Act::Interact => self.act(Action::Interact),
                    act => _ = self.snapshot_source.send(Command::Act(ME, act)),
                }
            }
            pads.push(reading.gamepad.unwrap_or_default());
        }
        for pad in pads {
            let pressed = pad.pressed_since(&self.devices.pad);
            self.devices.pad = pad;
            for button in pressed {
                self.press(button);
            }
        }
        let stick = self.devices.pad.stick(1);
        let controls = self.settings.controls;
        if stick != DVec2::ZERO && self.panels.menu.is_none() {
            // The deflection is squared, so that a small push aims finely.
            let down = DVec2::new(1.0, if controls.invert_y { 1.0 } else { -1.0 });
            let degrees = stick * stick.length() * down * controls.stick_sensitivity * secs.min(0.25);
            if self.devices.pad.holds(Button::Right) && self.has_w() {
                self.turn_slice(degrees)
            } else {
                self.turn(degrees)
            }
        }
    }

    fn press(&mut self, button: Button) {
        let choices = self.choices();
        let is_in_menu = self.panels.menu.is_some() && self.failure().is_none();
        let cursor = self.panels.cursor.get_or_insert(0);
        let mut push_key = |key, modifiers| self.devices.keystrokes.push((key, modifiers));
        match button {
            Button::Up if is_in_menu => push_key(Key::Tab, Modifiers::SHIFT),
            Button::Down if is_in_menu => push_key(Key::Tab, Modifiers::NONE),
            Button::Left if is_in_menu => push_key(Key::ArrowLeft, Modifiers::NONE),
            Button::Right if is_in_menu => push_key(Key::ArrowRight, Modifiers::NONE),
            Button::South if is_in_menu => push_key(Key::Enter, Modifiers::NONE),
            Button::Up if choices > 1 => *cursor = (*cursor + choices - 1) % choices,
            Button::Down if choices > 1 => *cursor = (*cursor + 1) % choices,
            Button::Up => self.panels.scroll -= SCROLL_POINTS,
            Button::Down => self.panels.scroll += SCROLL_POINTS,
            Button::South => self.act(if choices > 0 { Action::Confirm } else { Action::Jump }),
            Button::East => self.act(if self.is_holding() && !is_in_menu { Action::Drop } else { Action::Dismiss }),
            Button::West | Button::RightTrigger => self.act(Action::Interact),
            Button::Left => self.act(Action::Straighten),
            Button::North => self.act(Action::ThirdPerson),
            Button::Select => self.act(Action::Help),
            Button::Start => self.act(Action::Menu),
            _ => {}
        }
    }
}
