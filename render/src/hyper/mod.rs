//! Draws 4D solids as their 3D cross-sections.
//!
//! Each cell that a hyperplane passes through gives one triangle or two. A [`Section`] computes them on the CPU, and a
//! [`Slicer`] in a compute shader. Either way, they are then drawn like any model's triangles, with lighting and
//! shadows.

mod section;
mod slicer;
mod stores;

use std::sync::{Arc, LazyLock};

use enfilade_messages::definition::Colour;
use enfilade_messages::hyper::{Affine4, Hypermesh, Hypershape};
use enfilade_messages::model::Material;
use glam::{DAffine3, DMat4, DVec3, DVec4, Vec3, Vec4};
pub use section::Section;
pub use slicer::Slicer;
pub(crate) use slicer::VERTEX_BYTES;

use crate::{Avatar, Camera, Placed};

/// A ghost is the faint image of a solid that lies outside the slice. It begins to show when the slice is this share of
/// the way out of the solid, and is gone [`GHOST_METRES`] beyond the solid.
const GHOST_FROM: f64 = 0.6;
const GHOST_METRES: f64 = 4.0;
const GHOST_OPACITY: f64 = 0.26;
/// A ghost is a little smaller than its solid, so that it does not show through a flat side.
const GHOST_SCALE: f64 = 0.995;
/// A 3D object is fully opaque within this distance of the slice.
const FLAT_OPAQUE_METRES: f64 = 0.5;
/// A 3D object has faded out at this distance from the slice.
const FLAT_GONE_METRES: f64 = 1.0;

/// A section of a 4D solid, placed in a scene.
#[derive(Clone, Debug)]
pub struct SliceInstance {
    /// The solid, and the hyperplane that cuts it.
    pub section: Section,
    /// The material, which has no maps.
    pub material: Arc<Material>,
    /// The transform from the section's triangles to the scene.
    pub scene_from_slice: DAffine3,
    /// The index of the doorway that the section is seen through, or `None` if it is in the camera's own space.
    pub seen_through: Option<usize>,
    /// The factors for the section's colour and opacity.
    pub tint: Vec4,
}

impl SliceInstance {
    /// What a camera sees of a solid in one of a frame's spaces. That is its section, if the slice may pass through it,
    /// and perhaps a ghost of its middle, which is tinted warm on the ana side and cool on the kata side.
    pub(crate) fn all_of(
        mesh: &Arc<Hypermesh>,
        material: &Arc<Material>,
        space_from_mesh: Affine4,
        tint: Vec3,
        placed: &Placed,
        camera: &Camera,
    ) -> impl Iterator<Item = Self> + use<> {
        let slice_from_space = placed.slice(camera).unwrap_or(Affine4::IDENTITY);
        let section = Section { mesh: mesh.clone(), space_from_mesh, slice_from_space, level: 0.0 };
        let centre = section.centre();
        let reach = section.depth();
        let scene_from_slice = placed.scene_from_space;
        let seen_through = placed.seen_through;
        let solid =
            Self { section, material: material.clone(), scene_from_slice, seen_through, tint: tint.extend(1.0) };
        let emerged = (centre.w.abs() / reach - GHOST_FROM) / (1.0 - GHOST_FROM);
        let opacity = GHOST_OPACITY * emerged.min(1.0 - (centre.w.abs() - reach) / GHOST_METRES).min(1.0);
        let ghost = (opacity > 0.0 && camera.sees_ghosts).then(|| Self {
            section: Section { level: centre.w, ..solid.section.clone() },
            scene_from_slice: scene_from_slice
                * DAffine3::from_translation(centre.truncate() * (1.0 - GHOST_SCALE))
                * DAffine3::from_scale(DVec3::splat(GHOST_SCALE)),
            tint: (tint * section::hue(centre.w.signum() as f32)).extend(opacity as f32),
            ..solid.clone()
        });
        (centre.w.abs() <= reach).then_some(solid).into_iter().chain(ghost)
    }

    /// The centre and the radius of a bounding sphere.
    pub(crate) fn ball(&self) -> (DVec3, f64) {
        let half_size = self.section.slice_from_mesh().matrix.abs() * self.section.mesh.half_size();
        let radius = (self.scene_from_slice.matrix3.abs() * half_size.truncate()).length();
        (self.scene_from_slice.transform_point3(self.section.centre().truncate()), radius)
    }
}

impl PartialEq for SliceInstance {
    fn eq(&self, other: &Self) -> bool {
        let placement = |it: &Self| (it.scene_from_slice, it.seen_through, it.tint);
        self.section == other.section
            && Arc::ptr_eq(&self.material, &other.material)
            && placement(self) == placement(other)
    }
}

impl Placed {
    /// How a camera slices the space, if it has four dimensions.
    pub(crate) fn slice(&self, camera: &Camera) -> Option<Affine4> {
        self.place.as_ref()?.hyperspace.as_ref().map(|_| camera.slice_from_space)
    }
}

#[doc(hidden)]
impl Camera {
    /// Where a 3D object at a point of a 4D space is drawn, and its opacity, or `None` if it is too far from the slice.
    /// Such an object has no depth along W, so a true section would hardly ever show it.
    pub fn glimpse(&self, point: DVec4) -> Option<(DVec3, f32)> {
        let at = self.slice_from_space * point;
        let opacity = (FLAT_GONE_METRES - at.w.abs()) / (FLAT_GONE_METRES - FLAT_OPAQUE_METRES);
        (opacity > 0.0).then(|| (at.truncate(), opacity.min(1.0) as f32))
    }
}

impl Avatar {
    /// The avatar in a 4D space: a body, a head and a nose, each a hypersphere that is sliced like any solid.
    pub(crate) fn sliced(&self, placed: &Placed, camera: &Camera) -> impl Iterator<Item = SliceInstance> {
        static BALL: LazyLock<(Arc<Hypermesh>, Arc<Material>)> =
            LazyLock::new(|| (Hypershape::Hypersphere.mesh(3).into(), Arc::default()));
        let pose = self.figure.pose;
        let height = self.eye_height;
        let coat = Colour(Self::colour(self.figure.visitor, self.is_guide)).linear();
        let skin = Colour::hex(0xf1dfc8).linear();
        let nose = DVec4::Y + pose.slice4.lift(pose.gaze()) * 0.1;
        // Each part has a centre and a size, in eye heights, and a tint.
        let parts = [
            (DVec4::Y * 0.45, DVec4::splat(0.38).with_y(0.9), coat),
            (DVec4::Y, DVec4::splat(0.22), skin),
            (nose, DVec4::splat(0.06), coat),
        ];
        parts.into_iter().flat_map(move |(middle, size, tint)| {
            let space_from_mesh =
                Affine4 { matrix: DMat4::from_diagonal(size * height), translation: pose.point() + middle * height };
            SliceInstance::all_of(&BALL.0, &BALL.1, space_from_mesh, tint, placed, camera)
        })
    }
}
