//! One tick of a space's components: who is started, cued and stopped, and in what order.

use std::panic::{AssertUnwindSafe, catch_unwind};

use enfilade_messages::protocol::{ComponentSlot, Phase};
use enfilade_messages::{Code, Problem, Result};

use super::Scene;
use super::asset_loads::complaint;
use crate::component::Cue;
use crate::kernel::describe;

/// How many components are started in one tick, since a script takes a moment to compile.
const STARTS_PER_TICK: usize = 64;

impl Scene<'_> {
    /// Runs the tick, and lists the flags that it has changed.
    pub(super) fn perform(mut self) -> Vec<(String, bool)> {
        let component_set = self.component_set;
        self.see_off_absentees();
        if self.occupants.is_empty() {
            for (slot, _) in component_set.parts() {
                self.cue(slot, Cue::Shutdown);
                if self.phase(slot) == Phase::Running {
                    self.component_state().phase = Phase::Dormant;
                }
            }
            self.record.scene_state.sounds.clear();
        } else {
            let due = component_set.0.keys().filter(|&&slot| self.is_due(slot));
            Vec::from_iter(due.take(STARTS_PER_TICK)).into_iter().for_each(|&slot| self.start(slot));
            self.attend();
            component_set.parts().filter(|(_, part)| part.is_ticked).for_each(|(slot, _)| self.cue(slot, Cue::Tick));
            self.forget_finished_sounds();
        }
        self.stir();
        self.new_flags.into_iter().collect()
    }

    pub(super) fn phase(&self, slot: ComponentSlot) -> Phase {
        self.record.component_states.get(&slot).map_or(Phase::Dormant, |component_state| component_state.phase)
    }

    /// Cues a component, if it is running.
    pub(super) fn cue(&mut self, slot: ComponentSlot, cue: Cue) {
        let (Some(part), Phase::Running) = (self.component_set.part(slot), self.phase(slot)) else { return };
        let before = self.record.component_states[&slot].clone();
        let before = before.state.as_ref().map(|[state]| state);
        if let Some(state) = self.guard(slot, |scene| part.player.play(cue, before, scene))
            && before != Some(&state)
            && self.phase(slot) == Phase::Running
        {
            self.component_state().state = Some([state]);
        }
    }

    /// Whether a component is to be started.
    pub(super) fn is_due(&self, slot @ (id, _): ComponentSlot) -> bool {
        let has_loaded =
            || self.object_lookup().get(id).assets().all(|asset| self.record.scene_state.assets.contains_key(&asset));
        self.phase(slot) == Phase::Dormant && !self.is_absent(id) && has_loaded()
    }

    pub(super) fn start(&mut self, slot: ComponentSlot) {
        let component_entry = &self.component_set.0[&slot];
        if !self.record.component_states.contains_key(&slot) {
            component_entry.notes.iter().for_each(|note| self.complain(slot, note));
        }
        if self.guard(slot, |scene| component_entry.checked(&scene.object_lookup())).is_some() {
            self.component_state().phase = Phase::Running;
            self.cue(slot, Cue::Init);
        }
    }

    /// Runs a component's code, and switches it off if that fails.
    fn guard<T>(&mut self, slot: ComponentSlot, code: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.slot = slot;
        let outcome = catch_unwind(AssertUnwindSafe(|| code(self)));
        let problem = match outcome.unwrap_or_else(|panic| Err(Problem::new(Code::Script, describe(&*panic)))) {
            Ok(value) => return Some(value),
            Err(problem) => problem,
        };
        self.component_state().phase = Phase::Disabled;
        if !self.object_lookup().has_told(&problem) {
            self.complain(slot, &problem);
        }
        None
    }

    fn complain(&mut self, (id, index): ComponentSlot, problem: &Problem) {
        let object = &self.object_defs.objects[id.0 as usize];
        let path = format!("{}.{}", object.object.components[index].name, problem.path);
        self.out.emit(complaint(self.space, Some(object), &problem.clone().at(path.trim_end_matches('.'))));
    }
}
