//! Bilinear scaling of the CPU's picture, which is several times faster than a software driver's texture sampling.

use fearless_simd::dispatch;
use glam::UVec2;
use rayon::prelude::*;

use super::CpuPass;

#[derive(Default)]
pub(super) struct Stretcher {
    /// One tap for each column of the result.
    taps: Vec<Tap>,
    /// The picture with only its width changed.
    widened: Vec<u32>,
    pixels: Vec<u32>,
}

/// Two neighbouring pixels, and the second's share out of 256.
#[derive(Clone, Copy)]
struct Tap([u32; 2], u32);

impl Tap {
    fn new(index: usize, from: u32, to: u32) -> Self {
        let place = ((index as f32 + 0.5) * from as f32 / to as f32 - 0.5).max(0.0);
        Self([place as u32, place as u32 + 1].map(|pixel| pixel.min(from - 1)), (place.fract() * 256.0).round() as u32)
    }
}

impl Stretcher {
    /// Scales the pixels that a pass has drawn from the size `from` to the size `to`.
    pub(super) fn stretch<'a>(&'a mut self, pass: &'a CpuPass, from: UVec2, to: UVec2) -> &'a [u32] {
        if from == to {
            return &pass.pixels;
        }
        let Self { taps, widened, pixels } = self;
        let width = to.x as usize;
        let level = pass.level;
        taps.clear();
        taps.extend((0..width).map(|column| Tap::new(column, from.x, to.x)));
        widened.resize(width * from.y as usize, 0);
        pixels.resize(width * to.y as usize, 0);
        pass.threads.install(|| {
            widened.par_chunks_mut(width).zip(pass.pixels.par_chunks(from.x as usize)).for_each(|(out, row)| {
                let at = |column: u32| row[(column as usize).min(row.len() - 1)];
                dispatch!(level, _ => for (out, &Tap([left, right], share)) in out.iter_mut().zip(&*taps) {
                    *out = mix(at(left), at(right), share);
                });
            });
            pixels.par_chunks_mut(width).enumerate().for_each(|(row, out)| {
                let Tap(rows, share) = Tap::new(row, from.y, to.y);
                let [above, below] = rows.map(|row| &widened[row as usize * width..][..width]);
                dispatch!(level, _ => for (out, (&above, &below)) in out.iter_mut().zip(above.iter().zip(below)) {
                    *out = mix(above, below, share);
                });
            });
        });
        pixels
    }
}

/// Blends two pixels, two channels at a time. Each channel has a spare byte above it for the product.
#[inline(always)]
fn mix(first: u32, second: u32, share: u32) -> u32 {
    const ALTERNATE: u32 = 0x00ff_00ff;
    let blend = |shift: u32| {
        let first = first >> shift & ALTERNATE;
        let second = second >> shift & ALTERNATE;
        (first.wrapping_mul(256 - share).wrapping_add(second.wrapping_mul(share)).wrapping_add(0x0080_0080) >> 8)
            & ALTERNATE
    };
    blend(0) | blend(8) << 8
}
