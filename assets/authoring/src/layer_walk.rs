//! Walks a world's graph of layers breadth first, to its end.
//!
//! The runtime does not walk the graph, since it loads layers on demand. It learns the same from each map, in the same
//! order as [`WalkedLayer::discover`].

use enfilade_assets::parse::own_id;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{Layer, SpaceDef};
use enfilade_messages::id::SpaceId;

/// A position in an atlas's list of layers. The list is also the walk's queue, since reading a layer's map appends the
/// layers that it links to. So the walk borrows the atlas only for one step at a time.
#[derive(Default)]
pub(crate) struct LayerWalk {
    next: usize,
}

/// One step of a [`LayerWalk`].
pub(crate) struct WalkedLayer {
    /// The layer's index in the atlas.
    pub index: usize,
    pub layer: Layer,
}

impl LayerWalk {
    /// Takes the first layer that has not been visited, if any is left.
    pub(crate) fn step(&mut self, atlas: &Atlas) -> Option<WalkedLayer> {
        let index = self.next;
        let layer = atlas.layers().get(index)?.clone();
        self.next += 1;
        Some(WalkedLayer { index, layer })
    }
}

impl WalkedLayer {
    /// Adds the layers that this layer's map links to, and then lets the layer adopt the map's own id. Returns the key
    /// that the layer now has.
    pub(crate) fn discover(&self, atlas: &mut Atlas, space_def: &SpaceDef) -> SpaceId {
        atlas.discover(space_def);
        match own_id(space_def) {
            Some(id) if atlas.adopt_id(&self.layer.key, id) => id.clone(),
            _ => self.layer.key.clone(),
        }
    }
}
