//! The space file: one capture with its colliders, connectors, lighting and objects.

use glam::{DVec2, DVec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cinematic, Connector, CustomLayer, Dialogue, Import, Lighting, Voice};
use crate::detection::ScaleSource;
use crate::geometry::{Pose, Transform};
use crate::hyper::Point;

/// One space: a capture, what is solid in it, where it leads, and what it is furnished with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a space such as {\"baseLayer\": {}}")]
pub struct SpaceFile {
    /// Where an editor can find this format's JSON Schema.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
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
    /// Layers of objects.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub custom_layers: Vec<CustomLayer>,
    /// Paths for the camera.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cinematics: Vec<Cinematic>,
    /// Those who speak.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub voices: Vec<Voice>,
    /// What they say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dialogues: Vec<Dialogue>,
    /// A La-Fabrik map or a Rust4D scene to add.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<Import>,
}

/// A space's capture, and what makes it walkable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object such as {\"splat\": {\"url\": \"hall.spz\"}}")]
pub struct BaseLayer {
    /// The capture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub splat: Option<SplatReference>,
    /// Takes the capture's file frame to the space frame.
    pub transform: Transform,
    /// Where the scale in `transform` came from. It is a record, and changes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale_source: Option<ScaleSource>,
    /// 3, or 4 for a space that has a W axis and no capture. By default, 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 3, max = 4))]
    pub dimensions: Option<u8>,
    /// In a 4D space, the metres a second that props gain each second; by default, `[0, -9.81, 0, 0]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gravity: Option<Point>,
    /// Where visitors arrive; by default, a place is chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spawn_point: Option<Pose>,
    /// The light on objects, and what shows behind everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lighting: Option<Lighting>,
    /// What is solid; by default, colliders are made from the capture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub colliders: Option<Vec<Collider>>,
    /// Unseen walls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub boundaries: Vec<Boundary>,
    /// Doors and portals.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub connectors: Vec<Connector>,
}

/// Names a capture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "an object such as {\"url\": \"hall.spz\"}")]
pub struct SplatReference {
    /// A path or an http(s) URL, relative to the file that holds it.
    pub url: String,
    /// Whether a wave fills the capture in when it is a world's first space. By default it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reveal_on_enter: Option<bool>,
    /// Lighter versions of it, in the same file frame, for smaller devices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<SplatLevel>,
    /// Whether it was trained with antialiasing, which nerfstudio's and gsplat's files do not record. By default, as its file says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub antialiased: Option<bool>,
    /// What its red, green and blue are multiplied by, to match its neighbours' exposure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<[f64; 3]>")]
    pub gain: Option<DVec3>,
    /// Takes a unit cube to the part of the space frame whose splats are kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crop: Option<Transform>,
    /// Each takes a unit cube to a part whose splats are left out, and which can be walked through.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub erase: Vec<Transform>,
}

impl SplatReference {
    /// The fewest splats to make colliders from. Fewer would leave holes in a floor.
    pub const LEAST_SOLID_SPLATS: u64 = 200_000;

    /// A capture with no lighter levels.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            reveal_on_enter: None,
            levels: Vec::new(),
            antialiased: None,
            gain: None,
            crop: None,
            erase: Vec::new(),
        }
    }

    /// Whether the reference changes or removes any of the capture's splats.
    pub fn is_retouched(&self) -> bool {
        self.antialiased.is_some() || self.gain.is_some() || self.crop.is_some() || !self.erase.is_empty()
    }

    /// The URL of the level to show on a device that can draw `budget` splats: the largest that fits, or else the
    /// lightest. The whole capture states no size, so it is assumed to be twice as large as its largest level.
    pub fn url_to_show(&self, budget: Option<u64>) -> &str {
        let whole = self.levels.iter().map(|level| level.splats.saturating_mul(2)).max();
        let Some(budget) = budget.filter(|&budget| Some(budget) < whole) else { return &self.url };
        let fitting = self.levels.iter().filter(|level| level.splats <= budget).max_by_key(|level| level.splats);
        fitting.or(self.levels.iter().min_by_key(|level| level.splats)).map_or(&self.url, |level| &level.url)
    }

    /// The URL of the level that colliders are made from. Every device picks the same level, so that all visitors walk
    /// on the same floor.
    pub fn url_to_walk_on(&self) -> &str {
        let solid = self.levels.iter().filter(|level| level.splats >= Self::LEAST_SOLID_SPLATS);
        solid.min_by_key(|level| level.splats).map_or(&self.url, |level| &level.url)
    }
}

/// A lighter version of a capture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a level such as {\"url\": \"light.spz\", \"splats\": 300000}")]
pub struct SplatLevel {
    /// A path or an http(s) URL, relative to the file that holds it.
    pub url: String,
    /// How many splats it has.
    pub splats: u64,
}

/// One entry of a space's `colliders`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a collider such as {\"type\": \"box\"}")]
pub struct Collider {
    /// What sort of collider it is.
    #[serde(rename = "type")]
    pub kind: ColliderKind,
    /// A model's path or http(s) URL, relative to the file that holds it; or that of what `enfilade pack` made from the
    /// capture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Takes the unit cube or the model to the space frame.
    #[serde(default)]
    pub transform: Transform,
    /// Whether the space opens without a model that cannot be read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// In a 4D space, its coefficient of friction; by default, 0.6.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub friction: Option<f64>,
    /// In a 4D space, how much of its speed a prop keeps when it bounces off; by default, what the prop has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bounce: Option<f64>,
}

impl Collider {
    /// A collider with no optional fields.
    pub fn new(kind: ColliderKind, transform: Transform) -> Self {
        Self { kind, url: None, transform, optional: false, friction: None, bounce: None }
    }
}

/// The sorts of collider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ColliderKind {
    /// Made from the capture.
    Splat,
    /// A unit cube, or in a 4D space a unit tesseract.
    Box,
    /// In a 4D space, a ball that is 1 across.
    #[serde(alias = "sphere")]
    Ball,
    /// In a 4D space, all that is below its own Y = 0.
    Plane,
    /// A unit cube cut out of what is made from the capture.
    Clear,
    /// The triangles of an OBJ, FBX or glTF file.
    Model,
}

/// An unseen wall round a polygon, which shows only where it is touched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a boundary such as {\"points\": [[0, 0], [4, 0], [4, 4]]}")]
pub struct Boundary {
    /// The corners, each `[x, z]`. The last is joined to the first.
    #[schemars(with = "Vec<[f64; 2]>")]
    pub points: Vec<DVec2>,
    /// How far it rises above the spawn's floor, in metres.
    #[serde(default = "Boundary::usual_height")]
    pub height: f64,
}

impl Boundary {
    fn usual_height() -> f64 {
        3.0
    }

    /// The two ends of each side of the polygon. Sides of no length are skipped.
    pub fn sides(&self) -> impl Iterator<Item = [DVec2; 2]> + '_ {
        let ends = self.points.iter().zip(self.points.iter().cycle().skip(1));
        ends.map(|(&from, &to)| [from, to]).filter(|[from, to]| from != to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_level_shown_follows_the_device_and_the_level_walked_on_does_not() {
        let levels = [("middle", 1_000_000), ("tiny", 20_000), ("light", 300_000)];
        let levels = levels.map(|(url, splats)| SplatLevel { url: url.to_owned(), splats }).into();
        let splat = SplatReference { levels, ..SplatReference::new("whole") };
        let shown = [None, Some(2_000_000), Some(1_999_999), Some(300_000), Some(1)].map(|b| splat.url_to_show(b));
        assert_eq!(shown, ["whole", "whole", "middle", "light", "tiny"]);
        assert_eq!(splat.url_to_walk_on(), "light");
        assert_eq!(SplatReference::new("whole").url_to_show(Some(1)), "whole");
    }
}
