//! Fault injection. This decides when a fault strikes an actor or a fetch, and the scheduler and the jobs carry it out.
//! Faults come from the host's list (`plan`), or are drawn at random (`chaos`).

mod chaos;
mod fetch_faults;
mod plan;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chaos::Chaos;
use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::Cbor;
use enfilade_messages::protocol::Frequency;
use enfilade_messages::settings::Rules;
pub(crate) use fetch_faults::FetchFaults;
use plan::FaultPlan;

/// One fault, as it is injected into one actor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Injection {
    pub kind: FaultKind,
    /// How long a delay or a drop lasts.
    pub ticks: Option<u64>,
}

/// A running actor, which a fault may strike at the start of a wall tick.
#[derive(Clone, Copy)]
pub(crate) struct StrikeCandidate<'a> {
    pub actor: &'a ActorPath,
    /// This is false while the actor is late with a turn.
    pub is_idle: bool,
}

/// The source of faults, which the scheduler consults before each wall tick, each message and each job.
pub(crate) struct FaultInjector {
    /// The host's list. Jobs share it, and consult it before each fetch.
    plan: Arc<Mutex<FaultPlan>>,
    chaos: Option<Chaos>,
}

impl FaultInjector {
    pub(crate) fn new(faults: Vec<Fault>, chaos: Option<u64>, rules: Rules) -> Self {
        Self { plan: Arc::new(Mutex::new(FaultPlan::new(faults))), chaos: chaos.map(|seed| Chaos::new(seed, rules)) }
    }

    /// Adds a fault to a runtime that is running.
    pub(crate) fn add(&mut self, fault: Fault) {
        lock(&self.plan).add(fault);
    }

    /// Notes that a visitor has spawned. A fault's `at` counts from the first spawn.
    pub(crate) fn note_spawn(&mut self, tick: u64) {
        lock(&self.plan).note_spawn(tick);
    }

    /// The faults that strike at the start of this wall tick, each with its target.
    pub(crate) fn strikes<'a>(
        &mut self,
        tick: u64,
        candidates: impl Iterator<Item = StrikeCandidate<'a>> + Clone,
    ) -> Vec<(ActorPath, Injection)> {
        let mut strikes = lock(&self.plan).strikes(tick, candidates.clone());
        strikes.extend(self.chaos.as_mut().and_then(|chaos| chaos.strike(candidates)));
        strikes
    }

    /// Whether any fault may still strike. If so, `on_message` needs the messages to be encoded.
    pub(crate) fn has_faults(&self) -> bool {
        self.chaos.is_some() || !lock(&self.plan).is_empty()
    }

    /// The fault that strikes an actor as it is handed this message, if any does. The host's list comes before chaos.
    pub(crate) fn on_message(&mut self, actor: &ActorPath, message: &Cbor, frequency: Frequency) -> Option<Injection> {
        lock(&self.plan).on_message(actor, message).or_else(|| self.chaos.as_mut()?.on_message(actor, frequency))
    }

    /// The faults for the fetches of a job that this actor is starting.
    pub(crate) fn fetch_faults(&mut self, owner: &ActorPath) -> FetchFaults {
        FetchFaults::new(self.plan.clone(), self.chaos.as_mut().and_then(|chaos| chaos.fetch_fault(owner)))
    }

    /// Stops drawing random faults. The host's list still applies.
    pub(crate) fn stop_chaos(&mut self) {
        self.chaos = None;
    }

    /// The listed faults that have never struck.
    pub(crate) fn unfired(&self) -> Vec<Fault> {
        lock(&self.plan).unfired()
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
