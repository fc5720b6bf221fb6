//! Parses and validates space files and world files, and imports other programs' scenes. The result is what is to be
//! loaded, and every problem found.

mod advice;
mod checked;
pub mod fabrik;
mod hyper;
mod object_defs;
pub mod rust4d;
pub mod space;
mod story;
mod world;

pub use advice::{nearest, suggest};
pub use checked::{Checked, refuse_unknown_key};
pub use object_defs::{FILE_KEYS, files_of, is_dispensable, urls_of};
pub use world::{CAPTURE_TRANSFORM, read as world};

/// The scales that a file may give.
pub const SCALES: std::ops::RangeInclusive<f64> = 1e-6..=1e6;
const TOO_FAR: &str = "it is too far from the origin; keep it within 100,000 km";
