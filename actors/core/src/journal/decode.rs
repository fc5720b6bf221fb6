//! [`Decoder`], which decodes the states, the mail and the events in a log.
//!
//! Every function here is generic or `#[inline]`, so its code is compiled only in a crate that reads logs, and at that
//! crate's level of optimisation.

use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Delivery};
use enfilade_messages::protocol::Message;
use enfilade_messages::{Code, Problem, Result};

use crate::kernel::{ActorKind, DynLogic, Logic, Mail, Relink};
use crate::{behaviours, host, ledger, loading, physics_actor, publisher, space, store, streamer, transitions, world};

/// The functions that decode the values in a log's records.
#[derive(Clone, Copy)]
pub struct Decoder {
    pub(super) actor: fn(&ActorPath, &Cbor) -> Result<DecodedActor>,
    pub(super) event: fn(&Cbor) -> Result<Event>,
}

impl Decoder {
    /// Returns the decoder, whose code is compiled into the calling crate.
    #[inline]
    pub fn instantiate() -> Self {
        Self { actor: decode_actor, event: Cbor::decode_by_tree }
    }
}

/// An actor that has been decoded from its logged state.
pub(super) struct DecodedActor {
    pub logic: Box<dyn DynLogic>,
    /// Decodes the mail of one of this actor's turns.
    pub decode_mail: fn(&[Delivery<Cbor>], Relink<'_>) -> Result<Mail>,
}

/// The role in the actor's path decides its type.
#[inline]
fn decode_actor(actor: &ActorPath, state: &Cbor) -> Result<DecodedActor> {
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

fn decode<L: Logic>(state: &Cbor) -> Result<DecodedActor> {
    Ok(DecodedActor { logic: Box::new(state.decode_by_tree::<L>()?), decode_mail: decode_mail::<L::Message> })
}

fn decode_mail<M: Message>(inbox: &[Delivery<Cbor>], relink: Relink<'_>) -> Result<Mail> {
    let mut mail: Vec<M> = inbox.iter().map(|delivery| delivery.message.decode_by_tree()).collect::<Result<_>>()?;
    mail.iter_mut().flat_map(Message::handles).try_for_each(relink)?;
    Ok(Box::new(mail))
}
