//! [`ActorRunner`], which owns one actor's state and takes its turns. An executor decides on which thread.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::id::ActorPath;

use super::mailbox::Mail;
use super::{DynLogic, Effect, Outbox, TurnContext};

/// All of an actor's mail for one round.
pub struct TurnRequest {
    pub(crate) turn_context: TurnContext,
    pub(crate) mail: Mail,
}

/// The result of a turn that ended without a panic.
pub struct TurnReply {
    pub(crate) effects: Vec<Effect>,
    /// For each message, a checksum of the effects that it caused.
    pub(crate) checksums: Vec<u32>,
    /// A checksum of the actor's state after the turn. It is taken only in the first turn of each second.
    pub(crate) state_checksum: Option<u32>,
    /// How long the turn took. An executor that has a clock sets this.
    pub duration: Duration,
}

/// A copy of an actor's state, from which it can be restarted or logged.
pub struct ActorCopy(pub(crate) Box<dyn DynLogic>);

/// One actor's state, ready to be given turns.
pub struct ActorRunner {
    path: ActorPath,
    logic: Box<dyn DynLogic>,
    /// The second of simulated time in which the state was last checksummed.
    last_checksum_second: Option<u64>,
}

impl ActorRunner {
    pub(crate) fn new(path: ActorPath, logic: Box<dyn DynLogic>) -> Self {
        Self { path, logic, last_checksum_second: None }
    }

    /// Handles the mail. If the handler panics, this returns the reason, and the runner must not be used again.
    pub fn take_turn(&mut self, TurnRequest { turn_context, mail }: TurnRequest) -> Result<TurnReply, String> {
        let tick = turn_context.tick;
        let _span = tracing::info_span!("turn", actor = %self.path, tick).entered();
        let second = tick / u64::from(TICKS_PER_SECOND);
        let is_new_second = self.last_checksum_second.replace(second) != Some(second);
        let turn = || {
            let mut out = Outbox::new(turn_context);
            let checksums = self.logic.take_turn(mail, &mut out);
            let state_checksum = is_new_second.then(|| self.logic.checksum());
            TurnReply { effects: out.effects, checksums, state_checksum, duration: Duration::ZERO }
        };
        catch_unwind(AssertUnwindSafe(turn)).map_err(|panic| describe_panic(&*panic))
    }

    /// A copy of the actor's state.
    pub fn copy(&self) -> ActorCopy {
        ActorCopy(self.logic.copy())
    }
}

/// Turns a panic's payload into a reason for failure. The prefix ensures that it never reads like an injected fault's.
pub(crate) fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.map_or("it panicked".to_owned(), |text| format!("it panicked: {text}"))
}
