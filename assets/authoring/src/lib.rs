//! Joins, edits, checks and publishes Enfilade's worlds. Nothing here is promised to stay the same.
//!
//! The command line, the editor and the server use this crate. A host that only loads worlds needs just `enfilade-assets`.
//!
//! [`join`] makes doors and worlds of captures that fit together, as [drafts](draft) of their files. A [`WorldSource`]
//! is a world that is being edited. It is published as a server's [`Manifest`], or as a [`PackedSite`].
//!
//! This crate knows nothing of tokio, the network or the GPU.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod check;
pub mod draft;
mod fingerprint;
pub mod join;
mod layer_walk;
mod publish;
mod site;
mod world_source;

pub use check::{Checker, CutOff, Fits, ValidateComponents, check};
pub use publish::{Copies, FileCopy, PublishRules};
pub use site::{PackedSite, Sink};
pub use world_source::{
    Manifest, RequestError, Served, TrimmedCapture, WorldSource, bake, find_waypoint, pinning_warning,
};
