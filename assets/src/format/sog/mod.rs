//! SOG: a JSON index and lossless WebP images, one pixel a splat; alone, or many as a streamed set.

mod images;
mod meta;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::Result;
use images::Sog;
use serde::Deserialize;

use super::{Capture, Header, Part, corrupt};
use crate::source::{Blob, Files, resolve};
use crate::{json, limits};

pub(super) fn open(files: Arc<dyn Files>, index: &Blob) -> Result<Capture> {
    combine("sog", vec![Sog::open(files, index)?])
}

#[derive(Deserialize)]
struct StreamedIndex {
    filenames: Vec<String>,
    environment: Option<String>,
    tree: Node,
}

#[derive(Deserialize)]
struct Node {
    #[serde(default)]
    children: Vec<Node>,
    #[serde(default)]
    lods: BTreeMap<u32, Run>,
}

#[derive(Deserialize)]
struct Run {
    file: usize,
}

/// Opens the finest level of a streamed set, then its environment.
pub(super) fn open_streamed(files: &Arc<dyn Files>, index: &Blob) -> Result<Capture> {
    let set: StreamedIndex = json::read(index)?;
    // A file belongs to one level and is exactly covered by its leaves' runs, so whole files are enough.
    let mut levels = BTreeMap::<u32, BTreeSet<usize>>::new();
    let mut nodes = vec![&set.tree];
    while let Some(node) = nodes.pop() {
        nodes.extend(&node.children);
        node.lods.iter().for_each(|(level, run)| _ = levels.entry(*level).or_default().insert(run.file));
    }
    let finest = levels.into_values().next().unwrap_or_default().into_iter().map(|file| {
        set.filenames.get(file).ok_or_else(|| corrupt(format!("its tree names file {file}, which it does not list")))
    });
    let pieces = finest
        .chain(set.environment.iter().map(Ok))
        .map(|name| Sog::open(files.clone(), &files.open(&resolve(index.name(), name?)?)?))
        .collect::<Result<_>>()?;
    combine("streamed-sog", pieces)
}

fn combine(format: &'static str, pieces: Vec<Sog>) -> Result<Capture> {
    let count = limits::splat_count(pieces.iter().map(|piece| piece.count as u64).sum())?;
    let degree = pieces.iter().map(|piece| piece.sh_degree).max().unwrap_or(0);
    let filter = pieces.first().map(|piece| piece.filter).unwrap_or_default();
    // Measured over the whole set too, so that a bomb cannot hide in many small pieces, or in one named often.
    let images: BTreeMap<_, _> = pieces.iter().flat_map(|piece| piece.stored.clone()).collect();
    limits::expansion(images.values().sum(), pieces.iter().map(|piece| piece.expanded).sum())?;
    let parts = pieces.into_iter().map(|piece| Box::new(move || piece.load()) as Part).collect();
    Ok(Capture::new(Header { filter, ..Header::new(format, count, degree) }, parts))
}
