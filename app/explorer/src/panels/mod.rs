//! The state of the interface's panels.

mod adjustment;
pub(crate) mod minimap;
mod notices;
pub(crate) mod question;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

pub(crate) use adjustment::{Adjustment, scale_of};
use enfilade_messages::id::SpaceKey;
use glam::DVec3;
use minimap::{Minimap, MinimapSize};
pub(crate) use notices::Notices;
use question::{Question, ScaleQuestion};

pub(crate) const FRAMES_KEPT: usize = 120;

/// Which panels are open, and what they hold. It outlives the graphics device, which egui's own state does not.
pub(crate) struct Panels {
    pub shows_help: bool,
    pub shows_debug: bool,
    /// The corrections being tried, while their panel is open.
    pub adjustment: Option<Adjustment>,
    /// What is being asked about the capture that the visitor is in.
    pub question: Option<Question>,
    pub menu: Option<Menu>,
    /// The number of the choice that a gamepad is on. It is `None` unless a gamepad was the last thing to be pressed.
    pub cursor: Option<usize>,
    /// How far an object's window is yet to be scrolled, in points.
    pub scroll: f32,
    /// The ends of what is being measured, while the ruler is out.
    pub ruler: Option<Vec<DVec3>>,
    pub minimap: Minimap,
    pub shows_colliders: bool,
    /// When the visitor entered the space that they are in.
    pub entered: Duration,
    /// The spaces whose warnings have been shown.
    visited: BTreeSet<SpaceKey>,
    pub notices: Notices,
    /// The times of the latest frames, newest first.
    pub frames: VecDeque<FrameTime>,
}

pub(crate) struct FrameTime {
    pub work_millis: f32,
    /// The time since the frame before.
    pub interval_secs: f64,
}

impl Panels {
    pub(crate) fn new(shows_debug: bool, now: Duration) -> Self {
        Self {
            shows_help: false,
            shows_debug,
            adjustment: None,
            question: None,
            menu: None,
            cursor: None,
            scroll: 0.0,
            ruler: None,
            minimap: Minimap::default(),
            shows_colliders: true,
            entered: now,
            visited: BTreeSet::new(),
            notices: Notices::default(),
            frames: VecDeque::new(),
        }
    }

    /// Records a visit to a space, and returns whether it is the first since the world was opened.
    pub(crate) fn mark_visited(&mut self, space: &SpaceKey) -> bool {
        self.visited.retain(|other| other.generation == space.generation);
        self.visited.insert(space.clone())
    }

    /// Closes the help, the corrections, the ruler and any question, and says whether any was open.
    pub(crate) fn close(&mut self) -> bool {
        std::mem::take(&mut self.shows_help)
            | self.adjustment.take().is_some()
            | self.ruler.take().is_some()
            | self.question.take().is_some()
    }

    /// The question on screen. The panel of corrections hides it.
    pub(crate) fn question(&self) -> Option<&Question> {
        self.question.as_ref().filter(|_| self.adjustment.is_none())
    }

    pub(crate) fn scale_question(&self) -> Option<&ScaleQuestion> {
        match self.question()? {
            Question::Scale(question) => Some(question),
            Question::Up(_) => None,
        }
    }

    /// Whether a panel is open that is meant to be clicked.
    pub(crate) fn needs_pointer(&self) -> bool {
        self.adjustment.is_some()
            || self.menu.is_some()
            || self.ruler.is_some()
            || self.question.is_some()
            || self.minimap.size == MinimapSize::Large
    }

    pub(crate) fn note_frame(&mut self, work: Duration, interval_secs: f64) {
        self.frames.truncate(FRAMES_KEPT - 1);
        self.frames.push_front(FrameTime { work_millis: work.as_secs_f32() * 1000.0, interval_secs });
    }
}

/// The Escape menu, while it is open.
pub(crate) struct Menu {
    pub was_paused: bool,
    pub tab: Tab,
    /// The path or URL being typed.
    pub address: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tab {
    Places,
    Worlds,
    Settings,
    Sound,
}

impl Menu {
    pub(crate) fn new(tab: Tab, was_paused: bool) -> Self {
        Self { was_paused, tab, address: String::new() }
    }
}
