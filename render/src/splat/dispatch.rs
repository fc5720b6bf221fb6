//! Gives each splat of a cut a slot, and groups the chunks into dispatches.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Pool;
use crate::cut::Cut;

/// A chunk that may show. `project.wgsl` reads the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct VisibleChunk {
    /// The chunk's index in its page.
    chunk: u32,
    first_slot: u32,
}

/// The entries from one page of one draw group.
pub(super) struct Dispatch {
    pub group: usize,
    pub page: usize,
    pub entries: Range<u32>,
}

#[derive(Default)]
pub(super) struct Dispatches {
    pub entries: Vec<VisibleChunk>,
    pub list: Vec<Dispatch>,
    pub slots: u32,
}

impl Dispatches {
    /// Replaces the plan with that of a cut, whose clouds must be resident.
    pub(super) fn plan(&mut self, pool: &Pool, cut: &Cut) {
        self.entries.clear();
        self.list.clear();
        self.slots = 0;
        for mut visible_chunks in cut.visible_chunks.chunk_by(|a, b| a.group == b.group) {
            let group = visible_chunks[0].group as usize;
            let cloud = &cut.groups[group].cloud;
            for (page, contents) in pool.pages(cloud).unwrap_or_default().iter().enumerate() {
                let here;
                (here, visible_chunks) = visible_chunks
                    .split_at(visible_chunks.partition_point(|visible| (visible.chunk as usize) < contents.chunks.end));
                let start = self.entries.len() as u32;
                for visible in here {
                    self.entries.push(VisibleChunk {
                        chunk: visible.chunk - contents.chunks.start as u32,
                        first_slot: self.slots,
                    });
                    self.slots += cloud.chunks[visible.chunk as usize].count;
                }
                let entries = start..self.entries.len() as u32;
                if !entries.is_empty() {
                    self.list.push(Dispatch { group, page, entries });
                }
            }
        }
    }
}
