//! A lossless WebP encoder (RFC 9649), which keeps the colours of transparent pixels.
//!
//! An image is cut into bands of rows, which are coded in parallel. Each band has its own predictor, colour transform
//! and Huffman codes. A SOG's pixels are too noisy to repeat, so the only backward references are runs of one pixel.

mod bits;
mod huffman;
mod symbols;
mod transforms;

use bits::Bits;
use rayon::prelude::*;
use symbols::{CACHE_BITS, Coded};
use transforms::{Band, Predictor};

/// Red, green, blue and alpha.
pub type Pixel = [u8; 4];

/// A band has at least this many pixels, so that its codes are worth describing.
const MIN_BAND_PIXELS: usize = 8192;
/// The numbers of two kinds of transform.
const PREDICTOR_TRANSFORM: u32 = 0;
const COLOUR_TRANSFORM: u32 = 1;

/// Whole rows of pixels, from the top. Each side has from 1 to 16,384 pixels.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    /// The pixels, row after row.
    pub pixels: &'a [Pixel],
    /// How many pixels a row has.
    pub width: usize,
}

impl Image<'_> {
    /// Encodes an image of data, in which a pixel is related to the one before it but not to the one above.
    pub fn encode_data(self) -> Vec<u8> {
        self.encode(&[Predictor::Black, Predictor::Left], false)
    }

    /// Encodes a picture. It has an alpha channel if it needs one, or if `has_alpha_channel` is set.
    pub fn encode_picture(self, has_alpha_channel: bool) -> Vec<u8> {
        self.encode(&[Predictor::Left, Predictor::Top, Predictor::Mean, Predictor::Gradient], has_alpha_channel)
    }

    fn encode(self, predictors: &[Predictor], has_alpha_channel: bool) -> Vec<u8> {
        let height = self.pixels.len() / self.width;
        // WebP gives its choices for square tiles, so a band is one row of tiles.
        let tile_bits = MIN_BAND_PIXELS.div_ceil(self.width).next_power_of_two().ilog2().clamp(2, 9);
        let tile_side = 1 << tile_bits;
        let code_band = |index: usize| {
            let band = Band::new(self, index * tile_side..height.min((index + 1) * tile_side), predictors);
            let group = [(index >> 8) as u8, index as u8, 0, 255];
            ([band.predictor, band.colour_transform, group], Coded::new(&band.residuals, true))
        };
        let (choices, bands): (Vec<_>, Vec<_>) = (0..height.div_ceil(tile_side)).into_par_iter().map(code_band).unzip();
        let put_tiles = |choice: usize, out: &mut Bits| {
            let tiles =
                choices.iter().flat_map(|band| std::iter::repeat_n(band[choice], self.width.div_ceil(tile_side)));
            let coded = Coded::new(&Vec::from_iter(tiles), false);
            out.put(tile_bits - 2, 3);
            out.flag(false);
            coded.describe(false, out);
            out.append(&coded.bits);
        };

        let mut out = Bits::default();
        out.put(0x2f, 8);
        out.put(self.width as u32 - 1, 14);
        out.put(height as u32 - 1, 14);
        out.flag(has_alpha_channel || self.pixels.iter().any(|pixel| pixel[3] != 255));
        out.put(0, 3);
        for (choice, transform) in [PREDICTOR_TRANSFORM, COLOUR_TRANSFORM].into_iter().enumerate() {
            out.flag(true);
            out.put(transform, 2);
            put_tiles(choice, &mut out);
        }
        out.flag(false);
        let has_cache = bands.iter().any(|band| band.uses_cache);
        out.flag(has_cache);
        if has_cache {
            out.put(CACHE_BITS, 4);
        }
        // The third image of tiles says which band's codes each tile has.
        out.flag(true);
        put_tiles(2, &mut out);
        for band in &bands {
            band.describe(has_cache, &mut out);
        }
        for band in &bands {
            out.append(&band.bits);
        }
        let mut file = [b"RIFF\0\0\0\0WEBPVP8L\0\0\0\0".as_slice(), &out.into_bytes()].concat();
        pad(&mut file, 0);
        file
    }
}

/// Lengthens a file of this encoder's by some bytes that a decoder ignores, and states its lengths.
pub(super) fn pad(file: &mut Vec<u8>, bytes: usize) {
    file.resize((file.len() + bytes).next_multiple_of(2), 0);
    for end in [8, 20] {
        let following = (file.len() - end) as u32;
        file[end - 4..end].copy_from_slice(&following.to_le_bytes());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn another_decoder_gives_back_every_pixel(
            seed: u64,
            width in prop_oneof![1..4_usize, 4..400_usize, Just(5000)],
            height in 1..90_usize,
            noise in prop::sample::select(vec![0, 1, 7, 255_u8]),
            change_chance in prop::sample::select(vec![0.0001, 0.1, 1.0_f32]),
            is_cumulative: bool,
        ) {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut pixel = [9, 200, 0, if seed.is_multiple_of(2) { 255 } else { 0 }];
            let pixels = Vec::from_iter((0..width * height).map(|_| {
                if random.f32() < change_chance {
                    let shared = random.u8(0..=noise);
                    for channel in pixel.iter_mut().take(3 + seed as usize % 2) {
                        // Counts that halve from each value to the next make the deepest Huffman tree.
                        let own = random.u32(..).trailing_zeros() as u8;
                        *channel = shared.wrapping_add(own).wrapping_add(if is_cumulative { *channel } else { 0 });
                    }
                }
                pixel
            }));
            let image = Image { pixels: &pixels, width };
            let mut padded = image.encode_data();
            pad(&mut padded, 101);
            for file in [image.encode_data(), image.encode_picture(false), padded] {
                let decoded = image::load_from_memory(&file).unwrap().into_rgba8();
                prop_assert_eq!(decoded.width() as usize, width);
                prop_assert!(decoded.as_raw() == pixels.as_flattened());
            }
        }
    }
}
