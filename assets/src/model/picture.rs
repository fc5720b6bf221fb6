//! Decodes PNG, JPEG, WebP, KTX2, TGA and BMP pictures.

use std::io::Cursor;

use enfilade_messages::model::Texture;
use enfilade_messages::{Code, Problem, Result};
use glam::UVec2;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult};

#[cfg(feature = "compressed-models")]
use super::ktx2::transcode;
use crate::format::corrupt;
use crate::limits::{self, MAX_MODEL_BYTES, MAX_PICTURE_SIDE};
use crate::source::Blob;

const KTX2: &[u8] = b"\xabKTX 20";

/// Whether a file that begins with `head` is a picture, even of an unsupported format.
pub fn resembles(head: &[u8]) -> bool {
    use ImageFormat::{Avif, Gif, Jpeg, Png, Tiff, WebP};
    // A text may begin with BMP's two letters, but has no zeros after them.
    let is_bmp = matches!(head, [b'B', b'M', _, _, _, _, 0, 0, 0, 0, ..]);
    head.starts_with(KTX2)
        || is_bmp
        || is_tga(head)
        || matches!(image::guess_format(head), Ok(Png | Jpeg | WebP | Gif | Tiff | Avif))
}

/// Whether a file begins as TGA does. That has no signature, so its palette, type and bits a pixel must make sense.
fn is_tga(head: &[u8]) -> bool {
    let is_indexed = matches!(head, [_, 1, 1 | 9, ..]);
    let is_direct = matches!(head, [_, 0, 2 | 3 | 10 | 11, _, _, 0, 0, ..]);
    (is_indexed || is_direct) && matches!(head.get(16), Some(8 | 15 | 16 | 24 | 32))
}

/// A picture's texture, and what the texture does not keep of its file.
pub struct Decoded {
    /// The picture, upright and no larger than is drawn.
    pub texture: Texture,
    /// Whether the file has an alpha channel, even one that is opaque throughout.
    pub has_alpha_channel: bool,
}

/// Decodes a picture, and turns it upright by its EXIF orientation.
pub(crate) fn read(file: &Blob) -> Result<Texture> {
    decode(file).map(|decoded| decoded.texture)
}

/// Works as `read` does, and also says what the texture does not keep.
pub fn decode(file: &Blob) -> Result<Decoded> {
    let read = || {
        if !crate::HAS_OBJECTS {
            return Err(crate::missing_feature("pictures", "objects"));
        }
        limits::file_size(file.size(), MAX_MODEL_BYTES, "a picture")?;
        let bytes = file.read_all()?;
        let mut has_alpha_channel = false;
        let (size, texels) = if bytes.starts_with(KTX2) {
            transcode(&bytes).map(|(size, texels)| (size, texels.as_chunks().0.to_vec()))?
        } else {
            let picture = upright_image(&bytes).map_err(problem_from)?;
            has_alpha_channel = picture.color().has_alpha();
            (UVec2::new(picture.width(), picture.height()), into_rgba(picture))
        };
        if texels.is_empty() || size.as_u64vec2().element_product() != texels.len() as u64 {
            return Err(corrupt("the picture has no pixels"));
        }
        Ok(Decoded { texture: Texture::new(size, texels), has_alpha_channel })
    };
    read().map_err(|problem| problem.in_file(file.name()))
}

fn upright_image(bytes: &[u8]) -> ImageResult<DynamicImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    if is_tga(bytes) {
        reader.set_format(ImageFormat::Tga);
    }
    let mut limits = image::Limits::default();
    limits.max_image_width = Some(MAX_PICTURE_SIDE);
    limits.max_image_height = Some(MAX_PICTURE_SIDE);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    limits.reserve(decoder.total_bytes().max(4 * u64::from(width) * u64::from(height)))?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// Returns a picture's pixels, row by row.
pub(crate) fn into_rgba(picture: DynamicImage) -> Vec<[u8; 4]> {
    match picture {
        // This usual case is converted here, since `image` is optimised for size.
        DynamicImage::ImageRgb8(rgb) => rgb.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, u8::MAX]).collect(),
        other => other.into_rgba8().as_chunks().0.to_vec(),
    }
}

fn problem_from(error: ImageError) -> Problem {
    match error {
        ImageError::Limits(_) => too_large(),
        ImageError::Unsupported(_) => {
            Problem::new(Code::Unsupported, "it is not a PNG, JPEG, WebP, KTX2, TGA or BMP picture; save it as one")
        }
        error => corrupt(format!("the picture is damaged or was cut short: {error}")),
    }
}

#[cfg(not(feature = "compressed-models"))]
fn transcode(_: &[u8]) -> Result<(UVec2, Vec<u8>)> {
    Err(crate::missing_feature("KTX2", "compressed-models"))
}

pub(super) fn too_large() -> Problem {
    Problem::new(
        Code::TooLarge,
        format!("a picture may have {MAX_PICTURE_SIDE} pixels a side, and take 512 MiB once decoded; shrink it"),
    )
}
