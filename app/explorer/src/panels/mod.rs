//! The state of the interface's panels.

mod adjustment;
pub(crate) mod minimap;
mod notices;
pub(crate) mod question;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

pub(crate) use adjustment::{Adjustment, scale_of};
use enfilade_messages::furnishing::Window;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::Place;
use glam::DVec3;
use minimap::{Minimap, MinimapSize};
pub(crate) use notices::Notices;
use question::{Question, ScaleQuestion};

use crate::SnapshotSource;
use crate::world::WorldView;

pub(crate) const FRAMES_KEPT: usize = 120;

/// Which panels are open, and what they hold. It outlives the graphics device, which egui's own state does not.
#[derive(Default)]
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
        Self { shows_debug, shows_colliders: true, entered: now, ..Self::default() }
    }

    /// Resets the panels for another space, and returns whether this is its first visit since the world was opened.
    pub(crate) fn enter_space(&mut self, space: &SpaceKey, place: &Place, now: Duration) -> bool {
        self.entered = now;
        if let Some(ends) = &mut self.ruler {
            ends.clear();
        }
        self.adjustment = self.adjustment.map(|_| Adjustment::of(place));
        self.question = None;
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

    /// Opens the menu in place of the other panels, and pauses the world.
    pub(crate) fn open_menu(&mut self, tab: Tab, source: &mut SnapshotSource) {
        self.close();
        let was_paused = self.menu.as_ref().map_or(source.is_paused(), |menu| menu.was_paused);
        self.menu = Some(Menu { was_paused, tab, address: String::new() });
        source.set_paused(true);
    }

    pub(crate) fn show_tab(&mut self, tab: Tab) {
        if let Some(menu) = &mut self.menu {
            menu.tab = tab;
        }
    }

    /// Closes the menu, and leaves the world as paused as it was before.
    pub(crate) fn close_menu(&mut self, source: &mut SnapshotSource) {
        if let Some(menu) = self.menu.take() {
            source.set_paused(menu.was_paused);
        }
    }

    /// Takes a click of the ruler, with the point that it has hit, if any. A third click starts a new measurement.
    pub(crate) fn measure(&mut self, end: Option<DVec3>) {
        if let Some(ends) = &mut self.ruler {
            ends.drain(..ends.len() / 2 * 2);
            ends.extend(end);
        }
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

    /// The window that an object has open, unless something more pressing hides it.
    pub(crate) fn object_window<'a>(&self, world: &'a WorldView) -> Option<&'a Window> {
        world.visitor_ui()?.window.as_ref().filter(|_| self.menu.is_none() && world.failure().is_none())
    }

    /// Whether a panel is open that is meant to be clicked, such as a failure's prompt or a log's timeline.
    pub(crate) fn needs_pointer(&self, world: &WorldView) -> bool {
        self.adjustment.is_some()
            || self.menu.is_some()
            || self.ruler.is_some()
            || self.question.is_some()
            || self.minimap.size == MinimapSize::Large
            || world.failure().is_some()
            || world.is_watching_log()
    }

    pub(crate) fn note_frame(&mut self, work: Duration, interval_secs: f64) {
        self.frames.truncate(FRAMES_KEPT - 1);
        self.frames.push_front(FrameTime { work_millis: work.as_secs_f32() * 1000.0, interval_secs });
    }
}

/// The Escape menu, while it is open.
pub(crate) struct Menu {
    was_paused: bool,
    pub tab: Tab,
    /// The path or URL being typed.
    pub address: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tab {
    Places,
    Worlds,
    Settings,
    Sound,
}
