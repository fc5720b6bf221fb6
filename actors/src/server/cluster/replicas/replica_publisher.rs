//! The sending side of replication: after each tick, it sends every gateway a delta for each layer that the gateway's
//! guests can see.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::furnishing::{Change, SceneState};
use enfilade_messages::id::SpaceId;
use enfilade_messages::protocol::NestedCbor;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::wire::{MAX_FIGURES, QuantisedPose, View};

use crate::server::cluster::NodeId;
use crate::server::cluster::lease_manager::LeaseManager;
use crate::server::cluster::messages::{PeerMessage, ReplicaDelta};
use crate::server::cluster::peers::Peers;
use crate::server::interest_index::{VisibilityCache, VisibleLayer, poses_of};

#[derive(Default)]
pub(in crate::server::cluster) struct ReplicaPublisher {
    /// For each node, a baseline for every layer that it watches.
    baselines: BTreeMap<NodeId, BTreeMap<SpaceId, Baseline>>,
    visibility_cache: VisibilityCache,
}

/// What one node has been sent of one layer.
#[derive(Default)]
struct Baseline {
    view: View,
    scene_state: Option<Arc<SceneState>>,
    visible_layers: Vec<VisibleLayer>,
}

impl ReplicaPublisher {
    /// Sets the layers that a node watches. A new layer starts from an empty baseline, so its first delta is complete.
    pub(in crate::server::cluster) fn set_watched(
        &mut self,
        node: NodeId,
        layers: BTreeSet<SpaceId>,
        peers: &mut Peers,
    ) {
        let baselines = self.baselines.entry(node).or_default();
        for (layer, _) in baselines.extract_if(.., |layer, _| !layers.contains(layer)) {
            peers.send(node, PeerMessage::Replica(layer, ReplicaDelta::Erased));
        }
        for layer in layers {
            baselines.entry(layer).or_default();
        }
    }

    pub(in crate::server::cluster) fn forget(&mut self, node: NodeId) {
        self.baselines.remove(&node);
    }

    pub(in crate::server::cluster) fn publish(
        &mut self,
        snapshot: &Snapshot,
        lease_manager: &LeaseManager,
        peers: &mut Peers,
    ) {
        let visible_layers = self.visibility_cache.visible_layers(snapshot);
        let mut crowds = BTreeMap::<_, Vec<QuantisedPose>>::new();
        // Figures are grouped by the layer in which they appear. For a mirror, that may be another node's layer.
        for pose in snapshot.visitors.iter().filter(|view| lease_manager.owns(&view.space.id)).flat_map(poses_of) {
            crowds.entry(pose.layer.clone()).or_default().push(pose);
        }
        for (&node, baselines) in &mut self.baselines {
            for (layer, baseline) in baselines {
                let crowd = baseline.view.update(crowds.get(layer).into_iter().flatten().take(MAX_FIGURES));
                let mut deltas = Vec::from_iter(crowd.map(ReplicaDelta::Crowd));
                if let Some(realm) = &snapshot.realm
                    && lease_manager.owns(layer)
                {
                    if let Some(scene_state) = snapshot.scene_states.get(&realm.key(layer)) {
                        deltas.extend(baseline.scene_delta(scene_state, snapshot.tick));
                    }
                    if let Some(visible) = visible_layers.get(layer)
                        && *visible != baseline.visible_layers
                    {
                        baseline.visible_layers.clone_from(visible);
                        deltas.push(ReplicaDelta::VisibleLayers(visible.clone()));
                    }
                }
                for delta in deltas {
                    peers.send(node, PeerMessage::Replica(layer.clone(), delta));
                }
            }
        }
    }
}

impl Baseline {
    /// Advances the baseline to `now`, and returns the changes to the layer's objects, if there is anything to send.
    fn scene_delta(&mut self, now: &Arc<SceneState>, tick: u64) -> Option<ReplicaDelta> {
        let before = self.scene_state.replace(now.clone());
        if before.as_ref().is_some_and(|before| Arc::ptr_eq(before, now)) {
            return None;
        }
        let mut changes = now.since(before.as_deref().unwrap_or(&SceneState::default()));
        // A gateway has no use for loaded assets, since clients load their own.
        changes.retain(|change| !matches!(change, Change::Asset(..)));
        // The first delta is sent even if it is empty, because it creates the replica's state and sets its clock.
        (before.is_none() || !changes.is_empty())
            .then(|| ReplicaDelta::SceneChanges(NestedCbor::new(&changes), now.clock(tick)))
    }
}
