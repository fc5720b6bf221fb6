//! Rounds: the scheduler hands each actor its mail, waits for the replies, and applies the effects that they ask for.
//! This also acts out injected faults, detects hung actors and logs each turn.
//!
//! A round has three phases. All its turns are begun, and run in parallel if the executor can; all the replies are
//! awaited, under one deadline; and then the effects are applied, in a fixed order. Mail that is sent is therefore
//! handled in the next round.
//!
//! In real time, a turn that misses its round's deadline is *late*: the other actors go on, and the late actor's mail
//! waits. If the reply comes in a later tick, its effects are applied then. If it does not come within `hang_secs`, the
//! actor has hung, and is failed. A stepped clock never goes on without a slow turn, since that would change the
//! result.

use std::future::poll_fn;
use std::task::{Context, Poll, Waker};

use enfilade_messages::event::Event;
use enfilade_messages::fault::FaultKind;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Outcome, Record, Turn};
use enfilade_messages::supervision::ActorFailure;
use enfilade_messages::{TICK_SECS, ticks_in};

use super::Scheduler;
use super::effects::TurnResult;
use super::pending_turn::PendingTurn;
use crate::Pace;
use crate::executor::{Precision, before};
use crate::faults::StrikeCandidate;
use crate::kernel::{TurnContext, TurnReply, TurnRequest, delivery_checksum};

/// The most messages that may wait for one actor. An actor with more is failed.
const MAIL_LIMIT: usize = 65_536;
/// How long a real-time round waits for its turns before it goes on without them.
const ROUND_SECS: f64 = 2.0 * TICK_SECS;
/// A stepped clock waits this many times `hang_secs` for a turn. It is generous because it cannot give up on a turn
/// without changing the result.
pub(super) const STEPPED_HANG_FACTOR: f64 = 20.0;

impl Scheduler {
    /// Runs rounds until no mail is left, except for that of actors that are late with a turn.
    pub(super) async fn run_rounds(&mut self) {
        while !self.tree.ready.is_empty() {
            // The set is sorted by path, which fixes the order of this round's effects. Applying those effects fills
            // the set again for the next round.
            let actors = Vec::from_iter(std::mem::take(&mut self.tree.ready));
            self.run_round(&actors, false).await;
        }
    }

    /// Gives each of these actors one turn. With `wait_until_hung`, a slow turn is not left to finish late: the round
    /// waits until the actor replies or counts as hung.
    pub(super) async fn run_round(&mut self, actors: &[ActorPath], wait_until_hung: bool) {
        let mut results = Vec::new();
        let mut awaited = Vec::new();
        for actor in actors {
            match self.begin_turn(actor) {
                Ok(true) => awaited.push(actor),
                Ok(false) => {}
                Err(failure) => {
                    let incarnation = self.tree.nodes[actor].incarnation.clone();
                    results.push(TurnResult { incarnation, effects: Err(failure) });
                }
            }
        }
        self.await_turns(&awaited, wait_until_hung, &mut results).await;
        // The awaited turns have ended or missed the deadline before any effect is applied. So a supervisor's `Stop`
        // cannot race with a turn of the same round.
        self.apply_results(results).await;
    }

    /// Sends an actor all its mail as one turn, after letting injected faults act on that mail.
    ///
    /// Returns whether the round is to wait for a reply. It is not if the actor has gone, is still busy with an earlier
    /// turn, has nothing to do, or is being held up by a fault. An error is the reason why the actor has failed
    /// instead.
    fn begin_turn(&mut self, actor: &ActorPath) -> Result<bool, ActorFailure> {
        let Some(node) = self.tree.nodes.get_mut(actor) else { return Ok(false) };
        let mailbox = &mut node.mailbox;
        if mailbox.depth() > MAIL_LIMIT {
            return Err(ActorFailure::Unprovoked(format!("over {MAIL_LIMIT} messages were waiting for it")));
        }
        if node.pending_turn.is_some() {
            // The actor is late. Its mail stays in the mailbox, and `finish_turn` will mark it as ready again. Only a
            // kill reaches an actor in the middle of its turn.
            let kill = node.injection.take_if(|injection| injection.kind == FaultKind::Kill);
            return if kill.is_some() { Err(ActorFailure::injected("kill")) } else { Ok(false) };
        }

        // Offer each message, in order of delivery, to the fault injector. `inbox` collects the messages that are not
        // dropped. A turn carries at most one fault other than a drop: either one that was dealt at the start of the
        // wall tick, or the first that a message triggers.
        let mut inbox = Vec::new();
        let mut injection = node.injection.take();
        let mut new_faults = Vec::new();
        let mut failure = None;
        // Encoding is costly, and only the log and the fault injector read the result.
        let encode_messages = !self.recorder.is_suspended() || self.fault_injector.has_faults();
        for delivery in mailbox.sort(encode_messages) {
            let is_dropping_mail = self.wall_tick < node.drop_mail_until;
            let new_fault = if is_dropping_mail || injection.is_some() {
                None
            } else {
                self.fault_injector.on_message(actor, &delivery.message, mailbox.frequency(inbox.len()))
            };
            new_faults.extend(new_fault);
            let is_dropped = is_dropping_mail || new_fault.is_some_and(|fault| fault.kind == FaultKind::Drop);
            if !is_dropped {
                injection = injection.or(new_fault);
                inbox.push(delivery);
                continue;
            }
            // A drop with no duration loses this message alone. With one, it also loses all mail until then.
            if let Some(fault) = new_fault {
                node.drop_mail_until = self.wall_tick + fault.ticks.unwrap_or(0);
            }
            // A message that may be lost is repeated by its sender, in the next tick at the earliest.
            self.unsteady_until = self.unsteady_until.max(node.drop_mail_until).max(self.wall_tick + 1);
            // Dropped messages are removed as they are met, so this one's index is the number kept so far. An actor
            // that misses a message which nobody will repeat can no longer be trusted.
            let may_be_lost = mailbox.discard(inbox.len());
            if !may_be_lost {
                let kind = delivery.message.kind();
                failure = Some(ActorFailure::injected(format!("drop of {kind}, which it needed")));
            }
        }
        let fault_kind = injection.map(|injection| injection.kind);
        if failure.is_none() && fault_kind == Some(FaultKind::Kill) {
            failure = Some(ActorFailure::injected("kill"));
        }

        // An actor with a fault takes a turn even if it has no mail, so that an idle actor can be made to panic or
        // hang.
        let mut is_awaited = false;
        if failure.is_none() && (injection.is_some() || !inbox.is_empty()) {
            let turn_context = TurnContext { tick: self.tick, actor_code: self.actor_code.clone() };
            let request = TurnRequest { turn_context, mail: mailbox.take_mail() };
            // The scheduler acts out every fault itself, so that each plays out alike with any executor. A delayed or
            // hung turn is late from the start, and `poll_late_turns` times it in wall ticks.
            let held_request = if fault_kind.is_some() {
                Some(request)
            } else {
                node.handle.begin_turn(request);
                None
            };
            is_awaited = matches!(fault_kind, None | Some(FaultKind::Panic));
            node.pending_turn =
                Some(PendingTurn { wall_tick: self.wall_tick, tick: self.tick, inbox, injection, held_request });
        }
        for fault in new_faults {
            self.emit(Event::ActorStruck { actor: actor.name.to_string(), fault: fault.kind });
        }
        match failure {
            Some(failure) => Err(failure),
            None => Ok(is_awaited),
        }
    }

    /// Waits for these actors' replies, under one deadline for them all, and appends the results in the same order.
    async fn await_turns(&mut self, actors: &[&ActorPath], wait_until_hung: bool, results: &mut Vec<TurnResult>) {
        // With a hang timeout, an actor that misses the deadline has hung. Without one, the deadline is short, and an
        // actor that misses it is only late.
        let hang_timeout_secs = match self.pace {
            Pace::Stepped => Some(self.hang_secs * STEPPED_HANG_FACTOR),
            Pace::RealTime => wait_until_hung.then_some(self.hang_secs),
        };
        let deadline = match hang_timeout_secs {
            Some(secs) => self.executor.deadline(secs, Precision::Coarse),
            None => self.executor.deadline(ROUND_SECS, Precision::Fine),
        };
        // One deadline serves the whole round. Once it has passed, replies are only checked for, without waiting.
        let mut deadline = Some(deadline);
        // Replies are taken in the order of `actors`, and not as they come, so thread timing cannot reorder effects.
        for &actor in actors {
            let mut reply = None;
            if let Some(pending_deadline) = &mut deadline {
                reply = before(pending_deadline, poll_fn(|context| self.poll_turn(actor, context))).await;
            }
            if reply.is_none() {
                deadline = None;
                reply = self.check_turn(actor);
            }
            match reply {
                Some(reply) => results.extend(self.finish_turn(actor, reply)),
                None if hang_timeout_secs.is_some() => results.push(self.hang_failure(actor)),
                None => tracing::debug!(%actor, tick = self.tick, "left behind"),
            }
        }
    }

    /// Polls for the end of an actor's pending turn. An error describes a panic.
    fn poll_turn(&mut self, actor: &ActorPath, context: &mut Context<'_>) -> Poll<Result<TurnReply, ActorFailure>> {
        let node = self.tree.nodes.get_mut(actor).expect("no actor ends while turns are being awaited");
        match &node.pending_turn {
            Some(turn) if turn.has_fault(FaultKind::Panic) => Poll::Ready(Err(ActorFailure::injected("panic"))),
            Some(turn) if turn.held_request.is_some() => Poll::Pending,
            _ => node.handle.poll_turn(context).map_err(ActorFailure::Unprovoked),
        }
    }

    /// Like [`Self::poll_turn`], but nobody is woken if the turn ends later.
    fn check_turn(&mut self, actor: &ActorPath) -> Option<Result<TurnReply, ActorFailure>> {
        match self.poll_turn(actor, &mut Context::from_waker(Waker::noop())) {
            Poll::Ready(reply) => Some(reply),
            Poll::Pending => None,
        }
    }

    /// Checks each late turn, once a wall tick: it may have ended, may be due for release from an injected delay, or
    /// may now count as hung.
    pub(super) async fn poll_late_turns(&mut self) {
        let late_nodes = self.tree.nodes.iter().filter(|(_, node)| node.pending_turn.is_some());
        let late_actors = Vec::from_iter(late_nodes.map(|(actor, _)| actor.clone()));
        let mut results = Vec::new();
        for actor in &late_actors {
            let Some(node) = self.tree.nodes.get_mut(actor) else { continue };
            let Some(turn) = &mut node.pending_turn else { continue };
            let waited_ticks = self.wall_tick - turn.wall_tick;
            let is_delay_over = turn
                .injection
                .is_some_and(|fault| fault.kind == FaultKind::Delay && waited_ticks >= fault.ticks.unwrap_or(1));
            if is_delay_over && let Some(request) = turn.held_request.take() {
                // The handler only starts now, so it is awaited like a new turn. That makes the delay last exactly as
                // many ticks as the fault says.
                node.handle.begin_turn(request);
                self.await_turns(&[actor], false, &mut results).await;
                continue;
            }
            match self.check_turn(actor) {
                Some(reply) => results.extend(self.finish_turn(actor, reply)),
                None if waited_ticks >= ticks_in(self.hang_secs) => results.push(self.hang_failure(actor)),
                None => {}
            }
        }
        self.apply_results(results).await;
    }

    /// The result for an actor that has hung. Its turn stays pending, and `end` logs that turn as lost.
    fn hang_failure(&self, actor: &ActorPath) -> TurnResult {
        let node = &self.tree.nodes[actor];
        // A fault is to blame only while it holds the mail. Once the handler has begun, the hang is its own.
        let held_turn = node.pending_turn.as_ref().filter(|turn| turn.held_request.is_some());
        let failure = match held_turn.and_then(|turn| turn.injection) {
            Some(injection) => ActorFailure::injected(format!("{}: it missed its deadline", injection.kind)),
            None => ActorFailure::Unprovoked("it hung: it missed its deadline".to_owned()),
        };
        TurnResult { incarnation: node.incarnation.clone(), effects: Err(failure) }
    }

    /// Ends an actor's pending turn, and logs it. An error describes a panic.
    fn finish_turn(&mut self, actor: &ActorPath, reply: Result<TurnReply, ActorFailure>) -> Option<TurnResult> {
        let node = self.tree.nodes.get_mut(actor)?;
        let incarnation = node.incarnation.clone();
        let turn = node.pending_turn.take()?;
        // Mail that came while the actor was late has been passed over by `begin_turn`, and needs a turn now.
        if node.mailbox.depth() > 0 {
            self.tree.ready.insert(actor.clone());
        }
        let TurnReply { effects, checksums, state_checksum, duration } = match reply {
            Ok(reply) => reply,
            Err(failure) => {
                node.has_panicked = true;
                // A replay expects a `Panicked` turn to panic again. An injected panic would not, so it is logged as
                // lost.
                let outcome = if turn.has_fault(FaultKind::Panic) { Outcome::Lost } else { Outcome::Panicked };
                self.record_turn(actor, turn, outcome);
                return Some(TurnResult { incarnation, effects: Err(failure) });
            }
        };
        node.note_turn(turn.inbox.len(), duration, self.wall_tick);
        let seals = turn
            .inbox
            .iter()
            .zip(checksums)
            .map(|(delivery, checksum)| delivery_checksum(delivery, checksum))
            .collect();
        self.record_turn(actor, turn, Outcome::Done { seals, state: state_checksum });
        Some(TurnResult { incarnation, effects: Ok(effects) })
    }

    /// Logs a turn under the tick in which it ended. From `late`, a replay recovers the tick that the handler saw.
    pub(super) fn record_turn(&mut self, actor: &ActorPath, turn: PendingTurn, outcome: Outcome) {
        let actor = actor.clone();
        let late = self.tick - turn.tick;
        self.recorder.add(Record::Turn(Turn { tick: self.tick, actor, late, inbox: turn.inbox, outcome }));
    }

    /// Injects the faults that are due at the start of this wall tick.
    pub(super) fn inject_due_faults(&mut self) {
        let candidates =
            self.tree.nodes.iter().map(|(actor, node)| StrikeCandidate { actor, is_idle: node.pending_turn.is_none() });
        for (actor, injection) in self.fault_injector.strikes(self.tick, candidates) {
            let Some(node) = self.tree.nodes.get_mut(&actor) else { continue };
            if injection.kind == FaultKind::Drop {
                node.drop_mail_until = node.drop_mail_until.max(self.wall_tick + injection.ticks.unwrap_or(1));
                self.unsteady_until = self.unsteady_until.max(node.drop_mail_until);
            } else {
                // Any other fault takes effect in `begin_turn`, so the actor joins the next round even with no mail.
                node.injection = Some(injection);
                self.tree.ready.insert(actor.clone());
            }
            self.emit(Event::ActorStruck { actor: actor.name.to_string(), fault: injection.kind });
        }
    }
}
