//! Changes to a world file, and the trail that they leave.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One change to a world file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// What is changed.
    pub subject: Subject,
    /// How.
    pub change: Change,
}

/// Something in a world file that has a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Subject {
    /// A layer.
    Layer(String),
    /// A waypoint: its layer's key, then its own.
    Waypoint(String, String),
    /// A corridor.
    Corridor(String),
}

/// What is done to a [`Subject`]. Its fields are as the file has them, less the key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Change {
    /// Adds it, and fails if it is there already.
    Create(Map<String, Value>),
    /// Adds it, or takes the place of the one that is there.
    Put(Map<String, Value>),
    /// Sets these fields of it, and removes those that are null.
    Patch(Map<String, Value>),
    /// Takes it away.
    Remove,
}

impl Subject {
    /// What sort of thing it is, such as `layer`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Layer(_) => "layer",
            Self::Waypoint(..) => "waypoint",
            Self::Corridor(_) => "corridor",
        }
    }

    /// Its own key.
    pub fn key(&self) -> &str {
        let (Self::Layer(key) | Self::Waypoint(_, key) | Self::Corridor(key)) = self;
        key
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waypoint(layer, key) => write!(f, "{layer}/{key}"),
            Self::Layer(key) | Self::Corridor(key) => f.write_str(key),
        }
    }
}

#[doc(hidden)]
impl Edit {
    /// How the audit trail tells of it.
    pub fn audit_action(&self, by: &str) -> AuditAction {
        let (verb, fields) = match &self.change {
            Change::Create(fields) => ("create", Some(fields)),
            Change::Put(fields) => ("put", Some(fields)),
            Change::Patch(fields) => ("change", Some(fields)),
            Change::Remove => ("remove", None),
        };
        AuditAction {
            by: by.to_owned(),
            action: format!("{}:{verb}", self.subject.kind()),
            subject: self.subject.to_string(),
            detail: fields.map(|fields| Value::from(fields.clone()).to_string()).unwrap_or_default(),
        }
    }
}

/// Something that was done in a shared world.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditAction {
    /// Who did it.
    pub by: String,
    /// What they did, such as `layer:create`.
    pub action: String,
    /// What they did it to.
    pub subject: String,
    /// Whatever more there is to say.
    pub detail: String,
}

impl AuditAction {
    /// From its fields, in their order.
    pub fn new(by: String, action: String, subject: String, detail: String) -> Self {
        Self { by, action, subject, detail }
    }
}

/// A line of the audit trail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// Later ones have greater numbers.
    pub id: u64,
    /// Milliseconds since 1970.
    pub at: u64,
    /// What was done.
    #[serde(flatten)]
    pub audit_action: AuditAction,
}

impl AuditEntry {
    /// From its fields, in their order.
    pub fn new(id: u64, at: u64, audit_action: AuditAction) -> Self {
        Self { id, at, audit_action }
    }
}
