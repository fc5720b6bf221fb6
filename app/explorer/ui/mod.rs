//! The interface over the picture.

mod adjust;
mod debug;
mod help;
mod hud;
mod opening;
mod theme;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub(super) use adjust::Draft;
pub(super) use debug::Readings;
use enfilade_messages::Problem;
use enfilade_messages::place::Place;
pub(super) use theme::dress;

use super::tour::Tour;

const NOTICE_LIFE: Duration = Duration::from_secs(12);
const MAX_NOTICES: usize = 3;
const FRAMES_KEPT: usize = 120;

/// What the interface is showing. It outlives the graphics device, which egui's own state does not.
pub(super) struct Panels {
    pub shows_help: bool,
    pub shows_debug: bool,
    /// Whether the pointer is captured for looking about.
    pub has_mouse: bool,
    /// The corrections being tried, while their panel is open.
    pub draft: Option<Draft>,
    shows_colliders: bool,
    /// Whether the last failure to open something has been read and dismissed, and whether it is on screen.
    pub is_failure_dismissed: bool,
    shows_failure: bool,
    entered: Instant,
    notices: VecDeque<(Instant, String)>,
    /// For the latest frames: the milliseconds of work, and the seconds since the one before.
    frames: VecDeque<(f32, f64)>,
}

impl Panels {
    pub(super) fn new(shows_debug: bool) -> Self {
        Self {
            shows_help: false,
            shows_debug,
            has_mouse: false,
            draft: None,
            shows_colliders: true,
            is_failure_dismissed: false,
            shows_failure: false,
            entered: Instant::now(),
            notices: VecDeque::new(),
            frames: VecDeque::new(),
        }
    }

    /// Starts afresh in a new place.
    pub(super) fn enter(&mut self, place: &Place) {
        self.entered = Instant::now();
        self.draft = self.draft.map(|_| Draft::of(place));
        self.notices.clear();
        self.notify_of(&place.notes);
    }

    pub(super) fn notify(&mut self, text: String) {
        self.notices.retain(|(_, shown)| *shown != text);
        self.notices.truncate(MAX_NOTICES - 1);
        self.notices.push_front((Instant::now(), text));
    }

    pub(super) fn notify_of(&mut self, notes: &[Problem]) {
        notes.iter().for_each(|note| self.notify(sentence(&note.message)));
    }

    pub(super) fn dismiss(&mut self) {
        (self.shows_help, self.draft) = (false, None);
        self.is_failure_dismissed |= self.shows_failure;
    }

    /// Whether something is open that has to be clicked.
    pub(super) fn needs_pointer(&self) -> bool {
        self.draft.is_some() || self.shows_failure
    }

    pub(super) fn note_frame(&mut self, work: Duration, interval_secs: f64) {
        self.frames.truncate(FRAMES_KEPT - 1);
        self.frames.push_front((work.as_secs_f32() * 1000.0, interval_secs));
    }
}

pub(super) fn show(context: &egui::Context, tour: &mut Tour, readings: &Readings<'_>) {
    tour.panels.notices.retain(|(since, _)| since.elapsed() < NOTICE_LIFE);
    if let Some(place) = tour.place().cloned() {
        if tour.panels.shows_debug {
            debug::show(context, tour, &place, readings);
        }
        hud::show(context, tour, &place);
        adjust::show(context, tour, &place, &readings.camera);
        if tour.panels.shows_help {
            help::show(context);
        }
    }
    opening::show(context, tour);
    if tour.panels.has_mouse {
        context.set_cursor_icon(egui::CursorIcon::None);
    }
}

/// A problem's message, which is a clause, as a sentence.
fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
