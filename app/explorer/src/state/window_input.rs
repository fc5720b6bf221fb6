//! Takes the keyboard's and the mouse's events from the window.

use enfilade_messages::definition::Target;
use glam::DVec2;

use super::Explorer;
use crate::input::{Action, KeyCode, MouseButton, WindowRequest};
use crate::ui_action::UiAction;

impl Explorer {
    /// How many points of scrolling make one notch of a wheel.
    pub const POINTS_PER_NOTCH: f64 = 50.0;

    /// Takes a key's press or release. The window reports a press that is typed or is part of a chord as a release.
    pub fn on_key(&mut self, key: KeyCode, is_down: bool, is_repeat: bool) -> Option<WindowRequest> {
        self.input.keys.set(key, is_down);
        if !is_down {
            return None;
        }
        self.panels.cursor = None;
        let may_repeat = |action: &Action| matches!(action, Action::Step(_) | Action::Skip(_));
        match Action::of(key).filter(|action| !is_repeat || may_repeat(action))? {
            Action::FreeMouse => Some(WindowRequest::FreeMouse),
            Action::Fullscreen => Some(WindowRequest::ToggleFullscreen),
            Action::LoseDevice if self.panels.shows_debug => Some(WindowRequest::LoseDevice),
            action => {
                self.act(action);
                None
            }
        }
    }

    /// Takes a letter that is pressed with Ctrl or ⌘. While the user `is_typing`, only saving works.
    pub fn on_chord(&mut self, letter: &str, has_shift: bool, is_typing: bool) {
        if let Some(action) = Action::of_chord(letter, has_shift)
            && (!is_typing || action == Action::Save)
        {
            self.act(action);
        }
    }

    /// Takes a change of the mouse's buttons. `held` is the button that has gone down on the scene, if any.
    pub fn on_mouse_button(&mut self, held: Option<MouseButton>) -> Option<WindowRequest> {
        self.input.dragging = held;
        let is_left = held? == MouseButton::Left;
        if self.input.has_mouse {
            self.click(is_left);
            return None;
        }
        let is_first_person = self.world.place().is_some() && self.mode() != Action::Orbit;
        (is_left && is_first_person && !self.needs_pointer()).then_some(WindowRequest::CaptureMouse)
    }

    /// Takes a movement of the pointer, to the right and down, in heights of the window.
    pub fn on_pointer_moved(&mut self, across: DVec2) {
        if let Some(button) = self.input.dragging.filter(|_| !self.input.has_mouse && !self.is_editing()) {
            self.camera.drag(&self.world, button, across);
        }
    }

    /// Turns the camera by a movement of the captured mouse. With the right button down in a 4D space, the slice turns
    /// instead.
    pub fn on_mouse_motion(&mut self, counts: DVec2) {
        let controls = self.settings.controls;
        let degrees = counts * DVec2::new(1.0, if controls.invert_y { -1.0 } else { 1.0 }) * controls.mouse_sensitivity;
        self.camera.turn_either(&self.world, degrees, self.input.dragging == Some(MouseButton::Right));
    }

    /// Takes a turn of the wheel that the interface has not consumed, in points.
    pub fn on_wheel(&mut self, points: f64) {
        let may_slice = self.world.has_w() && self.panels.object_window(&self.world).is_none();
        self.camera.scroll(points / Self::POINTS_PER_NOTCH, may_slice);
        self.panels.scroll -= points as f32;
    }

    /// Notes that the window has gained or lost the focus. Losing it lets go of every key and button.
    pub fn on_focus(&mut self, has_focus: bool) {
        self.input.is_unfocused = !has_focus;
        if !has_focus {
            self.input.dragging = None;
            self.release_keys();
        }
    }

    /// Opens a file that has been dropped on the window or, in the editor, adds it to the world.
    pub fn on_file_dropped(&mut self, url: &str) {
        if self.is_editing() {
            self.add_file(url.to_owned(), false)
        } else {
            self.perform(UiAction::Open(Target::new(url)))
        }
    }

    /// Lets go of every key.
    pub fn release_keys(&mut self) {
        self.input.keys.release_all();
    }

    /// Whether the pointer is captured for looking about.
    pub fn has_mouse(&self) -> bool {
        self.input.has_mouse
    }

    /// Notes that the window has captured or freed the pointer.
    pub fn set_has_mouse(&mut self, has_mouse: bool) {
        self.input.has_mouse = has_mouse;
    }

    /// Whether the pointer is captured, and is now needed for something else.
    pub fn must_free_mouse(&self) -> bool {
        self.input.has_mouse && (self.needs_pointer() || self.mode() == Action::Orbit)
    }

    /// Whether the console is open, and so takes the keys.
    pub fn is_console_open(&self) -> bool {
        self.social.console.line.is_some()
    }
}
