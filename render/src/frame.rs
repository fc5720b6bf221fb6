//! What is to be drawn.

use std::sync::Arc;

use enfilade_messages::place::Place;
use enfilade_messages::splat::SplatCloud;
use glam::{DAffine3, DVec3, Vec3};

use crate::Camera;

/// One view of some clouds, which are sorted together.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The view.
    pub camera: Camera,
    /// The clouds.
    pub instances: Vec<Instance>,
    /// The openings that other clouds are seen through, each after the one that it is itself seen through. Only the
    /// first [`Doorway::MOST`] count.
    pub doorways: Vec<Doorway>,
    /// A wave that has yet to fill the clouds in.
    pub reveal: Option<Reveal>,
    /// What shows through, sRGB-encoded.
    pub background: Vec3,
}

impl Frame {
    /// Some clouds on black, with no doors.
    pub fn new(camera: Camera, instances: impl IntoIterator<Item = Instance>) -> Self {
        let instances = instances.into_iter().collect();
        Self { camera, instances, doorways: Vec::new(), reveal: None, background: Vec3::ZERO }
    }
}

/// A cloud, placed in a scene.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The splats.
    pub cloud: Arc<SplatCloud>,
    /// Takes their file frame to the scene.
    pub scene_from_file: DAffine3,
    /// The index of the doorway that it is seen through; none if it is in the camera's own space.
    pub beyond: Option<usize>,
}

impl Instance {
    /// A cloud in the camera's own space.
    pub fn new(cloud: Arc<SplatCloud>, scene_from_file: DAffine3) -> Self {
        Self { cloud, scene_from_file, beyond: None }
    }

    /// A place's capture, in the place's own frame.
    pub fn of(place: &Place) -> Option<Self> {
        Some(Self::new(place.splats.clone()?, place.transform.to_affine()))
    }

    /// Multiplied in `f64`, so that large coordinates cancel before anything is narrowed.
    pub(crate) fn camera_from_cloud(&self, camera: &Camera) -> DAffine3 {
        camera.scene_from_camera.inverse() * self.scene_from_file * DAffine3::from_translation(self.cloud.origin)
    }
}

impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        (self.cloud.hash, self.scene_from_file, self.beyond) == (other.cloud.hash, other.scene_from_file, other.beyond)
    }
}

/// A rectangle with another space behind it. Where the view passes through it, the near space's splats are drawn up to
/// its plane, and the far space's from there on. Everywhere else, the near space is drawn whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Doorway {
    /// The index of the doorway that it is seen through; none if it is in the camera's own space.
    pub beyond: Option<usize>,
    /// Takes the square from −1 to 1 in X and Y to the opening, with +Z towards the near space.
    pub scene_from_opening: DAffine3,
    /// How far from the plane the near space, and then the far one, has splats in the opening that are to be hidden.
    pub leaves: [f64; 2],
}

impl Doorway {
    /// How many a frame can have.
    pub const MOST: usize = 15;
}

/// A sphere outside which splats are only points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reveal {
    /// Its centre, in the scene.
    pub centre: DVec3,
    /// Its radius, in metres.
    pub radius: f32,
}

impl Reveal {
    /// The colour that is added where the wave is half way through, as in `project.wgsl`.
    pub(crate) const GLOW: Vec3 = Vec3::new(0.55, 0.36, 0.12);

    /// How far a splat at this distance from the centre has grown, from 0 to 1.
    pub(crate) fn growth(&self, distance: f32) -> f32 {
        ((self.radius - distance) / (0.3 + 0.25 * self.radius)).clamp(0.0, 1.0)
    }
}
