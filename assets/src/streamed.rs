//! Opens a streamed set as an LOD tree. Its coarsest level and its environment are loaded at once, and each other file
//! is fetched when a renderer requests it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use enfilade_messages::definition::SplatReference;
use enfilade_messages::event::Stage;
use enfilade_messages::splat::{Extent, Filter, LodTree, Node, PackedSplat, Piece, PieceRef, SplatCloud, sh_words};
use enfilade_messages::{Problem, Result};
use glam::Vec3Swizzles;

use crate::format::Capture;
use crate::format::sniff::{self, Kind};
use crate::format::sog::set::{Bound, Member, Region, Set};
use crate::hash_of;
use crate::hints::Hints;
use crate::library::Packed;
use crate::quantise::{self, Packer};
use crate::{Library, Progress, limits};

/// How far outside its region's bound, as a share of its size, a splat of a coarse level is taken to reach.
const MARGIN: f32 = 0.005;

/// A set whose index has all that streaming needs.
pub(crate) struct Stream {
    set: Set,
    url: String,
    finest: u32,
    coarsest: u32,
}

impl Library {
    /// Opens a set for streaming. Returns `None` unless the file is a streamed set with several levels, and with a
    /// bound and rows for each region. A piece is decoded without the index, so its own file must name its filter too.
    pub(crate) fn stream(&self, url: &str) -> Result<Option<Stream>> {
        let read = |file| matches!(sniff::kind(&file)?, Kind::StreamedSog).then(|| Set::read(&file)).transpose();
        let Some(set) = self.files.open(url).and_then(read).map_err(|problem| problem.in_file(url))? else {
            return Ok(None);
        };
        let is_described = |region: &Region| {
            region.bound.is_some_and(|Bound { min, max }| (max - min).is_finite() && min.cmple(max).all())
                && region.lods.values().all(|run| run.rows().is_some())
        };
        let is_complete = set.regions.iter().all(is_described);
        let mut levels = set.levels().into_keys();
        let Some((finest, coarsest)) = levels.next().zip(levels.next_back()).filter(|_| is_complete) else {
            return Ok(None);
        };
        if set.is_antialiased
            && let Some(run) = set.regions.iter().find_map(|region| region.lods.get(&coarsest))
        {
            let url = &set.urls[run.file];
            let member = Member::open(&self.files, url).map_err(|problem| problem.in_file(url))?;
            if member.header.filter != Filter::Antialiased {
                return Ok(None);
            }
        }
        Ok(Some(Stream { set, url: url.to_owned(), finest, coarsest }))
    }

    /// Fetches, decodes and packs a streamed piece of an LOD tree.
    pub fn piece(&self, piece_ref: &PieceRef) -> Result<SplatCloud> {
        self.decode_runs(&piece_ref.url, &piece_ref.runs).map_err(|problem| problem.in_file(&piece_ref.url))
    }

    fn decode_runs(&self, url: &str, runs: &[Range<u32>]) -> Result<SplatCloud> {
        let member = Member::open(&self.files, url)?;
        let mut packer = Packer::new(&member.header)?;
        let mut ends = Vec::new();
        member.decode(runs, |batch, is_last| {
            packer.add(batch);
            if is_last {
                ends.push(packer.count());
            }
        })?;
        Ok(SplatCloud { is_merged: member.is_merged(), ..packer.finish_in(&ends)? })
    }
}

impl Stream {
    /// Loads the level that the floor is found from. Every device picks the same level, whatever it shows.
    pub(crate) fn floor(&self, library: &Library, needs_floor: bool, progress: Progress<'_>) -> Result<Packed> {
        let packed = self.open_floor(library, needs_floor).and_then(|capture| quantise::packed(&capture, progress));
        packed.map_err(|problem| problem.in_file(&self.url))
    }

    /// Opens the level that [`Self::floor`] loads.
    pub(crate) fn open_floor(&self, library: &Library, needs_floor: bool) -> Result<Capture> {
        let is_solid = |&(_, splats): &(u32, u64)| !needs_floor || splats >= SplatReference::LEAST_SOLID_SPLATS;
        let level = self.set.levels().into_iter().rfind(is_solid).map_or(self.finest, |(level, _)| level);
        self.set.open(&library.files, level)
    }

    pub(crate) fn hints(&self) -> &Hints {
        &self.set.hints
    }

    pub(crate) fn lod_tree(&self, library: &Library, progress: Progress<'_>) -> Result<LodTree> {
        let levels = self.set.levels();
        let in_index = |problem: Problem| problem.in_file(&self.url);
        for &count in levels.values() {
            limits::splat_count(count).map_err(in_index)?;
        }
        let mut lod_tree = LodTree { splats: levels[&self.finest], ..LodTree::default() };
        let mut files = PieceFiles::default();
        let mut chains = Vec::from_iter(self.set.regions.iter().map(|region| self.chain(region, &mut files)));

        let held_files = files.list.iter().filter(|file| file.level == self.coarsest);
        for url in held_files.map(|file| &self.set.urls[file.url]).chain(&self.set.environment) {
            library.files.expect(url);
        }
        let mut splat_bytes = 0;
        for (index, PieceFile { url, level, runs }) in files.list.iter().enumerate() {
            let url = &self.set.urls[*url];
            let mut piece_ref = PieceRef { key: hash_of(&(url, runs)), url: url.clone(), runs: runs.clone(), bytes: 0 };
            lod_tree.pieces.push(if *level == self.coarsest {
                progress(Stage::Decode, index as f32 / files.list.len() as f32)?;
                let cloud = library.piece(&piece_ref)?;
                // The coarsest level may lack the harmonics of the others.
                let sh_degree = self.set.sh_degree.map_or(cloud.sh_degree, |degree| degree.min(3));
                splat_bytes = size_of::<PackedSplat>() + 4 * sh_words(sh_degree);
                Piece::Held(Arc::new(cloud))
            } else {
                // This is a count of splats until the size of a splat is known, below.
                piece_ref.bytes = runs.iter().map(|run| run.len() as u64).sum();
                Piece::Streamed(Arc::new(piece_ref))
            });
        }
        if let Some(url) = &self.set.environment {
            let sky = LodTree::from(Arc::new(library.splats(url, progress)?));
            let Extent { min, max, greatest_scale } = sky.nodes[0].extent;
            let origin = sky.origin.as_vec3();
            let extent = Extent { min: min + origin, max: max + origin, greatest_scale };
            chains.push(vec![Node { extent, piece: lod_tree.pieces.len() as u32, ..sky.nodes[0].clone() }]);
            lod_tree.splats += sky.splats;
            lod_tree.pieces.extend(sky.pieces);
        }

        lod_tree.hash = hash_of(&(Vec::from_iter(lod_tree.clouds().map(|cloud| cloud.hash)), &chains));
        let held = lod_tree.pieces.iter().position(|piece| matches!(piece, Piece::Held(_))).unwrap_or(0) as u32;
        for piece in &mut lod_tree.pieces {
            if let Piece::Streamed(piece_ref) = piece {
                let piece_ref = Arc::make_mut(piece_ref);
                // Another version of the set may have files of the same names.
                piece_ref.key = hash_of(&(piece_ref.key, lod_tree.hash));
                piece_ref.bytes *= splat_bytes as u64;
            }
        }
        // An empty node names a loaded piece, so that it never causes a fetch.
        for node in chains.iter_mut().flatten().filter(|node| node.parts.is_empty()) {
            node.piece = held;
        }
        lod_tree.roots = chains.len() as u32;
        lod_tree.nodes = link_chains(chains);
        Ok(lod_tree)
    }

    /// A region's nodes, coarsest first. A region that lacks the coarsest or the finest level gets an empty node there.
    fn chain(&self, region: &Region, files: &mut PieceFiles) -> Vec<Node> {
        let Bound { min, max } = region.bound.expect("a stream's regions have bounds");
        let extent = Extent { min, max, greatest_scale: MARGIN * min.distance(max) };
        // This estimates the area of the surfaces that a box of this size holds.
        let area = (max - min).dot((max - min).yzx()) / 2.0;
        let empty =
            |level| (!region.lods.contains_key(level)).then(|| Node { extent, coarseness: area, ..Node::default() });
        let nodes = region.lods.iter().rev().map(|(&level, run)| {
            let rows = run.rows().expect("a stream's runs have rows");
            let splats = rows.len() as u32;
            let (piece, part) = files.add(run.file, level, rows);
            Node {
                extent,
                piece,
                parts: part..part + 1,
                splats,
                coarseness: area / splats.max(1) as f32,
                children: 0..0,
            }
        });
        empty(&self.coarsest).into_iter().chain(nodes).chain(empty(&self.finest)).collect()
    }
}

/// The files that regions have named, which become pieces.
#[derive(Default)]
struct PieceFiles {
    list: Vec<PieceFile>,
    pieces: BTreeMap<(usize, u32), usize>,
}

struct PieceFile {
    /// An index into the set's URLs.
    url: usize,
    level: u32,
    runs: Vec<Range<u32>>,
}

impl PieceFiles {
    /// Adds a run of rows, and returns the indices of the piece and the part that it becomes.
    fn add(&mut self, url: usize, level: u32, rows: Range<u32>) -> (u32, u32) {
        let piece = *self.pieces.entry((url, level)).or_insert_with(|| {
            self.list.push(PieceFile { url, level, runs: Vec::new() });
            self.list.len() - 1
        });
        self.list[piece].runs.push(rows);
        (piece as u32, self.list[piece].runs.len() as u32 - 1)
    }
}

/// Flattens chains into a forest. The roots come first, and each other node is the only child of the one before it in
/// its chain.
fn link_chains(chains: Vec<Vec<Node>>) -> Vec<Node> {
    let mut nodes = Vec::from_iter(chains.iter().map(|chain| chain[0].clone()));
    for (root, chain) in chains.into_iter().enumerate() {
        let mut parent = root;
        for node in chain.into_iter().skip(1) {
            nodes[parent].children = nodes.len() as u32..nodes.len() as u32 + 1;
            parent = nodes.len();
            nodes.push(node);
        }
    }
    nodes
}
