//! Writes a picture in fewer bytes: no larger than it is drawn, and as lossless WebP or as JPEG.

use enfilade_assets::source::Blob;
use enfilade_assets::{DecodedPicture, decode_picture, resembles_picture};
use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;

use super::webp::Image;

/// A new file must save this share of the old one's bytes, and this many.
const LEAST_SAVED_SHARE: f64 = 0.1;
const LEAST_SAVED_BYTES: usize = 1024;
/// JPEG is used only if it takes at most this share of the bytes of the best alternative.
const MAX_JPEG_SHARE: f64 = 0.6;
/// A picture with fewer texels is often magnified, which would show JPEG's blocks.
const LEAST_JPEG_TEXELS: usize = 256 * 256;
/// The lowest of these qualities is used whose mean squared error is within the bound, which is 38 dB.
const JPEG_QUALITIES: [u8; 3] = [85, 92, 96];
const MAX_SQUARED_ERROR: f64 = 10.3;

/// What a picture's texels stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// Colours to look at, in which a small error does not show.
    Colours,
    /// Perhaps normals or a mask. Such a picture is written as JPEG only if it already was one.
    Unknown,
}

/// A format that pictures are written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// JPEG, with no subsampling.
    Jpeg,
    /// Lossless WebP.
    Webp,
}

/// A picture's new file.
pub struct Compressed {
    /// The file's format.
    pub format: Format,
    /// The file's bytes.
    pub bytes: Vec<u8>,
}

/// Returns a clearly smaller file that looks the same, if `original` is a picture and there is one.
pub fn compress(original: &[u8], content: Content) -> Option<Compressed> {
    // KTX2 is compressed for the GPU already.
    if !resembles_picture(original) || original.starts_with(b"\xabKTX") {
        return None;
    }
    let DecodedPicture { texture, has_alpha_channel } = decode_picture(&Blob::from_vec("", original.to_vec())).ok()?;
    let image = Image { pixels: &texture.levels()[0].1, width: texture.size().x as usize };
    let mut best = Compressed { format: Format::Webp, bytes: image.encode_picture(has_alpha_channel) };
    let may_lose = content == Content::Colours || original.starts_with(b"\xff\xd8");
    if may_lose && image.pixels.len() >= LEAST_JPEG_TEXELS && image.pixels.iter().all(|pixel| pixel[3] == u8::MAX) {
        let max_bytes = MAX_JPEG_SHARE * best.bytes.len().min(original.len()) as f64;
        let trials = JPEG_QUALITIES.into_iter().map_while(|quality| jpeg(image, quality));
        let mut small_trials = trials.take_while(|bytes| bytes.len() as f64 <= max_bytes);
        if let Some(bytes) = small_trials.find(|bytes| is_faithful(bytes, image)) {
            best = Compressed { format: Format::Jpeg, bytes };
        }
    }
    let saved = original.len().saturating_sub(best.bytes.len());
    (saved >= LEAST_SAVED_BYTES && saved as f64 >= LEAST_SAVED_SHARE * original.len() as f64).then_some(best)
}

fn jpeg(Image { pixels, width }: Image<'_>, quality: u8) -> Option<Vec<u8>> {
    let rgb = Vec::from_iter(pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]));
    let height = pixels.len() / width;
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, quality);
    encoder.encode(rgb.as_flattened(), width as u32, height as u32, ExtendedColorType::Rgb8).ok()?;
    Some(bytes)
}

fn is_faithful(jpeg: &[u8], image: Image<'_>) -> bool {
    decode_picture(&Blob::from_vec("", jpeg.to_vec())).is_ok_and(|decoded| {
        let pairs = decoded.texture.levels()[0].1.as_flattened().iter().zip(image.pixels.as_flattened());
        let squared_error: u64 = pairs.map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2)).sum();
        squared_error as f64 <= MAX_SQUARED_ERROR * 3.0 * image.pixels.len() as f64
    })
}
