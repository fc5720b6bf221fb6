//! Evaluates the higher spherical harmonics of sixteen splats at a time.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::lanes::{Floats, Vec3x16, Words, transpose};

/// Sums the harmonics in `sh`, which has `words` words for each splat, along the unit vectors `gaze`. The result is in
/// quantisation steps.
#[inline(always)]
pub(super) fn shade<S: Simd>(sh: &[u32], words: usize, gaze: Vec3x16<S>) -> Vec3x16<S> {
    match words {
        3 => sum(transpose::<S, 3>(gaze.x.simd, sh.as_chunks().0), gaze),
        6 => sum(transpose::<S, 6>(gaze.x.simd, sh.as_chunks().0), gaze),
        _ => sum(transpose::<S, 12>(gaze.x.simd, sh.as_chunks().0), gaze),
    }
}

#[inline(always)]
fn sum<S: Simd, const WORDS: usize>(words: [Words<S>; WORDS], gaze: Vec3x16<S>) -> Vec3x16<S> {
    let mut sum = Vec3x16::splat(gaze.x.simd, Vec3::ZERO);
    // Three words hold four coefficients. Padding is zero, so a band may end part of the way through.
    for (&[a, b, c], terms) in words.as_chunks().0.iter().zip(basis(gaze)) {
        sum = sum
            + Vec3x16::new(byte(a, 0), byte(a, 1), byte(a, 2)) * terms[0]
            + Vec3x16::new(byte(a, 3), byte(b, 0), byte(b, 1)) * terms[1]
            + Vec3x16::new(byte(b, 2), byte(b, 3), byte(c, 0)) * terms[2]
            + Vec3x16::new(byte(c, 1), byte(c, 2), byte(c, 3)) * terms[3];
    }
    sum
}

#[inline(always)]
fn byte<S: Simd>(words: Words<S>, index: u32) -> Floats<S> {
    (words.cast_signed() << (24 - 8 * index) >> 24).to_float()
}

/// The SIMD form of [`sh_basis`](enfilade_messages::splat::sh_basis).
#[inline(always)]
fn basis<S: Simd>(Vec3x16 { x, y, z }: Vec3x16<S>) -> [[Floats<S>; 4]; 4] {
    let xx = x * x;
    let yy = y * y;
    let zz = z * z;
    let ring = xx - yy;
    let rest = 4.0 * zz - xx - yy;
    [
        [-0.488_602_5 * y, 0.488_602_5 * z, -0.488_602_5 * x, 1.092_548_4 * x * y],
        [-1.092_548_4 * y * z, 0.315_391_57 * (rest - 2.0 * zz), -1.092_548_4 * x * z, 0.546_274_2 * ring],
        [
            -0.590_043_6 * y * (3.0 * xx - yy),
            2.890_611_4 * x * y * z,
            -0.457_045_8 * y * rest,
            0.373_176_33 * z * (2.0 * zz - 3.0 * (xx + yy)),
        ],
        [
            -0.457_045_8 * x * rest,
            1.445_305_7 * z * ring,
            -0.590_043_6 * x * (xx - 3.0 * yy),
            Floats::splat(x.simd, 0.0),
        ],
    ]
}
