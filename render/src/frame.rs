//! What is to be drawn.

use std::sync::Arc;

use enfilade_messages::place::Place;
use enfilade_messages::splat::SplatCloud;
use glam::{DAffine3, Vec3};

use crate::Camera;

/// One view of some clouds, which are sorted together.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The view.
    pub camera: Camera,
    /// The clouds.
    pub instances: Vec<Instance>,
    /// What shows through, sRGB-encoded.
    pub background: Vec3,
}

/// A cloud, placed in a scene.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The splats.
    pub cloud: Arc<SplatCloud>,
    /// Takes their file frame to the scene.
    pub scene_from_file: DAffine3,
}

impl Instance {
    /// A place's capture, in the place's own frame.
    pub fn of(place: &Place) -> Option<Self> {
        Some(Self { cloud: place.splats.clone()?, scene_from_file: place.transform.to_affine() })
    }

    /// Multiplied in `f64`, so that large coordinates cancel before anything is narrowed.
    pub(crate) fn camera_from_cloud(&self, camera: &Camera) -> DAffine3 {
        camera.scene_from_camera.inverse() * self.scene_from_file * DAffine3::from_translation(self.cloud.origin)
    }
}

impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        self.cloud.hash == other.cloud.hash && self.scene_from_file == other.scene_from_file
    }
}
