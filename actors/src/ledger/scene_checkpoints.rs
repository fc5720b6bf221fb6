//! The ledger's record of each furnished space. It calls the roll for `behaviours`, and writes down what comes of that.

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

/// How many of a visitor's deeds may wait to be done. Further ones are ignored.
const MAX_QUEUED_ACTIONS: usize = 64;
/// No stride reaches a prop that is further away than this, in metres.
const PROP_REACH_METRES: f64 = 2.0;
/// By how many ticks a server's clock may seem to have drifted before a client follows it. Less is the network's doing.
const DRIFT_TICKS: u64 = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SceneCheckpoints(BTreeMap<SpaceKey, SceneEntry>);

#[derive(Clone, Default, Serialize, Deserialize)]
struct SceneEntry {
    /// Of the furnishings that it is about. A client may hear of a space before it has loaded that.
    hash: Option<ContentHash>,
    #[serde(rename = "record")]
    checkpoint: Arc<SceneCheckpoint>,
    /// The last roll and its tick, until something has come of it. A restarted actor is given it again.
    unanswered: Option<(u64, SceneTick)>,
}

impl SceneCheckpoints {
    /// Gives a `behaviours` actor that has just started its record.
    pub(super) fn restore(&mut self, key: SpaceKey, hash: ContentHash, out: &mut Outbox) {
        let entry = self.0.entry(key.clone()).or_default();
        if entry.hash.replace(hash).is_some_and(|old| old != hash) {
            entry.checkpoint = Arc::default();
        }
        let scene_tick =
            entry.unanswered.clone().filter(|(tick, _)| *tick == out.tick()).map(|(_, scene_tick)| scene_tick);
        out.send(address::behaviours(&key), BehavioursMsg::Restore(Box::new((*entry.checkpoint).clone()), scene_tick));
        entry.publish(key, out);
    }

    /// What another runtime needs to carry on with a space.
    pub(super) fn layer_state(&self, key: &SpaceKey, tick: u64) -> Option<LayerState> {
        let entry = self.0.get(key)?;
        let mut record = (*entry.checkpoint).clone();
        record.scene_state.assets.clear();
        Some(LayerState { hash: entry.hash?, tick: record.scene_state.clock(tick), record })
    }

    /// Carries on with a space from where another runtime left off, or else starts it from its file.
    pub(super) fn inherit(&mut self, key: SpaceKey, layer_state: Option<LayerState>, out: &mut Outbox) {
        if layer_state.is_none() && !self.0.contains_key(&key) {
            return;
        }
        let entry = self.0.entry(key.clone()).or_default();
        let layer_state =
            layer_state.filter(|layer_state| *entry.hash.get_or_insert(layer_state.hash) == layer_state.hash);
        let record = layer_state.map_or_else(SceneCheckpoint::default, |LayerState { mut record, tick, .. }| {
            record.scene_state.lead = tick.wrapping_sub(out.tick()) as i64;
            // Deeds are numbered by this runtime's ticks.
            record.visits.values_mut().for_each(|visit| Arc::make_mut(visit).done = 0);
            record
        });
        out.send(address::behaviours(&key), BehavioursMsg::Inherit(Box::new(record.clone())));
        Arc::make_mut(&mut entry.checkpoint).inherit(record);
        entry.publish(key, out);
    }

    pub(super) fn sync_publisher(&self, out: &mut Outbox) {
        self.0.iter().for_each(|(key, entry)| entry.publish(key.clone(), out));
    }

    pub(super) fn reload(&self, url: Option<&String>, out: &mut Outbox) {
        self.0.keys().for_each(|key| out.send(address::behaviours(key), BehavioursMsg::Reload(url.cloned())));
    }

    /// Forgets what has gone with its world or its map. A space that is only unloaded keeps all but its assets.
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

    /// Takes a server's word for how a space's furnishings have changed by one of its ticks.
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
        changes.extend((entry.checkpoint.scene_state.lead.abs_diff(lead) > DRIFT_TICKS).then_some(Change::Lead(lead)));
        self.apply_delta(key, SceneDelta { changes, ..SceneDelta::default() }, out);
    }

    /// The props that may be in the way of a stride from here.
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
    pub(super) fn send_scene_ticks(&mut self, out: &mut Outbox) {
        let Some(realm) = &self.checkpoint.live else { return };
        for (key, SceneEntry { checkpoint, unanswered, .. }) in
            self.scene_checkpoints.0.iter_mut().filter(|(key, _)| self.owned_layers.contains(&key.id))
        {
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
        self.change_flags(std::mem::take(&mut delta.flags).into_iter().filter(|_| is_live), out);
        self.scene_checkpoints.apply_delta(key, delta, out);
    }
}

/// What a visitor has done that `behaviours` has yet to hear of.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct VisitorActions {
    /// Where. They mean nothing anywhere else.
    space: Option<SpaceKey>,
    waiting: Vec<(u64, VisitorAction)>,
    count: u64,
}

impl VisitorActions {
    fn add(&mut self, space: SpaceKey, action: VisitorAction, tick: u64) {
        if self.space.replace(space.clone()) != Some(space) {
            self.waiting.clear();
        }
        if matches!(action, VisitorAction::Act(Act::Reach(_))) {
            self.waiting.pop_if(|(_, last)| matches!(last, VisitorAction::Act(Act::Reach(_))));
        }
        // It must rise even if they leave the world and come back.
        self.count = (self.count + 1).max(tick << 16);
        self.waiting.extend((self.waiting.len() < MAX_QUEUED_ACTIONS).then_some((self.count, action)));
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

    /// Has them shown the cinematic of a corridor that they are taking, if it has one.
    pub(super) fn queue_passage_actions(
        &mut self,
        Passage { to, via, through, .. }: &Passage,
        realm: &Realm,
        tick: u64,
    ) {
        self.actions.waiting.retain(|_| self.actions.space.as_ref().is_some_and(|space| space.id == *to));
        let mut corridors = realm.atlas.corridors.iter().filter(|corridor| corridor.style == CorridorStyle::Cinematic);
        let taken = corridors.find(|corridor| *via == Via::Corridor && through.as_ref() == Some(&corridor.key));
        if let Some(cinematic) =
            taken.filter(|corridor| corridor.to_layer == *to).and_then(|corridor| corridor.cinematic.clone())
        {
            self.actions.add(realm.key(to), VisitorAction::Watch(cinematic), tick);
        }
    }

    fn as_occupant(&mut self, space: &SpaceKey, record: &SceneCheckpoint) -> Option<Occupant> {
        let motion = self.view.as_ref().filter(|view| view.space == *space)?.current;
        let done = record.visits.get(&self.id).map_or(0, |visit| visit.done);
        let is_here = self.actions.space.as_ref() == Some(space);
        self.actions.waiting.retain(|(number, _)| !is_here || *number > done);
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
