//! Edits to a world file, and the audit trail that records them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One change to a world file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// The layer, waypoint or corridor to change.
    pub subject: Subject,
    /// The change to make.
    pub change: Change,
}

/// The part of a world file that an [`Edit`] changes, named by its key.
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

/// What an [`Edit`] does to its [`Subject`]. Fields are given as the file writes them, without the key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Change {
    /// Adds the subject, and fails if it already exists.
    Create(Map<String, Value>),
    /// Adds the subject, or replaces the existing one.
    Put(Map<String, Value>),
    /// Sets these fields of the subject, and removes those that are null.
    Patch(Map<String, Value>),
    /// Removes the subject.
    Remove,
}

impl Subject {
    /// The kind of subject, such as `layer`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Layer(_) => "layer",
            Self::Waypoint(..) => "waypoint",
            Self::Corridor(_) => "corridor",
        }
    }

    /// The subject's key. A waypoint's does not include its layer's.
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
    /// The audit trail's record of this edit, made by `by`.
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

/// An action in a shared world, as the audit trail records it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditAction {
    /// Who performed the action.
    pub by: String,
    /// The kind of action, such as `layer:create`.
    pub action: String,
    /// What the action was applied to.
    pub subject: String,
    /// Any further detail, such as an edit's fields as JSON.
    pub detail: String,
}

impl AuditAction {
    /// Makes an action from its fields.
    pub fn new(by: String, action: String, subject: String, detail: String) -> Self {
        Self { by, action, subject, detail }
    }
}

/// One entry of the audit trail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    /// The entry's number. Later entries have greater numbers.
    pub id: u64,
    /// The time of the action, in milliseconds since 1970.
    pub at: u64,
    /// The action that was performed.
    #[serde(flatten)]
    pub audit_action: AuditAction,
}

impl AuditEntry {
    /// Makes an entry from its fields.
    pub fn new(id: u64, at: u64, audit_action: AuditAction) -> Self {
        Self { id, at, audit_action }
    }
}
