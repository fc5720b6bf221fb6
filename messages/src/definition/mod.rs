//! Space files and world files, and what it means to open something.
//!
//! A host writes those files as JSON, following `enfilade schema`, and finds a world's layers in its
//! [`Atlas`](crate::atlas::Atlas).

// The serde types here are the one definition of both formats: they read them, write them and give their JSON Schemas.

mod connector;
mod lighting;
mod object;
mod requirement;
mod space;
mod starter;
mod story;
mod world;

use std::collections::BTreeMap;

use derive_setters::Setters;
use glam::DVec3;
pub use lighting::Colour;
pub use requirement::{Requirement, WaypointId};
use serde::{Deserialize, Serialize};
pub use starter::Starter;
pub use world::{Corridor, CorridorStyle, Layer, Visibility, Waypoint};

use crate::Problem;
use crate::furnishing::ObjectDefsHandle;
use crate::geometry::Transform;
use crate::id::SpaceId;

#[doc(hidden)]
pub use self::{
    connector::{Connector, ConnectorInfo, Link, LinkKind},
    lighting::{Ambient, Lighting, Sky, Sun},
    object::{Component, CustomLayer, Import, Object, Settings},
    space::{BaseLayer, Boundary, Collider, ColliderKind, SpaceFile, SplatLevel, SplatReference},
    story::{Cinematic, Dialogue, DialogueCue, Keyframe, Voice},
    world::WorldFile,
};

/// The newest version of space files and world files that this build reads, and the one that it writes.
#[doc(hidden)]
pub const FILE_VERSION: u32 = 1;

/// The name that opens the built-in world.
pub const DEMO: &str = "demo";

/// A capture, space or world to open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Target {
    /// The path or http(s) URL of a splat file, a space file or a world file, or [`DEMO`].
    pub url: String,
    /// Values to use in the first space, in place of the detected or written ones.
    pub overrides: Overrides,
    /// The [`Layer::capture_transform`] of the layer that has this target as its map.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[setters(skip)]
    pub capture_transform: Option<Box<Transform>>,
}

impl Target {
    /// A target that opens `url` with no overrides.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }

    /// Sets the [`Layer::capture_transform`] of the layer that has this target as its map.
    #[doc(hidden)]
    #[must_use]
    pub fn pinned(self, capture_transform: Option<Transform>) -> Self {
        Self { capture_transform: capture_transform.map(Box::new), ..self }
    }

    /// Whether the target overrides the first space's up direction, scale or spawn.
    #[doc(hidden)]
    pub fn is_corrected(&self) -> bool {
        self.overrides.with_antialiased(false) != Overrides::default()
    }
}

/// Corrections to a capture's orientation, scale and spawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Overrides {
    /// The up direction, in the file frame.
    pub up: Option<DVec3>,
    /// Metres for each unit of the file.
    pub scale: Option<f64>,
    /// Where visitors arrive, in the resulting space frame.
    pub spawn: Option<DVec3>,
    /// Whether the capture was trained with antialiasing, though its file does not say so.
    #[serde(default)]
    pub antialiased: bool,
}

/// Everything needed to load one map, with its URLs resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct SpaceDef {
    /// The space file or bare capture that the definition was read from.
    pub target: Target,
    /// The file's `id`, or else its stem.
    pub id: SpaceId,
    /// The name shown to visitors.
    pub name: String,
    /// The capture, its colliders and its connectors.
    pub layer: BaseLayer,
    /// The space's objects, cinematics and dialogue.
    #[serde(rename = "inventory")]
    pub object_defs: ObjectDefsHandle,
    /// The URL at which the target was found, after redirects.
    pub found_at: String,
    /// For each `spaceId` that a link gives no `url` for, the file of that name beside this one.
    pub beside: BTreeMap<SpaceId, String>,
    /// Whether the target is a bare capture, whose up and scale must be detected.
    pub bare: bool,
    /// The most splats that the device should be given, which picks the level shown. `None` shows the whole capture.
    pub splat_budget: Option<u64>,
    /// Warnings about the file's text.
    pub notes: Vec<Problem>,
}

impl SpaceDef {
    /// Whether the target is a splat file. Unlike [`bare`](Self::bare), this holds when its layer has pinned its frame.
    pub fn is_capture(&self) -> bool {
        self.layer.splat.as_ref().is_some_and(|splat| splat.url == self.target.url)
    }

    /// Gives a bare capture a layer's [`capture_transform`](Layer::capture_transform), so that nothing is detected.
    #[must_use]
    pub fn pinned(mut self, capture_transform: Option<Transform>) -> Self {
        if let Some(transform) = capture_transform.filter(|_| self.bare) {
            self.layer.transform = transform;
            self.bare = false;
        }
        self
    }
}
