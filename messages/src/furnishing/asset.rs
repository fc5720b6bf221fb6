//! One thing that is loaded for a space's objects.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Form;
use crate::Problem;
use crate::definition::Settings;
use crate::geometry::Bounds;
use crate::model::Texture;

/// An [`AssetRequest`], by its place among all of its space's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AssetId(pub u32);

/// Something to load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AssetRequest {
    /// What an object looks like.
    Form {
        /// Its `type`.
        kind: String,
        /// Its `url` and its type's other keys.
        settings: Settings,
    },
    /// A picture, a sound, subtitles or text, at this URL.
    File(String),
}

impl AssetRequest {
    /// That of the model at `url`.
    pub fn model(url: &str) -> Self {
        Self::Form { kind: "model".to_owned(), settings: Settings::from_iter([("url".to_owned(), url.into())]) }
    }

    /// Its file, if it has one.
    pub fn url(&self) -> Option<&str> {
        match self {
            Self::Form { settings, .. } => settings.get("url")?.as_str(),
            Self::File(url) => Some(url),
        }
    }

    /// Whether it is a script, which a shared world's server keeps to itself.
    pub fn is_script(&self) -> bool {
        matches!(self, Self::File(url) if url.split(['?', '#']).chain([&**url]).any(|path| path.to_lowercase().ends_with(".lua")))
    }
}

/// What an [`AssetRequest`] has brought.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Asset {
    /// All that the simulation may know of it. A log holds this, so a replay needs no file.
    #[serde(rename = "gist")]
    pub info: AssetInfo,
    /// Warnings: what was left out of it.
    pub notes: Vec<Problem>,
    /// What is drawn or played; none for text, and in a log.
    #[serde(skip)]
    pub payload: Option<Payload>,
}

impl PartialEq for Asset {
    /// An asset is equal only to itself: one that has been loaded again is news.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The facts about a [`Asset`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AssetInfo {
    /// It is seen.
    Form {
        /// The box round it, in its own frame; none for what has no surface.
        bounds: Option<Bounds>,
        /// How far it reaches each way along W.
        half_depth: f64,
        /// The names of its animations.
        clips: Vec<String>,
    },
    /// It is shown in a window.
    Picture,
    /// It is heard, for so many seconds.
    Sound(f64),
    /// The cues of an SRT file.
    Subtitles(Vec<Subtitle>),
    /// Any other text, such as a script.
    Text(Arc<str>),
}

/// The bulk of a [`Asset`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Payload {
    /// What an object looks like.
    Form(Form),
    /// A picture.
    Picture(Arc<Texture>),
    /// The bytes of a sound file.
    Sound(Arc<[u8]>),
}

/// One cue of an SRT file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subtitle {
    /// The number printed above it.
    pub number: u32,
    /// When it appears, in seconds.
    pub from: f64,
    /// When it goes.
    pub until: f64,
    /// Its lines.
    pub text: String,
}
