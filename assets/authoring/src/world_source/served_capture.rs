//! The space file that a server gives its guests in place of a bare capture.
//!
//! A guest could detect another frame than the server: it may be another release, and it lacks the files beside the
//! capture. With a space file, it detects nothing.

use enfilade_assets::Library;
use enfilade_messages::Result;
use enfilade_messages::definition::SpaceDef;

use super::{Served, whole};

/// A made-up space file for a layer whose map is a bare capture.
#[derive(Clone, Debug)]
pub(super) struct ServedCapture {
    /// The URL of the capture on the server's machine.
    pub map: String,
    /// The path that the space file is served at, which needs no escaping.
    pub path: String,
    pub file: Served,
}

impl ServedCapture {
    /// Makes the space file of a capture, which guests find at `splat_url`.
    pub(super) fn new(library: &Library, capture: &SpaceDef, splat_url: String, key: &[u8; 32]) -> Result<Self> {
        let mut space = whole::space_file(capture);
        space.base_layer.transform = library.space_from_file(capture)?;
        if let Some(splat) = &mut space.base_layer.splat {
            splat.url = splat_url;
        }
        let text = serde_json::json!(space).to_string();
        // The path depends only on the text, so pinning the frame that is in use does not give guests a new map.
        let hash = blake3::keyed_hash(key, text.as_bytes()).to_hex();
        Ok(Self {
            map: capture.target.url.clone(),
            path: format!("files/{}/space.json", &hash[..32]),
            file: Served::Text(text.into_bytes().into()),
        })
    }
}
