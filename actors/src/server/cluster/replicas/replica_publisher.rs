//! Tells each gateway how the layers that it watches differ from when it was last told.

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
    baselines: BTreeMap<NodeId, BTreeMap<SpaceId, Baseline>>,
    visibility_cache: VisibilityCache,
}

/// What one node has been told of one layer.
#[derive(Default)]
struct Baseline {
    view: View,
    scene_state: Option<Arc<SceneState>>,
    visible_layers: Vec<VisibleLayer>,
}

impl ReplicaPublisher {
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
        layers.into_iter().for_each(|layer| _ = baselines.entry(layer).or_default());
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
        for pose in snapshot.visitors.iter().filter(|view| lease_manager.owns(&view.space.id)).flat_map(poses_of) {
            crowds.entry(pose.layer.clone()).or_default().push(pose);
        }
        for (&node, baselines) in &mut self.baselines {
            for (layer, baseline) in baselines {
                let crowd = baseline.view.update(crowds.get(layer).into_iter().flatten().take(MAX_FIGURES));
                let mut deltas = Vec::from_iter(crowd.map(ReplicaDelta::Crowd));
                if let Some(realm) = snapshot.realm.as_ref().filter(|_| lease_manager.owns(layer)) {
                    deltas.extend(
                        snapshot
                            .scene_states
                            .get(&realm.key(layer))
                            .and_then(|it| baseline.scene_delta(it, snapshot.tick)),
                    );
                    deltas.extend(visible_layers.get(layer).filter(|now| **now != baseline.visible_layers).map(
                        |now| {
                            baseline.visible_layers.clone_from(now);
                            ReplicaDelta::VisibleLayers(now.clone())
                        },
                    ));
                }
                deltas.into_iter().for_each(|delta| peers.send(node, PeerMessage::Replica(layer.clone(), delta)));
            }
        }
    }
}

impl Baseline {
    fn scene_delta(&mut self, now: &Arc<SceneState>, tick: u64) -> Option<ReplicaDelta> {
        let before = self.scene_state.replace(now.clone());
        if before.as_ref().is_some_and(|before| Arc::ptr_eq(before, now)) {
            return None;
        }
        let mut changes = now.since(before.as_deref().unwrap_or(&SceneState::default()));
        changes.retain(|change| !matches!(change, Change::Asset(..)));
        (before.is_none() || !changes.is_empty())
            .then(|| ReplicaDelta::SceneChanges(NestedCbor::new(&changes), now.clock(tick)))
    }
}
