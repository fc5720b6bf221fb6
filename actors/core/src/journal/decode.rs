//! Decodes an actor from the state that a log has for it.

use enfilade_messages::id::ActorPath;
use enfilade_messages::log::Cbor;
use enfilade_messages::{Code, Problem, Result};

use crate::kernel::{ActorKind, DynLogic, Logic};
use crate::{behaviours, host, ledger, loading, physics_actor, publisher, space, store, streamer, transitions, world};

/// The role in the actor's path decides its type.
pub(super) fn decode_actor(actor: &ActorPath, state: &Cbor) -> Result<Box<dyn DynLogic>> {
    let unknown = || Problem::new(Code::BadLog, format!("no actor is called {actor}"));
    match ActorKind::of(actor).ok_or_else(unknown)? {
        ActorKind::Ledger => decode::<ledger::Ledger>(state),
        ActorKind::StoreActor => decode::<store::StoreActor>(state),
        ActorKind::Publisher => decode::<publisher::Publisher>(state),
        ActorKind::World => decode::<world::World>(state),
        ActorKind::Preloader => decode::<world::Preloader>(state),
        ActorKind::Space => decode::<space::Space>(state),
        ActorKind::Watchdog => decode::<loading::Watchdog>(state),
        ActorKind::Loader => decode::<loading::Loader>(state),
        ActorKind::Physics => decode::<physics_actor::Physics>(state),
        ActorKind::Behaviours => decode::<behaviours::Behaviours>(state),
        ActorKind::Transitions => decode::<transitions::Transitions>(state),
        ActorKind::Streamer => decode::<streamer::Streamer>(state),
        ActorKind::HostSupervisor => decode::<host::HostSupervisor>(state),
        ActorKind::Hosted => decode::<host::Hosted>(state),
    }
}

fn decode<L: Logic>(state: &Cbor) -> Result<Box<dyn DynLogic>> {
    Ok(Box::new(state.decode::<L>()?))
}
