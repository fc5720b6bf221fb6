//! Decodes KTX2 pictures that Basis Universal has compressed.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use enfilade_messages::Result;
use glam::UVec2;

use super::picture::too_large;
use crate::format::corrupt;
use crate::limits::{MAX_MODEL_BYTES, MAX_PICTURE_SIDE};

/// The size and the RGBA bytes of a picture's largest level.
pub(super) fn transcode(bytes: &[u8]) -> Result<(UVec2, Vec<u8>)> {
    let damaged = |error| corrupt(format!("the KTX2 picture is damaged, or is not ETC1S or UASTC: {error:?}"));
    let transcoder = Transcoder::new(bytes).map_err(damaged)?;
    let size = UVec2::from(transcoder.base_dimensions());
    if size.max_element() > MAX_PICTURE_SIDE || 4 * size.as_u64vec2().element_product() > MAX_MODEL_BYTES {
        return Err(too_large());
    }
    Ok((size, transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(damaged)?))
}
