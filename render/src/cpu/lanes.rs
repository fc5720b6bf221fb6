//! SIMD arithmetic on sixteen numbers at a time.
//!
//! Whatever takes a [`Simd`] token is `#[inline(always)]`: only code that is inlined into `dispatch!` is compiled for
//! the instructions that it has chosen.

use std::f32::consts::{LN_2, LOG2_E};
use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u32x16};
use glam::{Vec3, Vec4, Vec4Swizzles};

pub(super) const LANES: usize = 16;

pub(super) type Floats<S> = f32x16<S>;
pub(super) type Words<S> = u32x16<S>;
pub(super) type Mask<S> = mask32x16<S>;

/// Sixteen vectors.
#[derive(Clone, Copy)]
pub(super) struct Vec3x16<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
    pub z: Floats<S>,
}

impl<S: Simd> Vec3x16<S> {
    #[inline(always)]
    pub(super) fn new(x: Floats<S>, y: Floats<S>, z: Floats<S>) -> Self {
        Self { x, y, z }
    }

    #[inline(always)]
    pub(super) fn splat(simd: S, Vec3 { x, y, z }: Vec3) -> Self {
        Self::new(Floats::splat(simd, x), Floats::splat(simd, y), Floats::splat(simd, z))
    }

    #[inline(always)]
    pub(super) fn dot(self, other: Self) -> Floats<S> {
        self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
    }

    #[inline(always)]
    pub(super) fn cross(self, other: Self) -> Self {
        Self::new(
            self.y.mul_sub(other.z, self.z * other.y),
            self.z.mul_sub(other.x, self.x * other.z),
            self.x.mul_sub(other.y, self.y * other.x),
        )
    }

    /// Transforms each vector as a direction, by the matrix that has these rows.
    #[inline(always)]
    pub(super) fn turned(self, [x, y, z]: &[Vec4; 3]) -> Self {
        let simd = self.x.simd;
        let x = Self::splat(simd, x.xyz());
        let y = Self::splat(simd, y.xyz());
        let z = Self::splat(simd, z.xyz());
        Self::new(self.dot(x), self.dot(y), self.dot(z))
    }

    /// Transforms each vector as a point, by the matrix that has these rows.
    #[inline(always)]
    pub(super) fn transformed(self, rows: &[Vec4; 3]) -> Self {
        self.turned(rows) + Self::splat(self.x.simd, Vec3::new(rows[0].w, rows[1].w, rows[2].w))
    }
}

macro_rules! by_component {
    ($($operator:ident $method:ident),*) => {$(
        impl<S: Simd> $operator for Vec3x16<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.x.$method(other.x), self.y.$method(other.y), self.z.$method(other.z))
            }
        }
    )*};
}

by_component!(Add add, Sub sub, Mul mul);

impl<S: Simd> Mul<Floats<S>> for Vec3x16<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Floats<S>) -> Self {
        self * Self::new(factor, factor, factor)
    }
}

/// A field of `width` bits, from bit `first` up.
#[inline(always)]
pub(super) fn field<S: Simd>(words: Words<S>, first: u32, width: u32) -> Floats<S> {
    (words >> first & ((1 << width) - 1)).cast_signed().to_float()
}

/// The whole parts of numbers from 0 to 2³¹.
#[inline(always)]
pub(super) fn whole<S: Simd>(floats: Floats<S>) -> Words<S> {
    floats.to_int::<i32x16<S>>().cast_unsigned()
}

/// Limits numbers that are not negative. Such floats are ordered as their bits are, and WebAssembly's minimum
/// of integers takes one instruction where that of floats takes eight.
#[inline(always)]
pub(super) fn at_most<S: Simd>(not_negative: Floats<S>, limit: f32) -> Floats<S> {
    not_negative.bitcast::<i32x16<S>>().min(limit.to_bits().cast_signed()).bitcast()
}

/// Replaces negative numbers with 0, by comparing bits as [`at_most`] does.
#[inline(always)]
pub(super) fn not_negative<S: Simd>(floats: Floats<S>) -> Floats<S> {
    floats.bitcast::<i32x16<S>>().max(0).bitcast()
}

/// An approximate exponential, accurate to one part in 20,000 for powers between ±80.
#[inline(always)]
pub(super) fn exp<S: Simd>(power: Floats<S>) -> Floats<S> {
    let octaves = (power * LOG2_E).round_ties_even();
    let rest = octaves.mul_add(-LN_2, power);
    let series = rest.mul_add(1.0 / 24.0, 1.0 / 6.0).mul_add(rest, 0.5).mul_add(rest, 1.0).mul_add(rest, 1.0);
    series * Floats::from_bits(whole(octaves + 127.0) << 23)
}

/// An approximate natural logarithm, accurate to 0.0002 for positive numbers.
#[inline(always)]
pub(super) fn ln<S: Simd>(value: Floats<S>) -> Floats<S> {
    let fraction = Floats::from_bits(value.to_bits() & 0x007f_ffff | 0x3f80_0000);
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    let series = (ratio * ratio).mul_add(0.4, 2.0 / 3.0).mul_add(ratio * ratio, 2.0) * ratio;
    (field(value.to_bits(), 23, 8) - 127.0).mul_add(LN_2, series)
}

/// Transposes up to sixteen records into one vector for each word. The lanes past the last record are zero.
#[inline(always)]
pub(super) fn transpose<S: Simd, const N: usize>(simd: S, records: &[[u32; N]]) -> [Words<S>; N] {
    let mut columns = [Words::splat(simd, 0); N];
    // With a length that is known, the compiler turns this into a few shuffles.
    let mut padded = [[0; N]; LANES];
    let records: &[_; LANES] = records.try_into().unwrap_or_else(|_| {
        padded[..records.len()].copy_from_slice(records);
        &padded
    });
    for (word, column) in columns.iter_mut().enumerate() {
        for (lane, record) in records.iter().enumerate() {
            column[lane] = record[word];
        }
    }
    columns
}
