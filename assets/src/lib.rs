//! Turns bytes into Enfilade's immutable data.
//!
//! A [`Library`] is where a runtime's places come from. It reads [`source::Files`], and has a catalogue of the types of [`object`].
//!
//! ```
//! use enfilade_assets::Library;
//! use enfilade_messages::definition::Target;
//!
//! let atlas = Library::default().atlas(&Target::new("demo"))?;
//! assert_eq!(atlas.main, "gallery".into());
//! # Ok::<(), enfilade_messages::Problem>(())
//! ```
//!
//! The heavy formats and the demo are cargo features, which are all on by default: `compressed-models`, `demo`, `fbx`, `lidar`,
//! `sound` and `text`. Opening what a build leaves out is an error that names the feature.
//!
//! This crate knows nothing of tokio, the network or the GPU. It works on rayon's current pool, and waits for files on threads
//! of its own where the platform has any. No result depends on the number of threads. Merged levels of detail depend, in
//! their last digits, on the processor, and nothing that is simulated depends on them.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

// `format` reads every splat format as batches, and `quantise` is the sink that loading uses. What is hidden from the docs
// is public only for Enfilade's other crates.

mod answers;
#[doc(hidden)]
pub mod built_in;
mod bytes;
mod cache;
#[doc(hidden)]
pub mod collider;
#[doc(hidden)]
pub mod detect;
#[doc(hidden)]
pub mod format;
mod gltf;
#[doc(hidden)]
pub mod hints;
mod hyper;
mod io_threads;
mod library;
#[allow(clippy::disallowed_methods, reason = "merged levels are only drawn")]
mod lod;
mod memoising_files;
mod model;
pub mod object;
#[doc(hidden)]
pub mod parse;
#[doc(hidden)]
pub mod place;
#[doc(hidden)]
pub mod quantise;
pub mod source;
mod stats;
mod streamed;
mod survey;

#[doc(hidden)]
pub use enfilade_files::{hash_of, json, limits};
pub use library::Library;

#[doc(hidden)]
pub use self::{
    answers::{Answer, Answers},
    bytes::vec3,
    library::{Packed, Progress},
    lod::merged_levels,
    model::picture::{Decoded as DecodedPicture, decode as decode_picture, resembles as resembles_picture},
    parse::suggest,
    place::dropped_note,
    stats::quantile,
    survey::{LEAST_OPACITY, Plane},
};

/// Whether objects can be loaded. This being a constant keeps their decoders out of a browser's first download.
const HAS_OBJECTS: bool = cfg!(any(feature = "objects", not(target_family = "wasm")));

/// The error for something that this build was made without.
fn missing_feature(what: &str, feature: &str) -> enfilade_messages::Problem {
    let message = format!("this build cannot read {what}; turn on the feature `{feature}` of enfilade-assets");
    enfilade_messages::Problem::new(enfilade_messages::Code::Unsupported, message)
}
