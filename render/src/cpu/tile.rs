//! Composites one tile, front to back.
//!
//! A tile is 8 × 8 blocks of 4 × 4 pixels, so a block is one vector and a set of blocks is one `u64`. Footprints come
//! sixteen at a time. For all of them at once, the exact span of each ellipse in each row of blocks gives the set of
//! blocks that it touches. Each footprint is then blended into those of its blocks that are not yet opaque.

use fearless_simd::prelude::*;
use glam::{UVec2, Vec3, Vec4};

use super::bins::TILE;
use super::footprint::{COLOUR_UNIT, RIM, alpha};
use super::lanes::{Floats, LANES, Vec3x16, Words, at_most, field, not_negative, transpose, whole};
use super::strip::TileList;
use super::views;
use crate::Camera;
use crate::mesh::cpu::{Cover, Covering, RasterFrame, TileCovers};
use crate::portal_views::PortalViews;

const BLOCK: u32 = 4;
const SIDE: usize = (TILE / BLOCK) as usize;
const BLOCKS: usize = SIDE * SIDE;
/// A block is finished when none of its pixels lets more light through than this, which is half a step of a byte.
const LEAST_TRANSMITTANCE: f32 = 0.002;

/// The inputs that are the same for every tile of a frame.
pub(super) struct Backdrop<'a> {
    pub camera: &'a Camera,
    pub portal_views: &'a PortalViews,
    pub meshes: Option<RasterFrame<'a>>,
    /// The premultiplied colour under the splats.
    pub under: Vec4,
    /// Whether blue is the first byte of a pixel, rather than red.
    pub is_bgra: bool,
}

#[derive(Clone, Copy)]
struct Block<S: Simd> {
    transmittance: Floats<S>,
    light: Vec3x16<S>,
}

/// The [mesh layers](crate::mesh) over a block.
#[derive(Clone, Copy)]
struct MeshLayers<S: Simd> {
    solid: MeshLayer<S>,
    /// All the transparent layers that the splats have passed so far, with the key of the next one.
    passed: MeshLayer<S>,
    /// All the layers, composited over the sky.
    under: MeshLayer<S>,
}

impl<S: Simd> MeshLayers<S> {
    /// Passes the transparent layers in front of a splat's depth key. `block` is this block's index in the tile.
    #[cold]
    #[inline(never)]
    fn advance(&mut self, key: u32, block: usize, TileCovers { covers, layers, .. }: &mut TileCovers) {
        let corner = 4 * (block / SIDE * TILE as usize + block % SIDE);
        for lane in 0..LANES {
            if self.passed.key[lane] <= key {
                let remaining = &mut covers[corner + lane / 4 * TILE as usize + lane % 4].transparent;
                remaining.start += layers[remaining.clone()].partition_point(|layer| layer.key <= key);
                let next_key = layers[remaining.clone()].first().map_or(u32::MAX, |next| next.key);
                self.passed.set(lane, layers[remaining.start - 1].colour, next_key);
            }
        }
    }
}

/// One mesh layer over a block, or several that have been composited.
#[derive(Clone, Copy)]
struct MeshLayer<S: Simd> {
    /// The premultiplied colour, in the units of a footprint's colour.
    light: Vec3x16<S>,
    transmittance: Floats<S>,
    key: Words<S>,
}

impl<S: Simd> MeshLayer<S> {
    #[inline(always)]
    fn set(&mut self, lane: usize, colour: Vec4, key: u32) {
        [self.light.x[lane], self.light.y[lane], self.light.z[lane]] = (colour.truncate() * COLOUR_UNIT).into();
        self.transmittance[lane] = 1.0 - colour.w;
        self.key[lane] = key;
    }

    /// Composites this layer over a splat's colour, in every pixel.
    #[inline(always)]
    fn over_all(&self, colour: Vec3x16<S>) -> Vec3x16<S> {
        self.light + colour * self.transmittance
    }

    /// Composites this layer over a splat's colour, in the pixels where the splat's depth key is behind it.
    #[inline(always)]
    fn over(&self, colour: Vec3x16<S>, key: u32) -> Vec3x16<S> {
        let is_behind = self.key.simd_le(key);
        let covered = self.over_all(colour);
        Vec3x16::new(
            is_behind.select(covered.x, colour.x),
            is_behind.select(covered.y, colour.y),
            is_behind.select(covered.z, colour.z),
        )
    }
}

pub(super) struct Tile<'a, S: Simd> {
    simd: S,
    backdrop: &'a Backdrop<'a>,
    corner: UVec2,
    blocks: [Block<S>; BLOCKS],
    /// The bit of the view that each pixel looks into.
    view_masks: [Words<S>; BLOCKS],
    covering: Covering,
    /// Each pixel's range of transparent layers is narrowed to those that the splats have yet to pass.
    tile_covers: &'a mut TileCovers,
    mesh_layers: [MeshLayers<S>; BLOCKS],
    has_transparent: bool,
    /// The centres of the pixels of each column of blocks, and of each row, from the corner.
    xs: [Floats<S>; SIDE],
    ys: [Floats<S>; SIDE],
    /// The blocks that are in the picture, and not finished.
    open: u64,
    /// The bits of all the views that the tile's pixels look into.
    views: u32,
}

impl<'a, S: Simd> Tile<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, backdrop: &'a Backdrop<'a>, tile_covers: &'a mut TileCovers) -> Self {
        let zero = Floats::splat(simd, 0.0);
        let none = Words::splat(simd, 0);
        let mut xs = [zero; SIDE];
        let mut ys = [zero; SIDE];
        for (index, lane) in (0..SIDE).flat_map(|index| (0..LANES).map(move |lane| (index, lane))) {
            xs[index][lane] = (4 * index + lane % 4) as f32 + 0.5;
            ys[index][lane] = (4 * index + lane / 4) as f32 + 0.5;
        }
        let blocks = [Block { transmittance: zero, light: Vec3x16::splat(simd, Vec3::ZERO) }; BLOCKS];
        let blank = MeshLayer { light: Vec3x16::splat(simd, Vec3::ZERO), transmittance: zero, key: none };
        let mesh_layers = [MeshLayers { solid: blank, passed: blank, under: blank }; BLOCKS];
        let view_masks = [none | 1; BLOCKS];
        let covering = Covering::Nothing;
        Self {
            simd,
            backdrop,
            corner: UVec2::ZERO,
            blocks,
            view_masks,
            covering,
            tile_covers,
            mesh_layers,
            has_transparent: false,
            xs,
            ys,
            open: 0,
            views: 1,
        }
    }

    /// Draws the tile at `corner`.
    #[inline(always)]
    pub(super) fn draw(&mut self, corner: UVec2, list: TileList<'_>) {
        self.begin(corner);
        for slots in list.slots.chunks(LANES) {
            // The cheapest variant is chosen: most tiles look into one view, and have no meshes.
            match (self.open, self.covering, self.views.is_power_of_two()) {
                (0, ..) => break,
                (_, Covering::MeshLayers, _) => self.cover::<true, true>(TileList { slots, ..list }),
                (.., false) => self.cover::<true, false>(TileList { slots, ..list }),
                (.., true) => self.cover::<false, false>(TileList { slots, ..list }),
            }
        }
    }

    /// Resets the tile, and finds the view and the mesh layers of each of its pixels.
    #[inline(always)]
    fn begin(&mut self, corner: UVec2) {
        let Backdrop { camera, portal_views, meshes, .. } = self.backdrop;
        let simd = self.simd;
        let inside = ((camera.size - corner).min(UVec2::splat(TILE)) + BLOCK - 1) / BLOCK;
        self.corner = corner;
        self.open = ((1 << inside.x) - 1) * (0x0101_0101_0101_0101 >> (8 * (8 - inside.y)));
        self.blocks.fill(Block { transmittance: Floats::splat(simd, 1.0), light: Vec3x16::splat(simd, Vec3::ZERO) });
        if portal_views.portals().next().is_some() {
            let offset = corner.as_vec2() - camera.centre;
            let mut views = Words::splat(simd, 0);
            for (index, view_mask) in self.view_masks.iter_mut().enumerate() {
                let x = (self.xs[index % SIDE] + offset.x) * camera.focal.x.recip();
                let y = (self.ys[index / SIDE] + offset.y) * camera.focal.y.recip();
                *view_mask = views::bits_along(portal_views, Vec3x16::new(x, y, Floats::splat(simd, 1.0)));
                views |= *view_mask;
            }
            self.views = views.iter().fold(0, |all, view| all | view);
        }
        self.covering = meshes.map_or(Covering::Nothing, |meshes| meshes.draw(corner, self.tile_covers));
        if self.covering == Covering::Nothing {
            return;
        }
        let TileCovers { covers, layers, .. } = &*self.tile_covers;
        self.has_transparent = !layers.is_empty();
        for (index, Cover { solid, transparent, under }) in covers.iter().enumerate() {
            let x = index % TILE as usize;
            let y = index / TILE as usize;
            let block = &mut self.mesh_layers[y / 4 * SIDE + x / 4];
            let lane = y % 4 * 4 + x % 4;
            block.under.set(lane, *under, 0);
            if self.covering != Covering::Sky {
                block.solid.set(lane, solid.colour, solid.key);
            }
            if self.has_transparent {
                let first_key = layers[transparent.clone()].first().map_or(u32::MAX, |first| first.key);
                block.passed.set(lane, Vec4::ZERO, first_key);
            }
        }
    }

    /// Blends up to sixteen footprints into the tile, and closes the blocks that have become opaque.
    #[inline(always)]
    fn cover<const HAS_DOORWAYS: bool, const HAS_MESH_LAYERS: bool>(
        &mut self,
        TileList { slots, footprints, entries }: TileList<'_>,
    ) {
        let mut records = [[0; 8]; LANES];
        for (record, &slot) in records.iter_mut().zip(slots) {
            *record = bytemuck::cast(footprints[slot as usize]);
        }
        let [x, y, across, shear, down, peak, red_green, blue_reach] = transpose(self.simd, &records);
        let ellipses = Ellipses {
            x: Floats::from_bits(x) - self.corner.x as f32,
            y: Floats::from_bits(y) - self.corner.y as f32,
            across: Floats::from_bits(across),
            shear: Floats::from_bits(shear),
            down: Floats::from_bits(down),
            peak: Floats::from_bits(peak),
        };
        let Ellipses { x, y, across, shear, down, peak } = ellipses;
        let reach = blue_reach >> 16;
        let [upper, lower] = ellipses.blocks();
        let u_at_corner = -across.mul_add(x, shear * y);
        let v_at_corner = -down * y;
        let colours = Vec3x16::new(field(red_green, 0, 16), field(red_green, 16, 16), field(blue_reach, 0, 16));

        let mut touched = 0;
        for (lane, &slot) in slots.iter().enumerate().take(LANES) {
            let open = if reach[lane] & self.views == 0 { 0 } else { self.open };
            let mut blocks = (u64::from(upper[lane]) | u64::from(lower[lane]) << 32) & open;
            touched |= blocks;
            let colour = Vec3::new(colours.x[lane], colours.y[lane], colours.z[lane]);
            while blocks != 0 {
                let index = blocks.trailing_zeros() as usize % BLOCKS;
                blocks &= blocks - 1;
                let x = self.xs[index % SIDE];
                let y = self.ys[index / SIDE];
                let u = x.mul_add(across[lane], y.mul_add(shear[lane], u_at_corner[lane]));
                let v = y.mul_add(down[lane], v_at_corner[lane]);
                let t = (-u).mul_add(u, (-v).mul_add(v, peak[lane]));
                let mut is_inside = t.simd_gt(RIM);
                if HAS_DOORWAYS {
                    is_inside &= (self.view_masks[index] & reach[lane]).simd_ne(0);
                }
                let mut colour = Vec3x16::splat(self.simd, colour);
                if HAS_MESH_LAYERS {
                    let mesh_layers = &mut self.mesh_layers[index];
                    let key = entries[slot as usize].key();
                    colour = mesh_layers.solid.over(colour, key);
                    if self.has_transparent {
                        // Splats come nearest first, so each layer is passed once.
                        if mesh_layers.passed.key.simd_le(key).any_true() {
                            mesh_layers.advance(key, index, self.tile_covers);
                        }
                        colour = mesh_layers.passed.over_all(colour);
                    }
                }
                let Block { transmittance, light } = &mut self.blocks[index];
                let stopped = is_inside.select(alpha(t) * *transmittance, Floats::splat(self.simd, 0.0));
                *transmittance -= stopped;
                light.x = stopped.mul_add(colour.x, light.x);
                light.y = stopped.mul_add(colour.y, light.y);
                light.z = stopped.mul_add(colour.z, light.z);
            }
        }
        while touched != 0 {
            let index = touched.trailing_zeros() as usize % BLOCKS;
            touched &= touched - 1;
            self.open ^= u64::from(self.blocks[index].transmittance.simd_lt(LEAST_TRANSMITTANCE).all_true()) << index;
        }
    }

    /// Writes what has been drawn into rows that are `stride` apart.
    #[inline(always)]
    pub(super) fn write(&self, pixels: &mut [u32], stride: usize) {
        let Backdrop { under, is_bgra, .. } = *self.backdrop;
        let (red_shift, blue_shift) = if is_bgra { (16, 0) } else { (0, 16) };
        for (index, &Block { mut transmittance, mut light }) in self.blocks.iter().enumerate() {
            if self.covering != Covering::Nothing {
                let all = &self.mesh_layers[index].under;
                light = light + all.light * transmittance;
                transmittance *= all.transmittance;
            }
            let colour = light * Floats::splat(self.simd, COLOUR_UNIT.recip())
                + Vec3x16::splat(self.simd, under.truncate()) * transmittance;
            let cover = transmittance.mul_add(under.w - 1.0, 1.0);
            let words =
                byte(colour.x) << red_shift | byte(colour.y) << 8 | byte(colour.z) << blue_shift | byte(cover) << 24;
            let first = 4 * (index / SIDE * stride + index % SIDE);
            for (row, words) in words.as_chunks::<4>().0.iter().enumerate() {
                pixels[first + row * stride..][..4].copy_from_slice(words);
            }
        }
    }
}

#[inline(always)]
fn byte<S: Simd>(share: Floats<S>) -> Words<S> {
    whole(at_most(not_negative(share.mul_add(255.0, 0.5)), 255.0))
}

/// Sixteen footprints, with their centres measured from a tile's corner.
#[derive(Clone, Copy)]
struct Ellipses<S: Simd> {
    x: Floats<S>,
    y: Floats<S>,
    across: Floats<S>,
    shear: Floats<S>,
    down: Floats<S>,
    peak: Floats<S>,
}

impl<S: Simd> Ellipses<S> {
    /// The blocks that each ellipse touches, as one bit set for the tile's upper half and one for its lower.
    #[inline(always)]
    fn blocks(self) -> [Words<S>; 2] {
        let Self { x, y, across, shear, down, peak } = self;
        let room = peak - RIM;
        let none = Words::splat(x.simd, 0);
        // An ellipse goes furthest to the left this far below its centre, and furthest to the right as far above it.
        let leftmost = shear / down * (room / shear.mul_add(shear, down * down)).sqrt();
        let width = 0.25 / across;
        let middle = x * 0.25;
        let mut halves = [none; 2];
        for row in 0..SIDE {
            let top = (4 * row) as f32 + 0.5 - y;
            let bottom = (4 * row) as f32 + 3.5 - y;
            let left_dy = leftmost.max(top).min(bottom);
            let right_dy = (-leftmost).max(top).min(bottom);
            let left_room = room - squared(down * left_dy);
            let right_room = room - squared(down * right_dy);
            let left = middle - shear.mul_add(left_dy, not_negative(left_room).sqrt()) * width;
            let right = middle - shear.mul_sub(right_dy, not_negative(right_room).sqrt()) * width;
            // The centres of a block's pixels span all but an eighth of it on either side.
            let span = columns_before(right + 0.875) & !columns_before(left + 0.125);
            halves[row / 4] |= left_room.simd_gt(0.0).select(span, none) << (8 * (row % 4)) as u32;
        }
        halves
    }
}

#[inline(always)]
fn squared<S: Simd>(value: Floats<S>) -> Floats<S> {
    value * value
}

#[inline(always)]
fn columns_before<S: Simd>(column: Floats<S>) -> Words<S> {
    (Words::splat(column.simd, 1) << whole(at_most(not_negative(column), SIDE as f32))) - 1
}
