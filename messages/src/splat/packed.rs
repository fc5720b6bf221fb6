//! The 20-byte splat. The renderer's `project.wgsl` and `cpu/project.rs` unpack the same layout.

use std::f32::consts::FRAC_1_SQRT_2;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};

use super::{Splat, sh_count, smallest_three};
use crate::maths::PortableMaths;

/// A splat in 20 bytes. Bit fields are listed from the low end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct PackedSplat {
    /// The quantised offset from the least corner of the splat's chunk.
    pub(super) position: [u16; 3],
    /// 12 bits of the opacity's square root, where 2047 is opaque; 4 bits for the range of the harmonics.
    opacity_and_range: u16,
    /// 3 × 10 bits of the logarithm; 2 bits for how many times [`SCALE_SHIFT`] is added to all three.
    scale: u32,
    /// The smallest three of x, y, z, w in 10 bits each; 2 bits for the index of the largest.
    rotation: u32,
    /// Red, green and blue, in 11, 11 and 10 bits.
    colour: u32,
}

/// A uniform quantiser of the values from `least` to `most`, in `steps` equal steps.
struct Field {
    least: f32,
    most: f32,
    steps: u32,
}

const LOG_SCALE: Field = Field { least: -14.0, most: 8.0, steps: 1023 };
/// The step by which the range of [`LOG_SCALE`] is shifted up for a splat of the sky, which can be far larger.
const SCALE_SHIFT: f32 = 4.0;
// An even number of steps keeps zero exact, so that level floors stay level.
const ROTATION: Field = Field { least: -FRAC_1_SQRT_2, most: FRAC_1_SQRT_2, steps: 1022 };
const RED_GREEN: Field = Field { least: -1.0, most: 4.0, steps: 2045 };
const BLUE: Field = Field { least: -1.0, most: 4.0, steps: 1020 };
const OPAQUE: f32 = 2047.0;

impl Field {
    fn encode(&self, value: f32) -> u32 {
        (((value - self.least) * (self.steps as f32 / (self.most - self.least)) + 0.5) as u32).min(self.steps)
    }

    fn decode(&self, code: u32) -> f32 {
        self.least + code as f32 * ((self.most - self.least) / self.steps as f32)
    }
}

/// How many 32-bit words hold one splat's higher harmonics, at a signed byte for each number.
pub const fn sh_words(degree: u8) -> usize {
    (3 * sh_count(degree)).div_ceil(4)
}

impl PackedSplat {
    /// Packs all but the position. `sh` is quantised into `sh_out`, which has [`sh_words`] words.
    pub fn new(splat: &Splat, sh: &[Vec3], sh_out: &mut [u32]) -> Self {
        let greatest = sh.iter().fold(0.0_f32, |most, coefficient| most.max(coefficient.abs().max_element()));
        let range = ((greatest.portable_log2() * 2.0 + 9.0).ceil() as u16).min(15);
        let (largest, rest) = smallest_three::split(splat.rotation.to_array());
        let colour = splat.colour();
        let log_scale = splat.scale.map(f32::portable_ln);
        let shifts = (((log_scale.max_element() - LOG_SCALE.most) / SCALE_SHIFT).ceil() as u32).min(3);
        let log_scale = log_scale - shifts as f32 * SCALE_SHIFT;
        let packed = Self {
            position: [0; 3],
            opacity_and_range: ((splat.opacity.sqrt() * OPAQUE + 0.5) as u16).min(4095) | range << 12,
            scale: pack_tens(log_scale.to_array().map(|log| LOG_SCALE.encode(log))) | shifts << 30,
            rotation: pack_tens(rest.map(|component| ROTATION.encode(component))) | (largest as u32) << 30,
            colour: RED_GREEN.encode(colour.x) | RED_GREEN.encode(colour.y) << 11 | BLUE.encode(colour.z) << 22,
        };
        let steps_per_unit = packed.sh_step().recip();
        let bytes: &mut [i8] = bytemuck::cast_slice_mut(sh_out);
        for (byte, value) in bytes.iter_mut().zip(bytemuck::cast_slice::<Vec3, f32>(sh)) {
            *byte = ((value * steps_per_unit + 0.5_f32.copysign(*value)) as i8).max(-127);
        }
        packed
    }

    /// This splat, at a position that [`Chunk::quantise`](super::Chunk::quantise) gave.
    #[must_use]
    pub fn at(self, position: [u16; 3]) -> Self {
        Self { position, ..self }
    }

    /// Unpacks the splat, and places it at `position`.
    pub fn unpack(&self, position: Vec3) -> Splat {
        let rest = unpack_tens(self.rotation).map(|code| ROTATION.decode(code));
        let colour = Vec3::new(
            RED_GREEN.decode(self.colour & 2047),
            RED_GREEN.decode(self.colour >> 11 & 2047),
            BLUE.decode(self.colour >> 22),
        );
        Splat {
            position,
            scale: unpack_tens(self.scale).map(|code| self.scale_of(code)).into(),
            rotation: Quat::from_array(smallest_three::join((self.rotation >> 30) as usize, rest)),
            opacity: (f32::from(self.opacity_and_range & 4095) / OPAQUE).portable_powi(2),
            dc: Splat::dc_of(colour),
        }
    }

    /// Unpacks the higher harmonics from this splat's words. Padding comes out as zeros.
    pub(crate) fn unpack_sh<'a>(&self, words: &'a [u32]) -> impl Iterator<Item = Vec3> + 'a {
        let step = self.sh_step();
        let bytes: &[i8] = bytemuck::cast_slice(words);
        bytes.as_chunks::<3>().0.iter().map(move |rgb| Vec3::from(rgb.map(f32::from)) * step)
    }

    /// The standard deviation along the splat's longest axis.
    pub fn greatest_scale(&self) -> f32 {
        let [x, y, z] = unpack_tens(self.scale);
        self.scale_of(x.max(y).max(z))
    }

    fn scale_of(&self, code: u32) -> f32 {
        static SCALES: LazyLock<[[f32; 1024]; 4]> = LazyLock::new(|| {
            let scale = |shifts, code| (LOG_SCALE.decode(code as u32) + shifts as f32 * SCALE_SHIFT).portable_exp();
            std::array::from_fn(|shifts| std::array::from_fn(|code| scale(shifts, code)))
        });
        SCALES[(self.scale >> 30) as usize][code as usize]
    }

    fn sh_step(&self) -> f32 {
        ((f32::from(self.opacity_and_range >> 12) - 9.0) * 0.5).portable_exp2() / 127.0
    }
}

fn pack_tens([a, b, c]: [u32; 3]) -> u32 {
    a | b << 10 | c << 20
}

fn unpack_tens(word: u32) -> [u32; 3] {
    [word & 1023, word >> 10 & 1023, word >> 20 & 1023]
}

#[cfg(test)]
mod tests {
    use proptest::array::{uniform3, uniform4};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn packing_loses_little(
            log_scale in uniform3(-13.0..4.0_f32),
            log_size in 0.0..16.0_f32,
            rotation in uniform4(-1.0..1.0_f32),
            colour in uniform3(-1.0..4.0_f32),
            opacity in 0.0..4.0_f32,
            sh in prop::collection::vec(uniform3(-2.0..2.0_f32).prop_map(Vec3::from), 15),
        ) {
            let splat = Splat {
                position: Vec3::ZERO,
                scale: (Vec3::from(log_scale) + log_size).exp(),
                rotation: Quat::from_array(rotation).normalize(),
                opacity,
                dc: Splat::dc_of(colour.into()),
            };
            let mut words = [0; sh_words(3)];
            let packed = PackedSplat::new(&splat, &sh, &mut words);
            let back = packed.unpack(Vec3::ZERO);
            prop_assert!((back.scale / splat.scale).abs_diff_eq(Vec3::ONE, 0.011));
            prop_assert!(back.rotation.dot(splat.rotation).abs() > 0.99999);
            prop_assert!((back.opacity - opacity).abs() < 0.0011);
            prop_assert!(back.colour().abs_diff_eq(splat.colour(), 0.0025));
            for (back, original) in packed.unpack_sh(&words).zip(&sh) {
                prop_assert!(back.abs_diff_eq(*original, 0.008));
            }
        }
    }
}
