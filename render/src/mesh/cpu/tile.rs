//! Draws the mesh layers of one tile. Solid triangles are shaded last, and only where they are seen.

use std::ops::Range;

use enfilade_messages::model::Alpha;
use glam::{UVec2, Vec2, Vec3, Vec4};

use super::layers::{FragmentLists, ShadedFragment, rank};
use super::light::Fragment;
use super::triangle::{Planes, SAMPLES, Triangle};
use super::{RasterFrame, TILE};
use crate::mesh::MAX_EXTRAPOLATION;
use crate::mesh::plan::MeshRole;
use crate::projection::depth_key;

pub(super) const PIXELS: usize = (TILE * TILE) as usize;
/// A fragment less opaque than this writes neither colour nor depth.
const MIN_ALPHA: f32 = 1.0 / 255.0;

/// The mesh layers and the sky over a tile. The buffers are reused from one tile to the next.
#[derive(Default)]
pub(crate) struct TileCovers {
    /// The cover of each pixel, in row order.
    pub covers: Vec<Cover>,
    /// The transparent layers of all the pixels.
    pub layers: Vec<MeshLayer>,
    fragments: FragmentLists,
}

/// The mesh layers and the sky at one pixel. Colours are premultiplied.
#[derive(Clone, Default)]
pub(crate) struct Cover {
    pub solid: MeshLayer,
    /// The indices of the transparent layers, nearest first. Each layer's colour includes those before it.
    pub transparent: Range<usize>,
    /// All the mesh layers, composited over the sky.
    pub under: Vec4,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct MeshLayer {
    pub colour: Vec4,
    /// The layer is in front of every splat whose depth key is at least this.
    pub key: u32,
}

impl MeshLayer {
    pub(crate) fn over(&self, colour: Vec4) -> Vec4 {
        self.colour + colour * (1.0 - self.colour.w)
    }
}

/// What a tile has on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Covering {
    /// The tile is empty, and its covers have not been written.
    Nothing,
    Sky,
    /// The tile has the solid mesh layer, and any number of transparent ones.
    MeshLayers,
}

/// The state of a pixel's four samples.
#[derive(Clone, Copy, Default)]
struct Pixel<'a> {
    solids: [Option<&'a Triangle>; 4],
    /// The inverse depth of each of `solids`.
    nearness: [f32; 4],
    /// How opaque the shadow on the floor is.
    shadows: [f32; 4],
    /// The nearness of the nearest floor.
    floor: f32,
}

/// The buffers that a tile's triangles are drawn into.
struct Samples<'a, 'b> {
    pixels: [Pixel<'a>; PIXELS],
    transparent: &'b mut FragmentLists,
}

impl<'a> RasterFrame<'a> {
    /// Draws the tile whose top left pixel is `corner`.
    pub(crate) fn draw(&self, corner: UVec2, TileCovers { covers, layers, fragments }: &mut TileCovers) -> Covering {
        layers.clear();
        let tile = (corner.y / TILE * self.tiles().x + corner.x / TILE) as usize;
        let listed =
            self.bins.iter().flat_map(|bin| bin.lists[tile].iter().map(|&index| &bin.triangles[index as usize]));
        let mut triangles = listed
            .map(|it| (it, Planes::new(it, self.camera, corner)))
            .filter(|(_, planes)| !planes.misses_tile())
            .peekable();
        let has_triangles = triangles.peek().is_some();
        let has_sky = self.plan.light_envs.iter().any(|light_env| light_env.has_sky != 0);
        if !has_triangles && !has_sky {
            return Covering::Nothing;
        }
        let ray =
            |index| ((corner.as_vec2() + pixel_at(index) + 0.5 - self.camera.centre) / self.camera.focal).extend(1.0);
        let has_portals = self.plan.light_envs.len() > 1;
        // Each pixel belongs to the view that its ray ends in, and starts with that view's sky.
        let views: [u8; PIXELS] =
            std::array::from_fn(|index| if has_portals { self.portal_views.view_along(ray(index)) as u8 } else { 0 });
        covers.clear();
        covers.extend((0..PIXELS).map(|index| {
            let light_env = &self.plan.light_envs[usize::from(views[index])];
            let under = if light_env.has_sky == 0 { Vec4::ZERO } else { light_env.sky_along(ray(index)) };
            Cover { under, ..Cover::default() }
        }));
        if !has_triangles {
            return Covering::Sky;
        }

        fragments.clear();
        let mut samples = Samples { pixels: [Pixel::default(); PIXELS], transparent: fragments };
        for (triangle, planes) in triangles {
            self.rasterise(triangle, &planes, corner, &views, &mut samples);
        }
        // The solid layer goes over the sky, and then the transparent layers go over that.
        let mut last = None;
        for (index, (cover, pixel)) in covers.iter_mut().zip(&samples.pixels).enumerate() {
            let nearest = pixel.nearness.into_iter().fold(pixel.floor, f32::max);
            if nearest > 0.0 {
                let colour = self.resolve(pixel, corner, pixel_at(index), &mut last);
                cover.solid = MeshLayer { colour, key: depth_key(nearest.recip(), self.camera.near) };
                cover.under = cover.solid.over(cover.under);
            }
        }
        if !fragments.is_empty() {
            for (index, cover) in covers.iter_mut().enumerate() {
                let first = layers.len();
                fragments.composite(index, layers);
                cover.transparent = first..layers.len();
                if let Some(furthest) = layers[first..].last() {
                    cover.under = furthest.over(cover.under);
                }
            }
        }
        Covering::MeshLayers
    }

    /// Depth-tests a triangle's samples. A solid triangle is only recorded, for `resolve` to shade; the others are
    /// shaded now.
    fn rasterise(
        &self,
        triangle: &'a Triangle,
        planes: &Planes,
        corner: UVec2,
        views: &[u8; PIXELS],
        Samples { pixels, transparent }: &mut Samples<'a, '_>,
    ) {
        let copy = &self.plan.copies[triangle.copy as usize];
        let batch = self.batch_of(copy);
        let nearest = self.camera.near.recip();
        let has_portals = self.plan.light_envs.len() > 1;
        let is_plain = batch.role == MeshRole::Solid && !matches!(batch.material.alpha, Alpha::Mask(_));
        let [min, max] =
            triangle.pixels.map(|pixel| pixel.as_uvec2().saturating_sub(corner).min(UVec2::splat(TILE - 1)));
        // Of two triangles at one depth, the earlier in the frame is seen, whichever is drawn first.
        let wins_tie =
            |rival: Option<&Triangle>| rival.is_some_and(|it| copy.order < self.plan.copies[it.copy as usize].order);
        for index in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| (y * TILE + x) as usize)) {
            let pixel = &mut pixels[index];
            let nearness = planes.nearness(pixel_at(index));
            if nearness == [0.0; 4] {
                continue;
            }
            let is_seen: [bool; 4] = std::array::from_fn(|sample| {
                let own = nearness[sample];
                let rival = pixel.nearness[sample];
                own <= nearest
                    && (own > rival
                        || (own == rival
                            && (batch.role == MeshRole::Transparent && own > 0.0 || wins_tie(pixel.solids[sample]))))
            });
            let Some(at) = shading_point(is_seen, pixel_at(index)) else { continue };
            let position = || interpolate(triangle.corners.map(|corner| corner.position), planes.weights(at));
            if has_portals && self.portal_views.reach(copy.view, position()) >> views[index] & 1 == 0 {
                continue;
            }
            let samples = (0..4).filter(|&sample| is_seen[sample]);
            let fragment = Fragment { triangle, planes, at };
            match batch.role {
                MeshRole::Floor => {
                    let (shade, nearness) = self.shade_floor(copy.view, position());
                    if shade >= MIN_ALPHA {
                        for sample in samples {
                            pixel.shadows[sample] = pixel.shadows[sample].max(shade);
                        }
                        pixel.floor = pixel.floor.max(nearness);
                    }
                }
                MeshRole::Transparent => {
                    let sampled = samples.map(|sample| nearness[sample]).fold(0.0, f32::max);
                    let middle = planes.nearness_at(pixel_at(index) + 0.5);
                    let own = middle.max(sampled * (1.0 - MAX_EXTRAPOLATION)).min(sampled * (1.0 + MAX_EXTRAPOLATION));
                    let key = depth_key(own.recip(), self.camera.near);
                    if !transparent.hides(index, key)
                        && let Some(colour) = self.shade(&fragment).filter(|colour| colour.w >= MIN_ALPHA)
                    {
                        let rank = rank(triangle.copy, triangle.vertices[0]);
                        transparent.add(index, ShadedFragment { colour, samples: is_seen, key, rank });
                    }
                }
                _ if is_plain || self.base_colour(&fragment).is_some() => {
                    for sample in samples {
                        pixel.solids[sample] = Some(triangle);
                        pixel.nearness[sample] = nearness[sample];
                    }
                }
                _ => {}
            }
        }
    }

    /// Averages a pixel's samples into the solid layer's colour, shading each triangle once. `last` caches the planes
    /// of the triangle shaded last, which is likely to cover the next pixel too.
    fn resolve(
        &self,
        pixel: &Pixel<'a>,
        corner: UVec2,
        pixel_corner: Vec2,
        last: &mut Option<(&'a Triangle, Planes)>,
    ) -> Vec4 {
        let mut sum = Vec4::ZERO;
        let mut is_done = [false; 4];
        for sample in 0..4 {
            match pixel.solids[sample] {
                _ if is_done[sample] => {}
                None => sum.w += pixel.shadows[sample],
                Some(triangle) => {
                    let is_own = pixel.solids.map(|other| other.is_some_and(|other| std::ptr::eq(other, triangle)));
                    last.take_if(|(known, _)| !std::ptr::eq(*known, triangle));
                    let (_, planes) =
                        last.get_or_insert_with(|| (triangle, Planes::new(triangle, self.camera, corner)));
                    let at = shading_point(is_own, pixel_corner).unwrap_or(pixel_corner);
                    let colour = self.light(&Fragment { triangle, planes, at });
                    sum += colour.extend(1.0) * is_own.into_iter().map(f32::from).sum::<f32>();
                    is_done = std::array::from_fn(|sample| is_done[sample] | is_own[sample]);
                }
            }
        }
        sum / 4.0
    }
}

fn pixel_at(index: usize) -> Vec2 {
    UVec2::new(index as u32 % TILE, index as u32 / TILE).as_vec2()
}

/// Chooses where to shade a pixel: its middle if every sample is covered, and otherwise the first covered sample.
fn shading_point(is_covered: [bool; 4], pixel: Vec2) -> Option<Vec2> {
    let first = is_covered.iter().position(|&is_covered| is_covered)?;
    Some(pixel + if is_covered == [true; 4] { Vec2::splat(0.5) } else { SAMPLES[first] })
}

pub(super) fn interpolate<T: std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>(
    [a, b, c]: [T; 3],
    weights: Vec3,
) -> T {
    a * weights.x + b * weights.y + c * weights.z
}
