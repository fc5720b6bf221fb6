//! Maps keys to actions and movement. Keys are known by position, so that every layout walks with the same fingers.

use std::collections::BTreeSet;

use glam::DVec4;

/// A key that the explorer uses, named as in the W3C's `KeyboardEvent.code` by its place on a US keyboard. A key of the
/// number pad counts as its twin in the main block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "each variant is the name of a key")]
pub enum KeyCode {
    KeyA,
    KeyB,
    KeyC,
    KeyD,
    KeyE,
    KeyF,
    KeyG,
    KeyH,
    KeyK,
    KeyL,
    KeyM,
    KeyN,
    KeyO,
    KeyP,
    KeyQ,
    KeyR,
    KeyS,
    KeyT,
    KeyU,
    KeyV,
    KeyW,
    KeyX,
    KeyZ,
    F1,
    F2,
    F3,
    F4,
    F6,
    F9,
    F11,
    ArrowDown,
    ArrowLeft,
    ArrowRight,
    ArrowUp,
    Backspace,
    Comma,
    Delete,
    End,
    Enter,
    Escape,
    Home,
    PageDown,
    PageUp,
    Period,
    ShiftLeft,
    ShiftRight,
    Slash,
    Space,
    Tab,
    /// A digit from 0 to 9.
    Digit(u8),
    /// Any key that does nothing.
    Other,
}

/// A button of the mouse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MouseButton {
    /// The primary button.
    Left,
    /// The secondary button.
    Right,
    /// Any other button.
    Other,
}

/// What input asks of the window, and the explorer cannot do itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowRequest {
    /// Lock and hide the pointer, for looking about.
    CaptureMouse,
    /// Unlock and show the pointer.
    FreeMouse,
    /// Enter or leave full screen.
    ToggleFullscreen,
    /// Destroy the graphics device, to test recovery.
    LoseDevice,
}

/// What one press of a key does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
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
    pub(crate) fn of(key: KeyCode) -> Option<Self> {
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
            KeyCode::Slash => Self::OpenConsole("/"),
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
            KeyCode::Enter => Self::Confirm,
            KeyCode::Digit(digit) => Self::Digit(digit),
            _ => return None,
        })
    }

    /// The action of a letter pressed with Ctrl or ⌘. Chords go by letter and not by position, as in other programs.
    pub(crate) fn of_chord(letter: &str, has_shift: bool) -> Option<Self> {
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
pub(crate) struct HeldKeys {
    down: BTreeSet<KeyCode>,
    /// The held keys that have been used on an object, and so do not move the visitor until they are released.
    consumed: BTreeSet<KeyCode>,
}

impl HeldKeys {
    pub(crate) fn set(&mut self, key: KeyCode, is_down: bool) {
        if is_down {
            self.down.insert(key);
        } else {
            self.consumed.remove(&key);
            self.down.remove(&key);
        }
    }

    /// Notes that the key for an action has been used on an object.
    pub(crate) fn consume(&mut self, action: Action) {
        self.consumed.extend(self.down.iter().filter(|&&key| Action::of(key) == Some(action)));
    }

    pub(crate) fn release_all(&mut self) {
        *self = Self::default();
    }

    /// The direction asked for, as right, up, forward and ana. Going diagonally is no faster. In a 4D space, Q and E
    /// move along W instead of sinking and rising.
    pub(crate) fn direction(&self, has_w: bool) -> DVec4 {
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
    pub(crate) fn turn(&self) -> f64 {
        self.axis(&[KeyCode::ArrowLeft], &[KeyCode::ArrowRight])
    }

    pub(crate) fn is_jumping(&self) -> bool {
        self.any(&[KeyCode::Space])
    }

    pub(crate) fn is_running(&self) -> bool {
        self.any(&[KeyCode::ShiftLeft, KeyCode::ShiftRight])
    }

    fn any(&self, keys: &[KeyCode]) -> bool {
        keys.iter().any(|key| self.down.contains(key) && !self.consumed.contains(key))
    }

    fn axis(&self, more: &[KeyCode], less: &[KeyCode]) -> f64 {
        f64::from(self.any(more)) - f64::from(self.any(less))
    }
}
