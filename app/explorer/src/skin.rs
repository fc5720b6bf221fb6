//! How the explorer's interface looks. A host replaces any part of it by implementing [`Skin`].

use derive_setters::Setters;
use egui::load::SizedTexture;
use egui::{Color32, Context, Painter, Pos2, Rect};

use crate::ui;

/// Draws the parts of the interface that a visitor meets. Each method has Enfilade's own as its default, and is given
/// text in the visitor's language. Keys and gamepads work whatever is drawn.
#[doc(alias = "UiTheme")]
pub trait Skin: Send + Sync {
    /// The colours of every panel.
    fn palette(&self) -> Palette {
        Palette::LAMPLIGHT
    }

    /// Changes fonts and styles, after the palette has been applied.
    fn dress(&self, _context: &Context) {}

    /// Draws the window that an object has opened, and returns what has been clicked.
    fn window(&self, context: &Context, window: &Window) -> Option<Reply> {
        ui::window::show(context, window)
    }

    /// Draws the label of a portal, or of the object in focus, and returns the rectangle that it covers.
    fn label(&self, painter: &Painter, label: &Label) -> Rect {
        ui::marks::plate(painter, label)
    }

    /// Draws all that is being said or asked, the most pressing first. Gives the `number` of a choice that is clicked.
    fn prompts(&self, context: &Context, notices: &[Notice]) -> Option<usize> {
        ui::prompts::stack(context, notices)
    }

    /// Draws the screen that says why a world did not open, or why a visit is over. Gives the `number` of a choice that
    /// is clicked.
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
    /// The background of panels.
    pub ink: Color32,
    /// The colour of text.
    pub paper: Color32,
    /// The colour of secondary text.
    pub muted: Color32,
    /// The accent colour, for headings and for what is selected.
    pub lamp: Color32,
    /// The colour of errors.
    pub alarm: Color32,
    /// The background of buttons.
    pub raised: Color32,
}

impl Palette {
    /// Enfilade's own palette.
    pub const LAMPLIGHT: Self = Self {
        ink: Color32::from_rgb(14, 13, 15),
        paper: Color32::from_rgb(244, 237, 224),
        muted: Color32::from_rgb(172, 163, 150),
        lamp: Color32::from_rgb(240, 180, 90),
        alarm: Color32::from_rgb(240, 124, 100),
        raised: Color32::from_rgb(46, 42, 42),
    };
}

/// A window that an object has opened, with something to read or a question.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Window {
    /// The heading.
    pub title: String,
    /// Plain text.
    pub text: String,
    /// The pictures to show, as textures that the egui context has loaded.
    pub pictures: Vec<SizedTexture>,
    /// The URL that the first choice opens in a browser. It must be shown, since that is what the visitor agrees to.
    pub link: Option<String>,
    /// The answers that are offered.
    pub choices: Vec<Choice>,
    /// The label of the button that closes the window.
    pub close: String,
    /// How many points to scroll the text down, for a wheel or a gamepad whose input does not reach the egui context.
    pub scroll: f32,
}

/// What has been clicked in a [`Window`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// The choice with this `number`.
    Choose(usize),
    /// The button that closes the window.
    Close,
}

/// Something that the visitor is told, or asked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Notice {
    /// Where the notice's subject is on the screen, if it is in view.
    pub anchor: Option<Pos2>,
    /// A small heading over the title.
    pub rubric: Option<String>,
    /// The main text.
    pub title: String,
    /// Further text, under the title.
    pub detail: Option<String>,
    /// The choices that are offered.
    pub choices: Vec<Choice>,
}

/// One thing that may be picked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The index of this choice among all that are on the screen, from 0. The key 1 picks the first.
    pub number: usize,
    /// The choice's text.
    pub label: String,
    /// Why the choice is disabled, or what it is waiting for.
    pub note: Option<String>,
    /// Whether the choice can be picked.
    pub is_enabled: bool,
    /// Whether a gamepad has selected the choice.
    pub is_highlighted: bool,
}

/// A few words over something in the scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Label {
    /// The middle of the label's lower edge, on the screen.
    pub at: Pos2,
    /// The label's text.
    pub text: String,
    /// The key that does what the text says, if there is one.
    pub key: Option<String>,
    /// The label's opacity, from 0 to 1.
    pub strength: f32,
    /// Whether the way is open.
    pub is_enabled: bool,
}

/// The progress of a world's load.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loading {
    /// What the program is called.
    pub product: String,
    /// The world's name, which is empty until a world has been asked for.
    pub name: String,
    /// How much is done, from 0 to 1.
    pub fraction: f32,
    /// The current stage and the fraction, both as text; `None` before the load begins.
    pub stage: Option<[String; 2]>,
}
