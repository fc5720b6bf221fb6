//! Decides when injected faults strike.

use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files};
use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::ActorPath;
use enfilade_messages::{Code, Problem, Result};
use wildmatch::WildMatch;

pub(super) struct Faults {
    /// Each fault, and how often it has struck.
    plan: Vec<(Fault, u32)>,
    first_spawn: Option<u64>,
}

impl Faults {
    pub(super) fn new(faults: Vec<Fault>) -> Self {
        Self { plan: faults.into_iter().map(|fault| (fault, 0)).collect(), first_spawn: None }
    }

    pub(super) fn note_spawn(&mut self, tick: u64) {
        self.first_spawn.get_or_insert(tick);
    }

    /// Which of `actors` are struck at the start of this tick, and how.
    pub(super) fn strikes<'a>(
        &mut self,
        tick: u64,
        actors: impl Iterator<Item = &'a ActorPath>,
    ) -> Vec<(ActorPath, FaultKind)> {
        let Some(first_spawn) = self.first_spawn else { return Vec::new() };
        let mut strikes = Vec::new();
        for actor in actors {
            for (fault, count) in &mut self.plan {
                if tick - first_spawn == fault.at.max(1) && matches(fault.actor.as_deref(), &actor.name) {
                    *count += 1;
                    strikes.push((actor.clone(), fault.fault));
                }
            }
        }
        strikes
    }

    /// The library that a fetch of `url` is to use; none if it is to stall.
    pub(super) fn library_for(&mut self, url: Option<&str>, library: &Library) -> Option<Library> {
        let is_due = |(fault, count): &&mut (Fault, u32)| {
            url.is_some_and(|url| matches(fault.url.as_deref(), url)) && fault.times.is_none_or(|times| *count < times)
        };
        let Some((fault, count)) = self.plan.iter_mut().find(is_due) else { return Some(library.clone()) };
        *count += 1;
        (fault.fault == FaultKind::Fail).then(|| Library { files: Arc::new(Failing), cache: None })
    }

    /// The faults that have never struck.
    pub(super) fn unfired(&self) -> Vec<Fault> {
        self.plan.iter().filter(|(_, count)| *count == 0).map(|(fault, _)| fault.clone()).collect()
    }
}

fn matches(pattern: Option<&str>, text: &str) -> bool {
    pattern.is_some_and(|pattern| WildMatch::new(pattern).matches(text))
}

struct Failing;

impl Files for Failing {
    fn open(&self, url: &str) -> Result<Blob> {
        Err(Problem::new(Code::Interrupted, "an injected fault made the fetch fail").in_file(url))
    }
}
