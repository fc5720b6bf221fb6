//! Runs one tick of a space's objects, in a fixed order: it starts components, updates visitors, sends cues and steps
//! props. It shuts the components of an empty space down, and disables one that fails.

use std::panic::{AssertUnwindSafe, catch_unwind};

use enfilade_messages::protocol::{ComponentSlot, Phase};
use enfilade_messages::{Code, Problem, Result};

use super::Scene;
use super::asset_loads::problem_event;
use crate::component::Cue;
use crate::kernel::describe_panic;

/// The most components that are started in one tick, since a script takes a moment to compile.
const STARTS_PER_TICK: usize = 64;

impl Scene<'_> {
    /// Runs the tick, and returns the flags that it changed, with their new values.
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
            // The list is made first, so a spare that one of these spawns on `Init` is not added to it.
            let startable = component_set.0.keys().copied().filter(|&slot| self.should_start(slot));
            for slot in Vec::from_iter(startable.take(STARTS_PER_TICK)) {
                self.start(slot);
            }
            self.update_occupants();
            for (slot, instance) in component_set.instances() {
                if instance.is_ticked {
                    self.cue(slot, Cue::Tick);
                }
            }
            self.forget_finished_sounds();
        }
        // Props are stepped even in an empty space, until they come to rest.
        self.step_props();
        self.new_flags.into_iter().collect()
    }

    pub(super) fn phase(&self, slot: ComponentSlot) -> Phase {
        self.checkpoint.component_states.get(&slot).map_or(Phase::Dormant, |state| state.phase)
    }

    /// Sends a cue to a component, if it is running, and stores its new state.
    pub(super) fn cue(&mut self, slot: ComponentSlot, cue: Cue) {
        let Some(instance) = self.component_set.instance(slot) else { return };
        if self.phase(slot) != Phase::Running {
            return;
        }
        let before = self.checkpoint.component_states[&slot].clone();
        let before = before.state.as_ref().map(|[state]| state);
        // The phase is checked again because a spare can hide itself while handling the cue, which resets its state.
        if let Some(state) = self.run_guarded(slot, |scene| instance.component.handle_cue(cue, before, scene))
            && before != Some(&state)
            && self.phase(slot) == Phase::Running
        {
            self.component_state_mut().state = Some([state]);
        }
    }

    /// Whether a component is dormant, its object is in use, and each of the object's assets has loaded or failed.
    pub(super) fn should_start(&self, slot @ (id, _): ComponentSlot) -> bool {
        let has_loaded = || {
            self.object_lookup().get(id).assets().all(|asset| self.checkpoint.scene_state.assets.contains_key(&asset))
        };
        self.phase(slot) == Phase::Dormant && !self.is_unused_spare(id) && has_loaded()
    }

    /// Checks a component's keys and, if they are valid, sends it `Cue::Init`.
    pub(super) fn start(&mut self, slot: ComponentSlot) {
        let entry = &self.component_set.0[&slot];
        if !self.checkpoint.component_states.contains_key(&slot) {
            // Warnings about the keys are reported only on the first start.
            for note in &entry.notes {
                self.report_problem(slot, note);
            }
        }
        if self.run_guarded(slot, |scene| entry.checked(&scene.object_lookup())).is_some() {
            self.component_state_mut().phase = Phase::Running;
            self.cue(slot, Cue::Init);
        }
    }

    /// Makes `slot` the current component and runs its code. An error or a panic disables the component.
    fn run_guarded<T>(&mut self, slot: ComponentSlot, code: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.slot = slot;
        let outcome = catch_unwind(AssertUnwindSafe(|| code(self)));
        let problem = match outcome.unwrap_or_else(|panic| Err(Problem::new(Code::Script, describe_panic(&*panic)))) {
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
