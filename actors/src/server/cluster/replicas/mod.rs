//! What a gateway's guests can see: the replicas that it is sent of the layers that it watches.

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
    pub watched: BTreeSet<SpaceId>,
    pub visible_layers: VisibleLayers,
    replicas: BTreeMap<(SpaceId, NodeId), Replica>,
}

#[derive(Default)]
struct Replica {
    view: View,
    scene_state: Option<Arc<SceneState>>,
}

impl Replicas {
    /// Watches these layers, and all that can be seen from them. Says whether that is a change.
    pub(super) fn watch_from(&mut self, layers: BTreeSet<&SpaceId>) -> bool {
        let beyond = layers
            .iter()
            .filter_map(|layer| self.visible_layers.get(layer))
            .flatten()
            .map(|visible_layer| visible_layer.layer());
        let watched = BTreeSet::from_iter(beyond.chain(layers.iter().copied()).cloned());
        std::mem::replace(&mut self.watched, watched) != self.watched
    }

    /// `tick` is that of this node's runtime.
    pub(super) fn apply(&mut self, replica_publisher: NodeId, layer: SpaceId, delta: ReplicaDelta, tick: u64) {
        let key = (layer, replica_publisher);
        match delta {
            ReplicaDelta::Crowd(crowd) => _ = self.replicas.entry(key).or_default().view.apply(crowd),
            ReplicaDelta::SceneChanges(changes, clock) => {
                let scene_state =
                    Arc::make_mut(self.replicas.entry(key).or_default().scene_state.get_or_insert_default());
                changes.open().into_iter().flatten().for_each(|change| scene_state.apply(change));
                scene_state.lead = clock.wrapping_sub(tick) as i64;
            }
            ReplicaDelta::VisibleLayers(visible_layers) => {
                _ = Arc::make_mut(&mut self.visible_layers).insert(key.0, visible_layers)
            }
            ReplicaDelta::Erased => _ = self.replicas.remove(&key),
        }
    }

    pub(super) fn forget(&mut self, replica_publisher: NodeId) {
        self.replicas.retain(|(_, node), _| *node != replica_publisher);
    }

    pub(super) fn scene_states<'a>(&'a self, peers: &'a Peers) -> impl Iterator<Item = (&'a SpaceId, Arc<SceneState>)> {
        let owned = self.replicas.iter().filter(|((layer, node), _)| peers.owner(layer) == Some(*node));
        owned.filter_map(|((layer, _), replica)| Some((layer, replica.scene_state.clone()?)))
    }

    /// Everybody's figures, once each and in order of tag. Whoever is between two owners stays where they were `before`.
    pub(super) fn poses(&self, before: &[QuantisedPose], layers: &VisitorLayers, peers: &Peers) -> Vec<QuantisedPose> {
        let listed = |pose: &QuantisedPose| layers.get(&pose.tag.visitor());
        let painted = self.replicas.iter().flat_map(|((layer, node), replica)| {
            let is_owner = peers.owner(layer) == Some(*node);
            replica.view.spots().iter().filter(move |pose| is_owner || pose.tag.is_mirror())
        });
        let is_due =
            |pose: &&QuantisedPose| !pose.tag.is_mirror() && listed(pose).is_some_and(|it| self.watched.contains(it));
        let mut poses =
            Vec::from_iter(painted.filter(|pose| listed(pose).is_some()).chain(before.iter().filter(is_due)));
        poses.sort_by_key(|pose| pose.tag);
        poses.dedup_by_key(|pose| pose.tag);
        poses.into_iter().cloned().collect()
    }
}
