//! The files of the built-in world, which the crate `enfilade-demo` generates. Without the feature `demo`, it has none.

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::definition::DEMO;
use enfilade_messages::splat::Splat;
use glam::DVec3;

use crate::format::{Batch, Capture, Header, Rows};
use crate::hints::Hints;
use crate::source::{Blob, Files, stem};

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
const PREFIX: &str = "demo:";
/// The version of the built-in world's splats, for the cache.
pub(crate) const VERSION: u32 = demo::VERSION;

/// A source that has the built-in world's files, and opens any other from the source that it wraps.
pub(crate) struct WithBuiltIn<'a>(pub &'a dyn Files);

impl Files for WithBuiltIn<'_> {
    fn open(&self, url: &str) -> Result<Blob> {
        match file(url) {
            Some(file) => Ok(file),
            None if url == DEMO => Err(crate::missing_feature("the demo", "demo").in_file(url)),
            None => self.0.open(url),
        }
    }
}

/// Whether `url` names a file or a capture inside the built-in world.
pub fn is_built_in(url: &str) -> bool {
    url.starts_with(PREFIX)
}

/// Generates a capture of the built-in world's, which has no file. [`DEMO`] is that of its first space.
pub(crate) fn capture(url: &str) -> Option<Capture> {
    let key = if url == DEMO { "gallery".to_owned() } else { stem(url.strip_prefix(PREFIX)?) };
    let splats = demo::splats(&key)?;
    let header = Header { hints: Hints::of_format(DVec3::Y), ..Header::new("demo", splats.len(), 0) };
    Some(Capture::generated(header, Generated(splats)))
}

/// Opens any file of the built-in world's but a capture. [`DEMO`] is its world file.
pub fn file(url: &str) -> Option<Blob> {
    let name = if url == DEMO { "world.json" } else { url.strip_prefix(PREFIX)?.trim_start_matches(['/', '\\']) };
    Some(Blob::from_vec(&format!("{PREFIX}/{name}"), demo::file(name)?))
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
