//! The table of component types ([`Repertoire`]), and the components of one space that are built from it
//! ([`ComponentSet`]). This also validates components, reads the settings that they all share (`radius`, `box` and
//! `prompt`), lists their sensors, and converts their state to and from CBOR.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ciborium::Value;
use enfilade_assets::json;
use enfilade_messages::definition::{self, Settings, Starter};
use enfilade_messages::furnishing::{ObjectDefs, ObjectId, SceneState};
use enfilade_messages::protocol::ComponentSlot;
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;

use super::object_lookup::unknown_name;
use super::sensor::{Sensor, Volume};
use super::{ObjectLookup, Scene, components};
use crate::component::{Component, Cue};

/// The type of `ComponentInstance::new`, once its component type is chosen.
type Constructor = fn(Settings, usize, &mut Vec<Problem>) -> Result<ComponentInstance>;

/// The table of the [`Component`]s that objects may have, by name. The default has Enfilade's own.
#[derive(Clone)]
#[doc(alias = "ComponentRegistry")]
pub struct Repertoire(Arc<BTreeMap<String, (Constructor, Starter)>>);

impl Default for Repertoire {
    fn default() -> Self {
        let mut repertoire = Self(Arc::default());
        repertoire.register::<components::Animate>("animate");
        repertoire.register::<components::Body>("body");
        repertoire.register::<components::Detail>("detail");
        repertoire.register::<components::Link>("link");
        repertoire.register::<components::SoundComponent>("sound");
        repertoire.register::<components::Trigger>("trigger");
        #[cfg(feature = "lua")]
        repertoire.register::<super::lua::Script>("script");
        repertoire
    }
}

impl Repertoire {
    /// Adds a component, in place of any that has this name.
    pub fn register<C: Component>(&mut self, name: &str) {
        Arc::make_mut(&mut self.0).insert(name.to_owned(), (ComponentInstance::new::<C>, C::starter()));
    }

    /// Each component's name, and the keys that the editor offers for it.
    #[doc(hidden)]
    pub fn starters(&self) -> impl Iterator<Item = (&str, &Starter)> {
        self.0.iter().map(|(name, (_, starter))| (name.as_str(), starter))
    }

    /// Checks a space's components and returns every problem. The space's files must have been loaded.
    #[doc(hidden)]
    pub fn check(&self, object_defs: &ObjectDefs, scene_state: &SceneState) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (&(object, index), entry) in &self.instantiate(object_defs).0 {
            let lookup = ObjectLookup { object_defs, scene_state, object };
            let error = entry.checked(&lookup).err().filter(|problem| !lookup.is_reported_load_failure(problem));
            problems.extend(entry.notes.iter().cloned().chain(error).map(|problem| {
                let path = format!("{}.components[{index}].{}", lookup.get(object).path, problem.path);
                problem.at(path.trim_end_matches('.'))
            }));
        }
        // An object's spares repeat its problems, so duplicates are removed.
        let mut seen = BTreeSet::new();
        problems.retain(|problem: &Problem| seen.insert((problem.path.clone(), problem.message.clone())));
        problems
    }

    /// The volumes of a space's sensors at a tick, for drawing them. Those of unused spares are left out.
    #[doc(hidden)]
    pub fn sensors(&self, object_defs: &ObjectDefs, scene_state: &SceneState, now: f64) -> Vec<Volume> {
        let is_in_use = |id: ObjectId| {
            object_defs
                .get(id)
                .is_some_and(|object| object.original.is_none() || scene_state.object_state(id, object).is_visible)
        };
        let component_set = self.instantiate(object_defs);
        component_set
            .volumes(object_defs, scene_state, now)
            .filter(|&((id, _), _)| is_in_use(id))
            .map(|(_, volume)| volume)
            .collect()
    }

    /// Builds every component of a space from its keys. One that cannot be built gets an entry with the error.
    pub(super) fn instantiate(&self, object_defs: &ObjectDefs) -> ComponentSet {
        let mut component_set = BTreeMap::new();
        let mut counts = BTreeMap::<&str, usize>::new();
        for (id, object) in object_defs.iter() {
            for (index, definition::Component { name, settings }) in object.object.components.iter().enumerate() {
                let count = counts.entry(name).or_default();
                let mut notes = Vec::new();
                *count += 1;
                let constructor =
                    self.0.get(name).ok_or_else(|| unknown_name("component", name, self.0.keys()).at("name"));
                let instance =
                    constructor.and_then(|(constructor, _)| constructor(settings.clone(), *count, &mut notes));
                component_set.insert((id, index), ComponentEntry { instance, notes });
            }
        }
        ComponentSet(component_set)
    }
}

/// The components of one space, in the order in which they run.
pub(super) struct ComponentSet(pub BTreeMap<ComponentSlot, ComponentEntry>);

pub(super) struct ComponentEntry {
    pub instance: Result<ComponentInstance>,
    /// Warnings about the component's keys.
    pub notes: Vec<Problem>,
}

impl ComponentEntry {
    /// Fails if the component could not be built, or if its own check fails.
    pub(super) fn checked(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        self.instance.as_ref().map_err(Problem::clone)?.component.check(lookup)
    }
}

impl ComponentSet {
    pub(super) fn instance(&self, slot: ComponentSlot) -> Option<&ComponentInstance> {
        self.0.get(&slot)?.instance.as_ref().ok()
    }

    pub(super) fn instances(&self) -> impl Iterator<Item = (ComponentSlot, &ComponentInstance)> {
        self.0.iter().filter_map(|(slot, entry)| Some((*slot, entry.instance.as_ref().ok()?)))
    }

    pub(super) fn slots_of(&self, id: ObjectId) -> impl Iterator<Item = ComponentSlot> {
        self.0.range((id, 0)..=(id, usize::MAX)).map(|(slot, _)| *slot)
    }

    /// The sensor volume of each component that has one.
    pub(super) fn volumes(
        &self,
        object_defs: &ObjectDefs,
        scene_state: &SceneState,
        now: f64,
    ) -> impl Iterator<Item = (ComponentSlot, Volume)> {
        self.instances().filter_map(move |(slot @ (id, _), instance)| {
            Some((slot, instance.sensor?.volume(scene_state, id, object_defs.get(id)?, now)))
        })
    }
}

/// A [`Component`] of any type, with the keys that all components share.
pub(super) struct ComponentInstance {
    pub component: Box<dyn DynComponent>,
    pub sensor: Option<Sensor>,
    pub verb: Option<String>,
    pub is_ticked: bool,
}

#[derive(Deserialize)]
struct Prompt {
    prompt: Option<String>,
}

impl ComponentInstance {
    /// Builds a component from its keys. `number` is its position among the space's components of the same name,
    /// counted from 1.
    fn new<C: Component>(mut settings: Settings, number: usize, notes: &mut Vec<Problem>) -> Result<Self> {
        if number > C::MAX_PER_SPACE {
            return Err(Problem::new(
                Code::TooLarge,
                format!("a space may have {} of these components", C::MAX_PER_SPACE),
            ));
        }
        // The shared keys are removed first, so that the component does not report them as unknown.
        let mut take = |keys: &[&str]| keys.iter().filter_map(|key| settings.shift_remove_entry(*key)).collect();
        let sensor = json::settings::<Sensor>(take(&["radius", "box"]), notes)?.checked()?;
        let Prompt { prompt } = json::settings(take(&["prompt"]), notes)?;
        let component: C = json::settings(settings, notes)?;
        let verb = component.verb().map(|verb| prompt.unwrap_or_else(|| verb.to_owned()));
        let sensor = (verb.is_some() || component.senses()).then_some(sensor);
        let is_ticked = component.ticks();
        Ok(Self { component: Box::new(component), sensor, verb, is_ticked })
    }
}

/// A [`Component`] with its state's type erased to CBOR, so that it can be boxed.
pub(super) trait DynComponent: Send + Sync {
    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()>;

    /// Handles a cue, given the component's stored state, and returns its new state.
    fn handle_cue(&self, cue: Cue, state: Option<&Value>, scene: &mut Scene<'_>) -> Result<Value>;
}

impl<C: Component> DynComponent for C {
    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        Component::check(self, lookup)
    }

    fn handle_cue(&self, cue: Cue, state: Option<&Value>, scene: &mut Scene<'_>) -> Result<Value> {
        let state_problem = |error| Problem::new(Code::Script, format!("its state cannot be kept: {error}"));
        let mut state = state.map(Value::deserialized).transpose().map_err(state_problem)?.unwrap_or_default();
        self.handle(cue, &mut state, scene)?;
        Value::serialized(&state).map_err(state_problem)
    }
}
