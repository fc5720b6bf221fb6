//! One visitor's interaction with objects: the actions that they take, and the UI that they are shown.

use derive_setters::Setters;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{AssetId, ObjectId};

/// A visitor's action on the objects round them. The order of the variants is part of the network protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Act {
    /// Uses the object in focus, or throws the held prop.
    Interact,
    /// Lets go of the held prop.
    Drop,
    /// Picks a choice of the open window, counted from 0.
    Answer(u32),
    /// Closes the open window.
    Dismiss,
    /// Ends the cinematic or, if none is playing, the dialogue.
    Skip,
    /// Presses a number key, which scripts can react to.
    Press(u8),
    /// Gives the position of a hand, in metres to the right of, above and ahead of the eye. The hand picks the focus
    /// and carries the held prop. With `None`, the gaze does both.
    Reach(Option<Vec3>),
}

/// All that a space's objects show to one visitor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VisitorUi {
    /// The object that the visitor would interact with.
    pub focus: Option<Focus>,
    /// The window that is open.
    pub window: Option<Window>,
    /// The text on the visitor's screen.
    pub caption: Option<Caption>,
    /// The dialogue that the visitor is hearing.
    pub dialogue: Option<StoryPlayback>,
    /// The cinematic that controls the visitor's camera.
    pub cinematic: Option<StoryPlayback>,
}

/// An object that is within a visitor's reach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    /// The object's id.
    pub object: ObjectId,
    /// What interacting would do: `look`, `open`, `use`, `take` or `throw`, which are translated, or an author's words.
    pub verb: String,
    /// The object's label, if it has one.
    pub label: Option<String>,
}

#[doc(hidden)]
impl Focus {
    /// The verb for a prop that the visitor holds.
    pub const HELD_VERB: &str = "throw";

    /// Whether the object is a prop that the visitor holds.
    pub fn is_held(&self) -> bool {
        self.verb == Self::HELD_VERB
    }
}

/// A pop-up that shows a visitor some text, or asks them a question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Window {
    /// The heading.
    pub title: String,
    /// The body, as plain text.
    pub text: String,
    /// The pictures to show.
    pub pictures: Vec<AssetId>,
    /// An http(s) URL to offer. The link opens only if the visitor chooses it, and counts as the first choice.
    pub link: Option<String>,
    /// The answers that the visitor can choose from.
    pub choices: Vec<String>,
}

#[doc(hidden)]
impl Window {
    /// Whether a URL may be handed to a browser.
    pub fn is_link(url: &str) -> bool {
        let is_web =
            |(scheme, rest): (&str, &str)| matches!(&*scheme.to_lowercase(), "http" | "https") && !rest.is_empty();
        url.split_once("://").is_some_and(is_web) && !url.contains(|c: char| c.is_whitespace() || c.is_control())
    }
}

/// Text on a visitor's screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caption {
    /// The caption, as plain text.
    pub text: String,
    /// The tick at which the caption disappears.
    pub until: u64,
}

/// A dialogue or a cinematic that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoryPlayback {
    /// The index among the space's dialogues, or among its cinematics.
    pub index: usize,
    /// The tick at which playback began.
    pub since: u64,
}

impl StoryPlayback {
    /// How long playback has lasted at a tick.
    pub fn seconds(&self, tick: f64) -> f64 {
        super::object_state::seconds(self.since, tick)
    }
}
