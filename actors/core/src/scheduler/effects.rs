//! Applies the effects that actors have asked for in their turns.

use enfilade_messages::supervision::{ActorFailure, Ending};

use super::{RealTimeHold, Scheduler, Timer};
use crate::Output;
use crate::kernel::{Effect, Incarnation};

/// How one actor's turn ended.
pub(super) struct TurnResult {
    pub incarnation: Incarnation,
    /// What the actor has asked for, or the reason why it has failed.
    pub effects: Result<Vec<Effect>, ActorFailure>,
}

impl Scheduler {
    /// Applies each actor's effects in the order that it asked for them. A failure ends the actor.
    pub(super) async fn apply_results(&mut self, results: Vec<TurnResult>) {
        for TurnResult { incarnation, effects } in results {
            let effects = effects.unwrap_or_else(|failure| vec![Effect::End(Ending::Failed(failure))]);
            for effect in effects {
                // The actor's supervisor may have stopped it in this same round, or its last effect may have ended it.
                // The check is on the incarnation, since a new actor may be running at the same path already.
                if !incarnation.has_ended() {
                    self.apply_effect(&incarnation, effect).await;
                }
            }
        }
    }

    async fn apply_effect(&mut self, actor: &Incarnation, effect: Effect) {
        match effect {
            Effect::Send(envelope) => self.tree.post(envelope, &actor.path),
            Effect::SendAfter(ticks, envelope) => self.set_timer(actor, ticks, Timer::Envelope(envelope)),
            Effect::BackOff(ticks, child) => {
                self.set_timer(actor, ticks, Timer::Backoff(child));
                self.unsteady_until = self.unsteady_until.max(self.wall_tick.saturating_add(ticks));
            }
            Effect::Start(path, logic) => self.start_actor(path, logic, Some(actor.path.clone())).await,
            Effect::Stop(path) => {
                self.stop(&path).await;
                self.tree.remove_child(&actor.path, &path);
            }
            Effect::End(ending) => self.end(&actor.path, ending).await,
            Effect::Job(job) => {
                let fetch_faults = self.fault_injector.fetch_faults(&actor.path);
                let started = self.job_pool.start(&mut *self.executor, actor.clone(), *job, fetch_faults, self.tick);
                if let Err(error) = started {
                    let failure = ActorFailure::Unprovoked(format!("it could not start a thread: {error}"));
                    self.end(&actor.path, Ending::Failed(failure)).await;
                }
            }
            Effect::HoldRealTime(ticks) => {
                self.real_time_holds.push(RealTimeHold { until: self.wall_tick + ticks, owner: actor.clone() });
            }
            Effect::Emit(event) => self.emit(event),
            Effect::NotifyNode(event) => self.outputs.push(Output::ToNode(event)),
            Effect::Publish(snapshot) => {
                self.channels.shared_status.snapshot.store(snapshot);
                self.has_new_snapshot = true;
            }
        }
    }

    fn set_timer(&mut self, owner: &Incarnation, ticks: u64, timer: Timer) {
        self.timers.entry(self.wall_tick.saturating_add(ticks)).or_default().push((owner.clone(), timer));
    }
}
