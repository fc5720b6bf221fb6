//! Holds the checkpoint of each space's objects, from which a restarted `behaviours` actor resumes. This applies
//! changes from that actor or from a server, passes them to the publisher, and exports or imports a checkpoint when a
//! layer moves between nodes.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::furnishing::{Change, Prop, SceneState};
use enfilade_messages::id::{ContentHash, SpaceKey};
use enfilade_messages::protocol::{
    BehavioursMsg, LayerState, PublisherMsg, SceneCheckpoint, SceneDelta, SceneTick, WorldState,
};
use enfilade_messages::realm::Residency;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::kernel::{Outbox, address};

/// No step reaches a prop that is further away than this.
const PROP_REACH_METRES: f64 = 2.0;
/// By how many ticks a server's clock may seem to have drifted before a client follows it. Less is network jitter.
const DRIFT_TICKS: u64 = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SceneCheckpoints(pub BTreeMap<SpaceKey, SceneEntry>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SceneEntry {
    /// The hash of the object definitions that the checkpoint is for. It is `None` on a client that has been sent a
    /// space's state before loading the space.
    hash: Option<ContentHash>,
    #[serde(rename = "record")]
    pub checkpoint: Arc<SceneCheckpoint>,
    /// The last scene tick sent, with its tick number, until a delta arrives. An actor that restarts within that tick
    /// is sent it again.
    pub unanswered: Option<(u64, SceneTick)>,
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

    pub(super) fn apply_delta(&mut self, key: SpaceKey, delta: SceneDelta, out: &mut Outbox) {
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
