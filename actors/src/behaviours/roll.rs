//! One tick of a space's components: who is started, cued and stopped, and in what order.

use std::panic::{AssertUnwindSafe, catch_unwind};

use enfilade_messages::protocol::{Phase, Slot};
use enfilade_messages::{Code, Problem, Result};

use super::Scene;
use super::stock::complaint;
use crate::component::Cue;
use crate::kernel::describe;

/// How many components are started in one tick, since a script takes a moment to compile.
const STARTS_PER_TICK: usize = 64;

impl Scene<'_> {
    /// Runs the tick, and lists the flags that it has changed.
    pub(super) fn perform(mut self) -> Vec<(String, bool)> {
        let troupe = self.troupe;
        self.see_off_absentees();
        if self.attendees.is_empty() {
            for (slot, _) in troupe.parts() {
                self.cue(slot, Cue::Shutdown);
                if self.phase(slot) == Phase::Running {
                    self.memory().phase = Phase::Dormant;
                }
            }
            self.record.tableau.sounds.clear();
        } else {
            let due = troupe.0.keys().filter(|&&slot| self.is_due(slot));
            Vec::from_iter(due.take(STARTS_PER_TICK)).into_iter().for_each(|&slot| self.start(slot));
            self.attend();
            troupe.parts().filter(|(_, part)| part.is_ticked).for_each(|(slot, _)| self.cue(slot, Cue::Tick));
            self.forget_finished_sounds();
        }
        self.stir();
        self.new_flags.into_iter().collect()
    }

    pub(super) fn phase(&self, slot: Slot) -> Phase {
        self.record.memories.get(&slot).map_or(Phase::Dormant, |memory| memory.phase)
    }

    /// Cues a component, if it is running.
    pub(super) fn cue(&mut self, slot: Slot, cue: Cue) {
        let (Some(part), Phase::Running) = (self.troupe.part(slot), self.phase(slot)) else { return };
        let before = self.record.memories[&slot].clone();
        let before = before.state.as_ref().map(|[state]| state);
        if let Some(state) = self.guard(slot, |scene| part.player.play(cue, before, scene))
            && before != Some(&state)
            && self.phase(slot) == Phase::Running
        {
            self.memory().state = Some([state]);
        }
    }

    /// Whether a component is to be started.
    pub(super) fn is_due(&self, slot @ (id, _): Slot) -> bool {
        let has_loaded = || self.premises().get(id).wares().all(|ware| self.record.tableau.wares.contains_key(&ware));
        self.phase(slot) == Phase::Dormant && !self.is_absent(id) && has_loaded()
    }

    pub(super) fn start(&mut self, slot: Slot) {
        let casting = &self.troupe.0[&slot];
        if !self.record.memories.contains_key(&slot) {
            casting.notes.iter().for_each(|note| self.complain(slot, note));
        }
        if self.guard(slot, |scene| casting.checked(&scene.premises())).is_some() {
            self.memory().phase = Phase::Running;
            self.cue(slot, Cue::Init);
        }
    }

    /// Runs a component's code, and switches it off if that fails.
    fn guard<T>(&mut self, slot: Slot, code: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.slot = slot;
        let outcome = catch_unwind(AssertUnwindSafe(|| code(self)));
        let problem = match outcome.unwrap_or_else(|panic| Err(Problem::new(Code::Script, describe(&*panic)))) {
            Ok(value) => return Some(value),
            Err(problem) => problem,
        };
        self.memory().phase = Phase::Disabled;
        if !self.premises().has_told(&problem) {
            self.complain(slot, &problem);
        }
        None
    }

    fn complain(&mut self, (id, index): Slot, problem: &Problem) {
        let object = &self.furnishings.objects[id.0 as usize];
        let path = format!("{}.{}", object.object.components[index].name, problem.path);
        self.out.emit(complaint(self.space, Some(object), &problem.clone().at(path.trim_end_matches('.'))));
    }
}
