//! Maps keys to actions and movement. Keys are known by position, so that every layout walks with the same fingers.

use std::collections::BTreeSet;

use glam::DVec4;
use winit::keyboard::KeyCode;

const DIGITS: [[KeyCode; 2]; 10] = [
    [KeyCode::Digit0, KeyCode::Numpad0],
    [KeyCode::Digit1, KeyCode::Numpad1],
    [KeyCode::Digit2, KeyCode::Numpad2],
    [KeyCode::Digit3, KeyCode::Numpad3],
    [KeyCode::Digit4, KeyCode::Numpad4],
    [KeyCode::Digit5, KeyCode::Numpad5],
    [KeyCode::Digit6, KeyCode::Numpad6],
    [KeyCode::Digit7, KeyCode::Numpad7],
    [KeyCode::Digit8, KeyCode::Numpad8],
    [KeyCode::Digit9, KeyCode::Numpad9],
];

/// What one press of a key does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Jump,
    Walk,
    Fly,
    Orbit,
    BackToSpawn,
    Pause,
    Help,
    Adjust,
    Map,
    Ruler,
    Cutaway,
    /// Opens the editor, or leaves it for a walk.
    Edit,
    Undo,
    Redo,
    Save,
    Duplicate,
    Delete,
    Debug,
    FreeCamera,
    LoseDevice,
    Fullscreen,
    Dismiss,
    Menu,
    FreeMouse,
    ThirdPerson,
    /// Makes the slice of a 4D space square to W again.
    Straighten,
    /// Opens the console, with this text already typed.
    OpenConsole(&'static str),
    Point,
    Follow,
    Interact,
    Drop,
    /// Takes the choice with this number. With no choice on offer, the digit goes to scripts.
    Digit(u8),
    /// Takes the first choice, or the one that a gamepad is on.
    Confirm,
    /// Moves a log's playhead by this many ticks, and pauses.
    Step(i32),
    /// Moves a log's playhead by this many skips of a few seconds. In the editor, it goes to another layer.
    Skip(i32),
    SeekToStart,
    SeekToEnd,
    /// Looks through the eyes of a log's next visitor.
    NextVisitor,
}

impl Action {
    pub(super) fn of(key: KeyCode) -> Option<Self> {
        Some(match key {
            KeyCode::Space => Self::Jump,
            KeyCode::KeyE => Self::Interact,
            KeyCode::KeyQ => Self::Drop,
            KeyCode::KeyF => Self::Fly,
            KeyCode::KeyO => Self::Orbit,
            KeyCode::KeyR => Self::BackToSpawn,
            KeyCode::KeyV => Self::ThirdPerson,
            KeyCode::KeyB => Self::Straighten,
            KeyCode::KeyT => Self::OpenConsole(""),
            KeyCode::Slash | KeyCode::NumpadDivide => Self::OpenConsole("/"),
            KeyCode::KeyG => Self::Point,
            KeyCode::KeyL => Self::Follow,
            KeyCode::KeyP => Self::Pause,
            KeyCode::F1 | KeyCode::KeyH => Self::Help,
            KeyCode::F2 | KeyCode::KeyU => Self::Adjust,
            KeyCode::KeyM => Self::Map,
            KeyCode::KeyK => Self::Ruler,
            KeyCode::KeyX => Self::Cutaway,
            KeyCode::F6 => Self::Edit,
            KeyCode::Delete | KeyCode::Backspace => Self::Delete,
            KeyCode::F3 => Self::Debug,
            KeyCode::F4 => Self::FreeCamera,
            KeyCode::F9 => Self::LoseDevice,
            KeyCode::F11 => Self::Fullscreen,
            KeyCode::Comma => Self::Step(-1),
            KeyCode::Period => Self::Step(1),
            KeyCode::PageUp => Self::Skip(-1),
            KeyCode::PageDown => Self::Skip(1),
            KeyCode::Home => Self::SeekToStart,
            KeyCode::End => Self::SeekToEnd,
            KeyCode::KeyN => Self::NextVisitor,
            KeyCode::Escape => Self::Dismiss,
            KeyCode::Tab => Self::FreeMouse,
            KeyCode::Enter | KeyCode::NumpadEnter => Self::Confirm,
            _ => Self::Digit(DIGITS.iter().position(|keys| keys.contains(&key))? as u8),
        })
    }

    /// The action of a letter pressed with Ctrl or ⌘. Chords go by letter and not by position, as in other programs.
    pub(super) fn of_chord(letter: &str, has_shift: bool) -> Option<Self> {
        Some(match &*letter.to_lowercase() {
            "z" if !has_shift => Self::Undo,
            "z" | "y" => Self::Redo,
            "s" => Self::Save,
            "d" => Self::Duplicate,
            _ => return None,
        })
    }
}

/// The keys that are down.
#[derive(Default)]
pub(super) struct HeldKeys {
    down: BTreeSet<KeyCode>,
    /// The held keys that have been used on an object, and so do not move the visitor until they are released.
    consumed: BTreeSet<KeyCode>,
}

impl HeldKeys {
    pub(super) fn set(&mut self, key: KeyCode, is_down: bool) {
        if is_down {
            self.down.insert(key);
        } else {
            self.consumed.remove(&key);
            self.down.remove(&key);
        }
    }

    /// Notes that the key for an action has been used on an object.
    pub(super) fn consume(&mut self, action: Action) {
        self.consumed.extend(self.down.iter().filter(|&&key| Action::of(key) == Some(action)));
    }

    pub(super) fn release_all(&mut self) {
        *self = Self::default();
    }

    /// The direction asked for, as right, up, forward and ana. Going diagonally is no faster. In a 4D space, Q and E
    /// move along W instead of sinking and rising.
    pub(super) fn direction(&self, has_w: bool) -> DVec4 {
        let right = self.axis(&[KeyCode::KeyD], &[KeyCode::KeyA]);
        let forward = self.axis(&[KeyCode::KeyW, KeyCode::ArrowUp], &[KeyCode::KeyS, KeyCode::ArrowDown]);
        let (up, ana) = if has_w {
            let up = self.axis(&[KeyCode::Space], &[KeyCode::KeyC]);
            let ana = self.axis(&[KeyCode::KeyQ, KeyCode::KeyX], &[KeyCode::KeyE, KeyCode::KeyZ]);
            (up, ana)
        } else {
            (self.axis(&[KeyCode::Space, KeyCode::KeyE], &[KeyCode::KeyC, KeyCode::KeyQ]), 0.0)
        };
        DVec4::new(right, 0.0, forward, ana).normalize_or_zero().with_y(up)
    }

    /// Returns 1 for turning left, which is towards greater yaw, and −1 for turning right.
    pub(super) fn turn(&self) -> f64 {
        self.axis(&[KeyCode::ArrowLeft], &[KeyCode::ArrowRight])
    }

    pub(super) fn is_jumping(&self) -> bool {
        self.any(&[KeyCode::Space])
    }

    pub(super) fn is_running(&self) -> bool {
        self.any(&[KeyCode::ShiftLeft, KeyCode::ShiftRight])
    }

    fn any(&self, keys: &[KeyCode]) -> bool {
        keys.iter().any(|key| self.down.contains(key) && !self.consumed.contains(key))
    }

    fn axis(&self, more: &[KeyCode], less: &[KeyCode]) -> f64 {
        f64::from(self.any(more)) - f64::from(self.any(less))
    }
}
