//! The table of actor roles. Each line of it generates a role's address function, its variant of [`AnyMailbox`], and
//! the decoding of its state from a log.

use enfilade_messages::id::{ActorPath, SpaceKey};
use enfilade_messages::log::Cbor;
use enfilade_messages::{Code, Problem, Result, protocol};

use super::DynLogic;
use super::address::{self, Address, Load};
use super::mailbox::{DynMailbox, Mailbox, Protocol};

macro_rules! roles {
    ($($role:ident($($subject:ident: $type:ty)?) => $module:ident::$logic:ident, $message:ident;)*) => {
        pub(super) mod addresses {
            use super::*;

            $(pub(crate) fn $role($($subject: $type)?) -> Address<protocol::$message> {
                Address::new(stringify!($role), ($($subject)?))
            })*
        }

        /// A kind of actor, named after its [`Logic`](super::Logic).
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum ActorKind {
            $($logic,)*
        }

        impl ActorKind {
            /// The kind of the actor at a path. The clock and other senders that are not actors have none.
            pub(crate) fn of(actor: &ActorPath) -> Option<Self> {
                match address::role(actor) {
                    $(stringify!($role) => Some(Self::$logic),)*
                    _ => None,
                }
            }

            /// Whether the actor at a path is of this kind.
            pub(crate) fn includes(self, actor: &ActorPath) -> bool {
                Self::of(actor) == Some(self)
            }
        }

        /// A mailbox of any protocol.
        pub(crate) enum AnyMailbox {
            $($logic(Mailbox<protocol::$message>),)*
        }

        impl AnyMailbox {
            pub(super) fn as_dyn(&mut self) -> &mut dyn DynMailbox {
                match self {
                    $(Self::$logic(mailbox) => mailbox,)*
                }
            }
        }

        $(impl Protocol for protocol::$message {
            fn erase_mailbox(mailbox: Mailbox<Self>) -> AnyMailbox {
                AnyMailbox::$logic(mailbox)
            }

            fn downcast_mailbox(any: &mut AnyMailbox) -> &mut Mailbox<Self> {
                let AnyMailbox::$logic(mailbox) = any else { unreachable!("a path has only one type of address") };
                mailbox
            }
        })*

        /// Decodes an actor from the state that a log has for it. The role in its path decides its type.
        pub(crate) fn decode_actor(actor: &ActorPath, state: &Cbor) -> Result<Box<dyn DynLogic>> {
            match ActorKind::of(actor) {
                $(Some(ActorKind::$logic) => Ok(Box::new(state.decode::<crate::$module::$logic>()?)),)*
                None => Err(Problem::new(Code::BadLog, format!("no actor is called {actor}"))),
            }
        }
    };
}

roles! {
    runtime() => ledger::Ledger, RuntimeMsg;
    store() => store::StoreActor, StoreMsg;
    publisher() => publisher::Publisher, PublisherMsg;
    world() => world::World, WorldMsg;
    preloader() => world::Preloader, PreloaderMsg;
    space(key: &SpaceKey) => space::Space, SpaceMsg;
    watchdog(load: &Load) => space::Watchdog, WatchdogMsg;
    loader(load: &Load) => space::Loader, LoaderMsg;
    physics(key: &SpaceKey) => physics::Physics, PhysicsMsg;
    behaviours(key: &SpaceKey) => behaviours::Behaviours, BehavioursMsg;
    transitions() => transitions::Transitions, TransitionsMsg;
    streamer() => streamer::Streamer, StreamerMsg;
    crew() => host::HostSupervisor, CrewMsg;
    host(name: &str) => host::Hosted, HostedMsg;
}
