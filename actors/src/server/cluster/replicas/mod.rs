//! A gateway's replicas: read-only copies of the layers that its guests can see. This file chooses which layers to
//! watch, applies the changes that other nodes send, and merges the replicas' figures into one list of poses.
//! [`ReplicaPublisher`] is the sending side.

mod replica_publisher;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::furnishing::SceneState;
use enfilade_messages::id::SpaceId;
use enfilade_messages::wire::{QuantisedPose, View};
pub(super) use replica_publisher::ReplicaPublisher;

use super::NodeId;
use super::messages::ReplicaDelta;
use super::peers::Peers;
use super::shared_state::VisitorLayers;
use crate::server::interest_index::VisibleLayers;

#[derive(Default)]
pub(super) struct Replicas {
    /// The layers that this node has asked to be sent.
    pub watched: BTreeSet<SpaceId>,
    pub visible_layers: VisibleLayers,
    /// One replica for each layer and sender. A node that does not own a layer may still have mirrors in it.
    replicas: BTreeMap<(SpaceId, NodeId), Replica>,
}

#[derive(Default)]
struct Replica {
    view: View,
    scene_state: Option<Arc<SceneState>>,
}

impl Replicas {
    /// Watches these layers and all that can be seen from them. Returns whether the watched set changed.
    pub(super) fn watch_from(&mut self, layers: BTreeSet<&SpaceId>) -> bool {
        let beyond = layers
            .iter()
            .filter_map(|layer| self.visible_layers.get(layer))
            .flatten()
            .map(|visible_layer| visible_layer.layer());
        let watched = BTreeSet::from_iter(beyond.chain(layers.iter().copied()).cloned());
        let has_changed = watched != self.watched;
        self.watched = watched;
        has_changed
    }

    /// Applies a delta from `sender`. `tick` is the current tick of this node's runtime.
    pub(super) fn apply(&mut self, sender: NodeId, layer: SpaceId, delta: ReplicaDelta, tick: u64) {
        let key = (layer, sender);
        match delta {
            ReplicaDelta::Crowd(crowd) => _ = self.replicas.entry(key).or_default().view.apply(crowd),
            ReplicaDelta::SceneChanges(changes, clock) => {
                let scene_state =
                    Arc::make_mut(self.replicas.entry(key).or_default().scene_state.get_or_insert_default());
                for change in changes.open().unwrap_or_default() {
                    scene_state.apply(change);
                }
                // Nodes count ticks independently, so the replica keeps the offset of the layer's clock from this
                // node's.
                scene_state.lead = clock.wrapping_sub(tick) as i64;
            }
            ReplicaDelta::VisibleLayers(visible_layers) => {
                _ = Arc::make_mut(&mut self.visible_layers).insert(key.0, visible_layers)
            }
            ReplicaDelta::Erased => _ = self.replicas.remove(&key),
        }
    }

    pub(super) fn forget(&mut self, sender: NodeId) {
        self.replicas.retain(|(_, node), _| *node != sender);
    }

    /// The state of the objects in each watched layer, according to its current owner.
    pub(super) fn scene_states<'a>(&'a self, peers: &'a Peers) -> impl Iterator<Item = (&'a SpaceId, Arc<SceneState>)> {
        let owned = self.replicas.iter().filter(|((layer, node), _)| peers.owner(layer) == Some(*node));
        owned.filter_map(|((layer, _), replica)| Some((layer, replica.scene_state.clone()?)))
    }

    /// Merges the replicas' figures into one list, in order of tag and without duplicates.
    ///
    /// `before` is the previous result. A visitor who is between two owners is in no replica, and keeps their pose from
    /// there so that they do not flicker.
    pub(super) fn poses(&self, before: &[QuantisedPose], layers: &VisitorLayers, peers: &Peers) -> Vec<QuantisedPose> {
        let layer_of = |pose: &QuantisedPose| layers.get(&pose.tag.visitor());
        let replicated = self.replicas.iter().flat_map(|((layer, node), replica)| {
            let is_owner = peers.owner(layer) == Some(*node);
            replica.view.spots().iter().filter(move |pose| is_owner || pose.tag.is_mirror())
        });
        // A replica may still show a visitor who has left the room.
        let current = replicated.filter(|pose| layer_of(pose).is_some());
        let carried_over = before
            .iter()
            .filter(|pose| !pose.tag.is_mirror() && layer_of(pose).is_some_and(|layer| self.watched.contains(layer)));
        let mut poses = Vec::from_iter(current.chain(carried_over));
        // The sort is stable, so a current pose comes before an old one and is the one that is kept.
        poses.sort_by_key(|pose| pose.tag);
        poses.dedup_by_key(|pose| pose.tag);
        poses.into_iter().cloned().collect()
    }
}
