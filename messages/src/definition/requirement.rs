//! Requirements: the conditions that gate layers, corridors and waypoints.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::id::SpaceId;

/// A condition, written `waypoint:<layer>/<key>` or `flag:<name>`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Requirement {
    /// The visitor has unlocked this waypoint.
    Waypoint(WaypointId),
    /// A script or the host has set this flag.
    Flag(String),
}

/// Names a waypoint in a world.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WaypointId {
    /// The key of the waypoint's layer.
    pub space: SpaceId,
    /// The waypoint's key in that layer.
    pub key: String,
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let requirement = match text.split_once(':') {
            Some(("flag", name)) if !name.is_empty() => Some(Self::Flag(name.to_owned())),
            Some(("waypoint", name)) => name
                .rsplit_once('/')
                .map(|(space, key)| Self::Waypoint(WaypointId { space: space.into(), key: key.to_owned() })),
            _ => None,
        };
        requirement.ok_or_else(|| format!("expected \"waypoint:<layer>/<key>\" or \"flag:<name>\", not {text:?}"))
    }
}

impl From<Requirement> for String {
    fn from(requirement: Requirement) -> Self {
        requirement.to_string()
    }
}

impl fmt::Display for WaypointId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.space, self.key)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waypoint(id) => write!(f, "waypoint:{id}"),
            Self::Flag(name) => write!(f, "flag:{name}"),
        }
    }
}

impl JsonSchema for Requirement {
    fn schema_name() -> Cow<'static, str> {
        "Requirement".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^(waypoint:.*/.*|flag:.+)$" })
    }
}
