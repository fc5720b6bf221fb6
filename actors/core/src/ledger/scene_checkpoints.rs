//! Holds the checkpoint of each space's objects, and drives the `behaviours` actors that change them.
//!
//! Each tick, the ledger sends a space's `behaviours` a [`SceneTick`] with the visitors who are in the space and what
//! they have done. The reply is a delta, which is applied to the checkpoint and passed on to the publisher. No visitor
//! waits for that reply, and a restarted `behaviours` resumes from the checkpoint.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::definition::CorridorStyle;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Act, Change, Prop, SceneState};
use enfilade_messages::id::{ContentHash, SpaceId, SpaceKey};
use enfilade_messages::passage::Via;
use enfilade_messages::protocol::{
    BehavioursMsg, LayerState, Occupant, Passage, PublisherMsg, SceneCheckpoint, SceneDelta, SceneTick, VisitorAction,
    WorldState,
};
use enfilade_messages::realm::{Realm, Residency};
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::Ledger;
use super::visitor_record::VisitorRecord;
use crate::kernel::{Outbox, address};

/// How many of a visitor's actions may be queued. Further ones are ignored.
const MAX_QUEUED_ACTIONS: usize = 64;
/// No step reaches a prop that is further away than this.
const PROP_REACH_METRES: f64 = 2.0;
/// By how many ticks a server's clock may seem to have drifted before a client follows it. Less is network jitter.
const DRIFT_TICKS: u64 = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SceneCheckpoints(BTreeMap<SpaceKey, SceneEntry>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct SceneEntry {
    /// The hash of the object definitions that the checkpoint is for. It is `None` on a client that has been sent a
    /// space's state before loading the space.
    hash: Option<ContentHash>,
    #[serde(rename = "record")]
    checkpoint: Arc<SceneCheckpoint>,
    /// The last scene tick sent, with its tick number, until a delta arrives. An actor that restarts within that tick
    /// is sent it again.
    unanswered: Option<(u64, SceneTick)>,
}

impl SceneCheckpoints {
    /// Sends a `behaviours` actor that has just started its checkpoint.
    pub(super) fn restore(&mut self, key: SpaceKey, hash: ContentHash, out: &mut Outbox) {
        let entry = self.0.entry(key.clone()).or_default();
        // A checkpoint means nothing under other object definitions.
        if entry.hash.replace(hash).is_some_and(|old| old != hash) {
            entry.checkpoint = Arc::default();
        }
        let missed = entry.unanswered.clone().filter(|(tick, _)| *tick == out.tick()).map(|(_, scene_tick)| scene_tick);
        let checkpoint = Box::new((*entry.checkpoint).clone());
        out.send(address::behaviours(&key), BehavioursMsg::Restore(checkpoint, missed));
        entry.publish(key, out);
    }

    /// Exports a space's checkpoint, without its loaded assets, for the node that takes the layer over.
    pub(super) fn layer_state(&self, key: &SpaceKey, tick: u64) -> Option<LayerState> {
        let entry = self.0.get(key)?;
        let mut record = (*entry.checkpoint).clone();
        record.scene_state.assets.clear();
        Some(LayerState { hash: entry.hash?, tick: record.scene_state.clock(tick), record })
    }

    /// Takes over a space's objects from another node. Without a usable `layer_state`, they start again from their
    /// file.
    pub(super) fn inherit(&mut self, key: SpaceKey, layer_state: Option<LayerState>, out: &mut Outbox) {
        if layer_state.is_none() && !self.0.contains_key(&key) {
            return;
        }
        let entry = self.0.entry(key.clone()).or_default();
        // State that was made under other object definitions is discarded.
        let layer_state = layer_state.filter(|state| *entry.hash.get_or_insert(state.hash) == state.hash);
        let record = match layer_state {
            Some(LayerState { mut record, tick, .. }) => {
                // The scene keeps its own clock, as an offset from this runtime's.
                record.scene_state.lead = tick.wrapping_sub(out.tick()) as i64;
                // Actions are numbered from this runtime's ticks, so the other's acknowledgements do not apply.
                for visit in record.visits.values_mut() {
                    Arc::make_mut(visit).done = 0;
                }
                record
            }
            None => SceneCheckpoint::default(),
        };
        out.send(address::behaviours(&key), BehavioursMsg::Inherit(Box::new(record.clone())));
        Arc::make_mut(&mut entry.checkpoint).inherit(record);
        entry.publish(key, out);
    }

    pub(super) fn sync_publisher(&self, out: &mut Outbox) {
        for (key, entry) in &self.0 {
            entry.publish(key.clone(), out);
        }
    }

    pub(super) fn reload(&self, url: Option<&String>, out: &mut Outbox) {
        for key in self.0.keys() {
            out.send(address::behaviours(key), BehavioursMsg::Reload(url.cloned()));
        }
    }

    /// Drops the checkpoints whose world has closed or whose object definitions have changed. A space that is only
    /// unloaded keeps all of its checkpoint but the loaded assets.
    pub(super) fn prune(&mut self, state: &WorldState, out: &mut Outbox) {
        for key in Vec::from_iter(self.0.keys().cloned()) {
            self.prune_space(&key, state, out);
        }
    }

    /// [Prunes](Self::prune) one space.
    pub(super) fn prune_space(&mut self, key: &SpaceKey, state: &WorldState, out: &mut Outbox) {
        let Some(entry) = self.0.get_mut(key) else { return };
        let realm = state.realms().find(|realm| realm.generation == key.generation);
        let place = realm.and_then(|realm| realm.spaces.get(&key.id)).and_then(Residency::handle);
        let is_kept = realm.is_some()
            && place.zip(entry.hash).is_none_or(|(place, hash)| place.space_def.object_defs.hash == Some(hash));
        if !is_kept {
            self.0.remove(key);
            out.send(address::publisher(), PublisherMsg::SceneState(key.clone(), None));
        } else if place.is_none() && !entry.checkpoint.scene_state.assets.is_empty() {
            Arc::make_mut(&mut entry.checkpoint).scene_state.assets.clear();
            entry.publish(key.clone(), out);
        }
    }

    /// On a client, applies the changes to a space's objects as of the server's `tick`. If `is_whole`, the changes
    /// start from nothing and replace the old state.
    pub(super) fn apply_remote_changes(
        &mut self,
        key: SpaceKey,
        tick: u64,
        is_whole: bool,
        mut changes: Vec<Change>,
        out: &mut Outbox,
    ) {
        let entry = self.0.entry(key.clone()).or_default();
        let lead = tick.wrapping_sub(out.tick()) as i64;
        if is_whole {
            let scene_state = &mut Arc::make_mut(&mut entry.checkpoint).scene_state;
            *scene_state =
                SceneState { assets: std::mem::take(&mut scene_state.assets), lead, ..SceneState::default() };
            entry.publish(key.clone(), out);
        }
        if entry.checkpoint.scene_state.lead.abs_diff(lead) > DRIFT_TICKS {
            changes.push(Change::Lead(lead));
        }
        self.apply_delta(key, SceneDelta { changes, ..SceneDelta::default() }, out);
    }

    /// The props that may be in the way of a step from `feet`.
    pub(super) fn props_near(&self, key: &SpaceKey, feet: DVec3) -> Vec<Prop> {
        let props = self.0.get(key).into_iter().flat_map(|entry| entry.checkpoint.scene_state.props.values());
        props
            .filter(|prop| prop.position.distance(feet) < PROP_REACH_METRES + f64::from(prop.reach()))
            .map(|prop| **prop)
            .collect()
    }

    fn apply_delta(&mut self, key: SpaceKey, delta: SceneDelta, out: &mut Outbox) {
        if let Some(entry) = self.0.get_mut(&key) {
            entry.unanswered = None;
            Arc::make_mut(&mut entry.checkpoint).apply(&delta);
            if !delta.changes.is_empty() {
                out.send(address::publisher(), PublisherMsg::Changed(key, delta.changes));
            }
        }
    }
}

impl SceneEntry {
    fn publish(&self, key: SpaceKey, out: &mut Outbox) {
        out.send(
            address::publisher(),
            PublisherMsg::SceneState(key, Some(Box::new(self.checkpoint.scene_state.clone()))),
        );
    }
}

impl Ledger {
    /// Sends a tick to each owned, ready space that has visitors in it or objects that are still busy.
    pub(super) fn send_scene_ticks(&mut self, out: &mut Outbox) {
        let Some(realm) = &self.checkpoint.live else { return };
        for (key, SceneEntry { checkpoint, unanswered, .. }) in &mut self.scene_checkpoints.0 {
            if !self.owned_layers.contains(&key.id) {
                continue;
            }
            let occupants =
                Vec::from_iter(self.visitors.values_mut().filter_map(|record| record.as_occupant(key, checkpoint)));
            if (!occupants.is_empty() || checkpoint.is_busy()) && realm.place(&key.id).is_some() {
                let scene_tick = SceneTick { occupants: occupants.into(), flags: self.flags.clone() };
                *unanswered = Some((out.tick(), scene_tick.clone()));
                out.send(address::behaviours(key), BehavioursMsg::SceneTick(scene_tick));
            }
        }
    }

    pub(super) fn on_scene_changed(&mut self, key: SpaceKey, mut delta: SceneDelta, out: &mut Outbox) {
        let is_live = self.checkpoint.live.as_ref().is_some_and(|realm| realm.generation == key.generation);
        // Flags belong to the live world, so a space of any other may not change them.
        self.change_flags(std::mem::take(&mut delta.flags).into_iter().filter(|_| is_live), out);
        self.scene_checkpoints.apply_delta(key, delta, out);
    }
}

/// A visitor's actions that `behaviours` has yet to acknowledge. They are sent with every scene tick until it has.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct VisitorActions {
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
    pub(super) fn act(&mut self, act: Act, realm: &Realm, out: &mut Outbox) {
        let Some(space) = self.space.clone() else { return };
        if has_objects(realm, &space.id) {
            self.actions.add(space, VisitorAction::Act(act), out.tick());
        } else if act == Act::Interact {
            out.emit(Event::ObjectRefused { visitor: self.id, space: space.id });
        }
    }

    /// Drops the actions that were meant for the space being left, and queues the corridor's cinematic, if it has one.
    pub(super) fn queue_passage_actions(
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
    fn as_occupant(&mut self, space: &SpaceKey, checkpoint: &SceneCheckpoint) -> Option<Occupant> {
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
