//! Tells each gateway how the layers that it watches differ from when it was last told.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::furnishing::{Change, Tableau};
use enfilade_messages::id::SpaceId;
use enfilade_messages::protocol::Sealed;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::wire::{MAX_FIGURES, Spot, View};

use crate::server::cluster::NodeId;
use crate::server::cluster::notes::{Note, Stroke};
use crate::server::cluster::peers::Peers;
use crate::server::cluster::tenure::Tenure;
use crate::server::scene::{Surveyor, Vista, spots_of};

#[derive(Default)]
pub(in crate::server::cluster) struct Painter {
    canvases: BTreeMap<NodeId, BTreeMap<SpaceId, Canvas>>,
    surveyor: Surveyor,
}

/// What one node has been told of one layer.
#[derive(Default)]
struct Canvas {
    view: View,
    tableau: Option<Arc<Tableau>>,
    vistas: Vec<Vista>,
}

impl Painter {
    pub(in crate::server::cluster) fn commission(
        &mut self,
        node: NodeId,
        layers: BTreeSet<SpaceId>,
        peers: &mut Peers,
    ) {
        let canvases = self.canvases.entry(node).or_default();
        for (layer, _) in canvases.extract_if(.., |layer, _| !layers.contains(layer)) {
            peers.tell(node, Note::Picture(layer, Stroke::Erased));
        }
        layers.into_iter().for_each(|layer| _ = canvases.entry(layer).or_default());
    }

    pub(in crate::server::cluster) fn forget(&mut self, node: NodeId) {
        self.canvases.remove(&node);
    }

    pub(in crate::server::cluster) fn paint(&mut self, snapshot: &Snapshot, tenure: &Tenure, peers: &mut Peers) {
        let vistas = self.surveyor.vistas(snapshot);
        let mut crowds = BTreeMap::<_, Vec<Spot>>::new();
        for spot in snapshot.visitors.iter().filter(|view| tenure.owns(&view.space.id)).flat_map(spots_of) {
            crowds.entry(spot.layer.clone()).or_default().push(spot);
        }
        for (&node, canvases) in &mut self.canvases {
            for (layer, canvas) in canvases {
                let crowd = canvas.view.update(crowds.get(layer).into_iter().flatten().take(MAX_FIGURES));
                let mut strokes = Vec::from_iter(crowd.map(Stroke::Crowd));
                if let Some(realm) = snapshot.realm.as_ref().filter(|_| tenure.owns(layer)) {
                    strokes.extend(
                        snapshot.tableaux.get(&realm.key(layer)).and_then(|it| canvas.furnish(it, snapshot.tick)),
                    );
                    strokes.extend(vistas.get(layer).filter(|now| **now != canvas.vistas).map(|now| {
                        canvas.vistas.clone_from(now);
                        Stroke::Vistas(now.clone())
                    }));
                }
                strokes.into_iter().for_each(|stroke| peers.tell(node, Note::Picture(layer.clone(), stroke)));
            }
        }
    }
}

impl Canvas {
    fn furnish(&mut self, now: &Arc<Tableau>, tick: u64) -> Option<Stroke> {
        let before = self.tableau.replace(now.clone());
        if before.as_ref().is_some_and(|before| Arc::ptr_eq(before, now)) {
            return None;
        }
        let mut changes = now.since(before.as_deref().unwrap_or(&Tableau::default()));
        changes.retain(|change| !matches!(change, Change::Ware(..)));
        (before.is_none() || !changes.is_empty()).then(|| Stroke::Furniture(Sealed::new(&changes), now.clock(tick)))
    }
}
