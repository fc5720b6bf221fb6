//! Holds the up and the scale that a user has given for captures about which detection was in doubt.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use enfilade_messages::Result;
use enfilade_messages::definition::{Overrides, Target};
use enfilade_messages::id::ContentHash;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::Library;
use crate::parse::SCALES;

/// A capture's key covers this many blocks of its file, evenly spaced. Changing either number forgets every answer.
const KEY_BLOCKS: u64 = 16;
const KEY_BLOCK_BYTES: u64 = 64 << 10;

/// What a user has said about one capture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// Which way is up, in the file frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up: Option<DVec3>,
    /// Metres for each unit of the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<f64>,
}

/// Answers by [capture key](Library::capture_key). Clones share them. A library has none unless it is given some.
#[derive(Clone, Debug, Default)]
pub struct Answers(Arc<RwLock<BTreeMap<String, Answer>>>);

impl Answers {
    /// A copy of every answer.
    pub fn to_map(&self) -> BTreeMap<String, Answer> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Replaces every answer.
    pub fn replace(&self, answers: BTreeMap<String, Answer>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = answers;
    }
}

#[doc(hidden)]
impl Library {
    /// A hash that identifies a capture by its contents. It reads a megabyte at most, so that opening stays quick.
    pub fn capture_key(&self, url: &str) -> Result<String> {
        let file = self.open(url)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&file.size().to_le_bytes());
        let stride = file.size().div_ceil(KEY_BLOCKS).max(KEY_BLOCK_BYTES);
        for block in 0..file.size().div_ceil(stride) {
            let start = block * stride;
            hasher.update(&file.read_range(start, KEY_BLOCK_BYTES.min(file.size() - start))?);
        }
        Ok(ContentHash::of_digest(hasher.finalize().as_bytes()).to_string())
    }

    /// A bare capture's overrides, with the user's answer in place of any that it lacks. An impossible answer is ignored.
    pub(crate) fn overrides_with_answer(&self, capture: &Target) -> Result<Overrides> {
        let overrides = capture.overrides;
        let answers = self.answers.to_map();
        if answers.is_empty() {
            return Ok(overrides);
        }
        let answer = answers.get(&self.capture_key(&capture.url)?).copied().unwrap_or_default();
        let up = answer.up.and_then(DVec3::try_normalize);
        let scale = answer.scale.filter(|scale| SCALES.contains(scale));
        Ok(overrides.with_up(overrides.up.or(up)).with_scale(overrides.scale.or(scale)))
    }
}
