//! Functions that give the same bits on every platform.
//!
//! The standard library's `exp`, `sin` and the like call the platform's C library, and C libraries round differently.
//! Anything that is hashed or simulated must use these functions instead, which `clippy.toml` enforces. glam and rapier
//! use the same `libm` crate.

macro_rules! portable {
    ($($name:ident($($other:ident)?) = $single:ident, $double:ident;)*) => {
        /// The functions of `f32` and `f64` whose results would otherwise depend on the platform.
        #[expect(missing_docs, reason = "each is the standard library's function of that name")]
        pub trait PortableMaths: Copy + std::ops::Mul<Output = Self> + From<u8> {
            $(fn $name(self $(, $other: Self)?) -> Self;)*

            fn portable_sin_cos(self) -> (Self, Self) {
                (self.portable_sin(), self.portable_cos())
            }

            /// Raises to a power by repeated multiplication, which suits only small powers.
            fn portable_powi(self, power: u8) -> Self {
                (0..power).fold(Self::from(1), |product, _| product * self)
            }
        }

        impl PortableMaths for f32 {
            $(#[inline]
            fn $name(self $(, $other: Self)?) -> Self {
                libm::$single(self $(, $other)?)
            })*
        }

        impl PortableMaths for f64 {
            $(#[inline]
            fn $name(self $(, $other: Self)?) -> Self {
                libm::$double(self $(, $other)?)
            })*
        }
    };
}

portable! {
    portable_acos() = acosf, acos;
    portable_asin() = asinf, asin;
    portable_atan2(x) = atan2f, atan2;
    portable_cbrt() = cbrtf, cbrt;
    portable_cos() = cosf, cos;
    portable_exp() = expf, exp;
    portable_exp2() = exp2f, exp2;
    portable_hypot(other) = hypotf, hypot;
    portable_ln() = logf, log;
    portable_ln_1p() = log1pf, log1p;
    portable_log10() = log10f, log10;
    portable_log2() = log2f, log2;
    portable_powf(power) = powf, pow;
    portable_sin() = sinf, sin;
    portable_tan() = tanf, tan;
    portable_tanh() = tanhf, tanh;
}

/// Sorts by a float, in the order of `total_cmp`, and keeps equal items in their order. Negate the key to put the
/// greatest first.
///
/// Only the keys are sorted, so all callers share one copy of the sort. `sort_by` is compiled again at each call.
pub fn sort_by_float<T, Key: Into<f64>>(items: &mut [T], key: impl Fn(&T) -> Key) {
    items.sort_by_cached_key(|item| {
        let key: f64 = key(item).into();
        // The bits of a negative number grow as the number falls, so all but its sign are flipped.
        let bits = key.to_bits().cast_signed();
        if bits < 0 { bits ^ i64::MAX } else { bits }
    });
}

#[cfg(test)]
mod tests {
    use super::sort_by_float;

    #[test]
    fn floats_are_sorted_as_a_stable_sort_by_total_cmp_would() {
        let keys = [1.0, f32::NAN, -0.0, f32::NEG_INFINITY, 0.0, -2.5, 1.0, -f32::NAN, 1e-40, -1.0, -2.5, 0.0];
        for sign in [|key| key, |key: f32| -key] {
            let mut expected = Vec::from_iter(0..keys.len());
            let mut sorted = expected.clone();
            expected.sort_by(|&a, &b| sign(keys[a]).total_cmp(&sign(keys[b])));
            sort_by_float(&mut sorted, |&index| sign(keys[index]));
            assert_eq!(sorted, expected);
        }
    }
}
