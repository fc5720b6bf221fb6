//! Typed, stable names for actors. An address is plain data; the tree knows who answers to it just now.

use std::marker::PhantomData;

use enfilade_messages::furnishing::AssetId;
use enfilade_messages::id::{ActorPath, SpaceKey};
use serde::{Deserialize, Serialize};

pub(crate) use super::roles::addresses::*;

/// The name of an actor that takes messages of type `M`.
pub(crate) struct Address<M> {
    pub path: ActorPath,
    message: PhantomData<fn(M)>,
}

impl<M> Address<M> {
    pub(super) fn new(role: &str, subject: impl Subject) -> Self {
        Self { path: subject.path(role), message: PhantomData }
    }
}

/// What tells an actor from the others in its role.
pub(super) trait Subject {
    fn path(self, role: &str) -> ActorPath;
}

impl Subject for () {
    fn path(self, role: &str) -> ActorPath {
        fixed_path(role)
    }
}

impl Subject for &str {
    fn path(self, role: &str) -> ActorPath {
        fixed_path(&format!("{role}/{self}"))
    }
}

impl Subject for &SpaceKey {
    fn path(self, role: &str) -> ActorPath {
        ActorPath { name: format!("{role}/{}", self.id).into(), generation: self.generation }
    }
}

fn fixed_path(name: &str) -> ActorPath {
    ActorPath { name: name.into(), generation: 0 }
}

/// What sort of actor is at a path: the first part of its name.
pub(crate) fn role(path: &ActorPath) -> &str {
    path.name.split_once('/').map_or(&path.name, |(role, _)| role)
}

/// The rest of its name.
pub(crate) fn name_in_role(path: &ActorPath) -> &str {
    path.name.split_once('/').map_or("", |(_, name)| name)
}

/// The sender of ticks, cues and events. Its mail is sorted before all other.
pub(crate) fn clock() -> ActorPath {
    fixed_path("clock")
}

/// The sender of what the host has asked for.
pub(crate) fn link() -> ActorPath {
    fixed_path("link")
}

/// The sender of what jobs have found.
pub(crate) fn worker() -> ActorPath {
    fixed_path("worker")
}

/// Names one load, and so its watchdog and its loader.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Load {
    pub key: SpaceKey,
    #[serde(rename = "cargo")]
    load_kind: LoadKind,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum LoadKind {
    World,
    Place,
    Piece,
    #[serde(rename = "Ware")]
    Asset(AssetId),
}

impl Load {
    /// Of the file that a world is opened by.
    pub(crate) fn world(key: &SpaceKey) -> Self {
        Self { key: key.clone(), load_kind: LoadKind::World }
    }

    pub(crate) fn place(key: &SpaceKey) -> Self {
        Self { key: key.clone(), load_kind: LoadKind::Place }
    }

    /// Of a finer level of a streamed capture.
    pub(crate) fn piece(key: &SpaceKey) -> Self {
        Self { key: key.clone(), load_kind: LoadKind::Piece }
    }

    /// Of something for its objects.
    pub(crate) fn asset(key: &SpaceKey, id: AssetId) -> Self {
        Self { key: key.clone(), load_kind: LoadKind::Asset(id) }
    }
}

impl Subject for &Load {
    fn path(self, role: &str) -> ActorPath {
        let load_kind = match self.load_kind {
            LoadKind::World => "world",
            LoadKind::Place => "place",
            LoadKind::Piece => "piece",
            LoadKind::Asset(AssetId(number)) => &format!("ware-{number}"),
        };
        ActorPath { name: format!("{role}/{}/{load_kind}", self.key.id).into(), generation: self.key.generation }
    }
}
