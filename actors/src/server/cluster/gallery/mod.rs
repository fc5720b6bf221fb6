//! What a gateway's guests can see: the pictures that it is sent of the layers that it watches.

mod painter;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::furnishing::Tableau;
use enfilade_messages::id::SpaceId;
use enfilade_messages::wire::{Spot, View};
pub(super) use painter::Painter;

use super::NodeId;
use super::commons::Layers;
use super::notes::Stroke;
use super::peers::Peers;
use crate::server::scene::Vistas;

#[derive(Default)]
pub(super) struct Gallery {
    pub watched: BTreeSet<SpaceId>,
    pub vistas: Vistas,
    pictures: BTreeMap<(SpaceId, NodeId), Picture>,
}

#[derive(Default)]
struct Picture {
    view: View,
    tableau: Option<Arc<Tableau>>,
}

impl Gallery {
    /// Watches these layers, and all that can be seen from them. Says whether that is a change.
    pub(super) fn watch_from(&mut self, layers: BTreeSet<&SpaceId>) -> bool {
        let beyond = layers.iter().filter_map(|layer| self.vistas.get(layer)).flatten().map(|vista| vista.layer());
        let watched = BTreeSet::from_iter(beyond.chain(layers.iter().copied()).cloned());
        std::mem::replace(&mut self.watched, watched) != self.watched
    }

    /// `tick` is that of this node's runtime.
    pub(super) fn paint(&mut self, painter: NodeId, layer: SpaceId, stroke: Stroke, tick: u64) {
        let key = (layer, painter);
        match stroke {
            Stroke::Crowd(crowd) => _ = self.pictures.entry(key).or_default().view.apply(crowd),
            Stroke::Furniture(changes, clock) => {
                let tableau = Arc::make_mut(self.pictures.entry(key).or_default().tableau.get_or_insert_default());
                changes.open().into_iter().flatten().for_each(|change| tableau.apply(change));
                tableau.lead = clock.wrapping_sub(tick) as i64;
            }
            Stroke::Vistas(vistas) => _ = Arc::make_mut(&mut self.vistas).insert(key.0, vistas),
            Stroke::Erased => _ = self.pictures.remove(&key),
        }
    }

    pub(super) fn forget(&mut self, painter: NodeId) {
        self.pictures.retain(|(_, node), _| *node != painter);
    }

    pub(super) fn tableaux<'a>(&'a self, peers: &'a Peers) -> impl Iterator<Item = (&'a SpaceId, Arc<Tableau>)> {
        let owned = self.pictures.iter().filter(|((layer, node), _)| peers.owner(layer) == Some(*node));
        owned.filter_map(|((layer, _), picture)| Some((layer, picture.tableau.clone()?)))
    }

    /// Everybody's figures, once each and in order of tag. Whoever is between two owners stays where they were `before`.
    pub(super) fn spots(&self, before: &[Spot], layers: &Layers, peers: &Peers) -> Vec<Spot> {
        let listed = |spot: &Spot| layers.get(&spot.tag.visitor());
        let painted = self.pictures.iter().flat_map(|((layer, node), picture)| {
            let is_owner = peers.owner(layer) == Some(*node);
            picture.view.spots().iter().filter(move |spot| is_owner || spot.tag.is_mirror())
        });
        let is_due = |spot: &&Spot| !spot.tag.is_mirror() && listed(spot).is_some_and(|it| self.watched.contains(it));
        let mut spots =
            Vec::from_iter(painted.filter(|spot| listed(spot).is_some()).chain(before.iter().filter(is_due)));
        spots.sort_by_key(|spot| spot.tag);
        spots.dedup_by_key(|spot| spot.tag);
        spots.into_iter().cloned().collect()
    }
}
