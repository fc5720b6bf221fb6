//! The sizes past which input is refused, before any memory is spent on it.

use enfilade_messages::{Code, Problem, Result};

/// The most splats in one capture.
pub const MAX_SPLATS: u64 = 250_000_000;

/// The most bytes in a JSON file, or in the JSON part of a GLB.
pub const MAX_JSON_BYTES: u64 = 32 << 20;

/// The most images in a COLMAP model.
const MAX_CAMERAS: u64 = 1_000_000;
/// The most bytes in COLMAP's `images.txt`, which has to be read from end to end.
pub const MAX_COLMAP_TEXT_BYTES: u64 = 2 << 30;

/// The most boxes that may be erased from one capture.
pub const MAX_ERASED: usize = 256;
/// The most connectors in a space.
pub const MAX_CONNECTORS: usize = 256;

/// The most targets of one connector.
pub const MAX_LINKS: usize = 64;

/// The most points in all of a space's boundaries.
pub const MAX_BOUNDARY_POINTS: usize = 4096;

/// The most colliders in a 4D space.
pub const MAX_HYPERCOLLIDERS: usize = 4096;

/// The strongest gravity in a 4D space, in metres per second squared.
pub const MAX_GRAVITY: f64 = 1000.0;

/// The most waypoints in a world.
pub const MAX_WAYPOINTS: usize = 4096;

/// The most corridors in a world.
pub const MAX_CORRIDORS: usize = 4096;

/// The most bytes in one download.
pub const MAX_DOWNLOAD_BYTES: u64 = 32 << 30;

/// The most bytes in a space file or a world file.
pub const MAX_SPACE_BYTES: u64 = 4 << 20;

/// The most bytes in a model, a picture or a font.
pub const MAX_MODEL_BYTES: u64 = 512 << 20;
/// The most memory that one model may take once decoded.
pub const MAX_DECODED_BYTES: u64 = 1 << 30;
/// The most triangles that one model may draw.
pub const MAX_TRIANGLES: u64 = 20_000_000;
/// The most triangles in all of a space's collider models.
pub const MAX_COLLIDER_TRIANGLES: u64 = 6_666_666;
/// The most pixels along a picture's side.
pub const MAX_PICTURE_SIDE: u32 = 16_384;
/// The most bytes in a video.
pub const MAX_VIDEO_BYTES: u64 = 2 << 30;
/// The most bytes in a sound file.
pub const MAX_SOUND_BYTES: u64 = 128 << 20;
/// The most seconds in a sound file.
pub const MAX_SOUND_SECONDS: f64 = 1200.0;
/// The most bytes in a script, subtitles or other text.
pub const MAX_TEXT_BYTES: u64 = 1 << 20;
/// The most objects in a space.
pub const MAX_OBJECTS: usize = 20_000;
/// The most components in a space.
pub const MAX_COMPONENTS: usize = 4096;
/// The most cinematics in a space, the most voices, and the most dialogues.
pub const MAX_STORIES: usize = 1024;

/// Compressed data may always expand to this size.
pub const FREE_EXPANSION_BYTES: u64 = 64 << 20;

/// Past [`FREE_EXPANSION_BYTES`], compressed data may expand this many times. Real captures stay under 7.
pub const MAX_EXPANSION: u64 = 16;

/// The count as an index, if it is within the limit.
pub fn splat_count(count: u64) -> Result<usize> {
    if count > MAX_SPLATS {
        let message = format!("it claims {count} splats, and the limit is {MAX_SPLATS}");
        return Err(Problem::new(Code::TooLarge, message));
    }
    Ok(count as usize)
}

/// Refuses a COLMAP model that has too many images.
pub fn camera_count(count: u64) -> Result<()> {
    if count > MAX_CAMERAS {
        let message = format!("it claims {count} images, and the limit is {MAX_CAMERAS}");
        return Err(Problem::new(Code::TooLarge, message));
    }
    Ok(())
}

/// Refuses data that takes `stored` bytes on disk and claims to hold `expanded`.
pub fn expansion(stored: u64, expanded: u64) -> Result<()> {
    if expanded > stored.saturating_mul(MAX_EXPANSION).max(FREE_EXPANSION_BYTES) {
        let message = format!(
            "its {stored} bytes claim to expand to {expanded}, over {MAX_EXPANSION} times as many; \
             the count is wrong, or it is a compression bomb"
        );
        return Err(Problem::new(Code::Bomb, message));
    }
    Ok(())
}

/// Refuses a file of more than `limit` bytes.
pub fn file_size(size: u64, limit: u64, kind: &str) -> Result<()> {
    if size > limit {
        let message = format!("it has {size} bytes, and the limit for {kind} is {} MiB", limit >> 20);
        return Err(Problem::new(Code::TooLarge, message));
    }
    Ok(())
}

/// Refuses a model that would take too much memory.
pub fn decoded(bytes: u64) -> Result<()> {
    if bytes > MAX_DECODED_BYTES {
        let message = format!("it would take over {} MiB of memory; simplify it", MAX_DECODED_BYTES >> 20);
        return Err(Problem::new(Code::TooLarge, message));
    }
    Ok(())
}

/// Refuses a model that has too many triangles.
pub fn triangle_count(count: u64) -> Result<()> {
    if count > MAX_TRIANGLES {
        let message = format!("it has {count} triangles, and the limit is {MAX_TRIANGLES}");
        return Err(Problem::new(Code::TooLarge, message));
    }
    Ok(())
}

/// An empty vector with room for `len` items, or an error where plain allocation would abort.
pub fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| out_of_memory::<T>(len))?;
    Ok(items)
}

/// A vector of `len` zeros, or an error where plain allocation would abort.
pub fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))
}

fn out_of_memory<T>(len: usize) -> Problem {
    let mebibytes = len.saturating_mul(size_of::<T>()) >> 20;
    Problem::new(Code::TooLarge, format!("it needs another {mebibytes} MiB of memory, which is not available"))
}
