//! How a component spawns objects. Each is one of the spares that its space's file has set aside, so nothing need be loaded,
//! and every guest of a server knows it by the same number.

use std::sync::Arc;

use enfilade_messages::furnishing::{ObjectId, ObjectState};
use enfilade_messages::protocol::{ComponentState, Phase};
use enfilade_messages::{Code, Problem, Result};

use super::{Motion, Scene};

impl Scene<'_> {
    /// Brings in a copy of an object as its file has it, but for what `place` says; none if all its spares are in use.
    /// Hiding the copy takes it away again.
    pub fn spawn(&mut self, original: ObjectId, place: Motion) -> Result<Option<ObjectId>> {
        let later = self.object_defs.iter().skip(original.0 as usize + 1);
        let spares = Vec::from_iter(later.take_while(|(_, object)| object.original == Some(original)));
        if spares.is_empty() {
            return Err(Problem::new(Code::Invalid, "that object has no \"spares\" in its file"));
        }
        let Some((id, spare)) = spares.into_iter().find(|&(id, _)| self.is_unused_spare(id)) else { return Ok(None) };
        self.restage(id, |object_state| {
            *object_state = ObjectState { is_visible: true, ..spare.object_state.clone() }
        })?;
        self.put_prop(id, &spare.object_state.transform)?;
        self.go(id, place)?;
        // Its body is there to be pushed at once. Its scripts wait for the next tick, so that none runs inside another.
        let own = self.slot;
        let component_set = self.component_set;
        for slot in component_set
            .slots_of(id)
            .filter(|&slot| component_set.instance(slot).is_some_and(|instance| !instance.is_ticked))
        {
            self.should_start(slot).then(|| self.start(slot));
        }
        self.slot = own;
        Ok(Some(id))
    }

    /// The visible objects that have a tag.
    pub fn tagged<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = ObjectId> + 'a {
        let tagged = self.object_defs.iter().filter(move |(_, object)| object.object.tags.iter().any(|own| own == tag));
        tagged.map(|(id, _)| id).filter(|&id| self.object_state(id).is_visible)
    }

    /// Whether an object is a spare that is not in use.
    pub(super) fn is_unused_spare(&self, id: ObjectId) -> bool {
        self.object_lookup().get(id).original.is_some() && !self.object_state(id).is_visible
    }

    /// Silences a spare that has been taken away, and has its components forget it. Those that have failed stay off.
    pub(super) fn reset_spare(&mut self, id: ObjectId) {
        self.checkpoint.scene_state.sounds.retain(|_, sound| sound.object != id);
        let component_states = self
            .checkpoint
            .component_states
            .range_mut((id, 0)..=(id, usize::MAX))
            .map(|(_, component_state)| component_state);
        component_states
            .filter(|component_state| component_state.phase != Phase::Disabled)
            .for_each(|component_state| *component_state = Arc::new(ComponentState::default()));
    }
}
