//! The one ractor actor that every [`Logic`] runs in.

use std::marker::PhantomData;

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::fault::INJECTED;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Delivery, Outcome};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::oneshot;

use super::logic::{Effect, Logic, Outbox, hash_of};

/// What is the same for every turn of a round.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub tick: u64,
    pub is_recorded: bool,
}

/// All of an actor's mail for one round.
pub(super) struct Turn<M> {
    pub terms: Terms,
    pub mail: Vec<Delivery<M>>,
    pub is_doomed: bool,
    pub reply: oneshot::Sender<TurnResult>,
}

pub(super) type TurnResult = (Vec<Effect>, Outcome);

pub(super) struct Shell<L> {
    path: ActorPath,
    logic: PhantomData<fn(L)>,
}

impl<L> Shell<L> {
    pub(super) fn new(path: ActorPath) -> Self {
        Self { path, logic: PhantomData }
    }
}

impl<L: Logic> Actor for Shell<L> {
    type Msg = Turn<L::Message>;
    type State = L;
    type Arguments = L;

    async fn pre_start(&self, _: ActorRef<Self::Msg>, logic: L) -> Result<L, ActorProcessingErr> {
        Ok(logic)
    }

    async fn handle(&self, _: ActorRef<Self::Msg>, turn: Self::Msg, logic: &mut L) -> Result<(), ActorProcessingErr> {
        let Turn { terms: Terms { tick, is_recorded }, mail, is_doomed, reply } = turn;
        let _span = tracing::trace_span!("turn", actor = %self.path, tick, depth = mail.len()).entered();
        if is_doomed {
            // A real unwind, but one that skips the panic hook: it is no news to whoever asked for it.
            std::panic::resume_unwind(Box::new(format!("{INJECTED} panic")));
        }
        let mut out = Outbox::new(tick, is_recorded);
        mail.into_iter().for_each(|delivery| logic.handle(delivery.message, &mut out));
        let (effects, sent) = out.close();
        let state = (is_recorded && tick.is_multiple_of(TICKS_PER_SECOND.into())).then(|| hash_of(logic));
        // Nobody is listening if this turn missed its deadline.
        _ = reply.send((effects, Outcome::Done { sent, state }));
        Ok(())
    }
}
