//! The files of the built-in world, which the crate `enfilade-demo` generates. Without the feature `demo`, it has none.

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::definition::DEMO;
use enfilade_messages::splat::Splat;
use glam::DVec3;

use crate::format::{Batch, Capture, Header, Rows};
use crate::hints::Hints;
use crate::source::{Blob, stem};

#[cfg(feature = "demo")]
use enfilade_demo as demo;

#[cfg(not(feature = "demo"))]
mod demo {
    pub(super) const VERSION: u32 = 0;

    pub(super) fn splats(_: &str) -> Option<Vec<super::Splat>> {
        None
    }

    pub(super) fn file(_: &str) -> Option<Vec<u8>> {
        None
    }
}

/// What the URLs of the built-in world's files begin with.
pub const BUILT_IN: &str = "demo:";
/// The version of the built-in world's splats, for the cache.
pub(crate) const VERSION: u32 = demo::VERSION;

/// Generates a capture of the built-in world's. [`DEMO`] is that of its first space.
pub(crate) fn capture(url: &str) -> Option<Capture> {
    let key = if url == DEMO { "gallery".to_owned() } else { stem(url.strip_prefix(BUILT_IN)?) };
    let splats = demo::splats(&key)?;
    let header = Header { hints: Hints::of_format(DVec3::Y), ..Header::new("demo", splats.len(), 0) };
    Some(Capture::generated(header, Generated(splats)))
}

/// Any file of the built-in world's but a capture. [`DEMO`] is its world file.
pub(crate) fn file(url: &str) -> Option<Blob> {
    let name = if url == DEMO { "world.json" } else { url.strip_prefix(BUILT_IN)?.trim_start_matches(['/', '\\']) };
    Some(Blob::from_vec(&format!("{BUILT_IN}/{name}"), demo::file(name)?))
}

struct Generated(Vec<Splat>);

impl Rows for Generated {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for &splat in &self.0[rows] {
            batch.push(splat);
        }
        Ok(())
    }
}
