//! The triangles and the lamps of a frame.

use std::sync::Arc;

use enfilade_messages::furnishing::Light;
use enfilade_messages::model::{Model, Texture};
use glam::{DAffine3, DVec3, Vec4};

/// A model, placed in a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshInstance {
    /// The triangles.
    pub model: Arc<Model>,
    /// Takes their frame to the scene.
    pub scene_from_model: DAffine3,
    /// The index of the doorway that it is seen through; none if it is in the camera's own space.
    pub beyond: Option<usize>,
    /// The index of the clip that poses it, and how many seconds into that it is.
    pub moment: Option<(usize, f32)>,
    /// What its light and its opacity are multiplied by.
    pub tint: Vec4,
    /// What it shows in place of its colour maps.
    pub picture: Option<Arc<Texture>>,
    /// Whether only its shadow is seen.
    pub is_only_shadow: bool,
}

impl MeshInstance {
    /// A model at rest, in the camera's own space.
    pub fn new(model: Arc<Model>, scene_from_model: DAffine3) -> Self {
        Self {
            model,
            scene_from_model,
            beyond: None,
            moment: None,
            tint: Vec4::ONE,
            picture: None,
            is_only_shadow: false,
        }
    }

    /// The centre and the radius of a ball round it, with room for a clip to move it.
    pub(crate) fn ball(&self) -> (DVec3, f64) {
        let bounds = self.model.bounds();
        let axes = self.scene_from_model.matrix3;
        let radius = (axes.abs() * bounds.size()).length() / 2.0;
        (
            self.scene_from_model.transform_point3(bounds.centre()),
            if self.moment.is_some() { 1.5 * radius } else { radius },
        )
    }
}

/// A lamp, placed in a scene. It lights the mesh instances of its own space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLight {
    /// What it gives.
    pub lamp: Light,
    /// Takes its frame to the scene.
    pub scene_from_lamp: DAffine3,
    /// The index of the doorway that its space is seen through; none if the camera is in that.
    pub beyond: Option<usize>,
}

impl PlacedLight {
    /// How many of a space's shine at once. They are the nearest to the camera.
    pub(crate) const MOST: usize = 8;
}
