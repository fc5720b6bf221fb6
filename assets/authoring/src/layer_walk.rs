//! Walks a world's graph of layers breadth first.

use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::Layer;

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
