//! Typed, stable names for actors. An address is plain data; the book knows who answers to it just now.

use std::marker::PhantomData;

use enfilade_messages::id::{ActorPath, SpaceKey};
use enfilade_messages::protocol::{
    LoaderMsg, PhysicsMsg, PreloaderMsg, PublisherMsg, RuntimeMsg, SpaceMsg, StoreMsg, TransitionsMsg, WatchdogMsg,
    WorldMsg,
};
use serde::Serialize;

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

/// The name of a sender that takes no mail, such as the clock or the host.
pub(crate) fn edge(name: &str) -> ActorPath {
    ActorPath { name: name.into(), generation: 0 }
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

pub(crate) fn space(key: &SpaceKey) -> Address<SpaceMsg> {
    in_world(format!("space/{}", key.id), key)
}

pub(crate) fn physics(key: &SpaceKey) -> Address<PhysicsMsg> {
    in_world(format!("physics/{}", key.id), key)
}

/// Names one load, and so its watchdog and its loader.
#[derive(Clone, Serialize)]
pub(crate) struct Load {
    pub key: SpaceKey,
    what: &'static str,
}

impl Load {
    /// Of the file that a world is opened by.
    pub(crate) fn world(key: &SpaceKey) -> Self {
        Self { key: key.clone(), what: "world" }
    }

    pub(crate) fn place(key: &SpaceKey) -> Self {
        Self { key: key.clone(), what: "place" }
    }
}

pub(crate) fn watchdog(Load { key, what }: &Load) -> Address<WatchdogMsg> {
    in_world(format!("watchdog/{}/{what}", key.id), key)
}

pub(crate) fn loader(Load { key, what }: &Load) -> Address<LoaderMsg> {
    in_world(format!("loader/{}/{what}", key.id), key)
}
