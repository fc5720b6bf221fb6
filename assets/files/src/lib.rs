//! Opens files, and parses those that are text. Use it through `enfilade-assets`, which exports what is promised to
//! stay the same.
//!
//! [`source`] is where bytes come from, `json` reads JSON as people type it, and `parse` validates space files and
//! world files.
//!
//! This crate knows no splat or model format, and nothing of tokio, the network or the GPU. It is apart from
//! `enfilade-assets` so that it can be optimised for size, and that crate for speed.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod parse;
pub mod source;
pub mod text;

use enfilade_messages::id::ContentHash;

/// Hashes a value as it is serialised.
#[doc(hidden)]
pub fn hash_of(value: &impl serde::Serialize) -> ContentHash {
    ContentHash::of_digest(blake3::hash(&postcard::to_stdvec(value).expect("it is plain data")).as_bytes())
}
