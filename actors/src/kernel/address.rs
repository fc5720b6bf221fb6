//! Typed, stable names for actors. An address is plain data; the tree knows who answers to it just now.

use std::marker::PhantomData;

use enfilade_messages::furnishing::WareId;
use enfilade_messages::id::{ActorPath, SpaceKey};
use enfilade_messages::protocol::{
    BehavioursMsg, CrewMsg, HostedMsg, LoaderMsg, PhysicsMsg, PreloaderMsg, PublisherMsg, RuntimeMsg, SpaceMsg,
    StoreMsg, StreamerMsg, TransitionsMsg, WatchdogMsg, WorldMsg,
};
use serde::{Deserialize, Serialize};

/// The name of an actor that takes messages of type `M`.
pub(crate) struct Address<M> {
    pub path: ActorPath,
    message: PhantomData<fn(M)>,
}

fn lasting<M>(name: &str) -> Address<M> {
    Address { path: edge(name), message: PhantomData }
}

fn in_world<M>(name: String, space: &SpaceKey) -> Address<M> {
    Address { path: ActorPath { name: name.into(), generation: space.generation }, message: PhantomData }
}

fn edge(name: &str) -> ActorPath {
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
    edge("clock")
}

/// The sender of what the host has asked for.
pub(crate) fn link() -> ActorPath {
    edge("link")
}

/// The sender of what jobs have found.
pub(crate) fn worker() -> ActorPath {
    edge("worker")
}

pub(crate) fn crew() -> Address<CrewMsg> {
    lasting("crew")
}

pub(crate) fn hosted(name: &str) -> Address<HostedMsg> {
    lasting(&format!("host/{name}"))
}

pub(crate) fn runtime() -> Address<RuntimeMsg> {
    lasting("runtime")
}

pub(crate) fn publisher() -> Address<PublisherMsg> {
    lasting("publisher")
}

pub(crate) fn world() -> Address<WorldMsg> {
    lasting("world")
}

pub(crate) fn preloader() -> Address<PreloaderMsg> {
    lasting("preloader")
}

pub(crate) fn transitions() -> Address<TransitionsMsg> {
    lasting("transitions")
}

pub(crate) fn store() -> Address<StoreMsg> {
    lasting("store")
}

pub(crate) fn streamer() -> Address<StreamerMsg> {
    lasting("streamer")
}

pub(crate) fn space(key: &SpaceKey) -> Address<SpaceMsg> {
    in_world(format!("space/{}", key.id), key)
}

pub(crate) fn physics(key: &SpaceKey) -> Address<PhysicsMsg> {
    in_world(format!("physics/{}", key.id), key)
}

pub(crate) fn behaviours(key: &SpaceKey) -> Address<BehavioursMsg> {
    in_world(format!("behaviours/{}", key.id), key)
}

/// Names one load, and so its watchdog and its loader.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Load {
    pub key: SpaceKey,
    cargo: Cargo,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Cargo {
    World,
    Place,
    Piece,
    Ware(WareId),
}

impl Load {
    /// Of the file that a world is opened by.
    pub(crate) fn world(key: &SpaceKey) -> Self {
        Self { key: key.clone(), cargo: Cargo::World }
    }

    pub(crate) fn place(key: &SpaceKey) -> Self {
        Self { key: key.clone(), cargo: Cargo::Place }
    }

    /// Of a finer level of a streamed capture.
    pub(crate) fn piece(key: &SpaceKey) -> Self {
        Self { key: key.clone(), cargo: Cargo::Piece }
    }

    /// Of something for its objects.
    pub(crate) fn ware(key: &SpaceKey, id: WareId) -> Self {
        Self { key: key.clone(), cargo: Cargo::Ware(id) }
    }

    fn address<M>(&self, role: &str) -> Address<M> {
        let cargo = match self.cargo {
            Cargo::World => "world",
            Cargo::Place => "place",
            Cargo::Piece => "piece",
            Cargo::Ware(WareId(number)) => &format!("ware-{number}"),
        };
        in_world(format!("{role}/{}/{cargo}", self.key.id), &self.key)
    }
}

pub(crate) fn watchdog(load: &Load) -> Address<WatchdogMsg> {
    load.address("watchdog")
}

pub(crate) fn loader(load: &Load) -> Address<LoaderMsg> {
    load.address("loader")
}
