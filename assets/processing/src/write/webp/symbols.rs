//! Entropy-codes a run of pixels with Huffman codes of its own.

use super::Pixel;
use super::bits::Bits;
use super::huffman::Huffman;

/// The colour cache has two to this power entries.
pub(super) const CACHE_BITS: u32 = 10;
/// The first alphabet has the values of green, then the lengths of a copy, then the entries of the cache.
const FIRST_LENGTH: usize = 256;
const FIRST_CACHED: usize = FIRST_LENGTH + 24;
/// The indices of the five alphabets, and their sizes.
const GREEN: usize = 0;
const RED: usize = 1;
const BLUE: usize = 2;
const ALPHA: usize = 3;
const DISTANCE: usize = 4;
const SIZES: [usize; 5] = [FIRST_CACHED + (1 << CACHE_BITS), 256, 256, 256, 40];
/// The distance symbol of the pixel to the left.
const LEFT: usize = 1;
/// The fewest and the most pixels in a copy.
const MIN_COPY: usize = 4;
const MAX_COPY: usize = 4096;

/// Some pixels' bits, and the codes that they are in.
pub(super) struct Coded {
    codes: [Huffman; 5],
    pub bits: Bits,
    pub uses_cache: bool,
}

/// Which ways there are to give a pixel, besides as its four channels.
#[derive(Clone, Copy, PartialEq)]
enum Shortcuts {
    None,
    Copies,
    CopiesAndCache,
}

/// Takes the symbols of some pixels.
trait Sink {
    fn symbol(&mut self, alphabet: usize, symbol: usize);
    fn extra(&mut self, value: u32, count: u32);
}

struct Counts {
    alphabets: [Vec<u32>; 5],
    extra_bits: u32,
}

impl Sink for Counts {
    #[inline]
    fn symbol(&mut self, alphabet: usize, symbol: usize) {
        self.alphabets[alphabet][symbol] += 1;
    }

    fn extra(&mut self, _value: u32, count: u32) {
        self.extra_bits += count;
    }
}

impl Sink for Coded {
    #[inline]
    fn symbol(&mut self, alphabet: usize, symbol: usize) {
        self.codes[alphabet].put(symbol, &mut self.bits);
    }

    fn extra(&mut self, value: u32, count: u32) {
        self.bits.put(value, count);
    }
}

impl Coded {
    /// Codes pixels in whichever way is shortest. Nothing is assumed of the pixels that come before them.
    pub(super) fn new(pixels: &[Pixel], may_use_cache: bool) -> Self {
        let with_copies = if may_use_cache { Shortcuts::CopiesAndCache } else { Shortcuts::Copies };
        let trials = [Shortcuts::None, with_copies].map(|shortcuts| {
            let mut counts = Counts { alphabets: SIZES.map(|size| vec![0; size]), extra_bits: 0 };
            tokenise(pixels, shortcuts, &mut counts);
            let codes = counts.alphabets.each_ref().map(|counts| Huffman::new(counts));
            let cost: f32 = codes.iter().zip(&counts.alphabets).map(|(code, counts)| code.cost(counts)).sum();
            (cost + counts.extra_bits as f32, shortcuts, codes)
        });
        let [plain, short] = trials;
        let (_, shortcuts, codes) = if short.0 < plain.0 { short } else { plain };
        let mut coded = Self { codes, bits: Bits::default(), uses_cache: shortcuts == Shortcuts::CopiesAndCache };
        tokenise(pixels, shortcuts, &mut coded);
        coded
    }

    /// Describes the five codes, for an image that may have a colour cache.
    pub(super) fn describe(&self, has_cache: bool, out: &mut Bits) {
        for (alphabet, code) in self.codes.iter().enumerate() {
            code.describe(if alphabet == GREEN && !has_cache { FIRST_CACHED } else { SIZES[alphabet] }, out);
        }
    }
}

fn tokenise(pixels: &[Pixel], shortcuts: Shortcuts, sink: &mut impl Sink) {
    if shortcuts == Shortcuts::None {
        for &pixel in pixels {
            literal(pixel, sink);
        }
        return;
    }
    let mut cache = [None; 1 << CACHE_BITS];
    let mut next = 0;
    while let Some(&pixel) = pixels.get(next) {
        let [red, green, blue, alpha] = pixel;
        let slot = u32::from_be_bytes([alpha, red, green, blue]).wrapping_mul(0x1e35_a7bd) >> (32 - CACHE_BITS);
        if cache[slot as usize].replace(pixel) == Some(pixel) && shortcuts == Shortcuts::CopiesAndCache {
            sink.symbol(GREEN, FIRST_CACHED + slot as usize);
        } else {
            literal(pixel, sink);
        }
        next += 1;
        let repeats = pixels[next..].iter().take(MAX_COPY).take_while(|&&other| other == pixel).count();
        if repeats >= MIN_COPY {
            copy(repeats as u32, sink);
            next += repeats;
        }
    }
}

#[inline]
fn literal([red, green, blue, alpha]: Pixel, sink: &mut impl Sink) {
    sink.symbol(GREEN, green.into());
    sink.symbol(RED, red.into());
    sink.symbol(BLUE, blue.into());
    sink.symbol(ALPHA, alpha.into());
}

/// Repeats the last pixel. The two highest bits of one less than the length choose the symbol, and the rest follow it.
fn copy(length: u32, sink: &mut impl Sink) {
    let value = length - 1;
    let extra_bits = value.ilog2() - 1;
    sink.symbol(GREEN, FIRST_LENGTH + (2 * extra_bits + (value >> extra_bits)) as usize);
    sink.extra(value & ((1 << extra_bits) - 1), extra_bits);
    sink.symbol(DISTANCE, LEFT);
}
