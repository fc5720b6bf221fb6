//! What the gamepad and the tracked hands do.

use enfilade_messages::command::Command;
use enfilade_messages::furnishing::Act;
use glam::DVec2;

use super::Explorer;
use crate::ME;
use crate::input::{Action, Button, DeviceInput, Pad};

/// How far the D-pad scrolls a window that has no choices.
const SCROLL_POINTS: f32 = 120.0;

impl Explorer {
    /// Does what the gamepad and the hands have asked since the last frame.
    pub(super) fn read_devices(&mut self, DeviceInput { mut pads, readings }: DeviceInput, secs: f64) {
        if self.input.is_unfocused {
            pads = vec![Pad::default()];
        }
        for reading in readings {
            for act in self.input.hands.apply_reading(&reading) {
                match act {
                    Act::Interact => self.act(Action::Interact),
                    act => _ = self.snapshot_source.send(Command::Act(ME, act)),
                }
            }
            pads.push(reading.gamepad.unwrap_or_default());
        }
        for pad in pads {
            let pressed = pad.pressed_since(&self.input.pad);
            self.input.pad = pad;
            for button in pressed {
                self.press(button);
            }
        }
        let stick = self.input.pad.stick(1);
        let controls = self.settings.controls;
        if stick != DVec2::ZERO && self.panels.menu.is_none() {
            // The deflection is squared, so that a small push aims finely.
            let down = DVec2::new(1.0, if controls.invert_y { 1.0 } else { -1.0 });
            let degrees = stick * stick.length() * down * controls.stick_sensitivity * secs.min(0.25);
            self.camera.turn_either(&self.world, degrees, self.input.pad.holds(Button::Right));
        }
    }

    fn press(&mut self, button: Button) {
        let choices = self.prompt_stack().choice_count();
        let is_in_menu = self.panels.menu.is_some() && self.world.failure().is_none();
        let cursor = self.panels.cursor.get_or_insert(0);
        match button {
            Button::Up | Button::Down | Button::Left | Button::Right | Button::South if is_in_menu => {
                self.input.menu_presses.push(button)
            }
            Button::Up if choices > 1 => *cursor = (*cursor + choices - 1) % choices,
            Button::Down if choices > 1 => *cursor = (*cursor + 1) % choices,
            Button::Up => self.panels.scroll -= SCROLL_POINTS,
            Button::Down => self.panels.scroll += SCROLL_POINTS,
            Button::South => self.act(if choices > 0 { Action::Confirm } else { Action::Jump }),
            Button::East => {
                self.act(if self.world.is_holding() && !is_in_menu { Action::Drop } else { Action::Dismiss })
            }
            Button::West | Button::RightTrigger => self.act(Action::Interact),
            Button::Left => self.act(Action::Straighten),
            Button::North => self.act(Action::ThirdPerson),
            Button::Select => self.act(Action::Help),
            Button::Start => self.act(Action::Menu),
            _ => {}
        }
    }
}
