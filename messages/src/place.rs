//! The immutable data of a loaded space: its splats, colliders and spawn.

use std::sync::Arc;

use glam::{DVec2, DVec3, DVec4, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::definition::{BaseLayer, Connector, FILE_VERSION, SpaceDef, SpaceFile, SplatReference};
use crate::detection::{Doubt, ScaleSource};
use crate::furnishing::ObjectDefs;
use crate::geometry::{Bounds, Pose, Transform, yaw_of};
use crate::hyper::{Hyperspace, Point, Ray};
use crate::id::ContentHash;
use crate::splat::LodTree;

/// The immutable data of a loaded space.
#[derive(Debug)]
#[doc(alias = "SpaceAssets")]
pub struct Place {
    /// The definition that the space was loaded from.
    #[doc(hidden)]
    pub space_def: SpaceDef,
    /// The capture.
    #[doc(hidden)]
    pub splats: Option<Arc<LodTree>>,
    /// The transform from the capture's file frame to the space frame.
    pub transform: Transform,
    /// The static colliders. In a 4D space, they approximate the slice at the spawn's W, for finding routes and drawing
    /// floor plans.
    #[doc(hidden)]
    pub colliders: Colliders,
    /// The 4D colliders, if the space has four dimensions.
    #[doc(hidden)]
    pub hyperspace: Option<Hyperspace>,
    /// Where visitors arrive.
    pub spawn: Pose,
    /// Whether there is anywhere to stand. If not, visitors fly, and `notes` says why.
    pub walkable: bool,
    /// The bounds of the main part of the space, in the space frame, without floaters and sky.
    #[doc(alias = "core_bounds")]
    pub bulk: Bounds,
    /// For each connector, how far in front of its mid-plane the capture fills the opening, or 0 if the opening is
    /// clear.
    #[doc(hidden)]
    pub door_plug_depths: Vec<f64>,
    /// The sides of the boundaries, without their doorways. The walls are also the last of the colliders.
    #[doc(hidden)]
    pub walls: Vec<Wall>,
    /// Warnings: what was estimated or left out.
    pub notes: Vec<Problem>,
    /// What detection could not decide, if the space is a bare capture.
    #[doc(hidden)]
    pub doubts: Vec<Doubt>,
    /// Where the scale in `transform` came from, if that is known.
    #[doc(hidden)]
    pub scale_source: Option<ScaleSource>,
    /// The URL of the capture and of each collider model, with a hash of what was read from it.
    #[doc(hidden)]
    pub file_hashes: Vec<(String, ContentHash)>,
    /// A hash of the splats, transform, colliders and spawn.
    pub hash: ContentHash,
}

impl Place {
    /// The hashes that a renderer reports as [warm](crate::command::FrameReport::warm) once it can draw the whole
    /// space: one for the capture, and one for the objects.
    pub fn sights(&self) -> impl Iterator<Item = ContentHash> {
        self.splats.iter().map(|lod_tree| lod_tree.hash).chain(self.space_def.object_defs.hash)
    }

    /// The fraction of the segment from `from` to `to` at which a collider first blocks the line of sight. Fences and
    /// boundaries are invisible, and block nothing.
    pub fn obstruction(&self, from: impl Into<Point>, to: impl Into<Point>) -> Option<f64> {
        let from = from.into();
        let to = to.into();
        if let Some(Hyperspace { solids, .. }) = &self.hyperspace {
            let ray = Ray::towards(from.0, to.0)?;
            let entries = self.without_boundaries(solids).iter().filter_map(|solid| solid.entry(&ray));
            return entries
                .map(|(entry, _)| entry / from.0.distance(to.0))
                .filter(|&share| share <= 1.0)
                .min_by(f64::total_cmp);
        }
        let [from, to] = [from, to].map(|point| (point.xyz() - self.colliders.origin).as_vec3());
        let in_boxes = self.visible_boxes().filter_map(|solid| solid.entry(from, to));
        in_boxes.chain(self.colliders.meshes.iter().flat_map(|mesh| mesh.entries(from, to))).min_by(f64::total_cmp)
    }

    /// The box colliders that stand for something that can be seen, which excludes fences and the boundaries' walls.
    #[doc(hidden)]
    pub fn visible_boxes(&self) -> impl Iterator<Item = &SolidBox> {
        self.without_boundaries(&self.colliders.boxes).iter().filter(|solid| !solid.is_fence)
    }

    /// Leaves the boundaries out of this place's boxes, or out of its 4D solids. Loading ends each of those lists with
    /// one collider for each of `walls`.
    fn without_boundaries<'a, T>(&self, colliders: &'a [T]) -> &'a [T] {
        &colliders[..colliders.len() - self.walls.len()]
    }

    /// An estimate of the memory that the space takes once its colliders are built.
    pub fn bytes(&self) -> u64 {
        const BYTES_PER_BOX: usize = 400;
        const BYTES_PER_TRIANGLE: usize = 120;
        let splats = self.splats.as_deref().map_or(0, LodTree::bytes);
        let triangles: usize = self.colliders.meshes.iter().map(|mesh| mesh.triangles.len()).sum();
        splats + (BYTES_PER_BOX * self.colliders.boxes.len() + BYTES_PER_TRIANGLE * triangles) as u64
    }
}

#[doc(hidden)]
impl Place {
    /// The space's doors and portals.
    pub fn connectors(&self) -> &[Connector] {
        &self.space_def.layer.connectors
    }

    /// A point's coordinates for output. W is included if the space has four dimensions, or if W is not 0.
    pub fn coordinates(&self, point: DVec4) -> Vec<f64> {
        let dimensions = if self.hyperspace.is_some() || point.w != 0.0 { 4 } else { 3 };
        point.to_array()[..dimensions].to_vec()
    }

    /// The definitions of the space's objects, cinematics and dialogue.
    pub fn object_defs(&self) -> &ObjectDefs {
        &self.space_def.object_defs
    }

    /// The yaw that the space's walls follow, taken from its first box collider.
    pub fn heading(&self) -> f64 {
        self.colliders.boxes.first().map_or(0.0, |solid| yaw_of((solid.rotation * Vec3::Z).as_dvec3()))
    }

    /// The index of the connector with this id.
    pub fn connector_named(&self, id: &str) -> Option<usize> {
        self.connectors().iter().position(|connector| connector.id == id)
    }

    /// A space file that opens a bare capture, found at `splat_url`, with its current transform and spawn.
    pub fn to_space_file(&self, splat_url: String) -> SpaceFile {
        let antialiased = self.space_def.layer.splat.as_ref().and_then(|splat| splat.antialiased);
        SpaceFile {
            version: Some(FILE_VERSION),
            name: Some(self.space_def.name.clone()),
            base_layer: BaseLayer {
                splat: Some(SplatReference { antialiased, ..SplatReference::new(splat_url) }),
                transform: self.transform,
                scale_source: self.scale_source,
                spawn_point: self.walkable.then_some(self.spawn),
                ..BaseLayer::default()
            },
            ..SpaceFile::default()
        }
    }
}

impl PartialEq for Place {
    /// A place is equal only to itself.
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// One straight stretch of a boundary.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
#[doc(hidden)]
pub struct Wall {
    /// The wall's ends, each as X and Z.
    pub ends: [DVec2; 2],
    /// The Y of the wall's top.
    pub top: f64,
}

/// A space's static colliders, relative to an origin near them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Colliders {
    /// The point of the space frame that the shapes are measured from.
    pub origin: DVec3,
    /// The boxes.
    pub boxes: Vec<SolidBox>,
    /// The triangle meshes.
    pub meshes: Vec<SolidMesh>,
}

impl Colliders {
    /// The corners of every triangle of every mesh.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let meshes = self.meshes.iter();
        meshes.flat_map(|mesh| mesh.triangles.iter().map(|corners| corners.map(|index| mesh.vertices[index as usize])))
    }

    /// Where a box's edges pass through a height. The height and the points are in the space frame.
    pub fn box_section(&self, solid: &SolidBox, height: f64) -> Vec<DVec3> {
        let corners = solid.corners();
        self.section(Bounds::EDGES.map(|edge| edge.map(|corner| corners[corner])), height)
    }

    /// The lines in which the meshes' triangles pass through a height. The height and the lines' ends are in the space
    /// frame.
    pub fn mesh_sections(&self, height: f64) -> impl Iterator<Item = [DVec3; 2]> {
        self.triangles().filter_map(move |[a, b, c]| self.section([[a, b], [b, c], [c, a]], height).try_into().ok())
    }

    fn section(&self, edges: impl IntoIterator<Item = [Vec3; 2]>, height: f64) -> Vec<DVec3> {
        let edges = edges.into_iter().map(|edge| edge.map(|end| self.origin + end.as_dvec3()));
        let crossing = edges.filter(|[from, to]| (from.y < height) != (to.y < height));
        crossing.map(|[from, to]| from.lerp(to, (height - from.y) / (to.y - from.y))).collect()
    }
}

/// An oriented box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct SolidBox {
    /// The box's centre.
    pub centre: Vec3,
    /// Half of each side.
    pub half_size: Vec3,
    /// The rotation from the box's axes to the space's.
    pub rotation: Quat,
    /// Whether the box is a fence, which only marks where the capture ends. Nobody may stand on a fence.
    pub is_fence: bool,
}

impl SolidBox {
    /// The corners, in the order of [`Bounds::corners`].
    pub fn corners(&self) -> [Vec3; 8] {
        let half_size = self.half_size.as_dvec3();
        Bounds { min: -half_size, max: half_size }.corners().map(|c| self.centre + self.rotation * c.as_vec3())
    }

    /// The fraction of a segment at which it enters the box, if it does.
    pub fn entry(&self, from: Vec3, to: Vec3) -> Option<f64> {
        // A cheap bounding test rejects most boxes before the rotation.
        let reach = Vec3::splat(self.half_size.element_sum());
        if (self.centre + reach).cmplt(from.min(to)).any() || (self.centre - reach).cmpgt(from.max(to)).any() {
            return None;
        }
        let [from, to] = [from, to].map(|point| (self.rotation.inverse() * (point - self.centre)).as_dvec3());
        let half_size = self.half_size.as_dvec3();
        Bounds { min: -half_size, max: half_size }.clip(from, to).map(|(entry, _)| entry)
    }
}

/// A surface of triangles, solid from both sides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct SolidMesh {
    /// The corners.
    pub vertices: Vec<Vec3>,
    /// Indices into `vertices`.
    pub triangles: Vec<[u32; 3]>,
}

impl SolidMesh {
    /// The fraction of a segment at which it crosses each triangle that it hits.
    pub fn entries(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = f64> + '_ {
        self.triangles.iter().filter_map(move |triangle| {
            let [a, b, c] = triangle.map(|index| self.vertices[index as usize] - from);
            let way = to - from;
            let sides = Vec3::new(a.cross(b).dot(way), b.cross(c).dot(way), c.cross(a).dot(way));
            let share = a.dot(b.cross(c)) / sides.element_sum();
            let is_inside = sides.min_element() >= 0.0 || sides.max_element() <= 0.0;
            (is_inside && (0.0..=1.0).contains(&share)).then_some(share.into())
        })
    }
}

/// A [`Place`] as it travels between actors. A log holds only the definition and the hashes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct PlaceHandle {
    /// The definition from which the place can be loaded again.
    #[serde(rename = "blueprint")]
    pub space_def: Arc<SpaceDef>,
    /// The hash that each of the place's files must have.
    #[serde(rename = "assets")]
    pub file_hashes: Arc<[(String, ContentHash)]>,
    /// The hash that the loaded place must have.
    pub hash: ContentHash,
    #[serde(skip)]
    place: Option<Arc<Place>>,
}

impl PlaceHandle {
    /// A handle to `place`.
    pub fn new(place: Arc<Place>) -> Self {
        let space_def = Arc::new(place.space_def.clone());
        let file_hashes = place.file_hashes.as_slice().into();
        Self { space_def, file_hashes, hash: place.hash, place: Some(place) }
    }

    /// Puts a place behind a handle that was read from a log.
    #[doc(hidden)]
    pub fn relink(&mut self, place: Arc<Place>) {
        self.place = Some(place);
    }

    /// The place.
    ///
    /// # Panics
    /// If the handle was read from a log, and has not been relinked.
    pub fn get(&self) -> &Arc<Place> {
        self.place.as_ref().expect("a handle from a log is relinked before it is delivered")
    }
}
