//! What passes between one visitor and the objects round them.

use derive_setters::Setters;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::{AssetId, ObjectId};

/// Something that a visitor does. The order of the variants is part of the network protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Act {
    /// Uses the object in focus, or throws what is held.
    Interact,
    /// Lets go of what is held.
    Drop,
    /// Picks a choice of the open window, counted from 0.
    Answer(u32),
    /// Closes it.
    Dismiss,
    /// Ends the cinematic or, with none, the dialogue.
    Skip,
    /// Presses a number key, for scripts to hear.
    Press(u8),
    /// Says where a hand is, in metres to the right of, above and ahead of the eye. It picks the focus, and carries what
    /// is held. With none, the gaze does.
    Reach(Option<Vec3>),
}

/// All that a space's objects show to one visitor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VisitorUi {
    /// What they would interact with.
    pub focus: Option<Focus>,
    /// The window that is open.
    pub window: Option<Window>,
    /// The text on their screen.
    pub caption: Option<Caption>,
    /// The dialogue that is being said to them.
    pub dialogue: Option<StoryPlayback>,
    /// The cinematic that has their camera.
    pub cinematic: Option<StoryPlayback>,
}

/// An object that is within a visitor's reach.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    /// Which.
    pub object: ObjectId,
    /// What interacting would do: `look`, `open`, `use`, `take` or `throw`, which are translated, or an author's words.
    pub verb: String,
    /// What the object is called, if anything.
    pub label: Option<String>,
}

/// Something to read, or a question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Window {
    /// The heading.
    pub title: String,
    /// Plain text.
    pub text: String,
    /// Pictures.
    pub pictures: Vec<AssetId>,
    /// An http(s) URL to offer. Only the visitor's own choice opens it, which counts as the first.
    pub link: Option<String>,
    /// What may be answered.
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
    /// Plain text.
    pub text: String,
    /// The tick at which it goes.
    pub until: u64,
}

/// A dialogue or a cinematic that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoryPlayback {
    /// Its place among its space's.
    pub index: usize,
    /// The tick at which it began.
    pub since: u64,
}

impl StoryPlayback {
    /// How long it has gone on.
    pub fn seconds(&self, tick: f64) -> f64 {
        super::object_state::seconds(self.since, tick)
    }
}
