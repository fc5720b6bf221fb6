//! A tiled software rasteriser that draws the mesh layers on the CPU.
//!
//! [`Raster::prepare`] draws the shadow maps, and lists the triangles under the tiles that they may touch. Each
//! [tile](tile) is then drawn by the thread that is about to lay splats on it, so no mesh layer is ever stored whole.

mod layers;
mod light;
mod maps;
mod shadow;
mod tile;
mod triangle;

use enfilade_messages::model::Vertex;
use glam::{Affine3A, Mat3A, Mat4, UVec2, Vec3, Vec4};
use rayon::prelude::*;
use shadow::ShadowMap;
pub(crate) use tile::{Cover, Covering, MeshLayer, TileCovers};
use triangle::{Corner, Triangle};

use super::Plan;
use super::plan::{Batch, MeshCopy, MeshRole};
use crate::Camera;
use crate::portal_views::PortalViews;

/// The side of a tile, in pixels.
pub(crate) const TILE: u32 = 32;
/// Each thread gets several bins to balance the load, since some copies are hidden and others fill the picture.
const BINS_PER_THREAD: usize = 4;

/// The rasteriser's shadow maps and triangle bins, which are reused from one frame to the next.
#[derive(Default)]
pub(crate) struct Raster {
    shadows: Vec<ShadowMap>,
    bins: Vec<Bin>,
    /// How many of `bins` the current frame uses.
    used_bins: usize,
}

/// The triangles of some consecutive copies.
#[derive(Default)]
struct Bin {
    /// Scratch space for the transformed vertices of the copy that is being binned.
    corners: Vec<Corner>,
    triangles: Vec<Triangle>,
    /// For each tile, in row order, the indices of the `triangles` that may touch it.
    lists: Vec<Vec<u32>>,
}

/// A raster that is ready to draw the tiles of one frame.
#[derive(Clone, Copy)]
pub(crate) struct RasterFrame<'a> {
    plan: &'a Plan,
    camera: &'a Camera,
    portal_views: &'a PortalViews,
    shadows: &'a [ShadowMap],
    bins: &'a [Bin],
}

impl Raster {
    /// Draws the shadow maps and bins the triangles, on rayon's current pool. Returns `None` if the plan is blank.
    pub(crate) fn prepare<'a>(
        &'a mut self,
        plan: &'a Plan,
        camera: &'a Camera,
        portal_views: &'a PortalViews,
    ) -> Option<RasterFrame<'a>> {
        if plan.is_blank() {
            return None;
        }
        let Self { shadows, bins, used_bins } = self;
        bins.resize_with(BINS_PER_THREAD * rayon::current_num_threads(), Bin::default);
        let share = plan.copies.len().div_ceil(bins.len()).max(1);
        *used_bins = plan.copies.len().div_ceil(share);
        let maps = plan.light_envs.iter().map(|light_env| light_env.shadow_map as usize).max().unwrap_or(0);
        shadows.resize_with(shadows.len().max(maps), ShadowMap::default);
        for map in &mut shadows[..maps] {
            map.clear();
        }

        // All shadows are drawn before any binning, which skips the floor triangles that no shadow reaches.
        let scene = RasterFrame { plan, camera, portal_views, shadows, bins: &[] };
        plan.copies.par_chunks(share).zip(&mut *bins).with_max_len(1).for_each(|(copies, bin)| {
            for copy in copies {
                scene.cast_shadow(copy, &mut bin.corners);
            }
        });
        plan.copies.par_chunks(share).zip(&mut *bins).with_max_len(1).for_each(|(copies, bin)| {
            let tiles = scene.tiles().element_product() as usize;
            bin.lists.resize_with(bin.lists.len().max(tiles), Vec::new);
            for list in &mut bin.lists {
                list.clear();
            }
            bin.triangles.clear();
            for copy in copies {
                scene.bin_triangles(copy, bin);
            }
        });
        Some(RasterFrame { bins: &bins[..*used_bins], ..scene })
    }
}

impl RasterFrame<'_> {
    fn tiles(&self) -> UVec2 {
        (self.camera.size + TILE - 1) / TILE
    }

    fn batch_of(&self, copy: &MeshCopy) -> &Batch {
        &self.plan.batches[copy.batch as usize]
    }

    fn shadow_map(&self, view: u32) -> Option<&ShadowMap> {
        self.shadows.get((self.plan.light_envs[view as usize].shadow_map as usize).checked_sub(1)?)
    }

    /// Fills `corners` with a copy's vertices, skinned and in the camera's frame.
    fn transform_vertices(&self, copy: &MeshCopy, corners: &mut Vec<Corner>) {
        let camera_from_mesh = affine(&copy.camera_from_mesh);
        let vertices = self.batch_of(copy).mesh.vertices();
        let normals = cofactors(camera_from_mesh.matrix3);
        let corner = |Vertex { position, normal, .. }: Vertex| Corner {
            position: camera_from_mesh.transform_point3(position),
            normal: normals * normal,
        };
        corners.clear();
        match (copy.palette as usize).checked_sub(1) {
            None => corners.extend(vertices.iter().copied().map(corner)),
            Some(first) => corners.extend(vertices.iter().map(|vertex| {
                let skin = vertex.blend(&self.plan.joints[first..]);
                corner(Vertex {
                    position: skin.transform_point3(vertex.position),
                    normal: skin.transform_vector3(vertex.normal),
                    ..*vertex
                })
            })),
        }
    }

    fn bin_triangles(&self, copy: &MeshCopy, Bin { corners, triangles, lists }: &mut Bin) {
        let batch = self.batch_of(copy);
        let across = self.tiles().x;
        if batch.role == MeshRole::ShadowOnly || copy.ball.z + copy.ball.w < self.camera.near {
            return;
        }
        self.transform_vertices(copy, corners);
        let index = self.plan.copies.element_offset(copy).expect("it is one of the plan's") as u32;
        for &vertices in batch.mesh.triangles() {
            let positions = vertices.map(|vertex| corners[vertex as usize].position);
            let Some(pixels @ [min, max]) = triangle::pixels_of(positions, batch.sides, self.camera) else {
                continue;
            };
            if batch.role == MeshRole::Floor && !self.may_be_shaded(copy.view, positions) {
                continue;
            }
            let min = min.as_uvec2() / TILE;
            let max = max.as_uvec2() / TILE;
            for row in min.y..=max.y {
                for column in min.x..=max.x {
                    lists[(row * across + column) as usize].push(triangles.len() as u32);
                }
            }
            triangles.push(Triangle {
                corners: vertices.map(|vertex| corners[vertex as usize]),
                vertices,
                copy: index,
                pixels,
            });
        }
    }
}

fn affine(rows: &[Vec4; 3]) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols(rows[0], rows[1], rows[2], Vec4::W).transpose())
}

fn transformed(rows: &[Vec4; 3], point: Vec3) -> Vec3 {
    rows.map(|row| row.dot(point.extend(1.0))).into()
}

/// Returns the cofactor matrix, which transforms normals correctly up to their length and sign.
fn cofactors(Mat3A { x_axis, y_axis, z_axis }: Mat3A) -> Mat3A {
    Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis))
}
