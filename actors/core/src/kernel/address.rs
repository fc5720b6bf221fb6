//! The table of every kind of actor, and the functions that make their typed addresses. An address is plain data, and
//! outlives restarts: the scheduler looks up the actor that is running there when mail is posted.

use std::marker::PhantomData;

use enfilade_messages::furnishing::AssetId;
use enfilade_messages::id::{ActorPath, SpaceKey};
use enfilade_messages::protocol;
use serde::{Deserialize, Serialize};

/// Generates, for each role, the function that makes its addresses and its variant of [`ActorKind`].
macro_rules! roles {
    ($($role:ident($($subject:ident: $type:ty)?) => $kind:ident, $message:ident;)*) => {
        $(pub(crate) fn $role($($subject: $type)?) -> Address<protocol::$message> {
            Address::new(stringify!($role), ($($subject)?))
        })*

        /// A kind of actor, named after its [`Logic`](super::Logic).
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum ActorKind {
            $($kind,)*
        }

        impl ActorKind {
            /// The kind of the actor at a path. The clock and other senders that are not actors have none.
            pub(crate) fn of(actor: &ActorPath) -> Option<Self> {
                match role(actor) {
                    $(stringify!($role) => Some(Self::$kind),)*
                    _ => None,
                }
            }

            /// Whether the actor at a path is of this kind.
            pub(crate) fn includes(self, actor: &ActorPath) -> bool {
                Self::of(actor) == Some(self)
            }
        }
    };
}

roles! {
    runtime() => Ledger, RuntimeMsg;
    store() => StoreActor, StoreMsg;
    publisher() => Publisher, PublisherMsg;
    world() => World, WorldMsg;
    preloader() => Preloader, PreloaderMsg;
    space(key: &SpaceKey) => Space, SpaceMsg;
    watchdog(load: &Load) => Watchdog, WatchdogMsg;
    loader(load: &Load) => Loader, LoaderMsg;
    physics(key: &SpaceKey) => Physics, PhysicsMsg;
    behaviours(key: &SpaceKey) => Behaviours, BehavioursMsg;
    transitions() => Transitions, TransitionsMsg;
    streamer() => Streamer, StreamerMsg;
    crew() => HostSupervisor, CrewMsg;
    host(name: &str) => Hosted, HostedMsg;
}

/// The name of an actor that takes messages of type `M`.
pub(crate) struct Address<M> {
    pub path: ActorPath,
    message: PhantomData<fn(M)>,
}

impl<M> Address<M> {
    fn new(role: &str, subject: impl Subject) -> Self {
        Self { path: subject.path(role), message: PhantomData }
    }
}

/// The part of an address that distinguishes an actor from the others in its role, such as a space's key.
trait Subject {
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

/// A path that belongs to no world, and so has generation 0.
fn fixed_path(name: &str) -> ActorPath {
    ActorPath { name: name.into(), generation: 0 }
}

/// The role of the actor at a path, which is the part of its name before the first slash.
fn role(path: &ActorPath) -> &str {
    path.name.split_once('/').map_or(&path.name, |(role, _)| role)
}

/// The part of an actor's name after the first slash, or the empty string if there is none.
pub(crate) fn name_in_role(path: &ActorPath) -> &str {
    path.name.split_once('/').map_or("", |(_, name)| name)
}

/// The sender of ticks, lifecycle messages and events.
pub(crate) fn clock() -> ActorPath {
    fixed_path("clock")
}

/// The sender of the host's commands and messages.
pub(crate) fn link() -> ActorPath {
    fixed_path("link")
}

/// The sender of the messages that jobs produce.
pub(crate) fn worker() -> ActorPath {
    fixed_path("worker")
}

/// Identifies one load. The addresses of its watchdog and its loader are made from this.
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
    /// The load of the file that a world is opened by.
    pub(crate) fn world(key: &SpaceKey) -> Self {
        Self { key: key.clone(), load_kind: LoadKind::World }
    }

    /// The load of a space's place: its captures and colliders.
    pub(crate) fn place(key: &SpaceKey) -> Self {
        Self { key: key.clone(), load_kind: LoadKind::Place }
    }

    /// The load of one piece of a streamed capture.
    pub(crate) fn piece(key: &SpaceKey) -> Self {
        Self { key: key.clone(), load_kind: LoadKind::Piece }
    }

    /// The load of one asset that a space's objects need.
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
