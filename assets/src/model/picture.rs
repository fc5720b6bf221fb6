//! Decodes PNG, JPEG, WebP and KTX2 pictures.

use std::io::Cursor;

use enfilade_messages::model::Texture;
use enfilade_messages::{Code, Problem, Result};
use glam::UVec2;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, ImageResult};

#[cfg(feature = "compressed-models")]
use super::ktx2::transcode;
use crate::format::corrupt;
use crate::limits::{self, MAX_MODEL_BYTES, MAX_PICTURE_SIDE};
use crate::source::Blob;

const KTX2: &[u8] = b"\xabKTX 20";

/// Whether a file that begins with `head` is a picture, even of an unsupported format.
pub(crate) fn resembles(head: &[u8]) -> bool {
    use image::ImageFormat::{Avif, Gif, Jpeg, Png, Tiff, WebP};
    head.starts_with(KTX2) || matches!(image::guess_format(head), Ok(Png | Jpeg | WebP | Gif | Tiff | Avif))
}

/// Decodes a picture, and turns it upright by its EXIF orientation.
pub(crate) fn read(file: &Blob) -> Result<Texture> {
    let read = || {
        limits::file_size(file.size(), MAX_MODEL_BYTES, "a picture")?;
        let bytes = file.read_all()?;
        let (size, texels) =
            if bytes.starts_with(KTX2) { transcode(&bytes)? } else { decode(&bytes).map_err(problem_from)? };
        if texels.is_empty() || 4 * size.as_u64vec2().element_product() != texels.len() as u64 {
            return Err(corrupt("the picture has no pixels"));
        }
        Ok(Texture::new(size, texels.as_chunks().0.to_vec()))
    };
    read().map_err(|problem| problem.in_file(file.name()))
}

fn decode(bytes: &[u8]) -> ImageResult<(UVec2, Vec<u8>)> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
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
    Ok((UVec2::new(picture.width(), picture.height()), picture.into_rgba8().into_raw()))
}

fn problem_from(error: ImageError) -> Problem {
    match error {
        ImageError::Limits(_) => too_large(),
        ImageError::Unsupported(_) => {
            Problem::new(Code::Unsupported, "it is not a PNG, JPEG, WebP or KTX2 picture; save it as one")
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
