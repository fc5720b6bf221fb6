//! Decides when injected faults strike.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::ActorPath;
use wildmatch::WildMatch;

/// Shared by the conductor, which strikes actors, and its jobs, which ask before each fetch.
#[derive(Clone)]
pub(super) struct Faults {
    /// Each fault, and how often it has struck.
    plan: Arc<[(Fault, AtomicU32)]>,
    first_spawn: Arc<OnceLock<u64>>,
}

impl Faults {
    pub(super) fn new(faults: Vec<Fault>) -> Self {
        Self { plan: faults.into_iter().map(|fault| (fault, 0.into())).collect(), first_spawn: Arc::default() }
    }

    pub(super) fn note_spawn(&self, tick: u64) {
        self.first_spawn.get_or_init(|| tick);
    }

    /// Which of `actors` are struck at the start of this tick, and how.
    pub(super) fn strikes<'a>(
        &self,
        tick: u64,
        actors: impl Iterator<Item = &'a ActorPath>,
    ) -> Vec<(ActorPath, FaultKind)> {
        let Some(first_spawn) = self.first_spawn.get() else { return Vec::new() };
        let mut strikes = Vec::new();
        for actor in actors {
            for (fault, count) in self.plan.iter() {
                if tick - first_spawn == fault.at.max(1) && matches(fault.actor.as_deref(), &actor.name) {
                    count.fetch_add(1, Ordering::Relaxed);
                    strikes.push((actor.clone(), fault.fault));
                }
            }
        }
        strikes
    }

    /// How this attempt at `url` is spoilt, if it is.
    pub(super) fn strike_fetch(&self, url: &str) -> Option<FaultKind> {
        let strikes = |(fault, count): &&(Fault, AtomicU32)| {
            let one_more = |count: u32| fault.times.is_none_or(|times| count < times).then(|| count.saturating_add(1));
            matches(fault.url.as_deref(), url)
                && count.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok()
        };
        self.plan.iter().find(strikes).map(|(fault, _)| fault.fault)
    }

    /// The faults that have never struck.
    pub(super) fn unfired(&self) -> Vec<Fault> {
        let unfired = self.plan.iter().filter(|(_, count)| count.load(Ordering::Relaxed) == 0);
        unfired.map(|(fault, _)| fault.clone()).collect()
    }
}

fn matches(pattern: Option<&str>, text: &str) -> bool {
    pattern.is_some_and(|pattern| WildMatch::new(pattern).matches(text))
}
