//! Gives each splat of a cut a slot, and groups the chunks into dispatches.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Pool;
use crate::cut::Cut;

/// A chunk that may show. `project.wgsl` reads the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    /// Its index in its page.
    chunk: u32,
    first_slot: u32,
}

/// The entries from one page of one run.
pub(super) struct Dispatch {
    pub run: usize,
    pub page: usize,
    pub entries: Range<u32>,
}

#[derive(Default)]
pub(super) struct Dispatches {
    pub entries: Vec<Entry>,
    pub list: Vec<Dispatch>,
    pub slots: u32,
}

impl Dispatches {
    /// Starts afresh. The cut's clouds must be resident.
    pub(super) fn plan(&mut self, pool: &Pool, cut: &Cut) {
        self.entries.clear();
        self.list.clear();
        self.slots = 0;
        for mut picks in cut.picks.chunk_by(|a, b| a.run == b.run) {
            let run = picks[0].run as usize;
            let cloud = &cut.runs[run].cloud;
            for (page, contents) in pool.pages(cloud).unwrap_or_default().iter().enumerate() {
                let here;
                (here, picks) =
                    picks.split_at(picks.partition_point(|pick| (pick.chunk as usize) < contents.chunks.end));
                let start = self.entries.len() as u32;
                for pick in here {
                    self.entries
                        .push(Entry { chunk: pick.chunk - contents.chunks.start as u32, first_slot: self.slots });
                    self.slots += cloud.chunks[pick.chunk as usize].count;
                }
                let entries = start..self.entries.len() as u32;
                self.list.extend((!entries.is_empty()).then_some(Dispatch { run, page, entries }));
            }
        }
    }
}
