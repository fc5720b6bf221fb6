//! The assets of a space's objects: the request for each, and the result of loading it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Form;
use crate::Problem;
use crate::definition::Settings;
use crate::geometry::Bounds;
use crate::model::Texture;

/// Identifies one of the assets that a space's objects load, by its index among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AssetId(pub u32);

/// An asset to load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AssetRequest {
    /// An object's appearance.
    Form {
        /// The object's `type`.
        kind: String,
        /// The object's `url`, and the other keys that its type reads.
        settings: Settings,
    },
    /// A picture, a sound, subtitles or text, at this URL.
    File(String),
}

impl AssetRequest {
    /// The request for the model at `url`.
    pub fn model(url: &str) -> Self {
        Self::Form { kind: "model".to_owned(), settings: Settings::from_iter([("url".to_owned(), url.into())]) }
    }

    /// The URL of the asset's file, if it has one.
    pub fn url(&self) -> Option<&str> {
        match self {
            Self::Form { settings, .. } => settings.get("url")?.as_str(),
            Self::File(url) => Some(url),
        }
    }

    /// Whether the asset is a script, which a shared world's server does not publish.
    pub fn is_script(&self) -> bool {
        let Self::File(url) = self else { return false };
        url.split(['?', '#']).chain([&**url]).any(|path| path.to_lowercase().ends_with(".lua"))
    }
}

/// The result of loading an [`AssetRequest`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Asset {
    /// The only part of the asset that the simulation may read. A log holds this, so a replay needs no file.
    #[serde(rename = "gist")]
    pub info: AssetInfo,
    /// Warnings about parts of the asset that were left out.
    pub notes: Vec<Problem>,
    /// The data to draw or play. Text has none, and neither has an asset that was read from a log.
    #[serde(skip)]
    pub payload: Option<Payload>,
}

impl PartialEq for Asset {
    /// An asset is equal only to itself, so that a reloaded asset counts as a change.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// The metadata of an [`Asset`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AssetInfo {
    /// An object's appearance.
    Form {
        /// The bounding box in the object's own frame, or `None` for a form with no surface.
        bounds: Option<Bounds>,
        /// How far the form extends each way along W.
        half_depth: f64,
        /// The names of the form's animation clips.
        clips: Vec<String>,
    },
    /// A picture, to be shown in a window.
    Picture,
    /// A sound, with its duration in seconds.
    Sound(f64),
    /// The cues of an SRT file.
    Subtitles(Vec<Subtitle>),
    /// Any other text, such as a script.
    Text(Arc<str>),
}

/// The large data of an [`Asset`], which only the renderer and the audio mixer read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Payload {
    /// An object's appearance.
    Form(Form),
    /// A picture.
    Picture(Arc<Texture>),
    /// The bytes of a sound file.
    Sound(Arc<[u8]>),
}

/// One cue of an SRT file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subtitle {
    /// The number written above the cue.
    pub number: u32,
    /// When the cue appears, in seconds.
    pub from: f64,
    /// When the cue disappears, in seconds.
    pub until: f64,
    /// The cue's lines of text.
    pub text: String,
}
