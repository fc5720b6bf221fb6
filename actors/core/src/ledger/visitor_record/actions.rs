//! Queues what a visitor does to objects, until their space's `behaviours` actor has acknowledged it.

use enfilade_messages::definition::CorridorStyle;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::Act;
use enfilade_messages::id::{SpaceId, SpaceKey};
use enfilade_messages::passage::Via;
use enfilade_messages::protocol::{Occupant, Passage, SceneCheckpoint, VisitorAction};
use enfilade_messages::realm::Realm;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::VisitorRecord;
use crate::kernel::Outbox;

/// How many of a visitor's actions may be queued. Further ones are ignored.
const MAX_QUEUED_ACTIONS: usize = 64;

/// A visitor's actions that `behaviours` has yet to acknowledge. They are sent with every scene tick until it has.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::ledger) struct VisitorActions {
    /// The space that the queued actions apply to. An action in another space discards them.
    space: Option<SpaceKey>,
    /// The queued actions, each with its sequence number.
    waiting: Vec<(u64, VisitorAction)>,
    /// The latest sequence number.
    count: u64,
}

impl VisitorActions {
    fn add(&mut self, space: SpaceKey, action: VisitorAction, tick: u64) {
        if self.space.replace(space.clone()) != Some(space) {
            self.waiting.clear();
        }
        // Of consecutive reaches, only the last matters.
        if matches!(action, VisitorAction::Act(Act::Reach(_))) {
            self.waiting.pop_if(|(_, last)| matches!(last, VisitorAction::Act(Act::Reach(_))));
        }
        // Starting from the tick makes the number rise even if the visitor leaves and comes back with a new record.
        self.count = (self.count + 1).max(tick << 16);
        if self.waiting.len() < MAX_QUEUED_ACTIONS {
            self.waiting.push((self.count, action));
        }
    }
}

impl VisitorRecord {
    pub(in crate::ledger) fn act(&mut self, act: Act, realm: &Realm, out: &mut Outbox) {
        let Some(space) = self.space.clone() else { return };
        if has_objects(realm, &space.id) {
            self.actions.add(space, VisitorAction::Act(act), out.tick());
        } else if act == Act::Interact {
            out.emit(Event::ObjectRefused { visitor: self.id, space: space.id });
        }
    }

    /// Drops the actions that were meant for the space being left, and queues the corridor's cinematic, if it has one.
    pub(in crate::ledger) fn queue_passage_actions(
        &mut self,
        Passage { to, via, through, .. }: &Passage,
        realm: &Realm,
        tick: u64,
    ) {
        if self.actions.space.as_ref().is_none_or(|space| space.id != *to) {
            self.actions.waiting.clear();
        }
        let mut corridors = realm.atlas.corridors.iter().filter(|corridor| corridor.style == CorridorStyle::Cinematic);
        let taken = corridors.find(|corridor| *via == Via::Corridor && through.as_ref() == Some(&corridor.key));
        // A cinematic plays only in the corridor's forward direction.
        let forward = taken.filter(|corridor| corridor.to_layer == *to);
        if let Some(cinematic) = forward.and_then(|corridor| corridor.cinematic.clone()) {
            self.actions.add(realm.key(to), VisitorAction::Watch(cinematic), tick);
        }
    }

    /// Describes the visitor for a scene tick, if they are in `space`, and drops the actions that have been
    /// acknowledged.
    pub(in crate::ledger) fn as_occupant(
        &mut self,
        space: &SpaceKey,
        checkpoint: &SceneCheckpoint,
    ) -> Option<Occupant> {
        let motion = self.view.as_ref().filter(|view| view.space == *space)?.current;
        let done = checkpoint.visits.get(&self.id).map_or(0, |visit| visit.done);
        let is_here = self.actions.space.as_ref() == Some(space);
        if is_here {
            self.actions.waiting.retain(|(number, _)| *number > done);
        }
        // A server is not sent a guest's steering, so their velocity stands in for it.
        let steering = match self.guest {
            Some(_) => {
                DVec3::new(motion.velocity.dot(motion.pose.forward()), motion.velocity.dot(motion.pose.right()), 0.0)
            }
            None => DVec3::new(self.intent.forward, self.intent.right, self.intent.ana).clamp_length_max(100.0),
        };
        let actions = if is_here { self.actions.waiting.clone() } else { Vec::new() };
        Some(Occupant { visitor: self.id, pose: motion.pose, steering, is_grounded: motion.grounded, actions })
    }
}

fn has_objects(realm: &Realm, id: &SpaceId) -> bool {
    realm.place(id).is_some_and(|place| place.space_def.object_defs.hash.is_some())
}
