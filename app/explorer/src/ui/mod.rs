//! The egui interface over the picture. `Panels` holds its state, and `show` draws all of it in each frame.

mod actors;
mod adjust;
mod compass;
mod console;
mod debug;
mod editor;
mod gesture;
mod help;
mod hud;
pub(crate) mod marks;
mod menu;
mod minimap;
mod objects;
pub(crate) mod opening;
mod people;
pub(crate) mod prompts;
mod question;
mod ruler;
mod sensors;
mod texture;
pub(crate) mod theme;
mod timeline;
mod viewport;
pub(crate) mod window;

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

pub(crate) use adjust::Adjustment;
pub use debug::RenderStats;
use enfilade_messages::id::SpaceKey;
use glam::DVec3;
pub(crate) use menu::{Menu, Tab};
pub(crate) use theme::dress;

use super::prompt::Prompt;
use super::question::Question;
use super::state::Explorer;

/// A notice stays this long, and longer by so much for each letter.
const NOTICE_TIME: Duration = Duration::from_secs(3);
const NOTICE_TIME_PER_LETTER: Duration = Duration::from_millis(50);
const MAX_NOTICES: usize = 3;
const FRAMES_KEPT: usize = 120;

/// What the interface is showing. It outlives the graphics device, which egui's own state does not.
pub(crate) struct Panels {
    pub shows_help: bool,
    pub shows_debug: bool,
    /// Whether the pointer is captured for looking about.
    pub has_mouse: bool,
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
    pointer: gesture::Pointer,
    /// The handle of a gizmo that is being dragged.
    grip: Option<editor::Grip>,
    shows_colliders: bool,
    /// When the visitor entered the space that they are in.
    pub entered: Duration,
    /// The spaces whose warnings have been shown.
    visited: BTreeSet<SpaceKey>,
    /// The notices, newest first.
    notices: VecDeque<TimedNotice>,
    /// The times of the latest frames, newest first.
    frames: VecDeque<FrameTime>,
}

struct TimedNotice {
    prompt: Prompt,
    /// When the notice goes. It is `None` until the first frame that shows the notice.
    expiry: Option<Duration>,
}

struct FrameTime {
    work_millis: f32,
    /// The time since the frame before.
    interval_secs: f64,
}

impl Panels {
    pub(crate) fn new(shows_debug: bool, now: Duration) -> Self {
        Self {
            shows_help: false,
            shows_debug,
            has_mouse: false,
            adjustment: None,
            question: None,
            menu: None,
            cursor: None,
            scroll: 0.0,
            ruler: None,
            pointer: gesture::Pointer::default(),
            grip: None,
            shows_colliders: true,
            entered: now,
            visited: BTreeSet::new(),
            notices: VecDeque::new(),
            frames: VecDeque::new(),
        }
    }

    /// Records a visit to a space, and returns whether it is the first since the world was opened.
    pub(crate) fn mark_visited(&mut self, space: &SpaceKey) -> bool {
        self.visited.retain(|other| other.generation == space.generation);
        self.visited.insert(space.clone())
    }

    pub(crate) fn notify(&mut self, prompt: Prompt) {
        self.notices.retain(|notice| notice.prompt != prompt);
        self.notices.truncate(MAX_NOTICES - 1);
        self.notices.push_front(TimedNotice { prompt, expiry: None });
    }

    /// Starts the time of each new notice, and removes those whose time is up.
    pub(crate) fn expire_notices(&mut self, now: Duration) {
        self.notices.retain_mut(|TimedNotice { prompt, expiry }| {
            let letters = prompt.title.len() + prompt.detail.as_ref().map_or(0, String::len);
            let lifetime = NOTICE_TIME + NOTICE_TIME_PER_LETTER * letters.min(200) as u32;
            now < *expiry.get_or_insert(now + lifetime)
        });
    }

    pub(crate) fn notices(&self) -> impl Iterator<Item = &Prompt> {
        self.notices.iter().map(|notice| &notice.prompt)
    }

    pub(crate) fn clear_notices(&mut self) {
        self.notices.clear();
    }

    /// Closes the help, the corrections, the ruler and any question, and says whether any was open.
    pub(crate) fn close(&mut self) -> bool {
        std::mem::take(&mut self.shows_help)
            | self.adjustment.take().is_some()
            | self.ruler.take().is_some()
            | self.question.take().is_some()
    }

    pub(crate) fn note_frame(&mut self, work: Duration, interval_secs: f64) {
        self.frames.truncate(FRAMES_KEPT - 1);
        self.frames.push_front(FrameTime { work_millis: work.as_secs_f32() * 1000.0, interval_secs });
    }
}

impl Explorer {
    /// Gives a new egui context the skin's palette, fonts and style.
    pub fn dress(&self, context: &egui::Context) {
        dress(context, self.extensions.skin.palette());
        self.extensions.skin.dress(context);
    }

    /// Takes the key events that stand for a gamepad's presses in the menu. They belong in egui's next input.
    pub fn take_key_events(&mut self) -> Vec<egui::Event> {
        let stroke = |(key, modifiers)| {
            [true, false].map(|pressed| egui::Event::Key { key, physical_key: None, pressed, repeat: false, modifiers })
        };
        self.devices.keystrokes.drain(..).flat_map(stroke).collect()
    }

    /// Draws the interface, and does what is clicked in it.
    pub fn show(&mut self, context: &egui::Context, stats: &RenderStats<'_>) {
        show(context, self, stats);
    }
}

fn show(context: &egui::Context, explorer: &mut Explorer, stats: &RenderStats<'_>) {
    let viewport = viewport::Viewport { camera: stats.scene.camera, screen: context.content_rect() };
    let gestures = explorer.panels.pointer.gestures(context);
    if let Some(place) = explorer.place().cloned().filter(|_| explorer.panels.menu.is_none()) {
        people::show(context, explorer, stats.scene, &viewport);
        if explorer.panels.shows_debug {
            debug::show(context, explorer, &place, stats);
        }
        if explorer.is_editing() {
            editor::show(context, explorer, &place, stats.scene, &viewport, &gestures);
        } else {
            marks::show(context, explorer, &place, &viewport);
            ruler::show(context, explorer, &place, stats.scene, &viewport, &gestures);
            objects::show(context, explorer, &viewport);
            hud::show(context, explorer);
            minimap::show(context, explorer);
            compass::show(context, explorer);
            adjust::show(context, explorer, &place, &stats.scene.camera);
            question::show(context, explorer, &place, stats.scene, &viewport, &gestures);
        }
        console::show(context, explorer);
        if explorer.panels.shows_help {
            help::show(context, explorer);
        }
    }
    if explorer.panels.shows_debug && explorer.panels.menu.is_none() && explorer.panels.adjustment.is_none() {
        actors::show(context, explorer);
    }
    if explorer.is_watching_log() {
        timeline::show(context, explorer, &viewport);
    }
    menu::show(context, explorer);
    opening::show(context, explorer);
    prompts::show(context, explorer, &viewport);
    if explorer.panels.has_mouse {
        context.set_cursor_icon(egui::CursorIcon::None);
    }
}
