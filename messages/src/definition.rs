//! The space file, and what it means to open something.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::geometry::{Pose, Transform};
use crate::id::SpaceId;

/// The newest version of the space file that this build reads, and the one that it writes.
pub const SPACE_FILE_VERSION: u32 = 1;

/// The name that opens the built-in room.
pub const DEMO: &str = "demo";

/// A space file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SpaceFile {
    /// The version of the format.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// The space's name in events and results; by default, the file's stem.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The name shown to visitors; by default, the id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The capture, and what makes it walkable.
    pub base_layer: BaseLayer,
}

/// A space's capture, and what makes it walkable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BaseLayer {
    /// The capture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub splat: Option<SplatReference>,
    /// Takes the capture's file frame to the space frame.
    pub transform: Transform,
    /// Where visitors arrive; by default, a place is chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spawn_point: Option<Pose>,
    /// What is solid; by default, colliders are made from the capture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub colliders: Option<Vec<Collider>>,
}

/// Names a capture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplatReference {
    /// A path, relative to the file that holds it.
    pub url: String,
}

/// One entry of a space's `colliders`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collider {
    /// What sort of collider it is.
    #[serde(rename = "type")]
    pub kind: ColliderKind,
    /// A model's path, relative to the file that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Takes the unit cube or the model to the space frame.
    #[serde(default)]
    pub transform: Transform,
}

/// The sorts of [`Collider`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColliderKind {
    /// Made from the capture.
    Splat,
    /// A unit cube.
    Box,
    /// A unit cube cut out of what is made from the capture.
    Clear,
    /// The triangles of an OBJ or glTF file.
    Model,
}

/// Something to open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The path of a splat file or a space file, or [`DEMO`].
    pub url: String,
    /// What to use in place of the detected or written values.
    pub overrides: Overrides,
}

impl Target {
    /// Opens `url` as it is.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), overrides: Overrides::default() }
    }
}

/// Corrections to how a capture stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides {
    /// Which way is up, in the file frame.
    pub up: Option<DVec3>,
    /// Metres for each unit of the file.
    pub scale: Option<f64>,
    /// Where visitors arrive, in the resulting space frame.
    pub spawn: Option<DVec3>,
}

/// Everything needed to load one space, with its URLs resolved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blueprint {
    /// What was opened.
    pub target: Target,
    /// The space's name in events and results.
    pub id: SpaceId,
    /// The name shown to visitors.
    pub name: String,
    /// The capture and its colliders.
    pub layer: BaseLayer,
    /// Whether the target is a bare capture, whose up and scale must be detected.
    pub bare: bool,
}
