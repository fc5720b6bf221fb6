//! Turns bytes into Enfilade's immutable data.
//!
//! - [`mod@format`] reads every splat format as batches; [`summary`], [`mod@write`] and [`pack`] are its sinks.
//! - [`Library`] reads world files, and takes a splat file or a space file all the way to a place with colliders and
//!   a spawn.
//! - [`align`] fits two captures together, and [`join`] makes doors and worlds of that, as [drafts](draft) of their files.
//! - [`object`] loads what a space is furnished with, and is where a host adds types of its own.
//!
//! This crate knows nothing of tokio, the network or the GPU. It is handed [`source::Files`] to read from, and works
//! on rayon's current pool. No result depends on the number of threads. Merged levels of detail depend, in
//! their last digits, on the processor, and nothing that is simulated depends on them.

pub mod align;
mod audit;
mod bytes;
mod cache;
mod chart;
mod collider;
mod demo;
pub mod draft;
mod edition;
pub mod format;
mod gltf;
mod hyper;
pub mod join;
pub mod json;
mod levels;
mod library;
pub mod limits;
mod model;
pub mod object;
pub mod pack;
mod parcel;
mod place;
pub mod source;
mod stats;
mod streamed;
pub mod summary;
mod survey;
pub mod write;

pub use audit::{CutOff, Examiner, Fits, Vet};
pub use chart::suggest;
pub use edition::{Edition, Manifest, Served, find_waypoint};
pub use library::{Library, Progress};
pub use parcel::{Parcel, Sink};
pub use place::dropped_note;
