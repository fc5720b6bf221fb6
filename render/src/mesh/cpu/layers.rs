//! The transparent triangles over one pixel, sorted into layers by depth.

use glam::Vec4;

use crate::mesh::{SAME_LAYER, TRANSPARENT_LAYERS};

/// The layers of one pixel, nearest first. Unused layers come last.
#[derive(Clone, Copy, Default)]
pub(super) struct Layers(pub [Layer; TRANSPARENT_LAYERS]);

#[derive(Clone, Copy, Default)]
pub(super) struct Layer {
    /// The premultiplied colour of each sample.
    pub samples: [Vec4; 4],
    /// The inverse depth of the layer's nearest part, or 0 if the layer is unused.
    pub nearness: f32,
}

impl Layers {
    /// Blends a fragment into the layer at its depth, or inserts a new layer for it.
    pub(super) fn add(&mut self, fragment: Layer) {
        let layers = &mut self.0;
        let is_in_front = |layer: &Layer| fragment.nearness < layer.nearness * SAME_LAYER;
        let index = layers.iter().take_while(|layer| is_in_front(layer)).count();
        if index == TRANSPARENT_LAYERS {
            // The fragment is behind every layer, so it goes under the last.
            layers[index - 1] = layers[index - 1].over(fragment);
        } else if layers[index].nearness >= fragment.nearness * SAME_LAYER {
            layers[index] = fragment.over(layers[index]);
        } else {
            // The new layer pushes the furthest one out, which is then merged under the last that remains.
            let furthest = layers[TRANSPARENT_LAYERS - 1];
            layers[index..].rotate_right(1);
            layers[index] = fragment;
            layers[TRANSPARENT_LAYERS - 1] = layers[TRANSPARENT_LAYERS - 1].over(furthest);
        }
    }
}

impl Layer {
    fn over(self, under: Self) -> Self {
        let blend = |sample: usize| self.samples[sample] + under.samples[sample] * (1.0 - self.samples[sample].w);
        Self { samples: std::array::from_fn(blend), nearness: self.nearness.max(under.nearness) }
    }
}
