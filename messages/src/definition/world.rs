//! The world file: layers, their waypoints, and the corridors between them.

use std::collections::BTreeMap;

use derive_setters::Setters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Requirement;
use crate::geometry::{Bounds, Pose, Transform};
use crate::hyper::Point;
use crate::id::SpaceId;

/// Several spaces, and the corridors between them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a world such as {\"layers\": []}")]
pub struct WorldFile {
    /// Where an editor can find this format's JSON Schema.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The version of the format.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// What tells this world from others wherever it is moved, so that its edits and unlocks follow it.
    #[serde(default, rename = "worldId", skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The name shown to visitors; by default, the file's stem, or its folder's name for `world.json`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The key of the layer that visitors start in; by default, the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub main: Option<SpaceId>,
    /// The spaces.
    pub layers: Vec<Layer>,
    /// Boxes that move whoever enters them to another layer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub corridors: Vec<Corridor>,
    /// The skinned glTF models that visitors may be seen as, each under a name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub avatars: BTreeMap<String, String>,
}

/// A space, as a part of a world.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, Setters)]
#[serde(rename_all = "camelCase", expecting = "a layer such as {\"key\": \"hall\", \"map\": \"hall.json\"}")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Layer {
    /// Its name in links, events and results.
    pub key: SpaceId,
    /// A space file or a splat file: a path or an http(s) URL, relative to the file that holds it.
    pub map: String,
    /// If the map is a splat file, this takes its file frame to the space frame, and nothing is detected. It is written
    /// when something is first placed in the layer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capture_transform: Option<Transform>,
    /// The name shown to visitors; by default, the map's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    /// Words for a host to find it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// What gates every way in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Requirement>,
    /// Where visitors arrive; by default, at the map's spawn point.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spawn: Option<Pose>,
    /// When the menu lists it.
    #[serde(default)]
    pub visibility_mode: Visibility,
    /// Places to warp to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waypoints: Vec<Waypoint>,
}

impl Layer {
    /// A listed layer with no optional fields.
    pub(crate) fn new(key: SpaceId, map: String) -> Self {
        Self {
            key,
            map,
            capture_transform: None,
            display_name: None,
            tags: Vec::new(),
            requirements: Vec::new(),
            spawn: None,
            visibility_mode: Visibility::Listed,
            waypoints: Vec::new(),
        }
    }
}

/// When the menu lists a layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Visibility {
    /// Always.
    #[default]
    Listed,
    /// Once it has been visited.
    Discovered,
    /// Never.
    Hidden,
}

/// A place that is unlocked by coming near it, and can then be warped to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a waypoint such as {\"key\": \"well\", \"position\": [2, 0, 3]}")]
#[non_exhaustive]
pub struct Waypoint {
    /// Its name in requirements, scripts and events.
    pub key: String,
    /// The name shown to visitors; by default, the key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Where it is.
    pub position: Point,
    /// How near a visitor must come, in metres.
    #[serde(default = "Waypoint::usual_radius")]
    pub radius: f64,
    /// The way to face on arrival; by default, the same as before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub yaw: Option<f64>,
    /// How far to look up on arrival.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pitch: Option<f64>,
    /// Whether everybody starts with it.
    #[serde(default)]
    pub unlocked_by_default: bool,
    /// Whether it is reached from every layer, rather than only from its own.
    #[serde(default)]
    pub global: bool,
    /// What gates unlocking it and warping to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Requirement>,
}

impl Waypoint {
    fn usual_radius() -> f64 {
        1.5
    }
}

/// A box that moves whoever enters it to a box in another layer, keeping their offset in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a corridor, with a key, two layers and two boxes")]
#[non_exhaustive]
pub struct Corridor {
    /// Its name in events.
    pub key: String,
    /// The layer that has the entry box.
    pub from_layer: SpaceId,
    /// The layer that has the exit box.
    pub to_layer: SpaceId,
    /// Where it begins.
    pub entry_box: Bounds,
    /// Where it ends.
    pub exit_box: Bounds,
    /// Whether entering the exit box leads back.
    #[serde(default)]
    pub bidirectional: bool,
    /// How it looks to pass through.
    #[serde(default)]
    pub style: CorridorStyle,
    /// The cinematic that goes with that style: one of the space that it leads to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cinematic: Option<String>,
    /// What is heard on passing through: a path or an http(s) URL, relative to the file that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sound: Option<String>,
    /// Whether others see a visitor in both layers while they are in it.
    #[serde(default)]
    pub mirror_players: bool,
    /// How long after using it a visitor must wait to use it again, either way.
    #[serde(default)]
    pub cooldown_millis: u32,
    /// What gates it, either way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Requirement>,
    /// The way to face at the exit box; by default, the same as before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub yaw: Option<f64>,
    /// How far to look up at the exit box; by default, the same as before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pitch: Option<f64>,
}

#[doc(hidden)]
impl Corridor {
    /// The ends at which the corridor can be entered: `false` is the entry box, and `true` the exit box.
    pub fn ends(&self) -> impl Iterator<Item = bool> + use<> {
        [false].into_iter().chain(self.bidirectional.then_some(true))
    }

    /// The layer and the box at one end of the corridor, and the layer at the other end.
    pub fn way(&self, is_exit: bool) -> (&SpaceId, Bounds, &SpaceId) {
        if is_exit {
            (&self.to_layer, self.exit_box, &self.from_layer)
        } else {
            (&self.from_layer, self.entry_box, &self.to_layer)
        }
    }
}

/// How it looks to pass through a corridor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CorridorStyle {
    /// Nothing marks it.
    #[default]
    Seamless,
    /// The far side fades in from black.
    Fade,
    /// The far side fades in on a cinematic.
    Cinematic,
}
