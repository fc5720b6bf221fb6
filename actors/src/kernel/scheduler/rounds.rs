//! Hands out turns, waits for them, and carries out what they ask for.
//!
//! A turn that is not answered by its round's deadline is left behind: everybody else goes on, and its actor's mail
//! waits. If the answer comes in a later tick it is carried out then, and if it does not, the actor has hung.

use std::pin::{Pin, pin};
use std::time::Duration;

use enfilade_messages::event::Event;
use enfilade_messages::fault::{FaultKind, INJECTED};
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Delivery, Outcome, Record, Turn};
use enfilade_messages::supervision::Ending;
use enfilade_messages::{TICK_SECS, ticks_in};
use tokio::sync::oneshot::{self, error::TryRecvError};

use super::{Scheduler, Timer};
use crate::Pace;
use crate::faults::Injection;
use crate::kernel::incarnation::Incarnation;
use crate::kernel::shell::{TurnFault, TurnReply};
use crate::kernel::{Effect, TurnContext, delivery_checksum};

/// The most messages that may await one actor. With more, it is failed.
const MAIL_LIMIT: usize = 65_536;
/// How long a round waits in real time.
const ROUND_SECS: f64 = 2.0 * TICK_SECS;
/// How many times longer than a hang a stepped clock waits, since it cannot go on without changing the result.
pub(super) const STEPPED_HANG_FACTOR: f64 = 20.0;

/// A turn that has been handed out.
pub(in crate::kernel) struct PendingTurn {
    pub wall_tick: u64,
    tick: u64,
    /// Kept here, so that the log has the mail that an actor died of.
    inbox: Vec<Delivery<Cbor>>,
    reply: oneshot::Receiver<TurnReply>,
    injection: Option<Injection>,
    /// What a fault has made the handler wait for.
    gate: Option<oneshot::Sender<()>>,
}

/// What an actor has asked for or, if it has failed, why.
type TurnResult = (Incarnation, Result<Vec<Effect>, String>);

impl Scheduler {
    /// Delivers mail until there is none but for those who are behind.
    pub(super) async fn run_rounds(&mut self) {
        while !self.tree.ready.is_empty() {
            let actors = Vec::from_iter(std::mem::take(&mut self.tree.ready));
            self.run_round(&actors, false).await;
        }
    }

    /// Gives some actors a turn each. If `wait_until_hung`, one that is slow is waited for until it counts as hung.
    pub(super) async fn run_round(&mut self, actors: &[ActorPath], wait_until_hung: bool) {
        let mut turn_results = Vec::new();
        let mut flying = Vec::new();
        for actor in actors {
            match self.begin_turn(actor) {
                Ok(is_flying) => flying.extend(is_flying.then_some(actor)),
                Err(reason) => turn_results.push((self.tree.nodes[actor].incarnation.clone(), Err(reason))),
            }
        }
        self.await_turns(&flying, wait_until_hung, &mut turn_results).await;
        // Every turn ends before any effect is applied, so nobody is stopped halfway through one.
        self.apply_results(turn_results).await;
    }

    /// Whether there is now a turn to wait for, or why the actor has failed instead.
    fn begin_turn(&mut self, actor: &ActorPath) -> Result<bool, String> {
        let Some(node) = self.tree.nodes.get_mut(actor) else { return Ok(false) };
        let mailbox = node.mailbox.as_dyn();
        let mut struck = Vec::new();
        if mailbox.depth() > MAIL_LIMIT {
            return Err(format!("over {MAIL_LIMIT} messages were waiting for it"));
        }
        if node.pending_turn.is_some() {
            // Only a kill reaches an actor in the middle of its turn.
            let kill = node.injection.take_if(|injection| injection.kind == FaultKind::Kill);
            return kill.map_or(Ok(false), |_| Err(format!("{INJECTED} kill")));
        }
        let mut inbox = Vec::new();
        let mut injection = node.injection.take();
        let mut loss = None;
        for delivery in mailbox.sort(!self.recorder.is_suspended() || self.fault_injector.has_faults()) {
            let is_deaf = self.wall_tick < node.drop_mail_until;
            let new = (!is_deaf && injection.is_none())
                .then(|| self.fault_injector.on_message(actor, &delivery.message))
                .flatten();
            struck.extend(new);
            if !is_deaf && new.is_none_or(|new| new.kind != FaultKind::Drop) {
                injection = injection.or(new);
                inbox.push(delivery);
                continue;
            }
            node.drop_mail_until = new.map_or(node.drop_mail_until, |new| self.wall_tick + new.ticks.unwrap_or(0));
            self.unsteady_until = self.unsteady_until.max(node.drop_mail_until).max(self.wall_tick + 1);
            if !mailbox.discard(inbox.len()) {
                loss = Some(format!("{INJECTED} drop of {}, which it needed", delivery.message.kind()));
            }
        }

        let failure = loss
            .or(injection.filter(|injection| injection.kind == FaultKind::Kill).map(|_| format!("{INJECTED} kill")));
        let mut is_flying = false;
        if failure.is_none() && (injection.is_some() || !inbox.is_empty()) {
            let (gate, turn_fault) = match injection.map(|injection| injection.kind) {
                None => (None, None),
                Some(FaultKind::Panic) => (None, Some(TurnFault::Panic)),
                Some(_) => Some(oneshot::channel()).map(|(gate, wait)| (gate, TurnFault::Wait(wait))).unzip(),
            };
            let turn_context =
                TurnContext { tick: self.tick, handlers: self.handlers.clone(), repertoire: self.repertoire.clone() };
            let reply = mailbox.send_turn(turn_context, turn_fault);
            is_flying = gate.is_none();
            node.pending_turn =
                Some(PendingTurn { wall_tick: self.wall_tick, tick: self.tick, inbox, reply, injection, gate });
        }
        struck.iter().for_each(|injection| {
            self.emit(Event::ActorStruck { actor: actor.name.to_string(), fault: injection.kind })
        });
        failure.map_or(Ok(is_flying), Err)
    }

    async fn await_turns(&mut self, actors: &[&ActorPath], wait_until_hung: bool, turn_results: &mut Vec<TurnResult>) {
        let patience = match self.pace {
            Pace::Stepped => Some(self.hang_secs * STEPPED_HANG_FACTOR),
            Pace::RealTime => wait_until_hung.then_some(self.hang_secs),
        };
        let pulses = self.deadline_timer.after(patience.unwrap_or(ROUND_SECS));
        let mut deadline = pin!(async {
            tokio::select! {
                biased;
                () = async { tokio::time::sleep(Duration::from_secs_f64(ROUND_SECS)).await }, if patience.is_none() => {}
                () = pulses => {}
            }
            // If it was the whole process that was held up, the actors deserve to run before they are judged.
            tokio::task::yield_now().await;
        });
        let mut has_passed = false;
        for &actor in actors {
            let Some(pending_turn) = self.tree.nodes.get_mut(actor).and_then(|node| node.pending_turn.as_mut()) else {
                continue;
            };
            match reply_by_deadline(&mut pending_turn.reply, deadline.as_mut(), &mut has_passed).await {
                Err(TryRecvError::Empty) if patience.is_none() => {
                    tracing::debug!(%actor, tick = self.tick, "left behind")
                }
                Err(TryRecvError::Empty) => turn_results.push(self.hang_failure(actor)),
                reply => turn_results.extend(self.finish_turn(actor, reply.ok())),
            }
        }
    }

    /// Looks after the turns that were left behind.
    pub(super) async fn poll_late_turns(&mut self) {
        let behind = self.tree.nodes.iter().filter(|(_, node)| node.pending_turn.is_some());
        let behind = Vec::from_iter(behind.map(|(actor, _)| actor.clone()));
        let mut turn_results = Vec::new();
        for actor in &behind {
            let Some(pending_turn) = self.tree.nodes.get_mut(actor).and_then(|node| node.pending_turn.as_mut()) else {
                continue;
            };
            let waited = self.wall_tick - pending_turn.wall_tick;
            let is_over =
                |injection: Injection| injection.kind == FaultKind::Delay && waited >= injection.ticks.unwrap_or(1);
            if let Some(gate) = pending_turn.gate.take_if(|_| pending_turn.injection.is_some_and(is_over)) {
                _ = gate.send(());
                self.await_turns(&[actor], false, &mut turn_results).await;
                continue;
            }
            match pending_turn.reply.try_recv() {
                Err(TryRecvError::Empty) if waited < ticks_in(self.hang_secs) => {}
                Err(TryRecvError::Empty) => turn_results.push(self.hang_failure(actor)),
                reply => turn_results.extend(self.finish_turn(actor, reply.ok())),
            }
        }
        self.apply_results(turn_results).await;
    }

    fn hang_failure(&self, actor: &ActorPath) -> TurnResult {
        let node = &self.tree.nodes[actor];
        let injection = node
            .pending_turn
            .as_ref()
            .filter(|pending_turn| pending_turn.gate.is_some())
            .and_then(|pending_turn| pending_turn.injection);
        let cause = injection.map_or("it hung".to_owned(), |injection| format!("{INJECTED} {}", injection.kind));
        (node.incarnation.clone(), Err(format!("{cause}: it missed its deadline")))
    }

    /// Ends a turn that has been answered or, with no answer, dropped by an actor that died.
    fn finish_turn(&mut self, actor: &ActorPath, reply: Option<TurnReply>) -> Option<TurnResult> {
        let node = self.tree.nodes.get_mut(actor)?;
        let incarnation = node.incarnation.clone();
        let pending_turn = node.pending_turn.take()?;
        self.tree.ready.extend((node.mailbox.as_dyn().depth() > 0).then(|| actor.clone()));
        let Some(TurnReply { effects, checksums, state, took }) = reply else {
            node.has_panicked = true;
            let is_injected = pending_turn.injection.is_some_and(|injection| injection.kind == FaultKind::Panic);
            self.record_turn(actor, pending_turn, if is_injected { Outcome::Lost } else { Outcome::Panicked });
            let reason = if is_injected { format!("{INJECTED} panic") } else { incarnation.panic_reason() };
            return Some((incarnation, Err(reason)));
        };
        node.note_turn(pending_turn.inbox.len(), took, self.wall_tick);
        let seals = pending_turn
            .inbox
            .iter()
            .zip(checksums)
            .map(|(delivery, checksum)| delivery_checksum(delivery, checksum))
            .collect();
        self.record_turn(actor, pending_turn, Outcome::Done { seals, state });
        Some((incarnation, Ok(effects)))
    }

    pub(super) fn record_turn(
        &mut self,
        actor: &ActorPath,
        PendingTurn { tick, inbox, .. }: PendingTurn,
        outcome: Outcome,
    ) {
        let actor = actor.clone();
        let late = self.tick - tick;
        self.recorder.add(Record::Turn(Turn { tick: self.tick, actor, late, inbox, outcome }));
    }

    async fn apply_results(&mut self, turn_results: Vec<TurnResult>) {
        for (actor, result) in turn_results {
            for effect in result.unwrap_or_else(|reason| vec![Effect::End(Ending::Failed(reason))]) {
                // Its supervisor may have stopped it in this same round, or it may just have ended itself.
                if !actor.has_ended() {
                    self.apply_effect(&actor, effect).await;
                }
            }
        }
    }

    async fn apply_effect(&mut self, actor: &Incarnation, effect: Effect) {
        let mut set = |ticks: u64, timer| {
            self.timers.entry(self.wall_tick.saturating_add(ticks)).or_default().push((actor.clone(), timer));
        };
        match effect {
            Effect::Send(envelope) => self.tree.post(envelope, &actor.path),
            Effect::SendAfter(ticks, envelope) => set(ticks, Timer::Envelope(envelope)),
            Effect::BackOff(ticks, child) => {
                set(ticks, Timer::Backoff(child));
                self.unsteady_until = self.unsteady_until.max(self.wall_tick.saturating_add(ticks));
            }
            Effect::Start(path, logic) => self.start(path, logic, Some(actor.path.clone())).await,
            Effect::Stop(path) => {
                self.stop(&path).await;
                self.tree.disown(&actor.path, &path);
            }
            Effect::End(ending) => self.end(&actor.path, ending).await,
            Effect::Offload(work) => {
                let fetch_faults = self.fault_injector.fetch_faults(&actor.path);
                if let Err(error) = self.job_pool.spawn(actor.clone(), work, fetch_faults, self.tick) {
                    self.end(&actor.path, Ending::Failed(format!("it could not start a thread: {error}"))).await;
                }
            }
            Effect::KeepTime(ticks) => self.real_time_holds.push((self.wall_tick + ticks, actor.clone())),
            Effect::Emit(event) => self.emit(event),
            Effect::Publish(snapshot) => {
                self.channels.shared_status.snapshot.store(snapshot);
                self.has_new_snapshot = true;
            }
        }
    }

    /// Deals the faults that are due at the start of this wall tick.
    pub(super) fn inject_due_faults(&mut self) {
        let actors = self.tree.nodes.iter().map(|(actor, node)| (actor, node.pending_turn.is_none()));
        for (actor, injection) in self.fault_injector.strikes(self.tick, actors) {
            let Some(node) = self.tree.nodes.get_mut(&actor) else { continue };
            match injection.kind {
                FaultKind::Drop => {
                    node.drop_mail_until = node.drop_mail_until.max(self.wall_tick + injection.ticks.unwrap_or(1));
                    self.unsteady_until = self.unsteady_until.max(node.drop_mail_until);
                }
                _ => {
                    node.injection = Some(injection);
                    self.tree.ready.insert(actor.clone());
                }
            }
            self.emit(Event::ActorStruck { actor: actor.name.to_string(), fault: injection.kind });
        }
    }
}

/// Waits for an answer, unless the deadline `has_passed` or passes first.
async fn reply_by_deadline(
    reply: &mut oneshot::Receiver<TurnReply>,
    deadline: Pin<&mut impl Future<Output = ()>>,
    has_passed: &mut bool,
) -> Result<TurnReply, TryRecvError> {
    if !*has_passed {
        tokio::select! {
            biased;
            reply = &mut *reply => return reply.map_err(|_| TryRecvError::Closed),
            () = deadline => *has_passed = true,
        }
    }
    reply.try_recv()
}
