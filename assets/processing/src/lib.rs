//! The heavy computation that Enfilade's authoring does on whole captures. Nothing here is promised to stay the same.
//!
//! [`align`] fits two captures together, and [`doorway`] finds the place for a door between them. [`summary`] and
//! [`mod@write`] are sinks for a capture's batches, and [`decimation`] makes smaller versions of a capture.
//!
//! This crate knows nothing of world files, tokio, the network or the GPU. It is apart from `enfilade-authoring` so
//! that it can be optimised for speed, and that crate for size.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

#[allow(
    clippy::disallowed_methods,
    reason = "a fit is written to a file, and only what is read from that is simulated"
)]
pub mod align;
pub mod decimation;
pub mod doorway;
pub mod summary;
pub mod write;
