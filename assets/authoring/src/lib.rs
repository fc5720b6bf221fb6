//! Aligns, joins, edits, checks, converts and publishes Enfilade's worlds. Nothing here is promised to stay the same.
//!
//! The command line, the editor and the server use this crate. A host that only loads worlds needs just `enfilade-assets`.
//!
//! [`align`] fits two captures together, and [`join`] makes doors and worlds of that, as [drafts](draft) of their files.
//! [`summary`] and [`mod@write`] are sinks for a capture's batches. A [`WorldSource`] is a world that is being edited. It is
//! published as a server's [`Manifest`], or as a [`PackedSite`].
//!
//! This crate knows nothing of tokio, the network or the GPU.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

#[allow(
    clippy::disallowed_methods,
    reason = "a fit is written to a file, and only what is read from that is simulated"
)]
pub mod align;
mod check;
pub mod draft;
mod fingerprint;
pub mod join;
mod layer_walk;
mod publish;
mod site;
pub mod summary;
mod world_source;
pub mod write;

pub use check::{Checker, CutOff, Fits, ValidateComponents, check};
pub use publish::{Copies, FileCopy, PublishRules};
pub use site::{PackedSite, Sink};
pub use world_source::{
    Manifest, RequestError, Served, TrimmedCapture, WorldSource, bake, find_waypoint, pinning_warning,
};
