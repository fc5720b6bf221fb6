//! One tick of a space's components: who is started, cued and stopped, and in what order.

use std::panic::{AssertUnwindSafe, catch_unwind};

use enfilade_messages::protocol::{ComponentSlot, Phase};
use enfilade_messages::{Code, Problem, Result};

use super::Scene;
use super::asset_loads::problem_event;
use crate::component::Cue;
use crate::kernel::describe;

/// How many components are started in one tick, since a script takes a moment to compile.
const STARTS_PER_TICK: usize = 64;

impl Scene<'_> {
    /// Runs the tick, and lists the flags that it has changed.
    pub(super) fn run_tick(mut self) -> Vec<(String, bool)> {
        let component_set = self.component_set;
        self.remove_departed_visitors();
        if self.occupants.is_empty() {
            for (slot, _) in component_set.instances() {
                self.cue(slot, Cue::Shutdown);
                if self.phase(slot) == Phase::Running {
                    self.component_state_mut().phase = Phase::Dormant;
                }
            }
            self.checkpoint.scene_state.sounds.clear();
        } else {
            let due = component_set.0.keys().filter(|&&slot| self.should_start(slot));
            Vec::from_iter(due.take(STARTS_PER_TICK)).into_iter().for_each(|&slot| self.start(slot));
            self.update_occupants();
            component_set
                .instances()
                .filter(|(_, instance)| instance.is_ticked)
                .for_each(|(slot, _)| self.cue(slot, Cue::Tick));
            self.forget_finished_sounds();
        }
        self.step_props();
        self.new_flags.into_iter().collect()
    }

    pub(super) fn phase(&self, slot: ComponentSlot) -> Phase {
        self.checkpoint.component_states.get(&slot).map_or(Phase::Dormant, |component_state| component_state.phase)
    }

    /// Cues a component, if it is running.
    pub(super) fn cue(&mut self, slot: ComponentSlot, cue: Cue) {
        let (Some(instance), Phase::Running) = (self.component_set.instance(slot), self.phase(slot)) else { return };
        let before = self.checkpoint.component_states[&slot].clone();
        let before = before.state.as_ref().map(|[state]| state);
        if let Some(state) = self.run_guarded(slot, |scene| instance.component.handle_cue(cue, before, scene))
            && before != Some(&state)
            && self.phase(slot) == Phase::Running
        {
            self.component_state_mut().state = Some([state]);
        }
    }

    /// Whether a component is to be started.
    pub(super) fn should_start(&self, slot @ (id, _): ComponentSlot) -> bool {
        let has_loaded = || {
            self.object_lookup().get(id).assets().all(|asset| self.checkpoint.scene_state.assets.contains_key(&asset))
        };
        self.phase(slot) == Phase::Dormant && !self.is_unused_spare(id) && has_loaded()
    }

    pub(super) fn start(&mut self, slot: ComponentSlot) {
        let entry = &self.component_set.0[&slot];
        if !self.checkpoint.component_states.contains_key(&slot) {
            entry.notes.iter().for_each(|note| self.report_problem(slot, note));
        }
        if self.run_guarded(slot, |scene| entry.checked(&scene.object_lookup())).is_some() {
            self.component_state_mut().phase = Phase::Running;
            self.cue(slot, Cue::Init);
        }
    }

    /// Runs a component's code, and switches it off if that fails.
    fn run_guarded<T>(&mut self, slot: ComponentSlot, code: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.slot = slot;
        let outcome = catch_unwind(AssertUnwindSafe(|| code(self)));
        let problem = match outcome.unwrap_or_else(|panic| Err(Problem::new(Code::Script, describe(&*panic)))) {
            Ok(value) => return Some(value),
            Err(problem) => problem,
        };
        self.component_state_mut().phase = Phase::Disabled;
        if !self.object_lookup().is_reported_load_failure(&problem) {
            self.report_problem(slot, &problem);
        }
        None
    }

    fn report_problem(&mut self, (id, index): ComponentSlot, problem: &Problem) {
        let object = &self.object_defs.objects[id.0 as usize];
        let path = format!("{}.{}", object.object.components[index].name, problem.path);
        self.out.emit(problem_event(self.space, Some(object), &problem.clone().at(path.trim_end_matches('.'))));
    }
}
