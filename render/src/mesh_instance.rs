//! The mesh instances and the lights of a frame.

use std::sync::Arc;

use enfilade_messages::furnishing::Light;
use enfilade_messages::model::{Model, Texture};
use glam::{DAffine3, DVec3, Vec4};

/// A model, placed in a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct MeshInstance {
    /// The triangles.
    pub model: Arc<Model>,
    /// The transform from the model's frame to the scene.
    pub scene_from_model: DAffine3,
    /// The index of the doorway that the model is seen through, or `None` if it is in the camera's own space.
    pub seen_through: Option<usize>,
    /// The index of the clip that poses the model, and the seconds into that clip.
    pub moment: Option<(usize, f32)>,
    /// The factors for the model's colour and opacity.
    pub tint: Vec4,
    /// A picture to show in place of the model's colour maps.
    pub picture: Option<Arc<Texture>>,
    /// Whether only the model's shadow is drawn.
    pub is_only_shadow: bool,
}

impl MeshInstance {
    /// A model at rest, in the camera's own space.
    pub fn new(model: Arc<Model>, scene_from_model: DAffine3) -> Self {
        Self {
            model,
            scene_from_model,
            seen_through: None,
            moment: None,
            tint: Vec4::ONE,
            picture: None,
            is_only_shadow: false,
        }
    }

    /// The centre and the radius of a bounding sphere, with room for a clip to move the model.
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

/// A light, placed in a scene. It lights the mesh instances of its own space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLight {
    /// The light's colour, intensity and range.
    pub light: Light,
    /// The transform from the light's frame to the scene.
    pub scene_from_light: DAffine3,
    /// The index of the doorway that the light's space is seen through, or `None` if the camera is in that space.
    pub seen_through: Option<usize>,
}

impl PlacedLight {
    /// The most lights that shine in one space at once. The nearest to the camera are chosen.
    pub(crate) const MOST: usize = 8;
}
