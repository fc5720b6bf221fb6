//! A footprint: a splat projected to the screen, in the form that costs least for each pixel.
//!
//! A pixel at (dx, dy) from the centre has `u = across·dx + shear·dy`, `v = down·dy` and `t = peak − u² − v²`. That is
//! a linear function of the logarithm of its alpha, scaled and shifted so that `(t² + FLOOR)⁸` is the alpha itself, to
//! within one step of a byte. It takes four operations where an exponential would take ten.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

use super::lanes::{Floats, at_most};

/// `OPAQUE` is `t` where alpha is 1, and `SLOPE` is the change in `t` for each unit of alpha's logarithm. They are a
/// least-squares fit.
pub(super) const OPAQUE: f32 = 0.784_051_8;
pub(super) const SLOPE: f32 = 0.078_287_45;
const FLOOR: f32 = 0.384_739_64;
/// `t` where alpha is 1/255, past which a splat is left out.
pub(super) const RIM: f32 = OPAQUE - SLOPE * 5.541_263_5;
const GREATEST_ALPHA: f32 = 0.99;

/// The code of a colour channel that is 1.
pub(super) const COLOUR_UNIT: f32 = 4096.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Footprint {
    pub centre: [f32; 2],
    pub across: f32,
    pub shear: f32,
    pub down: f32,
    pub peak: f32,
    /// Red in the lower 16 bits, and green in the upper.
    pub red_green: u32,
    /// Blue in the lower 16 bits. The upper 16 have a bit for each view that the splat may touch.
    pub blue_reach: u32,
}

#[inline(always)]
pub(super) fn alpha<S: Simd>(t: Floats<S>) -> Floats<S> {
    let root = t.mul_add(t, FLOOR);
    let square = root * root;
    let fourth = square * square;
    at_most(fourth * fourth, GREATEST_ALPHA)
}

/// A footprint's entry in the list of a strip. From the top bit down, it holds the depth key, a bit for each of the
/// strip's tiles that the footprint's box touches, and the footprint's slot.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct StripEntry(u64);

impl StripEntry {
    pub(super) fn new(key: u32, tiles: u32, slot: u32) -> Self {
        Self(u64::from(key << 8 | tiles) << 32 | u64::from(slot))
    }

    pub(super) fn key(self) -> u32 {
        (self.0 >> 40) as u32
    }

    pub(super) fn tiles(self) -> u32 {
        (self.0 >> 32) as u32 & 0xff
    }

    pub(super) fn slot(self) -> u32 {
        self.0 as u32
    }
}
