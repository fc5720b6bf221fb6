//! [`Frame`], the description of one picture: a camera, and the captures, models, lights and doorways that it sees.

use std::sync::Arc;

use enfilade_messages::id::SpaceId;
use enfilade_messages::place::Place;
use enfilade_messages::splat::{LodTree, SplatCloud, Streamed};
use glam::{DAffine3, DVec3, Vec3};

use crate::{Camera, MeshInstance, PlacedLight, SliceInstance};

/// One view of some captures, which are sorted together, and of the models among them.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The view.
    pub camera: Camera,
    /// The captures.
    #[doc(hidden)]
    pub instances: Vec<Instance>,
    /// The models.
    #[doc(hidden)]
    pub mesh_instances: Vec<MeshInstance>,
    /// The sections of 4D solids. Any past [a million cells](enfilade_messages::hyper::Hypermesh::MOST) are left out.
    #[doc(hidden)]
    pub slice_instances: Vec<SliceInstance>,
    /// The lights that shine on the models and the sections.
    #[doc(hidden)]
    pub lights: Vec<PlacedLight>,
    /// The openings that other clouds are seen through, each after the one that it is itself seen through. Only the
    /// first `Doorway::MOST` count.
    #[doc(hidden)]
    pub doorways: Vec<Doorway>,
    /// Where the spaces of a world are in the scene, the camera's own first. The spaces give the frame its lighting,
    /// its skies and the floors that take shadows.
    #[doc(hidden)]
    pub spaces: Vec<Placed>,
    /// The wave that fills the clouds in, while it is under way.
    #[doc(hidden)]
    pub reveal: Option<Reveal>,
    /// The colour behind everything, sRGB-encoded.
    pub background: Vec3,
    /// How many splats the instances may have in view between them, or `None` for their finest levels. No capture is
    /// drawn more coarsely than its coarsest level.
    pub budget: Option<u64>,
    /// The streamed pieces that have arrived. A coarser level is drawn in place of any other.
    pub streamed: Streamed,
}

impl Frame {
    /// A frame of some clouds on black, with no doors.
    #[doc(hidden)]
    pub fn new(camera: Camera, instances: impl IntoIterator<Item = Instance>) -> Self {
        Self {
            camera,
            instances: instances.into_iter().collect(),
            mesh_instances: Vec::new(),
            slice_instances: Vec::new(),
            lights: Vec::new(),
            doorways: Vec::new(),
            spaces: Vec::new(),
            reveal: None,
            background: Vec3::ZERO,
            budget: None,
            streamed: Streamed::default(),
        }
    }

    /// The clouds that the frame can draw from.
    pub fn clouds(&self) -> impl Iterator<Item = &Arc<SplatCloud>> {
        self.instances.iter().flat_map(|instance| instance.lod_tree.clouds()).chain(self.streamed.values())
    }

    /// How many draw calls the mesh instances take: one for each mesh and material in each space. Those that cast
    /// shadows take as many again.
    #[doc(hidden)]
    pub fn draw_calls(&self) -> usize {
        crate::mesh::Plan::of(self).draw_calls()
    }
}

/// A space, placed in a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    /// The space's layer.
    pub space: SpaceId,
    /// The space's data, if it has loaded.
    pub place: Option<Arc<Place>>,
    /// The transform from the space's frame to the scene.
    pub scene_from_space: DAffine3,
    /// The index of the doorway that the space is seen through, or `None` if the camera is in the space.
    pub seen_through: Option<usize>,
}

/// A capture, placed in a scene.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The splats.
    pub lod_tree: Arc<LodTree>,
    /// The transform from the capture's file frame to the scene.
    pub scene_from_file: DAffine3,
    /// The index of the doorway that the capture is seen through, or `None` if it is in the camera's own space.
    pub seen_through: Option<usize>,
    /// The clip box, as a transform of the cube from −1 to 1. Splats whose centres are outside it are not drawn.
    pub scene_from_clip: Option<DAffine3>,
    /// Whether the level of detail depends on size in the picture alone, so that a crowd of avatars takes no budget
    /// from the captures.
    pub is_outside_budget: bool,
}

impl Instance {
    /// All of a capture, in the camera's own space.
    pub fn new(lod_tree: Arc<LodTree>, scene_from_file: DAffine3) -> Self {
        Self { lod_tree, scene_from_file, seen_through: None, scene_from_clip: None, is_outside_budget: false }
    }

    /// A place's capture, in the place's own frame.
    pub fn of(place: &Place) -> Option<Self> {
        Some(Self::new(place.splats.clone()?, place.transform.to_affine()))
    }

    /// The transform from the file frame, as measured from `origin`, to the camera's. The product is in `f64`, so that
    /// large coordinates cancel before anything is narrowed.
    pub(crate) fn camera_from(&self, origin: DVec3, camera: &Camera) -> DAffine3 {
        camera.scene_from_camera.inverse() * self.scene_from_file * DAffine3::from_translation(origin)
    }
}

impl PartialEq for Instance {
    fn eq(&self, other: &Self) -> bool {
        let placement = |instance: &Self| {
            (instance.scene_from_file, instance.seen_through, instance.scene_from_clip, instance.is_outside_budget)
        };
        Arc::ptr_eq(&self.lod_tree, &other.lod_tree) && placement(self) == placement(other)
    }
}

/// A rectangle with another space behind it. Where the view passes through the rectangle, the near space's splats are
/// drawn up to its plane, and the far space's from there on. Everywhere else, the near space is drawn whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Doorway {
    /// The index of the doorway that this one is seen through, or `None` if it is in the camera's own space.
    pub seen_through: Option<usize>,
    /// Takes the square from −1 to 1 in X and Y to the opening, with +Z towards the near space.
    pub scene_from_opening: DAffine3,
    /// How far from the plane the near space, and then the far one, has splats in the opening that are to be hidden.
    pub door_plug_depths: [f64; 2],
}

impl Doorway {
    /// The most doorways that a frame can have.
    pub(crate) const MOST: usize = 15;
}

/// The reveal effect: a growing sphere, outside which splats are drawn only as points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reveal {
    /// The sphere's centre, in the scene.
    pub centre: DVec3,
    /// The sphere's radius, in metres.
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
