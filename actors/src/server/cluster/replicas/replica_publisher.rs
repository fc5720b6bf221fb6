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
use crate::server::interest_index::{VisibilityCache, VisibleLayer, spots_of};

#[derive(Default)]
pub(in crate::server::cluster) struct ReplicaPublisher {
    canvases: BTreeMap<NodeId, BTreeMap<SpaceId, Baseline>>,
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
    pub(in crate::server::cluster) fn commission(
        &mut self,
        node: NodeId,
        layers: BTreeSet<SpaceId>,
        peers: &mut Peers,
    ) {
        let canvases = self.canvases.entry(node).or_default();
        for (layer, _) in canvases.extract_if(.., |layer, _| !layers.contains(layer)) {
            peers.tell(node, PeerMessage::Replica(layer, ReplicaDelta::Erased));
        }
        layers.into_iter().for_each(|layer| _ = canvases.entry(layer).or_default());
    }

    pub(in crate::server::cluster) fn forget(&mut self, node: NodeId) {
        self.canvases.remove(&node);
    }

    pub(in crate::server::cluster) fn paint(
        &mut self,
        snapshot: &Snapshot,
        lease_manager: &LeaseManager,
        peers: &mut Peers,
    ) {
        let visible_layers = self.visibility_cache.visible_layers(snapshot);
        let mut crowds = BTreeMap::<_, Vec<QuantisedPose>>::new();
        for spot in snapshot.visitors.iter().filter(|view| lease_manager.owns(&view.space.id)).flat_map(spots_of) {
            crowds.entry(spot.layer.clone()).or_default().push(spot);
        }
        for (&node, canvases) in &mut self.canvases {
            for (layer, baseline) in canvases {
                let crowd = baseline.view.update(crowds.get(layer).into_iter().flatten().take(MAX_FIGURES));
                let mut replica_deltas = Vec::from_iter(crowd.map(ReplicaDelta::Crowd));
                if let Some(realm) = snapshot.realm.as_ref().filter(|_| lease_manager.owns(layer)) {
                    replica_deltas.extend(
                        snapshot.scene_states.get(&realm.key(layer)).and_then(|it| baseline.furnish(it, snapshot.tick)),
                    );
                    replica_deltas.extend(
                        visible_layers.get(layer).filter(|now| **now != baseline.visible_layers).map(|now| {
                            baseline.visible_layers.clone_from(now);
                            ReplicaDelta::VisibleLayers(now.clone())
                        }),
                    );
                }
                replica_deltas
                    .into_iter()
                    .for_each(|replica_delta| peers.tell(node, PeerMessage::Replica(layer.clone(), replica_delta)));
            }
        }
    }
}

impl Baseline {
    fn furnish(&mut self, now: &Arc<SceneState>, tick: u64) -> Option<ReplicaDelta> {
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
