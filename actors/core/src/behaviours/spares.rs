//! Spawns objects from a pool. A space's file sets aside hidden copies of an object, called spares, and spawning shows
//! one. So nothing need be loaded, and every guest of a server knows the copy by the same id. This also finds objects
//! by tag.

use std::sync::Arc;

use enfilade_messages::furnishing::{ObjectId, ObjectState};
use enfilade_messages::protocol::{ComponentState, Phase};
use enfilade_messages::{Code, Problem, Result};

use super::{Motion, Scene};

impl Scene<'_> {
    /// Spawns a copy of an object as the space's file defines it, and moves the copy as `place` says. Returns `None` if
    /// all the object's spares are in use. Hiding the copy makes it a spare again.
    pub fn spawn(&mut self, original: ObjectId, place: Motion) -> Result<Option<ObjectId>> {
        // An object's spares directly follow it in the list.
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
        // Components that do not tick start now, so that the copy's body can be pushed at once. Scripts tick, and so
        // wait for the next tick: no script may run inside another.
        let caller = self.slot;
        let component_set = self.component_set;
        for slot in component_set.slots_of(id) {
            if component_set.instance(slot).is_some_and(|instance| !instance.is_ticked) && self.should_start(slot) {
                self.start(slot);
            }
        }
        // `start` makes each of those the current component.
        self.slot = caller;
        Ok(Some(id))
    }

    /// The visible objects that have a tag.
    pub fn tagged<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = ObjectId> + 'a {
        let tagged = self.object_defs.iter().filter(move |(_, object)| object.object.tags.iter().any(|own| own == tag));
        tagged.map(|(id, _)| id).filter(|&id| self.object_state(id).is_visible)
    }

    pub(super) fn is_unused_spare(&self, id: ObjectId) -> bool {
        self.object_lookup().get(id).original.is_some() && !self.object_state(id).is_visible
    }

    /// Stops the sounds of a spare that has been hidden, and resets its components. Disabled components stay disabled.
    pub(super) fn reset_spare(&mut self, id: ObjectId) {
        self.checkpoint.scene_state.sounds.retain(|_, sound| sound.object != id);
        for (_, state) in self.checkpoint.component_states.range_mut((id, 0)..=(id, usize::MAX)) {
            if state.phase != Phase::Disabled {
                *state = Arc::new(ComponentState::default());
            }
        }
    }
}
