//! The ractor actor that wraps a [`Logic`](super::Logic). It takes turns when the scheduler asks, and replies with their effects.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::fault::INJECTED;
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::incarnation::Incarnation;
use super::logic::Mail;
use super::{DynLogic, Effect, Outbox, TurnContext};

/// The scheduler's handle to a running shell.
pub(super) struct ShellHandle(ActorRef<ShellCall>);

impl ShellHandle {
    /// Spawns a shell that runs a logic, as a ractor child of `parent`. Also returns its task.
    pub(super) async fn spawn(
        logic: Box<dyn DynLogic>,
        incarnation: Incarnation,
        parent: ActorCell,
    ) -> (Self, JoinHandle<()>) {
        let shell = Shell { incarnation, last_checksum_second: u64::MAX.into() };
        // The actor has no ractor name, since those are global to the process.
        let spawned = Actor::spawn_linked(None, shell, logic, parent).await;
        let (actor, task) = spawned.expect("a shell cannot fail to start while its parent lives");
        (Self(actor), task)
    }

    /// Gives the actor its mail as one turn. If the actor panics, the returned channel closes with no reply.
    pub(super) fn send_turn(
        &self,
        turn_context: TurnContext,
        mail: Mail,
        turn_fault: Option<TurnFault>,
    ) -> oneshot::Receiver<TurnReply> {
        let (reply, answer) = oneshot::channel();
        _ = self.0.cast(ShellCall::Turn { turn_context, mail, turn_fault, reply });
        answer
    }

    /// Asks an idle actor for a copy of itself.
    pub(super) fn copy(&self) -> oneshot::Receiver<Box<dyn DynLogic>> {
        let (reply, copy) = oneshot::channel();
        _ = self.0.cast(ShellCall::Copy(reply));
        copy
    }

    pub(super) fn kill(&self) {
        self.0.kill();
    }
}

/// What the scheduler asks of a shell.
enum ShellCall {
    /// Handle all of the actor's mail for one round.
    Turn { turn_context: TurnContext, mail: Mail, turn_fault: Option<TurnFault>, reply: oneshot::Sender<TurnReply> },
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

struct Shell {
    incarnation: Incarnation,
    /// The second of simulated time in which the state was last checksummed.
    last_checksum_second: AtomicU64,
}

impl Shell {
    fn run_turn(&self, logic: &mut dyn DynLogic, turn_context: TurnContext, mail: Mail) -> TurnReply {
        let tick = turn_context.tick;
        let began = Instant::now();
        let _span = tracing::info_span!("turn", actor = %self.incarnation.path, tick).entered();
        let mut out = Outbox::new(turn_context);
        let checksums = self.incarnation.run_handler(|| logic.take_turn(mail, &mut out));
        let second = tick / u64::from(TICKS_PER_SECOND);
        let is_new_second = self.last_checksum_second.swap(second, Ordering::Relaxed) != second;
        let state_checksum = is_new_second.then(|| logic.checksum());
        TurnReply { effects: out.effects, checksums, state_checksum, duration: began.elapsed() }
    }
}

impl Actor for Shell {
    type Msg = ShellCall;
    type State = Box<dyn DynLogic>;
    type Arguments = Self::State;

    async fn pre_start(&self, _: ActorRef<Self::Msg>, logic: Self::State) -> Result<Self::State, ActorProcessingErr> {
        Ok(logic)
    }

    async fn handle(
        &self,
        _: ActorRef<Self::Msg>,
        call: Self::Msg,
        logic: &mut Self::State,
    ) -> Result<(), ActorProcessingErr> {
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
                _ = reply.send(self.run_turn(&mut **logic, turn_context, mail));
            }
        }
        Ok(())
    }
}
