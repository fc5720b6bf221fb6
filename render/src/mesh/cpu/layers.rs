//! The transparent triangles over one pixel, sorted into layers by depth.

use glam::Vec4;

use crate::mesh::{SAME_LAYER, TRANSPARENT_LAYERS};

/// The layers of one pixel, nearest first. Those that are not in use are last.
#[derive(Clone, Copy, Default)]
pub(super) struct Layers(pub [Layer; TRANSPARENT_LAYERS]);

#[derive(Clone, Copy, Default)]
pub(super) struct Layer {
    /// The premultiplied colour of each sample.
    pub samples: [Vec4; 4],
    /// One over the depth of its nearest part; 0 if it is not in use.
    pub nearness: f32,
}

impl Layers {
    /// Lays a fragment on the layer at its depth, which is made if need be.
    pub(super) fn add(&mut self, fragment: Layer) {
        let layers = &mut self.0;
        let is_in_front = |layer: &Layer| fragment.nearness < layer.nearness * SAME_LAYER;
        let index = layers.iter().take_while(|layer| is_in_front(layer)).count();
        if index == TRANSPARENT_LAYERS {
            layers[index - 1] = layers[index - 1].over(fragment);
        } else if layers[index].nearness >= fragment.nearness * SAME_LAYER {
            layers[index] = fragment.over(layers[index]);
        } else {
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
