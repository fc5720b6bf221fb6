//! How the explorer's interface looks. A host replaces any part of it by implementing [`Skin`].

use derive_setters::Setters;
use egui::load::SizedTexture;
use egui::{Color32, Context, Painter, Pos2, Rect};

use crate::explorer::ui;

/// Draws the parts of the interface that a visitor meets. Each method has Enfilade's own as its default, and is given text
/// in the visitor's language. Keys and gamepads work whatever is drawn.
pub trait Skin: Send + Sync {
    /// The colours of every panel.
    fn palette(&self) -> Palette {
        Palette::LAMPLIGHT
    }

    /// Changes fonts and styles, after the palette has been applied.
    fn dress(&self, _context: &Context) {}

    /// Draws the window that an object has opened, and says what has been clicked.
    fn window(&self, context: &Context, window: &Window) -> Option<Reply> {
        ui::window::show(context, window)
    }

    /// Draws the label of a portal, or of the object in focus, and says what it has covered.
    fn label(&self, painter: &Painter, label: &Label) -> Rect {
        ui::marks::plate(painter, label)
    }

    /// Draws all that is being said or asked, the most pressing first. Gives the `number` of a choice that is clicked.
    fn prompts(&self, context: &Context, notices: &[Notice]) -> Option<usize> {
        ui::prompts::stack(context, notices)
    }

    /// The same for the screen that says why a world did not open, or why a visit is over.
    fn error(&self, context: &Context, notice: &Notice) -> Option<usize> {
        ui::prompts::failure(context, notice)
    }

    /// Draws the screen that is up until there is a world to see.
    fn loading(&self, context: &Context, loading: &Loading) {
        ui::opening::splash(context, loading);
    }
}

/// Enfilade's own skin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lamplight;

impl Skin for Lamplight {}

/// The interface's colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Palette {
    /// Of panels.
    pub ink: Color32,
    /// Of text.
    pub paper: Color32,
    /// Of text that matters less.
    pub muted: Color32,
    /// Of headings, and of what is chosen.
    pub lamp: Color32,
    /// Of failures.
    pub alarm: Color32,
    /// Of buttons.
    pub raised: Color32,
}

impl Palette {
    /// Enfilade's own.
    pub const LAMPLIGHT: Self = Self {
        ink: Color32::from_rgb(14, 13, 15),
        paper: Color32::from_rgb(244, 237, 224),
        muted: Color32::from_rgb(172, 163, 150),
        lamp: Color32::from_rgb(240, 180, 90),
        alarm: Color32::from_rgb(240, 124, 100),
        raised: Color32::from_rgb(46, 42, 42),
    };
}

/// Something to read, or a question.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Window {
    /// The heading.
    pub title: String,
    /// Plain text.
    pub text: String,
    /// Pictures, which the context has.
    pub pictures: Vec<SizedTexture>,
    /// The URL that the first choice opens in a browser. It must be shown, since that is what the visitor agrees to.
    pub link: Option<String>,
    /// What may be answered.
    pub choices: Vec<Choice>,
    /// The word for closing it.
    pub close: String,
    /// How many points the text is to be scrolled down, by a wheel or a gamepad that the context does not hear.
    pub scroll: f32,
}

/// What has been clicked in a [`Window`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// The choice with this `number`.
    Choose(usize),
    /// Whatever closes it.
    Close,
}

/// Something that the visitor is told, or asked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Notice {
    /// Where on the screen the thing that it is about is, if that is in view.
    pub anchor: Option<Pos2>,
    /// A small heading over the title.
    pub rubric: Option<String>,
    /// What is said.
    pub title: String,
    /// More about it.
    pub detail: Option<String>,
    /// What may be done.
    pub choices: Vec<Choice>,
}

/// One thing that may be picked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// Counted from 0 among all that are on the screen. The key 1 takes the first.
    pub number: usize,
    /// What it is.
    pub label: String,
    /// Why it is greyed, or what it is waiting for.
    pub note: Option<String>,
    /// Whether it can be picked.
    pub is_enabled: bool,
    /// Whether a gamepad is on it.
    pub is_highlighted: bool,
}

/// A few words over something in the scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Label {
    /// Where the middle of its lower edge is.
    pub at: Pos2,
    /// The words.
    pub text: String,
    /// The key that does what they say, if one does.
    pub key: Option<String>,
    /// How opaque it is, from 0 to 1.
    pub strength: f32,
    /// Whether the way is open.
    pub is_enabled: bool,
}

/// How a world's load stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loading {
    /// What the program is called.
    pub product: String,
    /// What the world is; empty until it has been asked for.
    pub name: String,
    /// How much is done, from 0 to 1.
    pub fraction: f32,
    /// What is being done, and the fraction in words; none before it begins.
    pub stage: Option<[String; 2]>,
}
