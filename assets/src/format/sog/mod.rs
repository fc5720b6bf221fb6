//! SOG: a JSON index and lossless WebP images, one pixel a splat; alone, or many as a streamed set.

mod images;
mod meta;
pub(crate) mod set;

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::Result;
use images::Sog;
use set::Set;

use super::{Capture, Header, Part};
use crate::hints::Hints;
use crate::limits;
use crate::source::{Blob, Files};

/// What a SOG that Enfilade has written names as its generator.
pub const GENERATOR: &str = "Enfilade";

pub(super) fn open(files: Arc<dyn Files>, index: &Blob) -> Result<Capture> {
    let sog = Sog::open(files, index)?;
    combine("sog", sog.hints.clone(), vec![sog])
}

/// Opens the finest level of a streamed set.
pub(super) fn open_streamed(files: &Arc<dyn Files>, index: &Blob) -> Result<Capture> {
    let set = Set::read(index)?;
    set.open(files, set.levels().into_keys().next().unwrap_or(0))
}

fn combine(format: &'static str, hints: Hints, pieces: Vec<Sog>) -> Result<Capture> {
    let header = Header { hints, ..header(format, &pieces)? };
    Ok(Capture::new(header, pieces.into_iter().map(|piece| Box::new(move || piece.load()) as Part).collect()))
}

fn header(format: &'static str, pieces: &[Sog]) -> Result<Header> {
    let count = limits::splat_count(pieces.iter().map(|piece| piece.count as u64).sum())?;
    let degree = pieces.iter().map(|piece| piece.sh_degree).max().unwrap_or(0);
    let filter = pieces.first().map(|piece| piece.filter).unwrap_or_default();
    // Expansion is measured over the whole set, so that a bomb cannot hide in many small pieces, or in one named often.
    let images: BTreeMap<_, _> = pieces.iter().flat_map(|piece| piece.stored.clone()).collect();
    limits::expansion(images.values().sum(), pieces.iter().map(|piece| piece.expanded).sum())?;
    Ok(Header { filter, ..Header::new(format, count, degree) })
}
