//! The objects of a space file. The format does not fix the set of object types and components: each is looked up by
//! name, and reads its own settings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::geometry::Transform;

/// The keys of an object or a component that its type reads.
pub type Settings = Map<String, Value>;

/// A group of objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "a layer such as {\"id\": \"exhibits\", \"objects\": []}")]
pub struct CustomLayer {
    /// Its name, for whoever edits the file.
    pub id: String,
    /// Whether its objects load with the space, which then opens only when each has arrived or failed. Otherwise they
    /// load once somebody is in it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaited: bool,
    /// The objects.
    pub objects: Vec<Object>,
}

/// Something that is seen, or that has components, or both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "an object such as {\"id\": \"vase\", \"type\": \"model\", \"url\": \"vase.glb\"}")]
pub struct Object {
    /// Its name in events and scripts; by default, its layer's id and its place in the list, as in `exhibits/0`.
    #[serde(default)]
    pub id: String,
    /// What it is: `model`, `splat`, `image`, `video`, `text`, `light`, `particles`, `sprite`, `shape`, `hypersolid` or
    /// a host's own. With none, it is an unseen marker.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// A path or an http(s) URL, relative to the file that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Takes it to the space frame.
    #[serde(default)]
    pub transform: Transform,
    /// What prompts call it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Words that scripts can find it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// How many copies of it scripts can spawn at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spares: Option<u32>,
    /// Whether it is seen at first. By default it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visible: Option<bool>,
    /// The clip that a model plays over and over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub animation: Option<String>,
    /// What it does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<Component>,
    /// The keys of its type.
    #[serde(flatten)]
    pub settings: Settings,
}

/// One thing that an object does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a component such as {\"name\": \"detail\", \"title\": \"Vase\"}")]
pub struct Component {
    /// Which: `detail`, `link`, `trigger`, `animate`, `sound`, `body`, `script` or a host's own.
    pub name: String,
    /// Its own keys.
    #[serde(flatten)]
    pub settings: Settings,
}

/// A La-Fabrik map or a Rust4D scene, whose contents are added to a space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "an object such as {\"url\": \"map.json\"}")]
pub struct Import {
    /// A path or an http(s) URL, relative to the file that holds it.
    pub url: String,
    /// The names of a map's nodes that are solid; by default, `terrain`.
    #[serde(default = "Import::usual_solid")]
    pub solid: Vec<String>,
}

impl Import {
    /// An import of the whole map at `url`, in which only the terrain is solid.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), solid: Self::usual_solid() }
    }

    fn usual_solid() -> Vec<String> {
        vec!["terrain".to_owned()]
    }
}
