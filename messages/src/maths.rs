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
