//! Gathers regions' splats into the SOG files of a streamed set.

use std::ops::Range;

use enfilade_assets::format::{Batch, Header};
use enfilade_messages::Result;
use enfilade_messages::splat::Filter;
use serde_json::{Value, json};

use super::spool::Spool;
use crate::write::sog::{self, Description, FILE_NAMES, Precision, Tally};

/// How many hexadecimal digits of a hash a member's folder has in its name.
const DIGITS: usize = 8;

/// The most splats in a file that is fetched on demand, which then has 1 to 3 MB.
pub(super) fn file_capacity(sh_degree: u8) -> usize {
    if sh_degree == 0 { 200_000 } else { 120_000 }
}

/// Whether a path, relative to a set's index, is one that a member's `meta.json` would be given.
pub fn is_member_name(path: &str) -> bool {
    let parts = path.strip_suffix("/meta.json").and_then(|folder| folder.split_once('.'));
    parts.is_some_and(|(number, hash)| {
        number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_')
            && hash.len() == DIGITS
            && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

pub(super) struct Members {
    filter: Filter,
    levels: Vec<Level>,
    /// The path of each member's `meta.json`. It is empty until the member is encoded.
    pub filenames: Vec<String>,
    /// The path of every file so far, and its place in the spool.
    pub files: Vec<(String, Range<u64>)>,
    pub spool: Spool,
    /// The damage to the finest level.
    pub tally: Tally,
}

/// One level, and the splats of its file that is being filled.
struct Level {
    precision: Precision,
    /// A file is closed before a run that would take it past this many splats.
    capacity: usize,
    /// A file is also closed once it has this many, which makes a level's files alike in size.
    even_share: usize,
    /// The index of the file among the set's.
    file: usize,
    splats: Batch,
    runs: Vec<Range<usize>>,
}

impl Members {
    /// Begins a set whose levels will have about these counts of splats, finest first.
    pub(super) fn new(header: &Header, counts: &[usize], spool: Spool) -> Self {
        let level = |(level, &count): (usize, &usize)| {
            let capacity = file_capacity(header.sh_degree);
            let (precision, capacity) = match level {
                0 => (Precision::FULL, capacity),
                _ if level + 1 < counts.len() => (Precision::MERGED, capacity),
                _ => (Precision::PREVIEW, usize::MAX),
            };
            let even_share = count.div_ceil(count.div_ceil(capacity).max(1));
            Level { precision, capacity, even_share, file: 0, splats: Batch::new(header.sh_degree), runs: Vec::new() }
        };
        let levels = counts.iter().enumerate().map(level).collect();
        Self { filter: header.filter, levels, filenames: Vec::new(), files: Vec::new(), spool, tally: Tally::default() }
    }

    /// Adds a region's splats to a level, and returns the index's entry for them.
    pub(super) fn add(&mut self, level: usize, batch: &Batch) -> Result<Value> {
        let count = batch.splats().len();
        let held = self.levels[level].splats.splats().len();
        if held >= self.levels[level].even_share || held + count > self.levels[level].capacity {
            self.close(level)?;
        }
        let Level { file, splats, runs, .. } = &mut self.levels[level];
        if runs.is_empty() {
            *file = self.filenames.len();
            self.filenames.push(String::new());
        }
        let offset = splats.splats().len();
        splats.append(batch);
        runs.push(offset..offset + count);
        Ok(json!({ "file": file, "offset": offset, "count": count }))
    }

    /// Encodes the files that are still being filled.
    pub(super) fn finish(&mut self) -> Result<()> {
        (0..self.levels.len()).try_for_each(|level| self.close(level))
    }

    fn close(&mut self, level: usize) -> Result<()> {
        let Level { precision, file, splats, runs, .. } = &mut self.levels[level];
        if runs.is_empty() {
            return Ok(());
        }
        if level == 0 {
            self.tally.add(splats);
        }
        let description = Description { filter: self.filter, comments: Vec::new(), is_merged: level > 0 };
        let encoded = sog::encode(splats, runs, precision, &description);
        *splats = Batch::new(splats.sh_degree());
        runs.clear();
        // With a hash in their names, the members of a new set never replace those of an old one.
        let mut hasher = blake3::Hasher::new();
        for (_, bytes) in &encoded {
            hasher.update(bytes);
        }
        let folder = format!("{level}_{file}.{}", &hasher.finalize().to_hex()[..DIGITS]);
        self.filenames[*file] = format!("{folder}/{}", FILE_NAMES[0]);
        for (name, bytes) in encoded {
            self.files.push((format!("{folder}/{name}"), self.spool.append(&bytes)?));
        }
        Ok(())
    }
}
