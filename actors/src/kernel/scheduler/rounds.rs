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
use crate::kernel::shell::{Answer, TurnFault};
use crate::kernel::{Effect, TurnContext, seal};

/// The most messages that may await one actor. With more, it is failed.
const MAIL_LIMIT: usize = 65_536;
/// How long a round waits in real time.
const ROUND_SECS: f64 = 2.0 * TICK_SECS;
/// How many times longer than a hang a stepped clock waits, since it cannot go on without changing the result.
pub(super) const STEPPED_PATIENCE: f64 = 20.0;

/// A turn that has been handed out.
pub(in crate::kernel) struct PendingTurn {
    pub beat: u64,
    tick: u64,
    /// Kept here, so that the log has the mail that an actor died of.
    inbox: Vec<Delivery<Cbor>>,
    answer: oneshot::Receiver<Answer>,
    injection: Option<Injection>,
    /// What a fault has made the handler wait for.
    gate: Option<oneshot::Sender<()>>,
}

/// What an actor has asked for or, if it has failed, why.
type TurnResult = (Incarnation, Result<Vec<Effect>, String>);

impl Scheduler {
    /// Delivers mail until there is none but for those who are behind.
    pub(super) async fn run_rounds(&mut self) {
        while !self.tree.called.is_empty() {
            let actors = Vec::from_iter(std::mem::take(&mut self.tree.called));
            self.run_round(&actors, false).await;
        }
    }

    /// Gives some actors a turn each. If `is_insistent`, one that is slow is waited for until it counts as hung.
    pub(super) async fn run_round(&mut self, actors: &[ActorPath], is_insistent: bool) {
        let mut turn_results = Vec::new();
        let mut flying = Vec::new();
        for actor in actors {
            match self.hand_out(actor) {
                Ok(is_flying) => flying.extend(is_flying.then_some(actor)),
                Err(reason) => turn_results.push((self.tree.nodes[actor].incarnation.clone(), Err(reason))),
            }
        }
        self.gather(&flying, is_insistent, &mut turn_results).await;
        // Every turn ends before any effect is applied, so nobody is stopped halfway through one.
        self.apply(turn_results).await;
    }

    /// Whether there is now a turn to wait for, or why the actor has failed instead.
    fn hand_out(&mut self, actor: &ActorPath) -> Result<bool, String> {
        let Some(node) = self.tree.nodes.get_mut(actor) else { return Ok(false) };
        let mailbox = node.slot.open();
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
        for delivery in mailbox.sort(!self.recorder.is_resting() || self.fault_injector.has_plans()) {
            let is_deaf = self.beat < node.deaf_until;
            let new = (!is_deaf && injection.is_none())
                .then(|| self.fault_injector.on_message(actor, &delivery.message))
                .flatten();
            struck.extend(new);
            if !is_deaf && new.is_none_or(|new| new.kind != FaultKind::Drop) {
                injection = injection.or(new);
                inbox.push(delivery);
                continue;
            }
            node.deaf_until = new.map_or(node.deaf_until, |new| self.beat + new.ticks.unwrap_or(0));
            self.unsteady_until = self.unsteady_until.max(node.deaf_until).max(self.beat + 1);
            if !mailbox.lose(inbox.len()) {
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
            let answer = mailbox.hand_over(turn_context, turn_fault);
            is_flying = gate.is_none();
            node.pending_turn = Some(PendingTurn { beat: self.beat, tick: self.tick, inbox, answer, injection, gate });
        }
        struck.iter().for_each(|injection| {
            self.emit(Event::ActorStruck { actor: actor.name.to_string(), fault: injection.kind })
        });
        failure.map_or(Ok(is_flying), Err)
    }

    async fn gather(&mut self, actors: &[&ActorPath], is_insistent: bool, turn_results: &mut Vec<TurnResult>) {
        let patience = match self.pace {
            Pace::Stepped => Some(self.hang_secs * STEPPED_PATIENCE),
            Pace::RealTime => is_insistent.then_some(self.hang_secs),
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
            match answer_by(&mut pending_turn.answer, deadline.as_mut(), &mut has_passed).await {
                Err(TryRecvError::Empty) if patience.is_none() => {
                    tracing::debug!(%actor, tick = self.tick, "left behind")
                }
                Err(TryRecvError::Empty) => turn_results.push(self.hung(actor)),
                answer => turn_results.extend(self.land(actor, answer.ok())),
            }
        }
    }

    /// Looks after the turns that were left behind.
    pub(super) async fn catch_up(&mut self) {
        let behind = self.tree.nodes.iter().filter(|(_, node)| node.pending_turn.is_some());
        let behind = Vec::from_iter(behind.map(|(actor, _)| actor.clone()));
        let mut turn_results = Vec::new();
        for actor in &behind {
            let Some(pending_turn) = self.tree.nodes.get_mut(actor).and_then(|node| node.pending_turn.as_mut()) else {
                continue;
            };
            let waited = self.beat - pending_turn.beat;
            let is_over =
                |injection: Injection| injection.kind == FaultKind::Delay && waited >= injection.ticks.unwrap_or(1);
            if let Some(gate) = pending_turn.gate.take_if(|_| pending_turn.injection.is_some_and(is_over)) {
                _ = gate.send(());
                self.gather(&[actor], false, &mut turn_results).await;
                continue;
            }
            match pending_turn.answer.try_recv() {
                Err(TryRecvError::Empty) if waited < ticks_in(self.hang_secs) => {}
                Err(TryRecvError::Empty) => turn_results.push(self.hung(actor)),
                answer => turn_results.extend(self.land(actor, answer.ok())),
            }
        }
        self.apply(turn_results).await;
    }

    fn hung(&self, actor: &ActorPath) -> TurnResult {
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
    fn land(&mut self, actor: &ActorPath, answer: Option<Answer>) -> Option<TurnResult> {
        let node = self.tree.nodes.get_mut(actor)?;
        let incarnation = node.incarnation.clone();
        let pending_turn = node.pending_turn.take()?;
        self.tree.called.extend((node.slot.open().depth() > 0).then(|| actor.clone()));
        let Some(Answer { effects, checksums, state, took }) = answer else {
            node.is_dead = true;
            let is_injected = pending_turn.injection.is_some_and(|injection| injection.kind == FaultKind::Panic);
            self.record_turn(actor, pending_turn, if is_injected { Outcome::Lost } else { Outcome::Panicked });
            let reason = if is_injected { format!("{INJECTED} panic") } else { incarnation.cause_of_death() };
            return Some((incarnation, Err(reason)));
        };
        node.note_turn(pending_turn.inbox.len(), took, self.beat);
        let seals =
            pending_turn.inbox.iter().zip(checksums).map(|(delivery, checksum)| seal(delivery, checksum)).collect();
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

    async fn apply(&mut self, turn_results: Vec<TurnResult>) {
        for (actor, result) in turn_results {
            for effect in result.unwrap_or_else(|reason| vec![Effect::End(Ending::Failed(reason))]) {
                // Its supervisor may have stopped it in this same round, or it may just have ended itself.
                if !actor.has_ended() {
                    self.carry_out(&actor, effect).await;
                }
            }
        }
    }

    async fn carry_out(&mut self, actor: &Incarnation, effect: Effect) {
        let mut set = |ticks: u64, timer| {
            self.timers.entry(self.beat.saturating_add(ticks)).or_default().push((actor.clone(), timer));
        };
        match effect {
            Effect::Send(envelope) => self.tree.post(envelope, &actor.path),
            Effect::SendAfter(ticks, envelope) => set(ticks, Timer::Envelope(envelope)),
            Effect::BackOff(ticks, child) => {
                set(ticks, Timer::Backoff(child));
                self.unsteady_until = self.unsteady_until.max(self.beat.saturating_add(ticks));
            }
            Effect::Start(path, dyn_logic) => self.start(path, dyn_logic, Some(actor.path.clone())).await,
            Effect::Stop(path) => {
                self.stop(&path).await;
                self.tree.disown(&actor.path, &path);
            }
            Effect::End(ending) => self.end(&actor.path, ending).await,
            Effect::Offload(work) => {
                let fetch_faults = self.fault_injector.fetch_faults(&actor.path);
                if let Err(error) = self.job_pool.begin(actor.clone(), work, fetch_faults, self.tick) {
                    self.end(&actor.path, Ending::Failed(format!("it could not start a thread: {error}"))).await;
                }
            }
            Effect::KeepTime(ticks) => self.real_time.push((self.beat + ticks, actor.clone())),
            Effect::Emit(event) => self.emit(event),
            Effect::Publish(snapshot) => {
                self.edges.shared_status.snapshot.store(snapshot);
                self.has_snapshot = true;
            }
        }
    }

    /// Deals the faults that are due at the start of this beat.
    pub(super) fn strike(&mut self) {
        let actors = self.tree.nodes.iter().map(|(actor, node)| (actor, node.pending_turn.is_none()));
        for (actor, injection) in self.fault_injector.strikes(self.tick, actors) {
            let Some(node) = self.tree.nodes.get_mut(&actor) else { continue };
            match injection.kind {
                FaultKind::Drop => {
                    node.deaf_until = node.deaf_until.max(self.beat + injection.ticks.unwrap_or(1));
                    self.unsteady_until = self.unsteady_until.max(node.deaf_until);
                }
                _ => {
                    node.injection = Some(injection);
                    self.tree.called.insert(actor.clone());
                }
            }
            self.emit(Event::ActorStruck { actor: actor.name.to_string(), fault: injection.kind });
        }
    }
}

/// Waits for an answer, unless the deadline `has_passed` or passes first.
async fn answer_by(
    answer: &mut oneshot::Receiver<Answer>,
    deadline: Pin<&mut impl Future<Output = ()>>,
    has_passed: &mut bool,
) -> Result<Answer, TryRecvError> {
    if !*has_passed {
        tokio::select! {
            biased;
            answer = &mut *answer => return answer.map_err(|_| TryRecvError::Closed),
            () = deadline => *has_passed = true,
        }
    }
    answer.try_recv()
}
