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
//! This crate knows nothing of tokio, the network or the GPU. It works on
//! rayon's current pool. No result depends on the number of threads. Merged levels of detail depend, in
//! their last digits, on the processor, and nothing that is simulated depends on them.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

// `format` reads every splat format as batches; `summary`, `write` and `quantise` are its sinks. `align` fits two captures
// together, and `join` makes doors and worlds of that, as drafts of their files.

#[doc(hidden)]
#[allow(
    clippy::disallowed_methods,
    reason = "a fit is written to a file, and only what is read from that is simulated"
)]
pub mod align;
mod answers;
mod built_in;
mod bytes;
mod cache;
mod check;
mod collider;
#[doc(hidden)]
pub mod detect;
#[doc(hidden)]
pub mod draft;
#[doc(hidden)]
pub mod format;
mod gltf;
#[doc(hidden)]
pub mod hints;
mod hyper;
#[doc(hidden)]
pub mod join;
#[doc(hidden)]
pub mod json;
mod library;
#[doc(hidden)]
pub mod limits;
#[allow(clippy::disallowed_methods, reason = "merged levels are only drawn")]
mod lod;
mod model;
pub mod object;
mod parse;
mod place;
mod publish;
#[doc(hidden)]
pub mod quantise;
mod site;
pub mod source;
mod stats;
mod streamed;
#[doc(hidden)]
pub mod summary;
mod survey;
mod world_source;
#[doc(hidden)]
pub mod write;

pub use library::Library;

#[doc(hidden)]
pub use self::{
    answers::{Answer, Answers},
    check::{Checker, CutOff, Fits, ValidateComponents},
    library::Progress,
    parse::suggest,
    place::dropped_note,
    publish::PublishRules,
    site::{PackedSite, Sink},
    world_source::{Manifest, Served, TrimmedCapture, WorldSource, find_waypoint, pinning_warning},
};

/// The error for something that this build was made without.
fn missing_feature(what: &str, feature: &str) -> enfilade_messages::Problem {
    let message = format!("this build cannot read {what}; turn on the feature `{feature}` of enfilade-assets");
    enfilade_messages::Problem::new(enfilade_messages::Code::Unsupported, message)
}
