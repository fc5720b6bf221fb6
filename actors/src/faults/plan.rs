//! The faults that the host has listed, and how far each has got.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::Cbor;
use wildmatch::WildMatch;

use super::Injection;

pub(super) struct FaultPlan {
    entries: Vec<PlannedFault>,
    tick: u64,
    first_spawn: Option<u64>,
}

struct PlannedFault {
    fault: Fault,
    /// Over actors or URLs.
    target: WildMatch,
    /// How many chances it has had.
    chances: u32,
}

impl PlannedFault {
    fn is_timed(&self) -> bool {
        self.fault.actor.is_some() && self.fault.message.is_none()
    }

    fn is_exhausted(&self) -> bool {
        let times = self.fault.times.or(self.is_timed().then_some(1));
        times.is_some_and(|times| self.chances >= self.fault.skip.saturating_add(times))
    }

    /// Gives it a chance, and says how it strikes, if it does.
    fn take_chance(&mut self) -> Option<Injection> {
        self.chances = self.chances.saturating_add(1);
        (self.chances > self.fault.skip).then_some(Injection { kind: self.fault.fault, ticks: self.fault.ticks })
    }
}

impl FaultPlan {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn new(faults: Vec<Fault>) -> Self {
        let mut plan = Self { entries: Vec::new(), tick: 0, first_spawn: None };
        for fault in faults {
            let waits_for_spawn = fault.at.is_none() && fault.actor.is_some() && fault.message.is_none();
            plan.add(if waits_for_spawn { fault.at(0) } else { fault });
        }
        plan
    }

    pub(super) fn add(&mut self, fault: Fault) {
        let target = WildMatch::new(fault.actor.as_ref().or(fault.url.as_ref()).map_or("", String::as_str));
        self.entries.push(PlannedFault { fault, target, chances: 0 });
    }

    pub(super) fn note_spawn(&mut self, tick: u64) {
        self.first_spawn.get_or_insert(tick);
    }

    fn armed(&mut self) -> impl Iterator<Item = &mut PlannedFault> {
        let since_spawn = self.first_spawn.map(|first_spawn| self.tick - first_spawn);
        self.entries.iter_mut().filter(move |entry| entry.fault.at <= since_spawn && !entry.is_exhausted())
    }

    /// A fault whose actor is not there, is behind or has just been struck waits for the next wall tick.
    pub(super) fn strikes<'a>(
        &mut self,
        tick: u64,
        actors: impl Iterator<Item = (&'a ActorPath, bool)> + Clone,
    ) -> Vec<(ActorPath, Injection)> {
        self.tick = tick;
        self.entries.retain(|entry| !entry.is_exhausted() || entry.chances == 0);
        let mut strikes: Vec<(ActorPath, Injection)> = Vec::new();
        for entry in self.armed().filter(|entry| entry.is_timed()) {
            // Of two that have one name, the older generation comes first, and that is the live world's.
            let mut names = BTreeSet::new();
            let named =
                actors.clone().filter(|(actor, _)| entry.target.matches(&actor.name) && names.insert(&actor.name));
            let is_free = |&(actor, is_idle): &(&ActorPath, bool)| {
                (is_idle || entry.fault.fault == FaultKind::Kill) && strikes.iter().all(|(struck, _)| struck != actor)
            };
            let targets = Vec::from_iter(named.filter(is_free));
            if let Some(injection) = targets.first().and_then(|_| entry.take_chance()) {
                strikes.extend(targets.into_iter().map(|(actor, _)| (actor.clone(), injection)));
            }
        }
        strikes
    }

    pub(super) fn on_message(&mut self, actor: &ActorPath, message: &Cbor) -> Option<Injection> {
        let kind = LazyCell::new(|| message.kind());
        let is_awaited = |entry: &&mut PlannedFault| {
            let pattern = entry.fault.message.as_ref().filter(|_| entry.target.matches(&actor.name));
            pattern.is_some_and(|pattern| crate::journal::is_of_kind(&kind, pattern))
        };
        self.armed().filter(is_awaited).find_map(PlannedFault::take_chance)
    }

    /// How this attempt at `url` is spoilt, if it is.
    pub(super) fn fetch_fault(&mut self, url: &str) -> Option<FaultKind> {
        let mut matching = self.armed().filter(|entry| entry.fault.url.is_some() && entry.target.matches(url));
        matching.find_map(PlannedFault::take_chance).map(|injection| injection.kind)
    }

    pub(super) fn unfired(&self) -> Vec<Fault> {
        let unfired = self.entries.iter().filter(|entry| entry.chances <= entry.fault.skip);
        unfired.map(|entry| entry.fault.clone()).collect()
    }
}
