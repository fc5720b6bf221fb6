//! The ractor actor that wraps a [`Logic`]. It takes turns when the scheduler asks, and replies with their effects.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::fault::INJECTED;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::oneshot;

use super::incarnation::Incarnation;
use super::logic::take_turn;
use super::{DynLogic, Effect, Logic, Outbox, TurnContext};

/// What the scheduler asks of a shell.
pub(super) enum ShellCall<M> {
    /// Handle all of the actor's mail for one round.
    Turn { turn_context: TurnContext, mail: Vec<M>, turn_fault: Option<TurnFault>, reply: oneshot::Sender<TurnReply> },
    /// Reply with a copy of the actor's state.
    Copy(oneshot::Sender<Box<dyn DynLogic>>),
}

/// What an injected fault makes a handler do first.
pub(super) enum TurnFault {
    Panic,
    /// The handler waits for the scheduler to open this gate. For an injected hang, it never does.
    Wait(oneshot::Receiver<()>),
}

/// The result of a turn that ended without a panic.
pub(super) struct TurnReply {
    pub effects: Vec<Effect>,
    /// For each message, a checksum of the effects that it caused.
    pub checksums: Vec<u32>,
    /// A checksum of the actor's state after the turn. It is taken only in the first turn of each second.
    pub state_checksum: Option<u32>,
    pub duration: Duration,
}

pub(super) struct Shell<L> {
    incarnation: Incarnation,
    /// The second of simulated time in which the state was last checksummed.
    last_checksum_second: AtomicU64,
    logic: PhantomData<fn(L)>,
}

impl<L: Logic> Shell<L> {
    pub(super) fn new(incarnation: Incarnation) -> Self {
        Self { incarnation, last_checksum_second: u64::MAX.into(), logic: PhantomData }
    }

    fn run_turn(&self, logic: &mut L, turn_context: TurnContext, mail: Vec<L::Message>) -> TurnReply {
        let tick = turn_context.tick;
        let began = Instant::now();
        let _span = tracing::info_span!("turn", actor = %self.incarnation.path, tick).entered();
        tracing::trace!(depth = mail.len(), "handling mail");
        let mut out = Outbox::new(turn_context);
        let checksums = self.incarnation.run_handler(|| take_turn(logic, mail, &mut out));
        let second = tick / u64::from(TICKS_PER_SECOND);
        let is_new_second = self.last_checksum_second.swap(second, Ordering::Relaxed) != second;
        let state_checksum = is_new_second.then(|| logic.checksum());
        TurnReply { effects: out.effects, checksums, state_checksum, duration: began.elapsed() }
    }
}

impl<L: Logic> Actor for Shell<L> {
    type Msg = ShellCall<L::Message>;
    type State = L;
    type Arguments = L;

    async fn pre_start(&self, _: ActorRef<Self::Msg>, logic: L) -> Result<L, ActorProcessingErr> {
        Ok(logic)
    }

    async fn handle(&self, _: ActorRef<Self::Msg>, call: Self::Msg, logic: &mut L) -> Result<(), ActorProcessingErr> {
        // Nobody is listening for a reply if the actor has been replaced in the meantime.
        match call {
            ShellCall::Copy(reply) => _ = reply.send(logic.copy()),
            ShellCall::Turn { turn_context, mail, turn_fault, reply } => {
                match turn_fault {
                    // This unwinds like any panic but skips the panic hook, so an injected panic prints nothing.
                    Some(TurnFault::Panic) => std::panic::resume_unwind(Box::new(format!("{INJECTED} panic"))),
                    Some(TurnFault::Wait(gate)) => gate.await?,
                    None => {}
                }
                _ = reply.send(self.run_turn(logic, turn_context, mail));
            }
        }
        Ok(())
    }
}
