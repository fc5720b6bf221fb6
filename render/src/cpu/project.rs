//! Unpacks, projects, culls and colours sixteen splats at a time. `reference.rs` has the same model in scalar code.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use enfilade_messages::splat::{Chunk, PackedSplat, SplatCloud};
use fearless_simd::prelude::*;
use glam::{Vec3, Vec4Swizzles};

use super::bins::{Bins, TILE};
use super::footprint::{COLOUR_UNIT, Footprint, OPAQUE, RIM, SLOPE};
use super::lanes::{Floats, LANES, Mask, Vec3x16, Words, exp, field, ln, transpose, whole};
use super::{harmonics, views};
use crate::Reveal;
use crate::portal_views::PortalViews;
use crate::projection::{KEY_SHIFT, LAST_KEY, Projection};

/// The largest variance on screen, in square pixels. A larger splat is a mistake in the file.
const LARGEST_VARIANCE: f32 = 1e11;

/// Sixteen [`PackedSplat`]s, word by word.
struct Packed<S: Simd> {
    xy: Words<S>,
    z_opacity_range: Words<S>,
    scale: Words<S>,
    rotation: Words<S>,
    colour: Words<S>,
}

/// Sixteen covariances on screen, with their opacities.
struct Shapes<S: Simd> {
    xx: Floats<S>,
    xy: Floats<S>,
    yy: Floats<S>,
    determinant: Floats<S>,
    opacity: Floats<S>,
}

pub(super) struct Projector<'a> {
    pub view: &'a Projection,
    pub portal_views: &'a PortalViews,
    pub cloud: &'a SplatCloud,
}

impl Projector<'_> {
    #[inline(always)]
    pub(super) fn project<S: Simd>(&self, simd: S, chunk: &Chunk, bins: &mut Bins<'_>) {
        for (first, splats) in chunk.range().step_by(LANES).zip(self.cloud.splats[chunk.range()].chunks(LANES)) {
            self.project_some(simd, chunk, first, splats, bins);
        }
    }

    #[inline(always)]
    fn project_some<S: Simd>(&self, simd: S, chunk: &Chunk, first: usize, splats: &[PackedSplat], bins: &mut Bins<'_>) {
        let view = self.view;
        let packed = Packed::load(simd, splats);
        let steps =
            Vec3x16::new(field(packed.xy, 0, 16), field(packed.xy, 16, 16), field(packed.z_opacity_range, 0, 16));
        let position = steps * Vec3x16::splat(simd, chunk.size / 65535.0) + Vec3x16::splat(simd, chunk.min);
        let seen = position.transformed(&view.camera_from_cloud);
        let reach = views::reach(self.portal_views, view.view, seen);
        let clipped = seen.transformed(&view.clip_from_camera);
        // Cull by the centre first: the near plane, the slope, the doorways and the clip box.
        let mut shows = Mask::from_bitmask(simd, (1 << splats.len()) - 1)
            & seen.z.simd_gt(view.near)
            & seen.x.abs().simd_le(seen.z * view.slope_kept.x)
            & seen.y.abs().simd_le(seen.z * view.slope_kept.y)
            & reach.simd_ne(0)
            & clipped.x.abs().max(clipped.y.abs()).max(clipped.z.abs()).simd_le(1.0);
        if shows.all_false() {
            return;
        }

        // Cull again by the splat's box on screen, which ends where alpha falls to 1/255.
        let growth = self.growth(seen);
        let Shapes { xx, xy, yy, determinant, opacity } = self.shapes(&packed, seen, growth);
        let x = (seen.x / seen.z).mul_add(view.focal.x, view.centre.x);
        let y = (seen.y / seen.z).mul_add(view.focal.y, view.centre.y);
        let peak = ln(opacity).mul_add(SLOPE, OPAQUE);
        let sigmas_squared = (peak - RIM) * (2.0 / SLOPE);
        let half_width = (sigmas_squared * xx).sqrt();
        let half_height = (sigmas_squared * yy).sqrt();
        let left = (x - half_width).max(view.scissor.least.x);
        let right = (x + half_width).min(view.scissor.most.x - 0.01);
        let top = (y - half_height).max(view.scissor.least.y);
        let bottom = (y + half_height).min(view.scissor.most.y - 0.01);
        shows &= peak.simd_gt(RIM) & (xx + yy).simd_lt(LARGEST_VARIANCE) & left.simd_lt(right) & top.simd_lt(bottom);
        if shows.all_false() {
            return;
        }

        let glow = Vec3x16::splat(simd, Reveal::GLOW * 4.0) * (growth * (1.0 - growth));
        let colour = self.colour(&packed, position, first, splats.len());
        let red = channel(colour.x, glow.x);
        let green = channel(colour.y, glow.y);
        let blue = channel(colour.z, glow.z);
        let red_green = red | green << 16;
        let blue_reach = blue | reach << 16;
        let across = (yy * (0.5 * SLOPE) / determinant).sqrt();
        let down = (0.5 * SLOPE / yy).sqrt();
        let shear = -across * xy / yy;
        let keys = ((seen.z.to_bits() - view.near.to_bits()) >> KEY_SHIFT).min(LAST_KEY);
        let left = tile_at(left);
        let right = tile_at(right);
        let top = tile_at(top);
        let bottom = tile_at(bottom);
        let mut lanes = shows.to_bitmask();
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % LANES;
            lanes &= lanes - 1;
            let footprint = Footprint {
                centre: [x[lane], y[lane]],
                across: across[lane],
                shear: shear[lane],
                down: down[lane],
                peak: peak[lane],
                red_green: red_green[lane],
                blue_reach: blue_reach[lane],
            };
            bins.add(footprint, keys[lane], [left[lane], right[lane]], [top[lane], bottom[lane]]);
        }
    }

    /// The SIMD form of [`Reveal::growth`].
    #[inline(always)]
    fn growth<S: Simd>(&self, seen: Vec3x16<S>) -> Floats<S> {
        let simd = seen.x.simd;
        let radius = self.view.reveal.w;
        if radius < 0.0 {
            return Floats::splat(simd, 1.0);
        }
        let offset = seen - Vec3x16::splat(simd, self.view.reveal.xyz());
        ((radius - offset.dot(offset).sqrt()) / (0.3 + 0.25 * radius)).max(0.0).min(1.0)
    }

    #[inline(always)]
    fn shapes<S: Simd>(&self, packed: &Packed<S>, seen: Vec3x16<S>, growth: Floats<S>) -> Shapes<S> {
        let simd = seen.x.simd;
        let view = self.view;
        let nearness = 1.0 / seen.z;
        let limit = view.slope_limit;
        let [right, below, ahead] = view.camera_from_cloud;
        // The rows of the Jacobian, carried back through the splat's own axes.
        let ahead = Vec3x16::splat(simd, ahead.xyz());
        let across = Vec3x16::splat(simd, right.xyz()) - ahead * (seen.x * nearness).max(-limit.x).min(limit.x);
        let down = Vec3x16::splat(simd, below.xyz()) - ahead * (seen.y * nearness).max(-limit.y).min(limit.y);
        let rotation = packed.rotation();
        let scale = packed.scale() * (growth * growth * nearness);
        let across = unrotate(rotation, across) * scale * Floats::splat(simd, view.focal.x);
        let down = unrotate(rotation, down) * scale * Floats::splat(simd, view.focal.y);

        // The determinants come from the cross product, since a·c − b² cancels to noise for a needle.
        let xx = across.dot(across);
        let yy = down.dot(down);
        let area = across.cross(down);
        let determinant = (xx + yy + view.dilation).mul_add(view.dilation, area.dot(area));
        let root = field(packed.z_opacity_range, 16, 12) * (1.0 / 2047.0);
        let mut opacity = root * root;
        if view.antialiased != 0 {
            opacity *= (area.dot(area) / determinant).sqrt().mul_add(growth, 1.0 - growth);
        }
        Shapes { xx: xx + view.dilation, xy: across.dot(down), yy: yy + view.dilation, determinant, opacity }
    }

    #[inline(always)]
    fn colour<S: Simd>(&self, packed: &Packed<S>, position: Vec3x16<S>, first: usize, count: usize) -> Vec3x16<S> {
        let simd = position.x.simd;
        let words = self.view.sh_words as usize;
        let codes =
            Vec3x16::new(field(packed.colour, 0, 11), field(packed.colour, 11, 11), field(packed.colour, 22, 10));
        let step = Vec3x16::splat(simd, 5.0 / Vec3::new(2045.0, 2045.0, 1020.0));
        let base = codes * step - Vec3x16::splat(simd, Vec3::ONE);
        if words == 0 {
            return base;
        }
        let gaze = position - Vec3x16::splat(simd, self.view.eye);
        let step = exp((field(packed.z_opacity_range, 28, 4) - 9.0) * (0.5 * LN_2)) * (1.0 / 127.0);
        let sh = &self.cloud.sh[first * words..][..count * words];
        base + harmonics::shade(sh, words, gaze * (1.0 / gaze.dot(gaze).sqrt())) * step
    }
}

impl<S: Simd> Packed<S> {
    #[inline(always)]
    fn load(simd: S, splats: &[PackedSplat]) -> Self {
        let [xy, z_opacity_range, scale, rotation, colour] = transpose(simd, bytemuck::cast_slice(splats));
        Self { xy, z_opacity_range, scale, rotation, colour }
    }

    #[inline(always)]
    fn scale(&self) -> Vec3x16<S> {
        let Vec3x16 { x, y, z } = tens(self.scale, 22.0 / 1023.0, -14.0);
        let shift = field(self.scale, 30, 2) * 4.0;
        Vec3x16::new(exp(x + shift), exp(y + shift), exp(z + shift))
    }

    /// The rotation's vector part and scalar part.
    #[inline(always)]
    fn rotation(&self) -> (Vec3x16<S>, Floats<S>) {
        let rest @ Vec3x16 { x: a, y: b, z: c } = tens(self.rotation, FRAC_1_SQRT_2 / 511.0, -FRAC_1_SQRT_2);
        let largest = (1.0 - rest.dot(rest)).max(0.0).sqrt();
        let index = self.rotation >> 30;
        let x = index.simd_eq(0).select(largest, a);
        let y = index.simd_eq(1).select(largest, index.simd_eq(0).select(a, b));
        let z = index.simd_eq(2).select(largest, index.simd_eq(3).select(c, b));
        (Vec3x16::new(x, y, z), index.simd_eq(3).select(largest, c))
    }
}

/// Three fields of ten bits.
#[inline(always)]
fn tens<S: Simd>(words: Words<S>, step: f32, least: f32) -> Vec3x16<S> {
    let x = field(words, 0, 10);
    let y = field(words, 10, 10);
    let z = field(words, 20, 10);
    Vec3x16::new(x.mul_add(step, least), y.mul_add(step, least), z.mul_add(step, least))
}

#[inline(always)]
fn unrotate<S: Simd>((axis, w): (Vec3x16<S>, Floats<S>), vector: Vec3x16<S>) -> Vec3x16<S> {
    let half = axis.cross(axis.cross(vector) - vector * w);
    vector + half + half
}

#[inline(always)]
fn channel<S: Simd>(colour: Floats<S>, glow: Floats<S>) -> Words<S> {
    whole((colour.max(0.0) + glow).mul_add(COLOUR_UNIT, 0.5).min(65535.0))
}

#[inline(always)]
fn tile_at<S: Simd>(pixel: Floats<S>) -> Words<S> {
    whole(pixel) >> TILE.ilog2()
}
