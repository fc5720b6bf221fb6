//! The faults that the host has listed: when each is armed, what it matches, and how often it has struck.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::Cbor;
use wildmatch::WildMatch;

use super::{Injection, StrikeCandidate};

pub(super) struct FaultPlan {
    entries: Vec<PlannedFault>,
    tick: u64,
    /// The tick at which the first visitor spawned. A fault's `at` counts from this.
    first_spawn: Option<u64>,
}

struct PlannedFault {
    fault: Fault,
    /// The fault's pattern, over the names of actors or over URLs.
    target: WildMatch,
    /// How often the fault has matched, including the matches that its `skip` let pass.
    chances: u32,
}

impl PlannedFault {
    /// Whether the fault strikes at the start of a wall tick, and not at a message or a fetch.
    fn is_timed(&self) -> bool {
        self.fault.actor.is_some() && self.fault.message.is_none()
    }

    /// Whether the fault has struck as often as it may. By default a timed fault strikes once, and any other always.
    fn is_exhausted(&self) -> bool {
        let times = self.fault.times.or(self.is_timed().then_some(1));
        times.is_some_and(|times| self.chances >= self.fault.skip.saturating_add(times))
    }

    /// Counts one match, and returns the injection unless this match is to be skipped.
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
            // A timed fault in the initial list waits for the first spawn by default. One added later is armed at once.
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

    /// The faults whose time has come, and that may still strike.
    fn armed(&mut self) -> impl Iterator<Item = &mut PlannedFault> {
        let since_spawn = self.first_spawn.map(|first_spawn| self.tick - first_spawn);
        // `None` is less than any `Some`. So a fault with no `at` is always armed, and one with an `at` is never armed
        // before the first spawn.
        self.entries.iter_mut().filter(move |entry| entry.fault.at <= since_spawn && !entry.is_exhausted())
    }

    /// The timed faults that strike now, each with its target. A fault waits for a later wall tick if its target is not
    /// running, is late with a turn, or has just been struck by another.
    pub(super) fn strikes<'a>(
        &mut self,
        tick: u64,
        candidates: impl Iterator<Item = StrikeCandidate<'a>> + Clone,
    ) -> Vec<(ActorPath, Injection)> {
        self.tick = tick;
        // Exhausted faults are forgotten, except those that never had a chance, which `unfired` must still list.
        self.entries.retain(|entry| !entry.is_exhausted() || entry.chances == 0);
        let mut strikes: Vec<(ActorPath, Injection)> = Vec::new();
        for entry in self.armed().filter(|entry| entry.is_timed()) {
            let mut names = BTreeSet::new();
            let mut targets = Vec::new();
            for StrikeCandidate { actor, is_idle } in candidates.clone() {
                // During a world switch, two actors may have one name. Only the first is a target: it has the older
                // generation, which is the live world's.
                if !entry.target.matches(&actor.name) || !names.insert(&actor.name) {
                    continue;
                }
                let is_reachable = is_idle || entry.fault.fault == FaultKind::Kill;
                if is_reachable && strikes.iter().all(|(struck, _)| struck != actor) {
                    targets.push(actor);
                }
            }
            // Striking all the targets together counts as one chance.
            if !targets.is_empty()
                && let Some(injection) = entry.take_chance()
            {
                strikes.extend(targets.into_iter().map(|actor| (actor.clone(), injection)));
            }
        }
        strikes
    }

    /// The first listed fault that strikes an actor as it is handed this message, if any does.
    pub(super) fn on_message(&mut self, actor: &ActorPath, message: &Cbor) -> Option<Injection> {
        // Finding a message's kind decodes it, so that is put off until a fault matches the actor.
        let kind = LazyCell::new(|| message.kind());
        let is_awaited = |entry: &&mut PlannedFault| {
            let pattern = entry.fault.message.as_ref().filter(|_| entry.target.matches(&actor.name));
            pattern.is_some_and(|pattern| crate::journal::is_of_kind(&kind, pattern))
        };
        self.armed().filter(is_awaited).find_map(PlannedFault::take_chance)
    }

    /// The first listed fault that strikes this attempt to fetch `url`, if any does.
    pub(super) fn fetch_fault(&mut self, url: &str) -> Option<FaultKind> {
        let mut matching = self.armed().filter(|entry| entry.fault.url.is_some() && entry.target.matches(url));
        matching.find_map(PlannedFault::take_chance).map(|injection| injection.kind)
    }

    pub(super) fn unfired(&self) -> Vec<Fault> {
        let unfired = self.entries.iter().filter(|entry| entry.chances <= entry.fault.skip);
        unfired.map(|entry| entry.fault.clone()).collect()
    }
}
