//! Decides which space files on the network a server rewrites, where guests would otherwise fetch them themselves.
//!
//! One that crops or erases its capture is rewritten, since it names the whole capture. So is one that links to a
//! rewritten file, since it names that file.

use std::collections::BTreeMap;

use enfilade_assets::source::{is_remote, unsigned};
use enfilade_messages::definition::SpaceDef;

use super::{TrimmedCapture, WorldSource};

/// The path under `files` of each space file that is rewritten, by the URLs that lead to it.
#[derive(Default)]
pub(super) struct RemoteSpaces(BTreeMap<String, String>);

impl RemoteSpaces {
    pub(super) fn of(world_source: &WorldSource, key: &[u8; 32]) -> Self {
        let mut spaces = Self::default();
        loop {
            let count = spaces.0.len();
            for layer in world_source.atlas.layers().iter().filter(|layer| is_remote(&layer.map)) {
                if let Ok(space_def) = world_source.space_def(layer)
                    && spaces.name_of(&layer.map).is_none()
                    && spaces.must_rewrite(space_def)
                {
                    // The name has no part of the URL, whose signature may open the capture too.
                    let hash = blake3::keyed_hash(key, unsigned(&layer.map).as_bytes()).to_hex();
                    let name = format!("{}/space.json", &hash[..32]);
                    spaces.0.entry(without_fragment(&space_def.found_at).to_owned()).or_insert(name.clone());
                    spaces.0.entry(without_fragment(&layer.map).to_owned()).or_insert(name);
                }
            }
            if spaces.0.len() == count {
                return spaces;
            }
        }
    }

    /// The path under `files` of the space file at `url`, if it is rewritten.
    pub(super) fn name_of(&self, url: &str) -> Option<&String> {
        self.0.get(without_fragment(url))
    }

    fn must_rewrite(&self, SpaceDef { layer, .. }: &SpaceDef) -> bool {
        let links = layer.connectors.iter().flat_map(|connector| &connector.connector_info.to);
        layer.splat.as_ref().is_some_and(|splat| TrimmedCapture::of(layer, &splat.url).is_some())
            || links.flat_map(|link| &link.url).any(|url| self.name_of(url).is_some())
    }
}

fn without_fragment(url: &str) -> &str {
    url.split_once('#').map_or(url, |(url, _)| url)
}
