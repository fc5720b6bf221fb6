//! Draws and samples the sun's shadow maps on the CPU.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use enfilade_messages::model::Alpha;
use glam::{IVec2, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles};

use super::maps::MapPoint;
use super::tile::interpolate;
use super::triangle::Corner;
use super::{RasterFrame, transformed};
use crate::mesh::light_env::{SHADOW_REACH, SHADOW_SIDE};
use crate::mesh::plan::MeshCopy;

/// The side of a patch, in texels.
const PATCH: u32 = SHADOW_SIDE / u64::BITS;
/// How opaque a shadow on a captured floor is, and how far below its caster it has faded away, in metres. A capture's
/// own ceilings cast none, so otherwise it would fall through every storey.
const FLOOR_SHADE: f32 = 0.45;
const FLOOR_REACH: f32 = 5.0;

/// A depth map that several threads draw into at once. The nearest depth wins, so their order makes no difference.
pub(super) struct ShadowMap {
    /// The bits of each texel's depth, from 0 to 1.
    depths: Box<[AtomicU32]>,
    /// For each row of patches, a bit for each patch that has been drawn on or next to. Clearing and sampling skip the
    /// rest.
    patches: [AtomicU64; u64::BITS as usize],
}

impl Default for ShadowMap {
    fn default() -> Self {
        let depths = (0..SHADOW_SIDE * SHADOW_SIDE).map(|_| AtomicU32::new(1_f32.to_bits())).collect();
        Self { depths, patches: [const { AtomicU64::new(0) }; _] }
    }
}

impl ShadowMap {
    pub(super) fn clear(&mut self) {
        for (patches, rows) in self.patches.iter_mut().zip(self.depths.chunks_mut((PATCH * SHADOW_SIDE) as usize)) {
            if std::mem::take(patches.get_mut()) != 0 {
                for depth in rows {
                    *depth.get_mut() = 1_f32.to_bits();
                }
            }
        }
    }

    /// The rows of the patches under a box of texels, each with the bits of its columns.
    fn patches_under(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = (&AtomicU64, u64)> {
        let is_inside = min.max_element() < SHADOW_SIDE as f32 && max.min_element() >= 0.0;
        let [min, max] = [min, max].map(|texel| texel.as_uvec2().min(UVec2::splat(SHADOW_SIDE - 1)) / PATCH);
        let columns = (u64::MAX << min.x) & (u64::MAX >> (u64::BITS - 1 - max.x));
        (min.y..=max.y).filter(move |_| is_inside).map(move |row| (&self.patches[row as usize], columns))
    }

    fn is_marked(&self, min: Vec2, max: Vec2) -> bool {
        self.patches_under(min, max).any(|(row, columns)| row.load(Relaxed) & columns != 0)
    }

    /// Draws a triangle whose X and Y are in texels, wherever `is_solid` accepts the barycentric weights.
    fn draw(&self, corners @ [a, b, c]: [Vec3; 3], is_solid: impl Fn(Vec3) -> bool) {
        let min = a.min(b).min(c).xy();
        let max = a.max(b).max(c).xy();
        let area = (b - a).xy().perp_dot((c - a).xy());
        let [first, end] = [min, max].map(|edge| (edge + 0.5).as_uvec2().min(UVec2::splat(SHADOW_SIDE)));
        if !first.cmplt(end).all() || area == 0.0 {
            return;
        }
        for (row, columns) in
            self.patches_under(min - 2.0, max + 2.0).filter(|(row, columns)| !row.load(Relaxed) & columns != 0)
        {
            row.fetch_or(columns, Relaxed);
        }
        for (x, y) in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| (x, y))) {
            let [a, b, c] = corners.map(|corner| corner.xy() - UVec2::new(x, y).as_vec2() - 0.5);
            let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)) * area.recip();
            // Floats that are not negative sort as their bits do, so an integer minimum keeps the nearest.
            let depth = interpolate(corners.map(|corner| corner.z), weights).max(0.0).to_bits();
            let texel = &self.depths[(y * SHADOW_SIDE + x) as usize];
            if weights.min_element() >= 0.0 && depth < texel.load(Relaxed) && is_solid(weights) {
                texel.fetch_min(depth, Relaxed);
            }
        }
    }
}

impl RasterFrame<'_> {
    /// Converts a position in the camera's frame to X and Y in texels, and a depth from 0 to 1.
    fn shadow_map_position(&self, view: u32, position: Vec3) -> Vec3 {
        let side = SHADOW_SIDE as f32;
        transformed(&self.plan.light_envs[view as usize].shadow_from_camera, position) * Vec3::new(side, side, 1.0)
    }

    pub(super) fn cast_shadow(&self, copy: &MeshCopy, corners: &mut Vec<Corner>) {
        let batch = self.batch_of(copy);
        let centre = self.shadow_map_position(copy.view, copy.ball.xyz()).xy();
        let Some(map) = self.shadow_map(copy.view).filter(|_| batch.casts_shadows()) else { return };
        let radius = copy.ball.w / self.plan.light_envs[copy.view as usize].shadow_texel;
        if map.patches_under(centre - radius, centre + radius).next().is_none() {
            return;
        }
        self.transform_vertices(copy, corners);
        for corner in corners.iter_mut() {
            corner.position = self.shadow_map_position(copy.view, corner.position);
        }
        for triangle in batch.mesh.triangles() {
            map.draw(triangle.map(|index| corners[index as usize].position), |weights| {
                let (Alpha::Mask(cutoff), Some(texture)) = (batch.material.alpha, &batch.colour_map) else {
                    return true;
                };
                let uv = interpolate(triangle.map(|index| batch.mesh.vertices()[index as usize].uv), weights);
                let texel = MapPoint { uv, wrap: batch.material.wrap, ..MapPoint::default() }.read(texture);
                texel.w * batch.material.colour.w >= cutoff
            });
        }
    }

    pub(super) fn may_be_shaded(&self, view: u32, triangle: [Vec3; 3]) -> bool {
        let [a, b, c] = triangle.map(|corner| self.shadow_map_position(view, corner).xy());
        self.shadow_map(view).is_some_and(|map| map.is_marked(a.min(b).min(c), a.max(b).max(c)))
    }

    /// Returns the share of the sun that casters within `reach` hide from a point. A 3 × 3 filter softens the edge.
    pub(super) fn shadow(&self, view: u32, position: Vec3, reach: f32) -> f32 {
        let at = self.shadow_map_position(view, position);
        let light_env = &self.plan.light_envs[view as usize];
        let Some(map) = self.shadow_map(view).filter(|map| map.is_marked(at.xy(), at.xy())) else { return 0.0 };
        let middle = at.xy().as_ivec2();
        let offset = at.xy() - at.xy().as_ivec2().as_vec2() - 0.5;
        let weights =
            [0.5 * (0.5 - offset) * (0.5 - offset), 0.75 - offset * offset, 0.5 * (0.5 + offset) * (0.5 + offset)];
        let tap = |index: usize| {
            let texel = (middle + IVec2::new(index as i32 % 3, index as i32 / 3) - 1)
                .clamp(IVec2::ZERO, IVec2::splat(SHADOW_SIDE as i32 - 1));
            let caster =
                f32::from_bits(map.depths[texel.y as usize * SHADOW_SIDE as usize + texel.x as usize].load(Relaxed));
            let gap = (at.z - caster) * light_env.shadow_depth;
            let strength = if caster < 1.0 && gap > light_env.shadow_texel {
                (2.0 - 2.0 * gap / reach).clamp(0.0, 1.0)
            } else {
                0.0
            };
            weights[index % 3].x * weights[index / 3].y * strength
        };
        (0..9).map(tap).sum::<f32>() * (4.0 - 4.0 * position.length() / SHADOW_REACH).clamp(0.0, 1.0)
    }

    /// Returns the opacity of the shadow at a point of a captured floor, and the inverse depth from which it darkens
    /// splats. That depth is well short of the floor, since the splats that cover a pixel of a slope have their centres
    /// all along it.
    pub(super) fn shade_floor(&self, view: u32, position: Vec3) -> (f32, f32) {
        let opacity = FLOOR_SHADE * self.shadow(view, position, FLOOR_REACH);
        let nearness = (0.9 * position.z - 0.25).max(self.camera.near).recip();
        (opacity, nearness)
    }
}
