//! A loaded space: everything about it that never changes.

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

/// A loaded space.
#[derive(Debug)]
pub struct Place {
    /// What it was loaded from.
    #[doc(hidden)]
    pub space_def: SpaceDef,
    /// The capture.
    #[doc(hidden)]
    pub splats: Option<Arc<LodTree>>,
    /// Takes the capture's file frame to the space frame.
    pub transform: Transform,
    /// What is solid. In a 4D space, it is a likeness of that at the spawn's W, for finding routes and drawing plans.
    #[doc(hidden)]
    pub solids: Solids,
    /// What is solid if it has four dimensions.
    #[doc(hidden)]
    pub hyperspace: Option<Hyperspace>,
    /// Where visitors arrive.
    pub spawn: Pose,
    /// Whether there is anywhere to stand. If not, visitors fly, and `notes` says why.
    pub walkable: bool,
    /// Where the bulk of it lies in the space frame, without floaters and sky.
    pub bulk: Bounds,
    /// For each connector, how far in front of its mid-plane the capture has its opening filled in; 0 if it is open.
    #[doc(hidden)]
    pub door_plug_depths: Vec<f64>,
    /// The sides of its boundaries, less their doorways. They are among the solids too.
    #[doc(hidden)]
    pub walls: Vec<Wall>,
    /// Warnings: what was estimated or left out.
    pub notes: Vec<Problem>,
    /// What detection could not decide, if it is a bare capture.
    #[doc(hidden)]
    pub doubts: Vec<Doubt>,
    /// Where the scale in `transform` came from, if that is known.
    #[doc(hidden)]
    pub scale_source: Option<ScaleSource>,
    /// The URL of its capture and of each collider model, with a hash of what was read from it.
    #[doc(hidden)]
    pub file_hashes: Vec<(String, ContentHash)>,
    /// Covers the splats, transform, solids and spawn.
    pub hash: ContentHash,
}

impl Place {
    /// The hashes that a renderer reports once it can draw all of it: its LOD tree's, and its inventory's.
    pub fn sights(&self) -> impl Iterator<Item = ContentHash> {
        self.splats.iter().map(|lod_tree| lod_tree.hash).chain(self.space_def.object_defs.hash)
    }

    /// How far along a line of sight, from 0 to 1, a collider first stands in its way. Fences and boundaries are not
    /// there to be seen.
    pub fn obstruction(&self, from: impl Into<Point>, to: impl Into<Point>) -> Option<f64> {
        let from = from.into();
        let to = to.into();
        if let Some(Hyperspace { solids, .. }) = &self.hyperspace {
            let ray = Ray::towards(from.0, to.0)?;
            let entries = solids[..solids.len() - self.walls.len()].iter().filter_map(|solid| solid.entry(&ray));
            return entries
                .map(|(entry, _)| entry / from.0.distance(to.0))
                .filter(|&share| share <= 1.0)
                .min_by(f64::total_cmp);
        }
        let [from, to] = [from, to].map(|point| (point.xyz() - self.solids.origin).as_vec3());
        let boxes = self.solids.boxes[..self.solids.boxes.len() - self.walls.len()].iter();
        let in_boxes = boxes.filter(|solid| !solid.is_fence).filter_map(|solid| solid.entry(from, to));
        in_boxes.chain(self.solids.meshes.iter().flat_map(|mesh| mesh.entries(from, to))).min_by(f64::total_cmp)
    }

    /// About how much memory it takes, with its colliders built.
    pub fn bytes(&self) -> u64 {
        const BYTES_PER_BOX: usize = 400;
        const BYTES_PER_TRIANGLE: usize = 120;
        let splats = self.splats.as_deref().map_or(0, LodTree::bytes);
        let triangles: usize = self.solids.meshes.iter().map(|mesh| mesh.triangles.len()).sum();
        splats + (BYTES_PER_BOX * self.solids.boxes.len() + BYTES_PER_TRIANGLE * triangles) as u64
    }
}

#[doc(hidden)]
impl Place {
    /// Its doors and portals.
    pub fn connectors(&self) -> &[Connector] {
        &self.space_def.layer.connectors
    }

    /// A point of it as results give one: with a W if it has four dimensions, or if that is not 0.
    pub fn coordinates(&self, point: DVec4) -> Vec<f64> {
        point.to_array()[..if self.hyperspace.is_some() || point.w != 0.0 { 4 } else { 3 }].to_vec()
    }

    /// Its objects and its story.
    pub fn object_defs(&self) -> &ObjectDefs {
        &self.space_def.object_defs
    }

    /// The yaw that its walls follow, as far as its colliders tell.
    pub fn heading(&self) -> f64 {
        self.solids.boxes.first().map_or(0.0, |solid| yaw_of((solid.rotation * Vec3::Z).as_dvec3()))
    }

    /// The index of the connector with this id.
    pub fn connector_named(&self, id: &str) -> Option<usize> {
        self.connectors().iter().position(|connector| connector.id == id)
    }

    /// The space file that opens a bare capture, found at `splat_url`, the way that it stands now.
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
#[doc(hidden)]
pub struct Wall {
    /// Its ends, each as X and Z.
    pub ends: [DVec2; 2],
    /// The height of its top.
    pub top: f64,
}

/// A space's static colliders, relative to an origin near them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Solids {
    /// The point of the space frame that the shapes are measured from.
    pub origin: DVec3,
    /// The boxes.
    pub boxes: Vec<SolidBox>,
    /// The triangle meshes.
    pub meshes: Vec<SolidMesh>,
}

/// An oriented box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct SolidBox {
    /// The middle.
    pub centre: Vec3,
    /// Half of each side.
    pub half_size: Vec3,
    /// From the box's axes to the space's.
    pub rotation: Quat,
    /// Whether it only marks where the capture ends. Nobody may stand on it.
    pub is_fence: bool,
}

impl SolidBox {
    /// The corners, in the order of [`Bounds::corners`].
    pub fn corners(&self) -> [Vec3; 8] {
        let half_size = self.half_size.as_dvec3();
        Bounds { min: -half_size, max: half_size }.corners().map(|c| self.centre + self.rotation * c.as_vec3())
    }

    /// How far along a segment it is entered, from 0 to 1, if it is.
    pub fn entry(&self, from: Vec3, to: Vec3) -> Option<f64> {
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
    /// How far along a segment it passes through each triangle that it does.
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

/// A [`Place`] as it travels between actors. A log holds only its space def and hashes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct PlaceHandle {
    /// How to load the place again.
    #[serde(rename = "blueprint")]
    pub space_def: Arc<SpaceDef>,
    /// What each of its files must hold.
    #[serde(rename = "assets")]
    pub file_hashes: Arc<[(String, ContentHash)]>,
    /// What loading it must give.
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
