//! Decides when injected faults strike: those that the host has listed, and those that chaos draws.

mod chaos;
mod fetch_faults;
mod plan;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chaos::Chaos;
use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::Cbor;
use enfilade_messages::settings::Rules;
pub(crate) use fetch_faults::FetchFaults;
use plan::FaultPlan;

/// One fault as it strikes one actor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Injection {
    pub kind: FaultKind,
    pub ticks: Option<u64>,
}

/// What the scheduler asks before each wall tick, each message and each job.
pub(crate) struct FaultInjector {
    /// Shared with jobs, which ask before each fetch.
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

    pub(crate) fn note_spawn(&mut self, tick: u64) {
        lock(&self.plan).note_spawn(tick);
    }

    /// Who is struck at the start of a wall tick, of all `actors`, each with whether it is idle.
    pub(crate) fn strikes<'a>(
        &mut self,
        tick: u64,
        actors: impl Iterator<Item = (&'a ActorPath, bool)> + Clone,
    ) -> Vec<(ActorPath, Injection)> {
        let mut strikes = lock(&self.plan).strikes(tick, actors.clone());
        strikes.extend(self.chaos.as_mut().and_then(|chaos| chaos.strike(actors)));
        strikes
    }

    /// Whether it may want to know what a message is.
    pub(crate) fn has_faults(&self) -> bool {
        self.chaos.is_some() || !lock(&self.plan).is_empty()
    }

    /// What strikes an actor as it is handed this message, if anything does.
    pub(crate) fn on_message(&mut self, actor: &ActorPath, message: &Cbor) -> Option<Injection> {
        lock(&self.plan).on_message(actor, message).or_else(|| self.chaos.as_mut()?.on_message(actor, &message.kind()))
    }

    /// What spoils the fetches of a job that this actor is starting.
    pub(crate) fn fetch_faults(&mut self, owner: &ActorPath) -> FetchFaults {
        FetchFaults::new(self.plan.clone(), self.chaos.as_mut().and_then(|chaos| chaos.fetch_fault(owner)))
    }

    /// Draws no more faults.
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
